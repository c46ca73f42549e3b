"""Fits a linear support vector machine, and sets its scale by how legitimate messages score on it.

How far spam stands from real mail differs so much between sites that no one threshold on a raw score suits them all.
So each legitimate example is scored by a model that never saw it, and the line is drawn past the worst of them.
"""

import math
import random
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from operator import itemgetter
from statistics import fmean, median

from forms.spam import background
from forms.spam.features import BUCKETS
from forms.spam.model import Model

MIN_SPAM = 10
FOLDS = 4
PASSES = 6
# How many of the most spam-like legitimate examples set the line: of all of them, and of the site's own.
WORST = 10
WORST_OWN = 3
OWN_SLACK = 0.15
# A model with few labels mistakes the topics of its spam for its nature, so it has to be surer. This margin is
# about 1 at 50 labels, 0.4 at 200 and 0.2 at 600.
CAUTION, CAUTION_DECAY = 13.5, 2 / 3
# So must one that has seen no real mail resembling the spam, as when the two are in different languages. This is
# halved when FAMILIAR of the NEAREST most spam-like legitimate examples are the site's own.
STRANGENESS = 0.3
FAMILIAR = 5
NEAREST = 100
# Reading a message and leaving it in the inbox says less than a label does.
KEPT_COST = 0.2
_SETTLED = 1e-3


class Kind(Enum):
    SPAM = auto()
    NOT_SPAM = auto()
    KEPT = auto()
    BACKGROUND = auto()


@dataclass(frozen=True)
class Example:
    features: Sequence[int]
    kind: Kind


class _Row:
    """An example, with its features numbered densely so that the weights fit the processor's cache."""

    def __init__(self, example: Example, columns: dict[int, int], rarity: list[float], cost: float) -> None:
        self.kind = example.kind
        self.sign = 1 if example.kind is Kind.SPAM else -1
        self.columns = [columns[feature] for feature in example.features]
        # Column 0 always weighs nothing. With it, a single feature is still picked as a tuple.
        self.pick = itemgetter(0, *self.columns)
        self.scale = 1 / math.sqrt(len(self.columns))
        self.slack = 1 / (2 * cost)
        self.curvature = sum(self.pick(rarity)) * self.scale**2 + 1 + self.slack

    def score(self, weights: list[float], bias: float) -> float:
        total: float = sum(self.pick(weights))
        return bias + self.scale * total


def fit(own: Sequence[Example]) -> Model | None:
    """None when there is too little spam to learn from. The same examples always give the same model."""
    examples = [example for example in own if example.features]
    spam_count = sum(example.kind is Kind.SPAM for example in examples)
    if spam_count < MIN_SPAM:
        return None
    examples += [Example(features, Kind.BACKGROUND) for features in background.features()]
    examples.sort(key=lambda example: example.kind.value)

    counts = Counter(chain.from_iterable(example.features for example in examples))
    columns = {feature: column for column, feature in enumerate(counts, 1)}
    rarity = _rarity(counts, len(examples))
    costs = {Kind.SPAM: len(examples) / spam_count - 1, Kind.KEPT: KEPT_COST}
    rows = [_Row(example, columns, rarity, costs.get(example.kind, 1)) for example in examples]

    solutions = [_solve([row for n, row in enumerate(rows) if n % FOLDS != fold], rarity) for fold in range(FOLDS)]
    unseen = [(row.kind, row.score(*solutions[n % FOLDS])) for n, row in enumerate(rows)]
    line, unit = _scale(unseen)
    if unit <= 0:
        return None

    weights = [sum(each) / FOLDS / unit for each in zip(*(weights for weights, _ in solutions), strict=True)]
    bias = (fmean(bias for _, bias in solutions) - line) / unit - _doubt(unseen)
    step = max(map(abs, weights)) / 127
    small = array("b", bytes(BUCKETS))
    for feature, column in columns.items():
        small[feature] = round(weights[column] / step)
    return Model(small, step, bias)


def _rarity(counts: Counter[int], total: int) -> list[float]:
    """Squared inverse document frequencies, averaging 1. A rare fragment's weight moves this much faster."""
    squares = [math.log((total + 1) / (count + 0.5)) ** 2 for count in counts.values()]
    mean = fmean(squares, list(counts.values()))
    return [0.0, *(square / mean for square in squares)]


def _solve(rows: list[_Row], rarity: list[float]) -> tuple[list[float], float]:
    """Dual coordinate descent on the squared hinge loss."""
    weights, bias = [0.0] * len(rarity), 0.0
    duals = dict.fromkeys(rows, 0.0)
    shuffle = random.Random(0).shuffle
    for _ in range(PASSES):
        shuffle(rows)
        for row in rows:
            gradient = row.sign * row.score(weights, bias) - 1 + row.slack * duals[row]
            change = max(-gradient / row.curvature, -duals[row])
            if abs(change) > _SETTLED:
                duals[row] += change
                bias += change * row.sign
                move = change * row.sign * row.scale
                for column in row.columns:
                    weights[column] += move * rarity[column]
    return weights, bias


def _scale(unseen: list[tuple[Kind, float]]) -> tuple[float, float]:
    """The raw score that becomes 0, and the distance that becomes 1. Unlabelled messages may hide spam."""
    legitimate = sorted(score for kind, score in unseen if kind in (Kind.NOT_SPAM, Kind.BACKGROUND))
    # Without the very worst, which may be a slip of the owner's hand.
    line = fmean(legitimate[-WORST - 1 : -1])
    unit = line - median(legitimate)
    if own := sorted(score for kind, score in unseen if kind is Kind.NOT_SPAM):
        line = max(line, fmean(own[-WORST_OWN:]) - OWN_SLACK * unit)
    return line, unit


def _doubt(unseen: list[tuple[Kind, float]]) -> float:
    labels = sum(kind in (Kind.SPAM, Kind.NOT_SPAM) for kind, _ in unseen)
    nearest = sorted((pair for pair in unseen if pair[0] is not Kind.SPAM), key=itemgetter(1))[-NEAREST:]
    own_count = sum(kind is not Kind.BACKGROUND for kind, _ in nearest)
    return CAUTION / math.pow(labels, CAUTION_DECAY) + STRANGENESS * FAMILIAR / (FAMILIAR + own_count)
