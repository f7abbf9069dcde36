"""Ray casting, for vision. A ray starts at (x, y), has the unit direction (dx, dy), and misses at MISS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.fastmath import F
from evolve.compiled.formula import floor, sqrt
from evolve.compiled.jit import routine, rule

MISS = F(1e30)


@rule
def ray_segment(x: float, y: float, dx: float, dy: float, ax: float, ay: float, bx: float, by: float) -> float:
    """The distance to the segment from a to b."""
    ex, ey, ox, oy = bx - ax, by - ay, ax - x, ay - y
    across = dx * ey - dy * ex
    if across == 0:
        return MISS
    distance, along = (ox * ey - oy * ex) / across, (ox * dy - oy * dx) / across
    return F(distance) if distance >= 0 and -1e-4 <= along <= 1 + 1e-4 else MISS


@rule
def ray_circle(x: float, y: float, dx: float, dy: float, cx: float, cy: float, radius: float) -> float:
    """The distance to a circle, or 0 from inside it."""
    ahead, aside = (cx - x) * dx + (cy - y) * dy, (cx - x) * dy - (cy - y) * dx
    if abs(aside) > radius:
        return MISS
    half_chord = sqrt(radius * radius - aside * aside)
    return F(max(ahead - half_chord, 0)) if ahead + half_chord >= 0 else MISS


@routine
def ray_grid(solid: NDArray[Any], x: float, y: float, dx: float, dy: float, reach: float) -> float:
    """The distance, in cells and at most `reach`, to the first non-zero cell of `solid[row, column]` or to its edge."""
    column, row = int(floor(x)), int(floor(y))
    per_column, per_row = F(1) / max(F(abs(dx)), F(1e-9)), F(1) / max(F(abs(dy)), F(1e-9))
    next_column = F(column + 1 - x if dx >= 0 else x - column) * per_column
    next_row = F(row + 1 - y if dy >= 0 else y - row) * per_row
    distance = F(0)
    while distance < reach and 0 <= row < solid.shape[0] and 0 <= column < solid.shape[1]:
        if solid[np.uint64(row), np.uint64(column)]:
            break
        if next_column < next_row:
            distance, next_column, column = next_column, next_column + per_column, column + (1 if dx >= 0 else -1)
        else:
            distance, next_row, row = next_row, next_row + per_row, row + (1 if dy >= 0 else -1)
    return min(distance, F(reach))
