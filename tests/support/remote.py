"""The REST API of a running server."""

import httpx

from tests.support.waiting import PATIENCE_SECONDS


class RemoteApi(httpx.Client):
    """Paths are relative to /api/v1/. Any reply but a success raises."""

    def __init__(self, server, token):
        super().__init__(
            base_url=f"{server.url}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=PATIENCE_SECONDS,
            event_hooks={"response": [httpx.Response.raise_for_status]},
        )

    def deploy(self, site, source):
        return self.post(f"sites/{site}/deploys/", content=source, headers={"Content-Type": "application/toml"})
