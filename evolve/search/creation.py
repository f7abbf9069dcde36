"""Planning a study and making its folder. Everything that can be refused is refused before it exists."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from evolve.errors import InputError, log
from evolve.run.config import FullConfig, Stop, parse_duration, refuse, validate
from evolve.run.creation import new_folder, prepare, refuse_used, write_start
from evolve.run.files import Place, writing
from evolve.run.folder import HOME
from evolve.run.hardware import Hardware, require_extra
from evolve.run.run import Run
from evolve.run.setup import target_layers
from evolve.run.study import Plan, SearchPlan, Study
from evolve.run.tables import Table, merge
from evolve.search.batch import count_runs, plan_batch
from evolve.search.space import check_space, check_stored_choices, default_space, read_sweep, with_pictures_allowed
from evolve.search.trials import FINAL_SEEDS

USUAL_TOTAL, USUAL_TRIALS, OVERHEAD = "10m", 40, 1.1

Furnish = Callable[[Study], None]


def create_repeat(target: Place, count: int, run: Place | None, hardware: Hardware, **choices: Any) -> Study:
    return _found(target, run, lambda: plan_batch(target, {}, count, hardware, choices))


def create_sweep(
    target: Place,
    run: Place | None,
    hardware: Hardware,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    trials: int | None = None,
    time: str | float | None = None,
    repeat: int | None = None,
    **choices: Any,
) -> Study:
    """Check everything and make the folder, or find that it holds this very sweep. Only its limits may differ then."""
    total = total_seconds(time)
    if trials is not None and (grid or trials < 1):
        raise InputError("--trials must be at least 1, and a grid takes none: it runs every value.")
    given = {"target": target, "grid": grid, "repeat": repeat, **choices}
    request = json.loads(
        json.dumps({key: value for key, value in given.items() if value or value == 0}, default=os.fspath)
    )
    if run is not None and (study := Study(run)).exists():
        return _reopened(study, request, trials, total)
    changes = merge({}, choices.get("settings") or {})
    own_layer = target_layers(os.fspath(target), choices.get("game"))[-1]
    table = own_layer.get("sweep", {})
    if not isinstance(table, dict) or not isinstance(overrides := changes.pop("sweep", {}), dict):
        raise InputError("sweep: this must be a table.")
    if "format" in own_layer:
        check_stored_choices(own_layer["game"], read_sweep(table)[1])
    table = merge(merge({}, table), overrides)
    own, space = read_sweep(table if repeat is None else merge(table, {"seeds": repeat}))
    choices |= {"settings": changes}

    def planned() -> tuple[Plan, Furnish]:
        plan: Plan
        if grid:
            limit = {"time": f"{total / count_runs(grid, own.seeds):.3f}"} if total else {}
            plan, furnish = plan_batch(target, grid, own.seeds, hardware, choices | limit)
        else:
            plan, furnish = _plan_search(target, hardware, choices, space, own.seeds, own.run_time, trials, total)
        plan["request"] = request
        return plan, furnish

    return _found(target, run, planned)


def require_search() -> None:
    for module in "optuna", "sklearn":
        require_extra(module, "sweep", "A search")


def total_seconds(time: str | float | None) -> float | None:
    stop = validate(Stop, {"time": time}, problems := list[str]())
    refuse(problems)
    return parse_duration(stop.time) if stop and stop.time else None


def _plan_search(
    target: Place,
    hardware: Hardware,
    choices: Table,
    space: Table,
    seeds: int,
    run_time: str | None,
    trials: int | None,
    total: float | None,
) -> tuple[Plan, Furnish]:
    require_search()
    generations = choices.pop("generations", None)
    setup, networks = prepare(target, hardware, **choices)
    if total is None and not (trials and (run_time or generations)):
        total = parse_duration(USUAL_TOTAL)
    if not (run_time or generations):
        run_time = f"{(total or 0) / OVERHEAD / (seeds * (trials or USUAL_TRIALS) + 2 * FINAL_SEEDS):.3f}"
    budget = {"time": run_time, "generations": generations, "solved": setup.config.stop.solved}
    budget = {key: value for key, value in budget.items() if value is not None}
    base, space = setup.config.model_dump(mode="json", exclude_none=True), space or default_space(setup, bool(networks))
    validate(FullConfig, base | {"stop": budget}, problems := list[str]())
    refuse(problems)
    check_space(base, space)
    plan = SearchPlan(
        kind="search",
        game=base["game"],
        base=base,
        space=with_pictures_allowed(base["game"], space),
        seeds=seeds,
        budget=budget,
        most_trials=trials,
        total=total,
        seconds=0.0,
        trials=[],
    )
    return plan, lambda study: write_start(study, networks)


def _found(target: Place, run: Place | None, planned: Callable[[], tuple[Plan, Furnish]]) -> Study:
    if run is not None:
        refuse_used(Run(run))
    plan, furnish = planned()
    with writing(Path(run or HOME)):
        study = Study(run if run is not None else new_folder(target))
        study.path.mkdir(parents=True, exist_ok=True)
        with study.locked():
            refuse_used(Run(study))
            furnish(study)
            plan["state"] = "running"
            study.save(plan)
    return study


def _reopened(study: Study, request: Table, trials: int | None, total: float | None) -> Study:
    with study.locked():
        study.repair()
        plan = study.plan()
        if plan.get("request") != request:
            raise InputError(
                f'{study.path} holds other work. Choose a new folder, or go on: evolve resume "{study.path}"'
            )
        if plan["kind"] == "search":
            search = cast(SearchPlan, plan)
            search["most_trials"] = trials or search["most_trials"]
            search["total"] = total or search["total"]
            study.save(search)
    log.info("Going on with the sweep in %s.", study.path)
    return study
