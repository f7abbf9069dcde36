"""`status` and `stop`. Scripts poll these, so nothing here may import numba, numpy or pydantic."""

from evolve.cli.arguments import Json, RunFolder
from evolve.cli.output import say


def status(run: RunFolder = None, as_json: Json = False) -> None:
    """Say how a run is doing, and whether it is running, stopped or crashed."""
    from evolve.cli.summaries import report_summary
    from evolve.storage.study import find_folder

    report_summary(find_folder(run), as_json, in_detail=True)


def stop(run: RunFolder = None, as_json: Json = False) -> None:
    """Ask a running trainer to save and end."""
    from evolve.cli.summaries import report_summary
    from evolve.storage.study import find_folder
    from evolve.training.interrupts import request_stop

    folder = find_folder(run)
    if not request_stop(folder):
        say("It was not running.")
    report_summary(folder, as_json)
