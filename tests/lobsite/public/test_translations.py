"""When one of these fails, run `make translations` and fill in lobsite/locale; docs/translations.md says how."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from django.conf import settings
from django.core.management import call_command
from django.utils import translation

from tests.support.programs import need_program

ROOT = Path(__file__).parents[3]
LANGUAGES = [code for code, _ in settings.LANGUAGES if code != "en"]
# What a translation must carry over unchanged: placeholders, code and markup.
VERBATIM = re.compile(r"<code>.*?</code>|<[^>]+>|%\(\w+\)s|%")


def messages(language, locale=ROOT / "lobsite" / "locale"):
    with (locale / language / "LC_MESSAGES" / "django.po").open("rb") as po:
        return [message for message in read_po(po) if message.id]


def wordings(message):
    """Each translated form, beside the English that it stands for."""
    if message.pluralizable:
        return [(message.id[1], string) for string in message.string]
    return [(message.id, message.string)]


def test_it_has_every_text_of_the_source_in_each_catalogue(tmp_path, monkeypatch, settings):
    need_program("xgettext")
    for folder in ("forms", "lobsite", "templates", "webhooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("locale", "__pycache__"))
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    call_command("makemessages", locale=["nl"], verbosity=0)
    used = {(message.context, message.id) for message in messages("nl", tmp_path / "locale")}
    assert (None, "Thank you") in used
    for language in LANGUAGES:
        assert used - {(message.context, message.id) for message in messages(language)} == set()


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_translates_every_text(language):
    unfinished = [m.id for m in messages(language) if m.fuzzy or not all(string for _, string in wordings(m))]
    assert unfinished == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_keeps_placeholders_and_markup(language):
    for message in messages(language):
        for english, translated in wordings(message):
            assert Counter(VERBATIM.findall(translated)) == Counter(VERBATIM.findall(english)), english
            # Some texts stand in an HTML attribute, and Django does not escape a template's own text.
            assert translated.count('"') == english.count('"'), english


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_serves_what_the_catalogue_says(language):
    """Fails when the compiled file is missing or stale."""
    plain = {m.id: m.string for m in messages(language) if not m.pluralizable and not m.context}
    with translation.override(language):
        assert {english: translation.gettext(english) for english in plain} == plain
