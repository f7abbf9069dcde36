"""Our CMA-ES against the cmaes package, through that package's public interface."""

import tracemalloc

import numpy as np
import pytest
from cmaes import CMA
from test_algorithms import begun, noise

from evolve.algorithms.base import Evaluations
from evolve.algorithms.cma.constants import default_strategy
from evolve.algorithms.cma.distribution import Distribution

COSTS = {
    "sphere": lambda points: ((points - 1) ** 2).sum(axis=1),
    "ellipsoid": lambda points: (points.cumsum(axis=1) ** 2) @ np.geomspace(1, 1e5, points.shape[1]),
    "slope": lambda points: points.sum(axis=1),
    "plateau": lambda points: np.zeros(len(points)),
    "cusp": lambda points: (np.abs(points - 1e3) ** 0.1).sum(axis=1),
}


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize(("genes", "population"), [(2, 4), (5, 9), (10, 24), (3, 400)])
def test_it_samples_learns_and_stops_as_the_reference_does(cost, genes, population):
    strategy = default_strategy(genes, population)
    ours = Distribution.around(np.full(genes, 3.0), 0.5, strategy)
    theirs = CMA(np.full(genes, 3.0), 0.5, population_size=population)
    for generation in range(5000):
        theirs.reseed_rng(generation)
        points = ours.sample(np.random.RandomState(generation).randn(population, genes))
        spread = ours.sigma * ours.axis_lengths.max()
        np.testing.assert_allclose(points[0], theirs.ask(), rtol=1e-13, atol=1e-9 * spread)
        costs = COSTS[cost](points)
        ours.update(points, costs, strategy)
        theirs.tell(list(zip(points, costs, strict=True)))
        assert ours.should_restart(0.5) == theirs.should_stop()
        if theirs.should_stop():
            break
    assert theirs.should_stop()


def test_memory_does_not_grow_with_population_times_parameters_squared():
    algorithm = begun("cma", population=3000, **{"network.hidden": 40})
    assert algorithm.validate(None) == []
    algorithm.tell(Evaluations(noise(algorithm)))
    tracemalloc.start()
    algorithm.tell(Evaluations(noise(algorithm)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16 * algorithm.rows.nbytes
