"""Hands a challenge to the widget, on whichever origin it runs."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from forms.models import Form
from forms.spam.challenge import issue

_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


@require_safe
@never_cache
def challenge(request: HttpRequest, site: str, form: str) -> JsonResponse:
    # Also when the form no longer asks for one, so that a page that still has the widget keeps working.
    found = Form.objects.filter(site__slug=site, name=form).first()
    if found is None:
        return JsonResponse({"ok": False, "error": "There is no such form."}, status=404, headers=_ANY_ORIGIN)
    return JsonResponse(issue(found), headers=_ANY_ORIGIN)
