"""A test mail, which goes the way of a form's notices."""

from datetime import timedelta

from django.db import transaction

from forms.limits import take
from forms.links import absolute_url
from forms.mail.outbox import queue_form_mail
from forms.models import Form
from forms.models.mail import MailKind
from lobsite.activity import record
from lobsite.mail.audience import audience_of
from lobsite.models import User

TESTS_PER_HOUR = 5


class CannotSend(Exception):
    """Its text is for the person who asked."""


@transaction.atomic
def send_test_mail(form: Form, by: User) -> list[str]:
    """Returns the addresses that it goes to."""
    addresses = [listener.recipient.address for listener in audience_of(form) if listener.is_told]
    if not addresses:
        raise CannotSend("Nobody gets this form's mail, so there is nobody to send a test to.")
    if take(f"test-mail:{form.site_id}", TESTS_PER_HOUR, timedelta(hours=1)):
        raise CannotSend(f"A site can send {TESTS_PER_HOUR} test mails an hour. Try again later.")
    text = f"{by.email} sent this test. Mail about the form {form.name} on {form.site.slug} reaches you."
    button = ("Open the form", absolute_url("form_mail", form.site.slug, form.name))
    for address in addresses:
        queue_form_mail(form, MailKind.TEST, address, f"Test mail from {form.name} on {form.site.slug}", text, button)
    record(form.site, by, f"sent a test mail from {form.name}")
    return addresses
