"""A trail behind the player, and a burst where its episode ends. They are decoration, and touch no rule."""

import math

import numpy as np

from evolve.game.canvas import Colour, Point, blend
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.pen import Pen

TRAIL_RATE = 45  # particles a second
TRAIL_SPEED = 14
BURST = 70  # particles at once
BURST_SPEED = 190
SHADES = 8  # fading is rounded to this many steps, so that the pen can reuse its discs
PARTICLE = np.dtype([("place", "f8", 2), ("velocity", "f8", 2), ("age", "f8"), ("life", "f8"), ("colour", "u1", 3)])


class Particles:
    """The particles of one stage. Positions are in the game's units, and time is in the viewer's seconds."""

    def __init__(self) -> None:
        self.all = np.zeros(0, PARTICLE)
        self._random = np.random.default_rng(0)
        self._due = 0.0  # the part of a particle that the trail is owed
        self._last: Point = (0, 0)

    def _emit(self, count: int, at: Point, speed: float, colour: Colour) -> None:
        """Add particles that fly from a point in every direction, at up to `speed`."""
        headings = self._random.uniform(0, math.tau, count)
        speeds = self._random.uniform(0, speed, (count, 1))
        fresh = np.zeros(count, PARTICLE)
        fresh["place"] = at
        fresh["velocity"] = np.column_stack([np.cos(headings), np.sin(headings)]) * speeds
        fresh["life"] = self._random.uniform(0.5, 1.1, count)
        fresh["colour"] = colour
        self.all = np.append(self.all, fresh)

    def trail(self, at: Point, seconds: float, leap: float) -> None:
        """Add to the trail. A player that has moved further than `leap` is in another room, so the old trail goes."""
        if math.dist(at, self._last) > leap:
            self.all = self.all[:0]
        self._last = at
        count, self._due = divmod(self._due + seconds * TRAIL_RATE, 1)
        self._emit(int(count), at, TRAIL_SPEED, theme.BEST)

    def burst(self, at: Point, success: bool) -> None:
        self._emit(BURST, at, BURST_SPEED, theme.GOOD if success else theme.BAD)

    def move(self, seconds: float, scrolled: Point) -> None:
        """Move the particles on, carry them along with the scenery, and drop those whose time is up."""
        self.all["age"] += seconds
        self.all["place"] += self.all["velocity"] * seconds + scrolled
        self.all = self.all[self.all["age"] < self.all["life"]]

    def draw(self, pen: Pen) -> None:
        strengths = np.ceil((1 - self.all["age"] / self.all["life"]) * SHADES) / SHADES
        places = self.all["place"].tolist()
        colours = self.all["colour"].tolist()
        for place, colour, strength in zip(places, colours, strengths.tolist(), strict=True):
            pen.circle(place, 1 + 2 * strength, blend(theme.STAGE, colour, 0.25 + 0.7 * strength))
