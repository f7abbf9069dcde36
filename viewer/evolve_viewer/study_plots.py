"""The plot of a search: its trials, which settings mattered, and the best against those that it began with."""

import json
import statistics
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from evolve.errors import InputError
from evolve.storage.study import SearchPlan, Study
from evolve_viewer import theme
from evolve_viewer.theme import ink

SHOWN_SETTINGS = 4
SHADES = {"complete": theme.BEST, "pruned": theme.MUTED, "failed": theme.BAD, "running": theme.MEAN}


def draw_search(figure: Figure, study: Study) -> None:
    plan = cast(SearchPlan, study.plan())
    trials: list[dict[str, Any]] = [
        {**trial, "number": number} for number, trial in enumerate(plan["trials"], 1) if trial["scores"]
    ]
    if not trials:
        raise InputError(f"{study.path} has not finished a trial yet.")
    result = plan.get("result", {})
    keys = list(result.get("importance") or plan["space"])[:SHOWN_SETTINGS]
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=[3, 2]).flat
    history, importance, comparison = upper.subplots(1, 3, width_ratios=[4, 2, 2])
    figure.suptitle(f"A search on {Path(plan['game']).name}: {len(plan['trials'])} trials", size=14, weight="bold")
    _draw_trials(history, trials, [trial["number"] for trial in trials])
    complete = [(trial["number"], statistics.mean(trial["scores"])) for trial in trials if trial["state"] == "complete"]
    if complete:
        numbers, means = zip(*complete, (trials[-1]["number"], -np.inf), strict=True)
        history.step(
            numbers, np.maximum.accumulate(means), where="post", color=ink(theme.CHAMPION), label="best so far"
        )
    history.set(title="Validation score", xlabel="trial")
    history.xaxis.set_major_locator(MaxNLocator(integer=True))
    history.legend()
    shares = dict(reversed(result.get("importance", {}).items()))
    importance.barh(list(shares), list(shares.values()), color=ink(theme.BEST))
    importance.set(title="What mattered", xlabel="share")
    for place, (side, figures) in enumerate(result.get("comparison", {}).items()):
        scores = [score for score in figures["scores"] if score is not None]
        colour = ink(theme.CHAMPION if side == "best" else theme.MEAN)
        comparison.scatter(place + np.linspace(-0.15, 0.15, len(scores)), scores, color=colour)
    comparison.set(
        title="Fresh seeds, unseen episodes", xlim=(-0.5, 1.5), xticks=[0, 1], xticklabels=["best", "defaults"]
    )
    for axes, key in zip(lower.subplots(1, len(keys), sharey=True, squeeze=False)[0], keys, strict=True):
        _draw_setting(axes, trials, key, plan["space"][key])


def _draw_trials(axes: Axes, trials: list[dict[str, Any]], places: list[Any]) -> None:
    for state, colour in SHADES.items():
        points = [
            (x, statistics.mean(one["scores"])) for x, one in zip(places, trials, strict=True) if one["state"] == state
        ]
        if points:
            axes.scatter([x for x, _ in points], [y for _, y in points], s=18, color=ink(colour), label=state)


def _draw_setting(axes: Axes, trials: list[dict[str, Any]], key: str, values: Any) -> None:
    chosen = [trial["settings"][key] for trial in trials]
    if isinstance(values, list):
        chosen, names = list(map(values.index, chosen)), [json.dumps(value).strip('"')[:14] for value in values]
        axes.set(xticks=range(len(values)), xticklabels=names, xlim=(-0.5, len(values) - 0.5))
    elif values.get("log"):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    _draw_trials(axes, trials, chosen)
    axes.set(xlabel=key)
    axes.margins(x=0.05)
