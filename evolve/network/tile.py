"""A tile: up to LANES networks laid over one another, so that one pass computes them all.

The tile holds the union of its networks. Each node of the union is a slot, and each edge is a row of weights, with one
weight for each lane. A lane that lacks an edge holds the weight ABSENT, which adds exactly nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import rule
from evolve.compiled.vectors import LANES
from evolve.network.networks import Networks, Records

Rows = NDArray[np.float32]
"""An array that is shaped [row, LANES]."""

CACHE_LINE_BYTES = 64
ABSENT = np.float32(-0.0)
"""Its sign tells it from a real weight of zero, which is stored as +0."""
NO_ROW = -1

# Each slot has TRAITS rows in `Tile.traits`, in this order.
BIAS, RESPONSE, ACTIVATION, AGGREGATION = range(4)
TRAITS = 4

SLOT = np.dtype([("end", "i4"), ("activations", "i4"), ("aggregations", "i4"), ("lane", "i4")], align=True)
"""One node of the union: where its rows of weights end, and bit masks of the kinds that its lanes use.

In a folded tile, a node with a `lane` above 0 is computed in that lane of the slot that many places earlier.
"""
HEADER = np.dtype(
    [
        ("first_slot", "i8"),  # The slots before this one are not in use.
        ("edges", "i8"),  # The number of edges in the union.
        ("inputs", "i8"),
        ("forward_address", "i8"),  # Where the CPU's compiled forward pass is.
        ("recurrent", "?"),
        ("folded", "?"),  # Whether one network is spread over the lanes. See `packing.py`.
    ],
    align=True,
)


class Tile(NamedTuple):
    """The buffers of one tile. Every float array is shaped [rows, LANES]."""

    header: Records
    """One HEADER."""
    slots: Records
    """A SLOT for each node of the union."""
    sources: NDArray[np.int32]
    """For each row of `weights`, the row of `values` that it reads."""
    row_of: NDArray[np.int32]
    """[slot, row of values]: the row of `weights`, or NO_ROW if the union has no such edge."""
    weights: Rows
    traits: Rows
    """TRAITS rows for each slot."""
    values: Rows
    """The scaled inputs, each slot on this tick, and each slot on the last tick."""
    memory: Rows
    """Each slot's last value, for each seat."""
    ports: Rows
    """The game's side: its inputs, then its outputs."""
    scaling: Records


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """Zero bytes that start on a cache line."""
    spare = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -spare.ctypes.data % CACHE_LINE_BYTES
    return spare[start : start + size]


def tile_size(networks: Networks, members: int) -> tuple[int, int]:
    """The numbers of slots and of edges that are enough for the union of any `members` of `networks`."""
    if networks.uniform:
        return len(networks.nodes), len(networks.sources)
    most_nodes = _largest(networks.spans["nodes"])
    most_edges = _largest(networks.spans["edges"])
    possible_edges = most_nodes * (networks.inputs + 2 * most_nodes)
    return most_nodes, min(members * most_edges, possible_edges)


def _largest(counts: NDArray[np.int32]) -> int:
    """The same as `counts.max()`, in a third of the time for a small population."""
    return int(counts[counts.argmax()])


def allocate(scaling: Records, inputs: int, slots: int, edges: int, seats: int) -> Tile:
    """An empty tile."""

    def rows(count: int) -> Rows:
        return aligned_bytes(count * LANES * np.float32().itemsize).view(np.float32).reshape(count, LANES)

    header = np.zeros(1, HEADER)
    header["first_slot"] = slots
    header["inputs"] = inputs
    values = inputs + 2 * slots
    return Tile(
        header=header,
        slots=np.zeros(slots, SLOT),
        sources=np.zeros(edges, np.int32),
        row_of=np.zeros((slots, values), np.int32),
        weights=rows(edges),
        traits=rows(slots * TRAITS),
        values=rows(values),
        memory=rows(seats * slots),
        ports=rows(len(scaling)),
        scaling=scaling,
    )


@rule
def _last_tick(tile: Tile) -> int:
    """The row of `values` at which the last tick's slots start."""
    return len(tile.values) - len(tile.slots)


@rule
def clear_memory(tile: Tile, lane: int) -> None:
    """Clear a lane's recurrent memory, for a new episode."""
    if tile.header[0].recurrent:
        for row in range(_last_tick(tile), len(tile.values)):
            tile.values[row, lane] = 0
        for row in range(len(tile.memory)):
            tile.memory[row, lane] = 0


@rule
def recall(tile: Tile, lane: int, seat: int) -> None:
    """Let a lane's next pass read the memory of `seat`."""
    for slot in range(tile.header[0].first_slot, len(tile.slots)):
        tile.values[_last_tick(tile) + slot, lane] = tile.memory[seat * len(tile.slots) + slot, lane]


@rule
def remember(tile: Tile, lane: int, seat: int) -> None:
    """Keep a lane's last pass as the memory of `seat`."""
    for slot in range(tile.header[0].first_slot, len(tile.slots)):
        tile.memory[seat * len(tile.slots) + slot, lane] = tile.values[_last_tick(tile) + slot, lane]


@rule
def _move_rows(rows: Rows, begin: int, end: int, source: int, target: int) -> None:
    for row in range(begin, end):
        rows[np.uint64(row), np.uint64(target)] = rows[np.uint64(row), np.uint64(source)]


@rule
def move_lane(tile: Tile, source: int, target: int) -> None:
    """Move a network and its memory to another lane."""
    header = tile.header[0]
    _move_rows(tile.weights, 0, header.edges, source, target)
    _move_rows(tile.traits, header.first_slot * TRAITS, len(tile.traits), source, target)
    if header.recurrent:
        _move_rows(tile.values, _last_tick(tile), len(tile.values), source, target)
        _move_rows(tile.memory, 0, len(tile.memory), source, target)


@rule
def copy_values(tile: Tile, lane: int, values: NDArray[np.float32]) -> None:
    """Fill `values` with the scaled inputs and then the nodes of a lane's network, which are in the last slots."""
    inputs = tile.header[0]["inputs"]  # Python calls this too, and cannot read a field as an attribute.
    unused_slots = inputs + len(tile.slots) - len(values)
    for index in range(len(values)):
        row = index if index < inputs else index + unused_slots
        values[index] = tile.values[row, lane]
