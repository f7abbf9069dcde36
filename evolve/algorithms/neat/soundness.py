"""A check of genomes from a file. Compiled code trusts every index, so nothing unchecked may reach it."""

import numpy as np

from evolve.algorithms.neat.genes import GENOME, LINK_GENE, NODE_GENE, Genomes, is_delayed, source_of, target_of
from evolve.errors import DamagedError
from evolve.network.form import Records
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.settings import MAX_NODES


def _gather(genes: Records, starts: Records, counts: Records) -> Records:
    """Every genome's genes, with no gaps."""
    if (starts < 0).any() or (counts < 0).any() or (starts > len(genes) - counts).any():
        raise DamagedError("a genome lies outside its arrays")
    return genes[np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)]  # type: ignore[no-any-return]


def checked(genomes: Genomes, inputs: int, outputs: int, species: int) -> Genomes:
    """A compact copy of `genomes`, in which every link joins nodes that exist. Raises DamagedError."""
    if [array.dtype for array in genomes] != [GENOME, NODE_GENE, LINK_GENE] or not len(genomes.spans):
        raise DamagedError("its genomes are not in this format")
    spans = genomes.spans.copy()
    nodes = _gather(genomes.nodes, spans["node"], spans["nodes"])
    links = _gather(genomes.links, spans["link"], spans["links"])
    spans["node"], spans["link"] = (np.cumsum(spans[size]) - spans[size] for size in ("nodes", "links"))
    node_owner, link_owner = (np.repeat(np.arange(len(spans)) << 32, spans[size]) for size in ("nodes", "links"))
    known, sources = node_owner + nodes["key"], source_of(links["key"])
    sound = (
        ((spans["nodes"] >= outputs) & (spans["nodes"] <= MAX_NODES)).all()
        and ((spans["species"] >= 0) & (spans["species"] < species)).all()
        and (nodes["key"][spans["node"][:, None] + np.arange(outputs)] == inputs + np.arange(outputs)).all()
        and (nodes["key"] >= inputs).all()
        and (np.diff(known) > 0).all()
        and ((np.diff(links["key"]) > 0) | (np.diff(link_owner) > 0)).all()
        and (nodes["activation"] < len(ACTIVATIONS)).all()
        and (nodes["aggregation"] < len(AGGREGATIONS)).all()
        and (links["key"] >= 0).all()
        and np.isin(link_owner + target_of(links["key"]), known).all()
        and np.isin((link_owner + sources)[sources >= inputs], known).all()
        and (is_delayed(links["key"]) | (sources < inputs) | (sources >= inputs + outputs)).all()
    )
    if not sound:
        raise DamagedError("its genomes are not well formed")
    return Genomes(spans, nodes.view(NODE_GENE), links.view(LINK_GENE))
