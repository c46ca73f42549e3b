"""A post's way from the visitor to the database."""

import contextlib
import json
import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from forms import limits, refusals, rules, uploads
from forms.counters import Counted, count
from forms.decoding.body import EMPTY, check_length, decode
from forms.decoding.controls import SOLUTION, separate
from forms.decoding.post import Post
from forms.decoding.stream import Body
from forms.models import Form, Submission, SubmissionStatus
from forms.origins import is_nearly_listed
from forms.problems import Code, Problem, Refused
from forms.spam import challenge
from forms.spam.verdict import Verdict, judge, remember
from forms.statements import insert
from lobsite.dispatch import announce
from lobsite.intake import replies
from lobsite.intake.finding import find_form, require_open
from lobsite.intake.proxies import keyed_hash
from lobsite.intake.visits import Visit, body_of, is_navigation

RATE_WINDOW = timedelta(minutes=1)
OUTAGE_RETRY = timedelta(seconds=30)

CHALLENGE_FAILED = Problem(
    Code.CHALLENGE_FAILED, _("The check against robots did not pass. It needs JavaScript. Try again.")
)
UNAVAILABLE = Problem(Code.UNAVAILABLE, _("The service is unavailable just now. Try again in a minute."))

logger = logging.getLogger(__name__)


def receive(request: HttpRequest, site: str, name: str) -> HttpResponse:
    visit, body, form = Visit.of(request), body_of(request), None
    with Post() as post:
        try:
            form = find_form(site, name)
            require_open(form)
            if not is_navigation(request):
                # A person's post is read up to the limit instead, so that the error page can show their text.
                check_length(body)

            decode(body, post, keep_files=form.options.files)
            data, honeypots = separate(post.fields, form.options)
            if not data and not post.files:
                raise Refused(EMPTY)
            if problems := rules.check(post, form.options):
                raise Refused(*problems)

            verdict = judge(form, data=data, honeypots=honeypots, origin=visit.origin, visitor=visit.visitor)
            submission = _new_submission(form, data, verdict, visit)
            public_id = _store(submission, post, verdict, visit, _fingerprint(form, visit, data, honeypots, post))
        except Refused as refused:
            return _refuse(request, visit, body, form, post, refused)
        except (Error, OSError) as error:
            return _refuse(request, visit, body, form, post, outage(error))
        count(Counted.POSTS, submission.status if public_id == submission.public_id else "duplicate")
        return replies.success(request, visit, form, post, public_id)


def outage(error: Error | OSError) -> Refused:
    # A database's message may quote a row after its first line.
    logger.error("A form is unavailable: %s: %s", type(error).__name__, str(error).partition("\n")[0])
    return Refused(UNAVAILABLE, retry_after=OUTAGE_RETRY.seconds)


def _new_submission(form: Form, data: dict[str, Any], verdict: Verdict, visit: Visit) -> Submission:
    return Submission(
        form=form,
        data=data,
        status=SubmissionStatus.SPAM if verdict.is_spam else SubmissionStatus.ACCEPTED,
        spam_reasons=verdict.reasons,
        suspicious=verdict.suspicious,
        visitor=visit.visitor,
    )


def _store(submission: Submission, post: Post, verdict: Verdict, visit: Visit, fingerprint: str) -> str:
    """Commits it with its delivery or notice. Returns its id or, for a double click, that of the first click."""
    form = submission.form
    if post.files and not limits.is_claimed(fingerprint):
        # Before storage is asked to hold files that the transaction would refuse.
        _require_turn(limits.seconds_to_wait(_rate_key(form, visit), settings.RATE_LIMIT))
    with uploads.staged(form.site, post.files) as files, transaction.atomic():
        if (public_id := limits.claim_post(fingerprint, submission.public_id)) != submission.public_id:
            return public_id
        _require_turn(limits.take(_rate_key(form, visit), settings.RATE_LIMIT, RATE_WINDOW))
        if form.options.challenge and not challenge.spend(form, post.fields.get(SOLUTION)):
            raise Refused(CHALLENGE_FAILED)
        # As near to the commit as can be, or a client that polls by time could pass over it.
        submission.created_at = timezone.now()
        submission.accepted_at = None if verdict.is_spam else submission.created_at
        insert(submission)
        uploads.attach(submission, files)
        remember(submission, verdict)
        if verdict.is_spam:
            _count_near_miss(form, visit)
        else:
            announce(submission)
    return public_id


def _fingerprint(form: Form, visit: Visit, data: dict[str, Any], honeypots: dict[str, Any], post: Post) -> str:
    files = [(file.field, file.name, file.digest) for file in post.files]
    return keyed_hash(json.dumps([form.pk, visit.visitor, visit.browser, data, honeypots, files]).encode(), b"post")


def _rate_key(form: Form, visit: Visit) -> str:
    return f"post:{form.pk}:{visit.visitor}"


def _require_turn(wait: int) -> None:
    if wait:
        message = _("Too many messages came from your address. Try again in %(seconds)s seconds.")
        raise Refused(Problem(Code.RATE_LIMITED, message, {"seconds": wait}), retry_after=wait)


def _count_near_miss(form: Form, visit: Visit) -> None:
    if visit.origin and visit.origin != settings.BASE_URL and is_nearly_listed(visit.origin, form.options.origins):
        refusals.count_refusal(form, refusals.NEARLY_LISTED_ORIGIN, visit.origin)


def _refuse(
    request: HttpRequest, visit: Visit, body: Body, form: Form | None, post: Post, refused: Refused
) -> HttpResponse:
    count(Counted.POSTS, refused.code.lower())
    if form:
        # The reply matters more than the count, and the database may be the very reason for the refusal.
        with contextlib.suppress(Error, OSError):
            refusals.count_refusal(form, refused.reason, refused.problems[0].field or "")
    if is_navigation(request) and not body.received:
        with contextlib.suppress(Refused):
            decode(body, post, keep_files=False)
    return replies.failure(request, refused, form, post, visit)
