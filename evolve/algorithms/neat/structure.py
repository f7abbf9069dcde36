"""Structural mutation: adding and deleting nodes and links.

A child is a GENOME record `span` with views of its own `nodes` and `links`, which have room to grow.
"""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.neat.genes import ID_LIMIT, Record, find, innovation, is_delayed, source_of, target_of
from evolve.algorithms.neat.variation import fresh_value, new_node
from evolve.compiled.jit import routine, rule
from evolve.compiled.random import Stream, below, random, substream
from evolve.network.networks import Records
from evolve.settings import MAX_EDGES, MAX_NODES

# The most that one child can gain.
SPARE_NODES = 1
SPARE_LINKS = 3

LOOP_CHANCE = 0.3  # that a new link of a recurrent genome is delayed although it need not be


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
    link.key = key
    link.weight = weight
    link.enabled = enabled
    span.links += 1


@rule
def _feeds(span: Record, nodes: Records, links: Records, start: int, goal: int, work: NDArray[np.int32]) -> bool:
    """Return whether the node `start` is `goal`, or reaches it over undelayed links."""
    seen = work[0]
    stack = work[1]
    depth = 1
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
                seen[index] = True
                stack[depth] = nodes[index].key
                depth += 1
            at += 1
    return False


@rule
def _add_link(
    span: Record, nodes: Records, links: Records, settings: Record, stream: Stream, work: NDArray[np.int32]
) -> None:
    """Try random pairs of nodes until one can be joined. A link that would close a cycle has to be delayed."""
    inputs = settings.inputs
    outputs = settings.outputs
    skipped = 0 if settings.recurrent and not settings.delay_all else outputs  # outputs are only read through loops
    for _ in range(settings.link_tries):
        target = nodes[below(stream, span.nodes)].key
        source = below(stream, inputs + span.nodes - skipped)
        delayed = False
        if source >= inputs:
            source = nodes[source - inputs + skipped].key
            by_choice = settings.recurrent and (settings.delay_all or random(stream) < LOOP_CHANCE)
            delayed = by_choice or source < inputs + outputs or _feeds(span, nodes, links, target, source, work)
        if delayed and not settings.recurrent:
            continue
        key = innovation(source, target, delayed)
        at = find(links, span.links, key)
        if at == span.links or links[at].key != key:
            weight = fresh_value(settings.weight, stream) * settings.new_link_scale
            _insert_link(span, links, key, weight, random(stream) < settings.start_enabled)
            return
        if settings.surer and not links[at].enabled:
            links[at].enabled = True
            return


@rule
def _unused_node_id(span: Record, nodes: Records, link_key: int, first_hidden: int) -> int:
    """Return the id for a node that splits a link: the first hash of the link's key that this genome lacks."""
    attempt = 0
    while True:
        hashed = np.int64(substream(link_key, attempt) >> np.uint64(1))
        node = first_hidden + int(hashed) % (ID_LIMIT - first_hidden)
        at = find(nodes, span.nodes, node)
        if at == span.nodes or nodes[at].key != node:
            return node
        attempt += 1


@rule
def _add_node(span: Record, nodes: Records, links: Records, settings: Record, stream: Stream) -> None:
    """Disable a random link, and put a new node with two links in its place."""
    split = links[below(stream, span.links)]
    split.enabled = False
    key = split.key  # These are copied, because inserting a link moves the others.
    weight = split.weight
    node = _unused_node_id(span, nodes, key, settings.inputs + settings.outputs)
    gene = nodes[_open_gap(nodes, span.nodes, node)]
    new_node(gene, node, settings, stream)
    gene.bias = 0
    span.nodes += 1
    _insert_link(span, links, innovation(source_of(key), node, is_delayed(key)), 1.0, True)
    _insert_link(span, links, innovation(node, target_of(key), settings.delay_all), np.float64(weight), True)


@rule
def _delete_node(span: Record, nodes: Records, links: Records, settings: Record, stream: Stream) -> None:
    """Remove a random hidden node, and its links."""
    at = settings.outputs + below(stream, span.nodes - settings.outputs)
    gone = nodes[at].key
    kept = 0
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
    """Return whether to add a node, delete a node, add a link and delete a link."""
    bloat = 1 + max(0, genes - settings.free_size) / settings.free_genes if settings.parsimony else 1.0
    add_node = settings.add_node / bloat
    delete_node = settings.delete_node * bloat
    add_link = settings.add_link / bloat
    delete_link = settings.delete_link * bloat
    if not settings.single_change:
        return (
            random(stream) < add_node,
            random(stream) < delete_node,
            random(stream) < add_link,
            random(stream) < delete_link,
        )
    first_two = add_node + delete_node
    first_three = first_two + add_link
    all_four = first_three + delete_link
    draw = random(stream) * max(1.0, all_four)
    return (
        draw < add_node,
        add_node <= draw < first_two,
        first_two <= draw < first_three,
        first_three <= draw < all_four,
    )


@rule
def restructure(
    span: Record, nodes: Records, links: Records, settings: Record, stream: Stream, work: NDArray[np.int32]
) -> None:
    """Add and delete nodes and links."""
    add_node, delete_node, add_link, delete_link = _choose_changes(span.nodes + span.links, settings, stream)
    has_room = span.links + SPARE_LINKS <= MAX_EDGES
    if add_node and span.links == 0:
        add_link |= settings.surer
    elif add_node and has_room and span.nodes < min(MAX_NODES, settings.outputs + settings.max_hidden):
        _add_node(span, nodes, links, settings, stream)
    if delete_node and span.nodes > settings.outputs:
        _delete_node(span, nodes, links, settings, stream)
    if add_link and has_room:
        _add_link(span, nodes, links, settings, stream, work)
    if delete_link and span.links:
        _delete_link(span, links, stream)
