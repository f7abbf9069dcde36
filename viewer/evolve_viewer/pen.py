"""Anti-aliased drawing on a pygame surface. A Pen is the Canvas that games draw on."""

import math
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise, product
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.game.canvas import Colour, Point

Align = Literal["left", "centre", "right"]

OVERSAMPLING = 4
SHIFTS = list(product(range(OVERSAMPLING), range(OVERSAMPLING)))
LARGEST_SPRITE = 48  # the radius, in pixels, above which a circle is drawn as a polygon
FAR = 30_000  # SDL's coordinates overflow not far beyond this


@lru_cache(maxsize=64)
def font(size: int, bold: bool) -> pygame.font.Font:
    """DejaVu Sans, which comes with matplotlib, so that the window and the plots look alike everywhere."""
    pygame.font.init()
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    folder = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(folder / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), max(1, size))


@lru_cache(maxsize=2048)
def _lettering(words: str, size: int, colour: Colour, bold: bool, room: float) -> pygame.Surface:
    face, shown = font(size, bold), words.replace("\0", "")[:300]
    while len(shown) > 1 and face.size(shown)[0] > room:
        shown = shown[:-2] + "…"
    return face.render(shown, True, colour)


@lru_cache(maxsize=4096)
def _disc(radius: int, colour: Colour, outline: int, shift: tuple[int, int]) -> pygame.Surface:
    """`radius`, `outline` and `shift` are in oversampled pixels."""
    reach = radius // OVERSAMPLING + 2
    large = pygame.Surface((2 * reach * OVERSAMPLING,) * 2, pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.circle(large, colour, [reach * OVERSAMPLING + part for part in shift], radius, outline)
    return pygame.transform.smoothscale(large, (2 * reach, 2 * reach))


class Pen:
    """Draws on `surface`, with every length multiplied by `scale`. A `fine` pen draws every line a pixel wide."""

    _last_image: ClassVar[list[Any]] = [None, None]  # a game usually shows the same one on many frames

    def __init__(self, surface: pygame.Surface, scale: float = 1.0, fine: bool = False) -> None:
        self.surface, self.scale, self._fine = surface, scale, fine

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        scale = self.scale
        pixels = [(float(x) * scale, float(y) * scale) for x, y in points]
        return [(x, y) for x, y in pixels if -FAR < x < FAR and -FAR < y < FAR]

    def box(self, x: float, y: float, width: float, height: float) -> pygame.Rect:
        """A rectangle in pixels. Neighbours meet with no gap."""
        left, top, right, bottom = (round(float(edge) * self.scale) for edge in (x, y, x + width, y + height))
        return pygame.Rect(left, top, right - left, bottom - top)

    def rect(self, x: float, y: float, width: float, height: float, colour: Colour, radius: float = 0) -> None:
        box = self.box(x, y, width, height)
        corner = min(round(radius * self.scale), box.width // 2, box.height // 2)
        if corner > 1:
            disc = _disc(corner * OVERSAMPLING, colour, 0, (0, 0))
            for left in box.left - 2, box.right - 2 * corner - 2:
                for top in box.top - 2, box.bottom - 2 * corner - 2:
                    self.surface.blit(disc, (left, top))
            pygame.draw.rect(self.surface, colour, box.inflate(-2 * corner, 0))
        pygame.draw.rect(self.surface, colour, box.inflate(0, -2 * corner if corner > 1 else 0))

    def circle(self, centre: Point, radius: float, colour: Colour, outline: float = 0) -> None:
        fine = self.scale * OVERSAMPLING
        if radius * self.scale > LARGEST_SPRITE:
            turns = np.linspace(0, math.tau, 97)
            rim = np.column_stack([np.cos(turns), np.sin(turns)]) * (radius - outline / 2) + centre
            return self.line(rim.tolist(), colour, outline) if outline else self.polygon(rim.tolist(), colour)
        for x, y in self._pixels([centre]):
            shift = 2 * int(x % 1 >= 0.5), 2 * int(y % 1 >= 0.5)
            disc = _disc(round(float(radius) * fine), colour, math.ceil(outline * fine), shift)
            reach = disc.get_width() // 2
            self.surface.blit(disc, (x // 1 - reach, y // 1 - reach))
        return None

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        self._fill(self._pixels(points), colour)

    def _fill(self, pixels: Sequence[Point], colour: Colour) -> None:
        if len(pixels) > 2:
            pygame.draw.polygon(self.surface, colour, [(round(x), round(y)) for x, y in pixels])
            pygame.draw.aalines(self.surface, colour, True, pixels)

    def line(self, points: Sequence[Point], colour: Colour, width: float = 1) -> None:
        pixels, half = self._pixels(points), (width * self.scale - 1) / 2
        if len(pixels) < 2:
            return
        if half < 0.2 or self._fine:
            pygame.draw.aalines(self.surface, colour, False, pixels)
        elif len(pixels) > 4 or half > 1.5:
            self._stamp(np.array(pixels), colour, half + 0.5)
        else:
            for (x, y), (to_x, to_y) in pairwise(pixels):
                length = math.hypot(to_x - x, to_y - y) or 1
                dx, dy = (y - to_y) / length * half, (to_x - x) / length * half
                for side in (-1, 1, 0):
                    ends = (x + side * dx, y + side * dy), (to_x + side * dx, to_y + side * dy)
                    pygame.draw.aaline(self.surface, colour, *ends)

    def _stamp(self, path: NDArray[np.float64], colour: Colour, radius: float) -> None:
        """A stroke as a row of discs, which is smooth where pygame's own lines fray at their joints."""
        travelled = np.cumsum(np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T))
        marks = np.linspace(0, travelled[-1], 2 + int(travelled[-1] / math.sqrt(radius)))
        fine = np.stack([np.interp(marks, travelled, axis + 0.5) for axis in path.T]) * OVERSAMPLING
        whole, part = np.divmod(fine.round().astype(int), OVERSAMPLING)
        discs = [_disc(round(radius * OVERSAMPLING), colour, 0, shift) for shift in SHIFTS]
        chosen = map(discs.__getitem__, (part[0] * OVERSAMPLING + part[1]).tolist())
        self.surface.blits(zip(chosen, (whole.T - discs[0].get_width() // 2).tolist(), strict=True), False)

    def image(self, pixels: NDArray[np.uint8]) -> None:
        if self._last_image[0] is not pixels or self._last_image[1].get_size() != self.surface.get_size():
            source = pygame.image.frombytes(pixels[:, :, :3].tobytes(), pixels.shape[1::-1], "RGB")
            self._last_image[:] = pixels, pygame.transform.smoothscale(source, self.surface.get_size())
        self.surface.blit(self._last_image[1], (0, 0))

    def text(
        self,
        words: str,
        at: Point,
        size: float,
        colour: Colour,
        align: Align = "centre",
        bold: bool = False,
        room: float = math.inf,
    ) -> None:
        """Write one line, centred on `at` in height. It is cut short with an ellipsis if it needs more `room`."""
        image = _lettering(words, round(size * self.scale), colour, bold, room * self.scale)
        share = {"left": 0, "centre": 0.5, "right": 1}[align]
        for x, y in self._pixels([at]):
            self.surface.blit(image, (round(x - share * image.get_width()), round(y - image.get_height() / 2)))

    def width(self, words: str, size: float, bold: bool = False) -> float:
        return _lettering(words, round(size * self.scale), (0, 0, 0), bold, math.inf).get_width() / self.scale
