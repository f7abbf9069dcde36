"""The plot of one run: its fitness, species, network size, speed and champion."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from evolve.errors import EvolveError
from evolve.storage.champion import Champion
from evolve.storage.reader import RunReader
from evolve.targets.installed import installed_games
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.network_layout import Graph, labelled_inputs, lay_out
from evolve_viewer.drawing.theme import ink
from evolve_viewer.plots.curves import Curves
from evolve_viewer.plots.style import label_axes, legend_above, set_heading

NAMED_EVENTS = 6
NAMED_PORTS = 26  # on each side of the network
SHOWN_SPECIES = 400
HISTOGRAM_EPISODES = 5000
HEADROOM = 1.08


def draw_run(figure: Figure, curves: Curves, axis: str) -> None:
    """Fill a figure with the panels of one run."""
    config = curves.config
    metrics = _champion_metrics(curves)
    rows: list[Any] = [["fitness", "fitness", "network"], ["species", "size", "speed"]]
    heights = [3.0, 2.0]
    if metrics:
        rows.append(["metrics", "metrics", "metrics"])
        heights.append(1.6)
    panels = figure.subplot_mosaic(rows, height_ratios=heights)
    set_heading(figure, f"{Path(config['game']).name}, by {config['algorithm']}, seed {config['seed']}")
    _draw_fitness(panels["fitness"], curves, axis)
    _draw_champion(panels["network"], curves.run)
    _draw_species(panels["species"], curves, axis)
    _draw_size(panels["size"], curves, axis)
    _draw_speed(panels["speed"], curves, axis)
    if metrics:
        _draw_histograms(panels["metrics"], metrics)


def _draw_fitness(axes: Axes, curves: Curves, axis: str) -> None:
    label_axes(axes, "Fitness", axis)
    x = curves.x
    series = curves.series
    marker = "o" if len(x) < 3 else None
    low = series["mean"] - series["stdev"]
    high = np.minimum(series["mean"] + series["stdev"], series["best"])
    axes.plot(x, series["best"], color=ink(theme.BEST), marker=marker, label="best")
    axes.plot(x, series["mean"], color=ink(theme.MEAN), marker=marker, label="mean")
    axes.fill_between(x, low, high, color=ink(theme.MEAN), alpha=0.15, linewidth=0, label="± one standard deviation")
    axes.step(x, series["validation"], where="post", color=ink(theme.CHAMPION), lw=2, label="champion, on fresh seeds")
    for place, (at, words) in enumerate(curves.events):
        axes.axvline(at, color=ink(theme.TEXT), linestyle=":", linewidth=1)
        if place < NAMED_EVENTS:
            axes.text(at, 0.03, f"{words:.60}", transform=axes.get_xaxis_transform(), rotation=90, ha="right", size=8)
    legend_above(axes)


def _draw_species(axes: Axes, curves: Curves, axis: str) -> None:
    """Stack the sizes of the species. If there are too many for that, or too few censuses, plot their number."""
    censuses = curves.run.censuses()
    ids = sorted({species for census in censuses for species in census.sizes})
    if len(censuses) > 1 and 0 < len(ids) <= SHOWN_SPECIES:
        label_axes(axes, "Genomes in each species", axis, counts=True)
        x = np.interp([census.generation for census in censuses], curves.series["generation"], curves.x)
        sizes = np.array([[census.sizes.get(species, 0) for census in censuses] for species in ids], np.float64)
        colours = [ink(theme.species_colour(species)) for species in ids]
        axes.stackplot(x, sizes, colors=colours, alpha=0.85, linewidth=0)
        axes.set(ymargin=0)
    else:
        label_axes(axes, "Number of species", axis, counts=True)
        axes.plot(curves.x, curves.series["species"], color=ink(theme.BEST))
        axes.set(ylim=(0, None))


def _draw_size(axes: Axes, curves: Curves, axis: str) -> None:
    label_axes(axes, "The best network", axis, counts=True)
    axes.plot(curves.x, curves.series["edges"], color=ink(theme.BEST), label="edges")
    axes.plot(curves.x, curves.series["nodes"], color=ink(theme.CHAMPION), label="nodes")
    legend_above(axes)
    _start_at_zero(axes)


def _draw_speed(axes: Axes, curves: Curves, axis: str) -> None:
    label_axes(axes, "Steps a second", axis, counts=True)
    axes.plot(curves.x, curves.series["speed"], color=ink(theme.GOOD), lw=1)
    _start_at_zero(axes)


def _start_at_zero(axes: Axes) -> None:
    _, top = axes.get_ylim()
    axes.set_ylim(0, top * HEADROOM)


def _draw_champion(axes: Axes, run: RunReader) -> None:
    axes.set(title="The champion", xticks=[], yticks=[], xlim=(-0.54, 1.46), ylim=(1.03, -0.03))
    try:
        champion = run.champion()
    except EvolveError:  # Every score so far was invalid.
        return
    graph = lay_out(champion.network)
    _draw_edges(axes, graph)
    x, y = graph.points.T
    diameters = np.clip(170 / graph.crowding, 2, 9)
    axes.scatter(x, y, s=diameters**2, color=ink(theme.TEXT), linewidths=0, zorder=3)
    if champion.info.names:
        _name_ports(axes, graph, champion)
    key = "blue weights are positive, orange negative"
    if champion.network.recurrent:
        key += "; dashes read the last tick"
    axes.set_xlabel(key, size=8)


def _draw_edges(axes: Axes, graph: Graph) -> None:
    colours = [
        (ink(theme.POSITIVE if edge.strength > 0 else theme.NEGATIVE), 0.1 + 0.8 * abs(edge.strength))
        for edge in graph.edges
    ]
    widths = [0.5 + 1.3 * abs(edge.strength) for edge in graph.edges]
    dashes = ["--" if edge.delayed else "-" for edge in graph.edges] or "-"
    paths = [edge.path for edge in graph.edges]
    axes.add_collection(LineCollection(paths, colors=colours, linewidths=widths, linestyles=dashes))


def _name_ports(axes: Axes, graph: Graph, champion: Champion) -> None:
    network = champion.network
    names = champion.info.names
    font = {"va": "center", "size": 8, "color": ink(theme.MUTED), "clip_on": True}
    _, heights = graph.points.T
    for index in labelled_inputs(graph, NAMED_PORTS):
        axes.text(-0.05, heights[index], f"{names[index]:.13}", font, ha="right")
    outputs = list(zip(names[network.inputs :], heights[-network.outputs :], strict=False))
    stride = network.outputs // NAMED_PORTS + 1
    for name, height in outputs[::stride]:
        axes.text(1.05, height, f"{name:.12}", font)


def _champion_metrics(curves: Curves) -> dict[str, NDArray[Any]]:
    """The champion's metrics on unseen episodes, if its game is an installed one that asks for them to be plotted."""
    entry = installed_games().get(curves.config["game"])
    if entry is None or not entry.load().histograms:
        return {}
    from evolve.champions.evaluation import play_unseen
    from evolve.champions.loading import arena_for

    champion = curves.run.champion()
    if champion.info.game != curves.config["game"]:  # It might name Python code, which `plot` never runs.
        return {}
    return play_unseen(arena_for(champion), champion.network, HISTOGRAM_EPISODES, 0).metrics


def _draw_histograms(axes: Axes, metrics: dict[str, NDArray[Any]]) -> None:
    for place, (name, values) in enumerate(metrics.items()):
        bin_edges = np.arange(values.min(), values.max() + 2) - 0.5
        label = f"{name}: mean {values.mean():.1f}"
        axes.hist(values, bin_edges.tolist(), color=ink(theme.SERIES[place]), alpha=0.6, label=label)
        axes.set(title=f"The champion on {len(values):,} unseen episodes")
    legend_above(axes)
