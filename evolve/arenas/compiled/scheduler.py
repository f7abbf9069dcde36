"""Shares a table of matches among threads. Each runs the lock-step kernel in short slices, on one shared queue."""

import math
import time

import numpy as np

from evolve.arenas.compiled.compiled_game import CompiledGame, make_block, start_states
from evolve.arenas.compiled.faults import Oversight, Supervisor
from evolve.arenas.compiled.lockstep import NO_JOB, PROGRESS, Jobs, Lanes, play
from evolve.arenas.compiled.match_queue import make_queue
from evolve.arenas.matches import Matches
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.thread_tuner import ThreadTuner
from evolve.compiled.vectors import LANES
from evolve.network.networks import Networks
from evolve.network.policy_interface import LanePolicy, make_policies

SLICE_SECONDS = 0.02
"""How long a call of the kernel should last, so that a stop is prompt."""
FIRST_BUDGET = 4 * LANES
MOST_BUDGET_GROWTH = 4


class _Worker:
    """One thread's buffers, which are kept from one table to the next."""

    def __init__(self, game: CompiledGame) -> None:
        self.lanes = Lanes(
            progress=np.zeros(1, PROGRESS),
            block=make_block(game),
            networks=np.zeros(LANES, np.int64),
            matches=np.zeros(LANES, np.int64),
        )
        self.progress = self.lanes.progress[0]
        self.policy: LanePolicy | None = None
        self.budget = FIRST_BUDGET
        """The steps that it takes to fill a slice."""
        self.seconds = 0.0
        """The time that it has spent in the kernel on this table."""

    def prepare(self, policy: LanePolicy, width: int) -> None:
        """Get ready for a new table, of which it will play up to `width` matches at once."""
        self.policy = policy
        self.seconds = 0.0
        self.progress["width"] = width
        self.progress["live"] = 0
        self.progress["waiting"] = NO_JOB
        self.progress["steps"] = 0

    def play_slice(self, game: CompiledGame, networks: Networks, jobs: Jobs, supervisor: Supervisor) -> bool:
        """Play for about SLICE_SECONDS. Return True when no work is left."""
        began = time.perf_counter()
        finished = supervisor.call(play.compiled, game, networks, jobs, self.policy, self.lanes, self.budget)
        seconds = time.perf_counter() - began
        self.seconds += seconds
        if not finished:
            growth = min(MOST_BUDGET_GROWTH, SLICE_SECONDS / (seconds + 1e-9))
            self.budget = max(LANES, int(self.budget * growth))
        return finished


class _Abandoned(Exception):
    """Another worker has failed, so this one's work is no longer wanted."""


class Scheduler:
    """Plays the tables of one arena, one at a time."""

    def __init__(self, oversight: Oversight) -> None:
        self._oversight = oversight
        self._workers: list[_Worker] = []
        self._tuners: dict[tuple[int, int], ThreadTuner] = {}
        self.last_rate = 0.0
        """The steps a second at which the last finished table was played."""

    def play(
        self, game: CompiledGame, networks: Networks, matches: Matches, context: ExecutionContext, keep_states: bool
    ) -> Jobs:
        """Play every match, and return the finished jobs. They have final states only with `keep_states`."""
        began = time.perf_counter()
        count = matches.size
        tuner = self._tuner(networks.size, count, context.threads.count)
        while len(self._workers) < tuner.count:
            self._workers.append(_Worker(game))
        workers = self._workers[: tuner.count]
        context.share_done = 0.0

        scratch = workers[0].lanes.block
        supervisor = Supervisor(game, scratch, context.check, self._oversight)
        jobs = Jobs(
            queue=make_queue(networks, matches, game.seats),
            taken=np.zeros(1, np.int64),
            starts=start_states(game, scratch, matches.seeds, supervisor),
            rewards=np.empty((count, game.seats)),
            ticks=np.empty(count, np.int32),
            success=np.empty(count, np.bool_),
            final_states=np.zeros(count * game.state_size if keep_states else 0, np.uint8),
        )
        self._run(game, networks, jobs, workers, context)
        context.share_done = 1.0

        seconds = time.perf_counter() - began
        steps = 0
        kernel_seconds = 0.0
        for worker in workers:
            steps += int(worker.progress["steps"])
            kernel_seconds += worker.seconds
        self.last_rate = steps / seconds if seconds else 0.0
        tuner.note(kernel_seconds, seconds / max(1, steps))
        return jobs

    def _tuner(self, networks: int, matches: int, threads: int) -> ThreadTuner:
        """Tables of one size, such as a run's generations, share a tuner."""
        size = networks, matches
        if size not in self._tuners:
            self._tuners[size] = ThreadTuner(max(1, min(threads, matches)))
        return self._tuners[size]

    def _run(
        self, game: CompiledGame, networks: Networks, jobs: Jobs, workers: list[_Worker], context: ExecutionContext
    ) -> None:
        """Run the workers side by side until the queue is empty. The first failure stops them all, and is raised."""
        count = len(jobs.queue)
        width = min(LANES, math.ceil(count / len(workers)))
        policies = make_policies(networks, game.seats, [worker.policy for worker in workers])
        for index, policy in enumerate(policies):
            workers[index].prepare(policy, width)
        failures: list[BaseException] = []

        def check() -> None:
            if failures:
                raise _Abandoned
            context.check()

        def work(index: int) -> None:
            worker = workers[index]
            supervisor = Supervisor(game, worker.lanes.block, check, self._oversight)
            try:
                check()
                while not worker.play_slice(game, networks, jobs, supervisor):
                    in_play = sum(int(other.progress["live"]) for other in workers)
                    finished = min(int(jobs.taken[0]), count) - in_play
                    context.share_done = max(context.share_done, finished / count)
                    check()
            except BaseException as error:
                failures.append(error)

        context.threads.each(work, len(workers), failures.append)
        if failures:
            raise failures[0]
