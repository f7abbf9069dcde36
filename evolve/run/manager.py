"""The population manager: ask, play, judge, tell. It knows nothing of files."""

import json
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from evolve.algorithms.base import Algorithm
from evolve.engine.arena import Scores, Seeds
from evolve.errors import log
from evolve.network.form import Networks
from evolve.network.storage import to_bytes
from evolve.run.config import parse_duration
from evolve.run.history import KEPT_CENSUSES, Best, HistoryWriter, Row, bests_kept, stride
from evolve.run.judge import Judge, Standing
from evolve.run.setup import Setup
from evolve.run.tally import Tally, tally
from evolve.seeds import training_seeds

LISTED_SPECIES = 100


@dataclass
class Counters:
    """How far a run has come."""

    generations: int = 0
    evaluations: int = 0
    steps: int = 0
    seconds: float = 0.0
    budget_start: float = 0.0
    """The value of `seconds` when the present time budget was granted."""
    improved: int = 0
    """The value of `generations` when the champion last changed."""
    best: float | None = None
    mean: float | None = None
    worst: float | None = None
    event: str | None = None
    """A change that the next row of the history will record."""


class Manager:
    """Runs generations. One that is abandoned by an exception leaves no trace."""

    def __init__(self, setup: Setup, algorithm: Algorithm, counters: Counters, standing: Standing) -> None:
        self.config, self.arena = setup
        self.algorithm, self.counters, self.standing = algorithm, counters, standing
        self.judge = Judge(self.arena, self.config)
        self._options = json.dumps(self.config.options)
        self._budget = parse_duration(self.config.stop.time) if self.config.stop.time else None
        self._remarked: set[str] = set()
        self.start_clock()

    def start_clock(self) -> None:
        self._zero = time.perf_counter() - self.counters.seconds

    def advance(self, history: HistoryWriter | None) -> None:
        """Run one generation, and record it if there is a history."""
        algorithm, counters, before = self.algorithm, self.counters, self.standing
        networks, generation = algorithm.ask(), counters.generations
        seeds = training_seeds(self.config.seed, generation, self.config.episodes)
        scores = self.arena.score(networks, seeds)
        figures = tally(scores, generation)
        self.standing = self.judge.consider(before, networks, scores, figures, seeds, algorithm.favourite, self._origin)
        champion = self.standing.champion
        crowned = champion is not before.champion
        if history:
            self._keep_samples(history, networks, scores, figures, seeds, crowned)
        species, distance = len(algorithm.species()), algorithm.diversity()
        algorithm.tell(figures.fitness)
        counters.generations += 1
        counters.evaluations += networks.size
        counters.steps += figures.steps
        counters.seconds = time.perf_counter() - self._zero
        counters.best, counters.mean, counters.worst = figures.best, figures.mean, figures.worst
        counters.improved = counters.generations if crowned else counters.improved
        if history is None:
            return
        nodes, edges = networks.spans[figures.fittest].item()[-2:] if figures.fittest >= 0 else (None, None)
        history.add(
            Row(
                generation=generation,
                best=figures.best,
                mean=figures.mean,
                stdev=figures.stdev,
                worst=figures.worst,
                population=networks.size,
                species=species,
                evaluations=counters.evaluations,
                steps=counters.steps,
                seconds=counters.seconds,
                success=figures.success,
                invalid=figures.invalid,
                nodes=nodes,
                edges=edges,
                distance=distance,
                validation=champion.pedigree.validation if champion else None,
                validation_success=champion.pedigree.success_rate if champion else None,
                new_champion=int(crowned),
                event=counters.event,
            )
        )
        counters.event = None
        for remark in algorithm.remarks:
            counters.event = remark.event or counters.event
            if remark.kind not in self._remarked:
                self._remarked.add(remark.kind)
                log.warning("%s", remark.text)

    def _origin(self, genome: int | None) -> dict[str, Any]:
        species = 1 if genome is None else int(self.algorithm.membership()[genome])
        return {"generation": self.counters.generations, "genome": genome, "species": species}

    def _keep_samples(
        self, history: HistoryWriter, networks: Networks, scores: Scores, figures: Tally, seeds: Seeds, crowned: bool
    ) -> None:
        """Record the species and the best network, in those generations whose records are kept."""
        generation, champion = self.counters.generations, self.standing.champion
        if generation % stride(generation + 1, KEPT_CENSUSES) == 0:
            table = self.algorithm.species()[:LISTED_SPECIES]
            history.add_census(generation, list(zip(table["id"].tolist(), table["size"].tolist(), strict=True)))
        if crowned and champion:
            pedigree, network, earned = champion.pedigree, champion.network, champion.pedigree.scores
            whose = 1, pedigree.genome, pedigree.species, pedigree.fitness
        elif figures.fittest >= 0 and generation % stride(generation + 1, bests_kept(1)) == 0:
            network, fitness, earned = networks.single(figures.fittest), figures.best, scores.fitness[figures.fittest]
            if not self.arena.exact:  # the viewer replays on the CPU
                again = self.arena.play(network, seeds)
                fitness, earned = tally(again).best, again.fitness[0]
            whose, earned = (0, figures.fittest, self._origin(figures.fittest)["species"], fitness), earned.tolist()
        else:
            return
        history.add_best(Best(generation, *whose, int(seeds[0]), json.dumps(earned), self._options, to_bytes(network)))

    def time_left(self) -> float | None:
        spent = self.counters.seconds - self.counters.budget_start
        return None if self._budget is None else max(0.0, self._budget - spent)

    def stop_reason(self) -> str | None:
        """The first stop rule that holds."""
        stop, counters, champion = self.config.stop, self.counters, self.standing.champion
        if stop.solved and champion and champion.pedigree.solved:
            return "solved"
        rules = (
            ("fitness", getattr(counters, stop.fitness_of), stop.fitness),
            ("validation", champion.pedigree.validation if champion else None, stop.validation),
            ("generations", counters.generations, stop.generations),
            ("evaluations", counters.evaluations, stop.evaluations),
            ("plateau", counters.generations - counters.improved, stop.plateau),
            ("time", counters.seconds - counters.budget_start, self._budget),
        )
        for reason, value, limit in rules:
            if limit is not None and value is not None and value >= limit:
                return reason
        return None

    def species_table(self) -> list[dict[str, Any]]:
        """The largest species of the generation that is next to be played."""
        table, now = self.algorithm.species(), self.counters.generations
        rows = table[np.argsort(-table["size"], kind="stable")[:LISTED_SPECIES]].tolist()
        return [
            {"id": key, "age": now - born, "size": size, "fitness": fitness if np.isfinite(fitness) else None}
            | {"stagnation": now - improved}
            for key, born, improved, size, fitness, _ in rows
        ]
