"""The arena of a compiled game."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.arena import Arena, Findings, Player
from evolve.arenas.compiled import inspection
from evolve.arenas.compiled.compiled_game import Bytes, CompiledGame
from evolve.arenas.compiled.compiling import Build, compile_game
from evolve.arenas.compiled.faults import Oversight, Supervisor
from evolve.arenas.compiled.replay import CompiledReplay
from evolve.arenas.compiled.scheduler import Scheduler
from evolve.arenas.matches import Matches, MatchResults
from evolve.backends.local.context import ExecutionContext
from evolve.compiled.fingerprint import fingerprint
from evolve.compiled.guards import Checks
from evolve.game import Game, Options, Port, Verdict
from evolve.game.state import options_record, state_dtype
from evolve.network.networks import NODE, Networks, single_network

BUILT_IN_PACKAGE = "evolve_games"


def is_built_in(game: Game[Any, Any]) -> bool:
    """Whether `game` is itself one of ours. A copy with any part replaced is not, whatever rules it borrows."""
    modules = [module for name, module in sys.modules.copy().items() if name.partition(".")[0] == BUILT_IN_PACKAGE]
    return any(getattr(module, "GAME", None) is game for module in modules)


class CompiledArena(Arena):
    """A compiled game on this machine's cores. Nothing is compiled until it is first needed.

    Args:
        game: The rules.
        options: An instance of `game.options`.
        context: The threads to play on, and the way to be stopped. By default it has every core.
        checks: What the compiled rules check. By default, nothing in a built-in game and Checks.SAFETY in any other.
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
        self.game = game
        self.options = options
        self.context = context or ExecutionContext()
        self.checks = checks or (Checks.NONE if is_built_in(game) else Checks.SAFETY)
        self.name = game.name
        self.summary = game.summary
        self.version = game.version
        self.fixed_start = game.fixed_start(options) if callable(game.fixed_start) else game.fixed_start
        self.seats = len(game.seats)
        self.inputs = self._ports(game.inputs)
        self.outputs = self._ports(game.outputs)
        self.baselines = tuple(game.baselines)
        self.has_test = game.test is not None
        self.oversight = Oversight()
        self._scheduler = Scheduler(self.oversight)
        self._compiled_games: dict[str | None, CompiledGame] = {}
        self._variants: dict[str, CompiledArena] = {}

    def _ports(self, declared: Any) -> tuple[Port, ...]:
        """A game declares its ports as names or as Ports, in a list or through a function of its options."""
        listed = declared(self.options) if callable(declared) else declared
        return tuple(Port(port) if isinstance(port, str) else port for port in listed)

    @cached_property
    def fingerprint(self) -> str:
        game = self.game
        record = options_record(self.options)
        names = record.dtype.names or ()
        tables = [record[name] for name in names if record.dtype[name].shape]
        parts = [game.version, game.reset, game.observe, game.step, game.answer, game.finish, tables]
        if not is_built_in(game):  # Ours raise their version when their fields or derived options change.
            derived_options = [record[name] for name in names if name not in type(self.options).model_fields]
            parts += [state_dtype(game.state), derived_options]
        return fingerprint(*parts)

    # Compiling

    @property
    def build(self) -> Build:
        """All that the compiled rules depend on."""
        return Build(self.game, self.options, len(self.inputs), len(self.outputs), self.checks)

    def compiled(self, baseline: str | None = None) -> CompiledGame:
        """The compiled rules, to be played by networks or by the named baseline.

        Raises:
            InputError: The rules do not compile.
        """
        if baseline not in self._compiled_games:
            self._compiled_games[baseline] = compile_game(self.build, baseline)
        return self._compiled_games[baseline]

    def supervise(self, compiled: CompiledGame, block: Bytes) -> Supervisor:
        """A supervisor for these rules, which stops them when this arena's context says so."""
        # The lambda finds the context's check anew each time, because the supervisor may outlast it.
        return Supervisor(compiled, block, lambda: self.context.check(), self.oversight)

    def require_compiled(self, ability: str) -> "CompiledArena":
        return self

    # Playing

    def play_matches(self, player: Player, matches: Matches, metrics: bool = False) -> MatchResults:
        compiled, networks = self._game_and_networks(player)
        keep_states = metrics and bool(self.game.metrics)
        jobs = self._scheduler.play(compiled, networks, matches, self.context, keep_states)
        figures = {}
        if keep_states:
            final_states = jobs.final_states.view(state_dtype(self.game.state))
            figures = {name: final_states[name].copy() for name in self.game.metrics}
        return MatchResults(jobs.rewards, jobs.ticks, jobs.success, figures)

    def warm_up(self, networks: Networks) -> None:
        self.play(networks, np.zeros(0, np.int64))

    def replay(self, player: Player, seed: int) -> CompiledReplay:
        compiled, networks = self._game_and_networks(player)
        return CompiledReplay(self.game, self.options, compiled, networks, seed, self.supervise)

    def _game_and_networks(self, player: Player) -> tuple[CompiledGame, Networks]:
        """What the kernels need for this player. A baseline is compiled into the game, and has a blank network."""
        if isinstance(player, str):
            return self.compiled(player), self.blank_network()
        self.check_shape(player)
        return self.compiled(), player

    def blank_network(self) -> Networks:
        """A network with no edges, which holds a lane for a baseline or a person."""
        return single_network(
            nodes=np.zeros(len(self.outputs), NODE),
            sources=np.zeros(0, np.int32),
            parameters=np.zeros(len(self.outputs), np.float32),
            scaling=self.scaling(None),
            inputs=len(self.inputs),
            recurrent=False,
        )

    def test(self, network: Networks) -> Verdict | None:
        def trial(seeds: Sequence[int], **changes: Any) -> NDArray[np.bool_]:
            return self.variant(changes).play(network, np.array(seeds, np.int64)).success.reshape(-1)

        return self.game.test(trial, self.options) if self.game.test else None

    # Other arenas for the same game

    def variant(self, changes: Mapping[str, Any]) -> "CompiledArena":
        """The same game with some options changed."""
        key = repr(changes)
        if key not in self._variants:
            options = type(self.options).model_validate({**self.options.model_dump(), **changes})
            self._variants[key] = CompiledArena(self.game, options, self.context, self.checks)
        return self._variants[key]

    def with_checks(self, checks: Checks) -> "CompiledArena":
        """The same game with these checks. It shares this arena's threads and way to stop, but not its progress."""
        context = ExecutionContext(self.context.threads, self.context.check)
        return CompiledArena(self.game, self.options, context, checks)

    # Checking

    def inspect(self) -> Findings:
        return inspection.inspect_thoroughly(self)

    def try_out(self) -> None:
        if self.checks is not Checks.NONE:
            inspection.try_out(self)

    def measure_rate(self) -> float:
        """Like any arena's, but if some episodes are very long, it settles for the last batch that was finished."""
        self.warm_up(self.random_networks(1))  # Compiling must not count towards the time limit.
        with suppress(inspection.OutOfTime), inspection.time_limit(self.context, inspection.STAGE_SECONDS):
            return super().measure_rate()
        return self._scheduler.last_rate
