"""How much of a GPU's memory a table of matches takes, and how to split one that takes too much."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.compiled_game import CompiledGame
from evolve.arenas.compiled.match_queue import JOB
from evolve.backends.cuda.kernel import FLOAT_BYTES, float_rows
from evolve.compiled.vectors import LANES
from evolve.errors import EvolveError
from evolve.network.networks import Networks
from evolve.network.tile import HEADER, SLOT, tile_size

SHARED_BYTES = 48 * 1024
"""The shared memory that any card gives a block without being asked."""
WORD_BYTES = 8


class Part(NamedTuple):
    """One block's part of an array of `Tiles`."""

    shape: tuple[int, ...]
    dtype: Any


class BlockLayout(NamedTuple):
    """The memory that one block takes."""

    parts: dict[str, Part]
    """An entry for each field of `Tiles`."""
    shared_bytes: int

    @property
    def global_bytes(self) -> int:
        """The size of all its parts."""
        return sum(math.prod(part.shape) * np.dtype(part.dtype).itemsize for part in self.parts.values())


def block_layout(game: CompiledGame, networks: Networks, matches_per_network: NDArray[np.int64]) -> BlockLayout:
    """The memory that is enough for any LANES neighbours in the queue, in which each network's matches are together."""
    fewest_matches = int(matches_per_network[matches_per_network > 0].min())
    most_networks = math.ceil((LANES - 1) / fewest_matches) + 1
    slots, edges = tile_size(networks, most_networks)
    floats = float_rows(slots, edges, networks.inputs, len(networks.scaling)) * LANES
    is_shared = FLOAT_BYTES * floats <= SHARED_BYTES
    parts = {
        "states": Part((LANES, game.state_size // WORD_BYTES), np.uint64),
        "next_launch": Part((), np.int64),
        "networks": Part((LANES,), np.int64),
        "headers": Part((1,), HEADER),
        "slots": Part((slots,), SLOT),
        "sources": Part((edges,), np.int32),
        "row_of": Part((slots, networks.inputs + 2 * slots), np.int32),
        "memory": Part((game.seats * slots, LANES), np.float32),
        "floats": Part((0 if is_shared else floats,), np.float32),
    }
    return BlockLayout(parts, shared_bytes=FLOAT_BYTES * floats if is_shared else 0)


def split_into_chunks(
    game: CompiledGame, networks: Networks, matches_per_network: NDArray[np.int64], room: int
) -> list[tuple[int, int]]:
    """Ranges of networks, each of which fits in `room` bytes together with its matches.

    Raises:
        EvolveError: One network does not fit by itself.
    """
    block_bytes = block_layout(game, networks, matches_per_network).global_bytes
    arrays = networks.spans, networks.nodes, networks.sources, networks.parameters
    network_bytes = sum(array.nbytes for array in arrays) / networks.size
    result_bytes = WORD_BYTES * (game.seats + 1)
    match_bytes = block_bytes / LANES + JOB.itemsize + result_bytes
    room -= block_bytes  # The last block may be almost empty.
    if network_bytes * networks.size + match_bytes * matches_per_network.sum() <= room:
        return [(0, networks.size)]

    bytes_before = np.concatenate([[0], np.cumsum(network_bytes + match_bytes * matches_per_network)])
    chunks = []
    begin = 0
    while begin < networks.size:
        end = int(np.searchsorted(bytes_before, bytes_before[begin] + room, side="right")) - 1
        if end <= begin:
            raise EvolveError("One network's episodes do not fit in the GPU's free memory. Use fewer, or the CPU.")
        chunks.append((begin, end))
        begin = end
    return chunks
