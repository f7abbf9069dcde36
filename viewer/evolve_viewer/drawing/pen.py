"""Anti-aliased drawing on a pygame surface. A Pen is the Canvas that games draw on."""

import math
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise, product
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import pygame
from numpy.typing import NDArray

from evolve.game.canvas import Colour, Point

Align = Literal["left", "centre", "right"]

OVERSAMPLING = 4  # discs are drawn this many times too large and then scaled down, which smooths their edges
SHIFTS = list(product(range(OVERSAMPLING), range(OVERSAMPLING)))  # the places within a pixel where a disc can be
LARGEST_SPRITE = 48  # the radius, in pixels, above which a circle is drawn as a polygon
FAR = 30_000  # SDL's coordinates overflow not far beyond this


@lru_cache(maxsize=64)
def font(size: int, bold: bool) -> pygame.font.Font:
    """Return DejaVu Sans, which comes with matplotlib, so that the window and the plots look alike everywhere."""
    pygame.font.init()
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    folder = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(folder / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), max(1, size))


@lru_cache(maxsize=2048)
def _lettering(words: str, size: int, colour: Colour, bold: bool, room: float) -> pygame.Surface:
    """Render one line of text, cut short with an ellipsis if it is wider than `room` pixels."""
    face = font(size, bold)
    shown = words.replace("\0", "")[:300]
    while len(shown) > 1 and face.size(shown)[0] > room:
        shown = shown[:-2] + "…"
    return face.render(shown, True, colour)


@lru_cache(maxsize=4096)
def _disc(radius: int, colour: Colour, outline: int, shift: tuple[int, int]) -> pygame.Surface:
    """Return a smooth disc or ring, moved by `shift`. `radius`, `outline` and `shift` are in oversampled pixels."""
    reach = radius // OVERSAMPLING + 2
    side = 2 * reach * OVERSAMPLING
    large = pygame.Surface((side, side), pygame.SRCALPHA)
    large.fill((*colour, 0))
    centre = [reach * OVERSAMPLING + part for part in shift]
    pygame.draw.circle(large, colour, centre, radius, outline)
    return pygame.transform.smoothscale(large, (2 * reach, 2 * reach))


