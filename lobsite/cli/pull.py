"""`lobsite pull`."""

import json
from pathlib import Path

from lobsite.cli import flags, project
from lobsite.cli.client import Client
from lobsite.cli.credentials import current_login
from lobsite.cli.placeholders import templates_in
from lobsite.cli.restoring import Tables, restore_spellings
from lobsite.cli.saving import replacing
from lobsite.cli.terminal import Failure, can_ask, confirm, counted, reporting, say, say_json, warn
from lobsite.manifest.definition import MANIFEST
from lobsite.manifest.problems import ManifestErrors
from lobsite.manifest.shapes import PLACEHOLDER, Checking, Table
from lobsite.manifest.syntax import parse
from lobsite.manifest.writing import write_manifest


def pull(
    file: flags.File = flags.DEFAULT_FILE,
    site: flags.Site = None,
    dry_run: flags.DryRun = False,
    yes: flags.Yes = False,
    as_json: flags.Json = False,
) -> None:
    """Write the site's live configuration to lobsite.toml."""
    with reporting(as_json):
        slug = project.choose_site(site, file)
        document = parse(project.read_source(file)) if project.has_content(file) else {}
        site_key = _site_key(document, slug, file)
        local = _sound_part(document)
        client = Client(current_login())
        reply = client.request("GET", f"sites/{slug}/config/")
        if not reply.headers.get("Content-Type", "").startswith("application/toml"):
            raise client.not_lobsite(reply)
        live = parse(reply.content).get("forms", {})
        forms, warnings = restore_spellings(live, local, is_redacted="X-Lobsite-Redacted" in reply.headers)
        # The order of fields counts, and equal dictionaries may differ in it.
        changed = [name for name in forms | local if json.dumps(forms.get(name)) != json.dumps(local.get(name))]
        # A file that already says the same keeps its comments.
        is_stale = bool(changed) or not _is_valid(document)

        for warning in warnings:
            warn(warning)
        for name in changed:
            mark, words = ("~", "differs") if name in local else ("+", "is only on the server")
            mark, words = (mark, words) if name in forms else ("-", f"is only in {file}")
            say(f"{mark} {name} {words}", {"+": "green", "-": "red", "~": "yellow"}[mark], aside=as_json)
        if is_stale and not dry_run:
            if document and not yes and can_ask():
                confirm(f"Replace {file}? Its comments, and edits that you have not deployed, are lost.")
            with replacing(file) as written:
                written.write((project.schema_line(client.login.url) + write_manifest(site_key, forms)).encode())
        if as_json:
            outcome = {"written": is_stale and not dry_run, "changed": changed, "warnings": warnings}
            say_json({"site": slug, "file": str(file), **outcome})
        elif not is_stale:
            say(f"{file} already matches {slug}.", bold=True)
        elif dry_run:
            say(f"Dry run for {slug}: {file} was not written.", bold=True)
        else:
            say(f"Wrote {file}, with {counted(len(forms), 'form')} of {slug}.", bold=True)


def _site_key(document: Table, slug: str, file: Path) -> str:
    named = document.get("site", slug)
    if ("site",) in templates_in(document):
        return str(named)
    if str(named).strip() != slug:
        raise Failure("exists", f"{file} is for another site. Write {slug} to another file with --file PATH.")
    return slug


def _sound_part(document: Table) -> Tables:
    """A pull repairs a file with wrong values, but must not lose track of a placeholder under a misspelt key."""
    checking = Checking(project.EVERY_NETWORK, keep_placeholders=True)
    tidied = MANIFEST.tidy(document, (), checking)
    if checking.problems and PLACEHOLDER.search(str(document)):
        raise ManifestErrors(checking.problems)
    return {name: table or {} for name, table in (tidied.get("forms") or {}).items()}


def _is_valid(document: Table) -> bool:
    try:
        project.tidied(document)
    except ManifestErrors:
        return False
    return bool(document)
