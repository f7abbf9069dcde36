"""What the colours of a painted track mean: the ground, the road, its kerbs and the start."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.game import pixels
from evolve_games.racing.masks import (
    Cell,
    Mask,
    grown,
    joined_to,
    largest_part,
    middle,
    offsets_from,
    parts,
    shifted,
    spread,
)

COLUMNS = 400
ROWS = 266
RED, GREEN, BLUE = range(3)

# In levels of colour:
DISTINCT = 70.0  # from the ground, for a cell to count as painted
SAME_COLOUR = 50.0
VIVID = 60  # by which one channel leads the others in a plain green or red
TINTED = 20  # the same in a pale or dark one

# In cells:
LEAST_TINTED_MARK = 12
MARK_RADIUS = 40  # most of a start's colour lies this near to it, unlike a kerb's
LINE_RADIUS = 20  # a start line is looked for this far ahead of the mark, and behind it
LINE_GAP = 20  # the longest break that a start line makes in the road

MAX_MARKS = 200  # patches of one colour that are looked at
MAX_LINES = 8  # lines across the road that are bridged


class Start(NamedTuple):
    """A start mark, and the road that goes with it."""

    cell: Cell
    patch: Mask
    """The mark, with the paler and darker cells of its hue that adjoin it."""
    road: Mask
    """Everything that is painted, with the whole start line."""


class Paint:
    """A picture as a grid of colours, with a rim of ground around it."""

    def __init__(self, picture: str) -> None:
        rgba = pixels(picture, (COLUMNS - 2, ROWS - 2)).astype(np.float32)
        alpha = rgba[:, :, 3:]
        seen = np.dstack([rgba[:, :, :3] * alpha / 255, alpha])  # All transparent cells are alike.
        border = np.concatenate([seen[0], seen[-1], seen[:, 0], seen[:, -1]])
        self.ground = np.median(border, axis=0)
        self.colours = np.tile(self.ground, (ROWS, COLUMNS, 1))
        top = (ROWS - seen.shape[0]) // 2
        left = (COLUMNS - seen.shape[1]) // 2
        self.colours[top : top + seen.shape[0], left : left + seen.shape[1]] = seen
        apart = np.linalg.norm(self.colours - self.ground, axis=2)
        self.distinct: Mask = apart > DISTINCT
        """The cells that clearly differ from the ground."""
        self.painted: Mask = apart > np.median(apart[self.distinct]) / 2 if self.distinct.any() else self.distinct
        """The cells that are nearer to the usual paint than to the ground, which places a blurred edge."""

    def starts(self) -> Iterator[Start]:
        """Yield the marks that could be the start, the likeliest first."""
        for strength in VIVID, TINTED:
            for hue in GREEN, RED:
                tinted = self.distinct & (_lead(self.colours, hue) > TINTED)
                coloured = self.distinct & (_lead(self.colours, hue) > strength)
                if _lead(self.ground, hue) > TINTED or not coloured.any():
                    continue
                for mark in self._marks(coloured):
                    if strength == VIVID or mark.sum() >= LEAST_TINTED_MARK:
                        yield _start_at(mark, tinted, self.painted | coloured)

    def _marks(self, coloured: Mask) -> Iterator[Mask]:
        """Yield the parts of one colour that are not kerbs: those that stand alone, or that the road surrounds."""
        for part in sorted(parts(coloured, MAX_MARKS), key=np.sum, reverse=True):
            if self._is_surrounded(part):
                yield part
                continue
            distances = np.linalg.norm(np.argwhere(coloured & self._track) - middle(part), axis=1)
            if (part & self._track).any() and np.median(distances) < MARK_RADIUS:
                yield part

    @cached_property
    def _track(self) -> Mask:
        return largest_part(self.distinct)

    def _is_surrounded(self, part: Mask) -> bool:
        """Return whether nearly all the cells around `part` are paint of one colour."""
        ring = grown(part, 3) & ~grown(part, 2)
        if not ring.any():
            return False
        alike = np.linalg.norm(self.colours[ring] - np.median(self.colours[ring], axis=0), axis=1) < SAME_COLOUR
        return bool((alike & self.distinct[ring]).mean() > 0.9)

    def tarmac(self, start: Start) -> Mask:
        """Return the road without its kerbs: the commonest colour near the start, and the markings within that."""
        beside = _within(LINE_RADIUS, start.cell) & self.distinct & ~start.patch
        if not beside.any():
            return start.road
        colour = _commonest(self.colours[beside])
        tarmac = (np.linalg.norm(self.colours - colour, axis=2) < SAME_COLOUR) | start.patch
        tarmac |= _gaps_in_line(tarmac, start.cell)
        for _ in range(MAX_LINES):  # another line across the road would be where the tarmac ends
            steps = spread(tarmac, [start.cell])
            end = middle(steps >= max(0, steps.max() - LINE_GAP))
            line = _gaps_in_line(tarmac, end)
            if 2 * (line & grown(start.road, 1)).sum() <= line.sum():  # no break, or one of plain ground
                break
            tarmac |= line
        infield = largest_part(~tarmac & ~outside(tarmac))
        return ~joined_to(~tarmac, infield | ~start.road)


def outside(road: Mask) -> Mask:
    """Return the ground that reaches the picture's border."""
    return spread(~road, [(0, 0)]) >= 0


