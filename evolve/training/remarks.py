"""Telling the user, once each, of things that make a search go wrong in silence."""

from collections.abc import Sequence

import numpy as np

from evolve.algorithms.base import Remark
from evolve.arenas.statistics import GenerationStats
from evolve.config.schema import Config
from evolve.errors import log
from evolve.training.counters import Counters
from evolve.wording import figure

TIED_GENERATIONS = 10
NAMED_GENOMES = 5
MOST_MARKS = 1000
"""A marked generation is never thinned out of the history, so an event that keeps coming is marked only so often."""
SHORT_BUDGET = "short budget"


def note_remarks(counters: Counters, stats: GenerationStats, remarks: Sequence[Remark]) -> None:
    """Say what is new about the generation that has just been counted, and mark the algorithm's events."""
    counters.notes.pop(SHORT_BUDGET, None)
    if stats.invalid and "invalid" not in counters.notes:
        _note(counters, "invalid", _invalid_genomes(stats, counters.generations - 1))
    if counters.tied == TIED_GENERATIONS:
        _note(
            counters,
            "tied",
            f"Every genome has had the same fitness, {figure(stats.best)}, for {TIED_GENERATIONS} generations, so "
            "selection has nothing to go on. Does the fitness depend on the outputs? If it does, reward partial "
            "progress too, or raise `episodes`.",
        )
    for remark in remarks:
        _note(counters, remark.kind, remark.text)
        if remark.event and counters.marks < MOST_MARKS:
            counters.event = remark.event
            counters.marks += 1


def note_short_budget(counters: Counters, config: Config, share_done: float) -> None:
    """Say that the time ran out before one generation was over."""
    counters.notes.pop(SHORT_BUDGET, None)
    _note(
        counters,
        SHORT_BUDGET,
        f"The time budget of {config.stop.time} is too short for one generation: it ran out with {share_done:.0%} of "
        f"the work in hand done. Give more time, or lower `population` ({config.population:,}) or `episodes` "
        f"({config.episodes:,}).",
    )


def _invalid_genomes(stats: GenerationStats, generation: int) -> str:
    genomes = np.flatnonzero(np.isinf(stats.fitness)).tolist()
    named = ", ".join(map(str, genomes[:NAMED_GENOMES])) + (" and others" if len(genomes) > NAMED_GENOMES else "")
    return (
        f"In generation {generation}, {len(genomes):,} of {len(stats.fitness):,} genomes got a fitness that is NaN or "
        f"infinite: genome {named}, counting from 0. Such genomes rank last, and are never champions."
    )


def _note(counters: Counters, kind: str, text: str) -> None:
    if kind not in counters.notes:
        counters.notes[kind] = text
        log.warning("%s", text)
