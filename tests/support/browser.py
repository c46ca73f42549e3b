"""Real Chromium."""

from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import need_program
from tests.support.waiting import PATIENCE_SECONDS

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, this thread has an event loop and can't start another."""
    executable = need_program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000 / 3)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes that event loop to mean that the test is asynchronous.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        chromium = playwright.chromium.launch(executable_path=executable, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """`open_page(**context options)`. The test fails on a console error or a request that leaves loopback.

    A test that means to meet an error status clears `page.problems`, as Chromium logs that as an error.
    """
    pages = []

    def open_(**options):
        page = browser.new_context(**options).new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000 / 3)
        page.problems = problems = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: _is_outside(request.url) and problems.append(request.url))
        pages.append(page)
        return page

    yield open_
    for page in pages:
        page.context.close()
    assert [problem for page in pages for problem in page.problems] == []


@pytest.fixture
def page(open_page):
    return open_page()


def sign_in(page, server, user):
    """Gives the page a session, without the sign-in page's slow password check."""
    client = Client()
    client.force_login(user)
    page.context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": server.url}])


def assert_accessible(page):
    """No serious axe finding, in either theme."""
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        violations = Axe().run(page).response["violations"]
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        findings = [(found["id"], [node["html"] for node in found["nodes"]]) for found in serious]
        assert findings == [], f"{page.url} in the {theme} theme: {findings}"


def _is_outside(url):
    parts = urlsplit(url)
    return parts.scheme not in ("data", "blob", "about") and parts.hostname not in ("127.0.0.1", "localhost")
