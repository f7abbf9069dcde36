"""The GPU kernel: a block plays one tile, and each of its threads one episode.

It calls the same packing, forward pass and rules as the CPU does. Only the way to a state differs between a real
device, where it is an address, and numba's simulator, where it is a NumPy record.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numba import cuda, float32

from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP, Build, interpreted, ticking_rules
from evolve.compiled.guards import Checks
from evolve.compiled.jit import bound, routine, rule
from evolve.compiled.pointers import address_of
from evolve.compiled.vectors import LANES
from evolve.compiled.views import Layout, as_rows, viewer
from evolve.game import Episode, F
from evolve.game.state import state_dtype
from evolve.network.form import Networks
from evolve.network.forward import forward_lanes
from evolve.network.packing import place, unite
from evolve.network.tile import TRAITS, Rows, Tile, forget, recall, remember

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)

PAUSED = -1
FAILED = -2
"""What stands for an episode's ticks until it ends. A thread whose rule raises just stops, and so leaves FAILED."""

record_at = viewer(Layout("Episode", state_dtype(Episode), 1))

# The templates below are compiled with each of these names bound.
rules: Any = None
do: Any = None
state_of: Any = None


class Jobs(NamedTuple):
    """A chunk's episodes. Job j is course `j % courses` for network `order[j // courses]`."""

    order: Any
    starts: Any
    """[course, word]: the states that the CPU's `reset` made."""
    options: Any
    fitness: Any
    """[network, course], like `ticks` and `success`."""
    ticks: Any
    success: Any
    unfinished: Any
    """Its one entry gets the number of a launch that leaves an episode unfinished."""


class Tiles(NamedTuple):
    """What lasts from one launch to the next. Each array's first index is the block."""

    states: Any
    """[block, lane, word]"""
    busy: Any
    genomes: Any
    headers: Any
    slots: Any
    sources: Any
    row_of: Any
    memory: Any
    floats: Any
    """Room for a tile's float rows, with no columns if they fit in shared memory."""


@rule
def float_rows(slots: int, edges: int, inputs: int, ports: int) -> int:
    """How many rows of LANES floats a tile takes."""
    return edges + slots * TRAITS + inputs + 2 * slots + ports


@rule
def _tile(networks: Networks, tiles: Tiles, block: int, floats: Rows) -> Tile:
    slots, edges, ports = tiles.slots.shape[1], tiles.sources.shape[1], len(networks.scaling)
    return Tile(
        tiles.headers[block],
        tiles.slots[block],
        tiles.sources[block],
        tiles.row_of[block],
        as_rows(floats, 0, edges),
        as_rows(floats, edges, slots * TRAITS),
        as_rows(floats, edges + slots * TRAITS, networks.inputs + 2 * slots),
        tiles.memory[block],
        as_rows(floats, float_rows(slots, edges, networks.inputs, 0), ports),
        networks.scaling,
    )


def _play(networks: Networks, jobs: Jobs, tiles: Tiles, launch: int, budget: int) -> None:
    """Answer up to `budget` queries in each episode. Launches count from 0, and each fills shared memory anew."""
    block, lane = cuda.blockIdx.x, cuda.threadIdx.x
    if launch and tiles.busy[block] < launch:
        return
    shared = cuda.shared.array(0, float32)
    tile = _tile(networks, tiles, block, tiles.floats[block] if tiles.floats.shape[1] else shared)
    job, (count, courses), words = block * LANES + lane, jobs.fitness.shape, tiles.states[block, lane]
    genome, course = jobs.order[min(job // courses, count - 1)], job % courses
    tiles.genomes[block, lane] = genome
    cuda.syncthreads()
    if lane == 0:
        tile.header[0].inputs, tile.header[0].recurrent = networks.inputs, networks.recurrent
        unite(tile, networks, tiles.genomes[block], LANES)
    cuda.syncthreads()
    if launch == 0:
        forget(tile, lane)
        for word in range(len(words)):
            words[word] = jobs.starts[course, word]
    state = state_of(words)
    if job >= count * courses or (launch and jobs.ticks[genome, course] != PAUSED):
        return
    jobs.ticks[genome, course] = FAILED
    place(tile, networks, genome, lane, lane + 1)
    for _ in range(budget):
        do(OBSERVE, words, jobs.options, tile.ports, lane, networks.inputs)
        if networks.recurrent:
            recall(tile, lane, state.seat)
        forward_lanes(tile, lane, F(0), False)
        if networks.recurrent:
            remember(tile, lane, state.seat)
        if do(STEP, words, jobs.options, tile.ports, lane, networks.inputs):
            do(FINISH, words, jobs.options, tile.ports, lane, networks.inputs)
            at = genome, course
            jobs.fitness[at], jobs.ticks[at], jobs.success[at] = state.fitness, state.tick, state.success
            return
    jobs.ticks[genome, course] = PAUSED
    tiles.busy[block] = jobs.unfinished[0] = launch + 1


def _do(task: int, words: Any, options: Any, ports: Rows, lane: int, inputs: int) -> int:
    places = address_of(words), address_of(options), address_of(ports) + 4 * lane
    return rules(task, places[0], places[1], places[2], inputs, len(ports) - inputs, 0, 1)  # type: ignore[no-any-return]


@rule
def _state_of(words: Any) -> Any:
    return record_at(address_of(words), 0)


def make_kernel(build: Build) -> Any:
    """The kernel for a game, which is not yet compiled."""
    if SIMULATED:
        return _simulated_kernel(build)
    do_task = rule(bound(_do, rules=routine(ticking_rules(build))))
    return cuda.jit(bound(_play, do=do_task, state_of=_state_of))


class _ThreadEnds(Exception):
    """A device tells nobody when a rule raises, and the simulator is made to do the same."""


def _simulated_kernel(build: Build) -> Any:
    dtype = state_dtype(build.game.state)

    def record(words: Any) -> Any:
        return words.view(dtype).view(np.recarray)[0]

    def run(task: int, words: Any, _: Any, ports: Rows, lane: int, inputs: int) -> int:
        try:
            with np.errstate(all="ignore", divide="ignore" if build.checks is Checks.NONE else "raise"):
                return interpreted(build, record(words), ports[:inputs, lane], ports[inputs:, lane])(task)
        except Exception as error:
            raise _ThreadEnds from error

    play = cuda.jit(bound(_play, do=run, state_of=record), device=True)

    def thread(*arguments: Any) -> None:
        with suppress(_ThreadEnds):
            play(*arguments)

    return cuda.jit(thread)
