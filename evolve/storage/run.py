"""A run's folder, as anyone may read it at any time. Reading changes nothing, and runs none of the user's code.

Heavy imports are left until they are needed, because `evolve status` must answer at once.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evolve.config.toml_files import read_config
from evolve.errors import DamagedError, EvolveError, InputError, log
from evolve.files import Place, parse_object, read_text
from evolve.storage.folder import HOME, Folder, present_state
from evolve.storage.history import Best, Row, reading, reading_image, side_files, was_cut_off
from evolve.storage.summary import Summary, blank_summary, stored_summary

if TYPE_CHECKING:
    from evolve.network.networks import Networks
    from evolve.storage.champion import Champion
    from evolve.storage.snapshot import Snapshot

SNAPSHOT_NAME = "[0-9]" * 12 + ".npz"


class Run(Folder):
    """One training run: live, stopped or crashed. `train` and `resume` return one, and `Run(path)` opens any.

    Example:
        >>> run = evolve.Run("checkpoints/racing-20270104-213000")
        >>> run.summary()["champion"]["validation"]
        >>> [row.best for row in run.history()]
    """

    def __init__(self, path: Place) -> None:
        super().__init__(path)
        self.config_file = self.path / "config.toml"
        self.champion_file = self.path / "champion.json"
        self.history_file = self.path / "history.sqlite"
        self.snapshots = self.path / "snapshots"
        self.kept_champions = self.path / "champions"

    def own_paths(self) -> list[Path]:
        files = [self.config_file, self.champion_file, self.history_file, *side_files(self.history_file)]
        folders = [self.snapshots, self.kept_champions]
        return [*super().own_paths(), *files, *folders, *self.snapshot_files(), *self.kept_champion_files().values()]

    def snapshot_files(self) -> list[Path]:
        """The run's snapshots, with the newest first."""
        return sorted(self.snapshots.glob(SNAPSHOT_NAME), reverse=True)

    def kept_champion_files(self) -> dict[int, Path]:
        """The champions that held the title when the rules changed, by their generation, oldest first."""
        paths = self.kept_champions.glob("generation-*.json")
        numbered = {path.stem.removeprefix("generation-"): path for path in paths}
        return dict(sorted((int(number), path) for number, path in numbered.items() if number.isdecimal()))

    def exists(self) -> bool:
        """Whether this folder holds a run. A folder of the user's own is not one, even if it holds a `config.toml`."""
        if self.snapshot_files():
            return True
        if not self.config_file.is_file():
            return False
        if self.history_file.is_file() and self.champion_file.is_file():
            return True
        with suppress(InputError):
            has_format = re.search(r"^format\s*=", read_text(self.config_file), re.MULTILINE) is not None
            return has_format and (self.history_file.is_file() or self._holds_only_own_files())
        return False

    def _holds_only_own_files(self) -> bool:
        """Whether every entry is one of a run's files, a version of one, or hidden, as a file browser's are."""
        names = tuple(f"{path.name}." for path in self.own_paths())
        return all(f"{path.name}.".startswith((*names, ".")) for path in self.path.glob("*"))

    def has_begun(self) -> bool:
        """Whether a trainer has ever started on this run."""
        return self.history_file.exists() or bool(self.snapshot_files())

    @classmethod
    def find(cls, path: Place | None = None) -> "Run":
        """Open a run that must exist.

        Args:
            path: Its folder, or its name under `checkpoints/`. By default, the newest run there.

        Raises:
            InputError: There is no such run.
        """
        if path is None:
            places = *HOME.glob("*"), *HOME.glob("*/seed-*"), *HOME.glob("*/*/seed-*")  # A study's runs count too.
            runs = [run for run in map(cls, places) if run.exists()]
            if not runs:
                raise InputError(f"There is no run under {HOME.absolute()}. Name its folder, or start one with train.")
            return max(runs, key=cls.last_written)
        for run in cls(path), cls(HOME / path):
            if run.exists():
                return run
        raise InputError(_why_no_run(Path(path)))

    @classmethod
    def find_all(cls, path: Place) -> "list[Run]":
        """Open the run that `find` gives, or every run in a folder of runs. Raises InputError if there is none."""
        place = Path(path) if Path(path).exists() else HOME / path
        configs = [] if cls(place).exists() else sorted(place.glob("**/config.toml"))
        runs = [cls(config.parent) for config in configs]
        return [run for run in runs if run.exists()] or [cls.find(path)]

    def last_written(self) -> int:
        """When its settings or its snapshots last changed, in nanoseconds since 1970."""
        return max(path.stat().st_mtime_ns for path in (self.config_file, self.snapshots) if path.exists())

    def _snapshot(self, *wanted: str) -> "Snapshot | None":
        """The newest snapshot that can be read, with only the `wanted` groups of arrays."""
        self.check_readable()
        if not self.snapshot_files():
            return None
        from evolve.storage.snapshot import first_sound_snapshot

        return first_sound_snapshot(self.snapshot_files(), wanted)

    def config(self) -> dict[str, Any]:
        """The run's settings as plain data, nested as in its `config.toml`.

        If that file is damaged or missing, they come from a snapshot.

        Raises:
            InputError: Neither can be read.
        """
        self.check_readable()
        problem = InputError(f"{self.config_file} names no game, and there is no snapshot to rebuild it from.")
        table = {}
        try:
            table = read_config(self.config_file)
        except InputError as error:
            problem = error
        is_whole = all(key in table for key in ("game", "algorithm", "seed"))
        snapshot = None if is_whole else self._snapshot()
        if snapshot is None:
            if not isinstance(table.get("game"), str):
                raise problem
            return table
        log.warning("%s cannot be used. Reading the copy in the last snapshot.", self.config_file)
        return dict(snapshot.notes["config"])

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Read the history with SQL. If its file is damaged or missing, the copy in a snapshot is read.

        Args:
            sql: A statement that reads the tables `generations`, `bests`, `species` or `summary`.
            parameters: The values of its `?` marks.

        Returns:
            A tuple for each row.

        Example:
            >>> run.query("SELECT generation, best FROM generations WHERE best > ?", [100])
        """
        self.check_readable()
        try:
            with reading(self.history_file) as database:
                return database.execute(sql, parameters).fetchall()
        except DamagedError as error:
            snapshot = self._snapshot("history")
            if snapshot is not None and not self.is_running() and not was_cut_off(self.history_file):
                log.warning("%s Reading the copy in the last snapshot; resume will rebuild it.", error)
        with reading_image(snapshot and snapshot.history(), f"The history of {self.path}") as database:
            return database.execute(sql, parameters).fetchall()

    def summary(self) -> Summary:
        """The run's present state and figures, which `evolve status --json` prints. `Summary` lists the keys.

        Raises:
            EvolveError: The summary is damaged, and no snapshot has a sound one.
        """
        is_running = self.is_running()
        summary = self.recorded_summary()
        summary["run"] = str(self.path)
        summary["state"] = present_state(summary["state"], is_running)
        summary["stop_reason"] = None if is_running else summary["stop_reason"]
        return summary

    def recorded_summary(self) -> Summary:
        """The summary as its trainer last wrote it. That of a crashed run still says that it is running."""
        for (text,) in self.query("SELECT json FROM summary LIMIT 1"):
            with suppress(DamagedError):
                summary = stored_summary(parse_object(text))
                if summary:
                    return summary
        snapshot = self._snapshot()
        summary = stored_summary(snapshot.notes["summary"] if snapshot else blank_summary(self.config()))
        if summary is None:
            raise DamagedError(f"{self.path} has a damaged summary or settings. `evolve resume` says which.")
        return summary

    def history(self) -> list[Row]:
        """The figures of each generation, in order. Past 50,000, only a sample of the older ones is kept."""
        return list(map(Row._make, self.query("SELECT * FROM generations ORDER BY generation")))

    def best(self, generation: int) -> Best:
        """The history's record of a generation's best network. For a network that can play, use `champion`.

        Args:
            generation: If this generation's best was not kept, the nearest one that was is taken.

        Raises:
            InputError: The run has not finished a generation.
        """
        rows = self.query("SELECT * FROM bests ORDER BY abs(generation - ?), generation LIMIT 1", [generation])
        if not rows:
            raise InputError(f"{self.path} has not finished a generation yet.")
        return Best._make(rows[0])

    def champion(self, generation: int | None = None) -> "Champion":
        """The run's champion, or an earlier network.

        Args:
            generation: Take the past champion of this generation, or else the best of the nearest kept one.

        Raises:
            InputError: The run has no champion yet, or has not reached that generation.

        Example:
            >>> run.champion().activate([0.0, 1.0])
        """
        from evolve.storage.champion import Champion

        latest = self._latest_champion()
        if generation is None:
            return latest
        kept_file = self.kept_champion_files().get(generation)
        if kept_file:
            return Champion.load(kept_file)
        if generation == latest.info.generation:
            return latest
        count = self.recorded_summary()["generations"]
        if not 0 <= generation < count:
            raise InputError(f"There is no generation {generation}: this run has {count}, from 0.")
        return Champion.from_best(self.best(generation), latest.info)

    def _latest_champion(self) -> "Champion":
        """The present champion. If its file is damaged or missing, it comes from a snapshot."""
        from evolve.storage.champion import Champion

        self.check_readable()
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
        from evolve.storage.snapshot import unpack_networks

        snapshot = self._snapshot("swarm")
        if snapshot is None:
            return 0, [], []
        arrays = snapshot.group("swarm")
        return snapshot.notes["summary"]["generations"], unpack_networks(arrays), arrays["species"].tolist()


def _why_no_run(folder: Path) -> str:
    """Say what a folder holds in place of a run, and what to do about it."""
    inside = [*folder.glob("seed-*/config.toml"), *folder.glob("*/seed-*/config.toml")]
    if inside:
        return f"{folder} holds several runs. Name one, such as {min(inside).parent}."
    for name, kind in ("best.toml", "is a search, which keeps no runs"), ("config.toml", "is not a run"):
        if (folder / name).is_file():
            return f'{folder} {kind}. Make one with: evolve train "{folder / name}"'
    return f"There is no run in {folder}: it has no config.toml."
