"""Truncation selection with weight mutation, on a fixed network."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.algorithms.base import Fitness, State, ratios
from evolve.algorithms.fixed import GENES_PER_THREAD, SHAPES, FixedTopology, Parameters
from evolve.algorithms.ranking import ascending
from evolve.compiled.fastmath import clamp, exp, log
from evolve.compiled.formula import sqrt
from evolve.compiled.jit import kernel
from evolve.compiled.random import STREAM, normal, random, substream
from evolve.network.form import Networks, Records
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


@kernel
def _mutate(
    parents: Parameters,
    ranked: NDArray[np.int64],
    children: Parameters,
    rates: tuple[float, float, float],
    elites: int,
    key: int,
    streams: Records,
    begin: int,
    end: int,
) -> None:
    """Fill rows `begin` to `end` of `children` from the parents in `ranked`, which is best first."""
    (rate, power, spread), stream, genes = rates, streams[0], parents.shape[1]
    per_gap = -1 / np.log1p(-rate)
    for index in range(begin, end):
        stream.rng = substream(key, index)
        rank = index if index < elites else int(len(ranked) * (1 - sqrt(1 - random(stream))))
        parent, child = parents[ranked[rank]], children[index]
        for gene in range(genes):
            child[gene] = parent[gene]
        if index < elites:
            continue
        size = power * exp(log(spread) * (2 * random(stream) - 1))
        gap = -log(1 - random(stream)) * per_gap  # the gaps between perturbed genes are geometric
        gene = int(gap if gap < genes else random(stream) * genes)
        while gene < genes:
            child[gene] = clamp(child[gene] + size * normal(stream), -WEIGHT_LIMIT, WEIGHT_LIMIT)
            gene += 1 + int(min(-log(1 - random(stream)) * per_gap, genes))


class Mutation(FixedTopology):
    """Keep the best, and fill the population with mutated copies of the top few."""

    settings_type = MutationSettings
    search_space = {
        "population": ratios(16, 2048),
        "mutation.rate": ratios(0.02, 1.0),
        "mutation.power": ratios(0.03, 2.0),
        "mutation.parents": ratios(0.02, 0.5),
        **SHAPES,
    }
    settings: MutationSettings

    def begin(self, start: Networks | None) -> None:
        self.rows = self.noise(self.problem.population, "start")
        self.rows *= self.scales * np.float32(self.settings.initial_scale)
        if start is not None:
            self.rows[:] = start.parameters
            self._bear(np.zeros(1, np.int64), elites=1)

    def _breed(self, fitness: Fitness) -> None:
        count = len(fitness)
        elites = min(self.settings.elitism, max(1, count - 1))
        parents = max(1, elites, round(self.settings.parents * count))
        self._bear(ascending(-fitness)[:parents], elites)

    def _bear(self, ranked: NDArray[np.int64], elites: int) -> None:
        parents, children, key = self.rows, np.empty_like(self.rows), self.key("breed")
        rates = self.settings.rate, self.settings.power, self.settings.spread

        def share(begin: int, end: int) -> None:
            _mutate(parents, ranked, children, rates, elites, key, np.zeros(1, STREAM), begin, end)

        self.problem.threads.split(share, len(children), GENES_PER_THREAD // self.genes)
        self.rows = children

    def state(self) -> State:
        return {"rows": self.rows}

    def restore(self, state: State) -> None:
        self.rows = np.resize(self.saved(state["rows"]), (self.problem.population, self.genes))


ALGORITHM = Mutation
