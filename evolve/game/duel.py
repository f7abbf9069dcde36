"""For a game in which a person and the champion take different parts, with a screen of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from evolve.game.canvas import Canvas, Point
from evolve.game.state import Floats


class Opponent(NamedTuple):
    think: Callable[[Floats], Floats]
    """The champion's outputs for some inputs."""
    memory: dict[str, Any]
    """Plain data that is kept for this person from one duel to the next."""


class Duel(ABC):
    """It moves only when the person does. It sets `done`, `won` and `fitness` when it ends."""

    size: tuple[int, int]
    keys: str
    done = won = False
    fitness = 0.0

    @abstractmethod
    def press(self, key: str) -> None: ...

    @abstractmethod
    def point(self, at: Point, clicked: bool) -> None: ...

    @abstractmethod
    def draw(self, canvas: Canvas) -> None: ...
