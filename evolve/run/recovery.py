"""Bringing a run back from its folder, whatever state that is in."""

from collections.abc import Callable
from typing import NamedTuple

from evolve.errors import DamagedError, log
from evolve.network.form import SCALING, Networks, join
from evolve.run.champion import Champion, Pedigree
from evolve.run.changes import Changes, find_changes
from evolve.run.files import PARTIAL, set_aside
from evolve.run.folder import Run
from evolve.run.history import reading
from evolve.run.judge import Marks, Standing
from evolve.run.manager import Counters, Manager
from evolve.run.presets import read_config
from evolve.run.setup import Setup
from evolve.run.snapshot import Snapshot, read_snapshot, snapshot_paths, unpack_networks
from evolve.run.tables import Table
from evolve.seeds import training_seeds


class Salvage(NamedTuple):
    """What can be used of a run folder."""

    table: Table
    snapshot: Snapshot | None
    champion: Champion | None


def salvage(run: Run) -> Salvage:
    """Read a run's files, and name and set aside those that are damaged."""
    table = read_config(run.config_file) if run.config_file.exists() else None
    snapshot = _newest_snapshot(run)
    if table is None:
        if snapshot is None:
            raise DamagedError(f"{run.path} has no config.toml, and no snapshot to rebuild it from.")
        log.warning("%s is missing. Rebuilding it from the last snapshot.", run.config_file)
        table = snapshot.notes["config"]
    champion = None
    try:
        champion = Champion.load(run.champion_file) if run.champion_file.exists() else None
    except DamagedError as error:
        log.warning("%s", error)
        set_aside(run.champion_file)
    _check_history(run, expected=snapshot is not None)
    if champion is None and snapshot and snapshot.notes["champion"]:
        log.warning("Rebuilding %s from the last snapshot.", run.champion_file.name)
    for leftover in run.path.glob(f"**/*{PARTIAL}"):
        leftover.unlink()
    return Salvage(table, snapshot, champion)


def _newest_snapshot(run: Run) -> Snapshot | None:
    for place, path in enumerate(paths := snapshot_paths(run.snapshots)):
        try:
            return read_snapshot(path)
        except DamagedError as error:
            log.warning("%s Going back to %s.", error, "the one before it" if paths[place + 1 :] else "generation 0")
            set_aside(path)
    return None


def _check_history(run: Run, expected: bool) -> None:
    """The history is always rewritten from the snapshot. This only clears the way, and says what was wrong."""
    try:
        with reading(run.history_file) as database:
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise DamagedError(f"{run.history_file} is damaged ({verdict.splitlines()[-1]}).")
    except DamagedError as error:
        if expected or run.history_file.exists():
            log.warning("%s Rebuilding it from the last snapshot.", error)
        if run.history_file.exists():
            set_aside(run.history_file)
        for ending in "wal", "shm":
            run.history_file.with_name(f"{run.history_file.name}-{ending}").unlink(missing_ok=True)


def read_start(run: Run) -> Networks | None:
    """The networks that `--from` gave the run, if any."""
    return join(unpack_networks(read_snapshot(run.start_file).arrays)) if run.start_file.exists() else None


def revive(run: Run, setup: Setup, saved: Salvage) -> Callable[[], tuple[Manager, Champion | None]]:
    """Check that the run can take its settings, and return the work that rebuilds its manager.

    That work also returns the champion in the run's file, if it is still comparable with the manager's.
    """
    snapshot = saved.snapshot
    start = read_start(run) if snapshot is None else None
    setup.check(start)
    changes = find_changes(snapshot.notes, setup) if snapshot else Changes()

    def rebuild() -> tuple[Manager, Champion | None]:
        manager = _restored(setup, snapshot) if snapshot else fresh_manager(setup, start)
        counters = manager.counters
        counters.event = "; ".join(filter(None, [counters.event, changes.event])) or None
        if not (changes.event or (saved.champion and _scored_otherwise(saved.champion, manager))):
            return manager, saved.champion
        # The run now takes another path, so a champion from the lost generations would not be found again.
        holder = manager.standing.champion
        if changes.rescore:
            log.warning("Scores are no longer comparable with earlier ones, so the champion is scored again.")
            manager.standing = Standing()
            manager.algorithm.forget_records()
            counters.best = counters.mean = counters.worst = None
            counters.improved = counters.generations
        for champion in filter(None, [holder if changes.rescore else None, saved.champion]):
            manager.standing = manager.judge.rescore(manager.standing, champion)
        return manager, None

    return rebuild


def _scored_otherwise(champion: Champion, manager: Manager) -> bool:
    terms = "game", "options", "validation_episodes"
    return any(getattr(champion.pedigree, term) != getattr(manager.config, term) for term in terms)


def fresh_manager(setup: Setup, start: Networks | None) -> Manager:
    """A manager at generation 0."""
    algorithm = setup.algorithm(setup.first_scaling() if start is None else start.scaling)
    algorithm.begin(start)
    manager = Manager(setup, algorithm, Counters(), Standing())
    if start is not None:
        seeds = training_seeds(setup.config.seed, 0, setup.config.episodes).tolist()
        manager.standing = manager.judge.rescore(Standing(), Champion(start.single(0), Pedigree(genome=0, seeds=seeds)))
    return manager


def _restored(setup: Setup, snapshot: Snapshot) -> Manager:
    notes = snapshot.notes
    try:
        counters = Counters(**notes["counters"])
        algorithm = setup.algorithm(snapshot.arrays["scaling"].astype(SCALING).reshape(len(notes["ports"])))
        algorithm.generation = counters.generations
        algorithm.restore(snapshot.group("algorithm"))
        champion = Champion.from_json(notes["champion"], snapshot.path) if notes["champion"] else None
        if champion:  # the game's file may have moved
            champion.pedigree = champion.pedigree.model_copy(update={"game": setup.config.game})
        standing = Standing(champion, Marks(**snapshot.group("marks")), **notes["standing"])
    except (KeyError, TypeError, ValueError) as error:
        raise DamagedError(
            f"{snapshot.path} cannot be used: {error}. Delete it to go back to the one before."
        ) from None
    return Manager(setup, algorithm, counters, standing)
