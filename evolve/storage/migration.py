"""Bringing a snapshot of an earlier format up to today's, in memory."""

from typing import Any

from numpy.typing import NDArray

JOURNAL_MODE_BYTES = slice(18, 20)
"""The part of an SQLite file's header that holds 1 for a rollback journal, and 2 for a write-ahead log."""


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
    if "history" in arrays:
        arrays["history"] = arrays["history"].copy()
        arrays["history"][JOURNAL_MODE_BYTES] = 1
