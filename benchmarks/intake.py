"""Intake beside two baselines, on the same web server, workers and kind of database, in interleaved rounds.

    python -m benchmarks.intake [--database sqlite|postgres] [--stored [N]] [--pending [N]]

Lobsite runs with its default settings: field rules, a trained spam filter, the rate limit, the duplicate check and
durable commits are all on. No contender has a task worker. The load comes from wrk.
"""

import argparse
import contextlib
import itertools
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import psycopg

from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.waiting import wait_until

ROOT = Path(__file__).parent.parent
CONNECTIONS = 16
BARE, DRF, WEBHOOK, MAIL = "bare view, two inserts", "DRF view and a task", "Lobsite, webhook", "Lobsite, e-mail"

_seeds = itertools.count(1)


class BaselineServer(Server):
    def start(self):
        command = [sys.executable, "-m", "benchmarks.baselines", self.command, str(self.port)]
        self.process = psutil.Popen(command, env=self.env, cwd=ROOT)
        wait_until(self._is_listening, "the baseline to start")
        return self

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@dataclass
class Contender:
    server: Server
    path: str
    acknowledged: int = 0
    failed: int = 0
    rates: list[float] = field(default_factory=list)
    p99s: list[float] = field(default_factory=list)
    cpu_costs: list[float] = field(default_factory=list)

    def warm_up(self):
        self._load(2)

    def run(self, seconds):
        cpu_before = self._cpu_seconds()
        posts, took, p99 = self._load(seconds)
        self.rates.append(posts / took)
        self.p99s.append(p99)
        self.cpu_costs.append((self._cpu_seconds() - cpu_before) / posts * 1000)

    def against(self, other):
        return statistics.median(ours / theirs for ours, theirs in zip(self.rates, other.rates, strict=True))

    def count_accepted(self):
        url = self.server.env["LOBSITE_DATABASE_URL"]
        database = psycopg.connect(url) if url else sqlite3.connect(self.server.data_dir / "lobsite.sqlite3")
        with contextlib.closing(database):
            return database.execute("SELECT count(*) FROM forms_submission WHERE status = 'accepted'").fetchone()[0]

    def _load(self, seconds):
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", "-s", "benchmarks/posts.lua"]
        command += [self.server.url + self.path, "--", str(next(_seeds))]
        output = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
        posts, failed, took, p99 = map(float, output.splitlines()[-1].split())
        self.acknowledged += int(posts)
        self.failed += int(failed)
        return posts, took, p99

    def _cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.server.processes())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="default: one after the other")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=4, help="for each contender in each round")
    grown = {"type": int, "nargs": "?", "default": 0, "metavar": "N"}
    parser.add_argument("--stored", const=1_000_000, help="also run on 1,000,000 stored submissions, or N", **grown)
    parser.add_argument("--pending", const=100_000, help="also run on 100,000 pending retries, or N", **grown)
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("This benchmark needs wrk.")
    for database in [options.database] if options.database else ["sqlite", "postgres"]:
        with contextlib.ExitStack() as stack:
            contenders = start_contenders(stack, database, options)
            measure(contenders, options)
            report(database, contenders, options)


def start_contenders(stack, database, options):
    # Not the system's folder for these, which is often held in memory and would make a commit free.
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".bench-", dir=ROOT)))
    postgres = stack.enter_context(Postgres(durable=True)) if database == "postgres" else None
    names = (f"bench{number}" for number in itertools.count())

    def start(kind, command, path, stored=0, pending=0):
        name = next(names)
        server = kind(folder / name, command, database_url=postgres.create_database(name) if postgres else "")
        code = (
            "from django.core.management import call_command; call_command('migrate', verbosity=0); "
            f"from benchmarks.intake_data import fill; fill({stored}, {pending})"
        )
        if (filled := server.run("manage", "shell", "-c", code, env={"PYTHONPATH": str(ROOT)})).returncode:
            sys.exit(filled.stderr)
        return Contender(stack.enter_context(server), path)

    contenders = {
        BARE: start(BaselineServer, "bare", "/bare"),
        DRF: start(BaselineServer, "drf", "/drf"),
        WEBHOOK: start(Server, "web", "/f/bench/webhook"),
        MAIL: start(Server, "web", "/f/bench/mail"),
    }
    for what in ("stored", "pending"):
        if size := getattr(options, what):
            contenders[f"{WEBHOOK}, {size:,} {what}"] = start(Server, "web", "/f/bench/webhook", **{what: size})
    return contenders


def measure(contenders, options):
    before = {name: contender.count_accepted() for name, contender in contenders.items()}
    order = list(contenders.values())
    for contender in order:
        contender.warm_up()
    for _ in range(options.rounds):
        for contender in order:
            contender.run(options.seconds)
        order = order[1:] + order[:1]
    for name, contender in contenders.items():
        accepted = contender.count_accepted() - before[name]
        if contender.failed or accepted < contender.acknowledged:
            sys.exit(f"{name}: {contender.failed} failed, {contender.acknowledged} acknowledged, {accepted} accepted")


def report(database, contenders, options):
    print(f"\n{database}: medians of {options.rounds} rounds of {options.seconds} s, at {CONNECTIONS} connections")
    headings = ["posts/s", "× bare", "× DRF", "× empty", "p99 ms", "worst p99", "web CPU ms"]
    print(" " * 36 + "".join(f"{heading:>11}" for heading in headings))
    for name, contender in contenders.items():
        cells = [
            f"{statistics.median(contender.rates):.0f}",
            f"{contender.against(contenders[BARE]):.2f}",
            f"{contender.against(contenders[DRF]):.2f}",
            f"{contender.against(contenders[WEBHOOK]):.2f}" if name.startswith(f"{WEBHOOK},") else "",
            f"{statistics.median(contender.p99s):.0f}",
            f"{max(contender.p99s):.0f}",
            f"{statistics.median(contender.cpu_costs):.2f}",
        ]
        print(f"{name:36}" + "".join(f"{cell:>11}" for cell in cells))
    print("No post failed, and every acknowledged post is in its database.")


if __name__ == "__main__":
    main()
