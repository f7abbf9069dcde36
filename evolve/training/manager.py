"""The population manager: ask, play, validate, tell. It knows nothing of files."""

import json
import math
import threading
import time
from collections.abc import Callable

import numpy as np

from evolve.algorithms.base import Algorithm, Evaluations
from evolve.arenas.statistics import generation_stats
from evolve.config.plan import RunPlan
from evolve.network.serialisation import to_bytes
from evolve.seeds import training_seeds
from evolve.storage.champion import Champion
from evolve.storage.history import Best, Row
from evolve.storage.history_writer import KEPT_CENSUSES, HistoryWriter, bests_kept, stride
from evolve.storage.summary import SpeciesFigures
from evolve.training.counters import Counters
from evolve.training.remarks import note_remarks, note_short_budget
from evolve.training.stop_rules import StopRules
from evolve.training.validation.base import Generation, ValidationState
from evolve.training.validation.validators import make_validator

LISTED_SPECIES = 100
OVERTIME_SECONDS = 1.0
"""How long the generation in progress may go on once the time is up."""


class _OutOfTime(Exception):
    """Abandons a generation that overruns the time budget."""


def _do_nothing() -> None:
    pass


class PopulationManager:
    """Runs generations. One that is abandoned by an exception leaves no trace."""

    def __init__(self, plan: RunPlan, algorithm: Algorithm, counters: Counters, validation: ValidationState) -> None:
        self.config = plan.config
        self.arena = plan.arena
        self.algorithm = algorithm
        self.counters = counters
        self.validation = validation
        self.validator = make_validator(self.arena, self.config)
        self.stop_rules = StopRules(self.config.stop)
        self.lost_champion: Champion | None = None
        """A champion from generations that a crash lost. It holds the title until they have been played again."""
        self._options = json.dumps(self.config.options)
        self._clock_zero = time.perf_counter() - counters.seconds

    @property
    def champion(self) -> Champion | None:
        return self.lost_champion or self.validation.champion

    def train(
        self,
        history: HistoryWriter | None = None,
        after_generation: Callable[[], None] = _do_nothing,
        during_generation: Callable[[], None] = _do_nothing,
        overtime: float = OVERTIME_SECONDS,
    ) -> str:
        """Run generations until a stop rule holds, and return its name.

        `during_generation` is called often, on this thread. A generation that is not over `overtime` seconds after the
        time budget is dropped.
        """
        counters = self.counters
        first = counters.generations
        self._clock_zero = time.perf_counter() - counters.seconds
        time_left = self.stop_rules.time_left(counters)
        deadline = math.inf if time_left is None else time.perf_counter() + time_left + overtime
        own_thread = threading.get_ident()

        def watch_clock() -> None:
            if time.perf_counter() > deadline:
                raise _OutOfTime
            if threading.get_ident() == own_thread:
                during_generation()

        try:
            with self.arena.context.also_checking(watch_clock):
                while not (reason := self.stop_rules.reason(counters, self.validation.champion)):
                    self.arena.context.check()
                    self.advance(history)
                    after_generation()
        except _OutOfTime:
            if history and counters.generations == first:
                note_short_budget(counters, self.config, self.arena.context.share_done)
            self.stop_rules.spend_budget(counters)
            return "time"
        return reason

    def seconds_in_generation(self) -> float:
        """While `train` runs, how long the generation in progress has taken so far."""
        return time.perf_counter() - self._clock_zero - self.counters.seconds

    def advance(self, history: HistoryWriter | None = None) -> None:
        """Run one generation, and record it if there is a history."""
        algorithm = self.algorithm
        counters = self.counters
        generation = self._play()
        validation = self._validate(generation)
        champion = validation.champion
        crowned = champion is not None and _is_new(champion, self.validation.champion)
        if history:
            self._keep_samples(history, generation, champion if crowned else None)
        # Nothing below can be abandoned.
        self.validation = validation
        if self.lost_champion and self.lost_champion.info.generation <= generation.number:
            self.lost_champion = None
        species = len(algorithm.species())
        distance = algorithm.diversity()
        algorithm.tell(Evaluations(generation.stats.fitness))
        counters.add(generation.stats, crowned, time.perf_counter() - self._clock_zero)
        if history:
            history.add(self._row(generation, species, distance, crowned))
            counters.event = None
            note_remarks(counters, generation.stats, algorithm.remarks)

    def _play(self) -> Generation:
        number = self.counters.generations
        networks = self.algorithm.ask()
        seeds = training_seeds(self.config.seed, number, self.config.episodes)
        scores = self.arena.score(networks, seeds)
        stats = generation_stats(scores, number)
        return Generation(number, networks, seeds, scores, stats, self.algorithm.mean_solution, self._species_of)

    def _species_of(self, genome: int) -> int:
        return int(self.algorithm.membership()[genome])

    def _validate(self, generation: Generation) -> ValidationState:
        last_chance = self.stop_rules.may_end_unchallenged(self.counters, generation.stats)
        validation = self.validator.consider(self.validation, generation, last_chance)
        lost = self.lost_champion
        if lost and lost.info.generation <= generation.number:  # a game that repeats has just crowned it again
            return self.validator.admit(validation, lost, generation.networks)
        return validation

    def _row(self, generation: Generation, species: int, distance: float, crowned: bool) -> Row:
        stats = generation.stats
        champion = self.validation.champion
        fittest = generation.networks.spans[stats.fittest] if stats.fittest >= 0 else None
        return Row(
            generation=generation.number,
            best=stats.best,
            mean=stats.mean,
            stdev=stats.stdev,
            worst=stats.worst,
            population=generation.networks.size,
            species=species,
            evaluations=self.counters.evaluations,
            steps=self.counters.steps,
            seconds=self.counters.seconds,
            success=stats.success,
            invalid=stats.invalid,
            nodes=None if fittest is None else int(fittest["nodes"]),
            edges=None if fittest is None else int(fittest["edges"]),
            distance=distance,
            validation=champion.info.validation if champion else None,
            validation_success=champion.info.success_rate if champion else None,
            new_champion=int(crowned),
            event=self.counters.event,
        )

    def _keep_samples(self, history: HistoryWriter, generation: Generation, crowned: Champion | None) -> None:
        """Record the best network and the species, in those generations whose records are kept."""
        number = generation.number
        if crowned:
            history.add_best(self._champion_record(number, crowned))
        elif generation.stats.fittest >= 0 and number % stride(number + 1, bests_kept(1)) == 0:
            history.add_best(self._fittest_record(generation))
        if number % stride(number + 1, KEPT_CENSUSES) == 0:
            table = self.algorithm.species()[:LISTED_SPECIES]
            history.add_census(number, list(zip(table["id"].tolist(), table["size"].tolist(), strict=True)))

    def _champion_record(self, number: int, champion: Champion) -> Best:
        info = champion.info
        return Best(
            generation=number,
            champion=1,
            genome=info.genome,
            species=info.species,
            fitness=info.fitness,
            first_seed=info.seeds[0],
            scores=json.dumps(info.scores),
            options=self._options,
            network=to_bytes(champion.network),
        )

    def _fittest_record(self, generation: Generation) -> Best:
        genome = generation.stats.fittest
        network = generation.networks.single(genome)
        fitness = generation.stats.best
        scores = generation.scores.fitness[genome]
        if not self.arena.exact:  # the viewer replays on the CPU
            again = self.arena.play(network, generation.seeds)
            fitness = generation_stats(again).best
            scores = again.fitness[0]
        return Best(
            generation=generation.number,
            champion=0,
            genome=genome,
            species=self._species_of(genome),
            fitness=fitness,
            first_seed=int(generation.seeds[0]),
            scores=json.dumps(scores.tolist()),
            options=self._options,
            network=to_bytes(network),
        )

    def species_table(self) -> list[SpeciesFigures]:
        """The largest species of the generation that is next to be played."""
        table = self.algorithm.species()
        now = self.counters.generations
        largest = table[np.argsort(-table["size"], kind="stable")[:LISTED_SPECIES]]
        return [
            SpeciesFigures(
                id=int(row["id"]),
                age=now - int(row["born"]),
                size=int(row["size"]),
                fitness=float(row["fitness"]) if np.isfinite(row["fitness"]) else None,
                stagnation=now - int(row["improved"]),
            )
            for row in largest
        ]


def _is_new(champion: Champion, holder: Champion | None) -> bool:
    """A champion whose figures were only refined keeps its very network."""
    return holder is None or champion.network is not holder.network