def _within(radius: int, cell: Cell) -> Mask:
    return np.asarray(np.linalg.norm(offsets_from(cell, (ROWS, COLUMNS)), axis=2) < radius)


def _commonest(colours: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the one of `colours` that the most others are like."""
    alike = np.linalg.norm(colours[:, None] - colours, axis=2) < SAME_COLOUR / 2
    return np.asarray(np.median(colours[alike[alike.sum(axis=1).argmax()]], axis=0))


def _lead(colours: NDArray[np.float32], hue: int) -> NDArray[np.float32]:
    """Return by how much red or green exceeds both other channels."""
    other = RED if hue == GREEN else GREEN
    return colours[..., hue] - np.maximum(colours[..., other], colours[..., BLUE])


def _start_at(mark: Mask, tinted: Mask, road: Mask) -> Start:
    """Return the start at a mark. If it is part of a line whose pale squares pass for ground, they become road."""
    cell = middle(mark)
    nearby = tinted & _within(MARK_RADIUS, cell)
    patch = mark | (nearby & joined_to(grown(nearby, 1), mark))
    if _gaps_in_line(road, cell).any():
        cell = middle(patch)
        road = road | patch
        road |= _gaps_in_line(road, cell)
    return Start(cell, patch, road)


def _gaps_in_line(road: Mask, cell: Cell) -> Mask:
    """Return the short breaks in the road near `cell`, if they bar much of its width. Obstacles and dashes do not."""
    ahead = _direction(road, cell)
    steps = range(1, LINE_GAP + 1)
    road_behind = np.any([shifted(road, step * ahead) for step in steps], axis=0)
    road_ahead = np.any([shifted(road, -step * ahead) for step in steps], axis=0)
    offsets = offsets_from(cell, road.shape)
    window = np.abs(offsets @ ahead) <= LINE_RADIUS
    gaps: Mask = ~road & road_behind & road_ahead
    lanes = np.rint(offsets @ [-ahead[1], ahead[0]])  # strips along the road, each a cell wide
    on_road = []
    for side in 1, -1:
        for lane in range(min(side, 0), side * MARK_RADIUS, side):
            strip = window & (lanes == lane)
            if 2 * (road | gaps)[strip].sum() <= strip.sum():
                break
            on_road.append(lane)
    gaps &= np.isin(lanes, on_road)
    if 2 * len(np.unique(lanes[gaps & window])) <= len(on_road):
        return np.zeros_like(gaps)
    return gaps & joined_to(grown(gaps, 2), gaps & window)


def _direction(road: Mask, cell: Cell) -> NDArray[np.float64]:
    """Return a unit vector along the road's edges near `cell`, from the structure tensor of the blurred road."""
    blurred = np.mean([shifted(road, (row, column)) for row in range(-3, 4) for column in range(-3, 4)], axis=0)
    gradients = np.dstack([np.gradient(blurred, axis=axis) for axis in (0, 1)])[_within(MARK_RADIUS, cell)]
    return np.asarray(np.linalg.eigh(gradients.T @ gradients).eigenvectors[:, 0])
