"""Turning genomes into the networks that they describe, and a network back into a genome."""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.neat.genes import (
    GENOME,
    LINK_GENE,
    NODE_GENE,
    Genomes,
    Record,
    find,
    innovation,
    is_delayed,
    packed_starts,
    source_of,
    target_of,
)
from evolve.backends.local.threads import Threads
from evolve.compiled.jit import kernel, rule
from evolve.network.activations import IDENTITY
from evolve.network.kinds import AGGREGATIONS
from evolve.network.networks import NODE, SPAN, Networks, Records

GENOMES_PER_THREAD = 400

# The rows of the scratch array `work`. In it, a node is named by its index among its genome's nodes.
FIRST_LINK = 0  # by node: the first link that ends at it
POSITION = 1  # by node: its place in the network, or one of the three marks below
ORDER = 2  # by place in the network: the node
STACK = 3  # by depth of the search: the node
NEXT_LINK = 4  # by depth of the search: the link to follow next
ROOTS = 5  # the nodes that a search starts from: the outputs, and the sources of delayed links
WORK_ROWS = 6

UNSEEN = -1
QUEUED = -2  # among the roots
OPEN = -3  # on the stack

NO_NODE = -1
SUM = AGGREGATIONS.index("sum")


@rule
def _index_links(nodes: Records, links: Records, work: NDArray[np.int32], origins: NDArray[np.int32]) -> None:
    """Find each node's first link, and each link's source node. That is NO_NODE for an input or a disabled link."""
    link = 0
    for index in range(len(nodes)):
        work[FIRST_LINK, index] = link
        work[POSITION, index] = UNSEEN
        while link < len(links) and target_of(links[link].key) == nodes[index].key:
            source = source_of(links[link].key)
            reads_a_node = links[link].enabled and source >= nodes[0].key
            origins[link] = find(nodes, len(nodes), source) if reads_a_node else NO_NODE
            link += 1
    work[FIRST_LINK, len(nodes)] = link


@rule
def _order_nodes(links: Records, outputs: int, work: NDArray[np.int32], origins: NDArray[np.int32]) -> int:
    """List the nodes that the outputs depend on, each after those that it reads, outputs last. Return how many.

    This is a depth-first search along undelayed links. The source of a delayed link starts a search of its own.
    """
    position = work[POSITION]
    stack = work[STACK]
    for output in range(outputs):
        work[ROOTS, output] = output
        position[output] = QUEUED
    roots = outputs
    searched = 0
    placed = 0
    while searched < roots:
        root = work[ROOTS, searched]
        searched += 1
        stack[0] = root
        work[NEXT_LINK, 0] = work[FIRST_LINK, root]
        depth = 1 if position[root] == QUEUED else 0  # An earlier search may have placed it.
        while depth:
            node = stack[depth - 1]
            link = work[NEXT_LINK, depth - 1]
            if link == work[FIRST_LINK, node + 1]:  # All that it reads has been placed.
                depth -= 1
                if node >= outputs:
                    work[ORDER, placed] = node
                    position[node] = placed
                    placed += 1
                continue
            work[NEXT_LINK, depth - 1] = link + 1
            origin = origins[link]
            if origin < 0:
                continue
            if is_delayed(links[link].key):
                if position[origin] == UNSEEN:
                    work[ROOTS, roots] = origin
                    position[origin] = QUEUED
                    roots += 1
            elif OPEN < position[origin] < 0:  # It is unseen or queued.
                stack[depth] = origin
                work[NEXT_LINK, depth] = work[FIRST_LINK, origin]
                position[origin] = OPEN
                depth += 1
    for output in range(outputs):
        work[ORDER, placed + output] = output
        position[output] = placed + output
    return placed + outputs


