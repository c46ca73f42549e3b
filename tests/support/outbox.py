"""The outbox, for tests that have no task cluster."""

from django.core import mail

from forms.mail.sending import send_due
from lobsite.mail.notices import address_notices


def sent_mail():
    """Runs the mail tasks, and returns every message that this test has sent so far."""
    address_notices()
    send_due()
    return mail.outbox
