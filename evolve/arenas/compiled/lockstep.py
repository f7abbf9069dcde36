"""The training kernel: one thread plays up to LANES matches in lock-step, until a shared queue is empty.

Live episodes always fill the first lanes. When one ends, the next job takes its lane if the policy can swap that job's
network in. Otherwise the last live lane moves into the gap. All the lanes are loaded afresh once the empty ones have
wasted about as much work as loading costs.
"""

from typing import Any, NamedTuple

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
from evolve.network.networks import Networks, Records
from evolve.network.policy_interface import (
    LanePolicy,
    clear_memory,
    forward,
    load_lanes,
    move_lane,
    recall,
    remember,
    swap_network,
)

MOST_WASTED_STEPS = 24 * LANES
"""The steps of empty lanes that cost about as much as loading all the lanes afresh."""
NO_JOB = -1

_widened: Any = np.int64
"""A job's indices are widened, or numba would compile each function that takes one again for 32 bits."""

PROGRESS = np.dtype(
    [
        ("width", "i8"),  # The number of lanes that this thread may use.
        ("live", "i8"),  # The number that are in play.
        ("loaded", "i8"),  # The number that were in play when they were last loaded.
        ("wasted", "i8"),  # The steps that empty lanes have lost since then.
        ("waiting", "i8"),  # A job that was taken but could not be swapped in, or NO_JOB.
        ("steps", "i8"),  # The ticks of all the matches that this thread has finished.
    ]
)


class Jobs(NamedTuple):
    """The matches to be played, and room for their results. All the threads share it."""

    queue: Records
    """See `make_queue`."""
    taken: NDArray[np.int64]
    """Its one entry counts the jobs that have been asked for, and so may pass the end of the queue."""
    starts: Bytes
    """The state that each seed starts from."""
    rewards: NDArray[np.float64]
    """As in `MatchResults`, like `ticks` and `success`."""
    ticks: NDArray[np.int32]
    success: NDArray[np.bool_]
    final_states: Bytes
    """The last state of each match, or empty if these are not wanted."""


class Lanes(NamedTuple):
    """What a thread keeps between calls, besides its policy."""

    progress: Records
    """One PROGRESS."""
    block: Bytes
    """The game's state in each lane."""
    networks: NDArray[np.int64]
    """The index of each lane's network."""
    matches: NDArray[np.int64]
    """The row of each lane's match in the table."""


@rule
def _start(game: CompiledGame, jobs: Jobs, policy: LanePolicy, lanes: Lanes, lane: int, job: int) -> None:
    """Begin a job's episode in a lane. Loading its network is left to the caller."""
    entry = jobs.queue[job]
    lanes.networks[lane] = entry.network
    lanes.matches[lane] = entry.match
    load_state(game, lanes.block, lane, jobs.starts, _widened(entry.seed_index))
    clear_memory(policy, lane)


@routine
def _refill(game: CompiledGame, networks: Networks, jobs: Jobs, policy: LanePolicy, lanes: Lanes) -> None:
    """Fill the empty lanes from the queue, and load every lane's network."""
    progress = lanes.progress[0]
    if progress.waiting != NO_JOB:
        _start(game, jobs, policy, lanes, progress.live, progress.waiting)
        progress.live += 1
        progress.waiting = NO_JOB
    room = progress.width - progress.live
    first = fetch_add(jobs.taken, room)
    for job in range(first, min(first + room, len(jobs.queue))):
        _start(game, jobs, policy, lanes, progress.live, job)
        progress.live += 1
    progress.loaded = progress.live
    progress.wasted = 0
    load_lanes(policy, networks, lanes.networks, progress.live)


@rule
def _record(game: CompiledGame, jobs: Jobs, policy: LanePolicy, lanes: Lanes, lane: int) -> None:
    """Finish the episode in a lane, and write its results."""
    run(game, game.rules, FINISH, lanes.block, policy.ports, lane, lane + 1)
    state = episode_at(address_of(lanes.block), lane)
    match = lanes.matches[lane]
    for seat in range(game.seats):  # The seats of a compiled game share one score.
        jobs.rewards[match, seat] = state.fitness
    jobs.ticks[match] = state.tick
    jobs.success[match] = state.success
    lanes.progress[0].steps += state.tick
    if len(jobs.final_states):
        save_state(game, lanes.block, lane, jobs.final_states, match)


@routine
def _retire(game: CompiledGame, networks: Networks, jobs: Jobs, policy: LanePolicy, lanes: Lanes, ended: int) -> None:
    """Record the `ended` episodes that are over, and reuse or close their lanes."""
    progress = lanes.progress[0]
    all_ended = ended == progress.live  # Loading all the lanes at once is then quicker than swapping each.
    for lane in range(progress.live - 1, -1, -1):
        if not episode_at(address_of(lanes.block), lane).done:
            continue
        _record(game, jobs, policy, lanes, lane)

        if not all_ended and progress.waiting == NO_JOB:
            job = fetch_add(jobs.taken, 1)
            if job < len(jobs.queue):
                network = _widened(jobs.queue[job].network)
                if network == lanes.networks[lane] or swap_network(policy, networks, network, lane):
                    _start(game, jobs, policy, lanes, lane, job)
                    continue
                progress.waiting = job

        progress.live -= 1
        last = progress.live
        if lane != last:
            move_state(game, lanes.block, last, lane)
            move_lane(policy, last, lane)
            lanes.networks[lane] = lanes.networks[last]
            lanes.matches[lane] = lanes.matches[last]


@kernel
def play(game: CompiledGame, networks: Networks, jobs: Jobs, policy: LanePolicy, lanes: Lanes, budget: int) -> bool:
    """Play about `budget` steps, summed over the lanes. Return True when no work is left, or else False."""
    progress = lanes.progress[0]
    block = lanes.block
    spilled = spill(policy)
    has_memory_per_seat = networks.recurrent and game.seats > 1
    while budget > 0:
        if progress.live == 0 or progress.wasted > MOST_WASTED_STEPS:
            _refill(game, networks, jobs, policy, lanes)
            if progress.live == 0:
                return True
        live = progress.live
        run(game, game.rules, OBSERVE, block, policy.ports, 0, live)
        if game.baseline:
            run(game, game.baseline, STEP, block, policy.ports, 0, live)
        else:
            if has_memory_per_seat:
                for lane in range(live):
                    recall(policy, lane, episode_at(address_of(block), lane).seat)
            forward(policy, spilled, live)
            if has_memory_per_seat:
                for lane in range(live):
                    remember(policy, lane, episode_at(address_of(block), lane).seat)
        ended = run(game, game.rules, STEP, block, policy.ports, 0, live)
        if ended:
            _retire(game, networks, jobs, policy, lanes, ended)
        urgency = NARROW if live == 1 else 1  # A lone network runs faster once it has been loaded by itself.
        progress.wasted += (progress.loaded - progress.live) * urgency
        budget -= max(live, NARROW)
    return False
