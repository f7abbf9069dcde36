"""The values that genes hold: how they start, how they are crossed, and how they mutate."""

import numpy as np

from evolve.algorithms.neat.genes import Record
from evolve.compiled.fastmath import clamp, exp, log
from evolve.compiled.jit import routine, rule
from evolve.compiled.random import Stream, below, normal, random, random_bits, uniform
from evolve.network.networks import Records


@routine
def fresh_value(number: Record, stream: Stream) -> float:
    """Return a new value for an attribute, such as a weight, whose settings are `number`."""
    if number.uniform:
        low = max(number.low, number.mean - 2 * number.stdev)
        high = min(number.high, number.mean + 2 * number.stdev)
        return uniform(stream, low, high)
    return clamp(number.mean + number.stdev * normal(stream), number.low, number.high)


@rule
def _draw_kind(kind: Record, stream: Stream) -> int:
    return int(kind.options[below(stream, kind.count)])


@rule
def _activation_kind(node: Record, settings: Record) -> Record:
    return settings.output_activation if node.key < settings.inputs + settings.outputs else settings.activation


@routine
def new_node(node: Record, key: int, settings: Record, stream: Stream) -> None:
    """Fill in a node gene with this id and fresh attributes."""
    node.key = key
    node.bias = fresh_value(settings.bias, stream)
    node.response = fresh_value(settings.response, stream)
    activation = _activation_kind(node, settings)
    aggregation = settings.aggregation
    node.activation = activation.first if activation.first >= 0 else _draw_kind(activation, stream)
    node.aggregation = aggregation.first if aggregation.first >= 0 else _draw_kind(aggregation, stream)


@rule
def cross_nodes(nodes: Records, other_nodes: Records, stream: Stream) -> None:
    """Give a copy of the fitter parent each attribute of the other's matching nodes, with even chances."""
    other = 0
    for index in range(len(nodes)):
        node = nodes[index]
        while other < len(other_nodes) - 1 and other_nodes[other].key < node.key:
            other += 1
        twin = other_nodes[other]
        coins = np.int64(random_bits(stream))  # Each bit is one toss.
        if twin.key == node.key:
            node.bias = twin.bias if coins & 1 else node.bias
            node.response = twin.response if coins & 2 else node.response
            node.activation = twin.activation if coins & 4 else node.activation
            node.aggregation = twin.aggregation if coins & 8 else node.aggregation


@rule
def cross_links(links: Records, other_links: Records, keep_disabled: float, stream: Stream) -> None:
    """Do for links what `cross_nodes` does for nodes."""
    if not len(other_links):
        return
    other = 0
    for index in range(len(links)):
        link = links[index]
        while other < len(other_links) - 1 and other_links[other].key < link.key:
            other += 1
        twin = other_links[other]
        coins = np.int64(random_bits(stream))
        if twin.key == link.key:
            link.weight = twin.weight if coins & 1 else link.weight
            if twin.enabled != link.enabled:
                link.enabled = coins & 2 != 0 and random(stream) >= keep_disabled


@rule
def _vary(value: float, number: Record, boldness: float, stream: Stream) -> float:
    """Return `value` perturbed, replaced or unchanged."""
    if number.rate + number.replace_rate == 0:
        return value
    draw = random(stream)
    if draw < number.rate:
        return clamp(value + boldness * number.power * normal(stream), number.low, number.high)
    return fresh_value(number, stream) if draw < number.rate + number.replace_rate else value


@rule
def perturb(span: Record, nodes: Records, links: Records, settings: Record, stream: Stream) -> None:
    """Mutate the attributes of every gene."""
    boldness = exp(log(settings.spread) * uniform(stream, -1, 1))
    for index in range(span.links):
        link = links[index]
        link.weight = _vary(link.weight, settings.weight, boldness, stream)
        if random(stream) < (settings.disable_rate if link.enabled else settings.enable_rate):
            link.enabled = not link.enabled
    for index in range(span.nodes):
        node = nodes[index]
        node.bias = _vary(node.bias, settings.bias, boldness, stream)
        node.response = _vary(node.response, settings.response, boldness, stream)
        activation = _activation_kind(node, settings)
        if activation.rate and random(stream) < activation.rate:
            node.activation = _draw_kind(activation, stream)
        if settings.aggregation.rate and random(stream) < settings.aggregation.rate:
            node.aggregation = _draw_kind(settings.aggregation, stream)
