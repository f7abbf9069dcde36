"""The plot of a search: its trials, which settings mattered, and the best against those that it began with."""

import json
import statistics
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from evolve.errors import InputError
from evolve.storage.study import SearchPlan, Study
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.theme import ink
from evolve_viewer.plots.style import set_heading

SHOWN_SETTINGS = 4
STATE_COLOURS = {"complete": theme.BEST, "pruned": theme.MUTED, "failed": theme.BAD, "running": theme.MEAN}


class ScoredTrial(NamedTuple):
    """A trial that has finished at least one seed."""

    number: int
    settings: dict[str, Any]
    state: str
    score: float
    """The mean over its seeds."""


def draw_search(figure: Figure, study: Study) -> None:
    """Fill a figure with the panels of a search, finished or not."""
    plan = cast(SearchPlan, study.plan())
    trials = [
        ScoredTrial(number, trial["settings"], trial["state"], statistics.mean(trial["scores"]))
        for number, trial in enumerate(plan["trials"], 1)
        if trial["scores"]
    ]
    if not trials:
        raise InputError(f"{study.path} has not finished a trial yet.")
    result = plan.get("result", {})
    set_heading(figure, f"A search on {Path(plan['game']).name}: {len(plan['trials'])} trials")
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=[3, 2]).flat
    history, importance, comparison = upper.subplots(1, 3, width_ratios=[4, 2, 2])
    _draw_history(history, trials)
    _draw_importance(importance, result.get("importance", {}))
    _draw_comparison(comparison, result.get("comparison", {}))
    keys = list(result.get("importance") or plan["space"])[:SHOWN_SETTINGS]
    panels = lower.subplots(1, len(keys), sharey=True, squeeze=False).flat
    for axes, key in zip(panels, keys, strict=True):
        _draw_setting(axes, trials, key, plan["space"][key])


def _draw_history(axes: Axes, trials: list[ScoredTrial]) -> None:
    _scatter_trials(axes, trials, [trial.number for trial in trials])
    complete = [trial for trial in trials if trial.state == "complete"]
    if complete:
        numbers = [trial.number for trial in complete]
        records = np.maximum.accumulate([trial.score for trial in complete]).tolist()
        numbers.append(trials[-1].number)  # The line goes on to the last trial.
        records.append(records[-1])
        axes.step(numbers, records, where="post", color=ink(theme.CHAMPION), label="best so far")
    axes.set(title="Validation score", xlabel="trial")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()


def _draw_importance(axes: Axes, shares: dict[str, float]) -> None:
    keys = list(reversed(shares))  # Bars are drawn from the bottom up.
    axes.barh(keys, [shares[key] for key in keys], color=ink(theme.BEST))
    axes.set(title="What mattered", xlabel="share")


def _draw_comparison(axes: Axes, sides: dict[str, Any]) -> None:
    for place, (side, figures) in enumerate(sides.items()):
        scores = [score for score in figures["scores"] if score is not None]
        colour = ink(theme.CHAMPION if side == "best" else theme.MEAN)
        axes.scatter(place + np.linspace(-0.15, 0.15, len(scores)), scores, color=colour)
    axes.set(title="Fresh seeds, unseen episodes", xlim=(-0.5, 1.5), xticks=[0, 1], xticklabels=["best", "defaults"])


def _draw_setting(axes: Axes, trials: list[ScoredTrial], key: str, space: Any) -> None:
    """Plot the scores against one setting, whose `space` is a list of choices or a table for a range."""
    places = [trial.settings[key] for trial in trials]
    if isinstance(space, list):
        places = [space.index(value) for value in places]
        names = [json.dumps(value).strip('"')[:14] for value in space]
        axes.set(xticks=range(len(space)), xticklabels=names, xlim=(-0.5, len(space) - 0.5))
    elif space.get("log"):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    _scatter_trials(axes, trials, places)
    axes.set(xlabel=key)
    axes.margins(x=0.05)


def _scatter_trials(axes: Axes, trials: list[ScoredTrial], places: list[Any]) -> None:
    """Draw each trial's score at its place on the x axis, in the colour of its state."""
    for state, colour in STATE_COLOURS.items():
        x = [place for place, trial in zip(places, trials, strict=True) if trial.state == state]
        scores = [trial.score for trial in trials if trial.state == state]
        if scores:
            axes.scatter(x, scores, s=18, color=ink(colour), label=state)
