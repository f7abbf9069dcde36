"""Repeats and grids: ordinary runs in one folder, trained one after another and then compared on unseen episodes."""

import itertools
import json
import math
import os
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from evolve.backends.hardware import Hardware
from evolve.champions.loading import arena_for
from evolve.config.tables import Table, flatten, merge
from evolve.errors import InputError, log
from evolve.search.median_interval import spread
from evolve.search.trials import unseen_score
from evolve.storage.run import Run
from evolve.storage.study import BatchPlan, Change, Group, Study
from evolve.storage.summary import Summary
from evolve.targets import trust
from evolve.targets.names import named_by_user
from evolve.targets.trust_gate import allow_pictures
from evolve.training.creation import RunRequest, establish, plan_run
from evolve.training.interrupts import Interrupted, Interrupts
from evolve.training.trainer import NO_CHANGE, Progress, check_change, train_until_stopped
from evolve.wording import label

MOST_RUNS = 1000
UNFINISHED = (None, "interrupted", "error")
MAY_DIFFER = ("seed", "snapshot_seconds", "assets", "game")


def count_runs(grid: Mapping[str, Sequence[Any]], seeds: int) -> int:
    runs = seeds * math.prod(map(len, grid.values()))
    if not 1 <= runs <= MOST_RUNS:
        raise InputError(f"That makes {runs:,} runs, and there may be from 1 to {MOST_RUNS:,}.")
    return runs


def plan_batch(
    request: RunRequest, grid: Mapping[str, Sequence[Any]], seeds: int, hardware: Hardware
) -> tuple[BatchPlan, Callable[[Study], None]]:
    """The plan, and a function that makes every run's folder in a study. Each cell gets the same seeds."""
    count_runs(grid, seeds)
    if "seed" in grid:
        raise InputError("A grid sets the seeds itself. Choose how many with --repeat, and the first with --seed.")
    cells = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    settings = merge({}, request.settings or {})
    if "algorithm" in grid:
        request = request._replace(algorithm=None)
    planned = [plan_run(request._replace(settings=merge(settings, cell)), hardware) for cell in cells]
    if not all(new.plan.config.stop.model_dump(exclude_defaults=True) for new in planned):
        raise InputError("With no stop rule, the first run would never end. Give --time or --generations.")
    first = planned[0].plan.config
    numbers = [
        (first.seed + step + 2**63) % 2**64 - 2**63 for step in range(seeds)
    ]  # A seed is a signed 64-bit number.
    groups = []
    for place, cell in enumerate(cells, 1):
        folder = re.sub(r"[^\w=-]+", "-", f"{place}-{label(cell)}")[:60].strip("-") + "/" if grid else ""
        groups.append(Group(settings=cell, runs=[f"{folder}seed-{seed}" for seed in numbers]))

    def populate(study: Study) -> None:
        for group, new in zip(groups, planned, strict=True):
            for seed, name in zip(numbers, group["runs"], strict=True):
                establish(Run(study.path / name), new.plan.config.model_copy(update={"seed": seed}), new.start)

    return BatchPlan(kind="grid" if grid else "repeat", game=first.game, groups=groups), populate


def _run_names(plan: BatchPlan) -> list[str]:
    return [name for group in plan["groups"] for name in group["runs"]]


def record_change(study: Study, plan: BatchPlan, hardware: Hardware, change: Change) -> None:
    """Put a change in the plan for every run, so that an interruption cannot leave some with it and some without."""
    if change == NO_CHANGE:
        return
    change = _portable(change, plan["game"])
    pending = {name: _combined(plan.get("changes", {}).get(name, NO_CHANGE), change) for name in _run_names(plan)}
    for group in plan["groups"]:
        name = group["runs"][0]
        check_change(Run(study.path / name), hardware, pending[name])
    plan["changes"] = pending


