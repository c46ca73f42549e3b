"""The task that fits a site's filter to its lessons. One runs at a time, which leaves workers for mail and webhooks."""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from forms.models import Form, Submission, SubmissionStatus
from forms.models.spam import FittedFilter, Lesson, SpamFilter
from forms.spam.copies import Copies
from forms.spam.examples import Example, Kind
from forms.spam.features import read
from forms.spam.fitting import fit
from forms.spam.lessons import REFIT_TASK, newest_lessons, study
from forms.spam.text import Message, message_in
from forms.timers import wake

LEASE = timedelta(minutes=1)
MAX_RECENT = 200
# For each kind of example, newest first. This bounds a refit's time and memory when messages are long.
MAX_FEATURES = 400_000


@dataclass(frozen=True)
class _Recent:
    message: Message
    is_read: bool


def refit_next() -> None:
    if not (claimed := _claim()):
        return
    held = SpamFilter.objects.filter(pk=claimed.pk, fitting_until=claimed.fitting_until)
    try:
        fitted = _fit_site(claimed.pk)
        with transaction.atomic():
            # Labels that came meanwhile have changed wanted_version, so the filter stays due.
            if held.update(fitted_version=claimed.wanted_version, fitted_at=timezone.now()):
                fitted.save()
    finally:
        with transaction.atomic():
            held.update(fitting_until=None)
    if _due().exists():
        with transaction.atomic():
            wake(REFIT_TASK)


def _due() -> QuerySet[SpamFilter]:
    return SpamFilter.objects.exclude(fitted_version=F("wanted_version"))


def _claim() -> SpamFilter | None:
    if not _due().exists():
        return None
    with transaction.atomic():
        now = timezone.now()
        # In turn, so that neither a busy site nor one whose refit fails keeps the others waiting.
        first = _due().select_for_update(no_key=True).order_by(F("tried_at").asc(nulls_first=True), "pk").first()
        if first is None or SpamFilter.objects.filter(fitting_until__gt=now).exists():
            return None
        first.tried_at, first.fitting_until = now, now + LEASE
        first.save(update_fields=["tried_at", "fitting_until"])
        return first


def _fit_site(site_id: int) -> FittedFilter:
    newest = newest_lessons(site_id)
    study(Lesson.objects.filter(pk__in=newest))
    _drop_unused(site_id)
    recent = list(_recent(site_id))
    page_texts = _page_texts(recent)

    # Of two labels on the same text, the later counts.
    kinds: dict[bytes, Kind] = {}
    sketches: dict[Kind, list[array[int]]] = {Kind.SPAM: [], Kind.NOT_SPAM: []}
    lessons = Lesson.objects.filter(pk__in=newest, features__isnull=False).order_by("-taught_at", "-pk")
    for is_spam, stored, sketch in lessons.values_list("is_spam", "features", "sketch"):
        if (features := bytes(stored or b"")) and features not in kinds and features not in page_texts:
            kinds[features] = Kind.SPAM if is_spam else Kind.NOT_SPAM
            sketches[kinds[features]].append(array("I", bytes(sketch or b"")))
    for each in recent:
        if each.is_read:
            kinds.setdefault(_features(each.message), Kind.KEPT)

    model = fit(list(_within_budget(kinds)))
    return FittedFilter(
        spam_filter_id=site_id,
        model=model.pack() if model else b"",
        spam_copies=Copies.pack(sketches[Kind.SPAM]),
        not_spam_copies=Copies.pack(sketches[Kind.NOT_SPAM]),
    )


@transaction.atomic
def _drop_unused(site_id: int) -> None:
    """Lessons that have outlived their text and been crowded out by newer ones."""
    loose = set(Lesson.objects.filter(site=site_id, submission=None).values_list("pk", flat=True))
    Lesson.objects.filter(pk__in=loose.difference(newest_lessons(site_id))).delete()


def _recent(site_id: int) -> Iterator[_Recent]:
    """The newest messages in each inbox that nobody has labelled and the filter had no doubt about."""
    forms = list(Form.objects.filter(site=site_id).order_by("pk"))
    for form in forms:
        inbox = Submission.objects.filter(form=form, status=SubmissionStatus.ACCEPTED, suspicious=False, lesson=None)
        newest = inbox.order_by("-created_at", "-pk")[: max(MAX_RECENT // len(forms), 5)]
        for data, read_at in newest.values_list("data", "read_at").iterator(chunk_size=20):
            yield _Recent(message_in(data, form.options), read_at is not None)


def _page_texts(recent: list[_Recent]) -> set[bytes]:
    """A longest field that is the same in several accepted posts is the page's wording, not a visitor's."""
    counts = Counter(each.message for each in recent if not each.message.is_certain)
    return {_features(message) for message, count in counts.items() if count > 1}


def _features(message: Message) -> bytes:
    return array("I", sorted(read(message.text).features)).tobytes()


def _within_budget(kinds: dict[bytes, Kind]) -> Iterator[Example]:
    spent = Counter[Kind]()
    for packed, kind in kinds.items():
        features = array("I", packed)
        spent[kind] += len(features)
        if spent[kind] <= MAX_FEATURES:
            yield Example(features, kind)
