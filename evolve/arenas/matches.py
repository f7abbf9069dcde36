"""What an arena is asked to play, and what comes of it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Seeds = NDArray[np.int64]


class Matches(NamedTuple):
    """A table of matches. Each is one episode, with a network in every seat and a seed."""

    players: NDArray[np.int32]
    """[match, seat]: the index of the network that sits there."""
    seeds: Seeds
    """The seeds in use. They are listed apart, so that each one's start is computed only once."""
    seed_index: NDArray[np.int32]
    """[match]: the place of its seed in `seeds`."""

    @property
    def size(self) -> int:
        return len(self.seed_index)


class MatchResults(NamedTuple):
    """The outcome of every match in a table."""

    rewards: NDArray[np.float64]
    """[match, seat]: the sum of that seat's rewards. In a co-operative game, every seat has the same."""
    ticks: NDArray[np.int32]
    """[match], like `success` and each metric."""
    success: NDArray[np.bool_]
    metrics: dict[str, NDArray[Any]]


class Scores(NamedTuple):
    """The outcome of solo matches. Each array is shaped [network, seed]."""

    fitness: NDArray[np.float64]
    ticks: NDArray[np.int32]
    success: NDArray[np.bool_]
    metrics: dict[str, NDArray[Any]]


def solo_matches(networks: int, seats: int, seeds: Seeds) -> Matches:
    """Each network plays every seed in turn, and takes every seat itself. A generation is played this way."""
    players, seed_index = _solo_table(networks, seats, len(seeds))
    return Matches(players, seeds, seed_index)


@lru_cache(maxsize=4)
def _solo_table(networks: int, seats: int, seeds: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The arrays are shared between calls, and must not be changed."""
    players = np.repeat(np.arange(networks, dtype=np.int32), seeds * seats).reshape(-1, seats)
    seed_index = np.tile(np.arange(seeds, dtype=np.int32), networks)
    return players, seed_index


def solo_scores(results: MatchResults, networks: int, seeds: int) -> Scores:
    """The results of `solo_matches`, by network and seed."""
    shape = networks, seeds
    return Scores(
        fitness=np.ascontiguousarray(results.rewards[:, 0]).reshape(shape),
        ticks=results.ticks.reshape(shape),
        success=results.success.reshape(shape),
        metrics={name: values.reshape(shape) for name, values in results.metrics.items()},
    )


def flattened(parts: Sequence[Scores]) -> Scores:
    """All the episodes of `parts` in turn, as flat arrays."""
    return Scores(
        fitness=np.concatenate([part.fitness for part in parts], axis=None),
        ticks=np.concatenate([part.ticks for part in parts], axis=None),
        success=np.concatenate([part.success for part in parts], axis=None),
        metrics={name: np.concatenate([part.metrics[name] for part in parts], axis=None) for name in parts[0].metrics},
    )
