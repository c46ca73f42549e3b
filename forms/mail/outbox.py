"""Putting mail in the outbox and taking it out. Call these inside the transaction that gives the reason."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from forms.mail.wording import one_line
from forms.models import Form, Site
from forms.models.mail import Mail, MailKind, MailStatus
from forms.timers import wake

SENDER_TASK = "forms.mail.sending.send_due"

# What a mail that has left the queue keeps of its future and its body.
SETTLED: dict[str, Any] = {"next_attempt_at": None, "text": "", "button_label": "", "button_url": ""}


def queue_mail(
    to: str, subject: str, text: str, *, button: tuple[str, str] | None = None, site: Site | None = None
) -> Mail:
    """`text` is plain paragraphs between blank lines. `button` is a label and an address."""
    return _queue(Mail(site=site), to, subject, text, button)


def queue_form_mail(form: Form, kind: MailKind, to: str, subject: str, text: str, button: tuple[str, str]) -> Mail:
    """The same, for a mail that the form's members may see in its history."""
    return _queue(Mail(form=form, kind=kind), to, subject, text, button)


def _queue(mail: Mail, to: str, subject: str, text: str, button: tuple[str, str] | None) -> Mail:
    mail.to, mail.subject, mail.text = to.strip(), one_line(subject), text
    mail.button_label, mail.button_url = button or ("", "")
    mail.next_attempt_at = timezone.now()
    mail.save()
    wake_sender()
    return mail


def wake_sender(at: datetime | None = None) -> None:
    wake(SENDER_TASK, at=at)


def cancel_mail(mails: QuerySet[Mail], reason: str) -> None:
    """A mail already in flight can't be called back, and is still recorded as sent."""
    cancelled = {"status": MailStatus.CANCELLED, "reason": reason, **SETTLED}
    mails.filter(status__in=[MailStatus.UNADDRESSED, MailStatus.PENDING]).update(**cancelled)
    mails.filter(status=MailStatus.IN_DIGEST, digest__status=MailStatus.PENDING).update(**cancelled)
