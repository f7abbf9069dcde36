"""For a game in which a person and the champion take different parts, with a screen of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from evolve.game.canvas import Canvas, Point
from evolve.game.state import Floats


class Opponent(NamedTuple):
    """The champion, as `Game.duel` is given it."""

    think: Callable[[Floats], Floats]
    """The champion's outputs for some inputs."""
    memory: dict[str, Any]
    """Plain data that is kept for this person from one duel to the next."""


class Duel(ABC):
    """A turn-based match between a person and the champion. A game subclasses this, and returns one from `Game.duel`.

    It moves only when the person does. When it ends, it sets `done`, `won` and `fitness`.
    """

    size: tuple[int, int]
    """The width and the height of what `draw` fills."""
    keys: str
    """How to play, in words."""
    done = False
    """Whether the duel has ended."""
    won = False
    """Whether the person won."""
    fitness = 0.0
    """The person's score."""

    @abstractmethod
    def press(self, key: str) -> None:
        """React to a key, named as pygame names it ("left", "space", "r")."""

    @abstractmethod
    def point(self, at: Point, clicked: bool) -> None:
        """React to the pointer, which has moved to `at` or has been clicked there."""

    @abstractmethod
    def draw(self, canvas: Canvas) -> None:
        """Draw the whole screen."""
