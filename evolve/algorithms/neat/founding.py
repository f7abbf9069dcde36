"""The first generation of a NEAT run."""

import numpy as np

from evolve.algorithms.neat.genes import GENOME, LINK_GENE, NODE_GENE, Genomes, innovation, source_of
from evolve.algorithms.neat.selection import Indices
from evolve.algorithms.neat.settings import NeatSettings
from evolve.algorithms.neat.variation import fresh, new_node
from evolve.compiled.jit import kernel
from evolve.compiled.random import STREAM, below, random
from evolve.network.form import Records

SPARSE_LINKS = 12  # for each output, in an `auto` start


def _layers(settings: NeatSettings, inputs: int, outputs: int) -> list[tuple[range, range]]:
    """The groups of sources and targets that the start joins."""
    first = inputs + outputs
    sources, ends, hidden = range(inputs), range(inputs, first), range(first, first + settings.start_hidden)
    direct, through = [(sources, ends)], [(sources, hidden), (hidden, ends)]
    starts = {
        "unconnected": [],
        "one-input": direct,
        "one-input-all": [(sources, hidden), *direct],
        "layered": through if hidden else direct,
    }
    return starts.get(settings.start, direct + through)


def _loops(settings: NeatSettings, inputs: int, outputs: int, recurrent: bool) -> range:
    """The nodes that start with a link to themselves, as they do in neat-python."""
    looped = recurrent and settings.delay == "all" and settings.start in ("full", "layered")
    return range(inputs, inputs + outputs + settings.start_hidden) if looped else range(0)


def first_links(settings: NeatSettings, inputs: int, outputs: int, recurrent: bool) -> tuple[int, int]:
    """How many links a first genome chooses from, and how many it gets."""
    offered = sum(len(sources) * len(targets) for sources, targets in _layers(settings, inputs, outputs))
    offered += len(_loops(settings, inputs, outputs, recurrent))
    if settings.start.startswith("one-input"):
        return offered, offered // inputs
    thinned = min(1, SPARSE_LINKS / inputs) if settings.start == "auto" else 1
    return offered, round(offered * settings.start_share * thinned)


@kernel
def _fill(genomes: Genomes, offered: Indices, one_input: bool, records: Records, streams: Records) -> None:
    settings, stream = records[0], streams[0]
    for index in range(len(genomes.spans)):
        span, chosen, taken = genomes.spans[index], below(stream, settings.inputs), 0
        for node in range(span.nodes):
            new_node(genomes.nodes[span.node + node], settings.inputs + node, settings, stream)
        for place, key in enumerate(offered):
            by_lot = below(stream, len(offered) - place) < span.links - taken
            if source_of(key) == chosen if one_input else by_lot:
                link = genomes.links[span.link + taken]
                link.key, link.weight, taken = key, fresh(settings.weight, stream), taken + 1
                link.enabled = random(stream) < settings.start_enabled


def first_generation(settings: NeatSettings, records: Records, count: int, key: int) -> Genomes:
    """`count` fresh genomes."""
    inputs, outputs, recurrent, delay_all = records[["inputs", "outputs", "recurrent", "delay_all"]][0].item()
    loops = np.array(_loops(settings, inputs, outputs, recurrent), np.int64)
    keys = [innovation(loops, loops, 1)]
    for sources, targets in _layers(settings, inputs, outputs):
        starts, ends = np.meshgrid(np.array(sources, np.int64), np.array(targets, np.int64))
        keys.append(innovation(starts, ends, delay_all & (starts >= inputs)).ravel())
    nodes, links = outputs + settings.start_hidden, first_links(settings, inputs, outputs, recurrent)[1]
    spans = np.zeros(count, GENOME)
    spans["node"], spans["nodes"] = nodes * np.arange(count), nodes
    spans["link"], spans["links"] = links * np.arange(count), links
    genomes = Genomes(spans, np.zeros(count * nodes, NODE_GENE), np.zeros(count * links, LINK_GENE))
    one_input = settings.start.startswith("one-input")
    _fill(genomes, np.sort(np.concatenate(keys)), one_input, records, np.array([(key,)], STREAM))
    return genomes
