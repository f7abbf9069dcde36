"""The `[sweep]` table: which settings a search varies, and how each trial is run."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from evolve.algorithms import ALGORITHMS
from evolve.config.durations import Duration
from evolve.config.plan import RunPlan
from evolve.config.tables import Table, flatten, merge
from evolve.config.validation_errors import refuse, validate
from evolve.settings import Settings
from evolve.targets.target import plan_from_table
from evolve.targets.trust_gate import allow_pictures, stored_layer

FIXED = ("format", "game", "seed", "validation_episodes", "snapshot_seconds", "stop", "assets")


class SweepSettings(Settings):
    """Every other key of `[sweep]` is a setting to vary: a list of choices, or `{low = 1, high = 9, log = true}`."""

    seeds: int = Field(3, ge=1, le=1000)
    """Runs for each trial, or for each cell of a grid."""
    run_time: Duration | None = None
    """The budget of each of a search's runs. By default, its total time is shared among 40 trials, or `--trials`."""


class Span(Settings):
    """Whole numbers if both ends are written as such."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and with log it must be above zero")
        return self


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Table:
    """Like `flatten`, but a span stays whole."""
    leaves: Table = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and not _is_span(value):
            leaves |= _leaves(value, f"{prefix}{key}.")
        else:
            leaves[f"{prefix}{key}"] = value
    return leaves


def _is_span(table: Mapping[str, Any]) -> bool:
    """`neat.weight` has a `low` and a `high` too, but in a `[sweep]` those hold choices or spans, and not numbers."""
    has_span_keys = bool(table.keys() & Span.model_fields.keys())
    return has_span_keys and not all(isinstance(value, Mapping | list) for value in table.values())


def read_sweep(table: Table) -> tuple[SweepSettings, Table]:
    """A `[sweep]` table's own settings, and its space as dotted keys."""
    problems: list[str] = []
    space = _leaves(table)
    own = {key: space.pop(key) for key in SweepSettings.model_fields if key in space}
    settings = validate(SweepSettings, own, problems, "sweep.")
    for key, values in space.items():
        if key.partition(".")[0] in FIXED:
            problems.append(f"sweep.{key}: this cannot be varied, since every trial must be judged alike.")
        elif isinstance(values, Mapping):
            validate(Span, values, problems, f"sweep.{key}.")
        elif not isinstance(values, list) or not values:
            problems.append(f"sweep.{key}: give a list of choices, or {{low = 1, high = 9}} (got {values!r:.60}).")
    refuse(problems)
    assert settings is not None
    return settings, space


def default_space(run_plan: RunPlan, keep_shape: bool) -> Table:
    """What a search varies if it has no `[sweep]` table. With `keep_shape`, the networks' shape is not among it."""
    space = dict(ALGORITHMS[run_plan.config.algorithm].search_space)
    if not run_plan.arena.fixed_start:
        space["episodes"] = {"low": 1, "high": 16, "log": True}
    return {key: values for key, values in space.items() if not (keep_shape and key.startswith("network."))}


def check_space(base: Table, space: Table) -> None:
    """Refuse now the choices and ends that every trial would refuse."""
    for key, values in space.items():
        for value in values if isinstance(values, list) else (values["low"], values["high"]):
            plan_from_table(merge(base, {key: value})).arena.close()


def with_pictures_allowed(game: str, space: Table) -> Table:
    """The space with the paths of any pictures made absolute, and noted as the user's own choice."""

    def allowed(key: str, value: Any) -> Any:
        return flatten(allow_pictures(merge({"game": game}, {key: value}))).get(key, value)

    return {
        key: [allowed(key, value) for value in values] if isinstance(values, list) else values
        for key, values in space.items()
    }


def check_stored_choices(game: str, space: Table, made: Sequence[Table] = ()) -> None:
    """Pass the choices that a stored space offers, and those `made` already, through the gate. Raises InputError."""
    offered = [{key: value} for key, values in space.items() if isinstance(values, list) for value in values]
    for settings in [*offered, *made]:
        refuse([f"sweep.{key}: this cannot be varied." for key in settings if key.partition(".")[0] in FIXED])
        stored_layer(merge({"game": game}, settings), None)


def distributions(space: Table) -> dict[str, Any]:
    """The space as Optuna takes it. Choices become JSON, since they may be lists."""
    from optuna import distributions as kinds

    def one(values: Any) -> Any:
        if isinstance(values, list):
            return kinds.CategoricalDistribution(list(dict.fromkeys(map(json.dumps, values))))
        whole = isinstance(values["low"], int) and isinstance(values["high"], int)
        return (kinds.IntDistribution if whole else kinds.FloatDistribution)(**values)

    return {key: one(values) for key, values in space.items()}


def as_settings(params: Mapping[str, Any]) -> Table:
    """Optuna's values as settings, with three digits."""

    def one(value: Any) -> Any:
        if isinstance(value, str):
            return json.loads(value)
        return float(f"{value:.3g}") if isinstance(value, float) else value

    return {key: one(value) for key, value in params.items()}
