"""The same long text, posted to one site from many addresses."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from forms.models import Submission
from forms.models.spam import Sighting
from forms.spam.features import masked

MIN_CHARACTERS = 150
# One person may well send a message again from a phone and from work.
MAX_ADDRESSES = 3
WINDOW = timedelta(hours=24)


def fingerprint(site_id: int, message: str) -> str | None:
    """None for a short text, which many people may write alike. Links, addresses and numbers don't count."""
    if len(message) < MIN_CHARACTERS or len(words := masked(message)) < MIN_CHARACTERS:
        return None
    return salted_hmac("forms.spam.spray", f"{site_id} {words}", algorithm="sha256").hexdigest()[:32]


def is_sprayed(fingerprint: str, visitor: str) -> bool:
    recent = Sighting.objects.filter(fingerprint=fingerprint, seen_at__gt=timezone.now() - WINDOW)
    others = recent.exclude(visitor=visitor).values_list("visitor").distinct()
    return len(others[:MAX_ADDRESSES]) == MAX_ADDRESSES


def note_sighting(submission: Submission, fingerprint: str) -> None:
    Sighting.objects.create(submission=submission, fingerprint=fingerprint, visitor=submission.visitor)


@transaction.atomic
def prune_sightings() -> None:
    Sighting.objects.filter(seen_at__lte=timezone.now() - WINDOW).delete()
