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
"""An array with named fields."""

SPAN = np.dtype([("node", "i8"), ("edge", "i8"), ("parameter", "i8"), ("nodes", "i4"), ("edges", "i4")], align=True)
"""Where one network starts in each array, and its size. Networks of one topology share `node` and `edge`."""
NODE = np.dtype([("end", "i4"), ("response", "f4"), ("activation", "u2"), ("aggregation", "u2")], align=True)
"""`end` counts the network's edges up to and including this node's."""
SCALING = np.dtype([("gain", "f4"), ("offset", "f4"), ("low", "f4"), ("high", "f4")], align=True)
"""An input or output passes through `clamp(gain * value + offset, low, high)`."""

UNBOUNDED = 1e30
"""The bound in a scaling that has none."""


class Networks(NamedTuple):
    """A batch of networks for one game."""

    spans: Records
    """A SPAN for each network."""
    nodes: Records
    """A NODE for each node."""
    sources: NDArray[np.int32]
    """The source of each edge."""
    parameters: NDArray[np.float32]
    """For each network, its edges' weights and then its nodes' biases."""
    scaling: Records
    """A SCALING for each input, and then one for each output."""
    inputs: int
    recurrent: bool
    """False only if no edge reads the last tick."""

    @property
    def size(self) -> int:
        """The number of networks."""
        return len(self.spans)

    @property
    def outputs(self) -> int:
        """The number of outputs of each network."""
        return len(self.scaling) - self.inputs

    @property
    def uniform(self) -> bool:
        """Whether all share one topology, which then fills `nodes` and `sources`."""
        first_nodes: int = self.spans["nodes"].item(0)
        first_edges: int = self.spans["edges"].item(0)
        return first_nodes == len(self.nodes) and first_edges == len(self.sources)

    def single(self, index: int) -> "Networks":
        """A copy of one network, which owns its arrays."""
        span = self.spans[index]
        nodes = int(span["nodes"])
        edges = int(span["edges"])
        return single_network(
            nodes=self.nodes[span["node"] :][:nodes].copy(),
            sources=self.sources[span["edge"] :][:edges].copy(),
            parameters=self.parameters[span["parameter"] :][: edges + nodes].copy(),
            scaling=self.scaling,
            inputs=self.inputs,
            recurrent=self.recurrent,
        )

    def part(self, begin: int, end: int) -> "Networks":
        """Networks `begin` to `end`, as views of only those parts of the arrays that they use."""
        spans = self.spans[begin:end].copy()
        return self._replace(
            spans=spans,
            nodes=_trim(self.nodes, spans["node"], spans["nodes"]),
            sources=_trim(self.sources, spans["edge"], spans["edges"]),
            parameters=_trim(self.parameters, spans["parameter"], spans["nodes"] + spans["edges"]),
        )

    def by_size(self) -> NDArray[np.int64]:
        """The networks' indices, from the most nodes to the fewest, so that alike ones share a tile."""
        if self.uniform:
            return np.arange(self.size)
        sizes = self.spans["nodes"].astype(np.int16)  # NumPy sorts 16-bit numbers in linear time.
        return (-sizes).argsort(kind="stable")

    def with_parameters(self, parameters: NDArray[np.float32]) -> "Networks":
        """The topology of this single network, once for each row of `parameters`."""
        return Networks(
            spans=_uniform_spans(len(parameters), len(self.nodes), len(self.sources)),
            nodes=self.nodes,
            sources=self.sources,
            parameters=parameters.reshape(-1),
            scaling=self.scaling,
            inputs=self.inputs,
            recurrent=self.recurrent,
        )

    def same_as(self, other: "Networks") -> bool:
        """Whether two single networks compute the same thing in the same way."""
        return (
            np.array_equal(self.parameters, other.parameters)
            and np.array_equal(self.sources, other.sources)
            and np.array_equal(self.nodes, other.nodes)
        )


def _trim(array: NDArray[Any], starts: NDArray[np.int64], sizes: NDArray[np.int32]) -> NDArray[Any]:
    """The part of `array` that some spans cover. `starts` is changed in place, to count from the start of that part."""
    first = starts.min()
    covered = array[first : (starts + sizes).max()]
    starts -= first
    return covered


@lru_cache(maxsize=4)
def _uniform_spans(count: int, nodes: int, edges: int) -> Records:
    """The spans of `count` networks of one topology. The array is shared between calls, and must not be changed."""
    spans = np.zeros(count, SPAN)
    spans["nodes"] = nodes
    spans["edges"] = edges
    spans["parameter"] = np.arange(count) * (nodes + edges)
    return spans


def single_network(
    *,
    nodes: Records,
    sources: NDArray[np.int32],
    parameters: NDArray[np.float32],
    scaling: Records,
    inputs: int,
    recurrent: bool,
) -> Networks:
    """A batch of one network, which fills the arrays. The arguments are the fields of `Networks`."""
    spans = np.zeros(1, SPAN)
    spans["nodes"] = len(nodes)
    spans["edges"] = len(sources)
    return Networks(spans, nodes, sources, parameters, scaling, inputs, recurrent)


def join(singles: Sequence[Networks]) -> Networks:
    """One batch from single networks that share their scaling.

    Raises:
        DamagedError: They differ in their numbers of inputs or outputs.
    """
    if len({(single.inputs, single.outputs) for single in singles}) != 1:
        raise DamagedError("Networks that belong together differ in their inputs or outputs.")
    spans = np.zeros(len(singles), SPAN)
    spans["nodes"] = [len(single.nodes) for single in singles]
    spans["edges"] = [len(single.sources) for single in singles]
    spans["node"] = np.cumsum(spans["nodes"]) - spans["nodes"]
    spans["edge"] = np.cumsum(spans["edges"]) - spans["edges"]
    spans["parameter"] = spans["node"] + spans["edge"]
    node_bytes = bytearray().join(single.nodes.tobytes() for single in singles)  # NumPy is slow to join records.
    return singles[0]._replace(
        spans=spans,
        nodes=np.frombuffer(node_bytes, NODE),
        sources=np.concatenate([single.sources for single in singles]),
        parameters=np.concatenate([single.parameters for single in singles]),
        recurrent=any(single.recurrent for single in singles),
    )


Range = tuple[float | None, float | None]
"""The lowest and the highest value of a port. Either may be unknown."""


def make_scaling(inputs: Iterable[Range], outputs: Iterable[Range], natural: tuple[float, float] | None) -> Records:
    """Map input ranges onto -1..1, and the `natural` range of the output nodes onto the outputs' ranges.

    With no natural range nothing is mapped, and outputs are only clamped.
    """
    rows = []
    for port_range in inputs:
        gain, offset = _linear_map(port_range, (-1, 1) if natural else None)
        rows.append((gain, offset, -UNBOUNDED, UNBOUNDED))
    for low, high in outputs:
        gain, offset = _linear_map(natural, (low, high))
        rows.append((gain, offset, -UNBOUNDED if low is None else low, UNBOUNDED if high is None else high))
    return np.array(rows, SCALING)


def _linear_map(source: Range | None, target: Range | None) -> tuple[float, float]:
    """The gain and offset that map one range onto another. They change nothing unless both ranges are known."""
    source_low, source_high = source or (None, None)
    target_low, target_high = target or (None, None)
    if source_low is None or source_high is None or target_low is None or target_high is None:
        return 1, 0
    gain = (target_high - target_low) / (source_high - source_low)
    return gain, target_low - gain * source_low
