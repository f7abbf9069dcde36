"""A network as neat-python sees it: nodes by key, inputs -1, -2, ... and outputs 0, 1, ..."""

import graphlib
import math
from typing import NamedTuple

from evolve.errors import InputError
from evolve.network.form import UNBOUNDED, Networks
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS, UNIT_RANGE, Activation
from evolve.network.storage import assemble, from_json, to_json

SCALED = {"sigmoid": 5.0, "tanh": 2.5, "sin": 5.0}
"""The activations in which neat-python multiplies the argument, and by how much."""
THEIR_ACTIVATIONS: dict[str, Activation] = {
    name.removeprefix("neat_"): name for name in ACTIVATIONS if name not in SCALED
}
SIGNED_RANGE = ("tanh", "sin", "clamped")


class Node(NamedTuple):
    activation: str
    aggregation: str
    bias: float
    response: float
    links: dict[int, float]
    """The weight of each enabled link, by its source's key."""


SILENT = Node("identity", "sum", 0.0, 1.0, {})


class Graph(NamedTuple):
    """In a recurrent one, every link that does not start at an input reads the last tick."""

    inputs: int
    outputs: int
    nodes: dict[int, Node]
    recurrent: bool


def needed_nodes(graph: Graph) -> list[int]:
    """The nodes that the outputs depend on. Unless the graph is recurrent, each comes after those that it reads."""
    needs: dict[int, list[int]] = {}
    pending = list(range(graph.outputs))
    while pending:
        if (key := pending.pop()) not in needs:
            needs[key] = [source for source in graph.nodes.get(key, SILENT).links if source >= 0]
            pending += needs[key]
    try:
        return sorted(needs) if graph.recurrent else list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        raise InputError("This network has a cycle, so it needs a config with feed_forward = False.") from None


def to_networks(graph: Graph, checked: bool = True) -> Networks:
    """A single network that computes what `graph` does, with no scaling. One from a file must be `checked`."""
    order, outputs = needed_nodes(graph), range(graph.outputs)
    nodes = {key: graph.nodes.get(key, SILENT) for key in order}
    read = set() if graph.recurrent else {source for node in nodes.values() for source in node.links}
    hidden = [key for key in order if key not in outputs or key in read]
    ends = [SILENT._replace(links={key: 1.0}) if key in read else nodes[key] for key in outputs]  # outputs feed nothing
    places = {key: len(hidden) + key for key in outputs} | {key: place for place, key in enumerate(hidden)}
    first, rows = graph.inputs + (len(hidden) + graph.outputs) * graph.recurrent, []
    for node in [*map(nodes.__getitem__, hidden), *ends]:
        if node.activation not in THEIR_ACTIVATIONS or node.aggregation not in AGGREGATIONS:
            custom = node.aggregation if node.activation in THEIR_ACTIVATIONS else node.activation
            name = repr(custom[:100]) if isinstance(custom, str) else f"of type {type(custom).__name__}"
            raise InputError(f"This network uses the custom function {name}. Only neat-python's own are compiled.")
        if min(node.links, default=0) < -graph.inputs:
            raise InputError(f"This network reads input {-min(node.links)}, but is said to have {graph.inputs} inputs.")
        edges = [(-1 - key if key < 0 else first + places[key], weight) for key, weight in node.links.items()]
        kinds = {"activation": THEIR_ACTIVATIONS[node.activation], "aggregation": node.aggregation}
        rows.append(kinds | {"bias": node.bias, "response": node.response, "edges": edges})
    data = {
        "inputs": graph.inputs,
        "scaling": [(1, 0, -UNBOUNDED, UNBOUNDED)] * (graph.inputs + graph.outputs),
        "nodes": rows,
    }
    return (from_json if checked else assemble)(data)._replace(recurrent=graph.recurrent)


def from_networks(network: Networks, recurrent: bool | None = None) -> Graph:
    """A graph that computes what a single network does. Scaling becomes weights and extra nodes."""
    stored, inputs, count = to_json(network), network.inputs, len(network.nodes)
    recurrent = bool((network.sources >= inputs + count).any()) if recurrent is None else recurrent
    keys = [-1 - n for n in range(inputs)] + [(n + network.outputs) % count for n in range(count)] * 2
    if recurrent and ((network.sources >= inputs) & (network.sources < inputs + count)).any():
        raise InputError(
            "A recurrent network of neat-python delays every link between nodes, and this one does not. "
            'Export it as python, or train with neat.delay = "all".'
        )
    nodes = {}
    for key, node in zip(keys[inputs:], stored["nodes"], strict=False):
        factor, links = SCALED.get(node["activation"], 1), {keys[source]: weight for source, weight in node["edges"]}
        kinds = node["activation"].removeprefix("neat_"), node["aggregation"]
        nodes[key] = Node(*kinds, node["bias"] / factor, node["response"] / factor, links)
        if recurrent and not links and nodes[key]._replace(response=1.0) != SILENT:  # it would not be computed
            nodes[key] = Node(
                kinds[0], "sum", nodes[key].bias + nodes[key].response * (kinds[1] == "product"), 0, {-1: 0}
            )
    graph = Graph(inputs, network.outputs, nodes, recurrent)
    for index, (gain, offset, low, high) in enumerate(stored["scaling"]):
        if index >= inputs:
            _scale_output(graph, index - inputs, gain, offset, low, high)
        elif (gain, offset) != (1, 0):
            _scale_input(graph, -1 - index, gain, offset)
    return graph


def _add(graph: Graph, node: Node) -> int:
    if graph.recurrent:
        raise InputError(
            "This network's scaling needs extra nodes, and in neat-python each would delay a recurrent network by a "
            "tick. Export it as python."
        )
    graph.nodes[key := max(graph.nodes) + 1] = node
    return key


def _scale_input(graph: Graph, source: int, gain: float, offset: float) -> None:
    for key, node in list(graph.nodes.items()):
        if source in node.links and (node.aggregation == "sum" or offset == 0):
            graph.nodes[key] = node._replace(bias=node.bias + node.response * node.links[source] * offset)
            node.links[source] *= gain
        elif source in node.links:
            node.links[_add(graph, Node("identity", "sum", offset, gain, {source: 1.0}))] = node.links.pop(source)


def _scale_output(graph: Graph, key: int, gain: float, offset: float, low: float, high: float) -> None:
    node = graph.nodes[key]
    unit = THEIR_ACTIVATIONS[node.activation] in UNIT_RANGE
    least, most = (0, 1) if unit else (-1, 1) if node.activation in SIGNED_RANGE else (-math.inf, math.inf)
    if (gain, offset) != (1, 0):
        node = Node("identity", "sum", offset, gain, {_add(graph, node): 1.0})
    for limit, reach, sign in (low, gain * least + offset, 1), (high, gain * most + offset, -1):
        if abs(limit) < UNBOUNDED and sign * (reach - limit) < -1e-6:  # max(x, limit) = limit + relu(x - limit)
            beyond = _add(graph, Node("relu", "sum", -sign * limit, sign, {_add(graph, node): 1.0}))
            node = Node("identity", "sum", limit, sign, {beyond: 1.0})
    graph.nodes[key] = node
