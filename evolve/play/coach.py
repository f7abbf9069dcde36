"""Evolving a person's opponents against a stand-in for them. This runs in a worker, so that no frame waits for it."""

import math
import os
import secrets
from collections.abc import Mapping
from typing import Any

from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.backends.local.worker import Host
from evolve.config.plan import RunPlan
from evolve.network.networks import Networks, join
from evolve.targets.target import resolve_target
from evolve.training.counters import Counters
from evolve.training.manager import PopulationManager
from evolve.training.recovery import fresh_manager
from evolve.training.validation.base import ValidationState

ROUND_SECONDS = 5.0
NICENESS = 10
ROUND_SETTINGS = {"population": 64, "episodes": 3, "validation_episodes": 16}
"""With one core and a person waiting, many small generations do best. Only the closing contest needs to be sure."""
CONTEST_EPISODES = 200
CLEAR_LEAD = 2.0
"""The lead, in standard errors, with which a network must win the closing contest."""


class Coach(Host):
    """Trains one population in short rounds, on one core, with the settings of `target`."""

    def __init__(self, target: str, options: Mapping[str, Any]) -> None:
        if hasattr(os, "nice"):
            os.nice(NICENESS)
        self._target = resolve_target(target).with_layer({"options": dict(options), **ROUND_SETTINGS})
        self._context = ExecutionContext(Threads(1))
        self.manager: PopulationManager | None = None
        """The manager of the latest round."""

    def improve(self, holder: Networks, stand_in: Mapping[str, Any]) -> Networks | None:
        """Train for one more round.

        Args:
            holder: The network that the person is playing against now.
            stand_in: The game's options under which a scripted player behaves as the person does.

        Returns:
            A network that clearly beats `holder` against the stand-in on fresh seeds, if there is one.
        """
        plan = self._plan_round(holder, stand_in)
        manager = _continued(self.manager, plan) if self.manager else fresh_manager(plan, holder)
        self.manager = manager
        manager.train(overtime=math.inf)  # On a busy machine, a round must still finish its one generation.
        challenger = manager.algorithm.mean_solution()
        if challenger is None and manager.champion:
            challenger = manager.champion.network
        if challenger and _clearly_beats(challenger, holder, manager):
            return challenger
        return None

    def _plan_round(self, holder: Networks, stand_in: Mapping[str, Any]) -> RunPlan:
        settings = {"options": dict(stand_in), "seed": secrets.randbits(32)}
        plan = self._target.plan(settings, self._context, time=ROUND_SECONDS)
        problems = plan.algorithm(holder.scaling).validate(holder)
        if problems:  # The user's config describes a network of another shape, and NEAT can start from any.
            return self._target.plan(settings | {"algorithm": "neat"}, self._context, time=ROUND_SECONDS)
        return plan


def _continued(earlier: PopulationManager, plan: RunPlan) -> PopulationManager:
    """A manager for `plan` with the population of an earlier one. Scores against the old stand-in are forgotten."""
    algorithm = plan.algorithm(earlier.algorithm.problem.scaling)
    algorithm.generation = earlier.algorithm.generation
    algorithm.restore(earlier.algorithm.state())
    algorithm.forget_records()
    return PopulationManager(plan, algorithm, Counters(generations=algorithm.generation), ValidationState())


def _clearly_beats(challenger: Networks, holder: Networks, manager: PopulationManager) -> bool:
    """Play both on the same seeds, which played no part in the round."""
    seeds = manager.validator.fresh_seeds(manager.validation, CONTEST_EPISODES)
    challenger_scores, holder_scores = manager.arena.play(join([challenger, holder]), seeds).fitness
    leads = challenger_scores - holder_scores
    standard_error = leads.std() / math.sqrt(len(leads))
    return bool(leads.mean() > CLEAR_LEAD * standard_error)
