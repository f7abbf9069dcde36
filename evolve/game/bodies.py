"""Top-down movement and collision. A body is an upright square: a row of floats that starts with X, Y and HALF."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.fastmath import F, clamp
from evolve.compiled.formula import copysign, floor, sqrt
from evolve.compiled.jit import routine, rule
from evolve.game.state import Floats

X, Y, HALF = range(3)
"""The centre, and half the side. A row whose HALF is 0 holds no body."""
SKIN = F(0.01)  # bodies that overlap by less than this only touch, and so slide past each other
DIAGONAL, EIGHTH_TURN_SLOPE = F(0.70710678), F(0.41421356)


@rule
def gap(one: Floats, other: Floats) -> float:
    """The distance from edge to edge, or 0 if they touch."""
    reach = one[HALF] + other[HALF]
    dx, dy = max(abs(one[X] - other[X]) - reach, F(0)), max(abs(one[Y] - other[Y]) - reach, F(0))
    return sqrt(dx * dx + dy * dy)


@rule
def bearing(one: Floats, other: Floats) -> tuple[float, float]:
    """The unit direction from one centre to the other."""
    dx, dy = other[X] - one[X], other[Y] - one[Y]
    scale = F(1) / max(sqrt(dx * dx + dy * dy), SKIN)
    return dx * scale, dy * scale


@rule
def eight_way(dx: float, dy: float) -> tuple[float, float]:
    """The nearest of the eight unit directions, or (0, 0) for no direction."""
    across, down = abs(dx) > EIGHTH_TURN_SLOPE * abs(dy), abs(dy) > EIGHTH_TURN_SLOPE * abs(dx)
    size = DIAGONAL if across and down else F(1)
    return copysign(size, dx) if across else F(0), copysign(size, dy) if down else F(0)


@rule
def _before_walls(solid: NDArray[Any], cell: float, body: Floats, axis: int, move: float) -> float:
    front, side = body[axis] + copysign(body[HALF], move), body[1 - axis]
    line = int(floor((front + move - copysign(SKIN, move)) / cell))
    for across in range(int(floor((side - body[HALF] + SKIN) / cell)), int((side + body[HALF] - SKIN) / cell) + 1):
        row, column = (across, line) if axis == X else (line, across)
        if 0 <= row < solid.shape[0] and 0 <= column < solid.shape[1] and solid[np.uint64(row), np.uint64(column)]:
            return F(F(line + (move < 0)) * cell - front)
    return move


@rule
def _before_bodies(bodies: Floats, index: int, axis: int, move: float) -> float:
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
    """Move a body along each axis in turn, by at most one cell, up to the other bodies and to `solid[row, column]`.

    `cell` is the side of a cell. Beyond the grid, nothing is solid.
    """
    for axis, wanted in (X, F(dx)), (Y, F(dy)):
        move = _before_bodies(bodies, index, axis, clamp(wanted, -cell, cell)) if wanted else F(0)
        if move:
            bodies[index, axis] += _before_walls(solid, F(cell), bodies[index], axis, move)
