"""`evolve plot`: one run in detail, or several compared."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from PIL import Image

from evolve.errors import EvolveError, log
from evolve.files import Place, replacing
from evolve.storage.outputs import check_output, default_output
from evolve.storage.run import Run
from evolve.storage.study import Study, find_folder
from evolve_viewer import theme
from evolve_viewer.curves import Curves, band, champion_metrics, group_by_settings, read_curves, species_sizes
from evolve_viewer.graph import labelled_inputs, lay_out
from evolve_viewer.study_plots import draw_search
from evolve_viewer.theme import ink

ENDINGS = (".png", ".svg", ".pdf")
SOFTWARE = "Evolve"
SIZE = (12, 7.6)
NAMED_EVENTS = 6
ABOVE: Any = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 4, "frameon": False, "borderaxespad": 0}
COMPARED = {"validation": "Champion's validation score", "best": "Best fitness", "mean": "Mean fitness",
            "edges": "Edges in the best network", "speed": "Steps a second"}  # fmt: skip


STYLE: Any = {
    **dict.fromkeys(["figure.facecolor", "savefig.facecolor"], ink(theme.BACKGROUND)),
    **dict.fromkeys(["text.color", "axes.titlecolor"], ink(theme.TEXT)),
    **dict.fromkeys(["axes.labelcolor", "xtick.color", "ytick.color"], ink(theme.MUTED)),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "axes.facecolor": ink(theme.CARD),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.xmargin": 0.01,
    "grid.color": ink(theme.RULE),
    "grid.alpha": 0.45,
    "font.size": 9,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.4,
    "text.parse_math": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


def plot(runs: Sequence[Place], output: Path | None, axis: str) -> Path | None:
    """Plot runs into `output`, or in a window. With neither a file nor a display, a PNG goes beside the run."""
    if output:
        check_output(output, ENDINGS)
    runs = runs or [find_folder(None)]
    search = len(runs) == 1 and Study(runs[0]).exists() and not Study(runs[0]).members()
    found = [] if search else [run for path in runs for run in Run.find_all(path)]
    begun = [run for run in found if run.has_begun() and run.recorded_summary()["generations"]]
    histories = [read_curves(run, axis) for run in begun or found]
    with matplotlib.rc_context(STYLE):
        figure = _window() if output is None else None
        windowed, figure = figure is not None, figure or Figure(SIZE, layout="constrained")
        if search:
            draw_search(figure, Study(runs[0]))
        elif len(histories) == 1:
            _draw_run(figure, histories[0], axis)
        else:
            _draw_comparison(figure, histories, axis)
        if windowed:
            matplotlib.pyplot.show()
            return None
        if output is None:
            folder = found[0].path if len(found) == 1 else Path(runs[0]).resolve()
            output = default_output(Path(f"{folder}.png"), is_our_plot)
        save_figure(figure, output)
    return output


def save_figure(figure: Figure, output: Path) -> None:
    with replacing(output) as file:
        kind = output.suffix[1:].lower()
        figure.savefig(file, format=kind, dpi=110, metadata={"Software": SOFTWARE} if kind == "png" else None)


def is_our_plot(path: Path) -> bool:
    """Whether a file is a PNG that `save_figure` wrote, which a newer plot may replace."""
    try:
        with Image.open(path) as picture:
            return bool(picture.info.get("Software") == SOFTWARE)
    except (OSError, Image.DecompressionBombError):
        return False


def _window() -> Figure | None:
    from matplotlib import pyplot

    figure = pyplot.figure("Evolve", SIZE, layout="constrained")
    if figure.canvas.required_interactive_framework:
        return figure
    log.info("There is no display for a plot window, so the plot goes into a file.")
    return None


def _frame(axes: Axes, title: str, axis: str, counts: bool = False) -> Axes:
    axes.set(title=title, xlabel="seconds" if axis == "time" else axis)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=axis != "time", steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:g}" if axis == "time" else EngFormatter())
    if counts:
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(EngFormatter())
    return axes


def _draw_run(figure: Figure, curves: Curves, axis: str) -> None:
    metrics = champion_metrics(curves)
    rows = [["fitness", "fitness", "network"], ["species", "size", "speed"]] + [["metrics"] * 3] * bool(metrics)
    panels = figure.subplot_mosaic(rows, height_ratios=[3, 2, 1.6][: len(rows)])  # type: ignore[arg-type]
    for place, (name, values) in enumerate(metrics.items()):
        bins, label = np.arange(values.min(), values.max() + 2) - 0.5, f"{name}: mean {values.mean():.1f}"
        panels["metrics"].hist(values, bins.tolist(), color=ink(theme.SERIES[place]), alpha=0.6, label=label)
        panels["metrics"].set(title=f"The champion on {len(values):,} unseen courses")
        panels["metrics"].legend(**ABOVE)
    config, x, series = curves.config, curves.x, curves.series
    figure.suptitle(
        f"{Path(config['game']).name}, by {config['algorithm']}, seed {config['seed']}", size=14, weight="bold"
    )
    _draw_fitness(_frame(panels["fitness"], "Fitness", axis), curves)
    _draw_network(panels["network"], curves.run)
    _draw_species(_frame(panels["species"], "Species", axis, counts=True), curves)
    size = _frame(panels["size"], "The best network", axis, counts=True)
    for name, colour in ("edges", theme.BEST), ("nodes", theme.CHAMPION):
        size.plot(x, series[name], color=ink(colour), label=name)
    size.legend(**ABOVE)
    _frame(panels["speed"], "Steps a second", axis, counts=True).plot(x, series["speed"], color=ink(theme.GOOD), lw=1)
    for name in "size", "speed":
        panels[name].set_ylim(0, panels[name].get_ylim()[1] * 1.08)


def _draw_fitness(axes: Axes, curves: Curves) -> None:
    x, series, marker = curves.x, curves.series, "o" if len(curves.x) < 3 else None
    low, high = series["mean"] - series["stdev"], np.minimum(series["mean"] + series["stdev"], series["best"])
    axes.plot(x, series["best"], color=ink(theme.BEST), marker=marker, label="best")
    axes.plot(x, series["mean"], color=ink(theme.MEAN), marker=marker, label="mean")
    axes.fill_between(x, low, high, color=ink(theme.MEAN), alpha=0.15, linewidth=0, label="± one standard deviation")
    axes.step(x, series["validation"], where="post", color=ink(theme.CHAMPION), lw=2, label="champion, on fresh seeds")
    for place, (at, words) in enumerate(curves.events):
        axes.axvline(at, color=ink(theme.TEXT), linestyle=":", linewidth=1)
        if place < NAMED_EVENTS:
            axes.text(at, 0.03, f"{words:.60}", transform=axes.get_xaxis_transform(), rotation=90, ha="right", size=8)
    axes.legend(**ABOVE)


def _draw_species(axes: Axes, curves: Curves) -> None:
    x, ids, sizes = species_sizes(curves)
    if ids and len(x) > 1:
        axes.stackplot(
            x, sizes, colors=[ink(theme.species_colour(species)) for species in ids], alpha=0.85, linewidth=0
        )
        axes.set(title="Genomes in each species", ymargin=0)
    else:
        axes.plot(curves.x, curves.series["species"], color=ink(theme.BEST))
        axes.set(title="Number of species", ylim=(0, None))


def _draw_network(axes: Axes, run: Run) -> None:
    axes.set(title="The champion", xticks=[], yticks=[], xlim=(-0.42, 1.38), ylim=(1.03, -0.03))
    with suppress(EvolveError):  # every score so far was invalid
        champion = run.champion()
        network, graph = champion.network, lay_out(champion.network)
        colours = [
            (ink(theme.POSITIVE if edge.strength > 0 else theme.NEGATIVE), 0.1 + 0.8 * abs(edge.strength))
            for edge in graph.edges
        ]
        widths = [0.5 + 1.3 * abs(edge.strength) for edge in graph.edges]
        dashes = ["--" if edge.delayed else "-" for edge in graph.edges] or "-"
        axes.add_collection(
            LineCollection([edge.path for edge in graph.edges], colors=colours, linewidths=widths, linestyles=dashes)
        )
        axes.scatter(
            graph.points[:, 0],
            graph.points[:, 1],
            s=np.clip(170 / graph.crowding, 2, 9) ** 2,
            color=ink(theme.TEXT),
            linewidths=0,
            zorder=3,
        )
        names, muted = champion.info.names, {"va": "center", "size": 8, "color": ink(theme.MUTED), "clip_on": True}
        for index in labelled_inputs(graph, 26) if names else ():
            axes.text(-0.05, graph.points[index, 1], f"{names[index]:.13}", muted, ha="right")
        for name, (_, y) in list(zip(names[network.inputs :], graph.points[-network.outputs :], strict=False))[
            :: network.outputs // 26 + 1
        ]:
            axes.text(1.05, y, f"{name:.12}", muted)
        axes.set_xlabel(
            "blue weights are positive, orange negative" + "; dashes read the last tick" * network.recurrent, size=8
        )


def _draw_comparison(figure: Figure, histories: list[Curves], axis: str) -> None:
    panels = figure.subplot_mosaic(
        [["validation", "validation", "best"], ["mean", "edges", "speed"]], height_ratios=[3, 2]
    )
    groups = group_by_settings(histories)
    figure.suptitle(
        ", ".join(sorted({Path(curves.config["game"]).name for curves in histories})), size=14, weight="bold"
    )
    for name, title in COMPARED.items():
        axes = _frame(panels[name], title, axis, counts=name in ("edges", "speed"))
        for place, (label, members) in enumerate(groups.items()):
            (x, (low, median, high)), colour = band(members, name), ink(theme.species_colour(place + 1))
            note = f" (median and quartiles of {len(members)} seeds)" * (len(members) > 1)
            dashes = ("-", "--", ":")[place // len(theme.SERIES) % 3]
            axes.plot(x, median, color=colour, label=label + note, linestyle=dashes)
            axes.plot(x[-1], median[-1], "o", color=colour, clip_on=False)  # all there is of runs solved at once
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    panels["validation"].legend()
