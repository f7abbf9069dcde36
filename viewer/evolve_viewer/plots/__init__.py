"""`evolve plot`: one run in detail, several compared, or the trials of a search."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from evolve.errors import log
from evolve.files import Place, replacing
from evolve.storage.outputs import check_output, default_output
from evolve.storage.reader import FolderReader
from evolve.storage.run import Run
from evolve.storage.study import Study, find_folder
from evolve_viewer.plots.comparison import draw_comparison
from evolve_viewer.plots.curves import read_curves
from evolve_viewer.plots.one_run import draw_run
from evolve_viewer.plots.search import draw_search
from evolve_viewer.plots.style import STYLE

ENDINGS = (".png", ".svg", ".pdf")
SOFTWARE = "Evolve"
SIZE = (12, 7.6)  # inches


def plot(runs: Sequence[Place], output: Path | None, axis: str) -> Path | None:
    """Plot runs into a file or a window.

    Args:
        runs: Runs, folders of runs, or one search. With none, the newest is taken.
        output: The file to write. With none a window opens, or with no display a PNG goes beside the run.
        axis: What the x axis counts: `generations`, `evaluations` or `time`.

    Returns:
        The file that was written, or None if a window was shown.
    """
    if output:
        check_output(output, ENDINGS)
    draw, subject = _prepare(runs or [find_folder(None)], axis)
    with matplotlib.rc_context(STYLE):
        if output is None:
            if _show_in_window(draw):
                return None
            log.info("There is no display for a plot window, so the plot goes into a file.")
            output = default_output(Path(f"{subject}.png"), is_our_plot)
        figure = Figure(SIZE, layout="constrained")
        draw(figure)
        save_figure(figure, output)
    return output


def _prepare(places: Sequence[Place], axis: str) -> tuple[Callable[[Figure], None], Path]:
    """Return a function that draws the plot which suits these places, and the folder to name its file after."""
    subject = Path(places[0]).resolve()
    study = Study(places[0])
    if len(places) == 1 and study.exists() and not study.members():
        return partial(draw_search, study=study), subject
    runs = [run for place in places for run in Run.find_all(place)]
    if len(runs) == 1:
        subject = runs[0].path
    begun = [run for run in runs if run.has_begun() and run.recorded_summary()["generations"]]
    curves = [read_curves(FolderReader(run), axis) for run in begun or runs]  # If none has begun, reading says so.
    if len(curves) == 1:
        return partial(draw_run, curves=curves[0], axis=axis), subject
    return partial(draw_comparison, runs=curves, axis=axis), subject


def _show_in_window(draw: Callable[[Figure], None]) -> bool:
    """Show the plot until its window is closed. Return False at once if there is no display."""
    from matplotlib import pyplot

    figure = pyplot.figure("Evolve", SIZE, layout="constrained")
    if not figure.canvas.required_interactive_framework:
        pyplot.close(figure)
        return False
    draw(figure)
    pyplot.show()
    return True


def save_figure(figure: Figure, output: Path) -> None:
    """Write a figure in the format of the file's ending. A PNG is marked as ours."""
    kind = output.suffix.removeprefix(".").lower()
    with replacing(output) as file:
        figure.savefig(file, format=kind, dpi=110, metadata={"Software": SOFTWARE} if kind == "png" else None)


def is_our_plot(path: Path) -> bool:
    """Whether a file is a PNG that `save_figure` wrote, which a newer plot may replace."""
    try:
        with Image.open(path) as picture:
            return bool(picture.info.get("Software") == SOFTWARE)
    except (OSError, Image.DecompressionBombError):
        return False
