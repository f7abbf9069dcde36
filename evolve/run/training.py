"""Starting and resuming runs. A new run is a folder with a config, which is then resumed."""

import sqlite3
import time as clock
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any

from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.errors import EvolveError, InputError, log
from evolve.run import trust
from evolve.run.changes import find_changes
from evolve.run.checking import first_trial
from evolve.run.checkpointer import Checkpointer
from evolve.run.creation import create
from evolve.run.files import Place, write_text, writing
from evolve.run.gate import stored_layer
from evolve.run.hardware import Hardware
from evolve.run.history_writer import HistoryWriter
from evolve.run.interrupts import Interrupted, Interrupts
from evolve.run.presets import read_config
from evolve.run.recovery import revive
from evolve.run.run import Run
from evolve.run.salvage import Salvage, salvage
from evolve.run.setup import Setup, compose, note_idle, open_setup
from evolve.run.study import Change
from evolve.run.summary import Summary
from evolve.run.tables import flatten, merge
from evolve.run.warming import warm_up

Progress = Callable[[Summary], None]


def train(
    target: Place,
    run: Place | None = None,
    *,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
    **choices: Any,
) -> Run:
    """Train on `target` in the new folder `run`, by default one under `checkpoints/`, until a stop rule holds.

    `choices` are `algorithm`, `seed`, `generations`, `time`, `settings` (config keys, dotted or nested),
    `neat_config` (a neat-python config), `start` (networks for generation 0) and `game` (in place of a config's).
    `progress` gets the run's summary a few times a second. `device` is "cpu" or "cuda", and `cluster` is a Dask
    scheduler's address, a `distributed.Client` or "local".
    """
    hardware = Hardware(workers, device, cluster)
    return resume(create(target, run, hardware, **choices), progress=progress, **hardware._asdict())


def resume(
    run: Place | None = None,
    *,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
) -> Run:
    """Go on with a run, by default the newest. `generations` is a total, and `time` is a new budget.

    `game` names the run's own Python file, if that has moved or this user has not trained from it.
    On Ctrl-C or SIGTERM the run is saved, and then the signal takes its usual course.
    """
    folder = Run.find(run)
    interrupts = Interrupts()
    change = Change(generations=generations, time=time, settings=dict(settings or {}), game=game)
    carry_on(folder, Hardware(workers, device, cluster), interrupts, change, progress)
    interrupts.pass_on()
    return folder


def carry_on(run: Run, hardware: Hardware, interrupts: Interrupts, change: Change, progress: Progress | None) -> None:
    """Train until a stop rule holds or a stop is asked for. A signal is left in `interrupts`.

    `progress` is first called once `change` has been saved in a snapshot.
    """
    with writing(run.path), run.locked(), interrupts.listening(run.stop_file), ExitStack() as stack:
        threads = stack.enter_context(closing(Threads(hardware.workers)))
        saved = salvage(run)
        setup = _changed_setup(run, saved, change, Crew(threads, interrupts.check))
        stack.enter_context(setup.arena)
        hardware.check(setup)
        note_idle(change["settings"], setup)
        checkpointer = _wake(run, setup, hardware, saved, interrupts, stack)
        if checkpointer is None:
            return
        counters = checkpointer.manager.counters
        if change["time"] is not None:
            counters.budget_start = counters.seconds
        _train(checkpointer, interrupts, progress or (lambda summary: None))


def check_change(run: Run, hardware: Hardware, change: Change) -> None:
    """Refuse a change that a run could not take, without making it."""
    with writing(run.path), run.locked():
        saved = salvage(run)
        setup = _changed_setup(run, saved, change, Crew())
        with setup.arena:
            hardware.check(setup)
            setup.check()
            if saved.snapshot:
                find_changes(saved.snapshot.notes, setup)


def _changed_setup(run: Run, saved: Salvage, change: Change, crew: Crew) -> Setup:
    settings = change["settings"]
    stored = stored_layer(saved.table, run.config_file, change["game"], remember=True, overridden=settings)
    setup = open_setup(compose([stored], settings, change["generations"], change["time"]), crew)
    if "assets" in flatten(merge({}, settings)):
        trust.allow_assets(setup.config.game, setup.config.assets)
    return setup


def _wake(
    run: Run, setup: Setup, hardware: Hardware, saved: Salvage, interrupts: Interrupts, stack: ExitStack
) -> Checkpointer | None:
    """Accept the settings, compile, and rebuild the run's state. None if a stop comes first."""

    def get_ready() -> None:
        first_trial(setup)
        warm_up(setup)

    rebuild = revive(run, setup, saved)
    _write_config(run, setup)
    image = saved.snapshot.history() if saved.snapshot else None
    history = stack.enter_context(closing(HistoryWriter(run.history_file, image)))
    started = clock.time()
    summary = run.recorded_summary()
    summary.update({"state": "running", "stop_reason": None, "error": None, "started": started})
    summary.update({"trainer_generations": 0, "generation_seconds": 0.0, "generation_share": 0.0})
    if saved.champion:  # after a crash it may be newer than the snapshot
        summary["champion"] = saved.champion.figures()
    history.flush(summary)
    try:
        stack.enter_context(hardware.engaged(setup))
        interrupts.await_work(get_ready)
        manager = rebuild()
    except Interrupted:
        summary.update({"state": "stopped", "stop_reason": "interrupted", "interrupted_by": interrupts.cause})
        history.flush(summary)
        return None
    except EvolveError as error:
        summary.update({"state": "stopped", "stop_reason": "error", "error": str(error)})
        history.flush(summary)
        raise
    return Checkpointer(run, manager, history, started)


def _write_config(run: Run, setup: Setup) -> None:
    """A config that says the same already is left as it is, with any comments that the user has added."""
    with suppress(InputError):
        if read_config(run.config_file) == setup.config.table():
            return
    write_text(run.config_file, setup.config.toml())


def _train(checkpointer: Checkpointer, interrupts: Interrupts, progress: Progress) -> None:
    manager = checkpointer.manager

    def report(summary: Summary | None) -> None:
        if summary:
            progress(summary)

    progress(checkpointer.snapshot())
    try:
        reason = manager.train(
            checkpointer.history,
            after_generation=lambda: report(checkpointer.after_generation()),
            during_generation=lambda: report(checkpointer.during_generation()),
        )
    except Interrupted:
        reason = "interrupted"
        checkpointer.interrupted_by = interrupts.cause
    except (OSError, sqlite3.Error) as error:
        checkpointer.error = str(error)
        with suppress(OSError, sqlite3.Error):
            checkpointer.flush("error")
        raise
    except BaseException as error:
        checkpointer.error = str(error) or repr(error)
        if manager.algorithm.generation == manager.counters.generations:  # else breeding itself failed half way
            checkpointer.snapshot("error")
        raise
    if reason == "fitness" and manager.counters.generations == 1:
        log.warning(
            "The first generation already meets the fitness threshold. Was it copied from another game's config?"
        )
    progress(checkpointer.snapshot(reason))
