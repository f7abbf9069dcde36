"""The training kernel: one worker's tile plays episodes in lock-step until a shared queue is empty.

Live episodes always fill the first lanes. When one ends, the next job takes its lane if its network fits the tile's
union; otherwise the last live lane moves into the gap. The tile is rebuilt once empty lanes have wasted about as much
work as rebuilding costs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.compiled.compiled_game import (
    FINISH,
    OBSERVE,
    STEP,
    Bytes,
    CompiledGame,
    episode_at,
    load_state,
    move_state,
    run,
    save_state,
)
from evolve.compiled.jit import kernel, routine, rule
from evolve.compiled.pointers import address_of, fetch_add, spill
from evolve.compiled.vectors import LANES, NARROW
from evolve.network.form import Networks, Records
from evolve.network.forward import forward
from evolve.network.packing import pack, place
from evolve.network.tile import Tile, empty_lane, forget, move_lane, recall, remember

PATIENCE = 24 * LANES  # wasted lane-steps that justify a rebuild
NO_JOB = -1

PROGRESS = np.dtype([("width", "i8"), ("live", "i8"), ("packed", "i8"), ("wasted", "i8"), ("waiting", "i8")])
"""Lanes allowed, lanes in play, lanes at the last rebuild, lane-steps lost since, and a job that did not fit."""


class Jobs(NamedTuple):
    """Every episode to be played. Job j is course `j % courses` for network `order[j // courses]`."""

    taken: NDArray[np.int64]
    order: NDArray[np.int64]
    starts: Bytes
    fitness: NDArray[np.float64]
    """[network, course], like `ticks` and `success`."""
    ticks: NDArray[np.int32]
    success: NDArray[np.bool_]
    finals: Bytes
    """The last state of each episode, or empty if these are not wanted."""


class Lanes(NamedTuple):
    """What a worker keeps between calls, besides its tile."""

    progress: Records
    block: Bytes
    genomes: NDArray[np.int64]
    courses: NDArray[np.int64]


@rule
def _start(compiled: CompiledGame, jobs: Jobs, tile: Tile, lanes: Lanes, lane: int, job: int) -> None:
    rank, course = divmod(job, jobs.fitness.shape[1])
    lanes.genomes[lane], lanes.courses[lane] = jobs.order[rank], course
    load_state(compiled, lanes.block, lane, jobs.starts, course)
    forget(tile, lane)


@routine
def _refill(compiled: CompiledGame, networks: Networks, jobs: Jobs, tile: Tile, lanes: Lanes) -> None:
    """Fill the empty lanes from the queue, and rebuild the tile."""
    progress = lanes.progress[0]
    if progress.waiting != NO_JOB:
        _start(compiled, jobs, tile, lanes, progress.live, progress.waiting)
        progress.live += 1
    room = progress.width - progress.live
    first = fetch_add(jobs.taken, room)
    for job in range(first, min(first + room, jobs.fitness.size)):
        _start(compiled, jobs, tile, lanes, progress.live, job)
        progress.live += 1
    progress.packed, progress.wasted, progress.waiting = progress.live, 0, NO_JOB
    pack(tile, networks, lanes.genomes, progress.live)


@rule
def _record(compiled: CompiledGame, jobs: Jobs, tile: Tile, lanes: Lanes, lane: int) -> None:
    run(compiled, compiled.rules, FINISH, lanes.block, tile.ports, lane, lane + 1)
    state, at = episode_at(address_of(lanes.block), lane), (lanes.genomes[lane], lanes.courses[lane])
    jobs.fitness[at], jobs.ticks[at], jobs.success[at] = state.fitness, state.tick, state.success
    if len(jobs.finals):
        save_state(compiled, lanes.block, lane, jobs.finals, at[0] * jobs.fitness.shape[1] + at[1])


@rule
def _reuse(compiled: CompiledGame, networks: Networks, jobs: Jobs, tile: Tile, lanes: Lanes, lane: int) -> bool:
    """Start the next job in a lane whose episode is over, if its network fits."""
    progress = lanes.progress[0]
    if progress.waiting != NO_JOB:
        return False
    job = fetch_add(jobs.taken, 1)
    if job >= jobs.fitness.size:
        return False
    genome = jobs.order[job // jobs.fitness.shape[1]]
    if genome != lanes.genomes[lane]:
        empty_lane(tile, lane)
        if not place(tile, networks, genome, lane, lane + 1):
            progress.waiting = job
            return False
    _start(compiled, jobs, tile, lanes, lane, job)
    return True


@routine
def _retire(compiled: CompiledGame, networks: Networks, jobs: Jobs, tile: Tile, lanes: Lanes, ended: int) -> None:
    """Score the episodes that are over, and reuse or close their lanes."""
    progress = lanes.progress[0]
    all_ended = ended == progress.live
    for lane in range(progress.live - 1, -1, -1):
        if not episode_at(address_of(lanes.block), lane).done:
            continue
        _record(compiled, jobs, tile, lanes, lane)
        if all_ended or not _reuse(compiled, networks, jobs, tile, lanes, lane):
            progress.live -= 1
            last = progress.live
            if lane != last:
                move_state(compiled, lanes.block, last, lane)
                move_lane(tile, last, lane)
                lanes.genomes[lane], lanes.courses[lane] = lanes.genomes[last], lanes.courses[last]


@kernel
def play(compiled: CompiledGame, networks: Networks, jobs: Jobs, tile: Tile, lanes: Lanes, budget: int) -> bool:
    """Play about `budget` lane-steps. Return True when no work is left, else call again to go on."""
    progress, block, spilled = lanes.progress[0], lanes.block, spill(tile)
    seated = networks.recurrent and compiled.seats > 1
    while budget > 0:
        if progress.live == 0 or progress.wasted > PATIENCE:
            _refill(compiled, networks, jobs, tile, lanes)
            if progress.live == 0:
                return True
        live = progress.live
        run(compiled, compiled.rules, OBSERVE, block, tile.ports, 0, live)
        if compiled.baseline:
            run(compiled, compiled.baseline, STEP, block, tile.ports, 0, live)
        else:
            for lane in range(live if seated else 0):
                recall(tile, lane, episode_at(address_of(block), lane).seat)
            forward(compiled.forward, spilled, live)
            for lane in range(live if seated else 0):
                remember(tile, lane, episode_at(address_of(block), lane).seat)
        ended = run(compiled, compiled.rules, STEP, block, tile.ports, 0, live)
        if ended:
            _retire(compiled, networks, jobs, tile, lanes, ended)
        progress.wasted += (progress.packed - progress.live) * (NARROW if live == 1 else 1)  # one lane can be folded
        budget -= max(live, NARROW)
    return False
