"""Where a network's nodes and edges go in a picture. The window and the plots both draw from this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.network.form import Networks

DRAWN_EDGES = 500


class Edge(NamedTuple):
    """`strength` is the weight over the largest weight, with its sign."""

    path: NDArray[np.float64]
    strength: float
    delayed: bool


class Graph(NamedTuple):
    """Coordinates run from 0 to 1, inputs on the left. Points are the inputs and then the nodes."""

    points: NDArray[np.float64]
    crowding: NDArray[np.int64]
    """How many points share each point's column."""
    edges: list[Edge]
    """The strongest, weakest first."""
    influence: NDArray[np.float64]
    """The total size of the weights that leave each input."""


def lay_out(network: Networks) -> Graph:
    inputs, count = network.inputs, len(network.nodes)
    targets = inputs + np.repeat(np.arange(count), np.diff(network.nodes["end"], prepend=0))
    delayed = network.sources >= inputs + count
    sources, weights = network.sources - count * delayed, network.parameters[: len(targets)]
    depth = np.zeros(inputs + count, np.int64)
    for node in range(inputs, inputs + count):
        depth[node] = 1 + depth[sources[(targets == node) & ~delayed]].max(initial=0)
    depth[-network.outputs :] = depth[: -network.outputs].max() + 1
    points, crowding = np.zeros((len(depth), 2)), np.bincount(depth)[depth]
    for column in range(depth[-1] + 1):
        members = np.flatnonzero(depth == column)
        stagger = 0.22 * (-1) ** column * (0 < column < depth[-1] and len(members) < 4)  # keeps chains off one line
        points[members, 0], points[members, 1] = (
            column / depth[-1],
            (np.arange(len(members)) + 0.5 + stagger) / len(members),
        )
    largest = float(np.abs(weights).max(initial=1e-9))
    edges = [
        Edge(
            _path(points[sources[edge]], points[targets[edge]], delayed[edge]),
            float(weights[edge]) / largest,
            delayed[edge],
        )
        for edge in np.argsort(np.abs(weights))[-DRAWN_EDGES:]
    ]
    return Graph(points, crowding, edges, np.bincount(sources, np.abs(weights), inputs)[:inputs].astype(np.float64))


def _path(start: NDArray[np.float64], end: NDArray[np.float64], delayed: bool) -> NDArray[np.float64]:
    """A Bezier curve. One that reads the last tick arches over, and is a loop if it ends where it starts."""
    reach = np.array([0.07, -0.16]) if delayed else np.array([(end[0] - start[0]) / 2, 0])
    controls = np.array([start, start + reach, end + reach * (-1, 1), end])
    t = np.linspace(0, 1, 21)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls


def labelled_inputs(graph: Graph, lines: float) -> list[int]:
    """The inputs to name when there is height for only this many lines of text: the most influential that fit."""
    count, chosen = len(graph.influence), list[int]()
    for index in np.argsort(-graph.influence, kind="stable").tolist():
        if all(abs(index - other) >= count / lines for other in chosen):
            chosen.append(index)
    return chosen
