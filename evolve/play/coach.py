"""Evolving a person's opponents against a stand-in for them. This runs in a worker, so that no frame waits for it."""

import os
import secrets
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from evolve.algorithms.base import Evaluations
from evolve.arenas.statistics import generation_stats
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.backends.local.worker import Host
from evolve.network.form import Networks, join
from evolve.seeds import training_seeds, validation_seeds
from evolve.targets.target import resolve_target

ROUND_SECONDS, NICENESS, DOUBT = 5.0, 10, 2.0
BRISK = {"population": 64, "episodes": 3}  # with one core and a person waiting, many small generations do best


class Coach(Host):
    """It breeds with the settings of `target`, on one core."""

    def __init__(self, target: str, options: Mapping[str, Any]) -> None:
        if hasattr(os, "nice"):
            os.nice(NICENESS)
        self._target = resolve_target(target).with_layer({"options": dict(options), **BRISK})
        self._context = ExecutionContext(Threads(1))
        self._state: Any = None

    def improve(self, holder: Networks, stand_in: Mapping[str, Any]) -> Networks | None:
        """Breed for one more round. Return a network that clearly beats `holder` against the stand-in, if any does."""
        changes = {"options": dict(stand_in), "seed": secrets.randbits(32)}
        plan = self._target.plan(changes, self._context)
        if plan.algorithm(holder.scaling).validate(holder):  # a config of the user's describes another shape
            plan = self._target.plan(changes | {"algorithm": "neat"}, self._context)
        (config, arena), algorithm = plan, plan.algorithm(holder.scaling)
        if self._state is None:
            algorithm.begin(holder)
        else:
            algorithm.generation = self._state[0]
            algorithm.restore(self._state[1])
            algorithm.forget_records()
        best, deadline = holder, time.monotonic() + ROUND_SECONDS
        while time.monotonic() < deadline:
            networks = algorithm.ask()
            figures = generation_stats(
                arena.play(networks, training_seeds(config.seed, algorithm.generation, config.episodes))
            )
            best = networks.single(figures.fittest)
            algorithm.tell(Evaluations(figures.fitness))
        self._state, best = (algorithm.generation, algorithm.state()), algorithm.mean_solution() or best
        lead = np.subtract(
            *arena.play(join([best, holder]), validation_seeds(config.seed, 0, config.validation_episodes)).fitness
        )
        return best if lead.mean() > DOUBT * lead.std() / np.sqrt(len(lead)) else None
