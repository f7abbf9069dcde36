"""CMA-ES through the cmaes library, restarted with a growing population (Auger and Hansen 2005)."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from threadpoolctl import ThreadpoolController

from evolve.algorithms.base import SPECIES, Fitness, State, ratios
from evolve.algorithms.fixed import SHAPES, FixedTopology
from evolve.network.form import Networks, Records
from evolve.settings import Settings

MIN_POPULATION = 4
MAX_GENES = 1_000
MAX_PRODUCTS = 100_000_000  # the library builds an array of population x parameters x parameters
MAX_GROWTH = 16
WORST = 1e300

# The library's own pickle does not resume exactly. These fields do.
FIELDS = ("_mean", "_sigma", "_C", "_B", "_D", "_p_sigma", "_pc", "_g", "_funhist_values")


class CmaSettings(Settings):
    """The `[cma]` table."""

    sigma: float = Field(1.0, gt=0, le=100)
    """The first step size."""
    patience: int = Field(200, ge=1)
    """Restart after this many generations with no rise in the median fitness, or sooner on convergence."""
    growth: float = Field(2.0, ge=1, le=MAX_GROWTH)
    """Each restart multiplies the population by this, up to 16 times its first size."""


class Cma(FixedTopology):
    """Needs a population of at least 4, and a network of at most 1,000 parameters."""

    settings_type = CmaSettings
    search_space = {
        "population": ratios(8, 256),
        "cma.sigma": ratios(0.05, 4.0),
        **SHAPES,
        "network.hidden": [[], [4], [8]],
    }
    settings: CmaSettings
    record: float

    @cached_property
    def _blas(self) -> Any:
        """BLAS rounds differently with more threads, so it is held to one."""
        return ThreadpoolController()

    def validate(self, start: Networks | None) -> list[str]:
        if self.genes > MAX_GENES:
            return [f"network.hidden: cma takes up to {MAX_GENES:,} parameters, not {self.genes:,}. Try es."]
        if not MIN_POPULATION <= self.problem.population <= self._largest:
            return [f"population: for this network, cma needs from {MIN_POPULATION} to {self._largest:,}."]
        return super().validate(start)

    @property
    def _largest(self) -> int:
        return MAX_PRODUCTS // self.genes**2

    def begin(self, start: Networks | None) -> None:
        self.restarts = 0
        self._restart(np.zeros(self.genes) if start is None else start.parameters)
        self._sample()

    def _restart(self, mean: NDArray[np.floating]) -> None:
        from cmaes import CMA  # it imports SciPy when that is installed, which is slow

        growth = min(self.settings.growth ** min(self.restarts, 64), MAX_GROWTH)
        size = min(round(self.problem.population * growth), self._largest)
        self.optimizer = CMA(mean.astype(np.float64), self.settings.sigma, population_size=size)
        self.optimizer._funhist_values[:] = 0
        self.forget_records()

    def _sample(self) -> None:
        """Draw the whole generation at once. The library's `ask` would multiply two matrices for each genome."""
        with self._blas.limit(limits=1):
            axes, lengths = self.optimizer._eigen_decomposition()
            steps = (self.noise(self.optimizer.population_size, "noise") * lengths) @ axes.T
        self.rows = (self.optimizer.mean + self.optimizer._sigma * steps).astype(np.float32)
        if self.generation == 0 and self.optimizer.mean.any():
            self.rows[0] = self.optimizer.mean

    def _breed(self, fitness: Fitness) -> None:
        costs = np.clip(-fitness, -WORST, WORST)
        if (median := -float(np.median(costs))) > self.record:
            self.record, self.improved = median, self.generation
        with self._blas.limit(limits=1):
            self.optimizer.tell(list(zip(self.rows.astype(np.float64), costs.tolist(), strict=True)))
            converged = self.optimizer.should_stop()
        if converged or self.generation - self.improved >= self.settings.patience:
            self.restarts += 1
            self._restart(np.zeros(self.genes))
        self._sample()

    def mean_solution(self) -> Networks:
        return self.template._replace(parameters=self.optimizer.mean.astype(np.float32))

    def species(self) -> Records:
        return np.array([(1, 0, 0, len(self.rows), np.nan, np.nan)], SPECIES)

    def forget_records(self) -> None:
        self.record, self.improved = -np.inf, self.generation

    def state(self) -> State:
        counters = np.array([self.restarts, self.improved, self.record, self.optimizer.population_size])
        return {name: np.asarray(getattr(self.optimizer, name)) for name in FIELDS} | {"counters": counters}

    def restore(self, state: State) -> None:
        restarts, improved, record, size = state["counters"].tolist()
        self.restarts = int(restarts)
        self._restart(self.saved(state["_mean"]))
        self.improved, self.record = int(improved), record
        for name in FIELDS:
            if name != "_funhist_values" or size == self.optimizer.population_size:
                setattr(self.optimizer, name, state[name].copy() if state[name].ndim else state[name].item())
        self._sample()


ALGORITHM = Cma
