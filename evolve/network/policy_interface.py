"""All that the lock-step and replay kernels may ask of a policy, however it lays out its networks.

A policy holds a network in each of LANES lanes, and answers the queries of all those lanes in one pass. It is a named
tuple of buffers, with a field `ports`. Each operation below is looked up by the type of that tuple while a kernel is
being compiled, so a call costs the same as a direct one.

To add a kind of policy, write its operations as compiled functions, list them in `IMPLEMENTATIONS`, and let
`make_policies` choose it. The list is complete on import, so that cached kernels are rebuilt when any of it changes.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from evolve.compiled.internals import NO_RUNTIME
from evolve.compiled.jit import Function
from evolve.network import packing, tile, tile_policy
from evolve.network.networks import Networks
from evolve.network.tile import Rows, Tile


class LanePolicy(Protocol):
    """The buffers of any kind of policy."""

    @property
    def ports(self) -> Rows:
        """[port, lane]: the inputs, which the game writes, and then the outputs, which it reads."""


class Implementation(NamedTuple):
    """One kind of policy's function for each of the operations of the same names."""

    load_lanes: Callable[..., None]
    swap_network: Callable[..., bool]
    move_lane: Callable[..., None]
    clear_memory: Callable[..., None]
    recall: Callable[..., None]
    remember: Callable[..., None]
    forward: Callable[..., None]
    copy_values: Callable[..., None]


IMPLEMENTATIONS: dict[type, Implementation] = {
    Tile: Implementation(
        load_lanes=packing.pack,
        swap_network=packing.swap_network,
        move_lane=tile.move_lane,
        clear_memory=tile.clear_memory,
        recall=tile.recall,
        remember=tile.remember,
        forward=tile_policy.forward,
        copy_values=tile.copy_values,
    ),
}


def make_policies(networks: Networks, seats: int, previous: Sequence[Any]) -> list[LanePolicy]:
    """Policies of the kind that suits `networks`, each with room for any LANES of them.

    Args:
        networks: The networks that will be loaded.
        seats: How many separate memories each lane needs.
        previous: An entry for each policy that is wanted: an earlier policy whose buffers may be reused, or None.
    """
    return list(tile_policy.make_tiles(networks, seats, previous))


def _operation(inline: bool = True) -> Callable[[Function], Function]:
    """Make compiled calls of a function go to the implementation of that name, for its first argument's type."""

    def declare(function: Function) -> Function:
        name = function.__name__

        def choose(policy: Any, *arguments: Any) -> Any:
            return getattr(IMPLEMENTATIONS[policy.instance_class], name)

        overload(function, jit_options={"forceinline": inline, **NO_RUNTIME}, strict=False)(choose)
        return function

    return declare


@_operation(inline=False)
def load_lanes(policy: LanePolicy, networks: Networks, indices: NDArray[np.int64], count: int) -> None:
    """Put network `indices[lane]` in each of the first `count` lanes. Every lane keeps its memory."""
    raise NotImplementedError


@_operation()
def swap_network(policy: LanePolicy, networks: Networks, index: int, lane: int) -> bool:
    """Put network `index` in one lane. Return False if only `load_lanes` can, which leaves that lane unusable."""
    raise NotImplementedError


@_operation()
def move_lane(policy: LanePolicy, source: int, target: int) -> None:
    """Copy a lane's network and memory to another lane. Its ports need not be copied."""
    raise NotImplementedError


@_operation()
def clear_memory(policy: LanePolicy, lane: int) -> None:
    """Forget a lane's past, in every seat, for a new episode. This may come before its network is loaded."""
    raise NotImplementedError


@_operation()
def recall(policy: LanePolicy, lane: int, seat: int) -> None:
    """Let a lane's next pass read what was remembered for `seat`. Without this, a pass reads the lane's last pass."""
    raise NotImplementedError


@_operation()
def remember(policy: LanePolicy, lane: int, seat: int) -> None:
    """Keep a lane's last pass as the memory of `seat`."""
    raise NotImplementedError


@_operation()
def forward(policy: LanePolicy, spilled: int, count: int) -> None:
    """Compute the outputs in `policy.ports` from its inputs, in at least the first `count` lanes.

    `spilled` is `spill(policy)`, which a kernel takes once. With it, the pass can be compiled apart from the kernels.
    """
    raise NotImplementedError


@_operation()
def copy_values(policy: LanePolicy, lane: int, values: NDArray[np.float32]) -> None:
    """Fill `values` with the scaled inputs and then the nodes of a lane's network, as of its last pass."""
    raise NotImplementedError
