"""Any Gymnasium environment as an arena."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field

from evolve.arenas.arena import Arena, Findings, Player
from evolve.arenas.environment.description import describe
from evolve.arenas.environment.factory import EnvFactory
from evolve.arenas.environment.host import EPISODE_RESULT, EnvHost
from evolve.arenas.environment.inspection import inspect_environment
from evolve.arenas.environment.replay import EnvReplay
from evolve.arenas.environment.spaces import action_mapping, input_ports
from evolve.arenas.matches import Matches, MatchResults
from evolve.arenas.replay import Replay
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import ProcessPool
from evolve.errors import InputError
from evolve.game import Options, Ticks
from evolve.network.networks import Networks, Records, make_scaling
from evolve.seeds import training_seeds
from evolve.user_code.importing import Imported

CALIBRATION_EPISODES = 10
CALIBRATION_TICKS = 200
STANDARD_ERRORS = 3
"""How far a mean must clear the threshold. It is more than is usual, since every new champion gets a try."""


class EnvOptions(Options):
    """Every other key is passed to the environment as a keyword argument."""

    model_config = ConfigDict(extra="allow")

    max_ticks: Ticks = 10_000
    one_output: bool = False
    """Drive a choice between two actions with one output: the second action if it is over 0.5."""
    hang_seconds: float = Field(30.0, gt=0)
    """A worker whose game takes this long over one step is replaced."""


class EnvironmentArena(Arena):
    """Fitness is the summed reward. Success is `info["is_success"]`, or else reaching the registered threshold."""

    baselines = ("random",)
    options: EnvOptions

    def __init__(
        self, factory: EnvFactory, imported: Imported | None, options: EnvOptions, context: ExecutionContext
    ) -> None:
        """`imported` is the user's file or module that defines the environment, if there is one."""
        if factory.spec and factory.spec.max_episode_steps and "max_ticks" not in options.model_fields_set:
            options = options.model_copy(update={"max_ticks": factory.spec.max_episode_steps})
        arguments = options.model_extra or {}
        if "render_mode" in arguments:
            raise InputError("options.render_mode: training draws nothing. Use evolve watch, or --watch.")
        description = describe(factory, imported, arguments)
        self.name = factory.name
        self.options = options
        self.context = context
        self.inputs = input_ports(description.observation_space)
        self.outputs = action_mapping(description.action_space, options.one_output).ports
        self._description = description
        self._reward_threshold = factory.reward_threshold
        make_host = partial(EnvHost, factory, arguments, options.max_ticks, options.one_output)
        self.pool = ProcessPool(make_host, context, options.hang_seconds, description.sources)

    @property
    def fingerprint(self) -> str:
        return self._description.fingerprint

    def calibrated(self, scaling: Records) -> Records:
        """Scale each input by the range that a random player sees. Declared bounds are often far too wide."""
        seeds = training_seeds(0, 0, CALIBRATION_EPISODES).tolist()
        seen = self.pool.call(0, EnvHost.random_observations, seeds, CALIBRATION_TICKS)
        seen = np.nan_to_num(seen, posinf=0, neginf=0)
        lows = seen.min(axis=0).tolist()
        highs = seen.max(axis=0).tolist()
        ranges = [_typical_range(low, high) for low, high in zip(lows, highs, strict=True)]
        input_scaling = make_scaling(ranges, [], (-1, 1))
        output_scaling = scaling[len(ranges) :]
        return np.concatenate([input_scaling, output_scaling])

    def solves(self, fitness: NDArray[np.float64], success: NDArray[np.bool_]) -> bool:
        """Gymnasium calls an environment solved when the mean reaches its threshold. It must do so beyond doubt."""
        if self._reward_threshold is None or len(fitness) < 2:
            return super().solves(fitness, success)
        margin = STANDARD_ERRORS * fitness.std(ddof=1) / math.sqrt(len(fitness))
        return bool(fitness.mean() - margin >= self._reward_threshold)

    def warm_up(self, networks: Networks) -> None:
        self.pool.start(self.context.threads.count)

    def play_matches(self, player: Player, matches: Matches, metrics: bool = False) -> MatchResults:
        setup = partial(EnvHost.load_matches, networks=_networks_of(player), matches=matches)
        episodes = np.array(self.pool.map(EnvHost.play_match, matches.size, setup), EPISODE_RESULT)
        return MatchResults(
            rewards=episodes["fitness"][:, np.newaxis].copy(),
            ticks=episodes["ticks"].copy(),
            success=episodes["success"].copy(),
            metrics={},
        )

    def replay(self, player: Player, seed: int) -> Replay:
        return EnvReplay(self.pool, _networks_of(player), seed, self.options, self._description.frame_rate)

    def inspect(self) -> Findings:
        return self.pool.call(0, inspect_environment)

    def close(self) -> None:
        self.pool.close()


def _networks_of(player: Player) -> Networks | None:
    """The only baseline is the random player, which a host plays when it has no networks."""
    return None if isinstance(player, str) else player


def _typical_range(low: float, high: float) -> tuple[float, float]:
    """A range that keeps zero at zero where the input takes both signs, and that never magnifies a constant."""
    size = max(abs(low), abs(high))
    is_constant = high - low <= 1e-6 * max(1, size)
    if is_constant:
        return -max(1, size), max(1, size)
    if low <= 0 <= high:
        return -size, size
    return low, high
