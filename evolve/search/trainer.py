"""Training a study in its folder, from wherever it was."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import cast

from evolve.backends.hardware import Hardware
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.errors import InputError
from evolve.files import writing
from evolve.search.batch import record_change, run_batch
from evolve.search.creation import require_search, total_seconds
from evolve.search.space import check_stored_choices
from evolve.search.trials import ClusterTrials, LocalTrials, TrialExecutor
from evolve.storage.salvage import read_start
from evolve.storage.study import BatchPlan, Change, SearchPlan, Study, StudyPlan
from evolve.targets import trust
from evolve.targets.target import plan_from_table
from evolve.targets.trust_gate import stored_layer
from evolve.training.interrupts import Interrupted, Interrupts
from evolve.training.remote import check_hardware, shipment_for
from evolve.training.trainer import Progress
from evolve.training.warming import warm_up


def train_study(study: Study, change: Change, hardware: Hardware, progress: Progress | None = None) -> Study:
    """Finish a study. A search takes no change but of its `time`, its `game` and its `assets`."""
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


def _carry_out(study: Study, plan: StudyPlan, work: Callable[[], None]) -> None:
    """Do a study's work, and record in its plan that it runs, and then why it ended."""
    plan.pop("result", None)
    plan.update({"state": "running", "stop_reason": None, "error": None, "started": time.time()})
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
    base = stored_layer(plan["base"], study.plan_file, change["game"], remember=True)
    plan["base"] = base
    plan["game"] = base["game"]
    check_stored_choices(plan["game"], plan["space"], [trial["settings"] for trial in plan["trials"]])
    if assets is not None:
        base["assets"] = assets if isinstance(assets, list) else [assets]
        trust.allow_assets(base["game"], base["assets"])
    if more := total_seconds(change["time"]):
        plan["total"] = plan["seconds"] + more
        plan["most_trials"] = None


def _search(study: Study, plan: SearchPlan, hardware: Hardware, interrupts: Interrupts) -> None:
    from evolve.search.tuning import Search  # It imports Optuna.

    start = read_start(study)
    with ExitStack() as stack:
        threads = stack.enter_context(closing(Threads(hardware.workers)))
        context = ExecutionContext(threads, interrupts.check)
        base = plan_from_table(plan["base"], context)
        executor: TrialExecutor
        with base.arena:
            check_hardware(hardware, base)
            cluster = stack.enter_context(hardware.connected(base.arena, shipment_for(base)))
            if cluster is None:
                interrupts.await_work(lambda: warm_up(base))
                executor = LocalTrials(hardware, context, start)
            else:
                stack.callback(cluster.abandon)
                executor = ClusterTrials(cluster, start)
        Search(study, plan, executor).run()
