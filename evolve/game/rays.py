"""Ray casting, for vision. A ray starts at (x, y), has the unit direction (dx, dy), and misses at MISS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.fastmath import F
from evolve.compiled.formula import floor, sqrt
from evolve.compiled.jit import routine, rule

MISS = F(1e30)
"""The distance of a ray that hits nothing. It is larger than any real one, so `min` picks the nearest hit."""


@rule
def ray_segment(x: float, y: float, dx: float, dy: float, ax: float, ay: float, bx: float, by: float) -> float:
    """Return how far a ray goes before it meets a line segment, or MISS if it never does.

    The ray starts at (x, y) and has the unit direction (dx, dy). The segment runs from (ax, ay) to (bx, by).
    """
    segment_x = bx - ax
    segment_y = by - ay
    offset_x = ax - x
    offset_y = ay - y
    across = dx * segment_y - dy * segment_x
    if across == 0:  # The ray is parallel to the segment.
        return MISS
    distance = (offset_x * segment_y - offset_y * segment_x) / across
    along = (offset_x * dy - offset_y * dx) / across  # from 0 at one end to 1 at the other
    return F(distance) if distance >= 0 and -1e-4 <= along <= 1 + 1e-4 else MISS


@rule
def ray_circle(x: float, y: float, dx: float, dy: float, cx: float, cy: float, radius: float) -> float:
    """Return how far a ray goes before it meets a circle, 0 if it starts inside, or MISS if it never meets it.

    The ray starts at (x, y) and has the unit direction (dx, dy). The circle's centre is (cx, cy).
    """
    ahead = (cx - x) * dx + (cy - y) * dy
    aside = (cx - x) * dy - (cy - y) * dx
    if abs(aside) > radius:
        return MISS
    half_chord = sqrt(radius * radius - aside * aside)
    return F(max(ahead - half_chord, 0)) if ahead + half_chord >= 0 else MISS


@routine
def ray_grid(solid: NDArray[Any], x: float, y: float, dx: float, dy: float, reach: float) -> float:
    """Return how far a ray goes through a grid before it meets a wall or the grid's edge. All lengths are in cells.

    Args:
        solid: A grid, indexed [row, column], that is not zero where there is a wall.
        x: Where the ray starts, in columns. The middle of the first cell is at 0.5.
        y: The same in rows.
        dx: The ray's unit direction, along x.
        dy: The same along y.
        reach: The greatest distance that is returned.
    """
    column = int(floor(x))
    row = int(floor(y))
    # How far the ray goes to cross a whole column or row, and how far it is to the next one.
    per_column = F(1) / max(F(abs(dx)), F(1e-9))
    per_row = F(1) / max(F(abs(dy)), F(1e-9))
    next_column = F(column + 1 - x if dx >= 0 else x - column) * per_column
    next_row = F(row + 1 - y if dy >= 0 else y - row) * per_row
    distance = F(0)
    while distance < reach and 0 <= row < solid.shape[0] and 0 <= column < solid.shape[1]:
        if solid[np.uint64(row), np.uint64(column)]:
            break
        if next_column < next_row:
            distance = next_column
            next_column += per_column
            column += 1 if dx >= 0 else -1
        else:
            distance = next_row
            next_row += per_row
            row += 1 if dy >= 0 else -1
    return min(distance, F(reach))
