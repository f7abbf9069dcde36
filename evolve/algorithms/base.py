"""The contract that every algorithm keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.algorithms.state import Arrays, from_arrays, to_arrays
from evolve.backends.local.threads import Threads
from evolve.network.kinds import UNIT_RANGE, Activation
from evolve.network.networks import UNBOUNDED, Networks, Records
from evolve.seeds import derive
from evolve.settings import MAX_NODES, Settings

Fitness = NDArray[np.float64]
Indices = NDArray[np.int64]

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
    """How each input and then each output is scaled. Every network carries it unchanged."""
    network: NetworkSettings
    threads: Threads

    @property
    def outputs(self) -> int:
        return len(self.scaling) - self.inputs

    def output_activation(self, setting: Activation | Literal["auto"]) -> Activation:
        """Return the activation that a setting stands for.

        Under `auto`, outputs with no range are not squashed. They are compared with one another, and would only tie.
        """
        if setting != "auto":
            return setting
        output_highs = self.scaling["high"][self.inputs :]
        return "tanh" if (output_highs < np.float32(UNBOUNDED)).any() else "identity"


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
    """A search that proposes one generation of networks at a time.

    Callers use `begin` or `restore` once, and then `ask` and `tell` in turn. A subclass writes `initialise`, `breed`
    and `build_networks`, and keeps all that it must remember in `search`.

    `ask` changes nothing, so a generation can be abandoned at any point before `tell`. All randomness comes from `key`,
    and nothing depends on the clock or on the number of threads. That is what makes a resumed run exact.
    """

    settings_type: ClassVar[type[Settings]]
    """The algorithm's own table of settings."""
    state_type: ClassVar[type]
    """The type of `search`: a record as `evolve.algorithms.state` describes."""
    search_space: ClassVar[dict[str, Any]]
    """What `sweep` varies by default, as a `[sweep]` table."""

    search: Any
    """The state of the search. Snapshots hold this and nothing else of the algorithm."""

    def __init__(self, problem: Problem, settings: Any) -> None:
        self.problem = problem
        self.settings = settings
        self.generation = 0
        self.remarks: list[Remark] = []
        """What the last `tell` found worth saying."""

    # What callers use.

    def begin(self, start: Networks | None) -> None:
        """Make generation 0. It holds `start` unchanged, if that is given."""
        self.initialise(start)
        self._networks = self.build_networks()

    def ask(self) -> Networks:
        """Return the current generation."""
        return self._networks

    def tell(self, evaluations: Evaluations) -> None:
        """Take the results of the current generation, and make the next."""
        self.generation += 1
        self.remarks = []
        self.breed(evaluations)
        self._networks = self.build_networks()

    def state(self) -> Arrays:
        """Return everything that `restore` needs, as named arrays. The next `tell` may change them."""
        return to_arrays(self.search)

    def restore(self, state: Arrays) -> None:
        """Go on from a saved state, with `generation` already set. Raises DamagedError if the state does not fit."""
        self.search = from_arrays(self.state_type, state, self.axis_lengths())
        self.after_restore()
        self._networks = self.build_networks()

    # What every subclass writes.

    @abstractmethod
    def validate(self, start: Networks | None) -> list[str]:
        """Return the reasons why this problem is too large or `start` cannot begin it, without doing any work."""

    @abstractmethod
    def initialise(self, start: Networks | None) -> None:
        """Set `search` for generation 0."""

    @abstractmethod
    def breed(self, evaluations: Evaluations) -> None:
        """Update `search` from the results of the last generation. `generation` is already that of the next."""

    @abstractmethod
    def build_networks(self) -> Networks:
        """Return the generation that `search` stands for, without changing `search`."""

    @abstractmethod
    def diversity(self) -> float:
        """Return the mean genetic distance within the current generation, from a sample of pairs."""

    # What a subclass may write.

    @classmethod
    def output_range(cls, network: NetworkSettings, settings: Any) -> tuple[float, float] | None:
        """Return the range of the output nodes, which is mapped onto the game's. None asks for no mapping."""
        return natural_range(network.output_activation)

    def axis_lengths(self) -> dict[str, int]:
        """Return the lengths that the problem sets for named axes of the state's arrays."""
        return {}

    def after_restore(self) -> None:
        """Fit a restored `search` to the settings. They may have changed, and so may the population's size."""

    def mean_solution(self) -> Networks | None:
        """Return a network outside the population that may be better than any in it."""
        return None

    def species(self) -> Records:
        """Return a SPECIES row for each species in the current generation."""
        return _one_species(self._networks.size)

    def membership(self) -> Indices:
        """Return the species id of each genome."""
        return np.ones(self._networks.size, np.int64)

    def forget_records(self) -> None:
        """Drop any remembered fitness, because later scores will not be comparable with it."""

    def key(self, purpose: str) -> int:
        """Return a random key that is fixed by the run's seed, the current generation and `purpose`."""
        return derive(self.problem.seed, self.generation, purpose)


@lru_cache(maxsize=4)
def _one_species(size: int) -> Records:
    table = np.zeros(1, SPECIES)
    table["id"] = 1
    table["size"] = size
    table["fitness"] = np.nan
    table["record"] = np.nan
    return table


def log_uniform(low: float, high: float) -> dict[str, Any]:
    """Return a range for a search space, in which equal ratios are equally likely."""
    return {"low": low, "high": high, "log": True}


def natural_range(activation: str) -> tuple[float, float]:
    """Return the range of an activation that is mapped onto an output's."""
    return (0, 1) if activation in UNIT_RANGE else (-1, 1)
