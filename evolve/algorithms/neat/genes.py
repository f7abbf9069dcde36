"""NEAT genomes in flat arrays.

Ids count the inputs, then the outputs; hidden ids lie above both. A link's innovation number packs its target, whether
it is delayed, and its source, and a new node's id is a hash of the link that it splits. So the same change gets the
same number in any genome at any time, with no table to keep. Nodes are sorted by id, and links by innovation.
Undelayed links form no cycle, and none starts at an output.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from evolve.algorithms.state import Array
from evolve.compiled.jit import routine, rule
from evolve.network.networks import Records

Record = Any  # one row of a structured array

NODE_GENE = np.dtype(
    [("key", "i4"), ("bias", "f4"), ("response", "f4"), ("activation", "u1"), ("aggregation", "u1")], align=True
)
LINK_GENE = np.dtype([("key", "i8"), ("weight", "f4"), ("enabled", "?")], align=True)
GENOME = np.dtype([("node", "i8"), ("link", "i8"), ("nodes", "i8"), ("links", "i8"), ("species", "i8")])
"""`node` and `link` say where a genome's genes start, and `nodes` and `links` how many it has. `species` is a row in
the table of species."""

ID_LIMIT = 2**31


class Genomes(NamedTuple):
    """A population. There may be gaps between one genome's genes and the next one's."""

    spans: Annotated[Records, Array(GENOME, "genomes")]
    nodes: Annotated[Records, Array(NODE_GENE, "nodes")]
    links: Annotated[Records, Array(LINK_GENE, "links", may_be_empty=True)]


def packed_starts(counts: Records) -> Records:
    """Return where each genome's genes start, if genomes with so many genes follow one another with no gaps."""
    return np.asarray(np.cumsum(counts) - counts)


@rule
def innovation(source: Any, target: Any, delayed: Any) -> Any:
    """Return the key of a link. This and the three functions that take a key apart also work on arrays."""
    return np.int64(target) << 32 | np.int64(delayed) << 31 | np.int64(source)


@rule
def source_of(key: Any) -> Any:
    return key & (ID_LIMIT - 1)


@rule
def target_of(key: Any) -> Any:
    return key >> 32


@rule
def is_delayed(key: Any) -> Any:
    return key >> 31 & 1 == 1


@routine
def find(genes: Records, count: int, key: int) -> int:
    """Return where `key` is, or would go, among the first `count` genes."""
    low = 0
    high = count
    while low < high:
        middle = (low + high) >> 1
        if genes[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@rule
def _node_difference(one: Record, other: Record) -> float:
    kinds = int(one.activation != other.activation) + int(one.aggregation != other.aggregation)
    return float(abs(one.bias - other.bias) + abs(one.response - other.response) + kinds)


@rule
def _link_difference(one: Record, other: Record) -> float:
    return float(abs(one.weight - other.weight) + int(one.enabled != other.enabled))


def _gene_distance(difference: Any) -> Any:
    """Return a rule that measures how far apart two sorted lists of genes are, given one that compares two genes."""

    @rule
    def gene_distance(first: Records, second: Records, settings: Record) -> float:
        total = 0.0
        shared = 0
        other = 0
        for index in range(len(first)):
            while other < len(second) and second[other].key < first[index].key:
                other += 1
            if other < len(second) and second[other].key == first[index].key:
                total += difference(first[index], second[other])
                shared += 1
        unshared = len(first) + len(second) - 2 * shared
        cost = settings.difference_cost * total + settings.disjoint_cost * unshared
        return float(cost / max(1, len(first), len(second)))

    return gene_distance


_node_distance = _gene_distance(_node_difference)
_link_distance = _gene_distance(_link_difference)


@routine
def distance(these: Genomes, this: int, those: Genomes, that: int, settings: Record) -> float:
    """Return the genetic distance between two genomes, as neat-python defines it."""
    one = these.spans[this]
    other = those.spans[that]
    nodes = _node_distance(
        these.nodes[one.node : one.node + one.nodes], those.nodes[other.node : other.node + other.nodes], settings
    )
    links = _link_distance(
        these.links[one.link : one.link + one.links], those.links[other.link : other.link + other.links], settings
    )
    return float(nodes + links)
