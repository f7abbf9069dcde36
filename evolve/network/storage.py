"""A single network as JSON and as bytes. Compiled code trusts every index, so both readers check them all."""

import struct
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evolve.errors import DamagedError
from evolve.network.form import NODE, SCALING, SPAN, Networks
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS, Activation, Aggregation
from evolve.settings import MAX_EDGES, MAX_INPUTS, MAX_NODES, Settings

HEADER = struct.Struct("<4i?")
Single = Annotated[float, Field(ge=-3e38, le=3e38)]


class StoredNode(Settings):
    activation: Activation
    aggregation: Aggregation
    bias: Single
    response: Single
    edges: tuple[tuple[Annotated[int, Field(ge=0, lt=2**31)], Single], ...]
    """Pairs of source and weight."""


class StoredNetwork(Settings):
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    scaling: tuple[tuple[Single, Single, Single, Single], ...]
    """Gain, offset, low and high, for each input and then each output."""
    nodes: tuple[StoredNode, ...]


def to_json(network: Networks) -> dict[str, Any]:
    """A single network as plain data, from which `from_json` gets back every bit."""
    edges = list(zip(network.sources.tolist(), network.parameters.tolist(), strict=False))
    biases, nodes, begin = network.parameters[len(edges) :].tolist(), [], 0
    for (end, response, activation, aggregation), bias in zip(network.nodes.tolist(), biases, strict=True):
        kinds = {"activation": ACTIVATIONS[activation], "aggregation": AGGREGATIONS[aggregation]}
        nodes.append(kinds | {"bias": bias, "response": response, "edges": edges[begin:end]})
        begin = end
    return {"inputs": network.inputs, "scaling": network.scaling.tolist(), "nodes": nodes}


def from_json(data: Any) -> Networks:
    """The network that `to_json` wrote. Raises pydantic's ValidationError or DamagedError."""
    network = assemble(StoredNetwork.model_validate(data).model_dump())
    return _checked(*network[1:])


def assemble(data: dict[str, Any]) -> Networks:
    """Like `from_json` and several times faster, for data that is known to be sound."""
    edges, rows, inputs = [], [], data["inputs"]
    for node in data["nodes"]:
        edges += sorted(node["edges"])
        kinds = ACTIVATIONS.index(node["activation"]), AGGREGATIONS.index(node["aggregation"])
        rows.append((len(edges), node["response"], *kinds))
    sources = [source for source, _ in edges]
    parameters = np.array([weight for _, weight in edges] + [node["bias"] for node in data["nodes"]], np.float32)
    spans, recurrent = np.array([(0, 0, 0, len(rows), len(edges))], SPAN), max(sources, default=0) >= inputs + len(rows)
    arrays = np.array(rows, NODE), np.array(sources, np.int32), parameters, np.array(list(data["scaling"]), SCALING)
    return Networks(spans, *arrays, inputs, recurrent)


def to_bytes(network: Networks) -> bytes:
    """A single network, compactly."""
    sizes = len(network.nodes), len(network.sources), len(network.scaling), network.inputs, network.recurrent
    arrays = network.nodes, network.sources, network.parameters, network.scaling
    return b"".join([HEADER.pack(*sizes), *(array.tobytes() for array in arrays)])


def from_bytes(data: bytes) -> Networks:
    """The network that `to_bytes` wrote. Raises DamagedError."""
    try:
        nodes, edges, ports, inputs, recurrent = HEADER.unpack_from(data)
        layout = [("nodes", NODE, (nodes,)), ("sources", "i4", (edges,)), ("parameters", "f4", (edges + nodes,))]
        (record,) = np.frombuffer(data, np.dtype([*layout, ("scaling", SCALING, (ports,))]), offset=HEADER.size)
    except (struct.error, ValueError) as error:
        raise DamagedError(f"a stored network is cut short ({error})") from None
    return _checked(*(record[part].copy() for part in range(4)), inputs, recurrent)  # type: ignore[call-arg]


def _checked(nodes: Any, sources: Any, parameters: Any, scaling: Any, inputs: int, recurrent: bool) -> Networks:
    count, fan_in = len(nodes), np.diff(nodes["end"], prepend=0)
    if not (0 < inputs < len(scaling) <= inputs + count and count <= MAX_NODES and len(sources) <= MAX_EDGES):
        raise DamagedError(f"a network needs inputs, outputs, and at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges")
    if (fan_in < 0).any() or fan_in.sum() != len(sources):
        raise DamagedError("a network's nodes do not account for its edges")
    targets, outputs = np.repeat(np.arange(count), fan_in), len(scaling) - inputs
    earlier = (sources >= 0) & (sources < inputs + np.minimum(targets, count - outputs))
    delayed = (sources >= inputs + count) & (sources < inputs + 2 * count) & recurrent
    if not (earlier | delayed).all() or not ((np.diff(sources) > 0) | (np.diff(targets) > 0)).all():
        raise DamagedError("a network has an edge that is repeated, or that reads a node which it may not")
    if (nodes["activation"] >= len(ACTIVATIONS)).any() or (nodes["aggregation"] >= len(AGGREGATIONS)).any():
        raise DamagedError("a network has a node of an unknown kind")
    return Networks(
        np.array([(0, 0, 0, count, len(sources))], SPAN), nodes, sources, parameters, scaling, inputs, recurrent
    )
