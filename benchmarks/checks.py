"""What the checks in a user's rules cost: `python benchmarks/checks.py [FILE.py ...]`.

Each game is played with and without them in turn, on one core, by the population of a short run of `es`.
"""

import sys
import time
from statistics import median

import numpy as np
from common import TESTS, heading, machine, row
from evolve_configs.templates import compiled
from support import plan_of

from evolve.algorithms.base import Evaluations
from evolve.arenas.statistics import generation_stats
from evolve.compiled.guards import Checks

GAMES = [compiled.__file__, str(TESTS.parent / "examples" / "dodge.py"), "cartpole", "racing"]
TRAINING_SECONDS = 3
ROUNDS = 31
SEEDS = np.arange(4)


def trained_population(plan):
    """A population after a little training. Poor players' episodes are so short that the rules would hardly count."""
    algorithm = plan.algorithm(plan.first_scaling())
    algorithm.begin(None)
    plan.arena.warm_up(algorithm.ask())
    deadline = time.thread_time() + TRAINING_SECONDS
    while time.thread_time() < deadline:
        scores = plan.arena.play(algorithm.ask(), SEEDS)
        algorithm.tell(Evaluations(generation_stats(scores).fitness))
    return algorithm.ask()


def steps_per_second(arena, networks):
    began = time.thread_time()
    steps = arena.play(networks, SEEDS).ticks.sum()
    return steps / (time.thread_time() - began)


def measure(target):
    """Print a game's row of the table."""
    plan = plan_of(target, workers=1, algorithm="es", seed=1, population=128)
    networks = trained_population(plan)
    arenas = [plan.arena.with_checks(checks) for checks in (Checks.NONE, Checks.SAFETY)]
    rounds = [[steps_per_second(arena, networks) for arena in arenas] for _ in range(ROUNDS)]
    cost = median(unchecked / checked - 1 for unchecked, checked in rounds)
    rates = [f"{rate / 1e6:.2f}" for rate in np.median(rounds, axis=0)]
    row(plan.arena.name, *rates, f"{cost:+.1%}")


if __name__ == "__main__":
    print(machine())
    heading("game", "M steps/s unchecked", "checked", "extra time")
    for target in GAMES + sys.argv[1:]:
        measure(target)
