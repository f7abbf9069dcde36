"""Where a network's nodes and edges go in a picture. The window and the plots both draw from this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.network.networks import Networks

DRAWN_EDGES = 500  # only the strongest are drawn


class Edge(NamedTuple):
    """A link to draw. `strength` is its weight over the largest, and a `delayed` one reads the last tick's value."""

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
    """Arrange one network in columns, with each node to the right of those that it reads."""
    inputs = network.inputs
    nodes = len(network.nodes)
    edges_per_node = np.diff(network.nodes["end"], prepend=0)
    targets = inputs + np.repeat(np.arange(nodes), edges_per_node)
    delayed = network.sources >= inputs + nodes
    sources = np.where(delayed, network.sources - nodes, network.sources)
    weights = network.parameters[: len(targets)]

    columns = np.zeros(inputs + nodes, np.int64)
    for node in range(inputs, inputs + nodes):
        reads = sources[(targets == node) & ~delayed]
        columns[node] = 1 + columns[reads].max(initial=0)
    columns[-network.outputs :] = columns[: -network.outputs].max() + 1
    points = _spread(columns)

    largest = float(np.abs(weights).max(initial=1e-9))
    edges = []
    for edge in np.argsort(np.abs(weights))[-DRAWN_EDGES:]:
        path = _path(points[sources[edge]], points[targets[edge]], delayed[edge])
        edges.append(Edge(path, float(weights[edge]) / largest, delayed[edge]))

    crowding = np.bincount(columns)[columns]
    influence = np.bincount(sources, np.abs(weights), inputs)[:inputs].astype(np.float64)
    return Graph(points, crowding, edges, influence)


def _spread(columns: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return a point for each input and node, evenly spaced within its column."""
    points = np.zeros((len(columns), 2))
    last = columns[-1]
    for column in range(last + 1):
        members = np.flatnonzero(columns == column)
        stagger = 0.0
        if 0 < column < last and len(members) < 4:  # keeps a chain of nodes off one straight line
            stagger = -0.22 if column % 2 else 0.22
        points[members, 0] = column / last
        points[members, 1] = (np.arange(len(members)) + 0.5 + stagger) / len(members)
    return points


def _path(start: NDArray[np.float64], end: NDArray[np.float64], delayed: bool) -> NDArray[np.float64]:
    """Return a cubic Bezier curve. A delayed edge arches over, and is a loop if it ends where it starts."""
    reach = np.array([0.07, -0.16]) if delayed else np.array([(end[0] - start[0]) / 2, 0])
    controls = np.array([start, start + reach, end + reach * (-1, 1), end])
    t = np.linspace(0, 1, 21)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls


def labelled_inputs(graph: Graph, lines: float) -> list[int]:
    """Return the inputs to name when there is height for only `lines` lines of text: the most influential that fit."""
    count = len(graph.influence)
    chosen: list[int] = []
    for index in np.argsort(-graph.influence, kind="stable").tolist():
        if all(abs(index - other) >= count / lines for other in chosen):
            chosen.append(index)
    return chosen
