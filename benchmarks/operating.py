"""A scrape of /metrics on an empty and on a full installation, and a backup and restore of the full one.

python -m benchmarks.operating [--database sqlite|postgres] [--stored N] [--pending N]
"""

import argparse
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import httpx

from tests.support.postgres import Postgres
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
SCRAPES = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--stored", type=int, default=1_000_000, help="delivered submissions")
    parser.add_argument("--pending", type=int, default=1_000, help="retries that are waiting")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(Postgres(durable=True)) if options.database == "postgres" else None

        def node(name):
            url = postgres.create_database(name) if postgres else ""
            return Server(folder / name, "web", database_url=url, metrics_token="token")

        empty, full = stack.enter_context(node("empty")), stack.enter_context(node("full"))
        fill = f"from benchmarks.intake_data import fill; fill({options.stored}, {options.pending})"
        _timed(full, "manage", "shell", "-c", fill)

        with httpx.Client(headers={"Authorization": "Bearer token"}, timeout=60) as client:
            rounds = [[_scrape(client, server) for server in (empty, full)] for _ in range(SCRAPES)]
        few, many = map(statistics.median, zip(*rounds, strict=True))
        print(f"{options.database}, {options.stored:,} delivered submissions, {options.pending:,} retries pending")
        print(f"scrape   {many * 1000:.1f} ms, {many / few:.2f}× an empty installation's")
        backup = folder / "backup.zip"
        print(f"backup   {_timed(full, 'backup', backup):.0f} s, {backup.stat().st_size / 1e6:.0f} MB")
        print(f"restore  {_timed(node('restored'), 'restore', backup):.0f} s")


def _scrape(client, server):
    return client.get(f"{server.url}/metrics").raise_for_status().elapsed.total_seconds()


def _timed(server, *arguments):
    started = time.monotonic()
    result = server.run(*arguments, cwd=ROOT, env={"PYTHONPATH": str(ROOT)})
    if result.returncode:
        raise SystemExit(result.stderr)
    return time.monotonic() - started


if __name__ == "__main__":
    main()
