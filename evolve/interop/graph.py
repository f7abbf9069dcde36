"""A network as neat-python sees it: nodes by key, inputs -1, -2, ... and outputs 0, 1, ..."""

import graphlib
import math
from typing import Any, NamedTuple

from evolve.errors import InputError
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS, UNIT_RANGE, Activation
from evolve.network.networks import UNBOUNDED, Networks
from evolve.network.serialisation import assemble, from_json, to_json

SCALED = {"sigmoid": 5.0, "tanh": 2.5, "sin": 5.0}
"""The activations in which neat-python multiplies the argument, and by how much."""
THEIR_ACTIVATIONS: dict[str, Activation] = {
    name.removeprefix("neat_"): name for name in ACTIVATIONS if name not in SCALED
}
"""Our name for each of neat-python's activations."""
SIGNED_RANGE = ("tanh", "sin", "clamped")
LIMIT_TOLERANCE = 1e-6


class Node(NamedTuple):
    """A node and its incoming links. The functions have neat-python's names."""

    activation: str
    aggregation: str
    bias: float
    response: float
    links: dict[int, float]
    """The weight of each enabled link, by its source's key."""


SILENT = Node("identity", "sum", bias=0.0, response=1.0, links={})
"""A node that always gives 0."""


class Graph(NamedTuple):
    """A whole network. In a recurrent one, every link that does not start at an input reads the last tick."""

    inputs: int
    outputs: int
    nodes: dict[int, Node]
    recurrent: bool


def needed_nodes(graph: Graph) -> list[int]:
    """The nodes that the outputs depend on. Unless the graph is recurrent, each comes after those that it reads."""
    needs: dict[int, list[int]] = {}
    pending = list(range(graph.outputs))
    while pending:
        key = pending.pop()
        if key not in needs:
            needs[key] = [source for source in graph.nodes.get(key, SILENT).links if source >= 0]
            pending += needs[key]
    if graph.recurrent:
        return sorted(needs)
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        raise InputError("This network has a cycle, so it needs a config with feed_forward = False.") from None


# From a graph to our form


def to_networks(graph: Graph, checked: bool = True) -> Networks:
    """A single network that computes what `graph` does, with no scaling. One from a file must be `checked`."""
    nodes = {key: graph.nodes.get(key, SILENT) for key in needed_nodes(graph)}
    outputs = range(graph.outputs)

    # Our outputs come last, so none can feed a node on the same tick. One that does becomes a hidden node and a copy.
    feeding = set() if graph.recurrent else {source for node in nodes.values() for source in node.links}
    hidden = [key for key in nodes if key not in outputs or key in feeding]
    ordered = [nodes[key] for key in hidden]
    ordered += [SILENT._replace(links={key: 1.0}) if key in feeding else nodes[key] for key in outputs]

    first_source = graph.inputs + len(ordered) if graph.recurrent else graph.inputs
    sources = {key: first_source + len(hidden) + key for key in outputs}
    sources |= {key: first_source + place for place, key in enumerate(hidden)}
    data = {
        "inputs": graph.inputs,
        "scaling": [(1, 0, -UNBOUNDED, UNBOUNDED)] * (graph.inputs + graph.outputs),
        "nodes": [_stored_node(node, graph.inputs, sources) for node in ordered],
    }
    network = from_json(data) if checked else assemble(data)
    return network._replace(recurrent=graph.recurrent)


def _stored_node(node: Node, inputs: int, sources: dict[int, int]) -> dict[str, Any]:
    """A node in the form of our JSON. `sources` gives our number for each key that is not an input's."""
    if node.activation not in THEIR_ACTIVATIONS or node.aggregation not in AGGREGATIONS:
        custom = node.aggregation if node.activation in THEIR_ACTIVATIONS else node.activation
        name = repr(custom[:100]) if isinstance(custom, str) else f"of type {type(custom).__name__}"
        raise InputError(f"This network uses the custom function {name}. Only neat-python's own are compiled.")
    if min(node.links, default=0) < -inputs:
        raise InputError(f"This network reads input {-min(node.links)}, but is said to have {inputs} inputs.")
    return {
        "activation": THEIR_ACTIVATIONS[node.activation],
        "aggregation": node.aggregation,
        "bias": node.bias,
        "response": node.response,
        "edges": [(-1 - key if key < 0 else sources[key], weight) for key, weight in node.links.items()],
    }


# From our form to a graph


