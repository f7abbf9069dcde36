"""Writing a champion or a history for use elsewhere."""

import csv
import io
from pathlib import Path

from evolve.errors import InputError, suggest
from evolve.run.files import Place, name_of, write_text
from evolve.run.folder import Run
from evolve.run.history import Row
from evolve.run.outputs import check_output


def _history(source: Place | None) -> str:
    if source is not None and Path(source).is_file():
        raise InputError(f"{source} is a file, and has no history. Name a run's folder.")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row._fields)
    for row in Run.find(source).history():
        formula = row.event and row.event[0] in "=+-@\t\r"  # a spreadsheet would run it
        writer.writerow(row._replace(event=f"'{row.event}") if formula else row)
    return text.getvalue()


def _champion(source: Place | None, kind: str) -> str:
    from evolve.run.players import load

    champion = load(source)
    if kind == "python":
        from evolve.exchange.standalone import to_python

        return to_python(champion.network, champion.pedigree.names)
    if kind == "neat-python":
        from evolve.exchange.live import to_their_json

        return to_their_json(champion.network, champion.pedigree.model_dump(include={"fitness", "generation"}))
    return champion.to_json()


FORMATS = ("json", "python", "neat-python", "csv")


def export(source: Place | None, format: str, output: Place) -> None:
    """Write a run's history (`csv`), or a champion in any other format."""
    if format not in FORMATS:
        raise InputError(f"There is no format called {format!r}. {suggest(format, FORMATS)}")
    check_output(Path(output), inputs=[source and name_of(source)])
    write_text(Path(output), _history(source) if format == "csv" else _champion(source, format))
