"""Writing a champion or a history for use elsewhere."""

import csv
import io
import os
from collections.abc import Callable
from pathlib import Path

from evolve.errors import InputError, suggest
from evolve.run.files import write_text
from evolve.run.folder import Run, check_output
from evolve.run.history import Row

Source = str | os.PathLike[str] | None


def _history(source: Source) -> str:
    if source is not None and Path(source).is_file():
        raise InputError(f"{source} is a file, and has no history. Name a run's folder.")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row._fields)
    for row in Run.find(source).history():
        formula = row.event and row.event[0] in "=+-@\t\r"  # a spreadsheet would run it
        writer.writerow(row._replace(event=f"'{row.event}") if formula else row)
    return text.getvalue()


def _champion(source: Source) -> str:
    from evolve.run.players import load

    return load(source).to_json()


FORMATS: dict[str, Callable[[Source], str]] = {"csv": _history, "json": _champion}


def export(source: Source, kind: str, output: str | os.PathLike[str]) -> None:
    """Write a run's history (`csv`), or a champion in any other format."""
    if kind not in FORMATS:
        raise InputError(f"There is no format called {kind!r}. {suggest(kind, FORMATS)}")
    check_output(Path(output))
    write_text(Path(output), FORMATS[kind](source))
