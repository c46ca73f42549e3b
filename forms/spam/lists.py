"""The owner's block and allow lists. An entry is a word or phrase, an e-mail address, or "@" and a domain."""

import re
from functools import lru_cache

from forms.spam.text import Texts, fold

MAX_ADDRESS_CHARACTERS = 254
# From Thai onwards, scripts join words or attach particles to them, so there a word has no edges to find.
_SPACED = r"[^\W_\u0e00-\u1dff\u2000-\U0010ffff]"
_ADDRESS = re.compile(r"[^\s@]*@[^\s@]+\.[^\s@]+")


def first_blocked(entries: list[str], texts: Texts) -> str | None:
    return _first_match(entries, texts, senders=texts) if entries else None


def first_allowed(entries: list[str], texts: Texts) -> str | None:
    """An address counts only as a field's whole value: mentioning a customer doesn't make one the sender."""
    if not entries:
        return None
    short = [(name, text) for name, text in texts if len(text) <= MAX_ADDRESS_CHARACTERS]
    return _first_match(entries, texts, senders=[(name, text) for name, text in short if _is_address(text.strip())])


def _first_match(entries: list[str], texts: Texts, senders: Texts) -> str | None:
    everything = _fold_all(texts)
    addresses = everything if senders is texts else _fold_all(senders)
    for entry in entries:
        needle, pattern, is_address = _compile(entry)
        haystack = addresses if is_address else everything
        if needle and needle in haystack and pattern.search(haystack):
            return entry
    return None


def _fold_all(texts: Texts) -> str:
    # No stored text holds a NUL, so a phrase can't match across two fields.
    return fold(" \0 ".join(text for _, text in texts))


def _is_address(text: str) -> bool:
    return text.count("@") == 1 and bool(_ADDRESS.fullmatch(text))


@lru_cache(maxsize=4096)
def _compile(entry: str) -> tuple[str, re.Pattern[str], bool]:
    """Text that every match holds, which is quick to look for; the exact pattern; whether it is for addresses."""
    folded = fold(entry)
    if not _is_address(folded):
        before = f"(?<!{_SPACED})" if re.match(_SPACED, folded) else ""
        after = f"(?!{_SPACED})" if re.match(_SPACED, folded[-1:]) else ""
        return folded, re.compile(before + re.escape(folded) + after), False
    mailbox, domain = folded.split("@")
    start = rf"(?<![a-z0-9._+-]){re.escape(mailbox)}@" if mailbox else r"@(?:[\w-]{1,63}\.){0,8}"
    return domain, re.compile(rf"{start}{re.escape(domain)}(?!\.?[a-z0-9-])"), True
