"""Tracks that come from the seed: a ring of gates, each a left and a right post."""

import math

import numpy as np

from evolve.game import MISS, Episode, F, Floats, cos, ray_segment, routine, rule, sin, sqrt, uniform

WIDTH, HEIGHT = 1200, 798
GATES, HALF_WIDTH = 96, 40.0
LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, MIDDLE_X, MIDDLE_Y, POSTS = range(7)
WAVES = (2, 3, 4, 5)
SHARPEST = 1.25 * HALF_WIDTH  # the least radius of the centre line


@rule
def after(gate: int, direction: int) -> int:
    gate += direction
    return gate + GATES * (int(gate < 0) - int(gate >= GATES))


@routine
def _draw_middle(state: Episode, gates: Floats) -> None:
    """An oval with random waves on its radius, stretched to fill the field."""
    for gate in range(GATES):
        gates[gate, LEFT_X] = 1
    for wave in WAVES:
        size, phase = uniform(state, 0.1, 0.6) / wave, uniform(state, 0, math.tau)
        for gate in range(GATES):
            gates[gate, LEFT_X] += F(size) * sin(F(wave * gate * math.tau / GATES + phase))
    start, turning = uniform(state, 0, math.tau), 1 if uniform(state, 0, 1) < 0.5 else -1
    for gate in range(GATES):
        angle, radius = F(start + turning * gate * math.tau / GATES), gates[gate, LEFT_X]
        gates[gate, MIDDLE_X], gates[gate, MIDDLE_Y] = radius * cos(angle), radius * sin(angle)
    for axis, extent in (MIDDLE_X, WIDTH), (MIDDLE_Y, HEIGHT):
        low, high = MISS, -MISS
        for gate in range(GATES):
            low, high = min(low, gates[gate, axis]), max(high, gates[gate, axis])
        for gate in range(GATES):
            gates[gate, axis] = 1.5 * HALF_WIDTH + (gates[gate, axis] - low) / (high - low) * (extent - 3 * HALF_WIDTH)


@routine
def lay_track(state: Episode, gates: Floats) -> float:
    """Fill `gates[gate, post]` with a track whose bends are all drivable, and return its length."""
    while True:
        _draw_middle(state, gates)
        length, drivable = 0.0, True
        for gate in range(GATES):
            x, y, before, following = gates[gate, MIDDLE_X], gates[gate, MIDDLE_Y], after(gate, -1), after(gate, 1)
            ax, ay = x - gates[before, MIDDLE_X], y - gates[before, MIDDLE_Y]
            bx, by = gates[following, MIDDLE_X] - x, gates[following, MIDDLE_Y] - y
            a, b, chord = sqrt(ax * ax + ay * ay), sqrt(bx * bx + by * by), sqrt((ax + bx) ** 2 + (ay + by) ** 2)
            drivable &= a * b * chord > 2 * abs(ax * by - ay * bx) * SHARPEST
            side_x, side_y, length = (ay + by) / chord * HALF_WIDTH, -(ax + bx) / chord * HALF_WIDTH, length + b
            gates[gate, LEFT_X], gates[gate, LEFT_Y] = x + side_x, y + side_y
            gates[gate, RIGHT_X], gates[gate, RIGHT_Y] = x - side_x, y - side_y
        if drivable:
            return length


@rule
def _side(gates: Floats, first: int, post: int, second: int, other: int, x: float, y: float) -> float:
    """Positive if (x, y) is to the right of the line from one post to another."""
    ax, ay = gates[np.uint64(first), post], gates[np.uint64(first), post + 1]
    return F((gates[np.uint64(second), other] - ax) * (y - ay) - (gates[np.uint64(second), other + 1] - ay) * (x - ax))


@rule
def past(gates: Floats, gate: int, x: float, y: float) -> float:
    """Positive beyond a gate, in proportion to the distance."""
    return _side(gates, gate, RIGHT_X, gate, LEFT_X, x, y)


@rule
def on_road(gates: Floats, gate: int, x: float, y: float) -> bool:
    """For a point between `gate` and the next."""
    following = after(gate, 1)
    return (
        _side(gates, gate, LEFT_X, following, LEFT_X, x, y) > 0 > _side(gates, gate, RIGHT_X, following, RIGHT_X, x, y)
    )


@rule
def _threads(gates: Floats, gate: int, direction: int, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether a ray goes through a gate, forwards (1) or backwards (-1)."""
    posts = gates[np.uint64(gate)]
    left, right = (
        dx * (posts[LEFT_Y] - y) - dy * (posts[LEFT_X] - x),
        dx * (posts[RIGHT_Y] - y) - dy * (posts[RIGHT_X] - x),
    )
    return bool(left * F(direction) < 0 < right * F(direction))


@rule
def cast(gates: Floats, gate: int, x: float, y: float, dx: float, dy: float) -> float:
    """The distance to the wall, from a point between `gate` and the next. The ray walks from gate to gate."""
    while _threads(gates, after(gate, 1), 1, x, y, dx, dy):
        gate = after(gate, 1)
    while _threads(gates, gate, -1, x, y, dx, dy):
        gate = after(gate, -1)
    a, b = gates[np.uint64(gate)], gates[np.uint64(after(gate, 1))]
    left = ray_segment(x, y, dx, dy, a[LEFT_X], a[LEFT_Y], b[LEFT_X], b[LEFT_Y])
    return min(left, ray_segment(x, y, dx, dy, a[RIGHT_X], a[RIGHT_Y], b[RIGHT_X], b[RIGHT_Y]))
