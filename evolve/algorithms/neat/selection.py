"""Who breeds: stagnation, fitness sharing, elitism and the choice of parents."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.base import Fitness
from evolve.algorithms.neat.genes import Record
from evolve.algorithms.neat.settings import MEASURES
from evolve.algorithms.neat.variation import SPARE_LINKS, SPARE_NODES
from evolve.compiled.jit import kernel, rule
from evolve.compiled.random import Stream, below, random
from evolve.network.form import Records

Indices = NDArray[np.int64]

MAX, MEAN, MIN, MEDIAN, MEDIAN2 = range(len(MEASURES))
RANK_POWER = 3  # sharing by rank uses this power of it, which favours a species' best members

BROOD = np.dtype([("first", "i8"), ("filled", "i8"), ("share", "f8"), ("children", "i8")])
"""For each species: where its members start in the grouped order, its claim on the next generation, and its due."""
BIRTH = np.dtype([("mother", "i8"), ("father", "i8"), ("elite", "?")], align=True)
"""The mother is the fitter parent."""


class Plan(NamedTuple):
    """The next generation, before its genes exist."""

    broods: Records
    members: Indices
    """The current genomes, species by species, best first."""
    births: Records
    spans: Records


@kernel
def penalise(spans: Records, fitness: Fitness, records: Records, merit: Fitness) -> None:
    """Write each genome's fitness less the cost of its genes beyond the free ones."""
    settings, count, mean, squares = records[0], 0, 0.0, 0.0
    for value in fitness:
        if value > -np.inf:
            count += 1
            change = min(max(value, -1e100), 1e100) - mean
            mean, squares = mean + change / count, squares + change * change * (count - 1) / count
    cost = settings.parsimony * max(np.sqrt(squares / max(1, count)), 1e-9 * (1 + abs(mean)))
    for genome in range(len(fitness)):
        merit[genome] = fitness[genome] - cost * max(0, spans[genome].nodes + spans[genome].links - settings.free_size)


@kernel
def assess(spans: Records, fitness: Fitness, ranked: Indices, species: Records, plan: Plan, records: Records) -> None:
    """Group the genomes, and work out each species' fitness and share. `ranked` lists them best first."""
    settings, broods, first, low, high = records[0], plan.broods, 0, np.inf, -np.inf
    for row in range(len(species)):
        broods[row].first, first = first, first + species[row].size
    for genome in range(len(fitness)):
        if fitness[genome] > -np.inf:
            low, high = min(low, fitness[genome]), max(high, fitness[genome])
    for rank in range(len(ranked)):
        genome = ranked[rank]
        brood = broods[spans[genome].species]
        plan.members[brood.first + brood.filled] = genome
        brood.filled += 1
        if settings.share_by_rank:
            brood.share += (1 - rank / len(ranked)) ** RANK_POWER
        elif fitness[genome] > low:
            brood.share += (fitness[genome] / 2 - low / 2) / (high / 2 - low / 2)
    for row in range(len(species)):
        brood = broods[row]
        brood.share /= brood.filled
        species[row].fitness = _measure(fitness, plan.members[brood.first : brood.first + brood.filled], settings)


@rule
def _measure(fitness: Fitness, members: Indices, settings: Record) -> float:
    count, total, least, most = len(members), 0.0, np.inf, -np.inf
    for genome in members:
        total, least, most = total + fitness[genome] / count, min(least, fitness[genome]), max(most, fitness[genome])
    upper, lower = fitness[members[(count - 1) // 2]], fitness[members[count // 2]]
    return float((most, total, least, upper, upper / 2 + lower / 2)[settings.measure])


@rule
def _allot(species: Records, order: Indices, broods: Records, settings: Record, generation: int, total: int) -> int:
    """Share out exactly `total` children, to species taken best first. Return how many species go on."""
    least, left, claims, living = max(1, settings.min_species_size, settings.elitism), total, 0.0, 0
    for place in range(len(order)):
        one, brood = species[order[place]], broods[order[place]]
        if one.fitness > one.record:
            one.record, one.improved = one.fitness, generation
        goes_on = place < settings.protected_species or generation - one.improved < settings.stagnation
        if goes_on and left and living < settings.most_species:
            brood.children = min(least, left)
            left, claims, living = left - brood.children, claims + brood.share, living + 1
    wanted = 0.0
    for row in order:
        brood = broods[row]
        if brood.children:
            due = total * (brood.share / claims if claims > 0 else 1 / living)
            if not settings.share_by_rank:  # neat-python moves a species half way to its due
                due = (due + species[row].size) / 2
            brood.share = max(due - brood.children, 1e-9)
            wanted += brood.share
    given, reached = 0, 0.0
    for row in order:
        if broods[row].children:
            reached += broods[row].share
            extra = round(left * reached / wanted) - given
            broods[row].children, given = broods[row].children + extra, given + extra
    return living


@rule
def _pair(birth: Record, members: Indices, child: int, settings: Record, elites: int, stream: Stream) -> None:
    parents = min(len(members), max(settings.min_parents, int(np.ceil(settings.survival * len(members)))))
    birth.elite = child < min(elites, len(members))
    first = second = child if birth.elite else below(stream, parents)
    if not birth.elite and random(stream) < settings.crossover:
        second = below(stream, parents)
    birth.mother, birth.father = members[min(first, second)], members[max(first, second)]


@kernel
def arrange(
    spans: Records, species: Records, order: Indices, plan: Plan, records: Records, generation: int, streams: Records
) -> tuple[int, int]:
    """Choose every child's parents and place. Return the nodes and links to allocate, or zeros on extinction."""
    settings, child, nodes, links = records[0], 0, 0, 0
    if not _allot(species, order, plan.broods, settings, generation, len(plan.births)):
        return 0, 0
    for row in order:
        brood = plan.broods[row]
        members = plan.members[brood.first : brood.first + brood.filled]
        for sibling in range(brood.children):
            birth, span = plan.births[child], plan.spans[child]
            # A species that is all elites would never change, so its last child mutates. A lone best is still kept.
            elites = min(settings.elitism, max(brood.children - 1, int(row == order[0])))
            _pair(birth, members, sibling, settings, elites, streams[0])
            span.node, span.link, span.species = nodes, links, row
            nodes += spans[birth.mother].nodes + SPARE_NODES
            links += spans[birth.mother].links + SPARE_LINKS
            child += 1
    return nodes, links
