"""Lets a report reach its site and host for a while after the owner has deleted the delivery."""

from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Count, F, Max, QuerySet
from django.utils import timezone

from forms.timers import wake
from webhooks.models import Attempt, Delivery, Trace

KEPT_FOR = timedelta(days=30)
BATCH = 2000


def keep_traces(deliveries: QuerySet[Delivery]) -> None:
    """Call this in the transaction that deletes them. One that was never tried leaves none: nobody has seen its id."""
    calls = (
        Attempt.objects.filter(delivery__in=deliveries)
        .values(
            "host",
            public_id=F("delivery__public_id"),
            form_name=F("delivery__endpoint__form__name"),
            site_id=F("delivery__endpoint__form__site"),
            site_slug=F("delivery__endpoint__form__site__slug"),
            owner_id=F("delivery__endpoint__form__site__owner"),
        )
        .annotate(attempt_count=Count("pk"), last_attempt_at=Max("started_at"))
        .order_by()
    )
    traces = (Trace(delivery_id=str(call.pop("public_id")), **call) for call in map(dict, calls.iterator(BATCH)))
    while batch := list(islice(traces, BATCH)):
        Trace.objects.bulk_create(batch, ignore_conflicts=True)


@transaction.atomic
def purge_traces() -> None:
    expired = Trace.objects.filter(deleted_at__lt=timezone.now() - KEPT_FOR)
    deleted, _ = Trace.objects.filter(pk__in=expired.values("pk")[:BATCH]).delete()
    if deleted == BATCH:
        wake("webhooks.traces.purge_traces")
