"""An episode that is played a tick at a time, for the viewer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.game import Look, Options


class Query(NamedTuple):
    """One question to a player, and its answer."""

    state: Any
    """The game as it was when it asked."""
    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    values: NDArray[np.float32]
    """The network's scaled inputs, and then its nodes."""


class Replay(ABC):
    """The episodes of one seed, one for each network."""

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
