"""What the watch screen knows of a run. A thread keeps it fresh, so that reading files never costs a frame."""

import threading
import time
from contextlib import suppress

from evolve.errors import EvolveError
from evolve.storage.champion import Champion
from evolve.storage.reader import Curve, RunReader, Swarm
from evolve.storage.summary import ChampionFigures, Summary

POLL_SECONDS = 0.25
CURVE_POINTS = 400
CURVE_SHARE = 0.02
"""The largest share of the time that may go into reading a long history."""


class Feed:
    """A lone champion, which has no run and never changes."""

    def __init__(self, champion: Champion | None) -> None:
        self.champion = champion
        self.summary: Summary | None = None
        self.curve = Curve.from_rows([])
        self.saved: list[int] = []
        """The generations whose best network can be shown."""
        self.crowned: list[int] = []
        """Those of them whose best network became the champion."""
        self.swarm: Swarm | None = None

    @property
    def live(self) -> bool:
        """Whether a trainer is at work."""
        return self.summary is not None and self.summary["state"] == "running"

    def best(self, generation: int) -> Champion | None:
        """The saved best network that is nearest to this generation."""
        return self.champion

    def follow(self) -> None:
        """Keep up with the source from now on."""


class RunFeed(Feed):
    """A run, live or not."""

    def __init__(self, reader: RunReader) -> None:
        super().__init__(None)
        self._reader = reader
        self._champion_figures: ChampionFigures | None = None
        """What the summary said of the champion when that was last read."""
        self._curve_generations: int | None = None
        """How many generations the run had when its curve was last read."""
        self._next_curve_time = 0.0
        self.refresh()

    def refresh(self) -> None:
        """Read whatever has changed."""
        summary = self._reader.summary()
        self.summary = summary
        if summary["champion"] and summary["champion"] != self._champion_figures:
            self._champion_figures = summary["champion"]
            self.champion = self._reader.champion()
        if summary["generations"] != self._curve_generations and time.monotonic() >= self._next_curve_time:
            self._curve_generations = summary["generations"]
            self._read_history()
        self.swarm = self._reader.swarm()

    def _read_history(self) -> None:
        began = time.monotonic()
        curve = self._reader.curve(CURVE_POINTS)
        bests = self._reader.saved_bests()
        self.saved = [best.generation for best in bests]
        self.crowned = [best.generation for best in bests if best.is_champion]
        self.curve = curve  # It comes last, since a new curve makes the timeline draw all three again.
        self._next_curve_time = began + (time.monotonic() - began) / CURVE_SHARE

    def best(self, generation: int) -> Champion | None:
        return self._reader.best(generation) if self.champion else None

    def follow(self) -> None:
        threading.Thread(target=self._poll, daemon=True).start()

    def _poll(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            with suppress(EvolveError, OSError):  # The folder was moved or is being repaired, so keep what we have.
                self.refresh()
