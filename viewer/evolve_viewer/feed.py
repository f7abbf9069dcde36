"""What the viewer knows of a run. A thread keeps it fresh, so that reading files never costs a frame."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.errors import EvolveError
from evolve.network.form import Networks, join
from evolve.storage.champion import Champion
from evolve.storage.run import Run

POLL_SECONDS = 0.25
CURVE_POINTS = 400
CURVE_SHARE = 0.02  # of the time, at most, goes into reading a long history


class Swarm(NamedTuple):
    generation: int
    networks: Networks
    species: list[int]


class Feed:
    """A lone champion, which never changes."""

    def __init__(self, champion: Champion | None) -> None:
        self.champion = champion
        self.summary: Mapping[str, Any] = {}
        self.curve: NDArray[np.float64] = np.zeros((0, 5))
        """Rows of generation, best, mean, standard deviation and the champion's validation score."""
        self.kept: list[int] = []
        """The generations whose best network can be shown."""
        self.crowned: list[int] = []
        self.swarm: Swarm | None = None

    @property
    def live(self) -> bool:
        return self.summary.get("state") == "running"

    def best(self, generation: int) -> Champion | None:
        """The best of the kept generation that is nearest to this one."""
        return self.champion

    def follow(self) -> None:
        """Keep up with the source from now on."""


class RunFeed(Feed):
    """A run, live or not."""

    def __init__(self, run: Run) -> None:
        super().__init__(None)
        self.run, self._next_curve = run, 0.0
        self._seen: dict[str, object] = {}
        self.refresh()

    def _changed(self, name: str, mark: object) -> bool:
        changed, self._seen[name] = self._seen.get(name, self) != mark, mark
        return changed

    def refresh(self) -> None:
        """Read whatever has changed."""
        run = self.run
        if self._changed("folder", run.path.stat().st_mtime_ns) or self.live:
            self.summary = run.summary()
        if self.summary["champion"] and self._changed("champion", self.summary["champion"]):
            self.champion = run.champion()
        if time.monotonic() >= self._next_curve and self._changed("curve", self.summary["generations"]):
            began = time.monotonic()
            self._read_curve()
            self._next_curve = began + (time.monotonic() - began) / CURVE_SHARE
        if self._changed("swarm", max(run.snapshots.glob("*.npz"), default=None)):
            generation, networks, species = run.swarm()
            self.swarm = Swarm(generation, join(networks), species) if networks else None

    def _read_curve(self) -> None:
        rows = self.run.query(
            "SELECT max(generation), avg(best), avg(mean), avg(stdev), avg(validation) FROM generations"
            " GROUP BY generation / ? ORDER BY 1",
            [self.summary["generations"] // CURVE_POINTS + 1],
        )
        bests = self.run.query("SELECT generation, champion FROM bests ORDER BY 1")
        self.kept, self.crowned = [row[0] for row in bests], [row[0] for row in bests if row[1]]
        self.curve = np.array(rows, np.float64).reshape(-1, 5)

    def best(self, generation: int) -> Champion | None:
        if self.champion is None:
            return None
        kept = self.run.kept_champion_files().get(generation)
        return Champion.load(kept) if kept else Champion.from_best(self.run.best(generation), self.champion.info)

    def follow(self) -> None:
        def poll() -> None:
            while True:
                time.sleep(POLL_SECONDS)
                with suppress(EvolveError, OSError):  # the folder was moved or is being repaired: keep what we have
                    self.refresh()

        threading.Thread(target=poll, daemon=True).start()
