import csv
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import openpyxl
import pytest

from tests.support.factories import make_form, make_submission


@pytest.fixture
def form(site):
    form = make_form(site)
    make_submission(form, {"message": 'old "one"\r\nin two lines'}, created_at=datetime(2026, 1, 5, tzinfo=UTC))
    make_submission(form, {"message": "안녕하세요"})
    make_submission(form, {"message": "casino"}, status="spam")
    return form


def test_it_downloads_with_a_progress_bar_and_keeps_an_earlier_export(owner, site, form):
    earlier = owner.folder / f"{site.slug}-contact.csv"
    earlier.write_text("earlier")

    status, shown = owner.converse("export")

    assert (status, "Downloading" in shown) == (0, True)
    assert earlier.read_text() == "earlier"
    with (owner.folder / f"{site.slug}-contact-2.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["message"] for row in csv.DictReader(file)} == {'old "one"\r\nin two lines', "안녕하세요"}


def test_it_filters_and_takes_the_format_from_the_name(owner, form):
    lines = owner.run("export", "contact", "--since", "2026-02-01", "--format", "jsonl", "-o", "-").stdout
    assert [json.loads(line)["data"] for line in lines.splitlines()] == [{"message": "안녕하세요"}]

    reply = owner.json("export", "--status", "spam", "--search", "CASINO", "-o", "spam.XLSX")
    assert reply["bytes"] == (owner.folder / "spam.XLSX").stat().st_size
    with (owner.folder / "spam.XLSX").open("rb") as file:
        _, row = openpyxl.load_workbook(file).active.values
    assert "casino" in row


def test_it_names_the_choices_or_the_wrong_option(owner, site, form):
    make_form(site, "jobs")

    assert owner.run("export", status=1).stderr == "lobsite: name the form: contact, jobs\n"
    assert "since" in owner.run("export", "jobs", "--since", "01/02/2026", status=1).stderr
    assert list(owner.folder.iterdir()) == [owner.file]


class CutShort(BaseHTTPRequestHandler):
    def do_GET(self):
        head = b"HTTP/1.1 200 OK\r\nContent-Disposition: attachment\r\nTransfer-Encoding: chunked\r\n\r\n"
        self.wfile.write(head + b"4\r\nid\r\n\r\n")


def test_it_keeps_the_old_file_when_a_download_is_cut_short(terminal):
    (terminal.folder / "all.csv").write_text("earlier")
    with HTTPServer(("127.0.0.1", 0), CutShort) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        env = {"LOBSITE_URL": f"127.0.0.1:{server.server_port}", "LOBSITE_TOKEN": "lob_a"}

        result = terminal.run("export", "contact", "--site", "a", "-o", "all.csv", status=1, **env)

    assert "lost the connection" in result.stderr
    assert [file.read_text() for file in terminal.folder.iterdir()] == ["earlier"]
