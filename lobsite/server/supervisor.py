"""Runs the web server and the task cluster, replaces either when it fails, and stops both."""

import gc
import importlib
import logging
import pydoc
import signal
import time
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from lobsite.accounts.setup import setup_link
from lobsite.schedules import PERIODIC_TASKS
from lobsite.server.binding import Bind
from lobsite.server.cluster import run_cluster
from lobsite.server.groups import STOP_SIGNALS, Group
from lobsite.server.heartbeat import Pulse
from lobsite.server.prepare import prepare_node
from lobsite.server.web import run_web

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
# Keeps a part that can't start from spinning.
RESTART_SECONDS = 2

Trouble = Callable[[], str | None]


class Part:
    def __init__(self, name: str, start: Callable[[], tuple[Group, Trouble]]) -> None:
        self._name, self._start = name, start
        self._retiring: list[Group] = []
        self._begin()

    def watch(self) -> None:
        trouble = self._trouble() if self._group.is_alive() else "ended"
        if trouble and time.monotonic() - self._began_at > RESTART_SECONDS:
            logger.error("The %s %s; starting another.", self._name, trouble)
            self.retire()
            self.clear_away()
            self._begin()
        self.clear_away()

    def retire(self) -> None:
        self._group.ask_to_stop()
        self._retiring.append(self._group)

    def clear_away(self, *, at_once: bool = False) -> bool:
        """Returns whether every retired group is gone."""
        for group in [group for group in self._retiring if at_once or group.is_done()]:
            group.kill()
            self._retiring.remove(group)
        return not self._retiring

    def _begin(self) -> None:
        self._group, self._trouble = self._start()
        self._began_at = time.monotonic()


def run(bind: Bind | None, *, tasks: bool) -> None:
    prepare_node()
    greeting = _greeting(bind)
    _load_before_forking()
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))

    parts = [Part("web server", partial(_start_web, bind))] if bind else []
    parts += [Part("task cluster", _start_cluster)] if tasks else []
    while not signals:
        if greeting and (bind is None or bind.is_listening()):
            print(greeting, flush=True)
            greeting = ""
        time.sleep(WATCH_SECONDS)
        for part in parts:
            part.watch()

    for part in parts:
        part.retire()
    # A second Ctrl-C doesn't wait. Nothing is lost by it: interrupted attempts are retried.
    while [part for part in parts if not part.clear_away(at_once=signals.count(signal.SIGINT) > 1)]:
        time.sleep(WATCH_SECONDS / 4)


def _greeting(bind: Bind | None) -> str:
    if bind is None:
        return "Lobsite's worker is running."
    lines = [f"Lobsite is running at {settings.BASE_URL}"]
    if link := setup_link():
        lines.append(f"Create the first account with this one-time link: {link}")
    # Children must not inherit an open connection.
    connection.close()
    return "\n".join(lines)


def _load_before_forking() -> None:
    importlib.import_module("lobsite.wsgi")
    get_resolver().reverse_dict  # noqa: B018 (imports every view)
    for task in PERIODIC_TASKS:
        pydoc.locate(task)
    # Else the collector's first pass in each child would copy all of it.
    gc.freeze()
    # At Python's 700, a busy sender spends a tenth of its time looking through requests that are still in flight.
    gc.set_threshold(20_000)


def _start_web(bind: Bind) -> tuple[Group, Trouble]:
    return Group(partial(run_web, bind)), lambda: None


def _start_cluster() -> tuple[Group, Trouble]:
    pulse = Pulse()
    return Group(partial(run_cluster, pulse)), pulse.trouble
