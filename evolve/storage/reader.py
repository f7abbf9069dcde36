"""How the viewer reads a run: one small protocol, and its implementation for a folder on this machine."""

import json
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evolve.network.networks import Networks, join
from evolve.storage.champion import Champion
from evolve.storage.history import Row
from evolve.storage.run import Run
from evolve.storage.summary import Summary

Series = NDArray[np.float64]


class Curve(NamedTuple):
    """A history as arrays, with one point for each group of generations. A figure that is missing is NaN.

    The fields are those of `Row`. The ones in `TOTALS` are from a group's last generation, and the rest are its means.
    """

    generation: Series
    evaluations: Series
    seconds: Series
    steps: Series
    validation: Series
    best: Series
    mean: Series
    stdev: Series
    species: Series
    nodes: Series
    edges: Series

    @classmethod
    def from_rows(cls, rows: list[tuple[float | None, ...]]) -> "Curve":
        """The curve of some rows, each with a value for every field."""
        columns = np.array(rows, np.float64).reshape(-1, len(cls._fields)).T
        return cls._make(columns)


TOTALS = ("generation", "evaluations", "seconds", "steps", "validation")


class Census(NamedTuple):
    """The species of one generation."""

    generation: int
    sizes: dict[int, int]
    """The number of genomes, by the species' id."""


class SavedBest(NamedTuple):
    """A generation whose best network was saved, and so can be shown."""

    generation: int
    is_champion: bool
    """Whether that network became the champion."""


class Swarm(NamedTuple):
    """A sample of one generation's networks."""

    generation: int
    networks: Networks
    species: list[int]
    """The species of each network."""


class RunReader(Protocol):
    """All that the watch screen and the plots know of a run, which may be training meanwhile."""

    @property
    def path(self) -> Path:
        """The run's folder, by which it is named."""

    def config(self) -> dict[str, Any]:
        """The run's settings, as plain data."""

    def summary(self) -> Summary:
        """The run's present state. It is cheap to call again and again."""

    def champion(self) -> Champion:
        """The present champion. Raises InputError if there is none yet."""

    def best(self, generation: int) -> Champion:
        """The kept champion of this generation, or else the saved best network that is nearest to it."""

    def saved_bests(self) -> list[SavedBest]:
        """The generations whose best network was saved, in order."""

    def curve(self, points: int) -> Curve:
        """The history, averaged down to about this many points. Generation 0 is a point of its own."""

    def events(self) -> list[Row]:
        """The generations that have an `event`, such as a change of settings."""

    def censuses(self) -> list[Census]:
        """The species of those generations for which they were saved, in order."""

    def swarm(self) -> Swarm | None:
        """A sample of the latest generation that was saved whole. It is cheap to call again and again."""


class FolderReader(RunReader):
    """Reads a run from its folder."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._summary: Summary | None = None
        self._summary_time = 0
        """When the folder had last been changed, as `_summary` was read."""
        self._swarm: Swarm | None = None
        self._swarm_file: Path | None = None
        """The snapshot that was the newest as `_swarm` was read."""

    @property
    def path(self) -> Path:
        return self._run.path

    def config(self) -> dict[str, Any]:
        return self._run.config()

    def summary(self) -> Summary:
        changed_at = self.path.stat().st_mtime_ns
        if self._summary is None or self._summary["state"] == "running" or changed_at != self._summary_time:
            self._summary = self._run.summary()
            self._summary_time = changed_at
        return self._summary

    def champion(self) -> Champion:
        return self._run.champion()

    def best(self, generation: int) -> Champion:
        kept_file = self._run.kept_champion_files().get(generation)
        if kept_file:
            return Champion.load(kept_file)
        return Champion.from_best(self._run.best(generation), self.champion().info)

    def saved_bests(self) -> list[SavedBest]:
        rows = self._run.query("SELECT generation, champion FROM bests ORDER BY generation")
        return [SavedBest(generation, bool(is_champion)) for generation, is_champion in rows]

    def curve(self, points: int) -> Curve:
        ((last_generation,),) = self._run.query("SELECT coalesce(max(generation), 0) FROM generations")
        group_size = last_generation // points + 1
        columns = {name: name if name in TOTALS else f"avg({name})" for name in Curve._fields}
        columns["generation"] = "max(generation)"  # SQLite then takes the other totals from that same row.
        sql = f"SELECT {', '.join(columns.values())} FROM generations GROUP BY (generation + ?1 - 1) / ?1 ORDER BY 1"
        return Curve.from_rows(self._run.query(sql, [group_size]))

    def events(self) -> list[Row]:
        rows = self._run.query("SELECT * FROM generations WHERE event IS NOT NULL ORDER BY generation")
        return [Row._make(row) for row in rows]

    def censuses(self) -> list[Census]:
        rows = self._run.query("SELECT generation, sizes FROM species ORDER BY generation")
        return [Census(generation, dict(json.loads(sizes))) for generation, sizes in rows]

    def swarm(self) -> Swarm | None:
        newest = max(self._run.snapshot_files(), default=None)
        if newest != self._swarm_file:
            self._swarm_file = newest  # A snapshot that cannot be read is not tried again.
            generation, networks, species = self._run.swarm()
            self._swarm = Swarm(generation, join(networks), species) if networks else None
        return self._swarm
