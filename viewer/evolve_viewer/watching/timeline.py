"""The fitness curve of the watch screen, which is also the timeline that a click picks a generation from."""

import math

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.game import Box, blend
from evolve.storage.reader import Curve
from evolve.wording import amount
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.chrome import card
from evolve_viewer.drawing.pen import Pen
from evolve_viewer.watching.feed import Feed

# The label, the field of the curve and the colour of each line.
LINES = (("mean", "mean", theme.MEAN), ("best", "best", theme.BEST), ("champion", "validation", theme.CHAMPION))
MOST_MARKS = 60  # for new champions


def round_ticks(low: float, high: float, most: float, least_step: float = 0) -> list[float]:
    """Return about `most` round numbers between `low` and `high`, to label an axis with."""
    rough = (high - low) / max(1, most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(least_step, next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough))
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _label(value: float) -> str:
    sign = "-" if value < 0 else ""
    return sign + amount(abs(value))


def _drawable(curve: Curve) -> Curve:
    """Return the points at which every score is finite, clipped so that their differences are finite too."""
    finite = np.isfinite([curve.best, curve.mean, curve.stdev, curve.validation]).all(axis=0)
    return Curve._make(np.clip(series[finite], -1e100, 1e100) for series in curve)


class Timeline:
    """One state of the curve in a box of one size, drawn once."""

    def __init__(self, pen: Pen, box: Box, feed: Feed) -> None:
        self.box = box
        self.scale = pen.scale
        self.curve = feed.curve
        self.plot = Box(56, 36, box.width - 76, box.height - 60)
        self.last = max(1.0, float(self.curve.generation.max(initial=0)))
        self._image = pygame.Surface(pen.box(*box).size)
        self._image.fill(theme.BACKGROUND)
        image_pen = Pen(self._image, pen.scale)
        card(image_pen, Box(0, 0, box.width, box.height), "fitness by generation" if box.width > 440 else "fitness")
        self._draw_legend(image_pen)
        drawable = _drawable(self.curve)
        if len(drawable.generation):
            self._draw_curves(image_pen, drawable, feed.crowned)

    def _draw_curves(self, pen: Pen, curve: Curve, crowned: list[int]) -> None:
        """Draw the population's spread, the axes, the lines, and a mark at each generation in `crowned`."""
        plot = self.plot
        scores = np.array([curve.best, curve.mean, curve.validation])
        span = max(np.ptp(scores), 1e-6 * np.abs(scores).max())
        margin = 0.06 * span or 1  # the axis needs some height even if every score is 0
        low = scores.min() - margin
        high = scores.max() + margin

        def height(values: NDArray[np.float64]) -> NDArray[np.float64]:
            return plot.y + plot.height * (1 - np.clip((values - low) / (high - low), 0, 1))  # type: ignore[no-any-return]

        def path(values: NDArray[np.float64]) -> list[tuple[float, float]]:
            return list(zip(map(self._x, curve.generation.tolist()), height(values).tolist(), strict=True))

        upper = np.minimum(curve.mean + curve.stdev, curve.best)
        lower = curve.mean - curve.stdev
        pen.polygon(path(upper) + path(lower)[::-1], blend(theme.CARD, theme.MEAN, 0.12))
        for value in round_ticks(low, high, max(2, plot.height / 26)):
            y = round(float(height(np.array(value))) * pen.scale) / pen.scale  # on a whole pixel, to be sharp
            pen.line([(plot.x, y), (plot.x + plot.width, y)], blend(theme.CARD, theme.RULE, 0.55))
            pen.text(_label(value), (plot.x - 8, y), 11, theme.MUTED, "right")
        for value in round_ticks(0, self.last, plot.width / 70, least_step=1):
            pen.text(_label(value), (self._x(value), plot.y + plot.height + 13), 11, theme.MUTED)
        for _, field, colour in LINES:
            is_bold = len(curve.generation) < 120 or field == "validation"
            pen.line(path(getattr(curve, field)), colour, 1.6 if is_bold else 1)
        for generation in crowned[:: len(crowned) // MOST_MARKS + 1]:
            value = np.interp(generation, curve.generation, curve.validation)
            pen.circle((self._x(generation), float(height(np.array(value)))), 3, theme.CHAMPION)

    def _draw_legend(self, pen: Pen) -> None:
        right = self.box.width - 16
        for name, _, colour in reversed(LINES):
            pen.text(name, (right, 17), 11, theme.MUTED, "right")
            pen.circle((right - pen.width(name, 11) - 8, 17), 3.5, colour)
            right -= pen.width(name, 11) + 26

    def _x(self, generation: float) -> float:
        return self.plot.x + self.plot.width * min(1, generation / self.last)

    def fits(self, pen: Pen, box: Box, feed: Feed) -> bool:
        """Say whether this picture can be used again, as it is of the same curve at the same size."""
        return (self.box, self.scale) == (box, pen.scale) and self.curve is feed.curve

    def generation_at(self, x: float) -> int:
        """Return the generation that lies under a point of the screen."""
        share = (x - self.box.x - self.plot.x) / self.plot.width
        return round(min(max(share, 0), 1) * self.last)

    def draw(self, pen: Pen, generation: int) -> None:
        """Draw the curve, with a cursor on the generation that is being shown."""
        pen.surface.blit(self._image, pen.box(*self.box))
        x = self.box.x + self._x(generation)
        top = self.box.y + self.plot.y
        pen.rect(x - 0.6, top - 2, 1.4, self.plot.height + 4, theme.TEXT)
        pen.polygon([(x - 4, top - 7), (x + 4, top - 7), (x, top - 1)], theme.TEXT)
