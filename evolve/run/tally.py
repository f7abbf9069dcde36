"""A generation's episodes, reduced to each genome's fitness and the figures that the history keeps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.base import Fitness
from evolve.compiled.jit import kernel
from evolve.engine.arena import Scores


class Tally(NamedTuple):
    """Figures cover the valid scores only, and are None if there are none."""

    fitness: Fitness
    """Each genome's mean score. One that is not finite is invalid, and becomes minus infinity."""
    candidate: int
    """The genome with the most successes, and then the best fitness, or -1."""
    fittest: int
    best: float | None
    mean: float | None
    stdev: float | None
    worst: float | None
    success: float
    """The share of genomes that succeeded in every episode."""
    invalid: int
    steps: int


@kernel
def _reduce(
    scores: NDArray[np.float64], ticks: NDArray[np.int32], success: NDArray[np.bool_], fitness: Fitness, turn: int
) -> tuple[int, int, float, float, float, int, int, int]:
    count, episodes = scores.shape
    candidate, fittest, most, valid, perfect, steps = -1, -1, -1, 0, 0, 0
    mean, squares, worst = 0.0, 0.0, np.inf
    for place in range(count):
        genome = turn + place - count * (turn + place >= count)
        total, wins = 0.0, 0
        for episode in range(episodes):
            total, wins = total + scores[genome, episode], wins + success[genome, episode]
            steps += ticks[genome, episode]
        value = fitness[genome] = total / episodes if math.isfinite(total) else -np.inf
        if value == -np.inf:
            continue
        valid, perfect, worst, change = valid + 1, perfect + (wins == episodes), min(worst, value), value - mean
        mean += change / valid
        squares += change * (value - mean)
        if wins > most or (wins == most and value > fitness[candidate]):
            candidate, most = genome, wins
        if fittest < 0 or value > fitness[fittest]:
            fittest = genome
    return candidate, fittest, mean, math.sqrt(squares / valid), worst, valid, perfect, steps


def tally(scores: Scores, generation: int = 0) -> Tally:
    """Ties are broken from another place in each generation, so that equals take turns to be validated."""
    fitness = np.empty(len(scores.fitness))
    turn = generation * 7919 % len(fitness)
    candidate, fittest, mean, stdev, worst, valid, perfect, steps = _reduce(*scores[:3], fitness, turn)
    if not valid:
        return Tally(fitness, -1, -1, None, None, None, None, 0.0, len(fitness), steps)
    figures = float(fitness[fittest]), mean, stdev, worst
    return Tally(fitness, candidate, fittest, *figures, perfect / len(fitness), len(fitness) - valid, steps)