@kernel
def _express(
    genomes: Genomes,
    networks: Networks,
    settings_array: Records,
    work: NDArray[np.int32],
    origins: NDArray[np.int32],
    begin: int,
    end: int,
) -> None:
    """Write networks `begin` to `end`. Each starts where its genome does, so there is always room."""
    settings: Record = settings_array[0]
    for index in range(begin, end):
        genome = genomes.spans[index]
        nodes = genomes.nodes[genome.node : genome.node + genome.nodes]
        links = genomes.links[genome.link : genome.link + genome.links]
        span = networks.spans[index]
        span.node = genome.node
        span.edge = genome.link
        span.parameter = genome.node + genome.link
        sources = networks.sources[span.edge :]
        parameters = networks.parameters[span.parameter :]
        _index_links(nodes, links, work, origins)
        span.nodes = _order_nodes(links, settings.outputs, work, origins)

        # Write each node's edges, sorted by their sources.
        edges = 0
        for place in range(span.nodes):
            target = work[ORDER, place]
            first_edge = edges
            for link in range(work[FIRST_LINK, target], work[FIRST_LINK, target + 1]):
                if not links[link].enabled:
                    continue
                source = source_of(links[link].key)
                if origins[link] >= 0:
                    position = max(0, work[POSITION, origins[link]])  # It is negative only in a forged file's cycle.
                    source = settings.inputs + position
                    if is_delayed(links[link].key):  # The last tick's values follow this tick's.
                        source += span.nodes
                at = edges
                while at > first_edge and sources[at - 1] > source:
                    sources[at] = sources[at - 1]
                    parameters[at] = parameters[at - 1]
                    at -= 1
                sources[at] = source
                parameters[at] = links[link].weight
                edges += 1
            networks.nodes[span.node + place].end = edges
        span.edges = edges

        # Write the nodes. Their biases follow the weights.
        first_edge = 0
        for place in range(span.nodes):
            node = networks.nodes[span.node + place]
            gene = nodes[work[ORDER, place]]
            node.response = gene.response
            node.activation = gene.activation
            node.aggregation = gene.aggregation
            parameters[edges + place] = gene.bias
            if settings.delay_all and node.end == first_edge:  # neat-python leaves a recurrent node with no links at 0.
                node.activation = IDENTITY
                node.aggregation = SUM
                parameters[edges + place] = 0
            first_edge = node.end


def express(genomes: Genomes, settings_array: Records, scaling: Records, threads: Threads) -> Networks:
    """Return the network of each genome, without its disabled links and the nodes that no output depends on."""
    networks = Networks(
        spans=np.empty(len(genomes.spans), SPAN),
        nodes=np.zeros(len(genomes.nodes), NODE),
        sources=np.empty(len(genomes.links), np.int32),
        parameters=np.empty(len(genomes.nodes) + len(genomes.links), np.float32),
        scaling=scaling,
        inputs=int(settings_array["inputs"][0]),
        recurrent=bool(settings_array["recurrent"][0]),
    )
    most_nodes = genomes.spans["nodes"].max()
    most_links = genomes.spans["links"].max()

    def express_share(begin: int, end: int) -> None:
        work = np.empty((WORK_ROWS, most_nodes + 1), np.int32)
        origins = np.empty(most_links, np.int32)
        _express(genomes, networks, settings_array, work, origins, begin, end)

    threads.split(express_share, len(genomes.spans), GENOMES_PER_THREAD)
    return networks


def assemble(genes: list[tuple[Records, Records]]) -> Genomes:
    """Return a population, given each genome's nodes and links."""
    nodes, links = zip(*genes, strict=True)
    spans = np.zeros(len(genes), GENOME)
    spans["nodes"] = [len(each) for each in nodes]
    spans["links"] = [len(each) for each in links]
    spans["node"] = packed_starts(spans["nodes"])
    spans["link"] = packed_starts(spans["links"])
    return Genomes(spans, np.concatenate(nodes, dtype=NODE_GENE), np.concatenate(links, dtype=LINK_GENE))


def genes_of(network: Networks) -> tuple[Records, Records]:
    """Return the nodes and links of a genome that computes what a single network does."""
    count = len(network.nodes)
    edges = len(network.sources)
    inputs = network.inputs
    ids = inputs + np.roll(np.arange(count), -network.outputs)  # A network's outputs come last, and a genome's first.
    nodes = np.zeros(count, NODE_GENE)
    nodes["key"] = ids
    nodes["bias"] = network.parameters[edges:]
    for name in ("response", "activation", "aggregation"):
        nodes[name] = network.nodes[name]
    sources = np.concatenate([np.arange(inputs), ids, ids])[network.sources]
    targets = np.repeat(ids, np.diff(network.nodes["end"], prepend=0))
    links = np.zeros(edges, LINK_GENE)
    links["key"] = innovation(sources, targets, network.sources >= inputs + count)
    links["weight"] = network.parameters[:edges]
    links["enabled"] = True
    return nodes[np.argsort(ids)], links[np.argsort(links["key"])]
