"""The plot of several runs, in which those that differ only by seed become one band."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evolve.config.tables import flatten
from evolve.storage.reader import Series
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.theme import ink
from evolve_viewer.plots.curves import POINTS, Curves
from evolve_viewer.plots.style import label_axes, set_heading

TITLES = {
    "validation": "Champion's validation score",
    "best": "Best fitness",
    "mean": "Mean fitness",
    "edges": "Edges in the best network",
    "speed": "Steps a second",
}
LINE_STYLES = ("-", "--", ":")  # The next is taken each time that the colours run out.
NAMED_SETTINGS = 3


class Band(NamedTuple):
    """The quartiles of one figure over several runs."""

    x: Series
    low: Series
    median: Series
    high: Series


def draw_comparison(figure: Figure, runs: Sequence[Curves], axis: str) -> None:
    """Fill a figure with a panel for each figure that is compared."""
    panels = figure.subplot_mosaic(
        [["validation", "validation", "best"], ["mean", "edges", "speed"]], height_ratios=[3, 2]
    )
    games = {Path(curves.config["game"]).name for curves in runs}
    set_heading(figure, ", ".join(sorted(games)))
    groups = group_by_settings(runs)
    for name, title in TITLES.items():
        label_axes(panels[name], title, axis, counts=name in ("edges", "speed"))
        for place, (label, members) in enumerate(groups.items()):
            if len(members) > 1:
                label += f" (median and quartiles of {len(members)} seeds)"
            _draw_band(panels[name], band(members, name), label, place)
    panels["validation"].legend()


def _draw_band(axes: Axes, quartiles: Band, label: str, place: int) -> None:
    colour = ink(theme.species_colour(place + 1))
    line_style = LINE_STYLES[place // len(theme.SERIES) % len(LINE_STYLES)]
    axes.plot(quartiles.x, quartiles.median, color=colour, label=label, linestyle=line_style)
    # A run that was solved in one generation has no line, so each line ends in a dot.
    axes.plot(quartiles.x[-1], quartiles.median[-1], "o", color=colour, clip_on=False)
    axes.fill_between(quartiles.x, quartiles.low, quartiles.high, color=colour, alpha=0.18, linewidth=0)


def band(members: Sequence[Curves], name: str) -> Band:
    """The quartiles of a series, from when all the runs have begun. A run that has ended keeps its last value."""
    x = np.unique(np.concatenate([curves.x for curves in members]))
    x = x[x >= max(curves.x[0] for curves in members)]
    stride = len(x) // POINTS + 1
    x = x[(len(x) - 1) % stride :: stride]  # The last point is always among them.
    values = [np.interp(x, curves.x, curves.series[name]) for curves in members]
    low, median, high = np.percentile(values, [25, 50, 75], axis=0)
    return Band(x, low, median, high)


def group_by_settings(runs: Sequence[Curves]) -> dict[str, list[Curves]]:
    """Group the runs that differ only by seed, each group under a label that says what sets it apart."""
    groups: dict[tuple[tuple[str, str], ...], list[Curves]] = {}
    for curves in runs:
        settings = tuple((key, str(value)) for key, value in flatten(curves.config).items() if _separates_runs(key))
        groups.setdefault(settings, []).append(curves)
    labels = _labels_from_settings([dict(settings) for settings in groups])
    if not all(labels) or len(set(labels)) < len(labels):
        labels = _labels_from_folders(list(groups.values()))
    return dict(zip(labels, groups.values(), strict=True))


def _separates_runs(key: str) -> bool:
    return key != "seed" and not key.startswith(("stop.", "snapshot"))


def _labels_from_settings(tables: list[dict[str, str]]) -> list[str]:
    """Each group's values of the first few settings that all groups have and that differ between them."""
    shared = [key for key in tables[0] if all(key in table for table in tables)]
    differing = [key for key in shared if len({table[key] for table in tables}) > 1]
    short_names = {key: key.split(".")[-1] for key in differing[:NAMED_SETTINGS]}
    return [", ".join(f"{name} = {table[key]:.24}" for key, name in short_names.items()) for table in tables]


def _labels_from_folders(groups: list[list[Curves]]) -> list[str]:
    """The name of a lone run's folder, or of the folder that holds a group's first run."""
    labels = []
    for number, members in enumerate(groups, 1):
        path = members[0].run.path
        name = path.parent.name if len(members) > 1 else path.name
        labels.append(f"{number}: {name}" if len(groups) > 1 else name)
    return labels
