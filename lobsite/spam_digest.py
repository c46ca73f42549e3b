"""The daily mail that tells a site's owner what was quarantined.

It quotes no visitor: a mail full of spam would itself be filtered, and would outlive an erasure.
"""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.template.defaultfilters import pluralize
from django.utils import timezone

from forms import stopping
from forms.links import absolute_url
from forms.mail.outbox import queue_mail
from forms.models import Form, Site, Submission, SubmissionStatus
from forms.models.spam import SpamDigest
from forms.spam.reasons import titles_of
from forms.timers import wake
from lobsite.activity import record
from lobsite.models import User
from lobsite.retention import SPAM_DAYS

DIGEST_TASK = "lobsite.spam_digest.send_digests"

HOUR_UTC = 7
# Reasons are counted among this many of a form's newest.
MAX_EXAMINED = 1000
SHIFT = timedelta(seconds=10)


def is_on(site: Site) -> bool:
    return not SpamDigest.objects.filter(site=site, is_on=False).exists()


@transaction.atomic
def turn(site: Site, on: bool, by: User) -> None:
    if on != is_on(site):
        SpamDigest.objects.update_or_create(site=site, defaults={"is_on": on, "covered_until": timezone.now()})
        record(site, by, f"turned the spam digest {'on' if on else 'off'}")


def send_digests() -> None:
    ends_at = time.monotonic() + SHIFT.total_seconds()
    now = timezone.now().astimezone(UTC)
    until = (now - timedelta(hours=HOUR_UTC)).replace(hour=HOUR_UTC, minute=0, second=0, microsecond=0)
    for site in Site.objects.filter(pk__in=_forms_with_news(until).values("site")).select_related("owner"):
        _send(site, until)
        if time.monotonic() > ends_at or stopping.is_announced():
            with transaction.atomic():
                wake(DIGEST_TASK)
            return


def _forms_with_news(until: datetime) -> QuerySet[Form]:
    wanted = Form.objects.filter(
        Q(site__spam_digest=None) | Q(site__spam_digest__is_on=True), site__owner__is_active=True
    ).annotate(since=Coalesce("site__spam_digest__covered_until", until - timedelta(days=SPAM_DAYS)))
    return wanted.filter(Exists(_unchecked(until).filter(form=OuterRef("pk"), created_at__gt=OuterRef("since"))))


def _unchecked(until: datetime) -> QuerySet[Submission]:
    return Submission.objects.filter(status=SubmissionStatus.SPAM, created_at__lte=until, lesson=None)


def _send(site: Site, until: datetime) -> None:
    # Counted first, so that the transaction is short.
    covered = SpamDigest.objects.filter(site=site).values_list("covered_until", flat=True).first()
    news = _unchecked(until).filter(created_at__gt=covered or until - timedelta(days=SPAM_DAYS))
    counted = [_summary(form, news.filter(form=form)) for form in site.forms.order_by("name")]
    if not (total := sum(count for count, _ in counted)):
        return
    paragraphs = [
        f"The spam filter held back {_messages(total)} to {site}. Nobody was told about {pluralize(total, 'it,them')}.",
        *(summary for count, summary in counted if count),
        f"If one is real, mark it “Not spam”: it is then delivered, and the filter learns. Spam is deleted after "
        f"{SPAM_DAYS} days at most.",
        "You get this once a day at most, as the site's owner. You can turn it off on the same page.",
    ]
    with transaction.atomic():
        if not Site.objects.filter(pk=site.pk).select_for_update(no_key=True).exists():
            return
        SpamDigest.objects.get_or_create(site=site)
        # Of two tasks that counted the same day, only the first gets past this.
        if (
            SpamDigest.objects.filter(site=site, is_on=True)
            .exclude(covered_until__gte=until)
            .update(covered_until=until)
        ):
            subject = f"{_messages(total)} held back on {site}"
            button = "Check the spam folder", absolute_url("site_spam", site.slug)
            queue_mail(site.owner.email, subject, "\n\n".join(paragraphs), button=button, site=site)


def _summary(form: Form, spam: QuerySet[Submission]) -> tuple[int, str]:
    count = spam.count()
    newest = spam.order_by("-created_at").values_list("spam_reasons", flat=True)[:MAX_EXAMINED]
    titles = Counter(title for reasons in newest for title in titles_of(reasons))
    among = f", of which the newest {MAX_EXAMINED:,}" if count > MAX_EXAMINED else ""
    lines = [f"• {title}: {number:,}" for title, number in titles.most_common()]
    return count, "\n".join([f"{form.name}: {_messages(count)}{among}", *lines])


def _messages(count: int) -> str:
    return f"{count:,} message{pluralize(count)}"
