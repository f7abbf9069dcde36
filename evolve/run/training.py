"""Starting and resuming runs. A new run is a folder with a config, which is then resumed."""

import os
import sqlite3
import time as clock
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.errors import EvolveError, InputError
from evolve.network.form import Networks
from evolve.run.files import PARTIAL, log, write_text
from evolve.run.folder import HOME, Run
from evolve.run.history import HistoryWriter
from evolve.run.interrupts import Interrupted, Interrupts
from evolve.run.keeper import Keeper
from evolve.run.manager import Manager, warm_up
from evolve.run.players import load
from evolve.run.recovery import revive, salvage
from evolve.run.setup import compose, open_setup, target_layers
from evolve.run.snapshot import pack_networks, write_archive

Place = str | os.PathLike[str]
Progress = Callable[[dict[str, Any]], None]

MAX_WORKERS = 1024


def create(
    target: Place,
    run: Place | None = None,
    *,
    algorithm: str | None = None,
    seed: int | None = None,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    start: Place | None = None,
) -> Run:
    """Check every setting and make the run's folder, but train nothing. The arguments are those of `train`."""
    flags = {key: value for key, value in {"algorithm": algorithm, "seed": seed}.items() if value is not None}
    table = compose(target_layers(os.fspath(target)), {**(settings or {}), **flags}, generations, time)
    setup = open_setup(table, Crew())
    networks: Networks | None = load(start).network if start is not None else None
    setup.check(networks)
    with _writing(Path(run or HOME)):
        folder = _claim_folder(run, Path(os.fspath(target).rpartition(".py:")[0] or target).stem)
        with folder.locked():
            _refuse_used(folder)
            folder.start_file.unlink(missing_ok=True)
            if networks is not None:
                write_archive(folder.start_file, {}, pack_networks([networks.single(i) for i in range(networks.size)]))
            write_text(folder.config_file, setup.config.toml())
    return folder


def _claim_folder(path: Place | None, name: str) -> Run:
    if path is not None:
        _refuse_used(run := Run(path))
        run.path.mkdir(parents=True, exist_ok=True)
        return run
    stem = "".join(letter if letter.isalnum() else "-" for letter in name) + clock.strftime("-%Y%m%d-%H%M%S")
    HOME.mkdir(exist_ok=True)
    for attempt in count(1):
        with suppress(FileExistsError):
            (folder := HOME / (stem if attempt == 1 else f"{stem}-{attempt}")).mkdir()
            break
    return Run(folder)


def _refuse_used(run: Run) -> None:
    if run.exists():
        raise InputError(f'{run.path} holds a run already. To go on with it: evolve resume "{run.path}"')
    leftovers = {run.lock_file, run.start_file}  # of a start that was killed before it wrote its config
    if run.path.is_file() or any(path not in leftovers and path.suffix != PARTIAL for path in run.path.glob("*")):
        raise InputError(f"{run.path} is in use. A new run needs a new or empty folder.")


def train(
    target: Place,
    run: Place | None = None,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
    **choices: Any,
) -> Run:
    """Train on `target` in the new folder `run`, by default one under `checkpoints/`, until a stop rule holds.

    `choices` are `algorithm`, `seed`, `generations`, `time`, `settings` (config keys, dotted or nested) and `start`
    (a champion to put in generation 0). `progress` gets the run's summary a few times a second.
    """
    _check_workers(workers)
    return resume(create(target, run, **choices), workers=workers, progress=progress)


def resume(
    run: Place | None = None,
    *,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Go on with a run, by default the newest. `generations` is a total, and `time` is a new budget.

    On Ctrl-C or SIGTERM the run is saved, and then the signal takes its usual course.
    """
    _check_workers(workers)
    folder, interrupts = Run.find(run), Interrupts()
    with _writing(folder.path), folder.locked(), interrupts.listening(folder.stop_file), ExitStack() as stack:
        crew = Crew(stack.enter_context(closing(Threads(workers))), interrupts.check)
        saved = salvage(folder)
        setup = open_setup(compose([saved.table], settings or {}, generations, time), crew)
        stack.enter_context(setup.arena)
        rebuild = revive(folder, setup, saved)
        write_text(folder.config_file, setup.config.toml())
        image = saved.snapshot.arrays["history"].tobytes() if saved.snapshot else None
        history = stack.enter_context(closing(HistoryWriter(folder.history_file, image)))
        waking = folder.recorded_summary() | {"state": "running", "stop_reason": None, "started": clock.time()}
        history.flush(waking)
        try:
            interrupts.await_work(lambda: warm_up(setup), _say_compiling)
            manager, published = rebuild()
        except Interrupted:
            history.flush(
                waking | {"state": "stopped", "stop_reason": "interrupted", "interrupted_by": interrupts.cause}
            )
        else:
            if time is not None:
                manager.counters.budget_start = manager.counters.seconds
            _run(
                manager,
                Keeper(folder, manager, history, published, waking["started"]),
                interrupts,
                progress or (lambda summary: None),
            )
    interrupts.pass_on()
    return folder


def _run(manager: Manager, keeper: Keeper, interrupts: Interrupts, progress: Progress) -> None:
    progress(keeper.snapshot())
    manager.start_clock()
    try:
        while not (reason := manager.stop_reason()):
            manager.advance(keeper.history)
            if summary := keeper.tend():
                progress(summary)
            interrupts.check()
    except Interrupted:
        reason, keeper.interrupted_by = "interrupted", interrupts.cause
    except (OSError, sqlite3.Error):
        with suppress(OSError, sqlite3.Error):
            keeper.flush("error")
        raise
    except BaseException:
        if manager.algorithm.generation == manager.counters.generations:  # else breeding itself failed half way
            keeper.snapshot("error")
        raise
    progress(keeper.snapshot(reason))


def _say_compiling() -> None:
    log.info("Compiling. This takes up to half a minute the first time, and is kept for later runs.")


def _check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}.")


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise EvolveError(
            f"Cannot write to {folder}: {getattr(error, 'strerror', None) or error}. "
            "Free some space or make it writable. Whatever was saved there is intact, and will resume."
        ) from None
