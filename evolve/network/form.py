"""Any number of networks in flat arrays.

A network has `inputs` inputs and N nodes in the order in which they are computed; the last nodes are its outputs.
A node is `activation(bias + response * aggregation(weight * source))`. An edge's source is numbered

    0 .. inputs - 1          an input
    inputs + j               node j, on this tick (an earlier node)
    inputs + N + j           node j, on the last tick

and each node's edges are sorted by source, which fixes the order of its sum.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.errors import DamagedError

Records = NDArray[Any]

SPAN = np.dtype([("node", "i8"), ("edge", "i8"), ("parameter", "i8"), ("nodes", "i4"), ("edges", "i4")], align=True)
"""Where one network starts in each array, and its size. Networks of one topology share `node` and `edge`."""
NODE = np.dtype([("end", "i4"), ("response", "f4"), ("activation", "u2"), ("aggregation", "u2")], align=True)
"""`end` counts the network's edges up to and including this node's."""
SCALING = np.dtype([("gain", "f4"), ("offset", "f4"), ("low", "f4"), ("high", "f4")], align=True)
"""An input or output passes through `clamp(gain * value + offset, low, high)`."""

UNBOUNDED = 1e30


class Networks(NamedTuple):
    """A batch of networks for one game."""

    spans: Records
    nodes: Records
    sources: NDArray[np.int32]
    parameters: NDArray[np.float32]
    """For each network, its edges' weights and then its nodes' biases."""
    scaling: Records
    """One row for each input, then one for each output."""
    inputs: int
    recurrent: bool
    """False only if no edge reads the last tick."""

    @property
    def size(self) -> int:
        return len(self.spans)

    @property
    def outputs(self) -> int:
        return len(self.scaling) - self.inputs

    @property
    def uniform(self) -> bool:
        """Whether all share one topology."""
        return bool(self.spans[0].item()[3:] == (len(self.nodes), len(self.sources)))

    def single(self, index: int) -> "Networks":
        """A copy of one network, which owns its arrays."""
        node, edge, parameter, nodes, edges = self.spans[index].item()
        return self._replace(
            spans=np.array([(0, 0, 0, nodes, edges)], SPAN),
            nodes=self.nodes[node : node + nodes].copy(),
            sources=self.sources[edge : edge + edges].copy(),
            parameters=self.parameters[parameter : parameter + edges + nodes].copy(),
        )

    def part(self, begin: int, end: int) -> "Networks":
        """Some of the networks, as views of only the arrays' parts that they use."""
        spans = self.spans[begin:end].copy()
        sizes = {"node": spans["nodes"], "edge": spans["edges"], "parameter": spans["nodes"] + spans["edges"]}
        arrays = []
        for array, (start, size) in zip(self[1:4], sizes.items(), strict=True):
            arrays.append(array[spans[start].min() : (spans[start] + size).max()])
            spans[start] -= spans[start].min()
        return self._replace(spans=spans, nodes=arrays[0], sources=arrays[1], parameters=arrays[2])

    def by_size(self) -> NDArray[np.int64]:
        """The networks' indices, from the most nodes to the fewest, so that alike ones share a tile."""
        return (
            np.arange(self.size) if self.uniform else np.argsort(-self.spans["nodes"].astype(np.int16), kind="stable")
        )

    def with_parameters(self, parameters: NDArray[np.float32]) -> "Networks":
        """The topology of this single network, once for each row of `parameters`."""
        spans = _uniform_spans(len(parameters), len(self.nodes), len(self.sources))
        return Networks(spans, self.nodes, self.sources, parameters.reshape(-1), *self[4:])

    def same_as(self, other: "Networks") -> bool:
        """Whether two single networks compute the same thing in the same way."""
        return all(np.array_equal(mine, theirs) for mine, theirs in zip(self[3:0:-1], other[3:0:-1], strict=True))


@lru_cache(maxsize=4)
def _uniform_spans(count: int, nodes: int, edges: int) -> Records:
    spans = np.zeros(count, SPAN)
    spans["nodes"], spans["edges"], spans["parameter"] = nodes, edges, np.arange(count) * (nodes + edges)
    return spans


def join(singles: Sequence[Networks]) -> Networks:
    """One batch from single networks that share their scaling."""
    if len({(single.inputs, single.outputs) for single in singles}) != 1:
        raise DamagedError("Networks that belong together differ in their inputs or outputs.")
    spans = np.array([single.spans.item() for single in singles], SPAN)
    for start, size in (("node", spans["nodes"]), ("edge", spans["edges"])):
        spans[start] = np.cumsum(size) - size
    spans["parameter"] = spans["node"] + spans["edge"]
    return singles[0]._replace(
        spans=spans,
        nodes=np.frombuffer(bytearray().join(single.nodes.tobytes() for single in singles), NODE),
        sources=np.concatenate([single.sources for single in singles]),
        parameters=np.concatenate([single.parameters for single in singles]),
        recurrent=any(single.recurrent for single in singles),
    )


Range = tuple[float | None, float | None]


def make_scaling(inputs: Iterable[Range], outputs: Iterable[Range], natural: tuple[float, float] | None) -> Records:
    """Map input ranges onto -1..1, and the `natural` range of the output nodes onto the outputs' ranges.

    With no natural range nothing is mapped, and outputs are only clamped.
    """
    rows = []
    for low, high in inputs:
        mapped = natural is not None and low is not None and high is not None
        rows.append((*(_line((low, high), (-1, 1)) if mapped else (1, 0)), -UNBOUNDED, UNBOUNDED))
    for low, high in outputs:
        mapped = natural is not None and low is not None and high is not None
        bounds = (-UNBOUNDED if low is None else low, UNBOUNDED if high is None else high)
        rows.append((*(_line(natural, bounds) if mapped else (1, 0)), *bounds))
    return np.array(rows, SCALING)


def _line(start: Any, end: Any) -> tuple[float, float]:
    gain = (end[1] - end[0]) / (start[1] - start[0])
    return gain, end[0] - gain * start[0]
