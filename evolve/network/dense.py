"""The fully connected topology that the fixed-network algorithms share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evolve.network.form import NODE, SPAN, Networks, Records
from evolve.network.kinds import ACTIVATIONS, Activation


def dense(
    inputs: int, hidden: Sequence[int], scaling: Records, activations: tuple[Activation, Activation], recurrent: bool
) -> Networks:
    """A layered network whose parameters are zero, with one activation for hidden nodes and one for outputs.

    If it is recurrent, each hidden layer also reads its own last values; with no hidden layer, the outputs do.
    """
    layers = [*hidden, len(scaling) - inputs]
    total = sum(layers)
    nodes, sources = np.zeros(total, NODE), []
    below, first, edges = np.arange(inputs), 0, 0
    for depth, size in enumerate(layers):
        own = inputs + first + np.arange(size)
        loops = recurrent and (depth < len(hidden) or not hidden)
        reads = np.concatenate([below, own + total]) if loops else below
        sources.append(np.tile(reads, size))
        layer = nodes[first : first + size]
        layer["end"] = edges + len(reads) * np.arange(1, size + 1)
        layer["activation"] = ACTIVATIONS.index(activations[depth == len(hidden)])
        below, first, edges = own, first + size, edges + len(reads) * size
    nodes["response"] = 1
    spans, parameters = np.array([(0, 0, 0, total, edges)], SPAN), np.zeros(edges + total, np.float32)
    return Networks(spans, nodes, np.concatenate(sources).astype(np.int32), parameters, scaling, inputs, recurrent)


def dense_edges(inputs: int, hidden: Sequence[int], outputs: int, recurrent: bool) -> int:
    """How many edges `dense` would make, without making them."""
    sizes = [inputs, *hidden, outputs]
    loops = sum(size * size for size in hidden or [outputs]) if recurrent else 0
    return loops + sum(a * b for a, b in pairwise(sizes))


def parameter_scales(network: Networks) -> NDArray[np.float32]:
    """For each parameter, 1 / sqrt(the number of parameters of its node): the size that keeps a sum near 1."""
    fan_in = np.diff(network.nodes["end"], prepend=0)
    scales = 1 / np.sqrt(fan_in + 1)
    return np.concatenate([np.repeat(scales, fan_in), scales]).astype(np.float32)
