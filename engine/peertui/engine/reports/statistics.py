"""Intervals and tests."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from peertui.engine.method.matrix import Bools, Floats, Ints

FOLDS = 5
_Z = 1.959963984540054


@dataclass(frozen=True)
class Figure:
    """An accuracy with its 95% Wilson interval; None where nothing was keyed."""

    correct: int
    total: int
    accuracy: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, right: Bools) -> "Figure":
        k, n = int(right.sum()), len(right)
        if not n:
            return cls(0, 0, None, None, None)
        centre, reach = k + _Z**2 / 2, _Z * math.sqrt(k * (n - k) / n + _Z**2 / 4)
        low, high = (centre - reach) / (n + _Z**2), (centre + reach) / (n + _Z**2)
        return cls(k, n, k / n, low if k else 0.0, high if k < n else 1.0)


@dataclass(frozen=True)
class Paired:
    """McNemar's exact two-sided test, on the questions that only one of two methods gets right."""

    rescued: int
    spoiled: int
    p: float
    rescued_questions: list[str] = field(repr=False)
    spoiled_questions: list[str] = field(repr=False)

    @classmethod
    def of(cls, ours: Bools, theirs: Bools, names: np.ndarray) -> "Paired":
        rescued, spoiled = names[ours & ~theirs].tolist(), names[theirs & ~ours].tolist()
        fewer, both = min(len(rescued), len(spoiled)), len(rescued) + len(spoiled)
        return cls(len(rescued), len(spoiled), min(1.0, 2 * float(special.bdtr(fewer, both, 0.5))), rescued, spoiled)


def folds(size: int) -> Ints:
    """Each question's fold: shuffled, since files are often sorted by topic, and the same every time."""
    return np.random.RandomState(0).permutation(size) % FOLDS


def auc(scores: Floats, right: Bools) -> float | None:
    """The chance that a right chain outscores a wrong one; a tie counts half."""
    good, bad = scores[right & ~np.isnan(scores)], np.sort(scores[~right & ~np.isnan(scores)])
    if not (len(good) and len(bad)):
        return None
    return float((bad.searchsorted(good, "left") + bad.searchsorted(good, "right")).mean() / (2 * len(bad)))


def correlation(first: Floats, second: Floats) -> float | None:
    both = ~np.isnan(first + second)
    if both.sum() < 3 or not (first[both].std() and second[both].std()):
        return None
    return float(np.corrcoef(first[both], second[both])[0, 1])


def number(value: float | np.floating | Floats) -> float | None:
    return None if np.isnan(value) else float(value)
