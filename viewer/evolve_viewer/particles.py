"""A trail behind the player, and a burst where its episode ends. They are decoration, and touch no rule."""

import math

import numpy as np

from evolve.game.canvas import Colour, Point, blend
from evolve_viewer import theme
from evolve_viewer.pen import Pen

TRAIL_RATE, BURST = 45, 70  # particles a second, and at once
SHADES = 8
PARTICLE = np.dtype([("place", "f8", 2), ("velocity", "f8", 2), ("age", "f8"), ("life", "f8"), ("colour", "u1", 3)])


class Particles:
    """Positions are in the game's units, and time is the viewer's."""

    def __init__(self) -> None:
        self.all, self._random, self._due = np.zeros(0, PARTICLE), np.random.default_rng(0), 0.0
        self._last: Point = (0, 0)

    def _emit(self, count: int, at: Point, speed: float, colour: Colour) -> None:
        fresh, heading = np.zeros(count, PARTICLE), self._random.uniform(0, math.tau, count)
        fresh["velocity"] = np.column_stack([np.cos(heading), np.sin(heading)]) * self._random.uniform(
            0, speed, (count, 1)
        )
        fresh["place"], fresh["life"], fresh["colour"] = at, self._random.uniform(0.5, 1.1, count), colour
        self.all = np.append(self.all, fresh)

    def trail(self, at: Point, seconds: float, leap: float) -> None:
        """A player that has moved further than `leap` at once is in another room, where the old trail is not."""
        if math.dist(at, self._last) > leap:
            self.all = self.all[:0]
        self._last = at
        count, self._due = divmod(self._due + seconds * TRAIL_RATE, 1)
        self._emit(int(count), at, 14, theme.BEST)

    def burst(self, at: Point, success: bool) -> None:
        self._emit(BURST, at, 190, theme.GOOD if success else theme.BAD)

    def move(self, seconds: float, scrolled: Point) -> None:
        self.all["age"] += seconds
        self.all["place"] += self.all["velocity"] * seconds + scrolled
        self.all = self.all[self.all["age"] < self.all["life"]]

    def draw(self, pen: Pen) -> None:
        strengths = np.ceil((1 - self.all["age"] / self.all["life"]) * SHADES) / SHADES
        for place, colour, strength in zip(
            self.all["place"].tolist(), self.all["colour"].tolist(), strengths.tolist(), strict=True
        ):
            pen.circle(place, 1 + 2 * strength, blend(theme.STAGE, colour, 0.25 + 0.7 * strength))
