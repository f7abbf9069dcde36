"""Starting and resuming studies: `repeat`, `sweep` and `resume_study`."""

import time as clock
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, cast

from evolve.compiled.threads import Threads
from evolve.engine.arena import Crew
from evolve.errors import InputError
from evolve.run import trust
from evolve.run.files import Place, writing
from evolve.run.gate import stored_layer
from evolve.run.hardware import Hardware
from evolve.run.interrupts import Interrupted, Interrupts
from evolve.run.salvage import read_start
from evolve.run.setup import open_setup
from evolve.run.study import BatchPlan, Change, Plan, SearchPlan, Study
from evolve.run.training import Progress
from evolve.run.warming import warm_up
from evolve.search.batch import record_change, run_batch
from evolve.search.creation import create_repeat, create_sweep, require_search, total_seconds
from evolve.search.space import check_stored_choices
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


def resume_study(
    study: Study,
    *,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
) -> Study:
    """Go on with a study. The arguments are those of `resume`: a search takes only `time` and `game`."""
    hardware = Hardware(workers, device, cluster)
    change = Change(generations=generations, time=time, settings=dict(settings or {}), game=game)
    interrupts = Interrupts()
    with writing(study.path), study.locked(), interrupts.listening(study.stop_file):
        study.repair()
        plan = study.plan()
        if plan["kind"] == "search":
            search = cast(SearchPlan, plan)
            _change_search(study, search, change)
            work = partial(_search, study, search, hardware, interrupts)
        else:
            batch = cast(BatchPlan, plan)
            record_change(study, batch, hardware, change)
            work = partial(run_batch, study, batch, hardware, interrupts, progress)
        _carry_out(study, plan, work)
    interrupts.pass_on()
    return study


def _carry_out(study: Study, plan: Plan, work: Callable[[], None]) -> None:
    """Do a study's work, and record in its plan that it runs, and then why it ended."""
    plan.pop("result", None)
    plan.update({"state": "running", "stop_reason": None, "error": None, "started": clock.time()})
    study.save(plan)
    try:
        work()
        plan["stop_reason"] = "finished"
    except Interrupted:
        plan["stop_reason"] = "interrupted"
    except BaseException as error:
        plan["stop_reason"] = "error"
        plan["error"] = str(error) or repr(error)
        raise
    finally:
        plan["state"] = "stopped"
        study.save(plan)


def _change_search(study: Study, plan: SearchPlan, change: Change) -> None:
    """Take a change into the plan, and pass what the plan stores through the gate."""
    require_search()
    settings = dict(change["settings"])
    assets = settings.pop("assets", None)
    if change["generations"] is not None or settings:
        raise InputError("A search keeps its settings, so that its trials compare. Only --time can be changed.")
    base = plan["base"] = stored_layer(plan["base"], study.plan_file, change["game"], remember=True)
    plan["game"] = base["game"]
    check_stored_choices(plan["game"], plan["space"], [trial["settings"] for trial in plan["trials"]])
    if assets is not None:
        base["assets"] = assets if isinstance(assets, list) else [assets]
        trust.allow_assets(base["game"], base["assets"])
    if more := total_seconds(change["time"]):
        plan["total"] = plan["seconds"] + more
        plan["most_trials"] = None


def _search(study: Study, plan: SearchPlan, hardware: Hardware, interrupts: Interrupts) -> None:
    from evolve.search.tuning import Search

    with ExitStack() as stack:
        crew = Crew(stack.enter_context(closing(Threads(hardware.workers))), interrupts.check)
        cluster = None
        setup = open_setup(plan["base"], crew)
        with setup.arena:
            hardware.check(setup)
            if hardware.cluster is None:
                interrupts.await_work(lambda: warm_up(setup))
            else:
                cluster = stack.enter_context(hardware.reaching(setup, interrupts.check))
                stack.callback(cluster.abandon)
        Search(study, plan, Desk(hardware, crew, cluster, read_start(study))).run()
