"""A table of matches, checked and put in the order in which the kernels play it."""

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.matches import Matches
from evolve.compiled.jit import kernel
from evolve.errors import InputError
from evolve.network.networks import Networks, Records

JOB = np.dtype([("match", "i4"), ("network", "i4"), ("seed_index", "i4")], align=True)
"""A match that is waiting to be played: its row in the table, the network in all its seats, and its seed."""

ALL_PLAYABLE = -1


def make_queue(networks: Networks, matches: Matches, seats: int) -> Records:
    """A JOB for each match. Each network's matches are together, and larger networks come first.

    The order changes no result. It lets lanes keep their networks for longer, and lets alike networks share a tile.

    Raises:
        InputError: The table does not fit the game, the networks or the seeds, or a match has several networks.
    """
    if matches.players.shape != (matches.size, seats):
        raise InputError(
            f"The players of {matches.size} matches with {seats} seats must have the shape {matches.size, seats}, "
            f"not {matches.players.shape}."
        )
    queue = np.empty(matches.size, JOB)
    places = np.zeros(networks.size, np.int64)
    refused = _fill.compiled(queue, matches.players, matches.seed_index, len(matches.seeds), networks.by_size(), places)
    if refused != ALL_PLAYABLE:
        raise InputError(_refusal(networks, matches, refused))
    return queue


@kernel
def _fill(
    queue: Records,
    players: NDArray[np.int32],
    seed_index: NDArray[np.int32],
    seeds: int,
    network_order: NDArray[np.int64],
    places: NDArray[np.int64],
) -> int:
    """Fill `queue` by a counting sort. Return the first match that cannot be played, or ALL_PLAYABLE.

    `places` has a zero for each network. It first counts their matches, and then holds where the next one goes.
    """
    for match in range(len(queue)):
        network = players[match, 0]
        if not (0 <= network < len(places) and 0 <= seed_index[match] < seeds):
            return match
        for seat in range(1, players.shape[1]):
            if players[match, seat] != network:
                return match
        places[network] += 1
    taken = 0
    for rank in range(len(network_order)):
        count = places[network_order[rank]]
        places[network_order[rank]] = taken
        taken += count
    for match in range(len(queue)):
        network = players[match, 0]
        job = queue[places[network]]
        job.match = match
        job.network = network
        job.seed_index = seed_index[match]
        places[network] += 1
    return ALL_PLAYABLE


def _refusal(networks: Networks, matches: Matches, match: int) -> str:
    """Why a match cannot be played."""
    players = matches.players[match].tolist()
    if len(set(players)) > 1:
        return f"Match {match} seats the networks {players}, but a compiled game needs the same network in every seat."
    if not 0 <= players[0] < networks.size:
        return f"Match {match} seats network {players[0]}, but the networks are numbered from 0 to {networks.size - 1}."
    return f"Match {match} has the seed index {matches.seed_index[match]}, but there are {len(matches.seeds)} seeds."
