"""An S3 bucket on loopback."""

import contextlib

import httpx
from moto.server import ThreadedMotoServer

from tests.support.environment import free_port
from tests.support.waiting import PATIENCE_SECONDS


@contextlib.contextmanager
def bucket_url():
    """Its LOBSITE_STORAGE_URL."""
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        httpx.put(f"http://127.0.0.1:{port}/uploads", timeout=PATIENCE_SECONDS).raise_for_status()
        yield f"s3://key:secret@uploads/lobsite?region=us-east-1&endpoint=http://127.0.0.1:{port}"
    finally:
        server.stop()
        server._server.server_close()
