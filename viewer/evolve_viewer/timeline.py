"""The fitness curve, which is also the timeline."""

import math

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.game import Box, blend
from evolve.wording import amount
from evolve_viewer import theme
from evolve_viewer.chrome import card
from evolve_viewer.feed import Feed
from evolve_viewer.pen import Pen

GENERATION, BEST, MEAN, STDEV, VALIDATION = range(5)
LINES = (("mean", MEAN, theme.MEAN), ("best", BEST, theme.BEST), ("champion", VALIDATION, theme.CHAMPION))


def round_ticks(low: float, high: float, most: float, least_step: float = 0) -> list[float]:
    """Round numbers between `low` and `high`."""
    rough = (high - low) / max(1, most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(least_step, next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough))
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _label(value: float) -> str:
    return "-" * (value < 0) + amount(abs(value))


class Timeline:
    """One state of the curve in a box of one size, drawn once."""

    def __init__(self, pen: Pen, box: Box, feed: Feed) -> None:
        self.box, self.scale, self.curve = box, pen.scale, feed.curve
        self.plot = Box(56, 36, box.width - 76, box.height - 60)
        self.last = max(1.0, float(self.curve[:, GENERATION].max(initial=0)))
        self._image = pygame.Surface(pen.box(*box).size)
        self._image.fill(theme.BACKGROUND)
        still, right = Pen(self._image, pen.scale), box.width - 16
        card(still, Box(0, 0, box.width, box.height), "fitness by generation" if box.width > 440 else "fitness")
        for name, _, colour in LINES[::-1]:
            still.text(name, (right, 17), 11, theme.MUTED, "right")
            still.circle((right - still.width(name, 11) - 8, 17), 3.5, colour)
            right -= still.width(name, 11) + 26
        rows = self.curve[np.isfinite(self.curve).all(axis=1)]
        if len(rows):
            self._draw_curves(still, np.clip(rows, -1e100, 1e100), feed.crowned)

    def _draw_curves(self, pen: Pen, rows: NDArray[np.float64], crowned: list[int]) -> None:
        plot, scores = self.plot, rows[:, [BEST, MEAN, VALIDATION]]
        margin = 0.06 * max(np.ptp(scores), 1e-6 * np.abs(scores).max()) or 1
        low, high = scores.min() - margin, scores.max() + margin

        def height(values: NDArray[np.float64]) -> NDArray[np.float64]:
            return plot.y + plot.height * (1 - np.clip((values - low) / (high - low), 0, 1))  # type: ignore[no-any-return]

        def path(values: NDArray[np.float64]) -> list[tuple[float, float]]:
            return list(zip(map(self._x, rows[:, GENERATION].tolist()), height(values).tolist(), strict=True))

        upper = np.minimum(rows[:, MEAN] + rows[:, STDEV], rows[:, BEST])
        pen.polygon(path(upper) + path(rows[:, MEAN] - rows[:, STDEV])[::-1], blend(theme.CARD, theme.MEAN, 0.12))
        for value in round_ticks(low, high, max(2, plot.height / 26)):
            y = round(float(height(np.array(value))) * pen.scale) / pen.scale
            pen.line([(plot.x, y), (plot.x + plot.width, y)], blend(theme.CARD, theme.RULE, 0.55))
            pen.text(_label(value), (plot.x - 8, y), 11, theme.MUTED, "right")
        for value in round_ticks(0, self.last, plot.width / 70, least_step=1):
            pen.text(_label(value), (self._x(value), plot.y + plot.height + 13), 11, theme.MUTED)
        for _, column, colour in LINES:
            pen.line(path(rows[:, column]), colour, 1.6 if len(rows) < 120 or column == VALIDATION else 1)
        for generation in crowned[:: len(crowned) // 60 + 1]:
            value = np.interp(generation, rows[:, GENERATION], rows[:, VALIDATION])
            pen.circle((self._x(generation), float(height(np.array(value)))), 3, theme.CHAMPION)

    def _x(self, generation: float) -> float:
        return self.plot.x + self.plot.width * min(1, generation / self.last)

    def fits(self, pen: Pen, box: Box, feed: Feed) -> bool:
        return (self.box, self.scale) == (box, pen.scale) and self.curve is feed.curve

    def generation_at(self, x: float) -> int:
        return round(min(max((x - self.box.x - self.plot.x) / self.plot.width, 0), 1) * self.last)

    def draw(self, pen: Pen, generation: int) -> None:
        """The curve, with a cursor on the generation that is being shown."""
        pen.surface.blit(self._image, pen.box(*self.box))
        x, top = self.box.x + self._x(generation), self.box.y + self.plot.y
        pen.rect(x - 0.6, top - 2, 1.4, self.plot.height + 4, theme.TEXT)
        pen.polygon([(x - 4, top - 7), (x + 4, top - 7), (x, top - 1)], theme.TEXT)
