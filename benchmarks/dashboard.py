"""The dashboard with 1,000 submissions in one form and with 1,000,000, on two real servers, in interleaved rounds.

    python -m benchmarks.dashboard [--database sqlite|postgres] [--rows N] [--exports]

A time is the median, over HTTP, of a whole page. Filling a million rows takes some minutes and about 2 GB of disk.
"""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.postgres import Postgres
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
FEW = 1000
INBOX = "/sites/bench/forms/contact/"
PAGES = {
    "inbox": INBOX,
    "its last page": f"{INBOX}?oldest=1",
    "unread": f"{INBOX}?folder=unread",
    "a submission": "/submissions/{submission}/",
    "form overview": f"{INBOX}overview/",
    "site overview": "/sites/bench/",
    "sites": "/sites/",
}
# What is typed, and whether it must find something.
SEARCHES = {
    "in every row": ("EveryRow", True),
    "in 1 of 50": ("oneinfifty", True),
    "in 1 of 200": ("oneintwohundred", True),
    "in the oldest 5%": ("longago", True),
    "in one old row": ("onlyonce", True),
    "in a row not yet indexed": ("justnow", True),
    "an address": ("user777@example.com", True),
    "a common and a rare word": ("everyrow onlyonce", True),
    "two words that never meet": ("longago justnow", False),
    "three Korean letters": ("적문의", True),
    "three letters, in no row": ("qzx", False),
    "two letters, in no row": ("qz", False),
}


@dataclass
class Installation:
    server: Server
    client: httpx.Client
    submission: str

    def time(self, path, finds=None):
        started = time.perf_counter()
        page = self.client.get(path.format(submission=self.submission)).raise_for_status()
        took = time.perf_counter() - started
        if finds is not None and finds != ('href="/submissions/' in page.text):
            sys.exit(f"{path} gave the wrong result.")
        return took * 1000

    def export(self, extension):
        """Seconds, megabytes sent, and the most memory that any one of the server's processes held meanwhile."""
        done, peaks, processes = threading.Event(), [], self.server.processes()

        def watch():
            while not peaks or not done.wait(0.05):
                peaks.append(max(process.memory_info().rss for process in processes))

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        started = time.perf_counter()
        with self.client.stream("GET", f"{INBOX}export.{extension}") as response:
            size = sum(map(len, response.raise_for_status().iter_raw()))
        done.set()
        watcher.join()
        return time.perf_counter() - started, size / 1e6, max(peaks) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="default: one after the other")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--exports", action="store_true", help="also export every row, in each format")
    options = parser.parse_args()
    for database in [options.database] if options.database else ["sqlite", "postgres"]:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".bench-", dir=ROOT)))
            postgres = stack.enter_context(Postgres()) if database == "postgres" else None
            both = [
                start(stack, folder / name, postgres, rows) for name, rows in (("few", FEW), ("many", options.rows))
            ]
            print(f"\n{database:34}{FEW:>12,}{options.rows:>12,}{'ratio':>8}")
            for name, path in PAGES.items():
                compare(name, both, options.rounds, path)
            for name, (text, finds) in SEARCHES.items():
                compare(f"search: {name}", both, options.rounds, f"{INBOX}?q={text}", finds)
            for extension in ("jsonl", "csv", "xlsx") if options.exports else ():
                (_, _, few), (seconds, size, many) = (each.export(extension) for each in both)
                row = f"{f'memory in export.{extension}':34}{few:9.0f} MB{many:9.0f} MB{many / few:8.2f}"
                print(f"{row}   {size:.0f} MB in {seconds:.0f} s", flush=True)


def start(stack, folder, postgres, rows):
    url = postgres.create_database(folder.name) if postgres else ""
    server = Server(folder, "web", database_url=url, web_workers=1)
    code = (
        "from django.core.management import call_command; call_command('migrate', verbosity=0); "
        f"from benchmarks.dashboard_data import fill; fill({rows})"
    )
    if (filled := server.run("manage", "shell", "-c", code, env={"PYTHONPATH": str(ROOT)})).returncode:
        sys.exit(filled.stderr)
    made = json.loads(filled.stdout.splitlines()[-1])
    client = httpx.Client(base_url=server.url, cookies={"sessionid": made["session"]}, trust_env=False, timeout=None)
    return Installation(stack.enter_context(server), stack.enter_context(client), made["submission"])


def compare(name, both, rounds, path, finds=None):
    _warming_up, *times = ([each.time(path, finds) for each in both] for _ in range(rounds + 1))
    few, many = map(statistics.median, zip(*times, strict=True))
    print(f"{name:34}{few:9.1f} ms{many:9.1f} ms{many / few:8.2f}", flush=True)


if __name__ == "__main__":
    main()
