"""Adds and removes what a site's filter learns from. Call those that change lessons inside a transaction."""

import secrets
from array import array
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from forms.models import Form, Site, Submission, SubmissionStatus
from forms.models.spam import Lesson, SpamFilter
from forms.spam.features import read
from forms.spam.text import message_in
from forms.timers import wake

REFIT_TASK = "forms.spam.refitting.refit_next"

# Of spam, and as many again of not spam.
MAX_LESSONS = 1000
_BATCH = 50


def teach(site_id: int, submission_ids: list[int], is_spam: bool) -> None:
    """A later label on a submission replaces the earlier one."""
    Lesson.objects.bulk_create(
        [Lesson(site_id=site_id, submission_id=pk, is_spam=is_spam) for pk in submission_ids],
        update_conflicts=True,
        unique_fields=["submission"],
        update_fields=["is_spam", "taught_at"],
    )
    SpamFilter.objects.get_or_create(site_id=site_id)
    _ask_for_refit([site_id])


def keep_lessons(submissions: QuerySet[Submission]) -> None:
    """Before spam is cleared away: what its labels taught stays, cut loose from it."""
    lessons = Lesson.objects.filter(submission__in=submissions.values("pk"), is_spam=True)
    site_ids = set(lessons.values_list("site", flat=True))
    for site_id in site_ids:
        in_use = lessons.filter(pk__in=newest_lessons(site_id))
        study(in_use)
        in_use.update(submission=None)
    _ask_for_refit(site_ids)


def unlearn(submissions: QuerySet[Submission]) -> None:
    """Before submissions are erased: their lessons go, and the filter is refitted without them."""
    erased = Submission.objects.filter(pk__in=submissions.values("pk"), form__site__spam_filter__isnull=False)
    # Any accepted one may have been read, and so have served as an example.
    taught = erased.filter(Q(lesson__isnull=False) | Q(status=SubmissionStatus.ACCEPTED))
    site_ids = set(taught.values_list("form__site", flat=True).distinct())
    if site_ids:
        Lesson.objects.filter(submission__in=submissions.values("pk")).delete()
        _ask_for_refit(site_ids)


def forget_all(site: Site) -> None:
    Lesson.objects.filter(site=site).delete()
    SpamFilter.objects.filter(site=site).delete()


def newest_lessons(site_id: int) -> list[int]:
    """The ids of those that the filter is fitted to."""
    ids = Lesson.objects.filter(site=site_id).order_by("-taught_at", "-pk").values_list("pk", flat=True)
    return [pk for is_spam in (True, False) for pk in ids.filter(is_spam=is_spam)[:MAX_LESSONS]]


def study(lessons: QuerySet[Lesson]) -> None:
    """Reads the submission of each lesson that has no hashes yet."""
    unread = lessons.filter(features=None, submission__isnull=False)
    forms = Form.objects.in_bulk(set(unread.values_list("submission__form", flat=True)))
    studied = []
    for pk, form_id, data in unread.values_list("pk", "submission__form", "submission__data").iterator(chunk_size=20):
        if form_id in forms:
            reading = read(message_in(data, forms[form_id].options).text)
            features, sketch = array("I", sorted(reading.features)), array("I", reading.sketch)
            studied.append((pk, features.tobytes(), sketch.tobytes()))
    for start in range(0, len(studied), _BATCH):
        with transaction.atomic():
            # One that a label or an erasure holds is left for the refit that follows it. Waiting could deadlock.
            batch = studied[start : start + _BATCH]
            free = Lesson.objects.select_for_update(skip_locked=True).filter(pk__in=[pk for pk, _, _ in batch])
            ids = set(free.values_list("pk", flat=True))
            rows = [Lesson(pk=pk, features=features, sketch=sketch) for pk, features, sketch in batch if pk in ids]
            Lesson.objects.bulk_update(rows, ["features", "sketch"])


def _ask_for_refit(site_ids: Iterable[int]) -> None:
    for site_id in sorted(site_ids):
        SpamFilter.objects.filter(site=site_id).update(wanted_version=secrets.token_hex(8))
        wake(REFIT_TASK)
