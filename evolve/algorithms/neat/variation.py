"""How a child is made: crossover, then changes of structure, then changes of values.

A child is a GENOME record `span` with views of its own `nodes` and `links`, which have room to grow.
"""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.neat.genes import ID_LIMIT, Record, find, innovation, is_delayed, source_of, target_of
from evolve.compiled.fastmath import clamp, exp, log
from evolve.compiled.jit import routine, rule
from evolve.compiled.random import Stream, below, normal, random, random_bits, substream, uniform
from evolve.network.form import Records
from evolve.settings import MAX_EDGES, MAX_NODES

SPARE_NODES, SPARE_LINKS = 1, 3  # the most that one child can gain
LOOP_CHANCE = 0.3  # that a new link of a recurrent genome is delayed although it need not be


@routine
def fresh(number: Record, stream: Stream) -> float:
    """A new value for a numeric attribute."""
    if number.uniform:
        low, high = max(number.low, number.mean - 2 * number.stdev), min(number.high, number.mean + 2 * number.stdev)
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
    node.key, node.bias, node.response = key, fresh(settings.bias, stream), fresh(settings.response, stream)
    activation, aggregation = _activation_kind(node, settings), settings.aggregation
    node.activation = activation.first if activation.first >= 0 else _draw_kind(activation, stream)
    node.aggregation = aggregation.first if aggregation.first >= 0 else _draw_kind(aggregation, stream)


@rule
def cross(nodes: Records, links: Records, other_nodes: Records, other_links: Records, keep: float, s: Stream) -> None:
    """Give a copy of the fitter parent each attribute of the other's matching genes, with even chances."""
    other = 0
    for index in range(len(nodes)):
        node = nodes[index]
        while other < len(other_nodes) - 1 and other_nodes[other].key < node.key:
            other += 1
        match, coins = other_nodes[other], np.int64(random_bits(s))
        if match.key == node.key:
            node.bias = match.bias if coins & 1 else node.bias
            node.response = match.response if coins & 2 else node.response
            node.activation = match.activation if coins & 4 else node.activation
            node.aggregation = match.aggregation if coins & 8 else node.aggregation
    other = 0
    for index in range(len(links) if len(other_links) else 0):
        link = links[index]
        while other < len(other_links) - 1 and other_links[other].key < link.key:
            other += 1
        twin, coins = other_links[other], np.int64(random_bits(s))
        if twin.key == link.key:
            link.weight = twin.weight if coins & 1 else link.weight
            if twin.enabled != link.enabled:
                link.enabled = coins & 2 != 0 and random(s) >= keep


@rule
def _open_gap(genes: Records, count: int, key: int) -> int:
    """Make room for `key` among `count` sorted genes, and return where."""
    at = find(genes, count, key)
    for index in range(count, at, -1):
        genes[index] = genes[index - 1]
    return at


@routine
def _insert_link(span: Record, links: Records, key: int, weight: float, enabled: bool) -> None:
    link = links[_open_gap(links, span.links, key)]
    link.key, link.weight, link.enabled = key, weight, enabled
    span.links += 1


@rule
def _feeds(span: Record, nodes: Records, links: Records, start: int, goal: int, work: NDArray[np.int32]) -> bool:
    """Whether the node `start` is `goal`, or reaches it over undelayed links."""
    seen, stack, depth = work[0], work[1], 1
    for index in range(span.nodes):
        seen[index] = False
    stack[0] = goal
    while depth:
        depth -= 1
        node = stack[depth]
        if node == start:
            return True
        at = find(links, span.links, innovation(nodes[0].key, node, 0))  # links from inputs sort before this
        while at < span.links and links[at].key < innovation(0, node, 1):
            index = find(nodes, span.nodes, source_of(links[at].key))
            if not seen[index]:
                seen[index], stack[depth] = True, nodes[index].key
                depth += 1
            at += 1
    return False


