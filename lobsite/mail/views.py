"""A form's E-mail tab: who is told, and what became of each mail."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from forms.models import Form
from lobsite import access
from lobsite.access import Right
from lobsite.dashboard.paging import page_of
from lobsite.dispatch import goes_by_mail
from lobsite.mail import recipients
from lobsite.mail.audience import Listener, Standing, audience_of, verified_addresses
from lobsite.mail.notices import NOTICES_PER_HOUR
from lobsite.mail.trial import CannotSend, send_test_mail


@login_required
@require_safe
def form_mail(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    actor = access.actor_of(request)
    form = access.get_form(actor, slug, name, Right.READ)
    page = page_of(form.mails.select_related("digest", "submission").defer("submission__data"), request)
    context = {
        "site": form.site,
        "form": form,
        "audience": audience_of(form),
        "own_addresses": verified_addresses(actor.user),
        "goes_by_mail": goes_by_mail(form),
        "notices_per_hour": NOTICES_PER_HOUR,
        "is_filed": settings.MAIL_IS_FILED,
        "page": page,
        "is_busy": any(mail.is_on_its_way for mail in page),
    }
    return render(request, "mail/form_mail.html", context)


@login_required
@require_POST
def send_test(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    actor = access.actor_of(request)
    form = access.get_form(actor, slug, name, Right.EDIT)
    try:
        messages.success(request, f"A test mail is on its way to {', '.join(send_test_mail(form, actor.user))}.")
    except CannotSend as refusal:
        messages.error(request, str(refusal))
    return redirect("form_mail", slug, name)


@login_required
@require_POST
def send_confirmation(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    actor = access.actor_of(request)
    form = access.get_form(actor, slug, name, Right.EDIT)
    listener = _posted_listener(request, form)
    if listener is None or listener.standing is not Standing.UNCONFIRMED:
        messages.error(request, "That address is not waiting to confirm.")
    elif recipients.ask_to_confirm(listener.recipient, actor.user):
        messages.success(request, f"A confirmation mail is on its way to {listener.recipient}.")
    else:
        allowance = f"{settings.MAIL_ALLOWANCE} confirmations and invitations a day"
        messages.error(request, f"An account can send {allowance}. Try again tomorrow.")
    return redirect("form_mail", slug, name)


@login_required
@require_POST
def set_subscription(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    actor = access.actor_of(request)
    form = access.get_form(actor, slug, name, Right.READ)
    listener = _posted_listener(request, form)
    if listener is None or listener.recipient.address not in verified_addresses(actor.user):
        messages.error(request, "You can change this only for your own address, while the form writes to it.")
    elif request.POST.get("subscribed") == "yes":
        recipients.resubscribe(listener.recipient, actor.user)
        messages.success(request, f"{listener.recipient} is subscribed again.")
    else:
        recipients.unsubscribe(listener.recipient, actor.user)
        messages.success(request, f"{listener.recipient} gets no more mail from this form.")
    return redirect("form_mail", slug, name)


def _posted_listener(request: HttpRequest, form: Form) -> Listener | None:
    address = request.POST.get("address", "").strip().lower()
    return next((listener for listener in audience_of(form) if listener.recipient.address == address), None)
