"""An arena is a game with its options chosen. It says what is played, and a backend says where."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.matches import Matches, MatchResults, Scores, Seeds, solo_matches, solo_scores
from evolve.arenas.replay import Replay
from evolve.backends.local.context import ExecutionContext
from evolve.errors import InputError
from evolve.game import Options, Port, Verdict
from evolve.network.dense import dense
from evolve.network.networks import Networks, Records, make_scaling
from evolve.seeds import evaluation_seeds

if TYPE_CHECKING:
    from evolve.arenas.compiled.arena import CompiledArena

Player = Networks | str
"""Some networks, or the name of a scripted baseline."""

PYTHON_GAME_LIBRARIES = ("gymnasium", "box2d", "pygame", "pygame-ce", "mujoco", "neat-python")
TIMED_SECONDS = 0.5
MOST_TIMED_NETWORKS = 65536


class Findings(NamedTuple):
    """What an inspection of a game has found."""

    faults: list[str]
    """Each would make training go wrong."""
    notes: list[str]


class Backend(ABC):
    """Plays an arena's matches somewhere other than on this machine's cores."""

    exact = True
    """Whether its results are, to the bit, those that the arena itself would give."""

    @abstractmethod
    def play_matches(self, networks: Networks, matches: Matches) -> MatchResults:
        """Play every match in the table. Metrics are not wanted."""

    @abstractmethod
    def warm_up(self, networks: Networks) -> None:
        """Compile and start whatever `play_matches` will need."""


class Arena(ABC):
    """The result of a match depends on its networks and its seed alone."""

    name: str
    summary = ""
    version = 1
    """The version of the rules, which their author raises."""
    options: Options
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    seats = 1
    baselines: Sequence[str] = ()
    """The names of its scripted players."""
    fixed_start = False
    """Whether the seed changes nothing."""
    has_test = False
    """Whether the game has its own test of `solved`."""
    has_ghosts = False
    """Whether several players can be drawn in one scene."""
    divisible = True
    """Whether a population can be scored in parts."""
    call_steps = 0
    """What starting a validation costs, in steps, so that the tiny generations of a fast game are not swamped."""
    libraries: Sequence[str] = PYTHON_GAME_LIBRARIES
    """The packages, beyond Evolve's own, whose versions must match on another machine."""
    context: ExecutionContext
    backend: Backend | None = None
    """Where `score` plays. With none, it plays here."""

    @property
    def option_values(self) -> dict[str, Any]:
        """The options as plain data."""
        return dict(json.loads(self.options.model_dump_json(exclude_none=True)))

    @property
    def port_names(self) -> tuple[str, ...]:
        """The names of the inputs, and then those of the outputs."""
        return tuple(port.name for port in (*self.inputs, *self.outputs))

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A digest that changes whenever the rules do."""

    # Scoring

    @abstractmethod
    def play_matches(self, player: Player, matches: Matches, metrics: bool = False) -> MatchResults:
        """Play every match in the table, on this machine. A baseline is network 0.

        Today every seat of a match must hold the same network.
        """

    def play(self, player: Player, seeds: Seeds, metrics: bool = False) -> Scores:
        """Play every network, or the baseline, once on every seed, on this machine."""
        count = 1 if isinstance(player, str) else player.size
        results = self.play_matches(player, solo_matches(count, self.seats, seeds), metrics)
        return solo_scores(results, count, len(seeds))

    def score(self, networks: Networks, seeds: Seeds) -> Scores:
        """Like `play`, on the backend if there is one."""
        if self.backend is None:
            return self.play(networks, seeds)
        results = self.backend.play_matches(networks, solo_matches(networks.size, self.seats, seeds))
        return solo_scores(results, networks.size, len(seeds))

    @property
    def exact(self) -> bool:
        """Whether `score` gives, to the bit, what `play` and `replay` give."""
        return self.backend is None or self.backend.exact

    @abstractmethod
    def warm_up(self, networks: Networks) -> None:
        """Compile and start whatever `play_matches` will need."""

    def solves(self, fitness: NDArray[np.float64], success: NDArray[np.bool_]) -> bool:
        """Whether one network's results on fresh seeds solve a game that has no test of its own."""
        return bool(success.all())

    def test(self, network: Networks) -> Verdict | None:
        """The outcome of the game's own test, if it has one."""
        return None

    # Watching

    @abstractmethod
    def replay(self, player: Player, seed: int) -> Replay:
        """The same episodes as `play` would give, a tick at a time."""

    has_own_window = False
    """Whether the game is watched through `show`, and not replayed in our viewer."""

    def show(self, network: Networks) -> None:
        """Let the game play one network in a window of its own."""
        raise InputError(f"{self.name} has no window of its own.")

    def require_compiled(self, ability: str) -> "CompiledArena":
        """This arena, for a feature that only compiled games have. `ability` completes "Only compiled games"."""
        raise InputError(f"Only compiled games {ability}, and {self.name} is ordinary Python.")

    # Checking

    @abstractmethod
    def inspect(self) -> Findings:
        """Look for faults in the game by playing it, for `evolve check`."""

    def try_out(self) -> None:
        """Before training, make whichever quick checks training itself would not make. Raises InputError."""

    def measure_rate(self) -> float:
        """Steps a second with random networks, on all cores."""
        self.warm_up(self.random_networks(1))
        count = 4
        while True:
            networks = self.random_networks(count)
            began = time.perf_counter()
            steps = int(self.play(networks, evaluation_seeds(0, 2)).ticks.sum())
            seconds = time.perf_counter() - began
            if seconds >= TIMED_SECONDS or count >= MOST_TIMED_NETWORKS:
                return steps / seconds
            count *= 2

    # Networks for this game

    def check_shape(self, networks: Networks) -> None:
        """Raise InputError unless `networks` have the inputs and outputs of the game."""
        if (networks.inputs, networks.outputs) != (len(self.inputs), len(self.outputs)):
            raise InputError(
                f"The network has {networks.inputs} inputs and {networks.outputs} outputs, but with these options "
                f"{self.name} has {len(self.inputs)} and {len(self.outputs)}."
            )

    def scaling(self, natural: tuple[float, float] | None) -> Records:
        """The scaling of networks for this game, whose output nodes give values in the range `natural`."""
        input_ranges = [(port.low, port.high) for port in self.inputs]
        output_ranges = [(port.low, port.high) for port in self.outputs]
        return make_scaling(input_ranges, output_ranges, natural)

    def calibrated(self, scaling: Records) -> Records:
        """`scaling`, with the inputs' ranges measured if the game does not declare them."""
        return scaling

    def random_networks(self, count: int) -> Networks:
        """Small networks with random weights, which are the same at every call."""
        template = dense(len(self.inputs), [8], self.scaling((-1, 1)), ("tanh", "tanh"), False)
        weights = np.random.default_rng(0).standard_normal((count, len(template.parameters)), np.float32)
        return template.with_parameters(weights)

    # Ending

    def close(self) -> None:
        """Stop any processes that the arena started."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()
