"""The insides of the rooms: the empty one, and the five with obstacles. Places are in cells."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from evolve_games._common.topdown import STEPS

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
LAYOUTS = [" ".join(lines) for lines in zip(*map(str.split, _SIDE_BY_SIDE.strip().splitlines()), strict=True)]


def eastward(room: NDArray[np.uint8]) -> NDArray[np.float64]:
    """[row, column, x and y]: the middle of the next cell on a shortest way out by the east door."""
    rows, columns = room.shape
    onward, reached = np.full((rows, columns, 2), np.nan), deque([(columns, rows // 2)])
    while reached:
        x, y = reached.popleft()
        for column, row in ((x - dx, y - dy) for dx, dy in STEPS):
            if 0 <= column < columns and 0 <= row < rows and not room[row, column] and np.isnan(onward[row, column, 0]):
                onward[row, column] = x + 0.5, y + 0.5
                reached.append((column, row))
    return onward


def posts(room: NDArray[np.uint8], count: int) -> NDArray[np.floating]:
    """[post, x and y]: the open cells nearest to the middle, with a cell between them. An item lies on the first."""
    cells = np.argwhere(room[1::2, 1::2] == 0)[:, ::-1] * 2 + 1.5
    return cells[np.argsort(np.hypot(*(cells - np.array(room.shape[::-1]) / 2).T), kind="stable")[:count]]
