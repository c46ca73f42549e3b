"""Deliveries that were tried, for tests that have no sender."""

from django.utils import timezone

from tests.support.factories import make_submission
from webhooks.models import Attempt, Delivery


def make_tried_delivery(form, attempts=1, **attempt_fields):
    """Still pending, after attempts that failed."""
    delivery = Delivery.objects.create(
        endpoint=form.endpoint,
        submission=make_submission(form),
        next_attempt_at=timezone.now(),
        attempt_count=attempts,
        automatic_count=attempts,
    )
    failure = {"host": form.endpoint.host, "duration_ms": 20, "status_code": 500, "error": "HTTP 500"}
    for number in range(1, attempts + 1):
        Attempt.objects.create(
            delivery=delivery, number=number, **{"started_at": timezone.now()} | failure | attempt_fields
        )
    return delivery
