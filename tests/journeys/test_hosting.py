"""The recipes in docs/hosting."""

import contextlib
import socket
import ssl
import subprocess

import httpx
import pytest

from forms.decoding.post import MIB
from forms.models import Submission
from tests.support.environment import CA_FILE, free_port
from tests.support.factories import make_form
from tests.support.programs import LOBSITE, need_program
from tests.support.proxies import caddy, nginx, recipe
from tests.support.waiting import PATIENCE_SECONDS

TLS = ssl.create_default_context(cafile=CA_FILE)
PORT = free_port()
URL = f"https://localhost:{PORT}"


@pytest.fixture(scope="module")
def web(new_server):
    with new_server("web", base_url=URL, web_workers=1, web_threads=2) as server:
        yield server


@pytest.fixture(scope="module", params=[nginx, caddy])
def proxy(request, web):
    with request.param(PORT, [web.port]):
        yield


@pytest.fixture
def form(proxy, web, follow):
    follow(web)
    return make_form(files=True)


def send(method, url, source="127.0.0.1", **options):
    transport = httpx.HTTPTransport(verify=TLS, local_address=source)
    with httpx.Client(transport=transport, timeout=PATIENCE_SECONDS) as client:
        return client.request(method, url, **options)


def test_it_passes_on_the_visitors_address_and_no_address_that_they_claim(form):
    def visitor(text, **options):
        reply = send("POST", form.post_url, data={"message": text}, **options)
        return Submission.objects.get(public_id=reply.json()["id"]).visitor

    honest = visitor("one")

    assert visitor("two", headers={"X-Forwarded-For": "203.0.113.7"}) == honest
    assert visitor("three", headers={"X_Forwarded_For": "203.0.113.7"}) == honest
    assert visitor("four", source="127.0.0.2") != honest


def test_it_says_that_the_page_came_over_https(proxy):
    reply = send("GET", f"{URL}/accounts/login/")

    assert reply.status_code == 200
    assert "Secure" in reply.headers["Set-Cookie"]


def test_it_takes_the_largest_upload_and_lets_lobsite_refuse_a_larger_one(form):
    def upload(mib, **headers):
        files = {"cv": ("cv.pdf", bytes(mib * MIB))}
        return send("POST", form.post_url, data={"message": "My long story"}, files=files, headers=headers)

    assert upload(24).json()["ok"]
    assert upload(40).json()["errors"][0]["code"] == "FILES_TOO_BIG"
    assert "My long story" in upload(40, Accept="text/html").text


def test_it_passes_a_redirect_with_a_long_address(form):
    page = "https://example.com/" + "p" * 1900

    reply = send("POST", form.post_url, data={"message": "Hi"}, headers={"Accept": "text/html", "Referer": page})

    assert reply.status_code == 303
    assert send("GET", reply.headers["Location"]).status_code == 200


def test_it_answers_while_slow_visitors_outnumber_the_threads(form):
    head = f"POST {httpx.URL(form.post_url).path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n"
    with contextlib.ExitStack() as stack:
        for _ in range(6):
            plain = stack.enter_context(socket.create_connection(("127.0.0.1", PORT)))
            stalled = stack.enter_context(TLS.wrap_socket(plain, server_hostname="localhost"))
            stalled.sendall(f"{head}Content-Type: application/x-www-form-urlencoded\r\n\r\na={'a' * 50_000}".encode())

        assert send("POST", form.post_url, data={"message": "Hi"}).json()["ok"]

    assert form.submissions.count() == 1


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / "lobsite.service"
    unit.write_text(recipe("lobsite.service", {"/opt/lobsite/bin/lobsite": LOBSITE}))

    result = subprocess.run([need_program("systemd-analyze"), "verify", unit], capture_output=True, text=True)

    # A key that it does not know is only a warning.
    assert (result.returncode, "lobsite.service" in result.stderr) == (0, False), result.stderr
