"""The constants of CMA-ES, which follow from the number of genes and the population's size.

They are the defaults in table 1 of Hansen's tutorial. The docstrings give the tutorial's symbols.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

LEAST_KEPT_COVARIANCE = 1e-8  # However large the population, this share of the old covariance outlasts an update.


class Strategy(NamedTuple):
    """The weights and the learning rates."""

    parents: int
    """How many of the best genomes move the mean (mu)."""
    weights: Vector
    """The weight of each rank, best first (w). Those of the worse half are negative: this is active CMA."""
    effective_parents: float
    """How many equally weighted parents would give the same variance (mu_eff)."""
    rank_one_rate: float
    """How fast the covariance learns from its evolution path (c_1)."""
    rank_mu_rate: float
    """How fast the covariance learns from the population (c_mu)."""
    covariance_path_rate: float
    """How fast the covariance's evolution path forgets (c_c)."""
    sigma_path_rate: float
    """How fast the step size's evolution path forgets (c_sigma)."""
    sigma_damping: float
    """How much changes of the step size are slowed (d_sigma)."""
    expected_length: float
    """The expected length of a standard normal vector."""
    history_length: int
    """For how many generations the cost must be flat before the search counts as converged."""


def _effective_count(weights: Vector) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def default_strategy(genes: int, population: int) -> Strategy:
    """Return the constants for a population of at least 4."""
    parents = population // 2
    middle = math.log((population + 1) / 2)
    preference = np.array([middle - math.log(rank) for rank in range(1, population + 1)])
    effective = _effective_count(preference[:parents])

    rank_one_rate = 2 / ((genes + 1.3) ** 2 + effective)
    rank_mu_rate = 2 * (effective - 2 + 1 / effective) / ((genes + 2) ** 2 + effective)
    rank_mu_rate = min(rank_mu_rate, 1 - rank_one_rate - LEAST_KEPT_COVARIANCE)
    sigma_path_rate = (effective + 2) / (genes + effective + 5)

    # The positive weights add up to 1. The negative ones add up to as much as three limits allow.
    without_decay = 1 + rank_one_rate / rank_mu_rate
    within_their_count = 1 + 2 * _effective_count(preference[parents:]) / (effective + 2)
    positive_definite = (1 - rank_one_rate - rank_mu_rate) / (genes * rank_mu_rate)
    negative_total = min(without_decay, within_their_count, positive_definite)
    weights = preference.copy()
    for side, total in (preference > 0, 1), (preference < 0, negative_total):
        weights[side] *= total / np.abs(preference[side]).sum()

    return Strategy(
        parents=parents,
        weights=weights,
        effective_parents=effective,
        rank_one_rate=rank_one_rate,
        rank_mu_rate=rank_mu_rate,
        covariance_path_rate=(4 + effective / genes) / (genes + 4 + 2 * effective / genes),
        sigma_path_rate=sigma_path_rate,
        sigma_damping=1 + 2 * max(0, math.sqrt((effective - 1) / (genes + 1)) - 1) + sigma_path_rate,
        expected_length=math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes**2)),
        history_length=10 + math.ceil(30 * genes / population),
    )
