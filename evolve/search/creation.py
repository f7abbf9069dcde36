"""Planning a study and making its folder. Everything that can be refused is refused before that exists."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from evolve.backends.hardware import Hardware
from evolve.config.durations import parse_duration
from evolve.config.schema import FullConfig, Stop
from evolve.config.tables import Table, merge
from evolve.config.validation_errors import refuse, validate
from evolve.errors import InputError, log, require_extra
from evolve.files import Place, writing
from evolve.search.batch import count_runs, plan_batch
from evolve.search.space import (
    SweepSettings,
    check_space,
    check_stored_choices,
    default_space,
    read_sweep,
    with_pictures_allowed,
)
from evolve.search.trials import FINAL_SEEDS
from evolve.storage.folder import HOME
from evolve.storage.run import Run
from evolve.storage.study import SearchPlan, Study, StudyPlan
from evolve.targets.target import resolve_target
from evolve.targets.trust_gate import is_stored
from evolve.training.creation import RunRequest, new_folder, plan_run, refuse_used, write_start

USUAL_TOTAL = "10m"
USUAL_TRIALS = 40
OVERHEAD = 1.1
"""How much longer a search takes than the budgets of its runs."""

Populate = Callable[[Study], None]
"""Writes whatever a new study's folder holds besides its plan."""


class SweepRequest(NamedTuple):
    """All that a user asks of a sweep. `evolve.sweep` describes each field."""

    each_run: RunRequest
    grid: Mapping[str, Sequence[Any]] | None = None
    trials: int | None = None
    time: str | float | None = None
    repeat: int | None = None

    def identity(self) -> Table:
        """What makes this the same sweep as another, as plain data. Its limits do not count."""
        given = {**self.each_run._asdict(), "grid": self.grid, "repeat": self.repeat}
        stated = {key: value for key, value in given.items() if value or value == 0}
        return dict(json.loads(json.dumps(stated, default=os.fspath)))


def create_repeat(request: RunRequest, count: int, run: Place | None, hardware: Hardware) -> Study:
    """Check everything, and make the folder of `count` runs that differ only by their seeds."""
    _refuse_used(run)
    plan, populate = plan_batch(request, {}, count, hardware)
    return _establish(request.target, run, plan, populate)


def create_sweep(request: SweepRequest, run: Place | None, hardware: Hardware) -> Study:
    """Check everything and make the folder, or find that it holds this very sweep."""
    total = total_seconds(request.time)
    if request.trials is not None and (request.grid or request.trials < 1):
        raise InputError("--trials must be at least 1, and a grid takes none: it runs every value.")
    if run is not None and Study(run).exists():
        return _reopen(Study(run), request, total)
    each_run, own, space = _split_sweep_table(request)
    _refuse_used(run)
    plan: StudyPlan
    if request.grid:
        if total:
            each_run = each_run._replace(time=f"{total / count_runs(request.grid, own.seeds):.3f}")
        plan, populate = plan_batch(each_run, request.grid, own.seeds, hardware)
    else:
        plan, populate = _plan_search(each_run, hardware, own, space, request.trials, total)
    plan["request"] = request.identity()
    return _establish(each_run.target, run, plan, populate)


def require_search() -> None:
    for module in "optuna", "sklearn":
        require_extra(module, "sweep", "A search")


def total_seconds(time: str | float | None) -> float | None:
    """The seconds in a `--time`, if one is given. Raises InputError."""
    problems: list[str] = []
    stop = validate(Stop, {"time": time}, problems)
    refuse(problems)
    return parse_duration(stop.time) if stop and stop.time else None


def _split_sweep_table(request: SweepRequest) -> tuple[RunRequest, SweepSettings, Table]:
    """The request for each run with no `sweep` keys, and the settings and the space that those keys describe."""
    settings = merge({}, request.each_run.settings or {})
    config = resolve_target(request.each_run.target, request.each_run.game).layers[-1]
    from_config = config.get("sweep", {})
    from_settings = settings.pop("sweep", {})
    if not isinstance(from_config, dict) or not isinstance(from_settings, dict):
        raise InputError("sweep: this must be a table.")
    if is_stored(config):
        check_stored_choices(config["game"], read_sweep(from_config)[1])
    table = merge(from_config, from_settings)
    if request.repeat is not None:
        table["seeds"] = request.repeat
    own, space = read_sweep(table)
    return request.each_run._replace(settings=settings), own, space


def _plan_search(
    each_run: RunRequest, hardware: Hardware, own: SweepSettings, space: Table, trials: int | None, total: float | None
) -> tuple[SearchPlan, Populate]:
    require_search()
    run_plan, start = plan_run(each_run._replace(generations=None), hardware)
    run_time = own.run_time
    has_run_budget = bool(run_time or each_run.generations)
    if total is None and not (trials and has_run_budget):
        total = parse_duration(USUAL_TOTAL)
    if total and not has_run_budget:
        runs = own.seeds * (trials or USUAL_TRIALS) + 2 * FINAL_SEEDS
        run_time = f"{total / OVERHEAD / runs:.3f}"
    limits = {"time": run_time, "generations": each_run.generations, "solved": run_plan.config.stop.solved}
    budget = {key: value for key, value in limits.items() if value is not None}
    base = run_plan.config.table(every_algorithm=True)
    space = space or default_space(run_plan, keep_shape=start is not None)
    problems: list[str] = []
    validate(FullConfig, base | {"stop": budget}, problems)
    refuse(problems)
    check_space(base, space)
    plan = SearchPlan(
        kind="search",
        game=base["game"],
        base=base,
        space=with_pictures_allowed(base["game"], space),
        seeds=own.seeds,
        budget=budget,
        most_trials=trials,
        total=total,
        seconds=0.0,
        trials=[],
    )
    return plan, lambda study: write_start(study, start)


def _refuse_used(run: Place | None) -> None:
    if run is not None:
        refuse_used(Run(run))


def _establish(target: Place, run: Place | None, plan: StudyPlan, populate: Populate) -> Study:
    with writing(Path(run or HOME)):
        study = Study(new_folder(target) if run is None else run)
        study.path.mkdir(parents=True, exist_ok=True)
        with study.locked():
            _refuse_used(study)
            populate(study)
            plan["state"] = "running"
            study.save(plan)
    return study


def _reopen(study: Study, request: SweepRequest, total: float | None) -> Study:
    """Go on with a sweep that the same request began. A search takes any new limits."""
    with study.locked():
        study.repair()
        plan = study.plan()
        if plan.get("request") != request.identity():
            raise InputError(
                f'{study.path} holds other work. Choose a new folder, or go on: evolve resume "{study.path}"'
            )
        if plan["kind"] == "search":
            search = cast(SearchPlan, plan)
            search["most_trials"] = request.trials or search["most_trials"]
            search["total"] = total or search["total"]
            study.save(search)
    log.info("Going on with the sweep in %s.", study.path)
    return study
