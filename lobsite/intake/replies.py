"""A browser that navigates gets a redirect or a page. Anything else is a script, and gets JSON."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.encoding import escape_uri_path

from forms.decoding.post import Post
from forms.models import Form
from forms.problems import Refused
from lobsite.intake import pages
from lobsite.intake.redirects import next_url, trail_of
from lobsite.intake.visits import Visit, is_navigation
from lobsite.public.language import visitor_language


def success(request: HttpRequest, visit: Visit, form: Form, post: Post, public_id: str) -> HttpResponse:
    url = next_url(form, trail_of(request, visit, form, post.fields))
    if is_navigation(request):
        return HttpResponse(status=303, headers={"Location": url})
    # Formspree's clients ignore the status: to them `next` means success, and `error` or `errors` failure.
    return _json({"ok": True, "id": public_id, "next": url}, 200)


def failure(
    request: HttpRequest,
    refused: Refused,
    form: Form | None = None,
    post: Post | None = None,
    visit: Visit | None = None,
) -> HttpResponse:
    with translation.override(visitor_language(request)):
        if not is_navigation(request):
            response = _json(_errors(refused), refused.code.status)
        elif post and visit:
            trail = trail_of(request, visit, form, post.fields)
            response = pages.refusal_page(refused, form, post, trail, escape_uri_path(request.path))
        else:
            response = pages.notice_page(refused)
    if refused.retry_after:
        response["Retry-After"] = refused.retry_after
    return response


def _errors(refused: Refused) -> dict[str, Any]:
    errors = [
        {**({"field": problem.field} if problem.field else {}), "code": problem.code, "message": problem.message}
        for problem in refused.problems
    ]
    sentences = (f"{error['field']} {error['message']}." if "field" in error else error["message"] for error in errors)
    return {"ok": False, "error": " ".join(sentences), "errors": errors}


def _json(reply: dict[str, Any], status: int) -> HttpResponse:
    return HttpResponse(json.dumps(reply), content_type="application/json", status=status)
