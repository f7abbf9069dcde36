"""What a game draws on, and the colours that all games share. Coordinates are the game's own, y downwards."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

Colour = tuple[int, int, int]
Point = tuple[float, float]

NIGHT: Colour = (11, 14, 20)
SLATE: Colour = (30, 36, 48)
STEEL: Colour = (62, 72, 92)
GREY: Colour = (146, 156, 175)
WHITE: Colour = (236, 240, 246)
# Okabe and Ito's hues, which stay apart under the common kinds of colour blindness.
ORANGE: Colour = (230, 159, 0)
SKY: Colour = (86, 180, 233)
GREEN: Colour = (0, 158, 115)
YELLOW: Colour = (240, 228, 66)
BLUE: Colour = (0, 114, 178)
RED: Colour = (213, 94, 0)
PINK: Colour = (204, 121, 167)


def blend(first: Colour, second: Colour, share: float) -> Colour:
    """The colour that lies `share` (0..1) of the way from `first` to `second`."""
    red, green, blue = (round(a + (b - a) * min(max(share, 0), 1)) for a, b in zip(first, second, strict=True))
    return red, green, blue


def turned(shape: Iterable[Sequence[float]], centre: Point, heading: Point) -> list[Point]:
    """A shape of (ahead, aside) points, set at `centre` and facing along `heading`, whose length scales it."""
    (x, y), (dx, dy) = centre, heading
    return [(x + dx * ahead - dy * aside, y + dy * ahead + dx * aside) for ahead, aside in shape]


class Sight(NamedTuple):
    """A vision line. `nearness` runs from 0 (far, or nothing seen) to 1 (touching), and picks its colour."""

    start: Point
    end: Point
    nearness: float


class Box(NamedTuple):
    """An upright rectangle, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


class Canvas(Protocol):
    """Filled shapes, lines and text."""

    def rect(self, x: float, y: float, width: float, height: float, colour: Colour, radius: float = 0) -> None: ...

    def circle(self, centre: Point, radius: float, colour: Colour, outline: float = 0) -> None: ...

    def polygon(self, points: Sequence[Point], colour: Colour) -> None: ...

    def line(self, points: Sequence[Point], colour: Colour, width: float = 1) -> None: ...

    def image(self, pixels: Any) -> None:
        """Fill the whole canvas with an RGB array, shaped [row, column, 3]."""

    def text(
        self, words: str, at: Point, size: float, colour: Colour, align: Literal["left", "centre", "right"] = "centre"
    ) -> None: ...
