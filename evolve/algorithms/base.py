"""The contract that every algorithm keeps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.backends.local.threads import Threads
from evolve.network.form import UNBOUNDED, Networks, Records
from evolve.network.kinds import UNIT_RANGE, Activation
from evolve.seeds import derive
from evolve.settings import MAX_NODES, Settings

Fitness = NDArray[np.float64]
State = Mapping[str, NDArray[Any]]

DISTANCE_PAIRS = 16  # pairs of genomes that estimate the mean genetic distance

SPECIES = np.dtype(
    [("id", "i8"), ("born", "i8"), ("improved", "i8"), ("size", "i8"), ("fitness", "f8"), ("record", "f8")]
)
"""`fitness` is the species' latest figure, `record` its highest, and `improved` the generation that set it."""


class NetworkSettings(Settings):
    """The `[network]` table."""

    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_NODES)], ...], Field(max_length=64)] = (16,)
    """The size of each hidden layer. `neat` grows its own."""
    activation: Activation = "tanh"
    """The activation of hidden layers. `neat` has `neat.activation`."""
    output_activation: Activation | Literal["auto"] = "auto"
    """The outputs' activation: `auto` is `tanh` if they have a range, else `identity`. `neat` has its own key."""
    recurrent: bool = False
    """Whether edges may read the last tick, which gives the network a memory."""


@dataclass(frozen=True)
class Problem:
    """What an algorithm is asked to breed."""

    seed: int
    population: int
    inputs: int
    scaling: Records
    network: NetworkSettings
    threads: Threads

    @property
    def outputs(self) -> int:
        return len(self.scaling) - self.inputs

    def output_activation(self, setting: Activation | Literal["auto"]) -> Activation:
        """Outputs with no range are compared with one another, and squashing would only make them tie."""
        bounded = (self.scaling["high"][self.inputs :] < np.float32(UNBOUNDED)).any()
        return setting if setting != "auto" else "tanh" if bounded else "identity"


class Evaluations(NamedTuple):
    """What an algorithm is told of a generation."""

    fitness: Fitness
    """[genome]: the mean score. An invalid one arrives as minus infinity."""
    descriptors: NDArray[np.float64] | None = None
    """[genome, descriptor]: how each genome behaved, if the game declares behaviour descriptors."""


class Remark(NamedTuple):
    """Something that the user should know about the search. A run says each kind once."""

    kind: str
    text: str
    """A full sentence or two, naming the setting behind it."""
    event: str | None = None
    """A few words that mark the next generation in the history, if it should be marked."""


class Algorithm(ABC):
    """`ask` changes nothing, so a generation can be abandoned at any point before `tell`.

    All randomness comes from `key`, and nothing depends on the clock or the number of threads.
    """

    settings_type: ClassVar[type[Settings]]
    search_space: ClassVar[dict[str, Any]]
    """What `sweep` varies by default, as a `[sweep]` table."""

    def __init__(self, problem: Problem, settings: Any) -> None:
        self.problem, self.settings, self.generation = problem, settings, 0
        self.remarks: list[Remark] = []
        """What the last `tell` found worth saying."""

    @classmethod
    def output_range(cls, network: NetworkSettings, settings: Any) -> tuple[float, float] | None:
        """The range of the output nodes, which is mapped onto the game's. None asks for no mapping."""
        return natural_range(network.output_activation)

    @abstractmethod
    def validate(self, start: Networks | None) -> list[str]:
        """Why this problem is too large or `start` cannot begin it, found without doing any work."""

    @abstractmethod
    def begin(self, start: Networks | None) -> None:
        """Make generation 0. It holds `start` unchanged, if that is given."""

    @abstractmethod
    def ask(self) -> Networks:
        """The current generation."""

    def tell(self, evaluations: Evaluations) -> None:
        """Breed the next generation."""
        self.generation += 1
        self.remarks = []
        self._breed(evaluations.fitness)

    @abstractmethod
    def _breed(self, fitness: Fitness) -> None: ...

    @abstractmethod
    def state(self) -> State:
        """Everything that `restore` needs, as plain arrays."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Go on from a saved state, with `generation` already set. The population's size may have changed."""

    @abstractmethod
    def diversity(self) -> float:
        """The mean genetic distance within the current generation, from a sample of pairs."""

    def mean_solution(self) -> Networks | None:
        """A network outside the population that may be better than any in it."""
        return None

    def species(self) -> Records:
        """A SPECIES row for each species in the current generation."""
        return self._one_species

    @cached_property
    def _one_species(self) -> Records:
        return np.array([(1, 0, 0, self.problem.population, np.nan, np.nan)], SPECIES)

    def membership(self) -> NDArray[np.int64]:
        """The species id of each genome."""
        return np.ones(self.ask().size, np.int64)

    def forget_records(self) -> None:
        """Scores are no longer comparable with earlier ones."""

    def key(self, purpose: str) -> int:
        """A random key for one purpose in the current generation."""
        return derive(self.problem.seed, self.generation, purpose)


def ratios(low: float, high: float) -> dict[str, Any]:
    """A span of a search space, in which equal ratios are equally likely."""
    return {"low": low, "high": high, "log": True}


def natural_range(activation: str) -> tuple[float, float]:
    """The range of an activation that is mapped onto an output's."""
    return (0, 1) if activation in UNIT_RANGE else (-1, 1)
