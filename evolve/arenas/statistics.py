"""A generation's episodes, reduced to each genome's fitness and the figures that the history keeps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.matches import Scores
from evolve.compiled.jit import kernel

Fitness = NDArray[np.float64]

TURN_STRIDE = 7919
"""A prime, by which the place where ties are broken moves on in each generation."""


class GenerationStats(NamedTuple):
    """Figures cover the valid scores only, and are None if there are none."""

    fitness: Fitness
    """Each genome's mean score. One that is not finite is invalid, and becomes minus infinity."""
    candidate: int
    """The genome with the most successes, and then the best fitness, or -1."""
    fittest: int
    """The genome with the best fitness, or -1."""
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
    scores: NDArray[np.float64], ticks: NDArray[np.int32], success: NDArray[np.bool_], fitness: Fitness, first: int
) -> tuple[int, int, float, float, float, int, int, int]:
    """Fill `fitness`, and gather the figures in one pass over the genomes that starts at `first`."""
    count, episodes = scores.shape
    candidate = -1
    candidate_wins = -1
    fittest = -1
    valid = 0
    perfect = 0
    steps = 0
    mean = 0.0
    squares = 0.0
    worst = np.inf
    for place in range(first, first + count):
        genome = place if place < count else place - count
        total = 0.0
        wins = 0
        for episode in range(episodes):
            total += scores[genome, episode]
            wins += success[genome, episode]
            steps += ticks[genome, episode]
        if not math.isfinite(total):
            fitness[genome] = -np.inf
            continue
        value = total / episodes
        fitness[genome] = value
        valid += 1
        perfect += wins == episodes
        worst = min(worst, value)
        change = value - mean  # Welford's running mean and variance.
        mean += change / valid
        squares += change * (value - mean)
        if wins > candidate_wins or (wins == candidate_wins and value > fitness[candidate]):
            candidate = genome
            candidate_wins = wins
        if fittest < 0 or value > fitness[fittest]:
            fittest = genome
    return candidate, fittest, mean, math.sqrt(squares / valid), worst, valid, perfect, steps


def generation_stats(scores: Scores, generation: int = 0) -> GenerationStats:
    """Ties are broken from another place in each generation, so that equals take turns to challenge the champion."""
    count = len(scores.fitness)
    fitness = np.empty(count)
    first = generation * TURN_STRIDE % count
    figures = _reduce(scores.fitness, scores.ticks, scores.success, fitness, first)
    candidate, fittest, mean, stdev, worst, valid, perfect, steps = figures
    return GenerationStats(
        fitness=fitness,
        candidate=candidate,
        fittest=fittest,
        best=float(fitness[fittest]) if valid else None,
        mean=mean if valid else None,
        stdev=stdev if valid else None,
        worst=worst if valid else None,
        success=perfect / count,
        invalid=count - valid,
        steps=steps,
    )
