"""The fully connected topology that the fixed-network algorithms share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evolve.network.kinds import ACTIVATIONS, Activation
from evolve.network.networks import NODE, Networks, Records, single_network


def dense(
    inputs: int, hidden: Sequence[int], scaling: Records, activations: tuple[Activation, Activation], recurrent: bool
) -> Networks:
    """A layered network whose parameters are zero.

    Args:
        inputs: The number of inputs.
        hidden: The size of each hidden layer.
        scaling: A row for each input and then each output, which sets the number of outputs.
        activations: The activation of the hidden nodes, and that of the outputs.
        recurrent: Whether each hidden layer also reads its own last values. With no hidden layer, the outputs do.
    """
    hidden_activation, output_activation = activations
    layer_sizes = [*hidden, len(scaling) - inputs]
    nodes = np.zeros(sum(layer_sizes), NODE)
    nodes["response"] = 1
    sources = []
    layer_below = np.arange(inputs)
    first_node = 0
    edges = 0
    for depth, size in enumerate(layer_sizes):
        is_hidden = depth < len(hidden)
        this_layer = inputs + first_node + np.arange(size)
        reads = layer_below
        if recurrent and (is_hidden or not hidden):
            on_last_tick = this_layer + len(nodes)
            reads = np.concatenate([layer_below, on_last_tick])
        sources.append(np.tile(reads, size))
        layer = nodes[first_node : first_node + size]
        layer["end"] = edges + len(reads) * np.arange(1, size + 1)
        layer["activation"] = ACTIVATIONS.index(hidden_activation if is_hidden else output_activation)
        layer_below = this_layer
        first_node += size
        edges += len(reads) * size
    return single_network(
        nodes=nodes,
        sources=np.concatenate(sources).astype(np.int32),
        parameters=np.zeros(edges + len(nodes), np.float32),
        scaling=scaling,
        inputs=inputs,
        recurrent=recurrent,
    )


def dense_edges(inputs: int, hidden: Sequence[int], outputs: int, recurrent: bool) -> int:
    """How many edges `dense` would make, without making them."""
    sizes = [inputs, *hidden, outputs]
    loops = sum(size * size for size in hidden or [outputs]) if recurrent else 0
    return loops + sum(below * above for below, above in pairwise(sizes))


def parameter_scales(network: Networks) -> NDArray[np.float32]:
    """For each parameter, 1 / sqrt(the number of parameters of its node): the size that keeps a sum near 1."""
    fan_in = np.diff(network.nodes["end"], prepend=0)
    scales = 1 / np.sqrt(fan_in + 1)
    return np.concatenate([np.repeat(scales, fan_in), scales]).astype(np.float32)
