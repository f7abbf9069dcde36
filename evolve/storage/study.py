"""The folder of a repeat, a grid or a search. Like a run's, it can be read at any time, and quickly."""

import json
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from evolve.errors import DamagedError, InputError, log
from evolve.files import (
    FORMAT,
    MAX_CHAMPION_BYTES,
    Place,
    parse_object,
    read_text,
    refuse_newer,
    set_aside,
    verify_checksum,
    with_checksum,
    write_text,
)
from evolve.storage.folder import HOME, Folder, present_state
from evolve.storage.json_checks import conforms
from evolve.storage.run import Run


class Group(TypedDict):
    """The runs of a repeat, or of one cell of a grid."""

    settings: NotRequired[dict[str, Any]]
    runs: list[str]
    """Their folders, within the study's."""


class Change(TypedDict):
    """What `resume` was asked to change in a run."""

    generations: int | None
    time: str | float | None
    settings: dict[str, Any]
    game: str | None


class Trial(TypedDict):
    """One choice of settings in a search."""

    params: dict[str, Any]
    """As Optuna has them."""
    settings: dict[str, Any]
    scores: list[float]
    """One for each seed that it has finished."""
    state: str
    """`running`, `complete`, `pruned` or `failed`."""
    fault: NotRequired[str | None]


class StudyPlan(TypedDict):
    """What `study.json` holds for every kind of study."""

    kind: str
    """`repeat`, `grid` or `search`."""
    game: str
    state: NotRequired[str]
    stop_reason: NotRequired[str | None]
    error: NotRequired[str | None]
    started: NotRequired[float]
    request: NotRequired[dict[str, Any]]
    """The arguments of the sweep, by which the same command is known again."""
    result: NotRequired[dict[str, Any]]


class BatchPlan(StudyPlan):
    """The plan of a repeat or a grid."""

    groups: list[Group]
    changes: NotRequired[dict[str, Change]]
    """For each run's folder, a change that the run has still to take."""


class SearchPlan(StudyPlan):
    base: dict[str, Any]
    """The settings that the search starts from."""
    space: dict[str, Any]
    seeds: int
    budget: dict[str, Any]
    """The `[stop]` table of each run."""
    most_trials: int | None
    total: float | None
    """The seconds that the whole search may take."""
    seconds: float
    trials: list[Trial]
    finals: NotRequired[dict[str, float | None]]
    """The scores of the closing comparison so far."""
    best_text: NotRequired[str]
    """What the search last wrote to `best.toml`."""


PLANS = {"repeat": BatchPlan, "grid": BatchPlan, "search": SearchPlan}


class Study(Folder):
    """`study.json` holds its plan and its results so far, and `study.backup.json` a copy of that."""

    def __init__(self, path: Place) -> None:
        super().__init__(path)
        self.plan_file = self.path / "study.json"
        self.backup_file = self.path / "study.backup.json"
        self.best_file = self.path / "best.toml"

    def own_paths(self) -> list[Path]:
        return [*super().own_paths(), self.plan_file, self.backup_file, self.best_file]

    def check_writable(self) -> None:
        super().check_writable()
        for run in self.members() if self.exists() else ():
            if not run.path.resolve().is_relative_to(self.path.resolve()):
                raise InputError(f"{run.path} is a link, and Evolve writes nothing outside a study's folder.")

    def exists(self) -> bool:
        return self.plan_file.is_file() or self.backup_file.is_file()

    def last_written(self) -> int:
        return max(path.stat().st_mtime_ns for path in (self.plan_file, self.backup_file) if path.exists())

    def plan(self) -> StudyPlan:
        """The plan. If its file is damaged or missing, it comes from the copy."""
        self.check_readable()
        try:
            return _read_plan(self.plan_file)
        except DamagedError:
            if not self.backup_file.exists():
                raise
        return _read_plan(self.backup_file)

    def repair(self) -> None:
        """Rebuild a damaged or missing plan from its copy, and say so. The caller holds the lock."""
        plan = self.plan()
        try:
            _read_plan(self.plan_file)
        except DamagedError as error:
            log.warning("%s Rebuilding it from %s.", error, self.backup_file.name)
            if self.plan_file.exists():
                set_aside(self.plan_file)
            self.save(plan)

    def save(self, plan: StudyPlan) -> None:
        text = json.dumps(with_checksum({"format": FORMAT, **plan}))
        write_text(self.plan_file, text)
        write_text(self.backup_file, text)

    def members(self) -> list[Run]:
        """The runs of a repeat or a grid. A search keeps none."""
        plan = self.plan()
        groups = [] if plan["kind"] == "search" else cast(BatchPlan, plan)["groups"]
        names = [Path(name) for group in groups for name in group["runs"]]
        if any(name.anchor or ".." in name.parts for name in names):
            raise DamagedError(f"{self.plan_file} names a run outside its folder.")
        return [Run(self.path / name) for name in names]

    def summary(self) -> dict[str, Any]:
        """The figures that `evolve status --json` prints."""
        is_running = self.is_running()
        plan = self.plan()
        summary = {
            **plan.get("result", {}),
            "run": str(self.path),
            "kind": plan["kind"],
            "game": plan["game"],
            "state": present_state(plan.get("state", "running"), is_running),
            "stop_reason": None if is_running else plan.get("stop_reason"),
            "error": plan.get("error"),
            "started": plan.get("started"),
        }
        if plan["kind"] == "search":
            search = cast(SearchPlan, plan)
            return summary | {"trials": len(search["trials"]), "seconds": search["seconds"]}
        runs = [run.summary() | ({} if run.has_begun() else {"state": "waiting"}) for run in self.members()]
        return summary | {"runs": runs}


def _read_plan(path: Path) -> StudyPlan:
    if not path.exists():
        raise DamagedError(f"{path} is missing.")
    try:
        plan = parse_object(read_text(path, MAX_CHAMPION_BYTES))
        verify_checksum(plan)
        refuse_newer(path, plan.pop("format", None))
        if str(plan.get("kind")) not in PLANS or not conforms(plan, PLANS[plan["kind"]]):
            raise DamagedError("it is not the plan of a study")
    except DamagedError as error:
        raise DamagedError(f"{path} is damaged: {error}.") from None
    return cast(StudyPlan, plan)


def find_folder(path: Place | None) -> Run | Study:
    """The run or the study in a folder, or under `checkpoints/` by that name, or with no path the newest there."""
    if path is not None:
        for study in Study(path), Study(HOME / path):
            if study.exists():
                return study
        return Run.find(path)
    studies = [study for study in map(Study, HOME.glob("*")) if study.exists()]
    newest = max(studies, key=Study.last_written, default=None)
    try:
        run = Run.find()
    except InputError:
        if newest is None:
            raise
        return newest
    if newest and newest.last_written() > run.last_written():
        return newest
    owners = [study for study in studies if run.path.is_relative_to(study.path)]
    return owners[0] if owners else run
