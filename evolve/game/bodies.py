"""Top-down movement and collision. A body is an upright square: a row of floats that starts with X, Y and HALF."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.fastmath import F, clamp
from evolve.compiled.formula import copysign, floor, sqrt
from evolve.compiled.jit import routine, rule
from evolve.game.state import Floats

X, Y, HALF = range(3)
"""The columns of a body: its centre, and half its side. A row whose HALF is 0 holds no body."""
SKIN = F(0.01)  # Bodies that overlap by less than this only touch, and so slide past each other.
DIAGONAL = F(0.70710678)  # each part of a diagonal unit direction
SECTOR_SLOPE = F(0.41421356)  # tan(22.5 degrees), half way between a straight and a diagonal direction


@rule
def gap(one: Floats, other: Floats) -> float:
    """Return the distance between the nearest edges of two bodies, or 0 if they touch or overlap."""
    reach = one[HALF] + other[HALF]
    dx = max(abs(one[X] - other[X]) - reach, F(0))
    dy = max(abs(one[Y] - other[Y]) - reach, F(0))
    return sqrt(dx * dx + dy * dy)


@rule
def bearing(one: Floats, other: Floats) -> tuple[float, float]:
    """Return the unit direction (dx, dy) from the centre of `one` to that of `other`, or (0, 0) if they coincide."""
    dx = other[X] - one[X]
    dy = other[Y] - one[Y]
    scale = F(1) / max(sqrt(dx * dx + dy * dy), SKIN)
    return dx * scale, dy * scale


@rule
def eight_way(dx: float, dy: float) -> tuple[float, float]:
    """Return the one of the eight unit directions that is nearest to (dx, dy), or (0, 0) if both are 0.

    This turns any direction into one that arrow keys could give: `eight_way(5, 1)` is (1, 0).
    """
    across = abs(dx) > SECTOR_SLOPE * abs(dy)
    down = abs(dy) > SECTOR_SLOPE * abs(dx)
    size = DIAGONAL if across and down else F(1)
    return copysign(size, dx) if across else F(0), copysign(size, dy) if down else F(0)


@rule
def _before_walls(solid: NDArray[Any], cell: float, body: Floats, axis: int, move: float) -> float:
    """Return as much of `move` along `axis` as the body can make before it meets a solid cell."""
    front = body[axis] + copysign(body[HALF], move)
    side = body[1 - axis]
    line = int(floor((front + move - copysign(SKIN, move)) / cell))  # the row or column that the front would enter
    first = int(floor((side - body[HALF] + SKIN) / cell))
    last = int((side + body[HALF] - SKIN) / cell)
    for across in range(first, last + 1):
        row = across if axis == X else line
        column = line if axis == X else across
        if 0 <= row < solid.shape[0] and 0 <= column < solid.shape[1] and solid[np.uint64(row), np.uint64(column)]:
            face = line + 1 if move < 0 else line
            return F(F(face) * cell - front)
    return move


@rule
def _before_bodies(bodies: Floats, index: int, axis: int, move: float) -> float:
    """Return as much of `move` along `axis` as body `index` can make before it meets another."""
    for other in range(len(bodies)):
        reach = bodies[index, HALF] + bodies[other, HALF]
        if other == index or not bodies[other, HALF]:
            continue
        room = (bodies[other, axis] - bodies[index, axis]) * copysign(F(1), move) - reach
        if -SKIN < room < abs(move) and abs(bodies[other, 1 - axis] - bodies[index, 1 - axis]) < reach - SKIN:
            move = copysign(max(room, F(0)), move)
    return move


@routine
def slide(solid: NDArray[Any], cell: float, bodies: Floats, index: int, dx: float, dy: float) -> None:
    """Move a body as far as walls and other bodies allow. It moves along x and then along y, so it slides along walls.

    Args:
        solid: A grid, indexed [row, column], that is not zero where there is a wall. Beyond it, nothing is solid.
        cell: The side of one cell of the grid.
        bodies: A row for each body. The centre in row `index` is changed.
        index: The body that moves.
        dx: How far it tries to move along x. This is cut to one cell.
        dy: The same along y.
    """
    for axis, wanted in (X, F(dx)), (Y, F(dy)):
        move = _before_bodies(bodies, index, axis, clamp(wanted, -cell, cell)) if wanted else F(0)
        if move:
            bodies[index, axis] += _before_walls(solid, F(cell), bodies[index], axis, move)
