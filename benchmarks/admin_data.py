"""Fills an empty installation for benchmarks.admin. It runs inside `lobsite manage shell`."""

import json
from datetime import timedelta

from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from forms.models import Submission
from tests.support.attempts import make_tried_delivery
from tests.support.factories import make_form, make_site, make_user
from webhooks.abuse import store_report
from webhooks.models import Attempt, Delivery


def fill(rows):
    """A small site with one old failure, then a busy one with `rows` of everything, all sent to one host."""
    with transaction.atomic():
        small = make_form(make_site(slug="small"), webhook="https://small.example/")
        old = make_tried_delivery(small)
        Delivery.objects.update(status="failed", next_attempt_at=None)
        Submission.objects.update(status="spam", accepted_at=None)
        busy = make_form(make_site(slug="busy"), webhook="https://shared.example/")
        model = make_tried_delivery(busy, started_at=timezone.now() - timedelta(days=1))
        Delivery.objects.filter(pk=model.pk).update(status="delivered", next_attempt_at=None)
        copy(Submission, model.submission_id, rows, public_id="'sub_' || n")
        copy(Delivery, model.pk, rows, public_id="'dlv_' || n", submission_id="n")
        copy(Attempt, model.attempts.get().pk, rows, delivery_id="n")
        report = store_report(delivery_id=model.public_id, host="", email="ops@example.com", details="", language="en")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "PRAGMA wal_checkpoint(TRUNCATE)")
    client = Client()
    client.force_login(make_user(staff=True))
    ids = {"delivery": old.public_id, "submission": old.submission.public_id, "report": report.pk}
    print(json.dumps({"session": client.session.session_key, **ids}))


def copy(model, pk, rows, **changed):
    """Copies a row inside the database, which is many times quicker than through the ORM. `n` is the new key."""
    columns = [field.column for field in model._meta.concrete_fields]
    values = [({"id": "n"} | changed).get(column, f'"{column}"') for column in columns]
    table, names = model._meta.db_table, ", ".join(f'"{column}"' for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers (n) AS (SELECT {pk} + 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows}) "
            f"INSERT INTO {table} ({names}) SELECT {', '.join(values)} FROM numbers, {table} WHERE id = {pk}"
        )
