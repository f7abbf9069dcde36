"""Converting between our networks and neat-python's own objects in memory: genomes, configs and networks."""

import json
import tempfile
from pathlib import Path
from typing import Any

import neat
from neat.export import export_network_json

from evolve.interop.graph import Graph, Node, from_networks, to_networks
from evolve.interop.ini_keys import default_sections, ini_text
from evolve.interop.orphans import as_computed
from evolve.interop.versions import Version
from evolve.network.networks import Networks


def load_config(text: str) -> Any:
    """A `neat.Config` from the text of a complete config."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "config"
        path.write_text(text, "ascii", errors="replace")
        return neat.Config(
            neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation, path
        )


def to_config(network: Networks, recurrent: bool) -> Any:
    """A config with this network's shape, and common values for everything else."""
    sections = default_sections()
    sections["DefaultGenome"] |= {
        "num_inputs": network.inputs,
        "num_outputs": network.outputs,
        "feed_forward": not recurrent,
    }
    return load_config(ini_text(sections))


def to_genome(network: Networks, recurrent: bool, key: int = 0) -> Any:
    """A `neat.DefaultGenome` that computes what a single network does."""
    genome = neat.DefaultGenome(key)
    for target, node in from_networks(network, recurrent).nodes.items():
        gene = neat.genes.DefaultNodeGene(target)
        gene.activation = node.activation
        gene.aggregation = node.aggregation
        gene.bias = node.bias
        gene.response = node.response
        gene.time_constant = 1.0
        genome.nodes[target] = gene
        for source, weight in node.links.items():
            innovation = (target << 32) + source + network.inputs  # Any number will do that is this link's alone.
            link = neat.genes.DefaultConnectionGene((source, target), innovation)
            link.weight = weight
            link.enabled = True
            genome.connections[source, target] = link
    return genome


def to_network(network: Networks, recurrent: bool) -> Any:
    """A `FeedForwardNetwork` or a `RecurrentNetwork`."""
    kind = neat.nn.RecurrentNetwork if recurrent else neat.nn.FeedForwardNetwork
    return kind.create(to_genome(network, recurrent), to_config(network, recurrent))


def to_their_json(network: Networks, metadata: dict[str, Any]) -> str:
    """A single network in neat-python's JSON format."""
    recurrent = from_networks(network).recurrent
    text = export_network_json(to_network(network, recurrent), metadata=metadata)
    return json.dumps(json.loads(text), indent=1) + "\n"


def from_genome(
    genome: Any, inputs: int, outputs: int, recurrent: bool, checked: bool = True, version: Version = Version.V1_1
) -> Networks:
    """A single network that computes what `version` makes of a genome: a live one, or an unpickled stand-in."""
    nodes = {
        int(key): Node(gene.activation, gene.aggregation, float(gene.bias), float(gene.response), {})
        for key, gene in genome.nodes.items()
    }
    for (source, target), link in genome.connections.items():
        if link.enabled:
            nodes[target].links[int(source)] = float(link.weight)
    disabled = (key for key, link in genome.connections.items() if not link.enabled)
    graph = as_computed(Graph(inputs, outputs, nodes, recurrent), version, disabled)
    return to_networks(graph, checked)
