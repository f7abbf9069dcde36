"""From genomes to networks, and back."""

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
    source_of,
    target_of,
)
from evolve.backends.local.threads import Threads
from evolve.compiled.jit import kernel, rule
from evolve.network.activations import IDENTITY
from evolve.network.form import NODE, SPAN, Networks, Records

GENOMES_PER_THREAD = 400
FIRST_LINK, POSITION, ORDER, STACK, NEXT_LINK, ROOTS, WORK_ROWS = range(7)
UNSEEN, QUEUED, OPEN = -1, -2, -3


@rule
def _index_links(nodes: Records, links: Records, work: NDArray[np.int32], origins: NDArray[np.int32]) -> None:
    """Find each node's first link, and each link's source node: -1 for an input or a disabled link."""
    link = 0
    for index in range(len(nodes)):
        work[FIRST_LINK, index], work[POSITION, index] = link, UNSEEN
        while link < len(links) and target_of(links[link].key) == nodes[index].key:
            source = source_of(links[link].key)
            origins[link] = find(nodes, len(nodes), source) if links[link].enabled and source >= nodes[0].key else -1
            link += 1
    work[FIRST_LINK, len(nodes)] = link


@rule
def _order_nodes(links: Records, outputs: int, work: NDArray[np.int32], origins: NDArray[np.int32]) -> int:
    """List the nodes that the outputs depend on, each after those that it reads, outputs last. Return how many."""
    position, stack, roots, count, root = work[POSITION], work[STACK], outputs, 0, 0
    for output in range(outputs):
        work[ROOTS, output], position[output] = output, QUEUED
    while root < roots:
        stack[0], root = work[ROOTS, root], root + 1
        depth = int(position[stack[0]] == QUEUED)
        work[NEXT_LINK, 0] = work[FIRST_LINK, stack[0]]
        while depth:
            node, link = stack[depth - 1], work[NEXT_LINK, depth - 1]
            if link == work[FIRST_LINK, node + 1]:
                depth -= 1
                if node >= outputs:
                    work[ORDER, count], position[node], count = node, count, count + 1
                continue
            work[NEXT_LINK, depth - 1], origin = link + 1, origins[link]
            if origin >= 0 and is_delayed(links[link].key):
                if position[origin] == UNSEEN:
                    work[ROOTS, roots], position[origin], roots = origin, QUEUED, roots + 1
            elif origin >= 0 and OPEN < position[origin] < 0:
                stack[depth], work[NEXT_LINK, depth], position[origin] = origin, work[FIRST_LINK, origin], OPEN
                depth += 1
    for output in range(outputs):
        work[ORDER, count + output], position[output] = output, count + output
    return count + outputs


@kernel
def _express(
    genomes: Genomes,
    networks: Networks,
    records: Records,
    work: NDArray[np.int32],
    origins: NDArray[np.int32],
    begin: int,
    end: int,
) -> None:
    settings: Record = records[0]
    for index in range(begin, end):
        genome, span = genomes.spans[index], networks.spans[index]
        nodes = genomes.nodes[genome.node : genome.node + genome.nodes]
        links = genomes.links[genome.link : genome.link + genome.links]
        span.node, span.edge, span.parameter = genome.node, genome.link, genome.node + genome.link
        sources, parameters, edges = networks.sources[span.edge :], networks.parameters[span.parameter :], 0
        _index_links(nodes, links, work, origins)
        span.nodes = _order_nodes(links, settings.outputs, work, origins)
        for place in range(span.nodes):
            gene, first = work[ORDER, place], edges
            for link in range(work[FIRST_LINK, gene], work[FIRST_LINK, gene + 1]):
                if links[link].enabled:
                    source, at = source_of(links[link].key), edges
                    if origins[link] >= 0:
                        position = max(0, work[POSITION, origins[link]])  # negative only in a forged file's cycle
                        source = settings.inputs + position + span.nodes * is_delayed(links[link].key)
                    while at > first and sources[at - 1] > source:
                        sources[at], parameters[at] = sources[at - 1], parameters[at - 1]
                        at -= 1
                    sources[at], parameters[at], edges = source, links[link].weight, edges + 1
            networks.nodes[span.node + place].end = edges
        span.edges, first = edges, 0
        for place in range(span.nodes):
            node, trait = networks.nodes[span.node + place], nodes[work[ORDER, place]]
            node.response, node.activation, node.aggregation = trait.response, trait.activation, trait.aggregation
            parameters[edges + place] = trait.bias
            if settings.delay_all and node.end == first:  # neat-python leaves a recurrent node with no links at 0
                node.activation, node.aggregation, parameters[edges + place] = IDENTITY, 0, 0
            first = node.end


def express(genomes: Genomes, settings: Records, scaling: Records, threads: Threads) -> Networks:
    """The network of each genome, without its disabled links and the nodes that no output depends on."""
    count, nodes, links = len(genomes.spans), len(genomes.nodes), len(genomes.links)
    arrays = (
        np.empty(count, SPAN),
        np.zeros(nodes, NODE),
        np.empty(links, np.int32),
        np.empty(nodes + links, np.float32),
    )
    networks = Networks(*arrays, scaling, int(settings["inputs"][0]), bool(settings["recurrent"][0]))
    most_nodes, most_links = genomes.spans["nodes"].max(), genomes.spans["links"].max()

    def share(begin: int, end: int) -> None:
        work, origins = np.empty((WORK_ROWS, most_nodes + 1), np.int32), np.empty(most_links, np.int32)
        _express(genomes, networks, settings, work, origins, begin, end)

    threads.split(share, count, GENOMES_PER_THREAD)
    return networks


def assemble(genes: list[tuple[Records, Records]]) -> Genomes:
    """A population from each genome's nodes and links."""
    spans = np.zeros(len(genes), GENOME)
    spans["nodes"], spans["links"] = zip(*[(len(nodes), len(links)) for nodes, links in genes], strict=True)
    spans["node"], spans["link"] = (np.cumsum(spans[size]) - spans[size] for size in ("nodes", "links"))
    nodes, links = zip(*genes, strict=True)
    return Genomes(spans, np.concatenate(nodes, dtype=NODE_GENE), np.concatenate(links, dtype=LINK_GENE))


def genes_of(network: Networks) -> tuple[Records, Records]:
    """The nodes and links of a genome that computes what a single network does."""
    count, edges, inputs = len(network.nodes), len(network.sources), network.inputs
    ids = inputs + np.roll(np.arange(count), -network.outputs)
    nodes = np.zeros(count, NODE_GENE)
    nodes["key"], nodes["bias"] = ids, network.parameters[edges:]
    for name in ("response", "activation", "aggregation"):
        nodes[name] = network.nodes[name]
    sources = np.concatenate([np.arange(inputs), ids, ids])[network.sources]
    targets = np.repeat(ids, np.diff(network.nodes["end"], prepend=0))
    links = np.zeros(edges, LINK_GENE)
    links["key"] = innovation(sources, targets, network.sources >= inputs + count)
    links["weight"], links["enabled"] = network.parameters[:edges], True
    return nodes[np.argsort(ids)], links[np.argsort(links["key"])]
