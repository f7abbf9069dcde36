"""Truncation selection with weight mutation, on a fixed network."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from evolve.algorithms.base import Evaluations, Indices, log_uniform
from evolve.algorithms.fixed_topology import GENES_PER_THREAD, SHAPES, FixedTopology, Parameters
from evolve.algorithms.ranking import ascending
from evolve.algorithms.state import Array
from evolve.compiled.fastmath import clamp, exp, log
from evolve.compiled.formula import sqrt
from evolve.compiled.jit import kernel
from evolve.compiled.random import STREAM, normal, random, substream
from evolve.network.networks import Networks, Records
from evolve.settings import Settings

WEIGHT_LIMIT = 1e4


class MutationSettings(Settings):
    """The `[mutation]` table."""

    elitism: int = Field(1, ge=0)
    """How many of the best go on unchanged."""
    parents: float = Field(0.1, gt=0, le=1)
    """The share of the population that breeds. The chance to be a parent falls in a line with rank."""
    rate: float = Field(0.1, gt=0, le=1)
    """The chance that each weight and bias is perturbed. At least one always is."""
    power: float = Field(0.4, gt=0, le=100)
    """The typical standard deviation of a perturbation."""
    spread: float = Field(4.0, ge=1, le=1000)
    """Each child's power is up to this many times larger or smaller, so that coarse and fine steps are both tried."""
    initial_scale: float = Field(2.5, ge=0, le=100)
    """The standard deviation of a node's first sum, for inputs of size 1."""


@dataclass
class MutationState:
    """The population itself."""

    rows: Annotated[Parameters, Array(np.float32, "genomes", "genes")]


@kernel
def _mutate(
    parents: Parameters,
    ranked: Indices,
    children: Parameters,
    rate: float,
    power: float,
    spread: float,
    elites: int,
    key: int,
    streams: Records,
    begin: int,
    end: int,
) -> None:
    """Fill rows `begin` to `end` of `children` from the parents in `ranked`, which is best first."""
    stream = streams[0]
    genes = parents.shape[1]
    mean_gap = -1 / np.log1p(-rate)  # The gaps between perturbed genes are geometric, so each takes one draw.
    for index in range(begin, end):
        stream.rng = substream(key, index)
        is_elite = index < elites
        rank = index if is_elite else int(len(ranked) * (1 - sqrt(1 - random(stream))))
        parent = parents[ranked[rank]]
        child = children[index]
        for gene in range(genes):
            child[gene] = parent[gene]
        if is_elite:
            continue
        size = power * exp(log(spread) * (2 * random(stream) - 1))
        first_gap = -log(1 - random(stream)) * mean_gap
        gene = int(first_gap if first_gap < genes else random(stream) * genes)
        while gene < genes:
            child[gene] = clamp(child[gene] + size * normal(stream), -WEIGHT_LIMIT, WEIGHT_LIMIT)
            gene += 1 + int(min(-log(1 - random(stream)) * mean_gap, genes))


class Mutation(FixedTopology):
    """Keep the best, and fill the population with mutated copies of the top few."""

    settings_type = MutationSettings
    state_type = MutationState
    search_space = {
        "population": log_uniform(16, 2048),
        "mutation.rate": log_uniform(0.02, 1.0),
        "mutation.power": log_uniform(0.03, 2.0),
        "mutation.parents": log_uniform(0.02, 0.5),
        **SHAPES,
    }
    settings: MutationSettings
    search: MutationState

    def initialise(self, start: Networks | None) -> None:
        if start is None:
            rows = self.noise(self.problem.population, "start")
            rows *= self.scales * np.float32(self.settings.initial_scale)
        else:
            only_parent = start.parameters.reshape(1, -1).copy()
            rows = self._children(only_parent, ranked=np.zeros(1, np.int64), elites=1)
        self.search = MutationState(rows)

    def sample(self) -> Parameters:
        return self.search.rows

    def breed(self, evaluations: Evaluations) -> None:
        count = len(evaluations.fitness)
        elites = min(self.settings.elitism, max(1, count - 1))
        parents = max(1, elites, round(self.settings.parents * count))
        best_first = ascending(-evaluations.fitness)
        self.search.rows = self._children(self.search.rows, best_first[:parents], elites)

    def _children(self, parents: Parameters, ranked: Indices, elites: int) -> Parameters:
        """Return a whole population, bred from the rows of `parents` that `ranked` lists."""
        settings = self.settings
        key = self.key("breed")
        children = np.empty((self.problem.population, self.genes), np.float32)

        def breed_share(begin: int, end: int) -> None:
            streams = np.zeros(1, STREAM)
            _mutate(
                parents,
                ranked,
                children,
                settings.rate,
                settings.power,
                settings.spread,
                elites,
                key,
                streams,
                begin,
                end,
            )

        self.problem.threads.split(breed_share, len(children), GENES_PER_THREAD // self.genes)
        return children

    def after_restore(self) -> None:
        if len(self.search.rows) != self.problem.population:
            self.search.rows = np.resize(self.search.rows, (self.problem.population, self.genes))


ALGORITHM = Mutation
