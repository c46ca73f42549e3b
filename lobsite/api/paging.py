"""Lists, newest first. A cursor is a row's time and key, so rows with one time are neither lost nor repeated."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

PAGE_SIZE = 100
MAX_PAGE_SIZE = 500

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# The lengths keep the time within datetime's range, and the key within the database's.
_CURSOR = re.compile(r"^([0-9]{1,17})_([0-9]{1,18})$")


class PageQuery(serializers.Serializer[Any]):
    page_size = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)
    cursor = serializers.RegexField(
        _CURSOR,
        required=False,
        help_text="Follow `next`, which holds it.",
        error_messages={"invalid": "Take the cursor from `next`, unchanged."},
    )


@cache
def page_of(item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """A page of `item`, for the schema."""
    fields = {"next": serializers.URLField(allow_null=True), "results": item(many=True)}
    return inline_serializer(item.__name__.removesuffix("Serializer") + "Page", fields)


def take_page(
    rows: QuerySet[Any], request: Request, order: str, page_size: int, cursor: str | None = None
) -> tuple[list[Any], str | None]:
    """The rows, and the address of the next page."""
    if cursor:
        microseconds, pk = map(int, cursor.split("_"))
        moment = _EPOCH + microseconds * _MICROSECOND
        # The first condition adds nothing to the second, but it is the one that an index can seek to.
        rows = rows.filter(Q(**{f"{order}__lte": moment}), Q(**{f"{order}__lt": moment}) | Q(pk__lt=pk))
    found = list(rows.order_by(f"-{order}", "-pk")[: page_size + 1])
    if len(found) <= page_size:
        return found, None
    last = found[page_size - 1]
    query = request.query_params.copy()
    query["cursor"] = f"{(getattr(last, order) - _EPOCH) // _MICROSECOND}_{last.pk}"
    return found[:page_size], f"{settings.BASE_URL}{request.path}?{query.urlencode()}"
