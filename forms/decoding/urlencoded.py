"""application/x-www-form-urlencoded, which a form sends unless it says otherwise."""

import re
from collections.abc import Iterator
from itertools import islice

from forms.decoding.post import MAX_FIELDS, MAX_TEXT_BYTES, TOO_MANY_FIELDS, TOO_MUCH_TEXT, RawField
from forms.decoding.stream import read_text
from forms.problems import Refused

_PAIR = re.compile(rb"(?=[^&])([^&=]*)=?([^&]*)")
_ESCAPES = re.compile(rb"%[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2}){0,1000}")


def read_urlencoded(chunks: Iterator[bytes], into: list[RawField]) -> None:
    text = bytearray()
    try:
        read_text(chunks, text, {b"%": 2})
    finally:
        pairs = islice(_PAIR.finditer(bytes(text).replace(b"+", b" ")), MAX_FIELDS + 1)
        into += (RawField(_unescaped(pair[1]), _unescaped(pair[2])) for pair in pairs)
    if len(into) > MAX_FIELDS:
        raise Refused(TOO_MANY_FIELDS)
    if sum(len(field.name) + len(field.value) for field in into) > MAX_TEXT_BYTES:
        raise Refused(TOO_MUCH_TEXT)


def _unescaped(text: bytes) -> bytes:
    # A run at a time. urllib goes escape by escape, and takes seconds over a body full of stray percent signs.
    return _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace(b"%", b"").decode()), text)
