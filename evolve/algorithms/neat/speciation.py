"""Sorting genomes into species."""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.base import DISTANCE_PAIRS, Indices
from evolve.algorithms.neat.genes import Genomes, distance
from evolve.compiled.jit import kernel
from evolve.network.networks import Records

STRAY = -1
"""A genome that fits no species is a stray. Its species is then `STRAY - row`, where `row` is the nearest one."""


@kernel
def sort_into(
    children: Genomes,
    parents: Genomes,
    leaders: Indices,
    threshold: float,
    settings_array: Records,
    begin: int,
    end: int,
) -> None:
    """Put each child in the nearest species whose leader is within `threshold`, or mark it a stray.

    `leaders` holds each species' best parent, or -1 if the species has ended. While the threshold adapts, a child
    that is near enough to its own leader stays without looking further.
    """
    settings = settings_array[0]
    for child in range(begin, end):
        span = children.spans[child]
        own = span.species
        nearest = distance(children, child, parents, leaders[own], settings)
        if settings.species and nearest < threshold:
            continue
        for row in range(len(leaders)):
            if row != own and leaders[row] >= 0:
                apart = distance(children, child, parents, leaders[row], settings)
                if apart < nearest:
                    span.species = row
                    nearest = apart
        if not nearest < threshold:
            span.species = STRAY - span.species


@kernel
def found_species(genomes: Genomes, known: int, founders: Indices, threshold: float, settings_array: Records) -> int:
    """Put each stray with a near founder, or make it one while `founders` has room. Return how many there are."""
    count = 0
    for stray in range(len(genomes.spans)):
        span = genomes.spans[stray]
        if span.species > STRAY:
            continue
        span.species = STRAY - span.species
        nearest = threshold
        for founder in range(count):
            apart = distance(genomes, stray, genomes, founders[founder], settings_array[0])
            if apart < nearest:
                span.species = known + founder
                nearest = apart
        if nearest == threshold and count < len(founders):
            founders[count] = stray
            span.species = known + count
            count += 1
    return count


@kernel
def split_species(
    genomes: Genomes, representatives: Indices, wanted: int, distances: NDArray[np.float64], settings_array: Records
) -> int:
    """Found up to `wanted` species, each on the genome that is furthest from its representative. Return how many.

    A genome joins a founder that is nearer than its representative. `distances` is left holding each genome's distance
    from the one or the other. Identical genomes are never parted.
    """
    spans = genomes.spans
    for genome in range(len(spans)):
        distances[genome] = distance(
            genomes, genome, genomes, representatives[spans[genome].species], settings_array[0]
        )
    for founded in range(wanted):
        founder = 0
        for genome in range(len(spans)):
            if distances[genome] > distances[founder]:
                founder = genome
        if distances[founder] == 0:
            return founded
        for genome in range(len(spans)):
            apart = distance(genomes, genome, genomes, founder, settings_array[0])
            if apart < distances[genome]:
                distances[genome] = apart
                spans[genome].species = len(representatives) + founded
    return wanted


@kernel
def take_census(spans: Records, species: Records, renumbered: Indices) -> int:
    """Count each species' members, and move those that have any to the front. Return how many those are."""
    for row in range(len(species)):
        species[row].size = 0
    for genome in range(len(spans)):
        species[spans[genome].species].size += 1
    kept = 0
    for row in range(len(species)):
        if species[row].size:
            species[kept] = species[row]
            renumbered[row] = kept
            kept += 1
    for genome in range(len(spans)):
        spans[genome].species = renumbered[spans[genome].species]
    return kept


@kernel
def mean_distance(genomes: Genomes, settings_array: Records) -> float:
    """Return the mean distance between pairs that are spread over the population."""
    total = np.float64(0)
    count = len(genomes.spans)
    for pair in range(DISTANCE_PAIRS):
        first = pair * count // DISTANCE_PAIRS
        second = (first + pair * count // 23 + 1) % count
        total += distance(genomes, first, genomes, second, settings_array[0])
    return float(total / DISTANCE_PAIRS)
