"""Chooses which due deliveries go next, so that nobody's slow receivers can use up another's share.

An account may start an attempt only while it has fewer in flight than there are slots still free. So one account
holds half the window at most, the next half of the rest, and a newcomer finds a slot.
"""

from collections import Counter
from datetime import datetime

from django.db.models import Count, Q

from webhooks.models import Delivery, Endpoint

# For each account. It also spares a small receiver a flood of connections.
MAX_PER_HOST = 32

_ACCOUNT = "endpoint__form__site__owner_id"


def choose(free: int, now: datetime) -> list[int]:
    """The keys of up to `free` due deliveries, oldest first."""
    due = Delivery.objects.filter(next_attempt_at__lte=now).order_by("next_attempt_at")
    if not free or not due.exists():
        return []
    shares = _Shares(free, now)
    chosen: list[int] = []
    while wanted := shares.free:
        waiting = due.exclude(pk__in=chosen)
        if full := shares.full():
            waiting = waiting.exclude(endpoint__in=Endpoint.objects.filter(full).values("pk"))
        rows = list(waiting.values_list("pk", _ACCOUNT, "endpoint__host")[:wanted])
        chosen += [pk for pk, account, host in rows if shares.take(account, host)]
        if len(rows) < wanted or shares.free == wanted:
            break
    return chosen


class _Shares:
    def __init__(self, free: int, now: datetime) -> None:
        self.free = free
        self._by_account: Counter[int] = Counter()
        self._by_host: Counter[tuple[int, str]] = Counter()
        # From the leases, so that the attempts of the last shift and of other machines count too.
        leased = Delivery.objects.filter(leased_until__gt=now).values_list(_ACCOUNT, "endpoint__host")
        for account, host, count in leased.annotate(Count("pk")):
            self._by_account[account] += count
            self._by_host[account, host] += count

    def take(self, account: int, host: str) -> bool:
        if self._by_account[account] >= self.free or self._by_host[account, host] >= MAX_PER_HOST:
            return False
        self._by_account[account] += 1
        self._by_host[account, host] += 1
        self.free -= 1
        return True

    def full(self) -> Q:
        """The endpoints that `take` would refuse."""
        accounts = [account for account, held in self._by_account.items() if held >= self.free]
        full = Q(form__site__owner__in=accounts) if accounts else Q()
        for (account, host), held in self._by_host.items():
            if held >= MAX_PER_HOST:
                full |= Q(form__site__owner=account, host=host)
        return full
