from typing import Any

from lobsite.manifest.definition import MANIFEST


def json_schema() -> dict[str, Any]:
    """For editors. Draft 7 is the newest that the TOML language servers all read."""
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "lobsite.toml", **MANIFEST.schema()}
