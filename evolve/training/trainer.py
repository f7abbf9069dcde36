"""Training a run in its folder: taking it up from its snapshot, under any changes, and saving it as it goes."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from evolve.backends.hardware import Hardware
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.config.plan import RunPlan
from evolve.config.toml_files import read_config
from evolve.errors import EvolveError, InputError, log
from evolve.files import write_text, writing
from evolve.storage.history_writer import HistoryWriter
from evolve.storage.run import Run
from evolve.storage.salvage import Salvage, salvage
from evolve.storage.study import Change
from evolve.storage.summary import Summary
from evolve.targets import trust
from evolve.targets.target import Target
from evolve.targets.trust_gate import stored_layer
from evolve.training.changes import find_changes
from evolve.training.checkpointer import Checkpointer
from evolve.training.interrupts import Interrupted, Interrupts
from evolve.training.recovery import revive
from evolve.training.remote import check_hardware, shipment_for
from evolve.training.warming import warm_up

Progress = Callable[[Summary], None]


NO_CHANGE = Change(generations=None, time=None, settings={}, game=None)


def train_run(run: Run, change: Change, hardware: Hardware, progress: Progress | None = None) -> Run:
    """Train until a stop rule holds. After a signal the run is saved, and then the signal takes its usual course."""
    interrupts = Interrupts()
    train_until_stopped(run, change, hardware, interrupts, progress)
    interrupts.pass_on()
    return run


def train_until_stopped(
    run: Run, change: Change, hardware: Hardware, interrupts: Interrupts, progress: Progress | None
) -> None:
    """Train until a stop rule holds or a stop is asked for. A signal is left in `interrupts`.

    `progress` is first called once `change` has been saved in a snapshot.
    """
    with writing(run.path), run.locked(), interrupts.listening(run.stop_file), ExitStack() as stack:
        threads = stack.enter_context(closing(Threads(hardware.workers)))
        saved = salvage(run)
        plan = _changed_plan(run, saved, change, ExecutionContext(threads, interrupts.check))
        stack.enter_context(plan.arena)
        check_hardware(hardware, plan)
        plan.note_idle(change["settings"])
        checkpointer = _take_up(run, plan, hardware, saved, interrupts, stack)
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
        plan = _changed_plan(run, saved, change, ExecutionContext())
        with plan.arena:
            check_hardware(hardware, plan)
            plan.check()
            if saved.snapshot:
                find_changes(saved.snapshot.notes, plan)


def _changed_plan(run: Run, saved: Salvage, change: Change, context: ExecutionContext) -> RunPlan:
    settings = change["settings"]
    stored = stored_layer(saved.table, run.config_file, change["game"], remember=True, overridden=settings)
    plan = Target((stored,)).plan(settings, context, generations=change["generations"], time=change["time"])
    if "assets" in settings:
        trust.allow_assets(plan.config.game, plan.config.assets)
    return plan


def _take_up(
    run: Run, plan: RunPlan, hardware: Hardware, saved: Salvage, interrupts: Interrupts, stack: ExitStack
) -> Checkpointer | None:
    """Accept the settings, compile, and rebuild the run's state. None if a stop comes first."""

    def get_ready() -> None:
        plan.arena.try_out()
        warm_up(plan)

    rebuild = revive(run, plan, saved)
    _write_config(run, plan)
    image = saved.snapshot.history() if saved.snapshot else None
    history = stack.enter_context(closing(HistoryWriter(run.history_file, image)))
    started = time.time()
    summary = run.recorded_summary()
    summary.update({"state": "running", "stop_reason": None, "error": None, "started": started})
    summary.update({"trainer_generations": 0, "generation_seconds": 0.0, "generation_share": 0.0})
    if saved.champion:  # after a crash it may be newer than the snapshot
        summary["champion"] = saved.champion.figures()
    history.flush(summary)
    try:
        stack.enter_context(hardware.engaged(plan.arena, shipment_for(plan)))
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


def _write_config(run: Run, plan: RunPlan) -> None:
    """A config that says the same already is left as it is, with any comments that the user has added."""
    with suppress(InputError):
        if read_config(run.config_file) == plan.config.table():
            return
    write_text(run.config_file, plan.config.toml())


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
