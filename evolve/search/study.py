"""The folder of a repeat, a grid or a search. Like a run's, it can be read at any time, and quickly."""

import json
from pathlib import Path
from typing import Any

from evolve.errors import DamagedError, InputError
from evolve.run.files import FORMAT, MAX_CHAMPION_BYTES, Place, read_text, refuse_newer, write_text
from evolve.run.folder import HOME, Folder, Run

Plan = dict[str, Any]


class Study(Folder):
    """`study.json` holds its plan, and its results so far."""

    def __init__(self, path: Place) -> None:
        super().__init__(path)
        self.plan_file, self.best_file = self.path / "study.json", self.path / "best.toml"

    def exists(self) -> bool:
        return self.plan_file.is_file()

    def plan(self) -> Plan:
        try:
            plan = dict(json.loads(read_text(self.plan_file, MAX_CHAMPION_BYTES)))
            refuse_newer(self.plan_file, plan["format"])
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise DamagedError(f"{self.plan_file} is damaged ({error}).") from None
        return plan

    def save(self, plan: Plan) -> None:
        write_text(self.plan_file, json.dumps({"format": FORMAT, **plan}))

    def members(self) -> list[Run]:
        """The runs of a repeat or a grid. A search keeps none."""
        names = [Path(name) for group in self.plan().get("groups", ()) for name in group["runs"]]
        if any(name.anchor or ".." in name.parts for name in names):
            raise DamagedError(f"{self.plan_file} names a run outside its folder.")
        return [Run(self.path / name) for name in names]

    def recorded_summary(self) -> dict[str, Any]:
        plan = self.plan()
        summary: Plan = {key: plan.get(key) for key in ("kind", "game", "state", "stop_reason", "started")}
        summary |= plan.get("result", {})
        if plan["kind"] == "search":
            return summary | {"trials": len(plan["trials"]), "seconds": plan["seconds"]}
        runs = [run.summary() | ({} if run.history_file.exists() else {"state": "waiting"}) for run in self.members()]
        return summary | {"runs": runs}


def find_folder(path: Place | None) -> Run | Study:
    """The run or the study in a folder, or under `checkpoints/` by that name, or with no path the newest there."""
    if path is not None:
        return next((study for study in (Study(path), Study(HOME / path)) if study.exists()), None) or Run.find(path)
    studies = [Study(plan.parent) for plan in HOME.glob("*/study.json")]
    newest = max(studies, key=lambda study: study.plan_file.stat().st_mtime_ns, default=None)
    try:
        run = Run.find()
    except InputError:
        if newest is None:
            raise
        return newest
    owner = next((study for study in studies if run.path.is_relative_to(study.path)), None)
    return newest if newest and newest.plan_file.stat().st_mtime_ns > run.last_written() else owner or run
