"""The normal distribution that CMA-ES samples: how it learns from a generation, and when it has nothing left to find.

This follows appendices A and B.3 of Hansen's tutorial, and like it minimises a cost. Small guards and the form of the
stopping rules are those of the cmaes package, which the tests compare it with. Reordering any arithmetic here changes
the last bits, and with them the rest of every stored run.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.cma.constants import Strategy, Vector
from evolve.algorithms.state import Array
from evolve.compiled.jit import kernel

Matrix = NDArray[np.float64]
GeneVector = Annotated[Vector, Array(np.float64, "genes")]
GeneMatrix = Annotated[Matrix, Array(np.float64, "genes", "genes")]

TINY = 1e-8  # It stands in for a variance that rounding has made negative, and keeps a divisor above zero.
FLAT_COST = 1e-12
LEAST_SPREAD = 1e-12  # as a share of the first step size
GREATEST_SPREAD = 1e4
GREATEST_AXIS_RATIO = 1e14


@kernel
def _sum_outer_products(steps: Matrix, weights: Vector, total: Matrix) -> None:
    """Set the zeroed `total` to the weighted sum of each step's outer product with itself."""
    for row in range(len(total)):
        sums = total[row]
        for genome in range(len(steps)):
            step = steps[genome]
            weight = weights[genome]
            factor = step[row]
            for column in range(row + 1):
                sums[column] += weight * (factor * step[column])
        for column in range(row):
            total[column, row] = sums[column]


def _extend_path(path: Vector, step: Vector, rate: float, effective_parents: float) -> Vector:
    """Return a fading sum of steps, scaled so that its variance would stay the same under random selection."""
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * effective_parents) * step