def from_networks(network: Networks, recurrent: bool | None = None) -> Graph:
    """A graph that computes what a single network does. Scaling becomes weights and extra nodes.

    Unless `recurrent` says, the graph is recurrent only if an edge reads the last tick.
    """
    inputs = network.inputs
    outputs = network.outputs
    count = len(network.nodes)
    first_delayed_source = inputs + count
    if recurrent is None:
        recurrent = bool((network.sources >= first_delayed_source).any())
    if recurrent and ((network.sources >= inputs) & (network.sources < first_delayed_source)).any():
        raise InputError(
            "A recurrent network of neat-python delays every link between nodes, and this one does not. "
            'Export it as python, or train with neat.delay = "all".'
        )
    input_keys = [-1 - index for index in range(inputs)]
    node_keys = [(index + outputs) % count for index in range(count)]  # Our outputs come last, and theirs first.
    source_keys = input_keys + node_keys + node_keys

    stored = to_json(network)
    graph = Graph(inputs, outputs, {}, recurrent)
    for key, stored_node in zip(node_keys, stored["nodes"], strict=True):
        node = _their_node(stored_node, source_keys)
        graph.nodes[key] = _with_dummy_link(node) if recurrent and not node.links else node
    for key, (gain, offset, _, _) in zip(input_keys, stored["scaling"][:inputs], strict=True):
        if (gain, offset) != (1, 0):
            _scale_input(graph, key, gain, offset)
    for key, (gain, offset, low, high) in enumerate(stored["scaling"][inputs:]):
        _scale_output(graph, key, gain, offset, low, high)
    return graph


def _their_node(stored: dict[str, Any], source_keys: list[int]) -> Node:
    factor = SCALED.get(stored["activation"], 1)
    activation = stored["activation"].removeprefix("neat_")
    links = {source_keys[source]: weight for source, weight in stored["edges"]}
    return Node(activation, stored["aggregation"], stored["bias"] / factor, stored["response"] / factor, links)


def _with_dummy_link(node: Node) -> Node:
    """In a recurrent network, neat-python leaves a node with no links at 0. A link of no weight gets it computed."""
    if node._replace(response=1.0) == SILENT:
        return node
    empty_aggregate = 1 if node.aggregation == "product" else 0
    return Node(node.activation, "sum", bias=node.bias + node.response * empty_aggregate, response=0, links={-1: 0})


def _add_node(graph: Graph, node: Node) -> int:
    """Add a hidden node, and return its key."""
    if graph.recurrent:
        raise InputError(
            "This network's scaling needs extra nodes, and in neat-python each would delay a recurrent network by a "
            "tick. Export it as python."
        )
    key = max(graph.nodes) + 1
    graph.nodes[key] = node
    return key


def _linear(source: int, gain: float, offset: float, activation: str = "identity") -> Node:
    """A node that computes `activation(gain * source + offset)`."""
    return Node(activation, "sum", bias=offset, response=gain, links={source: 1.0})


def _scale_input(graph: Graph, source: int, gain: float, offset: float) -> None:
    """Fold an input's scaling into the nodes that read it, or where that cannot be done, put a node between."""
    for key, node in list(graph.nodes.items()):
        if source not in node.links:
            continue
        if node.aggregation == "sum" or offset == 0:
            graph.nodes[key] = node._replace(bias=node.bias + node.response * node.links[source] * offset)
            node.links[source] *= gain
        else:
            weight = node.links.pop(source)
            node.links[_add_node(graph, _linear(source, gain, offset))] = weight


def _scale_output(graph: Graph, key: int, gain: float, offset: float, low: float, high: float) -> None:
    """Put nodes after an output that scale it, and that clamp it at each limit which it could pass."""
    node = graph.nodes[key]
    least, most = _activation_range(node.activation)
    if (gain, offset) != (1, 0):
        node = _linear(_add_node(graph, node), gain, offset)
    if abs(low) < UNBOUNDED and gain * least + offset - low < -LIMIT_TOLERANCE:
        node = _clamped(graph, node, low, sign=1)
    if abs(high) < UNBOUNDED and gain * most + offset - high > LIMIT_TOLERANCE:
        node = _clamped(graph, node, high, sign=-1)
    graph.nodes[key] = node


def _activation_range(activation: str) -> tuple[float, float]:
    if THEIR_ACTIVATIONS[activation] in UNIT_RANGE:
        return 0, 1
    if activation in SIGNED_RANGE:
        return -1, 1
    return -math.inf, math.inf


def _clamped(graph: Graph, node: Node, limit: float, sign: int) -> Node:
    """A node for `max(node, limit)`, which is `limit + relu(node - limit)`. With a sign of -1, it is for `min`."""
    excess = _linear(_add_node(graph, node), gain=sign, offset=-sign * limit, activation="relu")
    return _linear(_add_node(graph, excess), gain=sign, offset=limit)
