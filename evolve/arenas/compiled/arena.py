"""Compiled games on the CPU: every worker thread runs the lock-step kernel on one shared queue."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.arena import Arena, Findings
from evolve.arenas.compiled.compiled_game import Build, Bytes, CompiledGame, compile_game, make_block, start_states
from evolve.arenas.compiled.faults import Oversight, Supervisor
from evolve.arenas.compiled.lockstep import NO_JOB, PROGRESS, Jobs, Lanes, play
from evolve.arenas.compiled.replay import CompiledReplay
from evolve.arenas.matches import Scores, Seeds
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.thread_tuner import ThreadTuner
from evolve.compiled.fingerprint import fingerprint
from evolve.compiled.guards import Checks
from evolve.compiled.vectors import LANES
from evolve.game import Game, Options, Port, Verdict
from evolve.game.state import options_record, state_dtype
from evolve.network.form import NODE, SPAN, Networks
from evolve.network.tile import Tile, make_tile, tile_size

SLICE_SECONDS = 0.02  # how long a kernel call should last, so that a stop is prompt
BUILT_IN_PACKAGE = "evolve_games"


def is_built_in(game: Game[Any, Any]) -> bool:
    """Whether `game` is itself one of ours. A copy with any part replaced is not, whatever rules it borrows."""
    modules = [module for name, module in sys.modules.copy().items() if name.partition(".")[0] == BUILT_IN_PACKAGE]
    return any(getattr(module, "GAME", None) is game for module in modules)


class Worker:
    """One thread's buffers, kept from one generation to the next."""

    def __init__(self, compiled: CompiledGame) -> None:
        self.lanes = Lanes(np.zeros(1, PROGRESS), make_block(compiled), *np.zeros((2, LANES), np.int64))
        self.tile: Tile | None = None
        self.budget = 4 * LANES
        self.seconds = 0.0

    def prepare(self, compiled: CompiledGame, networks: Networks, size: tuple[int, int], width: int) -> None:
        """Get ready to play up to `width` episodes at once."""
        self.tile = make_tile(networks, compiled.seats, self.tile, size)
        self.lanes.progress[0] = (width, 0, 0, 0, NO_JOB)
        self.seconds = 0.0

    def play_slice(self, compiled: CompiledGame, networks: Networks, jobs: Jobs, supervisor: Supervisor) -> bool:
        """Play for about SLICE_SECONDS. Return True when no work is left."""
        began = time.perf_counter()
        finished = supervisor.call(play.compiled, compiled, networks, jobs, self.tile, self.lanes, self.budget)
        seconds = time.perf_counter() - began
        self.seconds += seconds
        if not finished:
            self.budget = max(LANES, int(self.budget * min(4, SLICE_SECONDS / (seconds + 1e-9))))
        return finished


class _Abandoned(Exception):
    """Another worker has failed, so this one's work is no longer wanted."""


