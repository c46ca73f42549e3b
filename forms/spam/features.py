"""Turns a message into the hashed fragments that the filter learns from."""

import re

from forms.spam.text import MAX_MESSAGE_CHARACTERS, fold

_LINK_OR_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]+@\S+")
_NUMBER = re.compile(r"\d+")


def masked(message: str) -> str:
    """Real enquiries have links, addresses and numbers too, and they are what identifies a person."""
    text = fold(message[:MAX_MESSAGE_CHARACTERS])[:MAX_MESSAGE_CHARACTERS]
    return _NUMBER.sub("0", _LINK_OR_ADDRESS.sub("", text))
