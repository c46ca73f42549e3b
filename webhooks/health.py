"""How a form's webhook is doing, in a word."""

from typing import NamedTuple

from forms.models import Form
from webhooks.models import Endpoint
from webhooks.stops import why_stopped

FAILING_AFTER = 3


class Health(NamedTuple):
    label: str
    # "good", "warn", "bad", or empty.
    tone: str


def health_of(form: Form) -> Health | None:
    """None for a form with no webhook. It makes no query of its own, so it does not know of staff's blocks."""
    endpoint: Endpoint | None = getattr(form, "endpoint", None)
    if endpoint is None or not endpoint.url:
        return None
    if why_stopped(endpoint, blocks=[]):
        return Health("Stopped", "warn")
    if endpoint.failures_in_a_row >= FAILING_AFTER:
        return Health("Failing", "bad")
    if endpoint.failures_in_a_row:
        return Health("Last attempt failed", "warn")
    return Health("Healthy", "good") if endpoint.last_attempt_at else Health("Not called yet", "")