def _portable(change: Change, game: str) -> Change:
    """The user's change as plain data that means the same from any working folder, with what it names allowed."""
    new_game = change["game"] and named_by_user(change["game"], remember=True)
    settings = json.loads(json.dumps(merge({}, change["settings"]), default=os.fspath))
    if "assets" in settings:
        assets = settings["assets"]
        trust.allow_assets(new_game or game, assets if isinstance(assets, list) else [assets])
    if "options" in settings:
        settings["options"] = allow_pictures({"game": new_game or game, "options": settings["options"]})["options"]
    return Change(generations=change["generations"], time=change["time"], settings=settings, game=new_game)


def _combined(earlier: Change, later: Change) -> Change:
    """One change with the effect of two. A limit replaces all earlier stop rules."""
    has_limit = later["generations"] is not None or later["time"] is not None
    limits = later if has_limit else earlier
    settings = {key: value for key, value in earlier["settings"].items() if key != "stop" or not has_limit}
    return Change(
        generations=limits["generations"],
        time=limits["time"],
        settings=merge(settings, later["settings"]),
        game=later["game"] or earlier["game"],
    )


def run_batch(
    study: Study, plan: BatchPlan, hardware: Hardware, interrupts: Interrupts, progress: Progress | None
) -> None:
    """Finish every run, with any change that the plan holds for it, and put the comparison in the plan."""
    names = _run_names(plan)
    for place, name in enumerate(names, 1):
        run = Run(study.path / name)
        if name in plan.get("changes", {}) or run.summary()["stop_reason"] in UNFINISHED:
            log.info("Run %d of %d: %s", place, len(names), name)
            _finish_run(study, plan, name, hardware, interrupts, progress)
    rows = [_compare(study, group, interrupts) for group in plan["groups"]]
    plan["result"] = {"groups": rows} if plan["kind"] == "grid" else rows[0]


def _finish_run(
    study: Study, plan: BatchPlan, name: str, hardware: Hardware, interrupts: Interrupts, progress: Progress | None
) -> None:
    run = Run(study.path / name)
    pending = plan.get("changes", {})

    def report(summary: Summary) -> None:
        if pending.pop(name, None):  # the first report comes once the run has saved the change
            study.save(plan)
        if progress:
            progress(summary)

    train_until_stopped(run, pending.get(name, NO_CHANGE), hardware, interrupts, report)
    if run.summary()["stop_reason"] == "interrupted":
        raise Interrupted


def _compare(study: Study, group: Group, interrupts: Interrupts) -> Table:
    members = [Run(study.path / name) for name in group["runs"]]
    _refuse_mixed_settings(study, members)
    ends = [run.summary() for run in members]
    return {
        "settings": group.get("settings", {}),
        **spread([_unseen_score(run, interrupts) for run in members]),
        "generations": statistics.median(end["generations"] for end in ends),
        "evaluations": statistics.median(end["evaluations"] for end in ends),
        "seconds": statistics.median(end["seconds"] for end in ends),
        "solved": sum(bool(end["champion"] and end["champion"]["solved"]) for end in ends),
    }


def _refuse_mixed_settings(study: Study, members: list[Run]) -> None:
    """A run that was resumed by itself may no longer belong in one median with the others."""
    first = flatten(members[0].config())
    for run in members[1:]:
        own = flatten(run.config())
        for key in first | own:
            if key not in MAY_DIFFER and repr(own.get(key)) != repr(first.get(key)):
                raise InputError(
                    f"{key} is {first.get(key, 'unset')!s:.60} in {members[0].path.name} but "
                    f"{own.get(key, 'unset')!s:.60} in {run.path.name}, so their scores do not make one median. "
                    f'Give them all one value with --set, --generations or --time on: evolve resume "{study.path}"'
                )


def _unseen_score(run: Run, interrupts: Interrupts) -> float | None:
    """None if the run has no champion, or one with no finite score."""
    interrupts.check()
    if run.summary()["champion"] is None:
        return None
    champion = run.champion()
    with arena_for(champion) as arena, arena.context.also_checking(interrupts.check), suppress(InputError):
        return unseen_score(arena, champion)
    return None
