"""Making children: each is a copy of its fitter parent, crossed with the other parent and then mutated."""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.neat.genes import Genomes
from evolve.algorithms.neat.structure import restructure
from evolve.algorithms.neat.variation import cross_links, cross_nodes, perturb
from evolve.compiled.jit import kernel
from evolve.compiled.random import substream
from evolve.network.networks import Records


@kernel
def make_children(
    parents: Genomes,
    births: Records,
    children: Genomes,
    settings_array: Records,
    key: int,
    streams: Records,
    work: NDArray[np.int32],
    begin: int,
    end: int,
) -> None:
    """Write the genes of children `begin` to `end`, at the places that their spans already give."""
    settings = settings_array[0]
    stream = streams[0]
    for child in range(begin, end):
        stream.rng = substream(key, child)
        birth = births[child]
        mother = parents.spans[birth.mother]
        span = children.spans[child]
        span.nodes = mother.nodes
        span.links = mother.links
        nodes = children.nodes[span.node :]
        links = children.links[span.link :]
        for gene in range(span.nodes):
            nodes[gene] = parents.nodes[mother.node + gene]
        for gene in range(span.links):
            links[gene] = parents.links[mother.link + gene]
        if birth.father != birth.mother:
            father = parents.spans[birth.father]
            other_nodes = parents.nodes[father.node : father.node + father.nodes]
            other_links = parents.links[father.link : father.link + father.links]
            cross_nodes(nodes[: span.nodes], other_nodes, stream)
            cross_links(links[: span.links], other_links, settings.keep_disabled, stream)
        if not birth.elite:
            restructure(span, nodes, links, settings, stream, work)
            perturb(span, nodes, links, settings, stream)
