"""Repeats and grids: ordinary runs in one folder, trained one after another and then compared on unseen episodes."""

import itertools
import math
import re
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from evolve.errors import InputError, log
from evolve.run.creation import establish, prepare
from evolve.run.files import Place
from evolve.run.folder import Run
from evolve.run.hardware import Hardware
from evolve.run.interrupts import Interrupted, Interrupts
from evolve.run.players import arena_for
from evolve.run.tables import Table, merge
from evolve.run.training import carry_on
from evolve.search.spread import spread
from evolve.search.study import Plan, Study
from evolve.search.trials import unseen_score
from evolve.wording import label

MOST_RUNS = 1000
UNFINISHED = (None, "interrupted", "error")


def count_runs(grid: Mapping[str, Sequence[Any]], seeds: int) -> int:
    runs = seeds * math.prod(map(len, grid.values()))
    if not 1 <= runs <= MOST_RUNS:
        raise InputError(f"That makes {runs:,} runs, and there may be from 1 to {MOST_RUNS:,}.")
    return runs


def plan_batch(
    target: Place, grid: Mapping[str, Sequence[Any]], seeds: int, hardware: Hardware, choices: Table
) -> tuple[Plan, Any]:
    """The plan, and a function that makes every run's folder in a study. Each cell gets the same seeds."""
    count_runs(grid, seeds)
    if "seed" in grid:
        raise InputError("A grid sets the seeds itself. Choose how many with --repeat, and the first with --seed.")
    cells = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    settings = merge({}, choices.pop("settings", None) or {})
    if "algorithm" in grid:
        choices.pop("algorithm", None)
    ready = [prepare(target, hardware, settings=merge(settings, cell), **choices) for cell in cells]
    if not all(setup.config.stop.model_dump(exclude_defaults=True) for setup, _ in ready):
        raise InputError("With no stop rule, the first run would never end. Give --time or --generations.")
    numbers, groups = [(ready[0][0].config.seed + step + 2**63) % 2**64 - 2**63 for step in range(seeds)], []
    for place, cell in enumerate(cells, 1):
        folder = re.sub(r"[^\w=-]+", "-", f"{place}-{label(cell)}")[:60].strip("-") + "/" if grid else ""
        groups.append({"settings": cell, "runs": [f"{folder}seed-{seed}" for seed in numbers]})

    def furnish(study: Study) -> None:
        for group, (setup, networks) in zip(groups, ready, strict=True):
            for seed, name in zip(numbers, group["runs"], strict=True):
                establish(Run(study.path / name), setup.config.model_copy(update={"seed": seed}), networks)

    return {"kind": "grid" if grid else "repeat", "game": ready[0][0].config.game, "groups": groups}, furnish


def run_batch(study: Study, plan: Plan, hardware: Hardware, interrupts: Interrupts, **changes: Any) -> None:
    """Finish every run, and put the comparison in the plan. `changes` are those of `resume`, for each run."""
    runs, changed = study.members(), any(value for key, value in changes.items() if key != "progress")
    for place, run in enumerate(runs, 1):
        if changed or run.summary()["stop_reason"] in UNFINISHED:
            log.info("Run %d of %d: %s", place, len(runs), run.path.relative_to(study.path))
            carry_on(run, hardware, interrupts, **changes)
            if run.summary()["stop_reason"] == "interrupted":
                raise Interrupted
    rows = []
    for group in plan["groups"]:
        members = [Run(study.path / name) for name in group["runs"]]
        ends = [run.summary() for run in members]
        costs = {key: statistics.median(end[key] for end in ends) for key in ("generations", "evaluations", "seconds")}
        solved = sum(bool(end["champion"] and end["champion"]["solved"]) for end in ends)
        scores = [_judged(run, interrupts) for run in members]
        rows.append({"settings": group["settings"], **spread(scores), **costs, "solved": solved})
    plan["result"] = {"groups": rows} if plan["kind"] == "grid" else rows[0]


def _judged(run: Run, interrupts: Interrupts) -> float | None:
    interrupts.check()
    with suppress(InputError):  # it has no champion, or one with no finite score
        champion = run.champion()
        with arena_for(champion) as arena:
            return unseen_score(arena, champion)
    return None
