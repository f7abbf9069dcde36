"""Cutting a table of matches into shares that can be played apart, and putting their results together again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.arena import Arena
from evolve.arenas.matches import Matches, MatchResults
from evolve.network.networks import Networks, join

Indices = NDArray[np.intp]


class Share(NamedTuple):
    """Some matches, with only the networks and the seeds that they use."""

    matches: Matches
    """Its players keep the indices that they have in the whole batch, since a game may be told them as ids."""
    networks: Networks
    network_indices: Indices
    """The index in the whole batch of each of `networks`, in rising order."""

    def play(self, arena: Arena) -> MatchResults:
        """Play the matches, with every network back at its index. The unused indices repeat the first network."""
        spans = np.repeat(self.networks.spans[:1], self.network_indices[-1] + 1)
        spans[self.network_indices] = self.networks.spans
        return arena.play_matches(self.networks._replace(spans=spans), self.matches)


def split_rows(matches: Matches, count: int) -> list[Indices]:
    """The rows of each of up to `count` equal shares. A network's matches stay together, so few shares need it."""
    by_network = np.argsort(matches.players[:, 0], kind="stable")
    return np.array_split(by_network, min(count, matches.size))


def make_share(networks: Networks, matches: Matches, rows: Indices) -> Share:
    """The share that plays these rows of the table. There must be at least one."""
    players = matches.players[rows]
    seed_index = matches.seed_index[rows]
    used_networks = _distinct(players)
    used_seeds = _distinct(seed_index)
    own_matches = Matches(
        players=players,
        seeds=matches.seeds[used_seeds],
        seed_index=np.searchsorted(used_seeds, seed_index).astype(np.int32),
    )
    return Share(own_matches, _select(networks, used_networks), used_networks)


def merge_results(parts: Sequence[MatchResults], rows: Sequence[Indices]) -> MatchResults:
    """The results of the whole table, from each share's results and its rows. Metrics are left out."""
    all_rows = np.concatenate(rows)

    def in_table_order(arrays: list[NDArray[Any]]) -> NDArray[Any]:
        values = np.concatenate(arrays)
        ordered = np.empty_like(values)
        ordered[all_rows] = values
        return ordered

    return MatchResults(
        rewards=in_table_order([part.rewards for part in parts]),
        ticks=in_table_order([part.ticks for part in parts]),
        success=in_table_order([part.success for part in parts]),
        metrics={},
    )


def _distinct(indices: NDArray[np.int32]) -> Indices:
    """Like `np.unique`, without the cost of sorting."""
    return np.flatnonzero(np.bincount(indices.ravel()))


def _select(networks: Networks, indices: Indices) -> Networks:
    begin = int(indices[0])
    end = int(indices[-1]) + 1
    if end - begin == len(indices):  # Neighbours need no copy, and still share their topology.
        return networks.part(begin, end)
    return join([networks.single(index) for index in indices.tolist()])
