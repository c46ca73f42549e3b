"""Who is told about a submission: the webhook, e-mail, or both."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils import timezone

from forms.mail.outbox import cancel_mail
from forms.models import Form, Submission
from forms.models.mail import Mail, MailStatus
from forms.timers import wake
from lobsite.mail.notices import queue_notice
from webhooks.deliveries import MARKED_AS_SPAM, SENDER_TASK, cancel_pending, queue_delivery
from webhooks.models import Block, Delivery, DeliveryStatus
from webhooks.models.delivery import MAX_ATTEMPTS
from webhooks.stops import why_stopped


def announce(submission: Submission) -> None:
    """Call this inside the transaction that accepts or releases the submission."""
    # One that was accepted as it arrived has no past, so intake pays for no look at one.
    if submission.accepted_at == submission.created_at:
        _announce_by_mail(submission, has_webhook=queue_delivery(submission) is not None)
    else:
        _announce_release(submission)


def withdraw(submissions: QuerySet[Submission]) -> None:
    """Cancels what has not gone out yet, because the submissions turned out to be spam."""
    cancel_pending(Delivery.objects.filter(submission__in=submissions), MARKED_AS_SPAM)
    cancel_mail(Mail.objects.filter(submission__in=submissions), "The submission was marked as spam.")


def goes_by_mail(form: Form, blocks: Iterable[Block] | None = None) -> bool:
    """Whether a submission that arrived now would be mailed. Pass `blocks` to ask for many forms with one query."""
    endpoint = getattr(form, "endpoint", None)
    return _wants_mail(form, has_webhook=endpoint is not None and not why_stopped(endpoint, blocks))


def _wants_mail(form: Form, *, has_webhook: bool) -> bool:
    return not has_webhook if form.options.notify is None else bool(form.options.notify)


def _announce_by_mail(submission: Submission, *, has_webhook: bool) -> None:
    if _wants_mail(submission.form, has_webhook=has_webhook):
        queue_notice(submission)


def _announce_release(submission: Submission) -> None:
    """It may have been accepted before. What went out then is not repeated; what was withdrawn goes on."""
    delivery = submission.deliveries.select_related("endpoint__form__site").first()
    statuses = set(submission.notices.values_list("status", flat=True))
    has_webhook = _resume(delivery) if delivery else queue_delivery(submission) is not None
    if MailStatus.CANCELLED in statuses:
        submission.notices.filter(status=MailStatus.CANCELLED).delete()
    if not statuses or MailStatus.CANCELLED in statuses:
        _announce_by_mail(submission, has_webhook=has_webhook)


def _resume(delivery: Delivery) -> bool:
    """Whether the webhook has told the owner, or will try to."""
    if delivery.status != DeliveryStatus.CANCELLED or delivery.delivered_at:
        return True
    if why_stopped(delivery.endpoint):
        return False
    withdrawn = Delivery.objects.filter(
        pk=delivery.pk, status=DeliveryStatus.CANCELLED, resend_count=0, automatic_count__lt=MAX_ATTEMPTS
    )
    pending = {"status": DeliveryStatus.PENDING, "cancel_reason": ""}
    # An attempt that is still in flight sets the next time itself.
    withdrawn.filter(leased_until__isnull=False).update(**pending)
    if withdrawn.update(next_attempt_at=timezone.now(), **pending):
        wake(SENDER_TASK)
    return True
