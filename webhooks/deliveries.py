"""Starting and cancelling deliveries. Call these inside the transaction that gives the reason."""

from django.db.models import QuerySet
from django.utils import timezone

from forms.models import Submission
from forms.statements import insert
from forms.timers import wake
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.stops import why_stopped

SENDER_TASK = "webhooks.sending.shift.send_due"
MARKED_AS_SPAM = "the submission was marked as spam"


def queue_delivery(submission: Submission) -> Delivery | None:
    """Returns None when the form has no webhook that may be sent to."""
    endpoint = _live_endpoint(submission)
    if endpoint is None:
        return None
    wake(SENDER_TASK)
    return insert(Delivery(endpoint=endpoint, submission=submission, next_attempt_at=timezone.now()))


def cancel_pending(deliveries: QuerySet[Delivery], reason: str) -> int:
    """An attempt already in flight can't be called back; its result is still recorded."""
    pending = deliveries.filter(status=DeliveryStatus.PENDING)
    # A cancelled resend does not undo an earlier delivery.
    resends = pending.filter(delivered_at__isnull=False).update(status=DeliveryStatus.DELIVERED, next_attempt_at=None)
    return resends + pending.update(status=DeliveryStatus.CANCELLED, cancel_reason=reason, next_attempt_at=None)


def _live_endpoint(submission: Submission) -> Endpoint | None:
    form = submission.form
    endpoint: Endpoint | None = getattr(form, "endpoint", None) if form.options.webhook else None
    return None if endpoint is None or why_stopped(endpoint) else endpoint
