"""The GPU kernel: a block plays one tile, and each of its threads one match.

It calls the same packing, forward pass and rules as the CPU does. It does not go through the policy interface, because
a block's threads build their tile together, in shared memory. Only the way to a state differs between a real device,
where it is an address, and numba's simulator, where it is a NumPy record.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numba import cuda, float32

from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP
from evolve.arenas.compiled.compiling import Build, device_rules, interpreted_rules
from evolve.compiled.guards import Checks
from evolve.compiled.jit import bound, routine, rule
from evolve.compiled.pointers import address_of
from evolve.compiled.vectors import LANES
from evolve.compiled.views import Layout, as_rows, viewer
from evolve.game import Episode, F
from evolve.game.state import state_dtype
from evolve.network.forward import forward_lanes
from evolve.network.networks import Networks
from evolve.network.packing import place, unite
from evolve.network.tile import TRAITS, Rows, Tile, clear_memory, recall, remember

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)

# What stands for a match's ticks until it ends.
PAUSED = -1
FAILED = -2
"""A thread whose rule raises just stops, and so leaves this."""
FLOAT_BYTES = 4

record_at = viewer(Layout("Episode", state_dtype(Episode), 1))

# The templates below are compiled with each of these names bound.
rules: Any = None
do: Any = None
state_of: Any = None


class Jobs(NamedTuple):
    """A chunk's matches and room for their results, on the device. Each thread plays one job of the queue."""

    queue: Any
    """See `make_queue`."""
    starts: Any
    """[seed, word]: the states that the CPU's `reset` made."""
    options: Any
    rewards: Any
    """As in `MatchResults`, like `ticks` and `success`."""
    ticks: Any
    success: Any
    next_launch: Any
    """Its one entry is set to the number of the next launch, by each thread that leaves its match unfinished."""


class Tiles(NamedTuple):
    """What lasts from one launch to the next. Each array's first index is the block, and most are those of `Tile`."""

    states: Any
    """[block, lane, word]"""
    next_launch: Any
    """The number of the last launch that the block is known to need."""
    networks: Any
    """[block, lane]: the index of each lane's network."""
    headers: Any
    slots: Any
    sources: Any
    row_of: Any
    memory: Any
    floats: Any
    """Room for a tile's float rows, with no columns if they fit in shared memory."""


@rule
def float_rows(slots: int, edges: int, inputs: int, ports: int) -> int:
    """How many rows of LANES floats a tile's weights, traits, values and ports take."""
    return edges + slots * TRAITS + inputs + 2 * slots + ports


@rule
def _tile(networks: Networks, tiles: Tiles, block: int, floats: Rows) -> Tile:
    """A block's tile, whose float rows lie in `floats`."""
    slots = tiles.slots.shape[1]
    edges = tiles.sources.shape[1]
    values = networks.inputs + 2 * slots
    first_value = edges + slots * TRAITS
    return Tile(
        header=tiles.headers[block],
        slots=tiles.slots[block],
        sources=tiles.sources[block],
        row_of=tiles.row_of[block],
        weights=as_rows(floats, 0, edges),
        traits=as_rows(floats, edges, slots * TRAITS),
        values=as_rows(floats, first_value, values),
        memory=tiles.memory[block],
        ports=as_rows(floats, first_value + values, len(networks.scaling)),
        scaling=networks.scaling,
    )


def _play(networks: Networks, jobs: Jobs, tiles: Tiles, launch: int, budget: int) -> None:
    """Answer up to `budget` queries in each match. Launches count from 0, and each fills shared memory anew."""
    block = cuda.blockIdx.x
    lane = cuda.threadIdx.x
    if launch > 0 and tiles.next_launch[block] < launch:
        return
    shared = cuda.shared.array(0, float32)
    tile = _tile(networks, tiles, block, tiles.floats[block] if tiles.floats.shape[1] else shared)

    # Threads past the end of the queue take its last job for now, because every lane must name a network.
    position = block * LANES + lane
    job = jobs.queue[min(position, len(jobs.queue) - 1)]
    match = job.match
    tiles.networks[block, lane] = job.network
    cuda.syncthreads()
    if lane == 0:
        tile.header[0].inputs = networks.inputs
        tile.header[0].recurrent = networks.recurrent
        unite(tile, networks, tiles.networks[block], LANES)
    cuda.syncthreads()

    words = tiles.states[block, lane]
    if launch == 0:
        clear_memory(tile, lane)
        for word in range(len(words)):
            words[word] = jobs.starts[job.seed_index, word]
    state = state_of(words)
    if position >= len(jobs.queue) or (launch > 0 and jobs.ticks[match] != PAUSED):
        return
    jobs.ticks[match] = FAILED
    place(tile, networks, tiles.networks[block, lane], lane, lane + 1)

    for _ in range(budget):
        do(OBSERVE, words, jobs.options, tile.ports, lane, networks.inputs)
        if networks.recurrent:
            recall(tile, lane, state.seat)
        forward_lanes(tile, lane, F(0), False)
        if networks.recurrent:
            remember(tile, lane, state.seat)
        ended = do(STEP, words, jobs.options, tile.ports, lane, networks.inputs)
        if ended:
            do(FINISH, words, jobs.options, tile.ports, lane, networks.inputs)
            for seat in range(jobs.rewards.shape[1]):
                jobs.rewards[match, seat] = state.fitness
            jobs.ticks[match] = state.tick
            jobs.success[match] = state.success
            return
    jobs.ticks[match] = PAUSED
    tiles.next_launch[block] = launch + 1
    jobs.next_launch[0] = launch + 1


def _do(task: int, words: Any, options: Any, ports: Rows, lane: int, inputs: int) -> Any:
    """Do a task on one record. The rules take it for lane 0 of a block of width 1, so its ports are shifted to suit."""
    own_ports = address_of(ports) + FLOAT_BYTES * lane
    outputs = len(ports) - inputs
    return rules(task, address_of(words), address_of(options), own_ports, inputs, outputs, 0, 1)


@rule
def _state_of(words: Any) -> Any:
    return record_at(address_of(words), 0)


def make_kernel(build: Build) -> Any:
    """The kernel for a game, which is not yet compiled."""
    if SIMULATED:
        return _simulated_kernel(build)
    do_task = rule(bound(_do, rules=routine(device_rules(build))))
    return cuda.jit(bound(_play, do=do_task, state_of=_state_of))


class _ThreadEnds(Exception):
    """A device tells nobody when a rule raises, and the simulator is made to do the same."""


def _simulated_kernel(build: Build) -> Any:
    """The same kernel for numba's simulator, with the rules run by Python."""
    dtype = state_dtype(build.game.state)

    def record(words: Any) -> Any:
        return words.view(dtype).view(np.recarray)[0]

    def run(task: int, words: Any, _: Any, ports: Rows, lane: int, inputs: int) -> int:
        try:
            with np.errstate(all="ignore", divide="ignore" if build.checks is Checks.NONE else "raise"):
                return interpreted_rules(build, record(words), ports[:inputs, lane], ports[inputs:, lane])(task)
        except Exception as error:
            raise _ThreadEnds from error

    play = cuda.jit(bound(_play, do=run, state_of=record), device=True)

    def thread(*arguments: Any) -> None:
        with suppress(_ThreadEnds):
            play(*arguments)

    return cuda.jit(thread)
