"""Evolving a person's opponents against a stand-in for them. This runs in a worker, so that no frame waits for it."""

import os
import secrets
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.engine.hosted.worker import Host
from evolve.network.form import Networks, join
from evolve.run.setup import fitted_setup, target_layers
from evolve.run.tally import tally
from evolve.seeds import training_seeds, validation_seeds

ROUND_SECONDS, NICENESS, DOUBT = 5.0, 10, 2.0
BRISK = {"population": 64, "episodes": 3}  # with one core and a person waiting, many small generations do best


class Coach(Host):
    """It breeds with the settings of `target`, on one core."""

    def __init__(self, target: str, options: Mapping[str, Any]) -> None:
        if hasattr(os, "nice"):
            os.nice(NICENESS)
        self._layers, self._crew = [*target_layers(target), {"options": dict(options), **BRISK}], Crew(Threads(1))
        self._state: Any = None

    def improve(self, holder: Networks, stand_in: Mapping[str, Any]) -> Networks | None:
        """Breed for one more round. Return a network that clearly beats `holder` against the stand-in, if any does."""
        changes = {"options": dict(stand_in), "seed": secrets.randbits(32)}
        setup = fitted_setup(self._layers, changes, self._crew)
        if setup.algorithm(holder.scaling).objections(holder):  # a config of the user's describes another shape
            setup = fitted_setup(self._layers, changes | {"algorithm": "neat"}, self._crew)
        (config, arena), algorithm = setup, setup.algorithm(holder.scaling)
        if self._state is None:
            algorithm.begin(holder)
        else:
            algorithm.generation = self._state[0]
            algorithm.restore(self._state[1])
            algorithm.forget_records()
        best, deadline = holder, time.monotonic() + ROUND_SECONDS
        while time.monotonic() < deadline:
            networks = algorithm.ask()
            figures = tally(arena.play(networks, training_seeds(config.seed, algorithm.generation, config.episodes)))
            best = networks.single(figures.fittest)
            algorithm.tell(figures.fitness)
        self._state, best = (algorithm.generation, algorithm.state()), algorithm.favourite() or best
        lead = np.subtract(
            *arena.play(join([best, holder]), validation_seeds(config.seed, 0, config.validation_episodes)).fitness
        )
        return best if lead.mean() > DOUBT * lead.std() / np.sqrt(len(lead)) else None
