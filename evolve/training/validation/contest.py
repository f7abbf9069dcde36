"""The statistics of a contest, in which the champion and a challenger play the same fresh seeds."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.matches import Scores

# A challenger's lead is measured in standard errors of the paired difference.
DROPPED_AT = -1.0
SURE_WIN_AT = 3.0
FINAL_WIN_AT = 1.0


class Results(NamedTuple):
    """One network's result in each of some episodes."""

    fitness: NDArray[np.float64] = np.zeros(0)
    success: NDArray[np.bool_] = np.zeros(0, np.bool_)
    ticks: NDArray[np.int32] = np.zeros(0, np.int32)

    @classmethod
    def of(cls, scores: Scores, network: int) -> "Results":
        """The row of one network."""
        return cls(scores.fitness[network], scores.success[network], scores.ticks[network])

    @property
    def episodes(self) -> int:
        return len(self.fitness)

    @property
    def valid(self) -> NDArray[np.bool_]:
        return np.isfinite(self.fitness)

    @property
    def mean(self) -> float:
        """The mean of the finite scores, or minus infinity if there are none."""
        scores = self.fitness[self.valid].tolist()
        return sum(scores) / len(scores) if scores else -math.inf

    @property
    def success_rate(self) -> float:
        return int(np.count_nonzero(self.success)) / self.episodes

    def followed_by(self, later: "Results") -> "Results":
        return Results(
            fitness=np.append(self.fitness, later.fitness),
            success=np.append(self.success, later.success),
            ticks=np.append(self.ticks, later.ticks),
        )


def _lead(challenger: NDArray[Any], holder: NDArray[Any]) -> float:
    """The mean difference in standard errors. It is infinite if every episode differs by the same amount."""
    with np.errstate(all="ignore"):
        differences = challenger.astype(np.float64) - holder
        if not differences.sum():
            return 0.0
        return float(differences.mean() / differences.std() * math.sqrt(len(differences)))


def challenger_wins(challenger: Results, holder: Results, least: int, most: int) -> bool | None:
    """Decide a contest from the episodes so far, or return None if it needs more of them.

    Finite scores rank first, then successes, and then fitness. A contest that is level in successes goes on for at
    least `least` episodes, and only fitness that no success can outrank ends one before `most`.
    """
    both_valid = challenger.valid & holder.valid
    decisive = _lead(challenger.valid, holder.valid) or _lead(challenger.success, holder.success)
    lead = decisive or _lead(challenger.fitness[both_valid], holder.fitness[both_valid])
    if challenger.episodes >= most:
        return lead >= FINAL_WIN_AT
    failures_may_come = not decisive and bool(holder.success.any())
    if failures_may_come and challenger.episodes < least:
        return None
    if lead <= DROPPED_AT:
        return False
    if lead >= SURE_WIN_AT and not failures_may_come:
        return True
    return None
