"""The median of a few runs' scores, and how sure it is."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

CONFIDENCE = 0.95


def spread(scores: Sequence[float | None]) -> dict[str, Any]:
    """The median, and two of the scores between which the true median lies with the stated confidence.

    That holds for any distribution. Fewer than six runs cannot reach 95%, so they give their whole range.
    A run with no score counts as the worst.
    """
    ranked, count = sorted(-math.inf if score is None else score for score in scores), len(scores)

    def confidence(skipped: int) -> float:
        return float(1 - 2 * sum(math.comb(count, below) for below in range(skipped + 1)) / 2**count)

    skipped = max((skipped for skipped in range(count // 2) if confidence(skipped) >= CONFIDENCE), default=0)
    figures = {"median": statistics.median(ranked), "low": ranked[skipped], "high": ranked[-1 - skipped]}
    known = {name: value if math.isfinite(value) else None for name, value in figures.items()}
    return known | {"confidence": confidence(skipped), "scores": list(scores)}
