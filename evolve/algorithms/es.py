"""Evolution strategies with mirrored sampling, rank shaping and Adam (Salimans et al. 2017)."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.algorithms.base import Fitness, State, ratios
from evolve.algorithms.fixed import GENES_PER_THREAD, SHAPES, FixedTopology, Parameters, fill_normal
from evolve.compiled.jit import kernel
from evolve.network.form import Networks
from evolve.settings import Settings

MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.999


class EsSettings(Settings):
    """The `[es]` table."""

    sigma: float = Field(0.3, gt=0, le=100)
    """The standard deviation of the noise around the centre."""
    learning_rate: float = Field(0.1, gt=0, le=100)
    """Adam's step size."""
    half_life: int = Field(1000, ge=0)
    """The step size is halved by this generation, a third by twice this, and so on. 0 keeps it constant."""
    weight_decay: float = Field(0.005, ge=0, le=1)
    """Each step also shrinks the weights by this share of the step size."""
    initial_scale: float = Field(1.0, ge=0, le=100)
    """The standard deviation of a node's first sum, for inputs of size 1."""


@kernel
def _mirror(rows: Parameters, centre: Parameters, sigma: float, begin: int, end: int) -> None:
    """Turn the noise in row i into centre + sigma * noise, and put its mirror image half the population on."""
    for pair in range(begin, end):
        plus, minus = rows[pair], rows[pair + len(rows) // 2]
        for gene in range(len(centre)):
            offset = np.float32(sigma) * plus[gene]
            plus[gene], minus[gene] = centre[gene] + offset, centre[gene] - offset


@kernel
def _climb(rows: Parameters, ranks: NDArray[np.int64], adam: Parameters, step: int, rate: float, decay: float) -> None:
    """One Adam step up the gradient of rank. `adam` holds the centre, both moments and scratch space."""
    centre, mean, squares, gradient, pairs = adam[0], adam[1], adam[2], adam[3], len(rows) // 2
    for gene in range(len(centre)):
        gradient[gene] = 0
    for pair in range(pairs):
        weight, row = np.float32((ranks[pair] - ranks[pair + pairs]) / (len(rows) * pairs)), rows[pair]
        for gene in range(len(centre)):
            gradient[gene] += weight * (row[gene] - centre[gene])
    warmed, squares_warmed = 1 - MOMENTUM**step, 1 - SQUARES_MOMENTUM**step
    for gene in range(len(centre)):
        mean[gene] += (1 - MOMENTUM) * (gradient[gene] - mean[gene])
        squares[gene] += (1 - SQUARES_MOMENTUM) * (gradient[gene] ** 2 - squares[gene])
        direction = mean[gene] / warmed / (np.sqrt(squares[gene] / squares_warmed) + 1e-12)
        centre[gene] += rate * (direction - decay * centre[gene])


class Es(FixedTopology):
    """Needs a population of at least 2. In an odd one, the last genome is the centre itself."""

    settings_type = EsSettings
    search_space = {
        "population": ratios(16, 2048),
        "es.sigma": ratios(0.02, 1.0),
        "es.learning_rate": ratios(0.01, 0.5),
        **SHAPES,
    }
    settings: EsSettings

    def validate(self, start: Networks | None) -> list[str]:
        too_few = ["population: es needs at least 2, for one mirrored pair."] if self.problem.population < 2 else []
        return too_few + super().validate(start)

    def begin(self, start: Networks | None) -> None:
        self.adam = np.zeros((4, self.genes), np.float32)
        fresh = self.noise(1, "start")[0] * self.scales * np.float32(self.settings.initial_scale)
        self.adam[0] = fresh if start is None else start.parameters
        self._sample()

    def _sample(self) -> None:
        rows = np.empty((self.problem.population, self.genes), np.float32)
        centre, key = self.adam[0], self.key("noise")
        rows[-1] = centre

        def share(begin: int, end: int) -> None:
            fill_normal(key, rows.reshape(-1), begin * self.genes, end * self.genes)
            _mirror(rows, centre, self.settings.sigma, begin, end)

        self.problem.threads.split(share, len(rows) // 2, GENES_PER_THREAD // self.genes)
        if self.generation == 0:
            rows[0] = rows[len(rows) // 2] = centre
        self.rows = rows

    def _breed(self, fitness: Fitness) -> None:
        settings, order = self.settings, fitness.argsort()
        ranks, ascending = np.empty_like(order), fitness[order]
        ranks[order] = ascending.searchsorted(ascending)  # equals share a rank
        if ascending[0] == ascending[-1]:  # on a plateau any order makes the centre wander until it finds a slope
            ranks = np.arange(len(fitness))
        rate = settings.learning_rate / (1 + (self.generation / settings.half_life if settings.half_life else 0))
        _climb(self.rows, ranks, self.adam, self.generation, rate, settings.weight_decay)
        self._sample()

    def mean_solution(self) -> Networks:
        return self.template._replace(parameters=self.adam[0].copy())

    def state(self) -> State:
        return {"adam": self.adam}

    def restore(self, state: State) -> None:
        self.adam = self.saved(state["adam"]).reshape(4, self.genes)
        self._sample()


ALGORITHM = Es
