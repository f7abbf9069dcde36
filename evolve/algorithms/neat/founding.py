"""The first generation of a NEAT run."""

from typing import NamedTuple

import numpy as np

from evolve.algorithms.base import Indices
from evolve.algorithms.neat.genes import GENOME, LINK_GENE, NODE_GENE, Genomes, innovation, source_of
from evolve.algorithms.neat.settings import NeatSettings
from evolve.algorithms.neat.variation import fresh_value, new_node
from evolve.compiled.jit import kernel
from evolve.compiled.random import STREAM, below, random
from evolve.network.networks import Records

SPARSE_LINKS = 12  # for each output, in an `auto` start


class FirstLinks(NamedTuple):
    """How many links a first genome chooses from, and how many it takes."""

    offered: int
    taken: int


def _layers(settings: NeatSettings, inputs: int, outputs: int) -> list[tuple[range, range]]:
    """Return the groups of sources and targets that the start joins."""
    input_ids = range(inputs)
    output_ids = range(inputs, inputs + outputs)
    hidden = range(output_ids.stop, output_ids.stop + settings.start_hidden)
    direct = [(input_ids, output_ids)]
    through = [(input_ids, hidden), (hidden, output_ids)]
    starts = {
        "unconnected": [],
        "one-input": direct,
        "one-input-all": [(input_ids, hidden), *direct],
        "layered": through if hidden else direct,
    }
    return starts.get(settings.start, direct + through)


def _loops(settings: NeatSettings, inputs: int, outputs: int, recurrent: bool) -> range:
    """Return the nodes that start with a link to themselves, as they do in neat-python."""
    looped = recurrent and settings.delay == "all" and settings.start in ("full", "layered")
    return range(inputs, inputs + outputs + settings.start_hidden) if looped else range(0)


def first_links(settings: NeatSettings, inputs: int, outputs: int, recurrent: bool) -> FirstLinks:
    """Count the links of a first genome, without making it."""
    offered = sum(len(sources) * len(targets) for sources, targets in _layers(settings, inputs, outputs))
    offered += len(_loops(settings, inputs, outputs, recurrent))
    if settings.start.startswith("one-input"):
        return FirstLinks(offered, taken=offered // inputs)
    thinned = min(1, SPARSE_LINKS / inputs) if settings.start == "auto" else 1
    return FirstLinks(offered, taken=round(offered * settings.start_share * thinned))


@kernel
def _fill(genomes: Genomes, offered: Indices, one_input: bool, settings_array: Records, streams: Records) -> None:
    """Give each genome its nodes, and as many of the `offered` links as its span has room for."""
    settings = settings_array[0]
    stream = streams[0]
    for index in range(len(genomes.spans)):
        span = genomes.spans[index]
        chosen_input = below(stream, settings.inputs)
        taken = 0
        for node in range(span.nodes):
            new_node(genomes.nodes[span.node + node], settings.inputs + node, settings, stream)
        for place, key in enumerate(offered):
            by_lot = below(stream, len(offered) - place) < span.links - taken
            is_taken = source_of(key) == chosen_input if one_input else by_lot
            if is_taken:
                link = genomes.links[span.link + taken]
                link.key = key
                link.weight = fresh_value(settings.weight, stream)
                link.enabled = random(stream) < settings.start_enabled
                taken += 1


def first_generation(settings: NeatSettings, settings_array: Records, count: int, key: int) -> Genomes:
    """Return `count` fresh genomes."""
    record = settings_array[0]
    inputs = int(record["inputs"])
    outputs = int(record["outputs"])
    recurrent = bool(record["recurrent"])
    loops = np.array(_loops(settings, inputs, outputs, recurrent), np.int64)
    keys = [innovation(loops, loops, 1)]
    for sources, targets in _layers(settings, inputs, outputs):
        starts, ends = np.meshgrid(np.array(sources, np.int64), np.array(targets, np.int64))
        keys.append(innovation(starts, ends, record["delay_all"] & (starts >= inputs)).ravel())
    nodes = outputs + settings.start_hidden
    links = first_links(settings, inputs, outputs, recurrent).taken
    spans = np.zeros(count, GENOME)
    spans["node"] = nodes * np.arange(count)
    spans["nodes"] = nodes
    spans["link"] = links * np.arange(count)
    spans["links"] = links
    genomes = Genomes(spans, np.zeros(count * nodes, NODE_GENE), np.zeros(count * links, LINK_GENE))
    one_input = settings.start.startswith("one-input")
    _fill(genomes, np.sort(np.concatenate(keys)), one_input, settings_array, np.array([(key,)], STREAM))
    return genomes
