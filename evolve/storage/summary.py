"""A run's summary: what `status --json` prints, and what a `progress` function is given."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

from evolve.storage.json_checks import conforms


class ChampionFigures(TypedDict):
    """The champion's part of a summary. `ChampionInfo` describes each field."""

    generation: int
    genome: int | None
    species: int
    fitness: float | None
    validation: float | None
    success_rate: float | None
    validation_episodes: NotRequired[int]
    solved: bool
    metrics: dict[str, float]


class SpeciesFigures(TypedDict):
    id: int
    age: int
    size: int
    fitness: float | None
    stagnation: int


class Summary(TypedDict):
    run: NotRequired[str]
    """The run's folder. It is not stored, since a folder may move."""
    game: str
    algorithm: str
    seed: int
    population: int
    state: str
    """`running`, `stopped` or `crashed`, or `waiting` for a run that its study has not begun."""
    stop_reason: str | None
    interrupted_by: str | None
    error: str | None
    notes: list[str]
    """What the run has told its user about the search."""
    generations: int
    trainer_generations: int
    """How many of them the latest trainer has finished."""
    generation_seconds: float
    """How long the generation in progress has taken, once that is long enough to be worth saying."""
    generation_share: float
    """How much of the generation in progress has been played, from 0 to 1."""
    evaluations: int
    steps: int
    validation_steps: int
    seconds: float
    steps_per_second: float
    time_left: float | None
    best: float | None
    mean: float | None
    champion: ChampionFigures | None
    kept_champions: list[int]
    """The generations of earlier champions that lost the title when the rules changed."""
    species: list[SpeciesFigures]
    species_count: int
    stop: dict[str, Any]
    started: float | None
    """When the latest trainer started, in seconds since 1970."""


def blank_summary(config: Mapping[str, Any]) -> Summary:
    """The summary of a run that has not begun."""
    return Summary(
        game=config.get("game", ""),
        algorithm=config.get("algorithm", ""),
        seed=config.get("seed", 0),
        population=config.get("population", 0),
        state="running",
        stop_reason=None,
        interrupted_by=None,
        error=None,
        notes=[],
        generations=0,
        trainer_generations=0,
        generation_seconds=0.0,
        generation_share=0.0,
        evaluations=0,
        steps=0,
        validation_steps=0,
        seconds=0.0,
        steps_per_second=0.0,
        time_left=None,
        best=None,
        mean=None,
        champion=None,
        kept_champions=[],
        species=[],
        species_count=0,
        stop=config.get("stop", {}),
        started=None,
    )


def stored_summary(stored: object) -> Summary | None:
    """A summary from a file, with blanks for whatever it leaves out, or None if it is not one."""
    if not isinstance(stored, dict) or "generations" not in stored:
        return None
    summary = {**blank_summary({}), **stored}
    return cast(Summary, summary) if conforms(summary, Summary) else None
