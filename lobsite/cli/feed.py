"""A site's submissions, each once, as they are accepted or released."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from lobsite.cli.client import MAX_PAGE_SIZE, Client, Query

# A submission gets its time before it is committed, from the clock of any of the server's machines. So it can
# appear behind a later one, and every poll looks back a little, and now and then a long way.
OVERLAP = timedelta(seconds=5)
SWEEP_OVERLAP = timedelta(minutes=5)
POLLS_PER_SWEEP = 10

Submission = dict[str, Any]


class Feed:
    def __init__(self, client: Client, lists: Sequence[str]) -> None:
        self._client, self._lists = client, lists
        self._polls = 0
        self._given: set[str] = set()
        # Times are the server's: this machine's clock may be wrong.
        self._polled_at = self._swept_at = _time_of(client.request("GET", lists[0], {"page_size": 1}).headers)
        # With its time, so that one that is marked as spam and then released counts as new.
        earlier, _ = self._since(self._swept_at - SWEEP_OVERLAP)
        self._earlier = {(old["id"], old["accepted_at"]) for old in earlier}

    def poll(self) -> list[Submission]:
        """What is new, oldest first. A poll that fails changes nothing, so the next one makes up for it."""
        is_sweep = self._polls % POLLS_PER_SWEEP == 0
        found, began_at = self._since(self._swept_at - SWEEP_OVERLAP if is_sweep else self._polled_at - OVERLAP)
        new = [
            submission
            for submission in reversed(found)
            if submission["id"] not in self._given
            and (submission["id"], submission["accepted_at"]) not in self._earlier
        ]
        self._given.update(submission["id"] for submission in new)
        self._polls += 1
        self._polled_at = began_at
        self._swept_at = began_at if is_sweep else self._swept_at
        return sorted(new, key=lambda submission: datetime.fromisoformat(submission["accepted_at"]))

    def _since(self, moment: datetime) -> tuple[list[Submission], datetime]:
        """With the time of the first reply, from which the next poll must go on."""
        query: Query = {"accepted_since": moment.isoformat(), "page_size": MAX_PAGE_SIZE}
        pages = [page for path in self._lists for page in self._client.pages(path, query)]
        found = {submission["id"]: submission for _, submissions in pages for submission in submissions}
        return list(found.values()), _time_of(pages[0][0])


def _time_of(headers: httpx.Headers) -> datetime:
    try:
        return parsedate_to_datetime(headers.get_list("Date")[0]).astimezone(UTC)
    except (IndexError, ValueError):
        return datetime.now(UTC)
