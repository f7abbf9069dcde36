"""Compiling, or loading from the cache, all that a generation uses, so that none of it is timed or holds up a stop."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np

from evolve.algorithms import ALGORITHMS
from evolve.algorithms.base import Evaluations, NetworkSettings, Problem
from evolve.arenas.matches import Scores
from evolve.arenas.statistics import generation_stats
from evolve.backends.local.threads import Threads
from evolve.compiled.cache import announce_compiling, cache_folder
from evolve.compiled.jit import warn_if_slow_processor
from evolve.config.plan import RunPlan
from evolve.network.networks import make_scaling

SMALLEST_POPULATION = 4
"""The fewest genomes that every algorithm takes."""


def warm_up(plan: RunPlan) -> None:
    """Get the plan's arena and its algorithm ready.

    numba compiles on one core. So on a first run, a second process compiles the algorithm into the cache meanwhile.
    """
    arena = plan.arena
    warn_if_slow_processor()
    with ExitStack() as stack:
        if arena.context.threads.count > 1 and not cache_folder().exists():
            announce_compiling()
            stack.enter_context(_start_compiling(plan.config.algorithm))
        (arena.backend or arena).warm_up(arena.random_networks(1))
    _warm_up_algorithm(plan.config.algorithm)


def _start_compiling(algorithm: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, algorithm],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _warm_up_algorithm(name: str) -> None:
    """Breed one generation of a tiny population, which is thrown away."""
    no_range = (None, None)
    problem = Problem(
        seed=0,
        population=SMALLEST_POPULATION,
        inputs=1,
        scaling=make_scaling([no_range], [no_range], None),
        network=NetworkSettings(),
        threads=Threads(1),
    )
    algorithm = ALGORITHMS[name](problem, ALGORITHMS[name].settings_type())
    algorithm.begin(None)
    algorithm.diversity()
    shape = algorithm.ask().size, 1
    scores = Scores(np.ones(shape), np.ones(shape, np.int32), np.ones(shape, np.bool_), {})
    algorithm.tell(Evaluations(generation_stats(scores).fitness))


if __name__ == "__main__":
    _warm_up_algorithm(sys.argv[1])
