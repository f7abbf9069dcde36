"""Turning Gymnasium's observations into a network's inputs, and its outputs into actions."""

import math
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from evolve.errors import InputError
from evolve.game import Floats, Port
from evolve.settings import MAX_INPUTS, MAX_NODES

THRESHOLD = 0.5
OPEN_BOUND = 1e30  # A float bound of this size stands for no bound.

Decoder = Callable[[Floats, int], Any]
"""Makes an action from a view of the outputs, which it must not keep, and the index of the largest."""


class ActionMapping(NamedTuple):
    """The outputs that a network needs for an action space, and the function that makes an action of them."""

    ports: tuple[Port, ...]
    decode: Decoder


def _flat_size(space: spaces.Space[Any]) -> int:
    """Like `spaces.flatdim`, whose fixed-width sums and products overflow for a huge space."""
    if isinstance(space, spaces.Dict | spaces.Tuple | spaces.OneOf):
        parts = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        sizes = [_flat_size(part) for part in parts]
        return 1 + max(sizes) if isinstance(space, spaces.OneOf) else sum(sizes)
    if isinstance(space, spaces.MultiDiscrete):
        return sum(space.nvec.ravel().tolist())
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return math.prod(map(int, space.shape))
    return int(spaces.flatdim(space))


def input_ports(space: spaces.Space[Any]) -> tuple[Port, ...]:
    """An input for each number of the flat observation. Those of a Dict are named after its keys."""
    if not isinstance(space, spaces.Space) or not space.is_np_flattenable:
        raise InputError(f"The observation space must flatten to a fixed size, and {space!s:.300} does not.")
    size = _flat_size(space)
    if not 0 < size <= MAX_INPUTS:
        raise InputError(f"The observation has {size:,} numbers, and a network takes from 1 to {MAX_INPUTS:,}.")
    if not isinstance(space, spaces.Dict):
        return tuple(Port(f"input {n}") for n in range(size))
    names = []
    for key, part in space.items():
        part_size = _flat_size(part)
        names += [str(key)] if part_size == 1 else [f"{key} {n}" for n in range(part_size)]
    return tuple(Port(name) for name in names)


def flattener(space: spaces.Space[Any]) -> Callable[[Any], Any]:
    """A function from an observation to a flat array."""
    is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
    return np.asarray if is_flat else partial(spaces.flatten, space)


def action_mapping(space: spaces.Space[Any], one_output: bool) -> ActionMapping:
    """Whatever the outputs are, the action has the space's dtype and shape, and lies within its bounds."""
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary | spaces.Box):
        raise InputError(f"The action space must be Discrete, MultiDiscrete, MultiBinary or Box, not {space!s:.300}.")
    if one_output and not (isinstance(space, spaces.Discrete) and space.n == 2):
        raise InputError(f"options.one_output needs a choice between two actions, and this game has {space!s:.300}.")
    size = _flat_size(space)
    if not 0 < size <= MAX_NODES:
        raise InputError(f"The action space needs {size:,} outputs, and a network has from 1 to {MAX_NODES:,}.")
    if isinstance(space, spaces.Discrete):
        return _one_choice(space, one_output)
    if isinstance(space, spaces.MultiDiscrete):
        return _several_choices(space)
    if isinstance(space, spaces.MultiBinary):
        ports = tuple(Port(f"button {n}", 0, 1) for n in range(size))
        return ActionMapping(ports, lambda outputs, _: _shaped(outputs > THRESHOLD, space))
    decode = _float_decoder(space) if space.low.dtype.kind == "f" else _integer_decoder(space)
    return ActionMapping(_box_ports(space), decode)


def _one_choice(space: spaces.Discrete[Any], one_output: bool) -> ActionMapping:
    numbers = range(int(space.start), int(space.start) + int(space.n))
    choices = list(numbers if space.dtype == np.int64 else np.array(numbers, space.dtype))
    if one_output:
        first, second = choices
        return ActionMapping((Port("action", 0, 1),), lambda outputs, _: second if outputs[0] > THRESHOLD else first)
    ports = tuple(Port(f"action {number}") for number in numbers)
    return ActionMapping(ports, lambda _, largest: choices[largest])


def _several_choices(space: spaces.MultiDiscrete) -> ActionMapping:
    sizes = space.nvec.ravel().tolist()
    ports = tuple(Port(f"choice {group}: {n}") for group, size in enumerate(sizes) for n in range(size))
    groups = [slice(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]
    starts = space.start.ravel().tolist()

    def decode(outputs: Floats, largest: int) -> Any:
        picks = [start + int(outputs[group].argmax()) for start, group in zip(starts, groups, strict=True)]
        return _shaped(picks, space)

    return ActionMapping(ports, decode)


def _box_ports(space: spaces.Box) -> tuple[Port, ...]:
    lows = _finite_bounds(space.low, space.bounded_below)
    highs = _finite_bounds(space.high, space.bounded_above)
    return tuple(Port(f"action {n}", low, high) for n, (low, high) in enumerate(zip(lows, highs, strict=True)))


def _finite_bounds(bounds: Any, bounded: Any) -> list[float | None]:
    """The bounds, with None for each that is infinite, a vast float, or the end of a wide integer type."""
    is_wide_integer = bounds.dtype.kind in "iu" and bounds.dtype.itemsize >= 4
    largest = np.iinfo(bounds.dtype).max if is_wide_integer else OPEN_BOUND
    values = bounds.astype(np.float64) if bounds.dtype.kind in "fb" else bounds
    pairs = zip(values.ravel().tolist(), np.ravel(bounded).tolist(), strict=True)
    return [bound if is_bounded and abs(bound) < largest else None for bound, is_bounded in pairs]


def _float_decoder(space: Any) -> Decoder:
    """Unlike `clip`, `fmax` and `fmin` also replace a NaN."""
    largest = np.finfo(space.low.dtype).max
    low = np.maximum(space.low.ravel(), -largest)
    high = np.minimum(space.high.ravel(), largest)
    dtype = space.dtype
    shape = space.shape
    return lambda outputs, _: np.fmin(np.fmax(outputs, low), high).astype(dtype, copy=False).reshape(shape)


def _integer_decoder(space: Any) -> Decoder:
    """Outputs are clamped to the dtype before the cast, which would wrap, and to the bounds after it."""
    limits = np.iinfo(np.uint8 if space.dtype == np.bool_ else space.low.dtype)
    least = float(limits.min)
    most = np.floor(np.nextafter(float(limits.max + 1), 0))
    low = space.low.ravel()
    high = space.high.ravel()

    def decode(outputs: Floats, largest: int) -> Any:
        whole = np.fmin(np.fmax(np.rint(outputs, dtype=np.float64), least), most).astype(space.dtype)
        return np.minimum(np.maximum(whole, low), high).reshape(space.shape)

    return decode


def _shaped(values: Any, space: spaces.Space[Any]) -> Any:
    return np.array(values, space.dtype).reshape(space.shape or ())
