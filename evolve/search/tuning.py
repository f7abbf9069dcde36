"""A search for settings with Optuna's TPE. The plan holds every finished run, so a killed search loses only one."""

import math
import statistics
import time
from collections import deque
from collections.abc import Hashable
from typing import Any

import optuna
import tomli_w
from optuna.trial import FrozenTrial, TrialState
from scipy.stats import mannwhitneyu

from evolve.config.durations import parse_duration
from evolve.config.layers import RANDOM_SEEDS, is_idle
from evolve.config.tables import Table, merge
from evolve.errors import InputError, log
from evolve.files import read_text, set_aside, write_text
from evolve.search.median_interval import Spread, spread
from evolve.search.space import as_settings, distributions
from evolve.search.trials import FINAL_SEEDS, Outcome, TrialExecutor
from evolve.seeds import derive
from evolve.storage.study import SearchPlan, Study, Trial
from evolve.targets.target import plan_from_table
from evolve.wording import figure, label

UNPRUNED_TRIALS = 5
HOPELESS_TRIALS = 30
"""A search ends once it has begun this many trials and none has a score."""
USUAL_MOST_TRIALS = 1000
LEAST_SCORES_FOR_IMPORTANCE = 4
OPTUNA_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.PRUNED}


class Search:
    """All trials run on the same seeds, one at a time. One that falls below the median of the others is dropped."""

    def __init__(self, study: Study, plan: SearchPlan, executor: TrialExecutor) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.study = study
        self.plan = plan
        self.trials = plan["trials"]
        self._executor = executor
        self._runs_under_way = 0
        self._space = distributions(plan["space"])
        self._clock_zero = time.monotonic() - plan["seconds"]
        pruner = optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED_TRIALS)
        self._optuna = optuna.create_study(direction="maximize", pruner=pruner)
        self._optuna_trials: dict[int, optuna.Trial] = {}
        self._cut_short: deque[int] = deque()
        for number, trial in enumerate(self.trials):
            if trial["state"] == "running":
                self._cut_short.append(number)
            else:
                state = OPTUNA_STATES[trial["state"]]
                self._optuna.add_trial(self._frozen(trial, state, _running_means(trial["scores"])))

    def run(self) -> None:
        """Try settings until a limit is near. Then write the best, and compare it with the first ones."""
        self._fill_slots()
        while self._runs_under_way:
            self._record(*self._collect())
            self._fill_slots()
        complete = [trial for trial in self.trials if trial["state"] == "complete"]
        if not complete:
            fault = self.trials[-1].get("fault")
            raise InputError(f"No trial could be finished: {fault}. Try a longer sweep.run_time.")
        best = max(complete, key=lambda trial: statistics.mean(trial["scores"]))
        self._write_best(best["settings"])
        comparison = self._compare(best["settings"])
        self.plan["result"] = {
            "best": best["settings"],
            "best_trial": self.trials.index(best) + 1,
            "config": str(self.study.best_file),
            "comparison": comparison,
            "p_value": _chance_of_lead(comparison["best"], comparison["defaults"]),
            "importance": self._importance(),
        }
        self._save()

    def _seconds(self) -> float:
        return time.monotonic() - self._clock_zero

    def _save(self) -> None:
        self.plan["seconds"] = self._seconds()
        self.study.save(self.plan)

    def _submit(self, ticket: Hashable, settings: Table, purpose: str, index: int) -> None:
        """Queue a run on seed number `index` of those that a `trial` or the `final` comparison uses."""
        base = self.plan["base"]
        seed = derive(base["seed"], purpose, index) % RANDOM_SEEDS
        table = merge(base, settings) | {"seed": seed, "stop": self.plan["budget"]}
        self._executor.submit(ticket, table, unseen=purpose == "final")
        self._runs_under_way += 1

    def _collect(self) -> tuple[Any, Outcome]:
        self._runs_under_way -= 1
        return self._executor.collect()

    def _fill_slots(self) -> None:
        """Begin trials while there are idle slots, first of all those that a stop cut short."""
        if len(self.trials) >= HOPELESS_TRIALS and not any(trial["scores"] for trial in self.trials):
            return
        while self._runs_under_way < self._executor.slots():
            if self._cut_short:
                number = self._cut_short.popleft()
                self._optuna.enqueue_trial(self.trials[number]["params"])
                self._ask(number)
            elif self._has_room():
                number = len(self.trials)
                params = self._ask(number).params
                self.trials.append(Trial(params=params, settings=as_settings(params), scores=[], state="running"))
            else:
                return
            self._submit_next_seed(number)

    def _ask(self, number: int) -> optuna.Trial:
        # Each trial has a seed of its own, so a search that was stopped proposes what it would have anyway.
        self._optuna.sampler = optuna.samplers.TPESampler(seed=derive(self.plan["base"]["seed"], number) % 2**32)
        self._optuna_trials[number] = self._optuna.ask(self._space)
        return self._optuna_trials[number]

    def _has_room(self) -> bool:
        """Whether one more trial, and the final comparison, fit within the limits."""
        plan = self.plan
        if len(self.trials) >= (plan["most_trials"] or USUAL_MOST_TRIALS):
            return False
        if plan["total"] is None or not self.trials:
            return True
        slots = self._executor.slots()
        runs_so_far = sum(max(1, len(trial["scores"])) for trial in self.trials)
        measured = self._seconds() * slots / runs_so_far if runs_so_far > 2 * slots else 0
        run_seconds = max(measured, parse_duration(plan["budget"].get("time", "0")))
        runs_to_come = plan["seeds"] + math.ceil(2 * FINAL_SEEDS / slots)
        return self._seconds() + run_seconds * runs_to_come <= plan["total"]

    def _submit_next_seed(self, number: int) -> None:
        trial = self.trials[number]
        self._submit(number, trial["settings"], "trial", len(trial["scores"]))

    def _record(self, number: int, outcome: Outcome) -> None:
        """Note one run of a trial, and then go on to its next seed or end the trial."""
        trial = self.trials[number]
        optuna_trial = self._optuna_trials[number]
        mean = None
        if outcome.score is None:
            trial["state"] = "failed"
            trial["fault"] = outcome.fault
        else:
            trial["scores"].append(outcome.score)
            mean = statistics.mean(trial["scores"])
            optuna_trial.report(mean, len(trial["scores"]) - 1)
            if len(trial["scores"]) == self.plan["seeds"]:
                trial["state"] = "complete"
            elif optuna_trial.should_prune():
                trial["state"] = "pruned"
        self._save()
        if trial["state"] == "running":
            self._submit_next_seed(number)
            return
        self._optuna.tell(optuna_trial, mean if trial["state"] == "complete" else None, OPTUNA_STATES[trial["state"]])
        result = outcome.fault or figure(mean)
        log.info("Trial %d, %s: %s (%s)", number + 1, trial["state"], result, label(trial["settings"]))

    def _frozen(self, trial: Trial, state: TrialState, means: list[float]) -> FrozenTrial:
        """A finished trial as Optuna keeps it."""
        return optuna.trial.create_trial(
            state=state,
            value=means[-1] if state == TrialState.COMPLETE else None,
            params=trial["params"],
            distributions=self._space,
            intermediate_values=dict(enumerate(means)),
        )

    def _write_best(self, settings: Table) -> None:
        """Write `best.toml`, with no seed. One that the user has edited is kept under another name."""
        config = plan_from_table(merge(self.plan["base"], settings)).config
        table = config.table()
        del table["format"]
        del table["seed"]
        network = table["network"]
        table["network"] = {key: network[key] for key in network if not is_idle(f"network.{key}", config.algorithm)}
        text = tomli_w.dumps(table)
        path = self.study.best_file
        if path.exists() and read_text(path) not in (text, self.plan.get("best_text")):
            log.warning("%s is not as the search left it.", path)
            set_aside(path, "earlier")
        write_text(path, text)
        self.plan["best_text"] = text

    def _compare(self, best: Table) -> dict[str, Spread]:
        """Train the best and the first settings on fresh seeds, and score their champions on unseen episodes."""
        log.info("Comparing the best settings with the first ones, on %d fresh seeds.", FINAL_SEEDS)
        sides: dict[str, Table] = {"best": best, "defaults": {}}
        scores = self.plan.setdefault("finals", {})
        for index in range(FINAL_SEEDS):
            for settings in sides.values():
                if _final_ticket(index, settings) not in scores:
                    self._submit(_final_ticket(index, settings), settings, "final", index)
        while self._runs_under_way:
            ticket, outcome = self._collect()
            scores[ticket] = outcome.score
            self._save()
        return {
            side: spread([scores[_final_ticket(index, settings)] for index in range(FINAL_SEEDS)])
            for side, settings in sides.items()
        }

    def _importance(self) -> dict[str, float]:
        """Each setting's share of the variance in rank (fANOVA), on the one seed that every trial ran."""
        scored = [trial for trial in self.trials if trial["scores"]]
        first_scores = sorted(trial["scores"][0] for trial in scored)
        if len(set(first_scores)) < LEAST_SCORES_FOR_IMPORTANCE:
            return {}
        ranks = optuna.create_study()
        for trial in scored:
            rank = first_scores.index(trial["scores"][0])
            ranks.add_trial(self._frozen(trial, TrialState.COMPLETE, [rank]))
        evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=24, seed=0)
        return dict(optuna.importance.get_param_importances(ranks, evaluator=evaluator))


def _running_means(scores: list[float]) -> list[float]:
    return [statistics.mean(scores[: count + 1]) for count in range(len(scores))]


def _final_ticket(index: int, settings: Table) -> str:
    return f"{index} {label(settings)}"


def _chance_of_lead(leader: Spread, other: Spread) -> float:
    """The p-value of a one-sided Mann-Whitney test. A run with no score counts as the worst."""
    samples = [[-math.inf if score is None else score for score in side["scores"]] for side in (leader, other)]
    return float(mannwhitneyu(*samples, alternative="greater").pvalue)
