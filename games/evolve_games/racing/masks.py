"""Regions of a grid of cells: flooding, growing and parting them."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Cell = NDArray[Any]
"""A row and a column."""

MAX_PARTS = 50  # that are looked at in the search for the largest


def spread(open_cells: Mask, starts: Iterable[Any]) -> NDArray[np.int32]:
    """Return the number of steps from the nearest of `starts` to every open cell, or -1 where there is no way."""
    padded = np.pad(open_cells, 1)
    width = padded.shape[1]
    free = padded.ravel().tolist()
    steps = [-1] * len(free)
    queue = deque(((int(row) + 1) * width + int(column) + 1, 0) for row, column in starts)
    while queue:
        cell, distance = queue.popleft()
        if free[cell]:
            free[cell] = False
            steps[cell] = distance
            for near in cell - 1, cell + 1, cell - width, cell + width:
                if free[near]:
                    queue.append((near, distance + 1))
    return np.array(steps, np.int32).reshape(padded.shape)[1:-1, 1:-1]


def joined_to(cells: Mask, seeds: Mask) -> Mask:
    """Return the parts of `cells` that overlap `seeds`."""
    return spread(cells, np.argwhere(cells & seeds)) >= 0


def parts(cells: Mask, limit: int) -> Iterator[Mask]:
    """Yield up to `limit` of the connected parts of `cells`."""
    left = cells.copy()
    for _ in range(limit):
        places = np.argwhere(left)
        if not len(places):
            return
        part = spread(left, [places[len(places) // 2]]) >= 0
        left &= ~part
        yield part


def largest_part(cells: Mask) -> Mask:
    """Return the largest connected part of `cells`."""
    best = np.zeros_like(cells)
    unseen = cells.sum()
    for part in parts(cells, MAX_PARTS):
        best = max(best, part, key=np.sum)
        unseen -= part.sum()
        if unseen <= best.sum():
            break
    return best


def shifted(cells: Mask, offset: Iterable[float]) -> Mask:
    """Return `cells` moved by a number of rows and columns."""
    rows, columns = (round(value) for value in offset)
    margin = max(abs(rows), abs(columns))
    top = margin - rows
    left = margin - columns
    return np.pad(cells, margin)[top : top + cells.shape[0], left : left + cells.shape[1]]


def grown(cells: Mask, reach: int) -> Mask:
    """Return `cells`, and everything within `reach` rows and columns of them."""
    for row, column in (1, 0), (0, 1):
        cells = np.any([shifted(cells, (row * step, column * step)) for step in range(-reach, reach + 1)], axis=0)
    return cells


def nearest(cells: Mask, to: Cell) -> Cell:
    """Return the one of `cells` that is nearest to a point."""
    places = np.argwhere(cells)
    return np.asarray(places[np.argmin(np.linalg.norm(places - to, axis=1))])


def middle(cells: Mask) -> Cell:
    """Return the one of `cells` that is nearest to their centre."""
    return nearest(cells, np.argwhere(cells).mean(axis=0))


def offsets_from(origin: Cell, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Return each cell's rows and columns from `origin`, shaped [row, column, 2]."""
    return np.asarray(np.moveaxis(np.indices(shape), 0, 2) - origin)
