"""Runs the few statements that intake writes by hand.

They are conditional upserts, which the ORM can't express. Each is valid on SQLite and on PostgreSQL.
"""

from datetime import datetime

from django.db import DEFAULT_DB_ALIAS, connections, transaction


def upsert(statement: str, *values: str | int | datetime) -> bool:
    """Whether a row was written. Joins the caller's transaction, if there is one."""
    connection = connections[DEFAULT_DB_ALIAS]
    if not connection.in_atomic_block:
        with transaction.atomic():
            return upsert(statement, *values)
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(value) if isinstance(value, datetime) else value for value in values])
        return bool(cursor.rowcount)
