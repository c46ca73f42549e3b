"""The buttons that send a test event or resend."""

from datetime import datetime, time

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.forms import DateField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from lobsite import access
from lobsite.access import Right, actor_of
from lobsite.dashboard.zones import viewer_zone
from webhooks import resending


@require_POST
@login_required
def send_test(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    form = access.get_form(actor_of(request), slug, name, Right.EDIT)
    try:
        return redirect("delivery", resending.send_test(form).public_id)
    except resending.CannotSend as error:
        messages.error(request, str(error))
        return redirect("webhook", slug, name)


@require_POST
@login_required
def resend(request: HttpRequest, public_id: str) -> HttpResponse:
    try:
        resending.resend(access.get_delivery(actor_of(request), public_id, Right.EDIT))
    except resending.CannotSend as error:
        messages.error(request, str(error))
    return redirect("delivery", public_id)


@require_POST
@login_required
def resend_failed(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    form = access.get_form(actor_of(request), slug, name, Right.EDIT)
    try:
        day = DateField(input_formats=["%Y-%m-%d"]).clean(request.POST.get("since"))
        resending.resend_failed(form, datetime.combine(day, time.min, viewer_zone(request)))
    except ValidationError:
        messages.error(request, "Give the date as year, month and day, like 2030-01-31.")
    except resending.CannotSend as error:
        messages.error(request, str(error))
    return redirect("webhook", slug, name)
