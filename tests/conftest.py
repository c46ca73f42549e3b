import hypothesis
import pytest

from tests.support import loopback
from tests.support.browser import browser, open_page, page
from tests.support.bucket import s3_endpoint
from tests.support.live import django_db_setup, follow, live, new_server, postgres, shared_server, start_server
from tests.support.outbox import sending_to
from tests.support.receiver import Receiver
from tests.support.smtp import MailServer

__all__ = [
    "browser",
    "django_db_setup",
    "follow",
    "live",
    "new_server",
    "open_page",
    "page",
    "postgres",
    "s3_endpoint",
    "shared_server",
    "start_server",
]

loopback.confine()

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def smtp(settings):
    """A mail server that gets what this process sends."""
    with sending_to(MailServer(), settings) as server:
        yield server
