"""An arena is a game with its options chosen, ready to score networks. Each kind of engine provides one."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.threads import Threads
from evolve.errors import InputError
from evolve.game import Look, Options, Port, Verdict
from evolve.network.form import Networks, Records, make_scaling

Seeds = NDArray[np.int64]


class Scores(NamedTuple):
    """The outcome of every episode. Each array is shaped [network, seed]."""

    fitness: NDArray[np.float64]
    ticks: NDArray[np.int32]
    success: NDArray[np.bool_]
    metrics: dict[str, NDArray[Any]]


def stacked(parts: Sequence[Scores], axis: int | None) -> Scores:
    """Scores of more networks (axis 0) or more seeds (axis 1) as one. With no axis, the arrays are flat."""
    fitness, ticks, success = (np.concatenate([part[field] for part in parts], axis) for field in range(3))
    metrics = {name: np.concatenate([part.metrics[name] for part in parts], axis) for name in parts[0].metrics}
    return Scores(fitness, ticks, success, metrics)


class Engine(ABC):
    """Plays an arena's game somewhere other than on this machine's cores."""

    exact = True
    """Whether the scores of a population are, to the bit, those that the arena itself would give."""

    @abstractmethod
    def play(self, networks: Networks, seeds: Seeds) -> Scores: ...

    @abstractmethod
    def warm_up(self, networks: Networks) -> None: ...


@dataclass
class Crew:
    """Who does the work. It never changes a result."""

    threads: Threads = field(default_factory=Threads)
    check: Callable[[], None] = lambda: None
    """Called often, from any worker, during long work. It raises to abandon that work."""
    share_done: float = 0.0
    """How much of the work in hand is done, from 0 to 1. An arena keeps it current while it plays."""

    @contextmanager
    def also_checking(self, extra: Callable[[], None]) -> Iterator[None]:
        """While the block runs, `check` calls `extra` too."""
        outer = self.check

        def check() -> None:
            outer()
            extra()

        self.check = check
        try:
            yield
        finally:
            self.check = outer


class Query(NamedTuple):
    """One question to a player, and its answer."""

    state: Any
    """The game as it was when it asked."""
    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    values: NDArray[np.float32]
    """The network's scaled inputs, and then its nodes."""


class Replay(ABC):
    """Episodes of one course, one for each network."""

    states: Any
    """A record for each episode, with at least `tick`, `fitness`, `done` and `success`."""
    queries: Sequence[Query] = ()
    """Those of the first episode's latest tick."""
    look: Look[Any, Any]
    options: Options

    def pace(self) -> float:
        """Ticks a second at normal speed."""
        return float(self.look.pace(self.states[0], self.options))

    @abstractmethod
    def advance(self, tick: int, answers: Mapping[int, Sequence[float]] | None = None) -> None:
        """Play on until `tick` ticks are done. `answers` gives a person's outputs for some seats."""


class Arena(ABC):
    """A score depends on the network and the seed alone."""

    name: str
    summary = ""
    options: Options
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    baselines: Sequence[str] = ()
    fixed_start = False
    has_test = False
    has_ghosts = False
    """Whether several players can be drawn in one scene."""
    divisible = True
    """Whether a population can be scored in parts."""
    call_steps = 0
    """What starting a validation costs, in steps, so that the tiny generations of a fast game are not swamped."""
    seats = version = 1
    crew: Crew
    engine: Engine | None = None

    @property
    def option_values(self) -> dict[str, Any]:
        """The options as plain data."""
        return dict(json.loads(self.options.model_dump_json(exclude_none=True)))

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the rules do."""

    @abstractmethod
    def play(self, player: Networks | str, seeds: Seeds, metrics: bool = False) -> Scores:
        """Play every network, or the named baseline, once on every seed."""

    def score(self, networks: Networks, seeds: Seeds) -> Scores:
        """Like `play`, on the engine if there is one."""
        return (self.engine or self).play(networks, seeds)

    @property
    def exact(self) -> bool:
        return self.engine is None or self.engine.exact

    @abstractmethod
    def warm_up(self, networks: Networks) -> None:
        """Compile and start whatever `play` will need."""

    @abstractmethod
    def replay(self, player: Networks | str, seed: int) -> Replay:
        """The same episodes as `play` would give, a tick at a time."""

    def check_shape(self, networks: Networks) -> None:
        """Raise unless `networks` have the inputs and outputs of the game."""
        if (networks.inputs, networks.outputs) != (len(self.inputs), len(self.outputs)):
            raise InputError(
                f"The network has {networks.inputs} inputs and {networks.outputs} outputs, but with these options "
                f"{self.name} has {len(self.inputs)} and {len(self.outputs)}."
            )

    def solves(self, fitness: NDArray[np.float64], success: NDArray[np.bool_]) -> bool:
        """Whether one network's results on the validation seeds solve a game that has no test of its own."""
        return bool(success.all())

    def test(self, network: Networks) -> Verdict | None:
        """The outcome of the game's own test, if it has one."""
        return None

    def scaling(self, natural: tuple[float, float] | None) -> Records:
        """The scaling of networks for this game, whose output nodes give values in the range `natural`."""
        return make_scaling([port[1:] for port in self.inputs], [port[1:] for port in self.outputs], natural)

    def calibrated(self, scaling: Records) -> Records:
        """`scaling`, with the inputs' ranges measured if the game does not declare them."""
        return scaling

    def close(self) -> None:
        """Stop any processes that the arena started."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()
