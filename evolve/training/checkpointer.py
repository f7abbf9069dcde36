"""Keeping a live run's folder up to date."""

import os
import time
from dataclasses import asdict

import numpy as np

from evolve.compiled.jit import environment
from evolve.files import moved_error
from evolve.storage.champion import Champion
from evolve.storage.history_writer import HistoryWriter
from evolve.storage.run import Run
from evolve.storage.snapshot import Arrays, Notes, as_array, pack_networks, write_snapshot
from evolve.storage.summary import Summary
from evolve.training.manager import PopulationManager

FLUSH_SECONDS = 0.25
SWARM_GENOMES = 300
SWARM_PARAMETERS = 500_000


class Checkpointer:
    """Writes the history and the champion a few times a second, and snapshots less often."""

    def __init__(self, run: Run, manager: PopulationManager, history: HistoryWriter, started: float) -> None:
        self.run = run
        self.manager = manager
        self.history = history
        self.interrupted_by: str | None = None
        self.error: str | None = None
        self._started = started
        self._first_generation = manager.counters.generations
        self._folder = run.path.stat()
        self._kept_champions = list(run.kept_champion_files())
        self._published: Champion | None = None
        self._began = time.monotonic()
        self._snapshot_at = self._began
        self._flushed_at = self._began

    def summary(self, stop_reason: str | None = None, is_mid_generation: bool = False) -> Summary:
        manager = self.manager
        config = manager.config
        counters = manager.counters
        champion = manager.champion
        reigning = champion.info.generation if champion else None
        unfinished_seconds = manager.seconds_in_generation() if is_mid_generation else 0.0
        time_left = manager.stop_rules.time_left(counters)
        return Summary(
            game=config.game,
            algorithm=config.algorithm,
            seed=config.seed,
            population=config.population,
            state="stopped" if stop_reason else "running",
            stop_reason=stop_reason,
            interrupted_by=self.interrupted_by,
            error=self.error,
            notes=list(counters.notes.values()),
            generations=counters.generations,
            trainer_generations=counters.generations - self._first_generation,
            generation_seconds=unfinished_seconds,
            generation_share=manager.arena.context.share_done if is_mid_generation else 0.0,
            evaluations=counters.evaluations,
            steps=counters.steps,
            validation_steps=manager.validation.steps if counters.steps else 0,
            seconds=counters.seconds + unfinished_seconds,
            steps_per_second=counters.steps / counters.seconds if counters.seconds else 0.0,
            time_left=None if time_left is None else max(0.0, time_left - unfinished_seconds),
            best=counters.best,
            mean=counters.mean,
            champion=champion.figures() if champion else None,
            kept_champions=[kept for kept in self._kept_champions if kept != reigning],
            species=manager.species_table(),
            species_count=len(manager.algorithm.species()),
            stop=config.stop.model_dump(exclude_defaults=True),
            started=self._started,
        )

    def after_generation(self) -> Summary | None:
        """Save whatever is due, and return the summary if anything was."""
        now = time.monotonic()
        age = max(1.0, self._snapshot_at - self._began)  # the first snapshots come quickly, for the viewer's swarm
        if now - self._snapshot_at >= min(age, self.manager.config.snapshot_seconds):
            return self.snapshot()
        has_first_champion = self._published is None and self.manager.champion is not None
        return self.flush() if now - self._flushed_at >= FLUSH_SECONDS or has_first_champion else None

    def during_generation(self) -> Summary | None:
        """Keep the summary moving through a long generation, and return it if it was written."""
        if min(time.monotonic() - self._flushed_at, self.manager.seconds_in_generation()) < FLUSH_SECONDS:
            return None
        return self.flush(is_mid_generation=True)

    def flush(self, stop_reason: str | None = None, is_mid_generation: bool = False) -> Summary:
        """Write the champion, the history and the summary."""
        if not (self.run.path.is_dir() and os.path.samestat(self.run.path.stat(), self._folder)):
            raise moved_error(self.run.path)
        champion = self.manager.champion
        if champion and champion is not self._published:
            champion.save(self.run.champion_file)
            self._published = champion
        summary = self.summary(stop_reason, is_mid_generation)
        self.history.flush(summary)
        self._flushed_at = time.monotonic()
        return summary

    def snapshot(self, stop_reason: str | None = None) -> Summary:
        """Flush, and then write the run's whole state."""
        summary = self.flush(stop_reason)
        manager = self.manager
        validation = manager.validation
        notes = Notes(
            summary=dict(summary),
            config=manager.config.table(),
            counters=asdict(manager.counters),
            champion=validation.champion.to_json() if validation.champion else None,
            validation=validation.counters(),
            ports=[list(port) for port in (*manager.arena.inputs, *manager.arena.outputs)],
            rules=manager.arena.fingerprint,
            environment=environment(),
        )
        groups = {
            "algorithm": manager.algorithm.state(),
            "results": validation.results._asdict(),
            "swarm": self._swarm(),
        }
        arrays = {f"{group}.{name}": array for group, members in groups.items() for name, array in members.items()}
        arrays["history"] = as_array(self.history.image())
        arrays["scaling"] = manager.algorithm.problem.scaling
        write_snapshot(self.run.snapshots, manager.counters.generations, notes, arrays)
        self._snapshot_at = time.monotonic()
        return summary

    def _swarm(self) -> Arrays:
        """A sample of the population, for the viewer."""
        networks = self.manager.algorithm.ask()
        affordable = SWARM_PARAMETERS * networks.size // len(networks.parameters)
        count = max(1, min(SWARM_GENOMES, networks.size, affordable))
        chosen = np.arange(count) * networks.size // count
        species = self.manager.algorithm.membership()[chosen]
        return pack_networks([networks.single(index) for index in chosen.tolist()]) | {"species": species}
