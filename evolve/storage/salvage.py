"""Finding what can be used in a run's folder, whatever state that is in. The caller holds the run's lock."""

from typing import NamedTuple

import tomli_w

from evolve.config.tables import Table
from evolve.config.toml_files import read_config
from evolve.errors import DamagedError, InputError, log
from evolve.files import PARTIAL, partial_path, read_text, set_aside
from evolve.network.networks import Networks, join
from evolve.storage.champion import Champion
from evolve.storage.folder import Folder
from evolve.storage.history import reading, reading_image, was_cut_off
from evolve.storage.run import Run
from evolve.storage.snapshot import Snapshot, read_archive, read_snapshot, unpack_networks


class Salvage(NamedTuple):
    """What can be used of a run folder."""

    table: Table
    snapshot: Snapshot | None
    champion: Champion | None
    """The one in the champion's file. After a crash it may be newer than the snapshot."""


def salvage(run: Run) -> Salvage:
    """Read a run's files, and name and set aside those that are damaged."""
    snapshot = _newest_snapshot(run)
    table = _settings(run, snapshot)
    champion = _champion(run, snapshot)
    _check_history(run, is_expected=snapshot is not None)
    leftovers = [*run.snapshots.glob(f"*{PARTIAL}"), *run.kept_champions.glob(f"*{PARTIAL}")]
    for leftover in [*leftovers, *map(partial_path, run.own_paths())]:
        leftover.unlink(missing_ok=True)
    return Salvage(table, snapshot, champion)


def _newest_snapshot(run: Run) -> Snapshot | None:
    paths = run.snapshot_files()
    for path in paths:
        try:
            snapshot = read_snapshot(path)
            with reading_image(snapshot.history(), f"The history in {path}"):
                return snapshot
        except DamagedError as error:
            log.warning("%s Going back to %s.", error, "generation 0" if path == paths[-1] else "the one before it")
            set_aside(path)
    return None


def _settings(run: Run, snapshot: Snapshot | None) -> Table:
    """The config's settings. A config that was cut short or wiped is rebuilt, but a mistake in an edit is reported."""
    if snapshot is None:
        if not run.config_file.exists():
            raise DamagedError(f"{run.path} has no config.toml, and no snapshot to rebuild it from.")
        return read_config(run.config_file)
    saved = snapshot.notes["config"]
    if not run.config_file.exists():
        log.warning("%s is missing. Rebuilding it from the last snapshot.", run.config_file)
        return saved
    text = read_text(run.config_file)
    if _is_wrecked(text, tomli_w.dumps(saved)):
        log.warning("%s is damaged. Rebuilding it from the last snapshot.", run.config_file)
        set_aside(run.config_file)
        return saved
    try:
        return read_config(run.config_file)
    except InputError as error:
        raise InputError(f"{error} Mend it, or delete it to rebuild it from the last snapshot.") from None


def _is_wrecked(text: str, saved: str) -> bool:
    """Whether a config is blank, is not text, or stops in the middle of what was saved."""
    is_binary = "\0" in text or ("\ufffd" in text and "game" not in text)
    return is_binary or (saved.startswith(text.strip()) and saved.strip() != text.strip())


def _champion(run: Run, snapshot: Snapshot | None) -> Champion | None:
    if run.champion_file.exists():
        try:
            return Champion.load(run.champion_file)
        except DamagedError as error:
            log.warning("%s", error)
            set_aside(run.champion_file)
    if snapshot and snapshot.notes["champion"]:
        log.warning("Rebuilding %s from the last snapshot.", run.champion_file.name)
    return None


def _check_history(run: Run, is_expected: bool) -> None:
    """The history is always rewritten from the snapshot. This only keeps a damaged one, and says what was wrong."""
    if was_cut_off(run.history_file):
        return
    try:
        with reading(run.history_file) as database:
            verdict = database.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise DamagedError(f"{run.history_file} is damaged ({verdict.splitlines()[-1]}).")
    except DamagedError as error:
        if is_expected or run.history_file.exists():
            log.warning("%s Rebuilding it from the last snapshot.", error)
        if run.history_file.exists():
            set_aside(run.history_file)


def read_start(folder: Folder) -> Networks | None:
    """The networks that `--from` gave a run or a search, if any."""
    if not folder.start_file.exists():
        return None
    _, arrays = read_archive(folder.start_file)
    return join(unpack_networks(arrays))