@dataclass
class Distribution:
    """A normal distribution around `mean`, whose covariance is `sigma` squared times `covariance`."""

    mean: GeneVector
    sigma: float
    covariance: GeneMatrix
    axes: GeneMatrix
    """The eigenvectors of `covariance`, as columns."""
    axis_lengths: GeneVector
    """The square roots of its eigenvalues."""
    sigma_path: GeneVector
    """The mean's recent steps, whitened. The step size grows while this is longer than chance would make it."""
    covariance_path: GeneVector
    """The mean's recent steps."""
    updates: int
    cost_history: Annotated[Matrix, Array(np.float64, "generations", "extremes")]
    """A ring that holds the least and the greatest cost of each recent generation."""

    @classmethod
    def around(cls, mean: NDArray[np.floating], sigma: float, strategy: Strategy) -> Self:
        """Return a round distribution that has learned nothing."""
        genes = len(mean)
        return cls(
            mean=mean.astype(np.float64),
            sigma=sigma,
            covariance=np.eye(genes),
            axes=np.eye(genes),
            axis_lengths=np.ones(genes),
            sigma_path=np.zeros(genes),
            covariance_path=np.zeros(genes),
            updates=0,
            cost_history=np.zeros((strategy.history_length, 2)),
        )

    def sample(self, noise: NDArray[np.floating]) -> Matrix:
        """Turn each row of standard normal numbers into a point of this distribution."""
        return self.mean + self.sigma * ((noise * self.axis_lengths) @ self.axes.T)

    def update(self, points: NDArray[np.floating], costs: Vector, strategy: Strategy) -> None:
        """Learn from one generation, in which the row `points[i]` had the cost `costs[i]`."""
        self.updates += 1
        self.cost_history[self.updates % len(self.cost_history)] = costs.min(), costs.max()

        best_first = np.argsort(costs, kind="stable")
        steps = (points[best_first] - self.mean) / self.sigma
        parents = slice(strategy.parents)
        mean_step = (strategy.weights[parents, None] * steps[parents]).sum(axis=0)
        whitening = np.dot(self.axes * (1 / self.axis_lengths), self.axes.T)  # the covariance to the power -1/2

        self.mean += self.sigma * mean_step
        self._adapt_sigma(np.dot(whitening, mean_step), strategy)
        self._adapt_covariance(steps, mean_step, whitening, strategy)
        self._decompose()

    def _adapt_sigma(self, whitened_step: Vector, strategy: Strategy) -> None:
        rate = strategy.sigma_path_rate
        self.sigma_path = _extend_path(self.sigma_path, whitened_step, rate, strategy.effective_parents)
        excess = np.linalg.norm(self.sigma_path) / strategy.expected_length - 1
        self.sigma *= float(np.exp(rate / strategy.sigma_damping * excess))

    def _sigma_is_far_too_small(self, strategy: Strategy) -> bool:
        """Whether the step size's path is so long that the covariance should not stretch too (h_sigma = 0)."""
        filled = math.sqrt(1 - (1 - strategy.sigma_path_rate) ** (2 * (self.updates + 1)))
        limit = (1.4 + 2 / (len(self.mean) + 1)) * strategy.expected_length
        return bool(np.linalg.norm(self.sigma_path) / filled >= limit)

    def _adapt_covariance(self, steps: Matrix, mean_step: Vector, whitening: Matrix, strategy: Strategy) -> None:
        rate = strategy.covariance_path_rate
        if self._sigma_is_far_too_small(strategy):
            self.covariance_path *= 1 - rate
            lost_variance = rate * (2 - rate)
        else:
            self.covariance_path = _extend_path(self.covariance_path, mean_step, rate, strategy.effective_parents)
            lost_variance = 0.0

        # A bad step counts as if it had the usual length, so that no one step can remove all the variance along it.
        squared_lengths = np.linalg.norm(np.dot(whitening, steps.T), axis=0) ** 2
        weights = strategy.weights.copy()
        is_bad = weights < 0
        weights[is_bad] *= len(self.mean) / (squared_lengths[is_bad] + TINY)
        rank_mu = np.zeros_like(self.covariance)
        _sum_outer_products(steps, weights, rank_mu)

        kept = 1 + strategy.rank_one_rate * lost_variance - strategy.rank_one_rate
        kept -= strategy.rank_mu_rate * strategy.weights.sum()
        self.covariance *= kept
        self.covariance += strategy.rank_one_rate * np.outer(self.covariance_path, self.covariance_path)
        self.covariance += strategy.rank_mu_rate * rank_mu

    def _decompose(self) -> None:
        """Find the axes, and rebuild the covariance from them, which removes any negative variance."""
        variances, self.axes = np.linalg.eigh((self.covariance + self.covariance.T) / 2)
        variances[variances < 0] = TINY
        self.axis_lengths = np.sqrt(variances)
        self.covariance = np.dot(self.axes * self.axis_lengths**2, self.axes.T)

    def should_restart(self, first_sigma: float) -> bool:
        """Whether the search has converged, has diverged, or has run out of precision."""
        return self._has_diverged() or self._cost_is_flat() or self._has_shrunk(first_sigma) or self._steps_vanish()

    def _has_diverged(self) -> bool:
        longest = self.axis_lengths.max()
        return bool(self.sigma * longest > GREATEST_SPREAD or longest > GREATEST_AXIS_RATIO * self.axis_lengths.min())

    def _cost_is_flat(self) -> bool:
        return self.updates > len(self.cost_history) and bool(np.ptp(self.cost_history) < FLAT_COST)

    def _has_shrunk(self, first_sigma: float) -> bool:
        largest = max(self.covariance.diagonal().max(), self.covariance_path.max())
        return bool(self.sigma * largest < LEAST_SPREAD * first_sigma)

    def _steps_vanish(self) -> bool:
        """Whether rounding swallows a small step in any one gene, or along the axis whose turn it is."""
        gene_steps = 0.2 * self.sigma * np.sqrt(self.covariance.diagonal())
        axis = self.updates % len(self.mean)
        axis_step = 0.1 * self.sigma * self.axis_lengths[axis] * self.axes[:, axis]
        return bool((self.mean + gene_steps == self.mean).any() or (self.mean + axis_step == self.mean).all())
