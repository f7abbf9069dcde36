"""Who breeds: stagnation, fitness sharing, elitism and the choice of parents."""

from typing import NamedTuple

import numpy as np

from evolve.algorithms.base import Fitness, Indices
from evolve.algorithms.neat.genes import Record
from evolve.algorithms.neat.structure import SPARE_LINKS, SPARE_NODES
from evolve.compiled.jit import kernel, rule
from evolve.compiled.random import Stream, below, random
from evolve.network.networks import Records

RANK_POWER = 3  # sharing by rank uses this power of it, which favours a species' best members

BROOD = np.dtype([("first", "i8"), ("filled", "i8"), ("share", "f8"), ("children", "i8")])
"""A species' part in the next generation.

`first` and `filled` are where its members start in `BreedingPlan.members`, and how many there are. `share` is its
claim on the next generation, and `children` is how many it gets.
"""
BIRTH = np.dtype([("mother", "i8"), ("father", "i8"), ("elite", "?")], align=True)
"""The mother is the fitter parent."""


class BreedingPlan(NamedTuple):
    """The next generation, before its genes exist."""

    broods: Records
    """A BROOD row for each species."""
    members: Indices
    """The current genomes, species by species, best first."""
    births: Records
    """A BIRTH row for each child."""
    spans: Records
    """A GENOME row for each child."""


@kernel
def penalise(spans: Records, fitness: Fitness, settings_array: Records, merit: Fitness) -> None:
    """Write each genome's fitness less the cost of its genes beyond the free ones."""
    settings = settings_array[0]
    count = 0
    mean = 0.0
    squares = 0.0
    for value in fitness:  # Welford's running variance, over the valid scores.
        if value > -np.inf:
            count += 1
            change = min(max(value, -1e100), 1e100) - mean
            mean += change / count
            squares += change * change * (count - 1) / count
    cost = settings.parsimony * max(np.sqrt(squares / max(1, count)), 1e-9 * (1 + abs(mean)))
    for genome in range(len(fitness)):
        size = spans[genome].nodes + spans[genome].links
        merit[genome] = fitness[genome] - cost * max(0, size - settings.free_size)


@kernel
def assess_species(
    spans: Records, fitness: Fitness, ranked: Indices, species: Records, plan: BreedingPlan, settings_array: Records
) -> None:
    """Group the genomes, and work out each species' fitness and share. `ranked` lists them best first."""
    settings = settings_array[0]
    broods = plan.broods
    first = 0
    low = np.inf
    high = -np.inf
    for row in range(len(species)):
        broods[row].first = first
        first += species[row].size
    for genome in range(len(fitness)):
        if fitness[genome] > -np.inf:
            low = min(low, fitness[genome])
            high = max(high, fitness[genome])
    for rank in range(len(ranked)):
        genome = ranked[rank]
        brood = broods[spans[genome].species]
        plan.members[brood.first + brood.filled] = genome
        brood.filled += 1
        if settings.share_by_rank:
            brood.share += (1 - rank / len(ranked)) ** RANK_POWER
        elif fitness[genome] > low:  # Halving first keeps the differences finite.
            brood.share += (fitness[genome] / 2 - low / 2) / (high / 2 - low / 2)
    for row in range(len(species)):
        brood = broods[row]
        brood.share /= brood.filled
        species[row].fitness = _species_fitness(
            fitness, plan.members[brood.first : brood.first + brood.filled], settings
        )


@rule
def _species_fitness(fitness: Fitness, members: Indices, settings: Record) -> float:
    """Return the figure that `neat.species_fitness` names, for members that are listed best first."""
    count = len(members)
    mean = 0.0
    least = np.inf
    most = -np.inf
    for genome in members:
        mean += fitness[genome] / count
        least = min(least, fitness[genome])
        most = max(most, fitness[genome])
    upper_median = fitness[members[(count - 1) // 2]]
    lower_median = fitness[members[count // 2]]
    measures = most, mean, least, upper_median, upper_median / 2 + lower_median / 2  # in the order of MEASURES
    return float(measures[settings.measure])


@rule
def _allot(species: Records, order: Indices, broods: Records, settings: Record, generation: int, total: int) -> int:
    """Share out exactly `total` children, to species taken best first. Return how many species go on."""
    least = max(1, settings.min_species_size, settings.elitism)
    left = total
    claims = 0.0
    living = 0
    # Each species that has not stagnated gets its least number of children.
    for place in range(len(order)):
        this_species = species[order[place]]
        brood = broods[order[place]]
        if this_species.fitness > this_species.record:
            this_species.record = this_species.fitness
            this_species.improved = generation
        goes_on = place < settings.protected_species or generation - this_species.improved < settings.stagnation
        if goes_on and left and living < settings.most_species:
            brood.children = min(least, left)
            left -= brood.children
            claims += brood.share
            living += 1
    # Its share becomes the number that it is still short of its due.
    wanted = 0.0
    for row in order:
        brood = broods[row]
        if brood.children:
            due = total * (brood.share / claims if claims > 0 else 1 / living)
            if not settings.share_by_rank:  # neat-python moves a species half way to its due
                due = (due + species[row].size) / 2
            brood.share = max(due - brood.children, 1e-9)
            wanted += brood.share
    # The children that are left go by those shares. Rounding the running total makes them add up exactly.
    given = 0
    reached = 0.0
    for row in order:
        if broods[row].children:
            reached += broods[row].share
            extra = round(left * reached / wanted) - given
            broods[row].children += extra
            given += extra
    return living


@rule
def _pair(birth: Record, members: Indices, child: int, settings: Record, elites: int, stream: Stream) -> None:
    """Choose the parents of a species' child number `child`. The first children are copies of its best members."""
    parents = min(len(members), max(settings.min_parents, int(np.ceil(settings.survival * len(members)))))
    birth.elite = child < min(elites, len(members))
    first = child if birth.elite else below(stream, parents)
    second = first
    if not birth.elite and random(stream) < settings.crossover:
        second = below(stream, parents)
    birth.mother = members[min(first, second)]
    birth.father = members[max(first, second)]


@kernel
def choose_parents(
    spans: Records,
    species: Records,
    order: Indices,
    plan: BreedingPlan,
    settings_array: Records,
    generation: int,
    streams: Records,
) -> tuple[int, int]:
    """Choose every child's parents and place. Return the nodes and links to allocate, or zeros on extinction."""
    settings = settings_array[0]
    child = 0
    nodes = 0
    links = 0
    if not _allot(species, order, plan.broods, settings, generation, len(plan.births)):
        return 0, 0
    for row in order:
        brood = plan.broods[row]
        members = plan.members[brood.first : brood.first + brood.filled]
        for sibling in range(brood.children):
            birth = plan.births[child]
            span = plan.spans[child]
            # A species that is all elites would never change, so its last child mutates. A lone best is still kept.
            elites = min(settings.elitism, max(brood.children - 1, int(row == order[0])))
            _pair(birth, members, sibling, settings, elites, streams[0])
            span.node = nodes
            span.link = links
            span.species = row
            nodes += spans[birth.mother].nodes + SPARE_NODES
            links += spans[birth.mother].links + SPARE_LINKS
            child += 1
    return nodes, links
