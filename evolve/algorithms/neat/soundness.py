"""A check of genomes from a file. Compiled code trusts every index, so nothing unchecked may reach it."""

import numpy as np

from evolve.algorithms.neat.genes import LINK_GENE, NODE_GENE, Genomes, is_delayed, packed_starts, source_of, target_of
from evolve.errors import DamagedError
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.network.networks import Records
from evolve.settings import MAX_NODES


def _gather(genes: Records, starts: Records, counts: Records) -> Records:
    """Return every genome's genes, with no gaps."""
    if (starts < 0).any() or (counts < 0).any() or (starts > len(genes) - counts).any():
        raise DamagedError("a genome lies outside its arrays")
    gaps_before = starts - packed_starts(counts)
    places: Records = np.arange(counts.sum()) + np.repeat(gaps_before, counts)
    return genes[places]


def checked(genomes: Genomes, inputs: int, outputs: int, species: int) -> Genomes:
    """Return a compact copy of `genomes`, in which every link joins nodes that exist. Raises DamagedError."""
    spans = genomes.spans.copy()
    nodes = _gather(genomes.nodes, spans["node"], spans["nodes"])
    links = _gather(genomes.links, spans["link"], spans["links"])
    spans["node"] = packed_starts(spans["nodes"])
    spans["link"] = packed_starts(spans["links"])
    compact = Genomes(spans, nodes.view(NODE_GENE), links.view(LINK_GENE))
    have_species = ((spans["species"] >= 0) & (spans["species"] < species)).all()
    if not (have_species and _nodes_are_sound(compact, inputs, outputs) and _links_are_sound(compact, inputs, outputs)):
        raise DamagedError("its genomes are not well formed")
    return compact


def _owners(counts: Records) -> Records:
    """Return each gene's genome, shifted so that adding a node's id makes it unique in the population."""
    return np.repeat(np.arange(len(counts)) << 32, counts)


def _nodes_are_sound(genomes: Genomes, inputs: int, outputs: int) -> bool:
    """Whether each genome starts with its outputs, is sorted by id, and uses only functions that exist."""
    spans = genomes.spans
    nodes = genomes.nodes
    return bool(
        ((spans["nodes"] >= outputs) & (spans["nodes"] <= MAX_NODES)).all()
        and (nodes["key"][spans["node"][:, None] + np.arange(outputs)] == inputs + np.arange(outputs)).all()
        and (nodes["key"] >= inputs).all()
        and (np.diff(_owners(spans["nodes"]) + nodes["key"]) > 0).all()
        and (nodes["activation"] < len(ACTIVATIONS)).all()
        and (nodes["aggregation"] < len(AGGREGATIONS)).all()
    )


def _links_are_sound(genomes: Genomes, inputs: int, outputs: int) -> bool:
    """Whether each genome's links are sorted, join its own nodes, and start at an output only if they are delayed."""
    known_nodes = _owners(genomes.spans["nodes"]) + genomes.nodes["key"]
    owners = _owners(genomes.spans["links"])
    keys = genomes.links["key"]
    sources = source_of(keys)
    return bool(
        ((np.diff(keys) > 0) | (np.diff(owners) > 0)).all()
        and (keys >= 0).all()
        and np.isin(owners + target_of(keys), known_nodes).all()
        and np.isin((owners + sources)[sources >= inputs], known_nodes).all()
        and (is_delayed(keys) | (sources < inputs) | (sources >= inputs + outputs)).all()
    )
