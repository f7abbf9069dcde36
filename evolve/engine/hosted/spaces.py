"""Between Gymnasium's spaces and a network's inputs and outputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from evolve.errors import InputError
from evolve.game import Floats, Port
from evolve.settings import MAX_INPUTS

THRESHOLD = 0.5

Decoder = Callable[[Floats, int], Any]
"""Takes a view of the outputs, which it must not keep, and the index of the largest."""


def input_ports(space: spaces.Space[Any]) -> tuple[Port, ...]:
    if not isinstance(space, spaces.Space) or not space.is_np_flattenable:
        raise InputError(f"The observation space must flatten to a fixed size, and {space} does not.")
    if not 0 < (size := spaces.flatdim(space)) <= MAX_INPUTS:
        raise InputError(f"The observation has {size:,} numbers, and a network takes from 1 to {MAX_INPUTS:,}.")
    if isinstance(space, spaces.Dict):
        sizes = {key: spaces.flatdim(part) for key, part in space.items()}
        return tuple(Port(f"{key} {n}" if size > 1 else key) for key, size in sizes.items() for n in range(size))
    return tuple(Port(f"input {n}") for n in range(size))


def flattener(space: spaces.Space[Any]) -> Callable[[Any], Any]:
    """A function from an observation to a flat array."""
    flat = isinstance(space, spaces.Box) and len(space.shape) == 1
    return np.asarray if flat else partial(spaces.flatten, space)


def actions(space: spaces.Space[Any], one_output: bool) -> tuple[tuple[Port, ...], Decoder]:
    """The outputs for an action space, and the function that makes an action of them."""
    if one_output and not (isinstance(space, spaces.Discrete) and space.n == 2):
        raise InputError(f"options.one_output needs a choice between two actions, and this game has {space}.")
    if isinstance(space, spaces.Discrete):
        first = int(space.start)
        if one_output:
            return (Port("action", 0, 1),), lambda outputs, _: first + int(outputs[0] > THRESHOLD)
        return tuple(Port(f"action {first + n}") for n in range(space.n)), lambda _, largest: first + largest
    if isinstance(space, spaces.MultiDiscrete):
        sizes = space.nvec.ravel()
        ports = tuple(Port(f"choice {group}: {n}") for group, size in enumerate(sizes) for n in range(size))
        groups = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        return ports, lambda outputs, _: space.start + _shaped([outputs[group].argmax() for group in groups], space)
    if isinstance(space, spaces.MultiBinary):
        ports = tuple(Port(f"button {n}", 0, 1) for n in range(spaces.flatdim(space)))
        return ports, lambda outputs, _: _shaped(outputs > THRESHOLD, space)
    if isinstance(space, spaces.Box):
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        ports = tuple(
            Port(f"action {n}", *(end if abs(end) < 1e30 else None for end in ends)) for n, ends in enumerate(bounds)
        )
        if space.dtype == np.float32:
            return ports, lambda outputs, _: outputs.copy().reshape(space.shape)
        settle = np.rint if np.issubdtype(space.dtype, np.integer) else np.asarray
        return ports, lambda outputs, _: _shaped(settle(outputs), space).clip(space.low, space.high)
    raise InputError(f"The action space must be Discrete, MultiDiscrete, MultiBinary or Box, not {space}.")


def _shaped(values: Any, space: spaces.Space[Any]) -> Any:
    return np.array(values, space.dtype).reshape(space.shape or ())
