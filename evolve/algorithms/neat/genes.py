"""NEAT genomes in flat arrays.

Ids count the inputs, then the outputs; hidden ids lie above both. A link's innovation number packs its target, whether
it is delayed, and its source, and a new node's id is a hash of the link that it splits. So the same change gets the
same number in any genome at any time, with no table to keep. Nodes are sorted by id, and links by innovation.
Undelayed links form no cycle, and none starts at an output.
"""

from typing import Any, NamedTuple

import numpy as np

from evolve.compiled.jit import routine, rule
from evolve.network.form import Records

Record = Any  # one row of a structured array

NODE_GENE = np.dtype(
    [("key", "i4"), ("bias", "f4"), ("response", "f4"), ("activation", "u1"), ("aggregation", "u1")], align=True
)
LINK_GENE = np.dtype([("key", "i8"), ("weight", "f4"), ("enabled", "?")], align=True)
GENOME = np.dtype([("node", "i8"), ("link", "i8"), ("nodes", "i8"), ("links", "i8"), ("species", "i8")])
"""Where a genome's genes start, how many it has, and its row in the table of species."""

ID_LIMIT = 2**31


class Genomes(NamedTuple):
    """A population. There may be gaps between one genome's genes and the next one's."""

    spans: Records
    nodes: Records
    links: Records


@rule
def innovation(source: Any, target: Any, delayed: Any) -> Any:
    """The key of a link."""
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
    """Where `key` is, or would go, among the first `count` genes."""
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if genes[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@rule
def _node_difference(a: Record, b: Record) -> float:
    kinds = int(a.activation != b.activation) + int(a.aggregation != b.aggregation)
    return float(abs(a.bias - b.bias) + abs(a.response - b.response) + kinds)


@rule
def _link_difference(a: Record, b: Record) -> float:
    return float(abs(a.weight - b.weight) + int(a.enabled != b.enabled))


def _gene_distance(difference: Any) -> Any:
    @rule
    def gene_distance(first: Records, second: Records, settings: Record) -> float:
        total, shared, other = 0.0, 0, 0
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


_node_distance, _link_distance = _gene_distance(_node_difference), _gene_distance(_link_difference)


@routine
def distance(these: Genomes, this: int, those: Genomes, that: int, settings: Record) -> float:
    """The genetic distance between two genomes, as neat-python defines it."""
    a, b = these.spans[this], those.spans[that]
    nodes = _node_distance(these.nodes[a.node : a.node + a.nodes], those.nodes[b.node : b.node + b.nodes], settings)
    links = _link_distance(these.links[a.link : a.link + a.links], those.links[b.link : b.link + b.links], settings)
    return float(nodes + links)
