"""The admin with 1,000 submissions, deliveries and attempts and with 1,000,000 of each, in interleaved rounds.

    python -m benchmarks.admin [--database sqlite|postgres] [--rows N]

A time is the median, over HTTP, of a whole page.
"""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx

from tests.support.postgres import Postgres
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
FEW = 1000
# Each page, and something that it must show.
PAGES = {
    "overview": ("", "Queue health"),
    "submissions": ("forms/submission/", "50 shown"),
    "submissions: the oldest": ("forms/submission/?before=51", "50 shown"),
    "submissions: one old spam": ("forms/submission/?status=spam", "1 shown"),
    "submissions: by id": ("forms/submission/?q={submission}", "1 shown"),
    "submissions: of a small site": ("forms/submission/?q=small", "1 shown"),
    "submissions: of the busy site": ("forms/submission/?q=busy", "50 shown"),
    "deliveries": ("webhooks/delivery/", "50 shown"),
    "deliveries: one old failure": ("webhooks/delivery/?status=failed", "1 shown"),
    "deliveries: by id": ("webhooks/delivery/?q={delivery}", "1 shown"),
    "deliveries: of a small site": ("webhooks/delivery/?q=small", "1 shown"),
    "deliveries: of the busy site": ("webhooks/delivery/?q=busy", "50 shown"),
    "attempts": ("webhooks/attempt/", "50 shown"),
    "attempts: by host": ("webhooks/attempt/?q=shared.example", "50 shown"),
    "attempts: of a small site": ("webhooks/attempt/?q=small", "1 shown"),
    "attempts: of the busy site": ("webhooks/attempt/?q=busy", "50 shown"),
    "a report on the busy site": ("webhooks/report/{report}/change/", "What went to shared.example"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="default: one after the other")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    for database in [options.database] if options.database else ["sqlite", "postgres"]:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".bench-", dir=ROOT)))
            postgres = stack.enter_context(Postgres()) if database == "postgres" else None
            sizes = {"few": FEW, "many": options.rows}
            timers = [start(stack, folder / name, postgres, rows) for name, rows in sizes.items()]
            print(f"\n{database:32}{FEW:>12,}{options.rows:>12,}{'ratio':>8}")
            for name, page in PAGES.items():
                rounds = [[time_page(*page) for time_page in timers] for _ in range(options.rounds)]
                few, many = map(statistics.median, zip(*rounds, strict=True))
                print(f"{name:32}{few:9.0f} ms{many:9.0f} ms{many / few:8.2f}", flush=True)


def start(stack, folder, postgres, rows):
    """Returns a function that times a page of this installation."""
    server = Server(folder, "web", database_url=postgres.create_database(folder.name) if postgres else "")
    code = (
        "from django.core.management import call_command; call_command('migrate', verbosity=0); "
        f"from benchmarks.admin_data import fill; fill({rows})"
    )
    if (filled := server.run("manage", "shell", "-c", code, env={"PYTHONPATH": str(ROOT)})).returncode:
        sys.exit(filled.stderr)
    made = json.loads(filled.stdout.splitlines()[-1])
    stack.enter_context(server)
    client = stack.enter_context(httpx.Client(cookies={"sessionid": made["session"]}, trust_env=False, timeout=None))

    def time_page(path, expected):
        started = time.perf_counter()
        page = client.get(f"{server.url}/admin/{path.format(**made)}").raise_for_status()
        took = time.perf_counter() - started
        if f">{expected}" not in page.text:
            sys.exit(f"{path} does not show {expected!r}.")
        return took * 1000

    return time_page


if __name__ == "__main__":
    main()
