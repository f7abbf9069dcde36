"""A game once it is compiled, and how the kernels call its rules and move its states.

A state is kept in one of two ways. A record holds one state's fields side by side. A block holds LANES states field
by field, so that a loop over its lanes vectorises.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.faults import STATUS_BYTES, Supervisor
from evolve.arenas.matches import Seeds
from evolve.compiled.jit import kernel, rule
from evolve.compiled.pointers import address_of, call_address, copy_bytes
from evolve.compiled.random import substream
from evolve.compiled.vectors import LANES
from evolve.compiled.views import Layout, viewer
from evolve.game import Episode
from evolve.game.state import state_dtype
from evolve.network.networks import Records
from evolve.network.tile import Rows, aligned_bytes

Bytes = NDArray[np.uint8]

# The tasks that compiled rules can be asked to do.
RESET, OBSERVE, STEP, FINISH = range(4)

FIELD = np.dtype([("offset", "i8"), ("bytes", "i8")], align=True)
"""Where one field of the state lies in a record."""
NO_PORTS = np.zeros((0, LANES), np.float32)

episode_at = viewer(Layout("Episode", state_dtype(Episode), LANES))
"""Given a block's address and a lane, views the fields that every game's state has."""


class CompiledGame(NamedTuple):
    """What compiled code needs to run one game with one set of options."""

    rules: int
    """The address of the function that does the game's tasks."""
    baseline: int
    """The address of the scripted player that answers in a network's place, or 0."""
    options: Bytes
    fields: Records
    """A FIELD for each field of the state."""
    state_size: int
    """The bytes in one record."""
    inputs: int
    outputs: int
    seats: int


def make_block(game: CompiledGame) -> Bytes:
    """Room for LANES states, and for the status of each."""
    return aligned_bytes(game.state_size * LANES + STATUS_BYTES)


@rule
def run(game: CompiledGame, address: int, task: int, block: Bytes, ports: Rows, begin: int, end: int) -> int:
    """Call `game.rules` or `game.baseline` for lanes `begin` to `end`. After STEP, return how many episodes ended."""
    buffers = address_of(block), address_of(game.options), address_of(ports)
    return int(call_address(address, (task, *buffers, game.inputs, game.outputs, begin, end)))


@rule
def _copy(game: CompiledGame, target: tuple[int, int, int], source: tuple[int, int, int]) -> None:
    """Copy a state. Each place is a block's address, its width and a lane. A record is a block of width 1."""
    target_block, target_width, target_lane = target
    source_block, source_width, source_lane = source
    for index in range(len(game.fields)):
        field = game.fields[index]
        size = field.bytes
        write_at = target_block + field.offset * target_width + size * target_lane
        read_at = source_block + field.offset * source_width + size * source_lane
        if size == 4:  # A constant size compiles to one move.
            copy_bytes(write_at, read_at, 4)
        elif size == 8:
            copy_bytes(write_at, read_at, 8)
        elif size == 1:
            copy_bytes(write_at, read_at, 1)
        else:
            copy_bytes(write_at, read_at, size)


@rule
def load_state(game: CompiledGame, block: Bytes, lane: int, records: Bytes, index: int) -> None:
    """Copy a record into a lane."""
    record = address_of(records) + index * game.state_size
    _copy(game, (address_of(block), LANES, lane), (record, 1, 0))


@rule
def save_state(game: CompiledGame, block: Bytes, lane: int, records: Bytes, index: int) -> None:
    """Copy a lane out to a record."""
    record = address_of(records) + index * game.state_size
    _copy(game, (record, 1, 0), (address_of(block), LANES, lane))


@rule
def move_state(game: CompiledGame, block: Bytes, source: int, target: int) -> None:
    """Copy one lane to another."""
    _copy(game, (address_of(block), LANES, target), (address_of(block), LANES, source))


@kernel
def _reset(game: CompiledGame, block: Bytes, ports: Rows, seeds: Seeds, records: Bytes) -> None:
    """Turn each record, which holds zeros, into the start of its seed's episode."""
    for index in range(len(seeds)):
        load_state(game, block, 0, records, index)
        state = episode_at(address_of(block), 0)
        state.seed = seeds[index]
        state.rng = substream(seeds[index], 0)
        state.queries = 1
        run(game, game.rules, RESET, block, ports, 0, 1)
        save_state(game, block, 0, records, index)


def start_states(game: CompiledGame, block: Bytes, seeds: Seeds, supervisor: Supervisor | None = None) -> Bytes:
    """The record that each seed starts from. `block` is scratch space, and is the one that `supervisor` watches."""
    records = np.zeros(len(seeds) * game.state_size, np.uint8)
    supervisor = supervisor or Supervisor(game, block)
    supervisor.call(_reset.compiled, game, block, NO_PORTS, seeds, records)
    return records
