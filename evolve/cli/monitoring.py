"""`status` and `stop`. Scripts poll these, so nothing here may import numba, numpy or pydantic."""

from evolve.cli.arguments import JSON, RUN
from evolve.cli.output import say
from evolve.cli.summaries import report_summary
from evolve.storage.study import find_folder


@RUN
@JSON
def status(run: str | None, as_json: bool) -> None:
    """Say how a run is doing, and whether it is running, stopped or crashed."""
    report_summary(find_folder(run), as_json, in_detail=True)


@RUN
@JSON
def stop(run: str | None, as_json: bool) -> None:
    """Ask a running trainer to save and end."""
    from evolve.training.interrupts import request_stop

    folder = find_folder(run)
    if not request_stop(folder):
        say("It was not running.")
    report_summary(folder, as_json)
