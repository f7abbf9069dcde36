"""A painted track, read into the cells that the rules use.

The colour along the picture's border is the ground. A green or red mark is the start. The rest is road, except that
kerbs which would let a car cut out part of the lap are ground.
"""

import math
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve_games.racing.markings import COLUMNS, ROWS, Paint, Start, outside
from evolve_games.racing.masks import Cell, Mask, largest_part, nearest, spread

CELL = 3  # pixels
LEAST_INFIELD = 30  # cells; a smaller hole is an obstacle
LEAST_WIDTH = 3  # cells
MAX_STARTS = 4  # marks that are tried
SHORT_CUT = 0.05  # kerbs are ground if driving on them moves any part of the road by this share of a lap
MAX_DETOUR = 0.4  # the laps that a visit to any part of the road may add

NO_START = (
    "the track has no start. Paint a green mark on the road, or a red one if the ground is green. "
    "Keep it clear of any kerb of the same colour"
)
NO_LOOP = (
    "the road through the start mark is not a closed loop. Look for a gap, or a line across it in the ground's colour"
)


class Painted(NamedTuple):
    """A track as the rules use it."""

    walls: NDArray[np.uint8]
    """[row, column], 1 off the road."""
    laps: NDArray[np.float32]
    """How far round each cell is, from 0 to 1."""
    start: NDArray[np.float32]
    """x and y in pixels, and the heading."""
    length: float
    """The length of a lap, in pixels."""


@lru_cache(maxsize=4)
def read_track(picture: str) -> Painted:
    """Return the track in a picture, to be driven anticlockwise. Raises ValueError with the reason if there is none."""
    paint = Paint(picture)
    errors = []
    for start in islice(paint.starts(), MAX_STARTS):
        try:
            return _track_from(paint, start)
        except ValueError as error:
            errors.append(error)
    raise errors[0] if errors else ValueError(NO_START)


def _track_from(paint: Paint, start: Start) -> Painted:
    """Return the lap of all that is painted, unless the lap of the tarmac alone shows that to have a short cut."""
    try:
        tarmac = _lap(paint.tarmac(start), start.cell)
    except ValueError:
        return _lap(start.road, start.cell)
    with suppress(ValueError):
        whole = _lap(start.road, start.cell)
        shift = np.abs(whole.laps - tarmac.laps)[(whole.walls | tarmac.walls) == 0]
        if np.minimum(shift, 1 - shift).max() < SHORT_CUT:
            return whole
    return tarmac


def _lap(road: Mask, start: Cell) -> Painted:
    """Cut the road at `start`, and measure the way round from one side of the cut to the other."""
    road = spread(road, [start]) >= 0
    outfield = outside(road)
    infield = largest_part(~road & ~outfield)
    if infield.sum() < LEAST_INFIELD:
        raise ValueError(NO_LOOP)
    inner = nearest(infield, start)
    outer = nearest(outfield, start)
    width = 4 * spread(np.ones_like(road), np.argwhere(~road))[road].mean()  # a cell's mean depth is a quarter of it
    if np.linalg.norm(outer - inner) > 4 * width:  # the start is on another loop than the one round the infield
        raise _forks(start)
    line = _line_across(road, start, ends=(inner, outer))
    across = (outer - inner) / np.linalg.norm(outer - inner)
    ahead = np.array([-across[1], across[0]])
    beside = np.argwhere(spread(road, np.argwhere(line & road)) == 1)
    front = (beside - start) @ ahead > 0
    steps = spread(road & ~line, beside[front])
    length = steps[tuple(beside[~front].T)].max(initial=0)
    if length < np.ptp(np.argwhere(infield), axis=0).sum():  # too short to have gone round the infield
        raise ValueError(NO_LOOP)
    _check_drivable(steps, spread(road & ~line, beside[~front]), length, width)
    laps = np.clip(steps / (length + 3), 0, 1).astype(np.float32)
    row, column = start
    return Painted(
        walls=(~road).astype(np.uint8),
        laps=laps,
        start=np.array([(column + 0.5) * CELL, (row + 0.5) * CELL, math.atan2(*ahead)], np.float32),
        length=float(length * CELL * math.pi / 4),  # Steps along rows and columns overstate a curve by 4 / pi.
    )


def _line_across(road: Mask, start: Cell, ends: tuple[Cell, Cell]) -> Mask:
    """Return a line, three cells thick, from `start` to each of its `ends`."""
    line = np.zeros_like(road)
    for end in ends:
        for row, column in np.linspace(start, end, COLUMNS).round().astype(int):
            line[max(0, row - 1) : row + 2, max(0, column - 1) : column + 2] = True
    return line


def _check_drivable(steps: NDArray[np.int32], steps_left: NDArray[np.int32], length: int, width: float) -> None:
    """Refuse a lap that leaves out much of the road, or that has to squeeze through a crack."""
    detours = steps + steps_left - length - 4 * width  # a wide road's outer corners are no detour
    if detours.max() > MAX_DETOUR * length:
        raise _forks(np.argwhere(detours == detours.max())[0])
    shortest_lap = steps[(steps_left == 0) & (steps >= 0)].min()
    widths = np.bincount(steps[steps >= 0])[:shortest_lap]
    if widths.min(initial=LEAST_WIDTH) < LEAST_WIDTH:
        crack = np.argwhere(steps == widths.argmin())[0]
        raise ValueError(f"the road is all but blocked {_where(crack)}. Widen it, or paint over what crosses it")


def _forks(left_out: Cell) -> ValueError:
    return ValueError(
        f"the road forks, crosses or touches itself, so a lap would leave out the part {_where(left_out)}. "
        "Paint one loop, with ground between its bends"
    )


def _where(cell: Cell) -> str:
    row, column = cell
    return f"about {column / COLUMNS:.0%} of the way across the picture and {row / ROWS:.0%} down"
