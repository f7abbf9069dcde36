"""The median of a few runs' scores, and how sure it is."""

import math
import statistics
from collections.abc import Sequence
from typing import TypedDict

CONFIDENCE = 0.95


class Spread(TypedDict):
    """A figure is None if it falls on a run with no score."""

    median: float | None
    low: float | None
    high: float | None
    confidence: float
    """The chance that the true median lies from `low` to `high`."""
    scores: list[float | None]


def spread(scores: Sequence[float | None]) -> Spread:
    """The median, and two of the scores between which the true median lies with the stated confidence.

    That holds for any distribution. Fewer than six runs cannot reach 95%, so they give their whole range.
    A run with no score counts as the worst.
    """
    ranked = sorted(-math.inf if score is None else score for score in scores)
    count = len(ranked)
    sure_enough = [skipped for skipped in range(count // 2) if _confidence(count, skipped) >= CONFIDENCE]
    skipped = max(sure_enough, default=0)
    return Spread(
        median=_if_finite(statistics.median(ranked)),
        low=_if_finite(ranked[skipped]),
        high=_if_finite(ranked[-1 - skipped]),
        confidence=_confidence(count, skipped),
        scores=list(scores),
    )


def _confidence(count: int, skipped: int) -> float:
    """The chance that the range of `count` scores, less `skipped` at each end, holds the true median."""
    ways_to_miss_below = sum(math.comb(count, below) for below in range(skipped + 1))
    return float(1 - 2 * ways_to_miss_below / 2**count)


def _if_finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
