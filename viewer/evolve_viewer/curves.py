"""Runs' histories as arrays, ready to plot."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.config.tables import flatten
from evolve.errors import InputError
from evolve.storage.run import Run
from evolve.targets.installed import installed_games

Series = NDArray[np.float64]

POINTS, HISTOGRAM_EPISODES = 1000, 5000
SHOWN_SPECIES = 400
COLUMNS = (
    "generation",
    "evaluations",
    "seconds",
    "steps",
    "validation",
    "best",
    "mean",
    "stdev",
    "species",
    "nodes",
    "edges",
)
TOTALS = 5  # the first columns only grow, so a group of generations takes their last value and not their mean
AXES = {"generations": "generation", "evaluations": "evaluations", "time": "seconds"}


class Curves(NamedTuple):
    run: Run
    config: dict[str, Any]
    x: Series
    series: dict[str, Series]
    events: list[tuple[float, str]]


def read_curves(run: Run, axis: str) -> Curves:
    """A run's history, averaged down to about POINTS rows."""
    ((last,),) = run.query("SELECT max(generation) FROM generations")
    if last is None:
        raise InputError(f"{run.path} has not finished a generation yet.")
    chosen = ", ".join(name if place < TOTALS else f"avg({name})" for place, name in enumerate(COLUMNS[1:], 1))
    # SQLite takes the bare columns from the row that holds the maximum.
    query = f"SELECT max(generation), {chosen} FROM generations GROUP BY (generation + ?1 - 1) / ?1 ORDER BY 1"
    series = dict(zip(COLUMNS, np.array(run.query(query, [last // POINTS + 1]), np.float64).T, strict=True))
    series["speed"] = np.diff(series["steps"], prepend=0) / np.maximum(np.diff(series["seconds"], prepend=0), 1e-9)
    events = run.query(f"SELECT {AXES[axis]}, event FROM generations WHERE event IS NOT NULL")
    return Curves(run, run.config(), series[AXES[axis]], series, events)


def champion_metrics(curves: Curves) -> dict[str, NDArray[Any]]:
    """The champion's metrics on unseen courses, if its game is an installed one that asks for them to be plotted."""
    entry = installed_games().get(curves.config["game"])
    if entry is None or not entry.load().histograms:
        return {}
    from evolve.champions.evaluation import play_unseen
    from evolve.champions.loading import arena_for

    champion = curves.run.champion()
    if champion.info.game != curves.config["game"]:  # it might name Python code, which `plot` never runs
        return {}
    return play_unseen(arena_for(champion), champion.network, HISTOGRAM_EPISODES, 0).metrics


def species_sizes(curves: Curves) -> tuple[Series, list[int], Series]:
    """The x of each census, the species' ids, and their sizes shaped [species, census]."""
    rows = curves.run.query("SELECT generation, sizes FROM species ORDER BY 1")
    censuses = [dict(json.loads(sizes)) for _, sizes in rows]
    ids = sorted({species for census in censuses for species in census})
    ids = ids if len(ids) <= SHOWN_SPECIES else []
    x = np.interp([generation for generation, _ in rows], curves.series["generation"], curves.x)
    return x, ids, np.array([[census.get(species, 0) for census in censuses] for species in ids], np.float64)


def group_by_settings(runs: Sequence[Curves]) -> dict[str, list[Curves]]:
    """Runs that differ only by seed go together, under a label that says what sets each group apart."""
    groups: dict[tuple[tuple[str, str], ...], list[Curves]] = {}
    for curves in runs:
        settings = flatten(curves.config).items()
        kept = [
            (key, str(value)) for key, value in settings if key != "seed" and not key.startswith(("stop.", "snapshot"))
        ]
        groups.setdefault(tuple(kept), []).append(curves)
    tables = [dict(key) for key in groups]
    differing = [
        key for key in tables[0] if all(key in table for table in tables) and len({table[key] for table in tables}) > 1
    ]
    labels = [", ".join(f"{key.rpartition('.')[2]} = {table[key]:.24}" for key in differing[:3]) for table in tables]
    if len(set(labels)) < len(labels) or not differing:
        homes = [one.run.path.parent if others else one.run.path for one, *others in groups.values()]
        labels = [f"{number}: " * (len(homes) > 1) + home.name for number, home in enumerate(homes, 1)]
    return dict(zip(labels, groups.values(), strict=True))


def band(members: Sequence[Curves], name: str) -> tuple[Series, Series]:
    """A common x from when all have begun, and the three quartiles there. A run that has ended keeps its last value."""
    x = np.unique(np.concatenate([curves.x for curves in members]))
    x = x[x >= max(curves.x[0] for curves in members)]
    x = x[:: -(len(x) // POINTS + 1)][::-1]
    values = [np.interp(x, curves.x, curves.series[name]) for curves in members]
    return x, np.percentile(values, [25, 50, 75], axis=0)
