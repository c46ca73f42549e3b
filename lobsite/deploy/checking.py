"""Everything that can be said about a file before the site is locked."""

from dataclasses import dataclass

from django.conf import settings

from forms.models import Site
from lobsite.deploy.configuration import HIDDEN_PATH, Tables
from lobsite.deploy.lookups import look_up
from lobsite.deploy.refusals import Invalid
from lobsite.manifest.definition import MANIFEST
from lobsite.manifest.problems import ManifestErrors, Problem, path_of
from lobsite.manifest.shapes import Checking, Table
from lobsite.manifest.syntax import parse
from webhooks.resolving import Resolver


@dataclass(frozen=True)
class Checked:
    tables: Tables
    warnings: list[str]
    # The one form that a dashboard edit is about. The others are not looked up or warned of again.
    only: str | None


def check(site: Site, file: bytes | Table, resolve: Resolver, only: str | None = None) -> Checked:
    """Goes on with the sound parts of a faulty file, so that the server's own findings come with the rest."""
    checking = Checking(list(settings.WEBHOOK_ALLOW_NETWORKS))
    try:
        tidied = MANIFEST.tidy(parse(file) if isinstance(file, bytes) else file, (), checking)
    except ManifestErrors as refusal:
        raise Invalid(refusal.errors) from None
    tables = tidied.get("forms") or {}
    webhooks = {name: table["webhook"] for name, table in tables.items() if table and table.get("webhook")}
    findings = look_up({name: url for name, url in webhooks.items() if only in (None, name)}, resolve)

    errors = [*_other_site(site, tidied.get("site")), *checking.problems, *_shortened(webhooks), *findings.errors]
    if errors:
        raise Invalid(errors)
    return Checked(tables, findings.warnings, only)


def _other_site(site: Site, named: str | None) -> list[Problem]:
    if named in (None, site.slug):
        return []
    return [Problem("site", f'the file is for "{named}", but this is "{site.slug}"; correct it or deploy it there')]


def _shortened(webhooks: dict[str, str]) -> list[Problem]:
    message = "this is the shortened address that viewers and read-only tokens see; write the whole one"
    return [
        Problem(path_of(("forms", name, "webhook")), message)
        for name, url in webhooks.items()
        if url.endswith(HIDDEN_PATH)
    ]
