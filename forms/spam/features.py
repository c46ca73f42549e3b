"""Turns a message into the hashed fragments that the filter learns from.

Lessons store these hashes and may outlive their text, so a change here must go on reading the old ones.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

from forms.spam.text import MAX_MESSAGE_CHARACTERS, fold

BUCKETS = 1 << 18
SKETCH_SIZE = 48

_MASK = BUCKETS - 1
_LINK = re.compile(r"(?:https?://|www\.)\S+")
_ADDRESS = re.compile(r"@[^@.]+\.|\.(?:com|net|org)\b|\.[a-z]{2,6}/")
_PHONE = re.compile(r"[+(]{0,2}\d(?:[ ().-]{0,2}\d){6,}")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\w+|[^\w\s]")
_ONLY_A_LINK = "\x01"
# Runs of two, three and four characters of UTF-16. They need no spaces, so they suit any script.
_RUNS = {
    length: [slice(start, start + 2 * length) for start in range(0, 2 * MAX_MESSAGE_CHARACTERS, 2)]
    for length in (2, 3, 4)
}


@dataclass(frozen=True)
class Reading:
    words: list[str]
    features: set[int]
    # The smallest hashes of its longest runs, or none for a text so short that anyone might write it too.
    sketch: list[int]


def read(message: str) -> Reading:
    text = masked(message)
    if not text:
        return Reading([], {bucket(_ONLY_A_LINK)} if _LINK.search(message) else set(), [])
    words = _WORD.findall(text)
    encoded = f" {text} ".encode("utf-16-le")
    longest = _hashed_runs(encoded, 4)
    hashes = longest.union(
        _hashed_runs(encoded, 3),
        _hashed_runs(encoded, 2),
        map(crc32, map(str.encode, words)),
        map(crc32, map(str.encode, map(" ".join, pairwise(words)))),
    )
    sketch = sorted(longest)[:SKETCH_SIZE] if len(longest) >= SKETCH_SIZE else []
    return Reading(words, {value & _MASK for value in hashes}, sketch)


def bucket(word: str) -> int:
    return crc32(word.encode()) & _MASK


def masked(message: str) -> str:
    """Real enquiries have links, addresses and numbers too, and they are what identifies a person."""
    return " ".join(_DIGIT.sub("0", _PHONE.sub(" ", without_links(message))).split())


def without_links(message: str) -> str:
    text = _LINK.sub("", fold(message[:MAX_MESSAGE_CHARACTERS])[:MAX_MESSAGE_CHARACTERS])
    if _ADDRESS.search(text):
        return " ".join(word for word in text.split() if not _ADDRESS.search(word))
    return " ".join(text.split())


def _hashed_runs(encoded: bytes, length: int) -> set[int]:
    return {crc32(encoded[run]) for run in _RUNS[length][: max(len(encoded) // 2 - length + 1, 0)]}
