"""Writing a champion or a history for use elsewhere."""

import csv
import io
from pathlib import Path

from evolve.errors import InputError, suggest
from evolve.files import Place, name_of, write_text
from evolve.storage.history import Row
from evolve.storage.outputs import check_output
from evolve.storage.run import Run

FORMATS = ("json", "python", "neat-python", "csv")


def _history(source: Place | None) -> str:
    if source is not None and Path(source).is_file():
        raise InputError(f"{source} is a file, and has no history. Name a run's folder.")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row._fields)
    for row in Run.find(source).history():
        looks_like_formula = row.event and row.event[0] in "=+-@\t\r"  # A spreadsheet would run it.
        writer.writerow(row._replace(event=f"'{row.event}") if looks_like_formula else row)
    return text.getvalue()


def _champion(source: Place | None, kind: str, generation: int | None) -> str:
    from evolve.champions.loading import load

    champion = load(source, generation)
    if kind == "python":
        from evolve.interop.standalone import to_python

        return to_python(champion.network, champion.info.names)
    if kind == "neat-python":
        from evolve.interop.objects import to_their_json

        return to_their_json(champion.network, champion.info.model_dump(include={"fitness", "generation"}))
    return champion.to_json()


def export(source: Place | None, format: str, output: Place, *, generation: int | None = None) -> None:
    """Write a champion, or a run's history, to a file.

    Args:
        source: A run, a champion file, or a game for its pretrained champion. None is the newest run.
        format: `json` (our champion), `python` (one file that needs only the standard library), `neat-python`, or
            `csv` (the history).
        output: The file to write. It may not be the source, a run's own file, or a `.py` or `.toml` file of yours.
        generation: Take this past champion of the run, or the best of the nearest kept generation.

    Raises:
        InputError: An argument is bad, or the format cannot hold this network.

    Example:
        >>> evolve.export("cartpole", "python", "balancer.py")
    """
    if format not in FORMATS:
        raise InputError(f"There is no format called {format!r}. {suggest(format, FORMATS)}")
    if format == "csv" and generation is not None:
        raise InputError("csv is the whole history, so it takes no --generation.")
    check_output(Path(output), inputs=[source and name_of(source)])
    write_text(Path(output), _history(source) if format == "csv" else _champion(source, format, generation))
