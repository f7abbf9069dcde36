"""A run folder, as anyone may read it at any time. Reading changes nothing, and runs none of the user's code.

Heavy imports are left until they are needed, because `evolve status` must answer at once.
"""

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from evolve.errors import DamagedError, EvolveError, InputError, log
from evolve.run.files import Place, name_of
from evolve.run.history import Best, Row, in_memory, reading
from evolve.run.presets import read_config

if TYPE_CHECKING:
    from evolve.network.form import Networks
    from evolve.run.champion import Champion
    from evolve.run.snapshot import Snapshot

HOME = Path("checkpoints")
LOCK_PATIENCE = 1.0  # seconds; a reader holds the lock for an instant to see whether it is free


class Folder(ABC):
    """A run or a study: work that one process at a time carries on, and that any other can watch and stop."""

    def __init__(self, path: Place) -> None:
        self.path = Path(name_of(path)).absolute()
        self.lock_file, self.stop_file, self.log_file = self.path / "lock", self.path / "stop", self.path / "train.log"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be this run's only trainer. The system frees the lock when its holder dies."""
        try:
            held = FileLock(self.lock_file).acquire(timeout=LOCK_PATIENCE)
        except Timeout:
            raise self._busy() from None
        with held:
            yield

    def refuse_if_running(self) -> None:
        if self.is_running():
            raise self._busy()

    def _busy(self) -> InputError:
        return InputError(f'{self.path} is being trained already. To end that: evolve stop "{self.path}"')

    def is_running(self) -> bool:
        try:
            if self.lock_file.exists():
                with FileLock(self.lock_file, timeout=0.05):
                    pass
        except Timeout:
            return True
        except OSError:  # a read-only folder
            return False
        return False

    def summary(self) -> dict[str, Any]:
        """The figures that `evolve status --json` prints."""
        running, summary = self.is_running(), {"run": str(self.path), **self.recorded_summary()}
        if running:
            return summary | {"state": "running", "stop_reason": None}
        return summary | {"state": "crashed" if summary["state"] == "running" else summary["state"]}

    @abstractmethod
    def recorded_summary(self) -> dict[str, Any]: ...


class Run(Folder):
    """One training run: live, stopped or crashed."""

    def __init__(self, path: Place) -> None:
        super().__init__(path)
        self.config_file, self.champion_file = self.path / "config.toml", self.path / "champion.json"
        self.history_file, self.snapshots = self.path / "history.sqlite", self.path / "snapshots"
        self.start_file = self.path / "start.npz"

    def exists(self) -> bool:
        return self.config_file.is_file() or any(self.snapshots.glob("*.npz"))

    @classmethod
    def find(cls, path: Place | None = None) -> "Run":
        """The run in a folder, or under `checkpoints/` by that name, or with no path the newest one there."""
        if path is None:
            places = *HOME.glob("*"), *HOME.glob("*/seed-*"), *HOME.glob("*/*/seed-*")  # a study's runs count too
            runs = [run for folder in places if (run := cls(folder)).exists()]
            if not runs:
                raise InputError(f"There is no run under {HOME.absolute()}. Name its folder, or start one with train.")
            return max(runs, key=cls.last_written)
        for run in cls(path), cls(HOME / path):
            if run.exists():
                return run
        if inside := min(
            [*Path(path).glob("seed-*/config.toml"), *Path(path).glob("*/seed-*/config.toml")], default=None
        ):
            raise InputError(f"{Path(path)} holds several runs. Name one, such as {inside.parent}.")
        if (best := Path(path, "best.toml")).is_file():
            raise InputError(f'{Path(path)} is a search, which keeps no runs. Make one with: evolve train "{best}"')
        raise InputError(f"There is no run in {Path(path)}: it has no config.toml.")

    @classmethod
    def find_all(cls, path: Place) -> "list[Run]":
        """The run that `find` gives, or every run in a folder of runs."""
        place = Path(path) if Path(path).exists() else HOME / path
        inside = [] if cls(place).exists() else sorted(place.glob("**/config.toml"))
        return [cls(config.parent) for config in inside] or [cls.find(path)]

    def last_written(self) -> int:
        return max(path.stat().st_mtime_ns for path in (self.config_file, self.snapshots) if path.exists())

    def _snapshot(self, *wanted: str) -> "Snapshot | None":
        from evolve.run.snapshot import sound_snapshots

        return next(sound_snapshots(self.snapshots, wanted), None)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Rows from the history. If its file is damaged or missing, they come from the copy in a snapshot."""
        try:
            with reading(self.history_file) as database:
                return database.execute(sql, parameters).fetchall()
        except DamagedError as error:
            snapshot = self._snapshot("history") if any(self.snapshots.glob("*.npz")) else None
            if snapshot is not None and not self.is_running():
                log.warning("%s Reading the copy in the last snapshot; resume will rebuild it.", error)
        try:
            with closing(in_memory(snapshot.arrays["history"].tobytes() if snapshot else None)) as database:
                return database.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise DamagedError(f"The history of {self.path} cannot be read ({error}).") from None

    def recorded_summary(self) -> dict[str, Any]:
        """The summary as its trainer last wrote it. That of a crashed run still says that it is running."""
        with suppress(json.JSONDecodeError, TypeError, IndexError):
            return dict(json.loads(self.query("SELECT json FROM summary")[0][0]))
        if any(self.snapshots.glob("*.npz")) and (snapshot := self._snapshot()):
            return dict(snapshot.notes["summary"])
        config = read_config(self.config_file)
        names = {key: config.get(key) for key in ("game", "algorithm", "seed", "population")}
        counts = {
            "generations": 0,
            "evaluations": 0,
            "steps": 0,
            "species_count": 0,
            "seconds": 0.0,
            "steps_per_second": 0.0,
        }
        blanks = dict.fromkeys(["stop_reason", "error", "champion", "best", "mean", "time_left", "started"])
        return names | counts | blanks | {"state": "running", "species": [], "stop": config.get("stop", {})}

    def history(self) -> list[Row]:
        """Every generation that is kept, in order."""
        return list(map(Row._make, self.query("SELECT * FROM generations ORDER BY generation")))

    def best(self, generation: int) -> Best:
        """The best network of the kept generation that is nearest to this one."""
        rows = self.query("SELECT * FROM bests ORDER BY abs(generation - ?), generation LIMIT 1", [generation])
        if not rows:
            raise InputError(f"{self.path} has not finished a generation yet.")
        return Best(*rows[0])

    def champion(self) -> "Champion":
        """The best network so far. If its file is damaged or missing, it comes from a snapshot."""
        from evolve.run.champion import Champion

        problem: EvolveError = InputError(f"{self.path} has no champion yet.")
        if self.champion_file.exists():
            try:
                return Champion.load(self.champion_file)
            except DamagedError as error:
                problem = error
        snapshot = self._snapshot()
        if snapshot is None or not snapshot.notes["champion"]:
            raise problem
        log.warning(
            "%s cannot be used. Reading the copy in the last snapshot; resume will rebuild it.", self.champion_file
        )
        return Champion.from_json(snapshot.notes["champion"], snapshot.path)

    def swarm(self) -> "tuple[int, list[Networks], list[int]]":
        """The generation of the last snapshot, a sample of its networks, and the species of each."""
        from evolve.run.snapshot import unpack_networks

        snapshot = self._snapshot("swarm")
        if snapshot is None:
            return 0, [], []
        arrays = snapshot.group("swarm")
        return snapshot.notes["summary"]["generations"], unpack_networks(arrays), arrays["species"].tolist()
