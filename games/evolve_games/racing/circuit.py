"""Tracks that come from the seed: a ring of gates, each a left and a right post."""

import math

import numpy as np

from evolve.game import MISS, Episode, F, Floats, cos, ray_segment, routine, rule, sin, sqrt, uniform

WIDTH = 1200
HEIGHT = 798
GATES = 96
HALF_WIDTH = 40.0  # of the road
LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, MIDDLE_X, MIDDLE_Y, POSTS = range(7)
"""The columns of `gates`. POSTS is how many there are."""
RADIUS = LEFT_X  # This column holds the oval's radius until the posts are placed.
WAVES = (2, 3, 4, 5)  # how many times each wave of the radius repeats in a lap
SHARPEST = 1.25 * HALF_WIDTH  # the least radius of the centre line


@rule
def after(gate: int, direction: int) -> int:
    """Return the next gate round the ring, forwards (1) or backwards (-1). This has no branch, for speed."""
    gate += direction
    return gate + GATES * (int(gate < 0) - int(gate >= GATES))


@routine
def _draw_middle(state: Episode, gates: Floats) -> None:
    """Draw the centre line: an oval with random waves on its radius, stretched to fill the field."""
    for gate in range(GATES):
        gates[gate, RADIUS] = 1
    for wave in WAVES:
        size = uniform(state, 0.1, 0.6) / wave
        phase = uniform(state, 0, math.tau)
        for gate in range(GATES):
            gates[gate, RADIUS] += F(size) * sin(F(wave * gate * math.tau / GATES + phase))
    start = uniform(state, 0, math.tau)
    turning = 1 if uniform(state, 0, 1) < 0.5 else -1
    for gate in range(GATES):
        angle = F(start + turning * gate * math.tau / GATES)
        radius = gates[gate, RADIUS]
        gates[gate, MIDDLE_X] = radius * cos(angle)
        gates[gate, MIDDLE_Y] = radius * sin(angle)
    for axis, extent in (MIDDLE_X, WIDTH), (MIDDLE_Y, HEIGHT):
        low = MISS
        high = -MISS
        for gate in range(GATES):
            low = min(low, gates[gate, axis])
            high = max(high, gates[gate, axis])
        for gate in range(GATES):
            gates[gate, axis] = 1.5 * HALF_WIDTH + (gates[gate, axis] - low) / (high - low) * (extent - 3 * HALF_WIDTH)


@routine
def lay_track(state: Episode, gates: Floats) -> float:
    """Fill `gates[gate, post]` with a track whose bends are all drivable, and return its length."""
    while True:
        _draw_middle(state, gates)
        length = 0.0
        drivable = True
        for gate in range(GATES):
            x = gates[gate, MIDDLE_X]
            y = gates[gate, MIDDLE_Y]
            before = after(gate, -1)
            following = after(gate, 1)
            in_x = x - gates[before, MIDDLE_X]
            in_y = y - gates[before, MIDDLE_Y]
            out_x = gates[following, MIDDLE_X] - x
            out_y = gates[following, MIDDLE_Y] - y
            in_length = sqrt(in_x * in_x + in_y * in_y)
            out_length = sqrt(out_x * out_x + out_y * out_y)
            chord = sqrt((in_x + out_x) ** 2 + (in_y + out_y) ** 2)
            # The radius of a bend is the product of its triangle's sides, over four times the triangle's area.
            drivable &= in_length * out_length * chord > 2 * abs(in_x * out_y - in_y * out_x) * SHARPEST
            length += out_length
            side_x = (in_y + out_y) / chord * HALF_WIDTH
            side_y = -(in_x + out_x) / chord * HALF_WIDTH
            gates[gate, LEFT_X] = x + side_x
            gates[gate, LEFT_Y] = y + side_y
            gates[gate, RIGHT_X] = x - side_x
            gates[gate, RIGHT_Y] = y - side_y
        if drivable:
            return length


@rule
def _side(gates: Floats, first: int, post: int, second: int, other: int, x: float, y: float) -> float:
    """Return a positive number if (x, y) is to the right of the line from a post of one gate to a post of another."""
    start_x = gates[np.uint64(first), post]
    start_y = gates[np.uint64(first), post + 1]
    line_x = gates[np.uint64(second), other] - start_x
    line_y = gates[np.uint64(second), other + 1] - start_y
    return F(line_x * (y - start_y) - line_y * (x - start_x))


@rule
def past(gates: Floats, gate: int, x: float, y: float) -> float:
    """Return a number that is positive if (x, y) is beyond a gate, and in proportion to the distance."""
    return _side(gates, gate, RIGHT_X, gate, LEFT_X, x, y)


@rule
def on_road(gates: Floats, gate: int, x: float, y: float) -> bool:
    """Return whether a point that lies between `gate` and the next is between the walls."""
    following = after(gate, 1)
    return (
        _side(gates, gate, LEFT_X, following, LEFT_X, x, y) > 0 > _side(gates, gate, RIGHT_X, following, RIGHT_X, x, y)
    )


@rule
def _goes_through(gates: Floats, gate: int, direction: int, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether a ray goes through a gate, forwards (1) or backwards (-1)."""
    posts = gates[np.uint64(gate)]
    left = dx * (posts[LEFT_Y] - y) - dy * (posts[LEFT_X] - x)
    right = dx * (posts[RIGHT_Y] - y) - dy * (posts[RIGHT_X] - x)
    return bool(left * F(direction) < 0 < right * F(direction))


@rule
def cast(gates: Floats, gate: int, x: float, y: float, dx: float, dy: float) -> float:
    """Return the distance to the wall, from a point between `gate` and the next. The ray walks from gate to gate."""
    while _goes_through(gates, after(gate, 1), 1, x, y, dx, dy):
        gate = after(gate, 1)
    while _goes_through(gates, gate, -1, x, y, dx, dy):
        gate = after(gate, -1)
    near = gates[np.uint64(gate)]
    far = gates[np.uint64(after(gate, 1))]
    left = ray_segment(x, y, dx, dy, near[LEFT_X], near[LEFT_Y], far[LEFT_X], far[LEFT_Y])
    right = ray_segment(x, y, dx, dy, near[RIGHT_X], near[RIGHT_Y], far[RIGHT_X], far[RIGHT_Y])
    return min(left, right)