class Pen:
    """Draws on `surface`, with every length multiplied by `scale`. A `fine` pen draws every line a pixel wide."""

    # The latest image and its scaled copy. A game usually shows the same one on many frames.
    _last_image: ClassVar[tuple[NDArray[np.uint8], pygame.Surface] | None] = None

    def __init__(self, surface: pygame.Surface, scale: float = 1.0, fine: bool = False) -> None:
        self.surface = surface
        self.scale = scale
        self._fine = fine

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        """Scale points to pixels, and drop those that are too far off to draw."""
        scale = self.scale
        pixels = [(float(x) * scale, float(y) * scale) for x, y in points]
        return [(x, y) for x, y in pixels if -FAR < x < FAR and -FAR < y < FAR]

    def box(self, x: float, y: float, width: float, height: float) -> pygame.Rect:
        """Return a rectangle in pixels, rounded so that neighbours meet with no gap."""
        left, top, right, bottom = (round(float(edge) * self.scale) for edge in (x, y, x + width, y + height))
        return pygame.Rect(left, top, right - left, bottom - top)

    def rect(self, x: float, y: float, width: float, height: float, colour: Colour, radius: float = 0) -> None:
        box = self.box(x, y, width, height)
        corner = min(round(radius * self.scale), box.width // 2, box.height // 2)
        if corner <= 1:
            pygame.draw.rect(self.surface, colour, box)
            return
        # A rounded rectangle is a disc in each corner, and two bars that cross.
        disc = _disc(corner * OVERSAMPLING, colour, 0, (0, 0))
        for left in box.left - 2, box.right - 2 * corner - 2:
            for top in box.top - 2, box.bottom - 2 * corner - 2:
                self.surface.blit(disc, (left, top))
        pygame.draw.rect(self.surface, colour, box.inflate(-2 * corner, 0))
        pygame.draw.rect(self.surface, colour, box.inflate(0, -2 * corner))

    def circle(self, centre: Point, radius: float, colour: Colour, outline: float = 0) -> None:
        if radius * self.scale > LARGEST_SPRITE:
            self._large_circle(centre, radius, colour, outline)
            return
        oversampled = self.scale * OVERSAMPLING
        for x, y in self._pixels([centre]):
            shift = (2 if x % 1 >= 0.5 else 0, 2 if y % 1 >= 0.5 else 0)  # to half a pixel
            disc = _disc(round(float(radius) * oversampled), colour, math.ceil(outline * oversampled), shift)
            reach = disc.get_width() // 2
            self.surface.blit(disc, (x // 1 - reach, y // 1 - reach))

    def _large_circle(self, centre: Point, radius: float, colour: Colour, outline: float) -> None:
        angles = np.linspace(0, math.tau, 97)
        rim = np.column_stack([np.cos(angles), np.sin(angles)]) * (radius - outline / 2) + centre
        if outline:
            self.line(rim.tolist(), colour, outline)
        else:
            self.polygon(rim.tolist(), colour)

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        pixels = self._pixels(points)
        if len(pixels) > 2:
            pygame.draw.polygon(self.surface, colour, [(round(x), round(y)) for x, y in pixels])
            pygame.draw.aalines(self.surface, colour, True, pixels)

    def line(self, points: Sequence[Point], colour: Colour, width: float = 1) -> None:
        """Draw a line through the points, in the quickest way that looks smooth at its width and length."""
        pixels = self._pixels(points)
        if len(pixels) < 2:
            return
        spread = (width * self.scale - 1) / 2  # how far it reaches on either side of a line of one pixel
        if spread < 0.2 or self._fine:
            pygame.draw.aalines(self.surface, colour, False, pixels)
        elif len(pixels) > 4 or spread > 1.5:
            self._stamp(np.array(pixels), colour, spread + 0.5)
        else:
            self._triple_line(pixels, colour, spread)

    def _triple_line(self, pixels: Sequence[Point], colour: Colour, spread: float) -> None:
        """Draw a stroke as three thin lines side by side."""
        for (x, y), (to_x, to_y) in pairwise(pixels):
            length = math.hypot(to_x - x, to_y - y) or 1
            dx = (y - to_y) / length * spread
            dy = (to_x - x) / length * spread
            for side in (-1, 1, 0):
                start = (x + side * dx, y + side * dy)
                end = (to_x + side * dx, to_y + side * dy)
                pygame.draw.aaline(self.surface, colour, start, end)

    def _stamp(self, path: NDArray[np.float64], colour: Colour, radius: float) -> None:
        """Draw a stroke as a row of discs, which is smooth where pygame's own lines fray at their joints."""
        segments = np.diff(path, axis=0, prepend=path[:1])
        travelled = np.cumsum(np.hypot(*segments.T))
        marks = np.linspace(0, travelled[-1], 2 + int(travelled[-1] / math.sqrt(radius)))
        centres = np.stack([np.interp(marks, travelled, axis + 0.5) for axis in path.T]) * OVERSAMPLING
        pixels, (shift_x, shift_y) = np.divmod(centres.round().astype(int), OVERSAMPLING)
        discs = [_disc(round(radius * OVERSAMPLING), colour, 0, shift) for shift in SHIFTS]
        chosen = [discs[index] for index in (shift_x * OVERSAMPLING + shift_y).tolist()]
        corners = (pixels.T - discs[0].get_width() // 2).tolist()
        self.surface.blits(zip(chosen, corners, strict=True), False)

    def image(self, pixels: NDArray[np.uint8]) -> None:
        """Fill the whole surface with an RGB array, shaped [row, column, 3]."""
        size = self.surface.get_size()
        original, scaled = Pen._last_image or (None, None)
        if original is not pixels or scaled is None or scaled.get_size() != size:
            height, width, _ = pixels.shape
            source = pygame.image.frombytes(pixels[:, :, :3].tobytes(), (width, height), "RGB")
            scaled = pygame.transform.smoothscale(source, size)
            Pen._last_image = (pixels, scaled)
        self.surface.blit(scaled, (0, 0))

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
        """Return how wide a line of text would be, in the pen's own units."""
        return _lettering(words, round(size * self.scale), (0, 0, 0), bold, math.inf).get_width() / self.scale
