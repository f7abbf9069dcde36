"""A tile: up to LANES networks laid over one another, so that one pass computes them all.

The tile holds the union of its networks' edges, with weights stored [row, lane]. A lane that lacks an edge holds the
weight ABSENT, which adds exactly nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import rule
from evolve.compiled.vectors import LANES
from evolve.network.form import Networks, Records

Rows = NDArray[np.float32]

ABSENT = np.float32(-0.0)  # told from a real zero weight, which is stored as +0, by its sign
BIAS, RESPONSE, ACTIVATION, AGGREGATION, TRAITS = range(5)

SLOT = np.dtype([("end", "i4"), ("activations", "i4"), ("aggregations", "i4"), ("lane", "i4")], align=True)
"""One node of the union: where its rows end, and bit masks of the kinds that its lanes use.

In a folded tile, a node with a `lane` above 0 is computed in that lane of the slot that many places earlier.
"""
HEADER = np.dtype([("first", "i8"), ("rows", "i8"), ("inputs", "i8"), ("recurrent", "?"), ("folded", "?")], align=True)
"""`first` is the first slot in use, and `rows` the number of edges in the union."""


class Tile(NamedTuple):
    """The buffers of one tile. Every float array is shaped [rows, LANES]."""

    header: Records
    slots: Records
    sources: NDArray[np.int32]
    """For each row of `weights`, the row of `values` that it reads."""
    row_of: NDArray[np.int32]
    """[slot, row of values]: the row of `weights`, or -1 if the union has no such edge."""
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


def aligned(count: int, dtype: type) -> NDArray[np.generic]:
    """Zeros that start on a cache line."""
    size = count * np.dtype(dtype).itemsize
    spare = np.zeros(size + 64, np.uint8)
    start = -spare.ctypes.data % 64
    return spare[start : start + size].view(dtype)


def tile_size(networks: Networks, members: int) -> tuple[int, int]:
    """The slots and the rows of weights that hold any `members` of `networks`."""
    if networks.uniform:
        return len(networks.nodes), len(networks.sources)
    nodes, edges = int(networks.spans["nodes"].max()), int(networks.spans["edges"].max())
    return nodes, min(members * edges, nodes * (networks.inputs + 2 * nodes))


def make_tile(networks: Networks, seats: int = 1, old: Tile | None = None, size: tuple[int, int] | None = None) -> Tile:
    """A tile with room for any LANES of `networks`. It is `old` if that one is large enough."""
    tile, (slots, rows) = old, size or tile_size(networks, LANES)
    if tile is None or len(tile.slots) < slots or len(tile.sources) < rows:
        slots += 0 if networks.uniform else 4  # room for topologies to grow
        tile = allocate(networks.scaling, networks.inputs, slots, math.ceil(1.25 * rows), seats)
    tile.header[0] = (len(tile.slots), 0, networks.inputs, networks.recurrent, False)
    return tile if tile.scaling is networks.scaling else tile._replace(scaling=networks.scaling)


def allocate(scaling: Records, inputs: int, slots: int, rows: int, seats: int) -> Tile:
    """An empty tile."""

    def lanes(count: int) -> Rows:
        return aligned(count * LANES, np.float32).view(np.float32).reshape(count, LANES)

    values = inputs + 2 * slots
    return Tile(
        header=np.zeros(1, HEADER),
        slots=np.zeros(slots, SLOT),
        sources=np.zeros(rows, np.int32),
        row_of=np.zeros((slots, values), np.int32),
        weights=lanes(rows),
        traits=lanes(slots * TRAITS),
        values=lanes(values),
        memory=lanes(seats * slots),
        ports=lanes(len(scaling)),
        scaling=scaling,
    )


@rule
def empty_lane(tile: Tile, lane: int) -> None:
    """Take a lane's network out, so that another can be placed."""
    for row in range(tile.header[0].rows):
        tile.weights[row, lane] = ABSENT


@rule
def _last_tick(tile: Tile) -> int:
    return len(tile.values) - len(tile.slots)


@rule
def forget(tile: Tile, lane: int) -> None:
    """Clear a lane's recurrent memory, for a new episode."""
    if tile.header[0].recurrent:
        for row in range(_last_tick(tile), len(tile.values)):
            tile.values[row, lane] = 0
        for row in range(len(tile.memory)):
            tile.memory[row, lane] = 0


@rule
def recall(tile: Tile, lane: int, seat: int) -> None:
    """Let a lane's next pass read the memory of `seat`."""
    for slot in range(tile.header[0].first, len(tile.slots)):
        tile.values[_last_tick(tile) + slot, lane] = tile.memory[seat * len(tile.slots) + slot, lane]


@rule
def remember(tile: Tile, lane: int, seat: int) -> None:
    """Keep a lane's last pass as the memory of `seat`."""
    for slot in range(tile.header[0].first, len(tile.slots)):
        tile.memory[seat * len(tile.slots) + slot, lane] = tile.values[_last_tick(tile) + slot, lane]


@rule
def _move_rows(rows: Rows, begin: int, end: int, source: int, target: int) -> None:
    for row in range(begin, end):
        rows[np.uint64(row), np.uint64(target)] = rows[np.uint64(row), np.uint64(source)]


@rule
def move_lane(tile: Tile, source: int, target: int) -> None:
    """Move a network and its memory to another lane."""
    header = tile.header[0]
    _move_rows(tile.weights, 0, header.rows, source, target)
    _move_rows(tile.traits, header.first * TRAITS, len(tile.traits), source, target)
    if header.recurrent:
        _move_rows(tile.values, _last_tick(tile), len(tile.values), source, target)
        _move_rows(tile.memory, 0, len(tile.memory), source, target)
