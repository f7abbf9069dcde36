import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.compiled.jit import kernel
from evolve.game import HALF, X, Y, eight_way, gap, slide

SOLID = np.pad(np.zeros((8, 8), np.uint8), 1, constant_values=1)
SOLID[4:6, 5] = 1
ROCKS = [np.float32([10 * column + 5, 10 * row + 5, 5]) for row, column in np.argwhere(SOLID)]


@kernel
def slid(solid, bodies, dx, dy):
    slide(solid, np.float32(10), bodies, 0, dx, dy)


def overlap(one, other):
    return min(one[HALF] + other[HALF] - abs(one[axis] - other[axis]) for axis in (X, Y))


@given(st.lists(st.tuples(st.floats(-30, 30), st.floats(-30, 30)), max_size=60), st.floats(1, 9))
def test_a_body_never_enters_a_wall_or_another_body(moves, half):
    bodies = np.float32([[25, 25, half], [30, 60, 7], [70, 25, 0]])
    for move in moves:
        slid(SOLID, bodies, *move)
        assert max(overlap(bodies[0], other) for other in [*ROCKS, bodies[1]]) < 0.02


def test_a_body_slides_up_to_an_obstacle_and_along_it():
    bodies = np.float32([[43, 45, 4], [46, 80, 4]])
    slid(SOLID, bodies, 9.0, 3.0)
    assert bodies[0].tolist() == [46, 48, 4]
    for _ in range(5):
        slid(SOLID, bodies, 0.0, 9.0)
    assert (bodies[0, Y], gap(*bodies)) == (72, 0)


def test_distances_are_edge_to_edge_and_directions_are_eight():
    assert gap(np.float32([0, 0, 5]), np.float32([13, 14, 5])) == 5
    turns = np.linspace(0, 2 * np.pi, 100)
    snapped = np.array([eight_way(np.cos(turn), np.sin(turn)) for turn in turns])
    assert len(np.unique(snapped, axis=0)) == 8
    assert np.hypot(*snapped.T) == pytest.approx(1)
    assert (snapped[:, 0] * np.cos(turns) + snapped[:, 1] * np.sin(turns) >= np.cos(np.pi / 8) - 1e-6).all()
    assert eight_way(0.0, 0.0) == (0, 0)
