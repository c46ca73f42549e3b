"""S3 on loopback."""

import httpx
import pytest
from moto.server import ThreadedMotoServer

from tests.support.environment import free_port
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture(scope="module")
def s3_endpoint():
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{port}"
    server.stop()
    server._server.server_close()


def make_bucket(endpoint, name):
    """Returns its LOBSITE_STORAGE_URL."""
    httpx.put(f"{endpoint}/{name}", timeout=PATIENCE_SECONDS, trust_env=False).raise_for_status()
    return storage_url(endpoint, name)


def storage_url(endpoint, name):
    return f"s3://key:secret@{name}/uploads?region=us-east-1&endpoint={endpoint}"