@rule
def _add_link(
    span: Record, nodes: Records, links: Records, settings: Record, s: Stream, work: NDArray[np.int32]
) -> None:
    inputs, outputs = settings.inputs, settings.outputs
    skipped = 0 if settings.recurrent and not settings.delay_all else outputs  # outputs are only read through loops
    for _ in range(settings.link_tries):
        target, source = nodes[below(s, span.nodes)].key, below(s, inputs + span.nodes - skipped)
        delayed = False
        if source >= inputs:
            source = nodes[source - inputs + skipped].key
            by_choice = settings.recurrent and (settings.delay_all or random(s) < LOOP_CHANCE)
            delayed = by_choice or source < inputs + outputs or _feeds(span, nodes, links, target, source, work)
        if delayed and not settings.recurrent:
            continue
        key = innovation(source, target, delayed)
        at = find(links, span.links, key)
        if at == span.links or links[at].key != key:
            weight = fresh(settings.weight, s) * settings.new_link_scale
            _insert_link(span, links, key, weight, random(s) < settings.start_enabled)
            return
        if settings.surer and not links[at].enabled:
            links[at].enabled = True
            return


@rule
def _add_node(span: Record, nodes: Records, links: Records, settings: Record, stream: Stream) -> None:
    split = links[below(stream, span.links)]
    key, weight, first_hidden = split.key, split.weight, settings.inputs + settings.outputs
    split.enabled = False
    attempt, at, node = 0, 0, 0
    while attempt == 0 or (at < span.nodes and nodes[at].key == node):
        node = first_hidden + np.int64(substream(key, attempt) >> np.uint64(1)) % (ID_LIMIT - first_hidden)
        at, attempt = find(nodes, span.nodes, node), attempt + 1
    gene = nodes[_open_gap(nodes, span.nodes, node)]
    new_node(gene, node, settings, stream)
    gene.bias = 0
    span.nodes += 1
    _insert_link(span, links, innovation(source_of(key), node, is_delayed(key)), 1.0, True)
    _insert_link(span, links, innovation(node, target_of(key), settings.delay_all), np.float64(weight), True)


@rule
def _delete_node(span: Record, nodes: Records, links: Records, settings: Record, stream: Stream) -> None:
    at = settings.outputs + below(stream, span.nodes - settings.outputs)
    gone, kept = nodes[at].key, 0
    span.nodes -= 1
    for index in range(at, span.nodes):
        nodes[index] = nodes[index + 1]
    for index in range(span.links):
        if source_of(links[index].key) != gone and target_of(links[index].key) != gone:
            links[kept] = links[index]
            kept += 1
    span.links = kept


@rule
def _delete_link(span: Record, links: Records, stream: Stream) -> None:
    at = below(stream, span.links)
    span.links -= 1
    for index in range(at, span.links):
        links[index] = links[index + 1]


@rule
def _choose_changes(genes: int, settings: Record, stream: Stream) -> tuple[bool, bool, bool, bool]:
    """Whether to add a node, delete a node, add a link and delete a link."""
    bloat = 1 + max(0, genes - settings.free_size) / settings.free_genes if settings.parsimony else 1.0
    a, b = settings.add_node / bloat, settings.delete_node * bloat
    c, d = settings.add_link / bloat, settings.delete_link * bloat
    if not settings.single_change:
        return random(stream) < a, random(stream) < b, random(stream) < c, random(stream) < d
    draw = random(stream) * max(1.0, a + b + c + d)
    return draw < a, a <= draw < a + b, a + b <= draw < a + b + c, a + b + c <= draw < a + b + c + d


@rule
def restructure(
    span: Record, nodes: Records, links: Records, settings: Record, s: Stream, work: NDArray[np.int32]
) -> None:
    """Add and delete nodes and links."""
    add_node, delete_node, add_link, delete_link = _choose_changes(span.nodes + span.links, settings, s)
    roomy = span.links + SPARE_LINKS <= MAX_EDGES
    if add_node and span.links == 0:
        add_link |= settings.surer
    elif add_node and roomy and span.nodes < min(MAX_NODES, settings.outputs + settings.max_hidden):
        _add_node(span, nodes, links, settings, s)
    if delete_node and span.nodes > settings.outputs:
        _delete_node(span, nodes, links, settings, s)
    if add_link and roomy:
        _add_link(span, nodes, links, settings, s, work)
    if delete_link and span.links:
        _delete_link(span, links, s)


@rule
def _vary(value: float, number: Record, boldness: float, stream: Stream) -> float:
    if number.rate + number.replace_rate == 0:
        return value
    draw = random(stream)
    if draw < number.rate:
        return clamp(value + boldness * number.power * normal(stream), number.low, number.high)
    return fresh(number, stream) if draw < number.rate + number.replace_rate else value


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
