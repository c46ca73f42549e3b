"""Adds and removes what a site's filter learns from. Call each of these inside a transaction."""

import secrets
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from forms.models import Site, Submission, SubmissionStatus
from forms.models.spam import Lesson, SpamFilter
from forms.timers import wake

REFIT_TASK = "forms.spam.refitting.refit"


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
    if site_ids:
        lessons.update(submission=None)
        _ask_for_refit(site_ids)


def unlearn(submissions: QuerySet[Submission]) -> None:
    """Before submissions are erased: their lessons go, and the filter is refitted without them."""
    erased = Submission.objects.filter(pk__in=submissions.values("pk"), form__site__spam_filter__isnull=False)
    taught = erased.filter(Q(lesson__isnull=False) | Q(status=SubmissionStatus.ACCEPTED, read_at__isnull=False))
    site_ids = set(taught.values_list("form__site", flat=True).distinct())
    if site_ids:
        Lesson.objects.filter(submission__in=submissions.values("pk")).delete()
        _ask_for_refit(site_ids)


def forget_all(site: Site) -> None:
    Lesson.objects.filter(site=site).delete()
    SpamFilter.objects.filter(site=site).delete()


def _ask_for_refit(site_ids: Iterable[int]) -> None:
    for site_id in sorted(site_ids):
        SpamFilter.objects.filter(site=site_id).update(wanted_version=secrets.token_hex(8))
        wake(REFIT_TASK, site_id)
