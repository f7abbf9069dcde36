"""A run's history as arrays, ready to plot."""

from typing import Any, NamedTuple

import numpy as np

from evolve.errors import InputError
from evolve.storage.reader import RunReader, Series

POINTS = 1000
AXES = {"generations": "generation", "evaluations": "evaluations", "time": "seconds"}
"""The figure of the history that each choice of x axis counts."""


class Curves(NamedTuple):
    """One run's figures along a chosen x axis."""

    run: RunReader
    config: dict[str, Any]
    x: Series
    series: dict[str, Series]
    """Each field of the run's `Curve`, and `speed` in steps a second."""
    events: list[tuple[float, str]]
    """The x and the description of each change of settings or rules."""


def read_curves(run: RunReader, axis: str) -> Curves:
    """A run's history, averaged down to about POINTS points."""
    curve = run.curve(POINTS)
    if not len(curve.generation):
        raise InputError(f"{run.path} has not finished a generation yet.")
    steps = np.diff(curve.steps, prepend=0)
    seconds = np.diff(curve.seconds, prepend=0)
    series = {**curve._asdict(), "speed": steps / np.maximum(seconds, 1e-9)}
    events = [(getattr(row, AXES[axis]), str(row.event)) for row in run.events()]
    return Curves(run=run, config=run.config(), x=series[AXES[axis]], series=series, events=events)
