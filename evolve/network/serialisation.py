"""A single network as JSON and as bytes. Compiled code trusts every index, so both readers check them all."""

import struct
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evolve.errors import DamagedError
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS, Activation, Aggregation
from evolve.network.networks import NODE, SCALING, Networks, single_network
from evolve.settings import MAX_EDGES, MAX_INPUTS, MAX_NODES, Settings

HEADER = struct.Struct("<4i?")
"""The numbers of nodes, edges, ports and inputs, and whether the network is recurrent."""
Float32 = Annotated[float, Field(ge=-3e38, le=3e38)]


class StoredNode(Settings):
    """A node in JSON."""

    activation: Activation
    aggregation: Aggregation
    bias: Float32
    response: Float32
    edges: tuple[tuple[Annotated[int, Field(ge=0, lt=2**31)], Float32], ...]
    """Pairs of source and weight."""


class StoredNetwork(Settings):
    """A network in JSON."""

    inputs: int = Field(ge=1, le=MAX_INPUTS)
    scaling: tuple[tuple[Float32, Float32, Float32, Float32], ...]
    """Gain, offset, low and high, for each input and then each output."""
    nodes: tuple[StoredNode, ...]


def to_json(network: Networks) -> dict[str, Any]:
    """A single network as plain data, from which `from_json` gets back every bit."""
    weights = network.parameters[: len(network.sources)].tolist()
    biases = network.parameters[len(network.sources) :].tolist()
    edges = list(zip(network.sources.tolist(), weights, strict=True))
    fields = network.nodes[["end", "response", "activation", "aggregation"]].tolist()
    nodes = []
    begin = 0
    for (end, response, activation, aggregation), bias in zip(fields, biases, strict=True):
        node = {
            "activation": ACTIVATIONS[activation],
            "aggregation": AGGREGATIONS[aggregation],
            "bias": bias,
            "response": response,
            "edges": edges[begin:end],
        }
        nodes.append(node)
        begin = end
    return {"inputs": network.inputs, "scaling": network.scaling.tolist(), "nodes": nodes}


def from_json(data: Any) -> Networks:
    """The network that `to_json` wrote.

    Raises:
        pydantic.ValidationError: `data` does not have the right keys and types.
        DamagedError: It does not describe a network that can be run.
    """
    network = assemble(StoredNetwork.model_validate(data).model_dump())
    _check(network)
    return network


def assemble(data: dict[str, Any]) -> Networks:
    """Like `from_json` and several times faster, for data that is known to be sound."""
    edges = []
    nodes = []
    for node in data["nodes"]:
        edges += sorted(node["edges"])
        activation = ACTIVATIONS.index(node["activation"])
        aggregation = AGGREGATIONS.index(node["aggregation"])
        nodes.append((len(edges), node["response"], activation, aggregation))
    sources = [source for source, _ in edges]
    weights = [weight for _, weight in edges]
    biases = [node["bias"] for node in data["nodes"]]
    return single_network(
        nodes=np.array(nodes, NODE),
        sources=np.array(sources, np.int32),
        parameters=np.array(weights + biases, np.float32),
        scaling=np.array(list(data["scaling"]), SCALING),
        inputs=data["inputs"],
        recurrent=max(sources, default=0) >= data["inputs"] + len(nodes),
    )


def to_bytes(network: Networks) -> bytes:
    """A single network, compactly."""
    header = HEADER.pack(
        len(network.nodes), len(network.sources), len(network.scaling), network.inputs, network.recurrent
    )
    arrays = network.nodes, network.sources, network.parameters, network.scaling
    return header + b"".join(array.tobytes() for array in arrays)


def from_bytes(data: bytes) -> Networks:
    """The network that `to_bytes` wrote.

    Raises:
        DamagedError: `data` is cut short, or does not describe a network that can be run.
    """
    try:
        nodes, edges, ports, inputs, recurrent = HEADER.unpack_from(data)
        layout = [
            ("nodes", NODE, (nodes,)),
            ("sources", "i4", (edges,)),
            ("parameters", "f4", (edges + nodes,)),
            ("scaling", SCALING, (ports,)),
        ]
        (record,) = np.frombuffer(data, np.dtype(layout), offset=HEADER.size)
    except (struct.error, ValueError) as error:
        raise DamagedError(f"a stored network is cut short ({error})") from None
    network = single_network(
        nodes=record["nodes"].copy(),
        sources=record["sources"].copy(),
        parameters=record["parameters"].copy(),
        scaling=record["scaling"].copy(),
        inputs=inputs,
        recurrent=recurrent,
    )
    _check(network)
    return network


def _check(network: Networks) -> None:
    """Raise DamagedError unless compiled code can safely run this single network."""
    nodes = network.nodes
    sources = network.sources
    inputs = network.inputs
    has_ports = inputs > 0 and 0 < network.outputs <= len(nodes)
    if not has_ports or len(nodes) > MAX_NODES or len(sources) > MAX_EDGES:
        raise DamagedError(f"a network needs inputs, outputs, and at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges")

    fan_in = np.diff(nodes["end"], prepend=0)
    if (fan_in < 0).any() or fan_in.sum() != len(sources):
        raise DamagedError("a network's nodes do not account for its edges")

    targets = np.repeat(np.arange(len(nodes)), fan_in)
    hidden_nodes = len(nodes) - network.outputs
    reads_earlier = (sources >= 0) & (sources < inputs + np.minimum(targets, hidden_nodes))
    reads_last_tick = (sources >= inputs + len(nodes)) & (sources < inputs + 2 * len(nodes))
    is_allowed = reads_earlier | (reads_last_tick & network.recurrent)
    is_in_order = (np.diff(sources) > 0) | (np.diff(targets) > 0)
    if not (is_allowed.all() and is_in_order.all()):
        raise DamagedError("a network has an edge that is repeated, or that reads a node which it may not")

    if (nodes["activation"] >= len(ACTIVATIONS)).any() or (nodes["aggregation"] >= len(AGGREGATIONS)).any():
        raise DamagedError("a network has a node of an unknown kind")
