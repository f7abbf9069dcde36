"""Bringing a snapshot of an earlier format up to today's, in memory."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

JOURNAL_MODE_BYTES = slice(18, 20)
"""The part of an SQLite file's header that holds 1 for a rollback journal, and 2 for a write-ahead log."""

RENAMED_SINCE_FORMAT_1 = {
    "neat": {"spans": "genomes.spans", "nodes": "genomes.nodes", "links": "genomes.links"},
    "cma": {
        "_mean": "distribution.mean",
        "_sigma": "distribution.sigma",
        "_C": "distribution.covariance",
        "_B": "distribution.axes",
        "_D": "distribution.axis_lengths",
        "_p_sigma": "distribution.sigma_path",
        "_pc": "distribution.covariance_path",
        "_g": "distribution.updates",
    },
}
"""For each algorithm, the old and the new names of the arrays of its state."""


def migrate(notes: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Change the notes, and those arrays that were read, in place."""
    if notes["format"] == 1:
        _from_format_1(notes, arrays)


def _from_format_1(notes: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Its champion's figures came from the seeds that chose it, so they are dropped, and resuming measures it again."""
    counters = notes["counters"]
    notes["format"] = 2
    notes["rules"] = None
    notes["ports"] = [port[:1] for port in notes["ports"]]  # it took an open bound of a whole number for a range
    notes["validation"] = {
        "record": notes.pop("standing")["record"],
        "training_steps": max(counters["steps"], counters["generations"]),
    }
    for name in "marks.fitness", "marks.success":
        arrays.pop(name, None)
    old_names = [name for name in arrays if name.startswith("algorithm.")]
    if old_names:
        state = {name.removeprefix("algorithm."): arrays.pop(name) for name in old_names}
        with suppress(KeyError, TypeError, ValueError, OverflowError):  # Restoring will say what is missing.
            _rename_state(notes["config"]["algorithm"], state)
        arrays |= {f"algorithm.{name}": array for name, array in state.items()}
    if "history" in arrays:
        arrays["history"] = arrays["history"].copy()
        arrays["history"][JOURNAL_MODE_BYTES] = 1


def _rename_state(algorithm: str, state: dict[str, NDArray[Any]]) -> None:
    """Give an algorithm's arrays today's names, and part those that held several things."""
    for old, new in RENAMED_SINCE_FORMAT_1.get(algorithm, {}).items():
        state[new] = state.pop(old)
    if algorithm == "es":
        state["centre"], state["first_moment"], state["second_moment"], _scratch = state.pop("adam")
    if algorithm == "cma":
        restarts, improved, best_median, population = state.pop("counters")
        state["restarts"] = np.array(int(restarts), np.int64)
        state["improved"] = np.array(int(improved), np.int64)
        state["best_median"] = np.array(best_median)
        state["population"] = np.array(int(population), np.int64)
        state["distribution.cost_history"] = state.pop("_funhist_values").reshape(-1, 2)
