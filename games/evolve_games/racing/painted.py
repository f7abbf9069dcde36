"""A painted track, read into the cells that the rules use.

The colour along the picture's border is the ground. A green or red mark is the start. The rest is road.
"""

import math
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.game import pixels

CELL = 3
GRID = (400, 266)  # columns and rows
DISTINCT, VIVID = 70.0, 60  # in levels of colour
LEAST_INFIELD = 30  # cells; a smaller hole is an obstacle

Mask = NDArray[np.bool_]


class Painted(NamedTuple):
    walls: NDArray[np.uint8]
    """[row, column], 1 off the road."""
    laps: NDArray[np.float32]
    """How far round each cell is, from 0 to 1."""
    start: NDArray[np.float32]
    """x and y in pixels, and the heading."""
    length: float


def _spread(open_cells: Mask, starts: Iterable[Any]) -> NDArray[np.int32]:
    """Steps from `starts` to every open cell, or -1 where there is no way."""
    padded = np.pad(open_cells, 1)
    width, free = padded.shape[1], padded.ravel().tolist()
    steps, queue = [-1] * len(free), deque(((int(row) + 1) * width + int(column) + 1, 0) for row, column in starts)
    while queue:
        cell, distance = queue.popleft()
        if free[cell]:
            free[cell], steps[cell] = False, distance
            queue.extend(
                (near, distance + 1) for near in (cell - 1, cell + 1, cell - width, cell + width) if free[near]
            )
    return np.array(steps, np.int32).reshape(padded.shape)[1:-1, 1:-1]


def _classify(picture: str) -> tuple[Mask, Mask]:
    """The road, and the start mark within it, with a rim of ground around the picture."""
    rgba = pixels(picture, (GRID[0] - 2, GRID[1] - 2)).astype(np.float32)
    seen = np.dstack([rgba[:, :, :3] * rgba[:, :, 3:] / 255, rgba[:, :, 3]])
    ground = np.median(np.concatenate([seen[0], seen[-1], seen[:, 0], seen[:, -1]]), axis=0)
    apart = np.linalg.norm(seen - ground, axis=2)
    red, green, blue = np.moveaxis(seen[:, :, :3], 2, 0)
    marks = [
        (apart > DISTINCT) & (hue - np.maximum(other, blue) > VIVID) for hue, other in ((green, red), (red, green))
    ]
    hued_ground = [ground[hue] - max(ground[1 - hue], ground[2]) > VIVID / 3 for hue in (1, 0)]
    painted = np.count_nonzero(apart > DISTINCT)
    fitting = [mark for mark, hued in zip(marks, hued_ground, strict=True) if not hued and 0 < mark.sum() < painted / 2]
    if not fitting:
        raise ValueError("the track has no start. Paint a green mark on the road, or a red one if the ground is green")
    road = (apart > np.median(apart[apart > DISTINCT]) / 2) | fitting[0]
    rim = [((total - size) // 2, (total - size + 1) // 2) for total, size in zip(GRID[::-1], road.shape, strict=True)]
    return np.pad(road, rim), np.pad(fitting[0], rim)


def _largest_part(cells: Mask) -> Mask:
    best, left = np.zeros_like(cells), cells.copy()
    for _ in range(50):
        if left.sum() <= best.sum():
            break
        places = np.argwhere(left)
        part = _spread(left, [places[len(places) // 2]]) >= 0
        best, left = max(best, part, key=np.sum), left & ~part
    return best


def _nearest(cells: Mask, to: Any) -> Any:
    places = np.argwhere(cells)
    return places[np.argmin(np.linalg.norm(places - to, axis=1))]


@lru_cache(maxsize=4)
def read_track(picture: str) -> Painted:
    """Raises ValueError with the reason if the picture is not a track. Cars go round it anticlockwise."""
    road, mark = _classify(picture)
    mark = _largest_part(mark)
    start = _nearest(mark, np.argwhere(mark).mean(axis=0))
    road = _spread(road, [start]) >= 0
    outside = _spread(~road, [(0, 0)]) >= 0
    infield = _largest_part(~road & ~outside)
    no_loop = ValueError("the road through the start mark is not a closed loop")
    if infield.sum() < LEAST_INFIELD:
        raise no_loop
    inner, outer = _nearest(infield, start), _nearest(outside, start)
    line = np.zeros_like(road)
    for end in inner, outer:
        for row, column in np.linspace(start, end, 400).round().astype(int):
            line[max(0, row - 1) : row + 2, max(0, column - 1) : column + 2] = True
    across = (outer - inner) / np.linalg.norm(outer - inner)
    ahead, open_road = np.array([-across[1], across[0]]), road & ~line
    beside = np.argwhere(np.isin(_spread(road, np.argwhere(line & road)), [1]))
    front = (beside - start) @ ahead > 0
    steps = _spread(open_road, beside[front])
    behind = steps[tuple(beside[~front].T)]
    if not len(behind) or behind.max() < math.sqrt(LEAST_INFIELD):
        raise no_loop
    laps = np.clip(steps / (behind.max() + 3), 0, 1).astype(np.float32)
    place = np.array([(start[1] + 0.5) * CELL, (start[0] + 0.5) * CELL, math.atan2(*ahead)], np.float32)
    return Painted((~road).astype(np.uint8), laps, place, float(behind.max() * CELL * math.pi / 4))