class CompiledArena(Arena):
    """A compiled game on this machine's cores.

    `checks` is by default none for a built-in game, and Checks.SAFETY for any other.
    """

    has_ghosts = True
    call_steps = 10_000
    libraries = ()

    def __init__(
        self,
        game: Game[Any, Any],
        options: Options,
        context: ExecutionContext | None = None,
        checks: Checks | None = None,
    ) -> None:
        self.checks = checks or (Checks.NONE if is_built_in(game) else Checks.SAFETY)
        self.oversight = Oversight()
        self.game, self.options, self.context = game, options, context or ExecutionContext()
        self.name, self.summary, self.version = game.name, game.summary, game.version
        self.fixed_start = game.fixed_start(options) if callable(game.fixed_start) else game.fixed_start
        self.seats = len(game.seats)
        self.inputs, self.outputs = self._ports(game.inputs), self._ports(game.outputs)
        self.baselines, self.has_test = tuple(game.baselines), game.test is not None
        self._compiled_games: dict[str | None, CompiledGame] = {}
        self._workers: list[Worker] = []
        self._thread_tuners: dict[tuple[int, int], ThreadTuner] = {}
        self._variants: dict[str, CompiledArena] = {}

    def _ports(self, ports: Any) -> tuple[Port, ...]:
        listed = ports(self.options) if callable(ports) else ports
        return tuple(Port(port) if isinstance(port, str) else port for port in listed)

    @cached_property
    def fingerprint(self) -> str:
        game, record = self.game, options_record(self.options)
        tables = [record[name] for name in record.dtype.names or () if record.dtype[name].shape]
        parts = [game.version, game.reset, game.observe, game.step, game.answer, game.finish, tables]
        if not is_built_in(game):  # Ours raise their version when their fields or derived options change.
            derived = [name for name in record.dtype.names or () if name not in type(self.options).model_fields]
            parts += [state_dtype(game.state), [record[name] for name in derived]]
        return fingerprint(*parts)

    @property
    def build(self) -> Build:
        return Build(self.game, self.options, len(self.inputs), len(self.outputs), self.checks)

    def supervise(self, compiled: CompiledGame, block: Bytes, check: Callable[[], None] | None = None) -> Supervisor:
        """A supervisor for these rules, which stops when the context is told to."""
        return Supervisor(compiled, block, check or (lambda: self.context.check()), self.oversight)

    def compiled(self, baseline: str | None = None) -> CompiledGame:
        """The compiled rules, played by networks or by the named baseline."""
        if baseline not in self._compiled_games:
            self._compiled_games[baseline] = compile_game(self.build, baseline)
        return self._compiled_games[baseline]

    def play(self, player: Networks | str, seeds: Seeds, metrics: bool = False) -> Scores:
        compiled, networks = self._cast(player)
        shape, episodes = (networks.size, len(seeds)), networks.size * len(seeds)
        if shape not in self._thread_tuners:
            self._thread_tuners[shape] = ThreadTuner(max(1, min(self.context.threads.count, episodes)))
        count, began = self._thread_tuners[shape].count, time.perf_counter()
        self._workers += [Worker(compiled) for _ in range(count - len(self._workers))]
        self.context.share_done = 0.0
        scratch = self._workers[0].lanes.block
        jobs = Jobs(
            taken=np.zeros(1, np.int64),
            order=networks.by_size(),
            starts=start_states(compiled, scratch, seeds, self.supervise(compiled, scratch)),
            fitness=np.empty(shape),
            ticks=np.empty(shape, np.int32),
            success=np.empty(shape, np.bool_),
            finals=np.zeros(episodes * compiled.state_size if metrics and self.game.metrics else 0, np.uint8),
        )
        self._play_jobs(compiled, networks, jobs, self._workers[:count])
        self.context.share_done = 1.0
        cost = (time.perf_counter() - began) / max(1, int(jobs.ticks.sum()))
        self._thread_tuners[shape].note(sum(worker.seconds for worker in self._workers[:count]), cost)
        if not metrics:
            return Scores(jobs.fitness, jobs.ticks, jobs.success, {})
        finals = jobs.finals.view(state_dtype(self.game.state))
        figures = {name: finals[name].reshape(shape).copy() for name in self.game.metrics}
        return Scores(jobs.fitness, jobs.ticks, jobs.success, figures)

    def _play_jobs(self, compiled: CompiledGame, networks: Networks, jobs: Jobs, workers: list[Worker]) -> None:
        episodes = jobs.fitness.size
        width = min(LANES, math.ceil(episodes / len(workers)))
        size = tile_size(networks, LANES)
        failures: list[BaseException] = []

        def check() -> None:
            if failures:
                raise _Abandoned
            self.context.check()

        def work(index: int) -> None:
            worker = workers[index]
            supervisor = self.supervise(compiled, worker.lanes.block, check)
            try:
                worker.prepare(compiled, networks, size, width)
                check()
                while not worker.play_slice(compiled, networks, jobs, supervisor):
                    in_play = sum(int(other.lanes.progress["live"][0]) for other in workers)
                    finished = min(int(jobs.taken[0]), episodes) - in_play
                    self.context.share_done = max(self.context.share_done, finished / episodes)
                    check()
            except BaseException as error:
                failures.append(error)

        self.context.threads.each(work, len(workers), failures.append)
        if failures:
            raise failures[0]

    def warm_up(self, networks: Networks) -> None:
        self.play(networks, np.zeros(0, np.int64))

    def replay(self, player: Networks | str, seed: int) -> CompiledReplay:
        return CompiledReplay(self.game, self.options, *self._cast(player), seed, self.supervise)

    def _cast(self, player: Networks | str) -> tuple[CompiledGame, Networks]:
        if isinstance(player, str):
            return self.compiled(player), self.blank_network()
        self.check_shape(player)
        return self.compiled(), player

    def variant(self, changes: Mapping[str, Any]) -> "CompiledArena":
        """The same game with some options changed."""
        if repr(changes) not in self._variants:
            options = type(self.options).model_validate({**self.options.model_dump(), **changes})
            self._variants[repr(changes)] = CompiledArena(self.game, options, self.context, self.checks)
        return self._variants[repr(changes)]

    def test(self, network: Networks) -> Verdict | None:
        def trial(seeds: Sequence[int], **changes: Any) -> NDArray[np.bool_]:
            return self.variant(changes).play(network, np.array(seeds, np.int64)).success.reshape(-1)

        return self.game.test(trial, self.options) if self.game.test else None

    def require_compiled(self, ability: str) -> "CompiledArena":
        return self

    def inspect(self) -> Findings:
        from evolve.arenas.compiled import checking

        findings = checking.inspect(self)
        return Findings(findings.faults, findings.notes)

    def try_out(self) -> None:
        from evolve.arenas.compiled import checking

        checking.try_out(self)

    def measure_rate(self) -> float:
        from evolve.arenas.compiled import checking

        return checking.measure_rate(self)

    def blank_network(self) -> Networks:
        """A network with no edges, which holds a lane for a baseline or a person."""
        outputs = len(self.outputs)
        spans, nodes = np.array([(0, 0, 0, outputs, 0)], SPAN), np.zeros(outputs, NODE)
        arrays = np.zeros(0, np.int32), np.zeros(outputs, np.float32)
        return Networks(spans, nodes, *arrays, self.scaling(None), len(self.inputs), False)
