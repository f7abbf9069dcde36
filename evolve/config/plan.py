"""A run's plan: complete, typed settings together with the arena that they describe. Making one plays nothing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from evolve.algorithms import ALGORITHMS
from evolve.algorithms.base import Algorithm, Problem
from evolve.arenas.arena import Arena
from evolve.backends.local.context import ExecutionContext
from evolve.config.layers import is_idle
from evolve.config.schema import Config, FullConfig
from evolve.config.tables import Table, flatten
from evolve.config.validation_errors import refuse, valid_keys, validate
from evolve.errors import InputError, log
from evolve.game import Options
from evolve.network.networks import Networks, Records
from evolve.settings import MAX_GENERATION_EPISODES, MAX_INPUTS

EPISODE_COUNTS = ("episodes", "validation_episodes")


class GameSource(NamedTuple):
    """A game whose options are still to be chosen."""

    options: type[Options]
    open: Callable[[Any, ExecutionContext], Arena]
    """Makes its arena from an instance of `options`."""
    defaults: Table
    """The settings for a game of its kind that has no preset."""


class RunPlan(NamedTuple):
    """A config that is known to be valid, with the game that it describes."""

    config: Config
    arena: Arena

    def first_scaling(self) -> Records:
        """The scaling of a run that starts from nothing. This may play the game."""
        config = self.config
        natural_range = ALGORITHMS[config.algorithm].output_range(config.network, config.breeding)
        scaling = self.arena.scaling(natural_range)
        return self.arena.calibrated(scaling) if natural_range else scaling

    def algorithm(self, scaling: Records | None = None) -> Algorithm:
        """An algorithm that has not begun. With no `scaling`, it is only good for checks."""
        config = self.config
        problem = Problem(
            seed=config.seed,
            population=config.population,
            inputs=len(self.arena.inputs),
            scaling=self.arena.scaling(None) if scaling is None else scaling,
            network=config.network,
            threads=self.arena.context.threads,
        )
        return ALGORITHMS[config.algorithm](problem, config.breeding)

    def check(self, start: Networks | None = None) -> None:
        """Refuse a run that is too large, and starting networks that do not fit it."""
        inputs = len(self.arena.inputs)
        if not 1 <= inputs <= MAX_INPUTS or not self.arena.outputs:
            raise InputError(f"A game needs an output, and from 1 to {MAX_INPUTS:,} inputs, not {inputs:,}.")
        problems = []
        if self.config.population * self.config.episodes > MAX_GENERATION_EPISODES:
            problems.append(f"episodes: population x episodes may be at most {MAX_GENERATION_EPISODES:,}.")
        if start is not None:
            self.arena.check_shape(start)
        algorithm = self.algorithm(None if start is None else start.scaling)
        refuse(problems + algorithm.validate(start))

    def note_idle(self, given: Mapping[str, Any]) -> None:
        """Say which of the settings that a user has `given` have no effect."""
        for key, value in flatten(given).items():
            if is_idle(key, self.config.algorithm):
                log.warning("%s has no effect with the %s algorithm.", key, self.config.algorithm)
            elif key in EPISODE_COUNTS and self.arena.fixed_start and value != 1:
                log.warning("%s has no effect: %s has one fixed start, so one episode tells all.", key, self.arena.name)


def make_plan(table: Table, source: GameSource, context: ExecutionContext) -> RunPlan:
    """Validate a composed table and open its arena. One InputError reports every fault."""
    problems: list[str] = []
    config = validate(FullConfig, table, problems, other_keys=list(valid_keys(source.options, "options.")))
    given_options = table.get("options", {})
    options = validate(source.options, given_options, problems, "options.") if isinstance(given_options, dict) else None
    refuse(problems)
    assert config is not None and options is not None
    arena = source.open(options, context)
    settled: Table = {"options": arena.option_values}
    if arena.fixed_start:
        settled |= dict.fromkeys(EPISODE_COUNTS, 1)
    return RunPlan(config.model_copy(update=settled), arena)
