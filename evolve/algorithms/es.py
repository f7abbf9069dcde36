"""Evolution strategies with mirrored sampling, rank shaping and Adam (Salimans et al. 2017)."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from evolve.algorithms.base import Evaluations, Fitness, Indices, log_uniform
from evolve.algorithms.fixed_topology import GENES_PER_THREAD, SHAPES, FixedTopology, Genome, Parameters, fill_normal
from evolve.compiled.jit import kernel, rule
from evolve.network.networks import Networks
from evolve.settings import Settings

# The share of each of Adam's running means that a step keeps.
FIRST_MOMENT_DECAY = 0.9
SECOND_MOMENT_DECAY = 0.999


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


@dataclass
class EsState:
    """The centre of the search, and what Adam remembers of earlier gradients."""

    centre: Genome
    first_moment: Genome
    """The running mean of the gradient."""
    second_moment: Genome
    """The running mean of the gradient's square."""


@kernel
def _mirror(rows: Parameters, centre: Parameters, sigma: float, begin: int, end: int) -> None:
    """Turn the noise in each row into centre + sigma * noise, and put its mirror image in the second half of `rows`."""
    pairs = len(rows) // 2
    for pair in range(begin, end):
        plus = rows[pair]
        minus = rows[pair + pairs]
        for gene in range(len(centre)):
            offset = np.float32(sigma) * plus[gene]
            middle = centre[gene]
            plus[gene] = middle + offset
            minus[gene] = middle - offset


@rule
def _add_gradient(rows: Parameters, ranks: Indices, centre: Parameters, gradient: Parameters) -> None:
    """Add each pair's offset to `gradient`, weighted by the difference between the ranks of its two genomes."""
    pairs = len(rows) // 2
    for pair in range(pairs):
        weight = np.float32((ranks[pair] - ranks[pair + pairs]) / (len(rows) * pairs))
        row = rows[pair]
        for gene in range(len(centre)):
            gradient[gene] += weight * (row[gene] - centre[gene])


@kernel
def _adam_step(
    rows: Parameters,
    ranks: Indices,
    centre: Parameters,
    first_moment: Parameters,
    second_moment: Parameters,
    gradient: Parameters,
    step: int,
    rate: float,
    weight_decay: float,
) -> None:
    """Move `centre` one step up the gradient of rank. `gradient` is scratch space that starts at zero."""
    _add_gradient(rows, ranks, centre, gradient)
    first_correction = 1 - FIRST_MOMENT_DECAY**step
    second_correction = 1 - SECOND_MOMENT_DECAY**step
    for gene in range(len(centre)):
        first_moment[gene] += (1 - FIRST_MOMENT_DECAY) * (gradient[gene] - first_moment[gene])
        second_moment[gene] += (1 - SECOND_MOMENT_DECAY) * (gradient[gene] ** 2 - second_moment[gene])
        direction = first_moment[gene] / first_correction / (np.sqrt(second_moment[gene] / second_correction) + 1e-12)
        centre[gene] += rate * (direction - weight_decay * centre[gene])


def _ranks(fitness: Fitness) -> Indices:
    """Return each genome's rank, from 0 for the worst. Equals share a rank."""
    order = fitness.argsort()
    ascending = fitness[order]
    if ascending[0] == ascending[-1]:  # On a plateau, any order makes the centre wander until it finds a slope.
        return np.arange(len(fitness))
    ranks = np.empty_like(order)
    ranks[order] = ascending.searchsorted(ascending)
    return ranks


class Es(FixedTopology):
    """Needs a population of at least 2. In an odd one, the last genome is the centre itself."""

    settings_type = EsSettings
    state_type = EsState
    search_space = {
        "population": log_uniform(16, 2048),
        "es.sigma": log_uniform(0.02, 1.0),
        "es.learning_rate": log_uniform(0.01, 0.5),
        **SHAPES,
    }
    settings: EsSettings
    search: EsState

    def validate(self, start: Networks | None) -> list[str]:
        problems = super().validate(start)
        if self.problem.population < 2:
            problems.insert(0, "population: es needs at least 2, for one mirrored pair.")
        return problems

    def initialise(self, start: Networks | None) -> None:
        if start is None:
            centre = self.noise(1, "start")[0] * self.scales * np.float32(self.settings.initial_scale)
        else:
            centre = start.parameters.copy()
        self.search = EsState(centre, first_moment=np.zeros_like(centre), second_moment=np.zeros_like(centre))

    def sample(self) -> Parameters:
        genes = self.genes
        centre = self.search.centre
        key = self.key("noise")
        rows = np.empty((self.problem.population, genes), np.float32)
        rows[-1] = centre  # An even population overwrites this.
        pairs = len(rows) // 2

        def sample_pairs(begin: int, end: int) -> None:
            fill_normal(key, rows.reshape(-1), begin * genes, end * genes)
            _mirror(rows, centre, self.settings.sigma, begin, end)

        self.problem.threads.split(sample_pairs, pairs, GENES_PER_THREAD // genes)
        if self.generation == 0:  # The first pair plays the starting network itself.
            rows[[0, pairs]] = centre
        return rows

    def breed(self, evaluations: Evaluations) -> None:
        settings = self.settings
        search = self.search
        rate = settings.learning_rate
        if settings.half_life:
            rate /= 1 + self.generation / settings.half_life
        gradient = np.zeros(self.genes, np.float32)
        _adam_step(
            self.rows,
            _ranks(evaluations.fitness),
            search.centre,
            search.first_moment,
            search.second_moment,
            gradient,
            self.generation,
            rate,
            settings.weight_decay,
        )

    def mean_solution(self) -> Networks:
        return self.network_of(self.search.centre)


ALGORITHM = Es
