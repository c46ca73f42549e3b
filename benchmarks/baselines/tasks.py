"""One django-q2 task for each delivery."""

import ssl
from functools import cache

import httpx
from django.conf import settings
from django.utils import timezone

from webhooks.models import Delivery


def deliver(pk):
    """Signs nothing and records no attempt."""
    delivery = Delivery.objects.select_related("endpoint", "submission").get(pk=pk)
    event = {"id": delivery.submission.public_id, "data": delivery.submission.data}
    _client().post(delivery.endpoint.url, json=event).raise_for_status()
    Delivery.objects.filter(pk=pk).update(status="delivered", delivered_at=timezone.now(), next_attempt_at=None)


@cache
def _client():
    return httpx.Client(verify=ssl.create_default_context(cafile=settings.WEBHOOK_CA_FILE), trust_env=False)
