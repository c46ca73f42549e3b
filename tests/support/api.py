"""The REST API through Django's test client."""

from django.test import Client

from lobsite.accounts.tokens import create_token


class Api(Client):
    """Paths are relative to /api/v1/, and bodies are JSON unless said otherwise."""

    def __init__(self, user, scope="full", site=None):
        self.token = create_token(user, "tests", scope, site)
        super().__init__(headers={"Authorization": f"Bearer {self.token}"})

    def generic(self, method, path, *args, **options):
        return super().generic(method, path if path.startswith(("/", "http")) else f"/api/v1/{path}", *args, **options)

    def post(self, path, data="", content_type="application/json", **options):
        return super().post(path, data, content_type, **options)

    def patch(self, path, data="", content_type="application/json", **options):
        return super().patch(path, data, content_type, **options)

    def deploy(self, site, source, **query):
        return self.post(f"sites/{site.slug}/deploys/", source, "application/toml", query_params=query)

    def everything(self, path, **query):
        page = self.get(path, query or None).json()
        rows = page["results"]
        while page["next"]:
            page = self.get(page["next"]).json()
            rows += page["results"]
        return rows
