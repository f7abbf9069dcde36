"""A search for settings with Optuna's TPE. The plan holds every finished run, so a killed search loses only one."""

import math
import statistics
import time
from collections import deque
from typing import Any

import optuna
import tomli_w
from optuna.trial import TrialState
from scipy.stats import mannwhitneyu

from evolve.backends.local.context import ExecutionContext
from evolve.config.durations import parse_duration
from evolve.config.layers import is_idle
from evolve.config.tables import Table, merge
from evolve.errors import InputError, log
from evolve.files import read_text, set_aside, write_text
from evolve.search.space import as_settings, distributions
from evolve.search.spread import spread
from evolve.search.trials import FINAL_SEEDS, TrialExecutor
from evolve.seeds import derive
from evolve.storage.study import SearchPlan, Study, Trial
from evolve.targets.target import plan_from_table
from evolve.wording import figure, label

UNPRUNED_TRIALS, MOST_FAULTS, USUAL_MOST_TRIALS = 5, 30, 1000
STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.PRUNED}


class Search:
    """All trials run on the same seeds, one at a time. One that falls below the median of the others is dropped."""

    def __init__(self, study: Study, plan: SearchPlan, executor: TrialExecutor) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.study, self.plan, self.executor, self.trials = study, plan, executor, plan["trials"]
        self._space, self._zero = distributions(plan["space"]), time.monotonic() - plan["seconds"]
        pruner = optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED_TRIALS)
        self._optuna = optuna.create_study(direction="maximize", pruner=pruner)
        self._busy = 0
        self._live: dict[int, optuna.Trial] = {}
        self._unfinished = deque(number for number, trial in enumerate(self.trials) if trial["state"] == "running")
        for trial in self.trials:
            if trial["state"] != "running":
                self._optuna.add_trial(self._frozen(trial, STATES[trial["state"]], _means(trial["scores"])))

    def _frozen(self, trial: Trial, state: TrialState, means: list[float]) -> Any:
        value = means[-1] if state == TrialState.COMPLETE else None
        return optuna.trial.create_trial(
            state=state,
            value=value,
            params=trial["params"],
            distributions=self._space,
            intermediate_values=dict(enumerate(means)),
        )

    def _table(self, settings: Table, purpose: str, index: int) -> Table:
        seed = derive(self.plan["base"]["seed"], purpose, index) % 10**9
        return merge(self.plan["base"], settings) | {"seed": seed, "stop": self.plan["budget"]}

    def _save(self) -> None:
        self.plan["seconds"] = time.monotonic() - self._zero
        self.study.save(self.plan)

    def _has_room(self) -> bool:
        """Whether one more trial, and the final comparison, fit within the limits."""
        plan, spent, slots = self.plan, time.monotonic() - self._zero, self.executor.slots()
        if len(self.trials) >= (plan["most_trials"] or USUAL_MOST_TRIALS):
            return False
        runs = sum(max(1, len(trial["scores"])) for trial in self.trials)
        each = max(parse_duration(plan["budget"].get("time", "0")), spent * slots / runs if runs > 2 * slots else 0)
        rest = plan["seeds"] + -(-2 * FINAL_SEEDS // slots)
        return plan["total"] is None or not self.trials or spent + each * rest <= plan["total"]

    def _begin(self) -> bool:
        """Start a trial, first of all one that a stop cut short."""
        if self._unfinished:
            self._optuna.enqueue_trial(self.trials[number := self._unfinished.popleft()]["params"])
        elif self._has_room():
            number = len(self.trials)
        else:
            return False
        # Each trial has a seed of its own, so a search that was stopped proposes what it would have anyway.
        self._optuna.sampler = optuna.samplers.TPESampler(seed=derive(self.plan["base"]["seed"], number) % 2**32)
        live = self._live[number] = self._optuna.ask(self._space)
        if number == len(self.trials):
            self.trials.append(
                {"params": live.params, "settings": as_settings(live.params), "scores": [], "state": "running"}
            )
        self._submit(number)
        return True

    def _submit(self, number: int) -> None:
        trial = self.trials[number]
        self._busy += 1
        self.executor.submit(number, self._table(trial["settings"], "trial", len(trial["scores"])))

    def _take_outcome(self) -> None:
        number, (score, fault) = self.executor.collect()
        self._busy -= 1
        trial, live = self.trials[number], self._live[number]
        if score is None:
            trial["state"] = "failed"
            trial["fault"] = fault
        else:
            trial["scores"].append(score)
            live.report(mean := statistics.mean(trial["scores"]), len(trial["scores"]) - 1)
            done = len(trial["scores"]) == self.plan["seeds"]
            trial["state"] = "complete" if done else "pruned" if live.should_prune() else "running"
        self._save()
        if trial["state"] == "running":
            return self._submit(number)
        self._optuna.tell(live, mean if trial["state"] == "complete" else None, STATES[trial["state"]])
        log.info("Trial %d, %s: %s (%s)", number + 1, trial["state"], fault or figure(mean), label(trial["settings"]))
        return None

    def run(self) -> None:
        """Try settings until a limit is near, then write the best and compare it with the first ones."""
        while True:
            hopeless = len(self.trials) >= MOST_FAULTS and not any(trial["scores"] for trial in self.trials)
            while not hopeless and self._busy < self.executor.slots() and self._begin():
                pass
            if not self._busy:
                break
            self._take_outcome()
        complete = [trial for trial in self.trials if trial["state"] == "complete"]
        if not complete:
            raise InputError(
                f"No trial could be finished: {self.trials[-1].get('fault')}. Try a longer sweep.run_time."
            )
        best = max(complete, key=lambda trial: statistics.mean(trial["scores"]))
        config = plan_from_table(merge(self.plan["base"], best["settings"]), ExecutionContext()).config
        kept = {key: value for key, value in config.table().items() if key not in ("format", "seed")}
        kept["network"] = {
            key: value for key, value in kept["network"].items() if not is_idle(f"network.{key}", config.algorithm)
        }
        self._write_best(tomli_w.dumps(kept))
        result = {
            "best": best["settings"],
            "best_trial": self.trials.index(best) + 1,
            "config": str(self.study.best_file),
        }
        sides = self._compare(best["settings"])
        scores = ([-math.inf if score is None else score for score in side["scores"]] for side in sides.values())
        chance = float(mannwhitneyu(*scores, alternative="greater").pvalue)
        self.plan["result"] = result | {"comparison": sides, "p_value": chance, "importance": self._importance()}
        self._save()

    def _write_best(self, text: str) -> None:
        """Write `best.toml`. One that the user has edited is kept under another name."""
        path = self.study.best_file
        if path.exists() and read_text(path) not in (text, self.plan.get("best_text")):
            log.warning("%s is not as the search left it.", path)
            set_aside(path, "earlier")
        write_text(path, text)
        self.plan["best_text"] = text

    def _compare(self, best: Table) -> dict[str, Any]:
        """Train both on fresh seeds with the trials' budget, and score their champions on unseen episodes."""
        log.info("Comparing the best settings with the first ones, on %d fresh seeds.", FINAL_SEEDS)
        sides, known = {"best": best, "defaults": {}}, self.plan.setdefault("finals", {})
        tickets = {(side, index): f"{index} {label(sides[side])}" for index in range(FINAL_SEEDS) for side in sides}
        for (side, index), ticket in tickets.items():
            if ticket not in known:
                self._busy += 1
                self.executor.submit(ticket, self._table(sides[side], "final", index), unseen=True)
        while self._busy:
            ticket, outcome = self.executor.collect()
            self._busy -= 1
            known[ticket] = outcome.score
            self._save()
        return {side: spread([known[tickets[side, index]] for index in range(FINAL_SEEDS)]) for side in sides}

    def _importance(self) -> dict[str, float]:
        """Each setting's share of the variance in rank (fANOVA), on the one seed that every trial ran."""
        scored, study = [trial for trial in self.trials if trial["scores"]], optuna.create_study()
        firsts = sorted(trial["scores"][0] for trial in scored)
        if len(set(firsts)) < 4:
            return {}
        for trial in scored:
            study.add_trial(self._frozen(trial, TrialState.COMPLETE, [firsts.index(trial["scores"][0])]))
        evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=24, seed=0)
        return dict(optuna.importance.get_param_importances(study, evaluator=evaluator))


def _means(scores: list[float]) -> list[float]:
    return [statistics.mean(scores[: count + 1]) for count in range(len(scores))]
