"""Keeping a live run's folder up to date."""

import time
from dataclasses import asdict
from typing import Any

import numpy as np

from evolve.compiled.jit import environment
from evolve.run.champion import Champion
from evolve.run.folder import Run
from evolve.run.history import HistoryWriter
from evolve.run.manager import Manager
from evolve.run.snapshot import as_array, pack_networks, write_snapshot

FLUSH_SECONDS = 0.25
SWARM, SWARM_PARAMETERS = 300, 500_000


class Keeper:
    """Writes the history and the champion a few times a second, and snapshots less often."""

    def __init__(
        self, run: Run, manager: Manager, history: HistoryWriter, published: Champion | None, started: float
    ) -> None:
        self.run, self.manager, self.history = run, manager, history
        self.published = published
        """The champion in the file. After a crash it may be from a later generation than the manager has reached."""
        self.started = started
        self.interrupted_by: str | None = None
        self.error: str | None = None
        self._began = self._snapshot_at = self._flushed_at = time.monotonic()

    def best_champion(self) -> Champion | None:
        champions = [champion for champion in (self.published, self.manager.standing.champion) if champion]
        return max(champions, key=lambda champion: champion.rank, default=None)

    def summary(self, stop_reason: str | None = None) -> dict[str, Any]:
        config, counters, champion = self.manager.config, self.manager.counters, self.best_champion()
        return {
            **config.model_dump(include={"game", "algorithm", "seed", "population"}),
            **{
                key: getattr(counters, key)
                for key in ("generations", "evaluations", "steps", "seconds", "best", "mean")
            },
            "state": "stopped" if stop_reason else "running",
            "stop_reason": stop_reason,
            "interrupted_by": self.interrupted_by,
            "error": self.error,
            "champion": champion.figures() if champion else None,
            "steps_per_second": counters.steps / counters.seconds if counters.seconds else 0.0,
            "time_left": self.manager.time_left(),
            "stop": config.stop.model_dump(exclude_defaults=True),
            "species": self.manager.species_table(),
            "species_count": len(self.manager.algorithm.species()),
            "started": self.started,
        }

    def tend(self) -> dict[str, Any] | None:
        """Save whatever is due, and return the summary if anything was."""
        now = time.monotonic()
        age = max(1.0, self._snapshot_at - self._began)  # the first snapshots come quickly, for the viewer's swarm
        if now - self._snapshot_at >= min(age, self.manager.config.snapshot_seconds):
            return self.snapshot()
        return self.flush() if now - self._flushed_at >= FLUSH_SECONDS or self.published is None else None

    def flush(self, stop_reason: str | None = None) -> dict[str, Any]:
        champion = self.best_champion()
        if champion and champion is not self.published:
            champion.save(self.run.champion_file)
            self.published = champion
        summary = self.summary(stop_reason)
        self.history.flush(summary)
        self._flushed_at = time.monotonic()
        return summary

    def snapshot(self, stop_reason: str | None = None) -> dict[str, Any]:
        manager, standing, summary = self.manager, self.manager.standing, self.flush(stop_reason)
        notes = {
            "summary": summary,
            "config": manager.config.table(),
            "counters": asdict(manager.counters),
            "champion": standing.champion.to_json() if standing.champion else None,
            "standing": {"record": standing.record, "credit": standing.credit, "last_tried": standing.last_tried},
            "ports": [*manager.arena.inputs, *manager.arena.outputs],
            "rules": manager.arena.fingerprint,
            "environment": environment(),
        }
        groups = {"algorithm": manager.algorithm.state(), "marks": standing.marks._asdict(), "swarm": self._swarm()}
        arrays = {f"{group}.{name}": array for group, members in groups.items() for name, array in members.items()}
        arrays |= {"history": as_array(self.history.image()), "scaling": manager.algorithm.problem.scaling}
        write_snapshot(self.run.snapshots, manager.counters.generations, notes, arrays)
        self._snapshot_at = time.monotonic()
        return summary

    def _swarm(self) -> dict[str, Any]:
        networks = self.manager.algorithm.ask()
        count = max(1, min(SWARM, networks.size, SWARM_PARAMETERS * networks.size // len(networks.parameters)))
        chosen = np.arange(count) * networks.size // count
        species = self.manager.algorithm.membership()[chosen]
        return pack_networks([networks.single(index) for index in chosen.tolist()]) | {"species": species}
