"""Starting and resuming runs. A new run is a folder with a config, which is then resumed."""

import sqlite3
import time as clock
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any

from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.errors import EvolveError, log
from evolve.run.checking import first_trial
from evolve.run.creation import create
from evolve.run.files import Place, write_text, writing
from evolve.run.folder import Run
from evolve.run.games import named_by_user
from evolve.run.hardware import Hardware
from evolve.run.history import HistoryWriter
from evolve.run.interrupts import Interrupted, Interrupts
from evolve.run.keeper import Keeper
from evolve.run.recovery import Salvage, revive, salvage
from evolve.run.setup import Setup, compose, note_idle, open_setup
from evolve.run.warming import warm_up

Progress = Callable[[dict[str, Any]], None]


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
    folder, interrupts = Run.find(run), Interrupts()
    carry_on(folder, Hardware(workers, device, cluster), interrupts, generations, time, settings, game, progress)
    interrupts.pass_on()
    return folder


def carry_on(
    run: Run,
    hardware: Hardware,
    interrupts: Interrupts,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    progress: Progress | None = None,
) -> None:
    """Train until a stop rule holds or a stop is asked for. A signal is left in `interrupts`."""
    with writing(run.path), run.locked(), interrupts.listening(run.stop_file), ExitStack() as stack:
        crew = Crew(stack.enter_context(closing(Threads(hardware.workers))), interrupts.check)
        saved = salvage(run)
        table = saved.table | ({"game": named_by_user(game, remember=True)} if game else {})
        setup = open_setup(compose([table], settings or {}, generations, time), crew)
        hardware.check(stack.enter_context(setup.arena))
        note_idle(settings, setup.config.algorithm)
        if keeper := _wake(run, setup, hardware, saved, interrupts, stack):
            counters = keeper.manager.counters
            counters.budget_start = counters.budget_start if time is None else counters.seconds
            _run(keeper, interrupts, progress or (lambda summary: None))


def _wake(
    run: Run, setup: Setup, hardware: Hardware, saved: Salvage, interrupts: Interrupts, stack: ExitStack
) -> Keeper | None:
    """Accept the settings, compile, and rebuild the run's state. None if a stop comes first."""

    def get_ready() -> None:
        first_trial(setup)
        warm_up(setup)

    rebuild = revive(run, setup, saved)
    write_text(run.config_file, setup.config.toml())
    image = saved.snapshot.arrays["history"].tobytes() if saved.snapshot else None
    history, started = stack.enter_context(closing(HistoryWriter(run.history_file, image))), clock.time()
    summary = run.recorded_summary() | {"state": "running", "stop_reason": None, "error": None, "started": started}
    if saved.champion:  # after a crash it may be newer than the snapshot
        summary["champion"] = saved.champion.figures()
    history.flush(summary)
    try:
        stack.enter_context(hardware.engaged(setup))
        interrupts.await_work(get_ready)
        manager, published = rebuild()
    except Interrupted:
        history.flush(summary | {"state": "stopped", "stop_reason": "interrupted", "interrupted_by": interrupts.cause})
        return None
    except EvolveError as error:
        history.flush(summary | {"state": "stopped", "stop_reason": "error", "error": str(error)})
        raise
    return Keeper(run, manager, history, published, started)


def _run(keeper: Keeper, interrupts: Interrupts, progress: Progress) -> None:
    manager = keeper.manager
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
    except (OSError, sqlite3.Error) as error:
        keeper.error = str(error)
        with suppress(OSError, sqlite3.Error):
            keeper.flush("error")
        raise
    except BaseException as error:
        keeper.error = str(error) or repr(error)
        if manager.algorithm.generation == manager.counters.generations:  # else breeding itself failed half way
            keeper.snapshot("error")
        raise
    if reason == "fitness" and manager.counters.generations == 1:
        log.warning(
            "The first generation already meets the fitness threshold. Was it copied from another game's config?"
        )
    progress(keeper.snapshot(reason))
