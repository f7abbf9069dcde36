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
from evolve.network.form import make_scaling

CAST = 4  # genomes, which is the fewest that every algorithm takes


def warm_up(plan: RunPlan) -> None:
    """numba compiles on one core. So on a first run, a second process compiles the breeder into the cache."""
    arena, name = plan.arena, plan.config.algorithm
    warn_if_slow_processor()
    with ExitStack() as stack:
        if arena.context.threads.count > 1 and not cache_folder().exists():
            announce_compiling()
            command = [sys.executable, "-P", "-m", __name__, name]
            unseen, windowless = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
            stack.enter_context(subprocess.Popen(command, stdout=unseen, stderr=unseen, creationflags=windowless))
        (arena.backend or arena).warm_up(arena.random_networks(1))
    rehearse(name)


def rehearse(name: str) -> None:
    """Breed one generation of a tiny population, which is thrown away."""
    kind, scaling = ALGORITHMS[name], make_scaling([(None, None)], [(None, None)], None)
    algorithm = kind(Problem(0, CAST, 1, scaling, NetworkSettings(), Threads(1)), kind.settings_type())
    algorithm.begin(None)
    algorithm.diversity()
    shape = algorithm.ask().size, 1
    algorithm.tell(
        Evaluations(
            generation_stats(Scores(np.ones(shape), np.ones(shape, np.int32), np.ones(shape, np.bool_), {})).fitness
        )
    )


if __name__ == "__main__":
    rehearse(sys.argv[1])
