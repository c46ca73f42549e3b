"""What a site's model is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    SPAM = auto()
    NOT_SPAM = auto()
    # Read and left in the inbox, with no label.
    KEPT = auto()
    BACKGROUND = auto()


@dataclass(frozen=True)
class Example:
    features: Sequence[int]
    kind: Kind
