"""What a game draws on, and the colours that all games share. Coordinates are the game's own, y downwards."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

Colour = tuple[int, int, int]
"""Red, green and blue, each from 0 to 255."""
Point = tuple[float, float]
"""x and y, in the units of `Look.size`, from the top left corner."""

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
    """Return the colour that lies `share` of the way from `first` to `second`. The share is held within 0 and 1."""
    share = min(max(share, 0), 1)
    red, green, blue = (round(start + (end - start) * share) for start, end in zip(first, second, strict=True))
    return red, green, blue


def turned(shape: Iterable[Sequence[float]], centre: Point, heading: Point) -> list[Point]:
    """Place and rotate a shape, and return its points for `Canvas.polygon`.

    Args:
        shape: Its points, each as a distance ahead of the centre and a distance to the right.
        centre: Where the shape goes.
        heading: The direction in which it faces. The length of this scales the shape.

    Example:
        An arrowhead: `turned([(10, 0), (-5, 4), (-5, -4)], (x, y), (cos(angle), sin(angle)))`.
    """
    x, y = centre
    dx, dy = heading
    return [(x + dx * ahead - dy * aside, y + dy * ahead + dx * aside) for ahead, aside in shape]


class Sight(NamedTuple):
    """A line that shows what a player sees. `Look.vision` returns these.

    `nearness` runs from 0 (far, or nothing seen) to 1 (touching), and picks the line's colour.
    """

    start: Point
    end: Point
    nearness: float


class Box(NamedTuple):
    """An upright rectangle, given by its top left corner and its size. `Look.boxes` returns these."""

    x: float
    y: float
    width: float
    height: float


class Canvas(Protocol):
    """What the functions of a `Look` draw on. Positions and sizes are in the units of `Look.size`, with y downwards."""

    def rect(self, x: float, y: float, width: float, height: float, colour: Colour, radius: float = 0) -> None:
        """Fill a rectangle whose top left corner is (x, y). `radius` rounds its corners."""

    def circle(self, centre: Point, radius: float, colour: Colour, outline: float = 0) -> None:
        """Fill a circle. If `outline` is above 0, draw only a ring of that thickness."""

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        """Fill the shape whose corners are `points`."""

    def line(self, points: Sequence[Point], colour: Colour, width: float = 1) -> None:
        """Draw a line through `points`, in their order."""

    def image(self, pixels: Any) -> None:
        """Fill the whole canvas with an RGB array, shaped [row, column, 3]."""

    def text(
        self, words: str, at: Point, size: float, colour: Colour, align: Literal["left", "centre", "right"] = "centre"
    ) -> None:
        """Write one line of text of the height `size`. `align` says which end, or the centre, lies at `at`."""
