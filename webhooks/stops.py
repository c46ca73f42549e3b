"""Everything that keeps an endpoint from being sent to."""

import posixpath
from collections.abc import Iterable
from enum import StrEnum

import httpx
from django.db.models import Q

from forms.models import Plan
from forms.statements import columns, instances, select
from webhooks.models import Block, Endpoint

_BLOCKS_ON = f"SELECT {columns(Block)} FROM webhooks_block WHERE host IN ({{}})"


class Stop(StrEnum):
    REMOVED = "the form has no webhook"
    FREE_PLAN = "webhooks need the Standard plan"
    SUSPENDED = "the site is suspended"
    TURNED_OFF = "staff turned this webhook off"
    BLOCKED = "staff blocked this address"


def why_stopped(endpoint: Endpoint, blocks: Iterable[Block] | None = None) -> Stop | None:
    """Pass `blocks` to check many endpoints against one query."""
    site = endpoint.form.site
    if not endpoint.url:
        return Stop.REMOVED
    if site.plan != Plan.STANDARD:
        return Stop.FREE_PLAN
    if site.suspended_at:
        return Stop.SUSPENDED
    if endpoint.turned_off_at:
        return Stop.TURNED_OFF
    if any(covers(block, endpoint) for block in (blocks_on([endpoint.host]) if blocks is None else blocks)):
        return Stop.BLOCKED
    return None


def blocks_on(hosts: Iterable[str]) -> list[Block]:
    if not (names := {name for host in hosts for name in _host_and_parents(host)}):
        return []
    rows = select(_BLOCKS_ON.format(", ".join(["%s"] * len(names))), *names)
    return [instances(row, Block)[0] for row in rows]


def covered_by(block: Block) -> list[Endpoint]:
    on_host = Endpoint.objects.filter(Q(host=block.host) | Q(host__endswith=f".{block.host}"))
    return [endpoint for endpoint in on_host.select_related("form__site") if covers(block, endpoint)]


def covers(block: Block, endpoint: Endpoint) -> bool:
    if block.host not in _host_and_parents(endpoint.host):
        return False
    return not block.path_prefix or _plain_path(endpoint.url).startswith(
        _plain_path(f"https://host{block.path_prefix}")
    )


def _host_and_parents(host: str) -> list[str]:
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def _plain_path(url: str) -> str:
    """Servers take many spellings of a path as one, so a respelling must not slip past a block."""
    path = posixpath.normpath("/" + httpx.URL(url).path.lstrip("/"))
    return path.casefold().rstrip("/") + "/"
