"""Puts the local file's placeholders back into the live configuration, so that a pull writes no token to disk."""

import re
from collections.abc import Iterator

import httpx

from lobsite.cli import project
from lobsite.cli.placeholders import filled, templates_in
from lobsite.manifest.problems import ManifestErrors, path_of
from lobsite.manifest.shapes import PLACEHOLDER, Table
from webhooks.addresses import host_of

Tables = dict[str, Table]


def restore_spellings(live: Tables, local: Tables, *, is_redacted: bool) -> tuple[Tables, list[str]]:
    """The tables to write, and warnings. Where `is_redacted`, the live webhooks are cut to their hosts."""
    restored = {name: dict(table) for name, table in live.items()}
    warnings = [*_restore_in_place(restored, local, is_redacted)]
    warnings += _restore_other_webhooks(restored, live, local, is_redacted)
    return restored, warnings


def _restore_in_place(restored: Tables, local: Tables, is_redacted: bool) -> Iterator[str]:
    for name, table in restored.items():
        for key, mine in local.get(name, {}).items():
            if key not in table or not templates_in({"forms": {name: {key: mine}}}):
                continue
            if isinstance(mine, list):
                table[key] = _with_placeholders(key, table[key], mine)
                continue
            if not _could_be(key, mine, table[key]) and not (is_redacted and key == "webhook"):
                path = path_of(("forms", name, key))
                yield f"{path}: kept {mine}, but the live value is another, which the next deploy would replace"
            table[key] = mine


def _restore_other_webhooks(restored: Tables, live: Tables, local: Tables, is_redacted: bool) -> Iterator[str]:
    """One address often serves several forms, or a form that was renamed."""
    addresses = {name: table["webhook"] for name, table in live.items() if "webhook" in table}
    mine = {name: table["webhook"] for name, table in local.items() if table.get("webhook")}
    templates = {name: text for name, text in mine.items() if PLACEHOLDER.search(text)}
    known = {addresses.get(name): text for name, text in templates.items()}
    known |= {filled(text): text for text in templates.values()}
    for name, address in addresses.items():
        path = path_of(("forms", name, "webhook"))
        if name in templates or mine.get(name) == address:
            continue
        if is_redacted and name in mine and host_of(httpx.URL(mine[name])) == host_of(httpx.URL(address)):
            restored[name]["webhook"] = mine[name]
        elif is_redacted:
            yield f"{path}: this token sees only the host; write the whole address before you deploy"
        elif address in known:
            restored[name]["webhook"] = known[address]
        else:
            yield f'{path}: written in full. If it holds a token, replace it with "${{NAME}}" before you commit'


def _with_placeholders(key: str, live: list[str], mine: list[str]) -> list[str]:
    items = list(live)
    # Those whose value is known choose first.
    for template in sorted(filter(PLACEHOLDER.search, mine), key=lambda template: filled(template) is None):
        for position, item in enumerate(items):
            if item not in mine and _could_be(key, template, item):
                items[position] = template
                break
    return items


def _could_be(key: str, template: str, value: str) -> bool:
    if (text := filled(template)) is None:
        pattern = ".+".join(map(re.escape, PLACEHOLDER.split(template)[::2]))
        return bool(re.fullmatch(pattern, value, re.IGNORECASE))
    try:
        return project.tidied({"forms": {"form": {key: text}}}).forms["form"][key] in (value, [value])
    except ManifestErrors:
        return False
