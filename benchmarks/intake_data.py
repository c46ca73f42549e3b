"""Fills the intake benchmark's database. It runs in `lobsite manage shell`, with the settings of that server."""

import random
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from forms.models import Submission
from forms.spam.lessons import REFIT_TASK
from lobsite.labels import label
from tests.support.factories import make_form, make_site, make_submission
from webhooks.models import Delivery

LABELS_OF_EACH_KIND = 100
ENQUIRY = "hello could you send a quote for our order we would like to visit on friday is there parking thanks".split()
SPAM = "boost rankings backlinks casino bonus crypto guaranteed traffic unsubscribe cheap pills winner jackpot".split()
OPTIONS = {
    "origins": ["https://example.com"],
    "spam": {"block": ["viagra", "@spam.example"]},
    "fields": {
        "name": {"required": True},
        "email": {"type": "email", "required": True},
        "message": {"type": "textarea", "required": True, "max_length": 5000},
    },
}


def fill(stored, pending):
    site = make_site(slug="bench")
    # No worker runs, so nothing is ever sent to it.
    hooked = make_form(site, "webhook", webhook="https://127.0.0.1:1/", **OPTIONS)
    _train_filter(make_form(site, "mail", **OPTIONS))
    if stored or pending:
        _add_history(hooked, stored, pending)


def _train_filter(form):
    choices = random.Random(1).choices
    for status, words in (("accepted", ENQUIRY), ("spam", SPAM)):
        with transaction.atomic():
            made = [
                make_submission(form, {"message": " ".join(choices(words, k=30))}) for _ in range(LABELS_OF_EACH_KIND)
            ]
        label(Submission.objects.filter(pk__in=[submission.pk for submission in made]), status, form.site.owner)
    import_string(REFIT_TASK)()


def _add_history(form, stored, pending):
    """`stored` delivered submissions, and `pending` more whose retries are due in half a day."""
    now = timezone.now()
    data = {"name": "Ana Kim", "email": "ana@example.com", "message": " ".join(ENQUIRY * 2)}
    first = make_submission(form, data, created_at=now - timedelta(days=1))
    waiting = Delivery.objects.create(
        endpoint=form.endpoint, submission=first, next_attempt_at=now + timedelta(hours=12), attempt_count=5
    )
    with transaction.atomic():
        _copy(first, stored + pending, public_id="'sub_0' || n")
        ids = {"public_id": "'dlv_0' || (n + {0})", "submission_id": "submission_id + n + {0}"}
        _copy(waiting, pending, **{name: sql.format(0) for name, sql in ids.items()})
        delivered = {"status": "'delivered'", "next_attempt_at": "NULL", "delivered_at": "created_at"}
        _copy(waiting, stored, **{name: sql.format(pending) for name, sql in ids.items()}, **delivered)
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if connection.vendor == "sqlite" else "VACUUM ANALYZE")
        if connection.vendor == "postgresql":
            cursor.execute("CHECKPOINT")


def _copy(row, times, **changed):
    """`changed` holds SQL, in which `n` counts the copies from 1."""
    if not times:
        return
    table = row._meta.db_table
    names = [field.column for field in row._meta.concrete_fields if not field.primary_key]
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times}) "
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(changed.get(name, name) for name in names)} "
            f"FROM copies, {table} WHERE id = {row.pk}"
        )
