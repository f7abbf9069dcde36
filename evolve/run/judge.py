"""Choosing the champion. Training fitness is noisy, so candidates are scored again on fixed validation seeds.

A candidate that sets a training record is always validated. Others are while validation has taken less than a share
of all steps. A candidate that clearly trails the champion on the first seeds is dropped without playing the rest.
None of this reads the clock.
"""

import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.engine.arena import Arena, Scores, Seeds
from evolve.network.form import Networks
from evolve.network.storage import to_bytes
from evolve.run.champion import Champion, Pedigree
from evolve.run.config import Config
from evolve.run.tally import Tally, tally
from evolve.seeds import validation_seeds

VALIDATION_SHARE = 0.05
CALL_STEPS = 10_000  # what starting a validation is worth, so that tiny generations are not swamped
FIRST_HEAT, HEAT_GROWTH = 16, 4
DOUBT = 1.0  # standard errors by which a candidate must trail to be dropped


class Marks(NamedTuple):
    """One network's result on each validation seed so far."""

    fitness: NDArray[np.float64]
    success: NDArray[np.bool_]


class Standing(NamedTuple):
    """All that the judge carries from one generation to the next."""

    champion: Champion | None = None
    marks: Marks = Marks(np.zeros(0), np.zeros(0, np.bool_))
    record: float | None = None
    """The best training fitness of any candidate."""
    credit: int = 0
    """Steps that validation may still take."""
    last_tried: int = 0
    """A checksum of the last candidate, which an elite would otherwise repeat."""


class Judge:
    """Its methods return a new Standing and change nothing, so they can be abandoned."""

    def __init__(self, arena: Arena, config: Config) -> None:
        self.arena, self.seeds = arena, validation_seeds(config.validation_episodes)
        self.origin: dict[str, Any] = {"game": config.game, "rules": arena.version, "options": config.options}
        self.origin["names"] = [port.name for port in (*arena.inputs, *arena.outputs)]

    def consider(
        self,
        standing: Standing,
        networks: Networks,
        scores: Scores,
        figures: Tally,
        seeds: Seeds,
        favourite: Callable[[], Networks | None],
        describe: Callable[[int | None], dict[str, Any]],
    ) -> Standing:
        """The standing after a generation. `describe` gives the pedigree of a genome, or of the favourite."""
        standing = standing._replace(credit=standing.credit + int(figures.steps * VALIDATION_SHARE))
        index = figures.candidate
        if index < 0:
            return standing
        fitness = float(figures.fitness[index])
        if self.arena.fixed_start:
            marks = Marks(scores.fitness[index], scores.success[index])
            if not self._beats(marks, standing) and not (self.arena.has_test and marks.success.all()):
                return standing
            known = marks if self.arena.exact else None
            return self._try(standing, networks.single(index), seeds, lambda: describe(index), known)[0]
        if standing.record is None or fitness > standing.record or standing.champion is None:
            standing = standing._replace(record=fitness)
            standing = self._try(standing, networks.single(index), seeds, lambda: describe(index))[0]
        if standing.credit < 0:
            return standing
        centre = favourite()
        genome = index if centre is None else None
        standing, steps = self._try(standing, centre or networks.single(index), seeds, lambda: describe(genome))
        return standing._replace(credit=standing.credit - steps - CALL_STEPS)

    def rescore(self, standing: Standing, champion: Champion) -> Standing:
        """Score a champion afresh under the present rules, and let it stand if it beats the holder."""
        seeds = np.array(champion.pedigree.seeds or self.seeds[:1], np.int64)
        origin = champion.pedigree.model_dump(include={"generation", "genome", "species"})
        tried = self._try(standing._replace(last_tried=0), champion.network, seeds, lambda: origin)[0]
        return tried._replace(last_tried=standing.last_tried)

    def _try(
        self,
        standing: Standing,
        network: Networks,
        seeds: Seeds,
        describe: Callable[[], dict[str, Any]],
        marks: Marks | None = None,
    ) -> tuple[Standing, int]:
        """Validate one network. Return the standing after it, and the steps that it took."""
        checksum, steps = zlib.crc32(to_bytes(network)), 0
        if checksum == standing.last_tried:
            return standing, 0
        standing = standing._replace(last_tried=checksum)
        if marks is None:
            marks, steps = self._race(network, standing)
        if marks is None:
            return standing, steps
        verdict = self.arena.test(network) if marks.success.all() else None
        solved = self.arena.solves(*marks) if verdict is None else verdict.solved
        if not self._beats(marks, standing, solved):
            return standing, steps
        known = Scores(marks.fitness[None], np.zeros((1, 1), np.int32), marks.success[None], {})
        training = known if self.arena.fixed_start else self.arena.score(network, seeds)
        pedigree = Pedigree(
            **self.origin,
            **describe(),
            fitness=tally(training).best,
            seeds=tuple(seeds.tolist()),
            scores=tuple(score if math.isfinite(score) else None for score in training.fitness[0].tolist()),
            validation=_mean(marks),
            success_rate=float(marks.success.mean()),
            validation_episodes=len(marks.fitness),
            solved=solved,
            metrics=verdict.metrics if verdict else {},
        )
        return standing._replace(champion=Champion(network, pedigree), marks=marks), steps

    def _beats(self, marks: Marks, standing: Standing, solved: bool | None = None) -> bool:
        share = np.count_nonzero(marks.success) / len(marks.success)
        rank = self.arena.solves(*marks) if solved is None else solved, share, _mean(marks)
        return standing.champion is None or rank > standing.champion.rank

    def _race(self, network: Networks, standing: Standing) -> tuple[Marks | None, int]:
        """Play the validation seeds in growing heats. The marks are None if the network drops out."""
        marks, steps, total = Standing().marks, 0, len(self.seeds)
        while (played := len(marks.fitness)) < total:
            end = max(FIRST_HEAT, played * HEAT_GROWTH) if standing.champion else total
            heat = self.arena.score(network, self.seeds[played : end if 2 * end <= total else total])
            marks = Marks(np.append(marks.fitness, heat.fitness), np.append(marks.success, heat.success))
            steps += int(heat.ticks.sum())
            if not math.isfinite(_mean(marks)) or (len(marks.fitness) < total and _trails(marks, standing.marks)):
                return None, steps
        return marks, steps


def _mean(marks: Marks) -> float:
    return sum(marks.fitness.tolist()) / len(marks.fitness)


def _trails(marks: Marks, holder: Marks) -> bool:
    """Whether a candidate cannot, or very likely will not, overtake the holder on the remaining seeds."""
    played = len(marks.fitness)
    failures, allowed = np.count_nonzero(~marks.success), np.count_nonzero(~holder.success)
    if failures > allowed:
        return True
    lead = marks.success.astype(np.float64) - holder.success[:played]
    if not lead.any():
        if 0 < allowed < len(holder.success):  # the ranking will be decided by successes that are still to come
            return False
        lead = marks.fitness - holder.fitness[:played]
    return bool(lead.mean() + DOUBT * lead.std() / math.sqrt(played) <= 0)
