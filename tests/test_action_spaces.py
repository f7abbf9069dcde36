"""Whatever a network answers, the action belongs to the environment's space."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from evolve.arenas.environment.spaces import action_mapping, input_ports
from evolve.errors import InputError
from evolve.network.networks import make_scaling

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float16, np.float32, np.float64, np.longdouble]
SHAPES = array_shapes(min_dims=0, max_dims=2, max_side=3)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:evolve")


def values_of(dtype):
    if dtype is np.bool_:
        return st.booleans()
    if dtype in FLOATS:
        return st.floats(width=min(64, 8 * np.dtype(dtype).itemsize), allow_nan=False, allow_infinity=False)
    limits = np.iinfo(dtype)
    return st.sampled_from([limits.min, limits.max, limits.max - 1]) | st.integers(limits.min, limits.max)


@st.composite
def boxes(draw):
    dtype = draw(st.sampled_from([*INTEGERS, *FLOATS, np.bool_]))
    shape = draw(SHAPES)
    ends = np.sort(draw(arrays(dtype, (2, *shape), elements=values_of(dtype))), axis=0)
    lows = [ends[0, ...], -np.inf] if np.dtype(dtype).kind in "if" else [ends[0, ...]]
    highs = [ends[0, ...], ends[1, ...], np.inf] if np.dtype(dtype).kind in "if" else [ends[0, ...], ends[1, ...]]
    return spaces.Box(draw(st.sampled_from(lows)), draw(st.sampled_from(highs)), shape, dtype)


@st.composite
def choices(draw):
    dtype = draw(st.sampled_from(INTEGERS))
    starts = st.integers(np.iinfo(dtype).min, np.iinfo(dtype).max - 100)
    if draw(st.booleans()):
        return spaces.Discrete(draw(st.integers(1, 100)), start=draw(starts), dtype=dtype)
    shape = draw(array_shapes(max_dims=2, max_side=3))
    sizes = draw(arrays(dtype, shape, elements=st.integers(1, 100)))
    return spaces.MultiDiscrete(sizes, dtype, start=draw(arrays(dtype, shape, elements=starts)))


@settings(max_examples=400)
@given(boxes() | choices() | array_shapes(max_side=3).map(spaces.MultiBinary), st.data())
def test_any_outputs_give_an_action_of_the_spaces_dtype_shape_and_bounds(space, data):
    ports, decode = action_mapping(space, one_output=False)
    outputs = data.draw(arrays(np.float32, len(ports), elements=st.floats(width=32)))
    action = decode(outputs, int(outputs.argmax()))
    assert space.contains(action)
    assert np.asarray(action).dtype == space.dtype
    assert np.shape(action) == space.shape
    assert np.isfinite(action).all()
    assert not np.shares_memory(action, outputs)
    scaling = make_scaling([], [port[1:] for port in ports], (-1, 1))
    assert np.isfinite([scaling["gain"], scaling["offset"]]).all()


@pytest.mark.parametrize(
    ("space", "bounds"),
    [
        (spaces.Box(0, np.inf, (1,), np.int64), (0, None)),
        (spaces.Box(-np.inf, np.inf, (1,), np.int8), (None, None)),
        (spaces.Box(-(2**31), 2**31 - 1, (1,), np.int32), (None, None)),
        (spaces.Box(0, 2**64 - 1, (1,), np.uint64), (0, None)),
        (spaces.Box(0, 255, (1,), np.uint8), (0, 255)),
        (spaces.Box(-np.inf, 5, (1,), np.float16), (None, 5)),
    ],
)
def test_an_open_bound_is_not_scaled_to(space, bounds):
    (port,), decode = action_mapping(space, one_output=False)
    assert (port.low, port.high) == bounds
    assert decode(np.float32([3]), 0) == 3


def test_a_box_of_booleans_can_be_false():
    _, decode = action_mapping(spaces.Box(0, 1, (2,), np.bool_), one_output=False)
    assert decode(np.float32([0.2, 0.8]), 1).tolist() == [False, True]


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(2**32),
        spaces.MultiDiscrete([2**62] * 4 + [3]),
        spaces.MultiBinary(2**40),
        spaces.MultiBinary([2**32, 2**32]),
        spaces.Box(0, 1, (300, 300)),
    ],
)
def test_a_huge_space_is_refused_with_the_limit(space):
    with pytest.raises(InputError, match="from 1 to 2,048"):
        action_mapping(space, one_output=False)
    for whole in space, spaces.Dict(part=space), spaces.Tuple([spaces.Discrete(2), space]), spaces.OneOf([space]):
        with pytest.raises(InputError, match="from 1 to 20,000"):
            input_ports(whole)
