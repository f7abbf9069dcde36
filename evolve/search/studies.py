"""Starting and resuming studies: `repeat`, `sweep` and `resume_study`."""

import time as clock
from contextlib import ExitStack, closing
from typing import Any

from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.errors import InputError
from evolve.run.files import Place, writing
from evolve.run.folder import Run
from evolve.run.games import named_by_user
from evolve.run.hardware import Hardware
from evolve.run.interrupts import Interrupted, Interrupts
from evolve.run.recovery import read_start
from evolve.run.setup import open_setup
from evolve.run.training import Progress
from evolve.run.warming import warm_up
from evolve.search.batch import run_batch
from evolve.search.creation import create_repeat, create_sweep, require_search, total_seconds
from evolve.search.study import Plan, Study
from evolve.search.trials import Desk


def repeat(
    target: Place, count: int, run: Place | None = None, *, progress: Progress | None = None, **choices: Any
) -> Study:
    """Train on `count` seeds that count up from `seed`. The other arguments are those of `train`."""
    hardware = take_hardware(choices)
    return resume_study(create_repeat(target, count, run, hardware, **choices), progress=progress, **hardware._asdict())


def sweep(target: Place, run: Place | None = None, *, progress: Progress | None = None, **choices: Any) -> Study:
    """Search for settings, or with `grid={key: values}` run them all. Called again on the same folder, it goes on.

    `trials` and `time`, a total, are the limits. `repeat` is the number of seeds. The rest are as for `train`.
    """
    hardware = take_hardware(choices)
    return resume_study(create_sweep(target, run, hardware, **choices), progress=progress, **hardware._asdict())


def take_hardware(arguments: dict[str, Any]) -> Hardware:
    return Hardware(**{key: arguments.pop(key) for key in Hardware._fields if key in arguments})


def resume_study(study: Study, *, progress: Progress | None = None, **changes: Any) -> Study:
    """Go on with a study. The arguments are those of `resume`: a search takes only `time` and `game`."""
    hardware, interrupts = take_hardware(changes), Interrupts()
    with writing(study.path), study.locked(), interrupts.listening(study.stop_file):
        plan, reason = study.plan(), "error"
        plan.pop("result", None)
        study.save(plan := plan | {"state": "running", "stop_reason": None, "started": clock.time()})
        try:
            if plan["kind"] == "search":
                _search(study, plan, hardware, interrupts, **changes)
            else:
                run_batch(study, plan, hardware, interrupts, progress=progress, **changes)
            reason = "finished"
        except Interrupted:
            reason = "interrupted"
        finally:
            study.save(plan | {"state": "stopped", "stop_reason": reason})
    interrupts.pass_on()
    return study


def _search(
    study: Study,
    plan: Plan,
    hardware: Hardware,
    interrupts: Interrupts,
    time: str | float | None = None,
    game: str | None = None,
    **others: Any,
) -> None:
    require_search()
    from evolve.search.tuning import Search

    if any(others.values()):
        raise InputError("A search keeps its settings, so that its trials compare. Only --time can be changed.")
    if more := total_seconds(time):
        plan |= {"total": plan["seconds"] + more, "most_trials": None}
    if game:
        plan["game"] = plan["base"]["game"] = named_by_user(game, remember=True)
    with ExitStack() as stack:
        crew, cluster = Crew(stack.enter_context(closing(Threads(hardware.workers))), interrupts.check), None
        setup = open_setup(plan["base"], crew)
        with setup.arena:
            hardware.check(setup.arena)
            if hardware.cluster is None:
                interrupts.await_work(lambda: warm_up(setup))
            else:
                cluster = stack.enter_context(hardware.reaching(setup, interrupts.check))
                stack.callback(cluster.abandon)
        Search(study, plan, Desk(hardware, crew, cluster, read_start(Run(study)))).run()
