"""The insides of the rooms: the empty one, and the five with obstacles. Places are in cells."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from evolve_games._common.topdown import OPEN, STEPS

_SIDE_BY_SIDE = """
    .............  .............  .............  ...#.........  ##.........##  ..#.....#....
    .............  .............  .............  ...#.........  #...........#  .....#.....#.
    .............  ..##.....##..  .............  ...#.....#...  ....##.##....  ..#......#...
    .............  .............  .....###.....  ...#.....#...  .............  ......#......
    .............  ......#......  .....###.....  ...#.....#...  .............  ...#.....#...
    .............  .............  .....###.....  ...#.....#...  .............  .............
    .............  ..##.....##..  .............  ...#.....#...  ....##.##....  .#...#....#..
    .............  .............  .............  .........#...  #...........#  ........#....
    .............  .............  .............  .........#...  ##.........##  ...#.......#.
"""
_ROWS_OF_ALL = [line.split() for line in _SIDE_BY_SIDE.strip().splitlines()]
LAYOUTS = [" ".join(rows) for rows in zip(*_ROWS_OF_ALL, strict=True)]


def eastward(room: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return, for each cell, the middle of the next cell on a shortest way out by the east door.

    The result is shaped [row, column, x and y]. It comes from a breadth-first search that starts outside that door.
    """
    rows, columns = room.shape
    onward = np.full((rows, columns, 2), np.nan)
    frontier = deque([(columns, rows // 2)])
    while frontier:
        x, y = frontier.popleft()
        for dx, dy in STEPS:
            column = x - dx
            row = y - dy
            inside = 0 <= column < columns and 0 <= row < rows
            if inside and room[row, column] == OPEN and np.isnan(onward[row, column, 0]):
                onward[row, column] = x + 0.5, y + 0.5
                frontier.append((column, row))
    return onward


def posts(room: NDArray[np.uint8], count: int) -> NDArray[np.floating]:
    """Return the x and y of the places where enemies start. An item lies on the first.

    They are the open cells nearest to the middle of the room, of those in every other row and column.
    """
    candidates = np.argwhere(room[1::2, 1::2] == OPEN) * 2 + 1
    places = candidates[:, ::-1] + 0.5
    middle = np.array(room.shape[::-1]) / 2
    distances = np.hypot(*(places - middle).T)
    return places[np.argsort(distances, kind="stable")[:count]]
