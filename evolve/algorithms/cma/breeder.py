"""The `cma` algorithm: its settings, its limits and its restarts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from threadpoolctl import ThreadpoolController

from evolve.algorithms.base import Evaluations, log_uniform
from evolve.algorithms.cma.constants import Strategy, default_strategy
from evolve.algorithms.cma.distribution import Distribution
from evolve.algorithms.fixed_topology import SHAPES, FixedTopology, Parameters
from evolve.errors import DamagedError
from evolve.network.networks import Networks
from evolve.settings import MAX_POPULATION_GENES, Settings

MIN_POPULATION = 4
MAX_GENES = 1_000
MAX_GROWTH = 16
MAX_GROWING_RESTARTS = 64  # The growth's power is cut off here, so that it cannot overflow.
MAX_COST = 1e300  # An invalid genome costs this, so that differences between costs stay finite.


class CmaSettings(Settings):
    """The `[cma]` table."""

    sigma: float = Field(1.0, gt=0, le=100)
    """The first step size."""
    patience: int = Field(200, ge=1)
    """Restart after this many generations with no rise in the median fitness, or sooner on convergence."""
    growth: float = Field(2.0, ge=1, le=MAX_GROWTH)
    """Each restart multiplies the population by this, up to 16 times its first size."""


@dataclass
class CmaState:
    """The search since the last restart, and how many came before it."""

    distribution: Distribution
    population: int
    """The size of a generation, which grows with each restart."""
    restarts: int
    best_median: float
    """The highest median fitness of a generation since the last restart."""
    improved: int
    """The generation that set it."""


class Cma(FixedTopology):
    """Needs a population of at least 4, and a network of at most 1,000 parameters."""

    settings_type = CmaSettings
    state_type = CmaState
    search_space = {
        "population": log_uniform(8, 256),
        "cma.sigma": log_uniform(0.05, 4.0),
        **SHAPES,
        "network.hidden": [[], [4], [8]],
    }
    settings: CmaSettings
    search: CmaState
    _strategy: Strategy
    """The constants for the current size of the population."""

    @cached_property
    def _blas(self) -> Any:
        """BLAS rounds differently with more threads, so this holds it to one."""
        return ThreadpoolController()

    def validate(self, start: Networks | None) -> list[str]:
        if self.genes > MAX_GENES:
            return [f"network.hidden: cma takes up to {MAX_GENES:,} parameters, not {self.genes:,}. Try es."]
        if self.problem.population < MIN_POPULATION:
            return [f"population: cma needs at least {MIN_POPULATION}."]
        return super().validate(start)

    def initialise(self, start: Networks | None) -> None:
        self._start_search(np.zeros(self.genes) if start is None else start.parameters, restarts=0)

    def _population_after(self, restarts: int) -> int:
        growth = min(self.settings.growth ** min(restarts, MAX_GROWING_RESTARTS), MAX_GROWTH)
        return min(round(self.problem.population * growth), MAX_POPULATION_GENES // self.genes)

    def _start_search(self, mean: NDArray[np.floating], restarts: int) -> None:
        population = self._population_after(restarts)
        self._strategy = default_strategy(self.genes, population)
        self.search = CmaState(
            distribution=Distribution.around(mean, self.settings.sigma, self._strategy),
            population=population,
            restarts=restarts,
            best_median=-np.inf,
            improved=self.generation,
        )

    def sample(self) -> Parameters:
        distribution = self.search.distribution
        with self._blas.limit(limits=1):
            rows = distribution.sample(self.noise(self.search.population, "noise")).astype(np.float32)
        if self.generation == 0 and distribution.mean.any():  # The run began from a given network.
            rows[0] = distribution.mean
        return rows

    def breed(self, evaluations: Evaluations) -> None:
        search = self.search
        costs = np.clip(-evaluations.fitness, -MAX_COST, MAX_COST)
        median = -float(np.median(costs))
        if median > search.best_median:
            search.best_median = median
            search.improved = self.generation
        with self._blas.limit(limits=1):
            search.distribution.update(self.rows, costs, self._strategy)
        has_stalled = self.generation - search.improved >= self.settings.patience
        if has_stalled or search.distribution.should_restart(self.settings.sigma):
            self._start_search(np.zeros(self.genes), search.restarts + 1)

    def mean_solution(self) -> Networks:
        return self.network_of(self.search.distribution.mean)

    def forget_records(self) -> None:
        self.search.best_median = -np.inf
        self.search.improved = self.generation

    def axis_lengths(self) -> dict[str, int]:
        return super().axis_lengths() | {"extremes": 2}

    def after_restore(self) -> None:
        search = self.search
        if min(search.restarts, search.distribution.updates) < 0 or not search.distribution.sigma > 0:
            raise DamagedError("the algorithm's state has a negative count or no step size")
        population = self._population_after(search.restarts)
        self._strategy = default_strategy(self.genes, population)
        if population != search.population:
            search.population = population
            search.distribution.cost_history = np.zeros((self._strategy.history_length, 2))
