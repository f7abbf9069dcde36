"""Choosing the champion: what every kind of validator shares.

Training fitness is noisy, and the best of a generation is often only lucky. So a challenger takes the title in a
contest on fresh seeds, and its figures then come from further seeds, which played no part in choosing it.
Nothing here reads the clock.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evolve.arenas.arena import Arena
from evolve.arenas.matches import Scores, Seeds
from evolve.arenas.statistics import GenerationStats
from evolve.config.schema import Config
from evolve.game import Verdict
from evolve.network.networks import Networks
from evolve.seeds import validation_seeds
from evolve.storage.champion import Champion, ChampionInfo
from evolve.training.validation.contest import Results

# Validation's allowance, as shares of the training steps so far.
ROUTINE_SHARE = 0.05
RECORD_SHARE = 0.08
"""A genome that sets a training record may overdraw the routine share up to this."""


@dataclass
class ValidationState:
    """All that a validator carries from one generation to the next."""

    champion: Champion | None = None
    results: Results = field(default_factory=Results)
    """The episodes that the champion's figures come from."""
    record: float | None = None
    """The best training fitness of any challenger."""
    training_steps: int = 0
    steps: int = 0
    """The steps that validation has taken. In a game that counts none, each episode counts as one."""
    contests: int = 0
    seeds_used: int = 0
    last_tested: int = 0
    """A checksum of the last network that took the game's own test, which an elite would otherwise repeat."""
    noisy: bool = False
    """Whether a population's fitness function has been seen to score the same genome differently."""

    def counters(self) -> dict[str, Any]:
        """The fields that are plain data."""
        return {name: value for name, value in vars(self).items() if name not in ("champion", "results")}

    def vacated(self) -> "ValidationState":
        """The state after a change of rules, under which no earlier score means anything."""
        return replace(self, champion=None, results=Results(), record=None, last_tested=0, noisy=False)


class Challenger(NamedTuple):
    """A network that may take the title, and where it comes from."""

    network: Networks
    generation: int
    genome: int | None
    species: int
    seeds: Seeds
    """The training seeds of its generation."""
    training: Results | None
    """Its results on them, if they are known."""


class Generation(NamedTuple):
    """A generation that has been played."""

    number: int
    networks: Networks
    seeds: Seeds
    scores: Scores
    stats: GenerationStats
    mean_solution: Callable[[], Networks | None]
    species_of: Callable[[int], int]


class Validator(ABC):
    """Its public methods return a new state and change nothing, so they can be abandoned."""

    def __init__(self, arena: Arena, config: Config) -> None:
        self.arena = arena
        self.config = config

    def consider(self, state: ValidationState, generation: Generation, last_chance: bool) -> ValidationState:
        """The state after a generation. With `last_chance`, a stop rule hangs on it, and so no allowance applies."""
        state = replace(state, training_steps=state.training_steps + self.training_cost(generation))
        if generation.stats.candidate >= 0:
            self._consider(state, generation, last_chance)
        return state

    def admit(self, state: ValidationState, champion: Champion, population: Networks) -> ValidationState:
        """The state after a champion from elsewhere, such as from before a change of rules, has challenged."""
        state = replace(state)
        info = champion.info
        seeds = np.array(info.seeds, np.int64) if info.seeds else self.fresh_seeds(state, 1)
        challenger = Challenger(champion.network, info.generation, info.genome, info.species, seeds, None)
        if not holds_title(state, champion.network):
            self._admit(state, challenger, population)
        return state

    @abstractmethod
    def _consider(self, state: ValidationState, generation: Generation, last_chance: bool) -> None:
        """Let the best of a generation challenge, if that is due."""

    @abstractmethod
    def _admit(self, state: ValidationState, challenger: Challenger, population: Networks) -> None:
        """Let one network challenge now."""

    def training_cost(self, generation: Generation) -> int:
        """What a generation took, in the unit of `ValidationState.steps`."""
        return max(generation.stats.steps, generation.scores.fitness.size)

    def fresh_seeds(self, state: ValidationState, count: int) -> Seeds:
        """Seeds that this run has not used."""
        seeds = validation_seeds(self.config.seed, state.seeds_used, count)
        state.seeds_used += count
        return seeds

    def challenger(self, generation: Generation, genome: int) -> Challenger:
        """One genome of a generation as a challenger."""
        training = Results.of(generation.scores, genome) if self.arena.exact else None
        network = generation.networks.single(genome)
        return Challenger(network, generation.number, genome, generation.species_of(genome), generation.seeds, training)

    def crown(
        self, state: ValidationState, challenger: Challenger, training: Results, results: Results, test: Verdict | None
    ) -> None:
        """Give `challenger` the title, with figures from `results` and from the game's own `test`."""
        info = ChampionInfo(
            game=self.config.game,
            rules=self.arena.version,
            options=self.config.options,
            names=self.arena.port_names,
            generation=challenger.generation,
            genome=challenger.genome,
            species=challenger.species,
            fitness=training.mean if training.valid.all() else None,
            seeds=tuple(challenger.seeds.tolist()),
            scores=tuple(score if math.isfinite(score) else None for score in training.fitness.tolist()),
            solved=bool(test and test.solved),
            metrics=test.metrics if test else {},
        )
        state.champion = Champion(challenger.network, info)
        self.publish_figures(state, results)

    def publish_figures(self, state: ValidationState, results: Results) -> None:
        """Make `results` the source of the champion's figures."""
        assert state.champion is not None
        figures: dict[str, Any] = {
            "validation": results.mean,
            "success_rate": results.success_rate,
            "validation_episodes": results.episodes,
        }
        if not self.arena.has_test:
            figures["solved"] = self.arena.solves(results.fitness, results.success)
        state.champion = Champion(state.champion.network, state.champion.info.model_copy(update=figures))
        state.results = results


def holds_title(state: ValidationState, network: Networks) -> bool:
    """Whether `network` is the champion's."""
    return state.champion is not None and state.champion.network.same_as(network)


def allowance(share: float, training_steps: int, young_until: float) -> float:
    """How many steps validation may have taken after so many steps of training.

    It is `share` of them once that share has reached `young_until`. Before that it is the geometric mean of the two,
    so that a young run, which improves in every generation, does not wait for its champions.
    """
    earned = share * training_steps
    return max(earned, math.sqrt(earned * young_until))
