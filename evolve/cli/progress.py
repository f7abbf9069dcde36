"""Live progress, drawn on its own thread so that a slow or paused terminal cannot hold up training."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from evolve.cli.output import say
from evolve.storage.summary import Summary
from evolve.wording import amount, duration, figure, share

Update = TypeVar("Update")

FIRST_LINE_SECONDS = 1.0
LONGEST_GAP_SECONDS = 30.0


def figures(summary: Summary) -> dict[str, str]:
    """The figures that show how training is going, by their labels."""
    champion = summary["champion"]
    generation = f"{summary['generations']:,}"
    if summary["generation_seconds"]:
        generation += f" (+{summary['generation_share']:.0%})"
    return {
        "generation": generation,
        "best": figure(summary["best"]),
        "mean": figure(summary["mean"]),
        "champion": f"{figure(champion['validation'])} ({share(champion['success_rate'])})" if champion else "-",
        "species": str(summary["species_count"]),
        "steps/s": amount(summary["steps_per_second"]),
        "time": duration(summary["seconds"]),
        "left": duration(summary["time_left"]),
    }


def line(summary: Summary) -> str:
    """Those figures on one line, for a log."""
    return "  ".join(f"{name} {value}" for name, value in figures(summary).items())


@contextmanager
def showing_progress() -> Iterator[Callable[[Summary], None]]:
    """Yield a function that takes the latest summary: a table on a terminal, and otherwise a line now and then."""
    latest = deque[Summary](maxlen=1)
    if sys.stderr.isatty():
        with _live_table(latest):
            yield latest.append
        return
    with _occasional_lines(latest, line):
        yield latest.append
    if latest:
        say(line(latest[0]))


@contextmanager
def showing_share(work: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of `work` that is done, and say so now and then."""
    latest = deque[float](maxlen=1)
    with _occasional_lines(latest, lambda done: f"{work}: {done:.0%}"):
        yield latest.append


@contextmanager
def _live_table(latest: deque[Summary]) -> Iterator[None]:
    """Keep a table of the latest summary on the terminal, while the block runs."""
    from rich.console import Console
    from rich.live import Live
    from rich.table import Table

    def render() -> Table | str:
        if not latest:
            return ""
        cells = figures(latest[0])
        table = Table(*cells, box=None, header_style="dim", pad_edge=False)
        table.add_row(*cells.values(), style="bold")
        return table

    with Live(console=Console(file=sys.stderr), get_renderable=render, redirect_stdout=False):
        yield


@contextmanager
def _occasional_lines(latest: deque[Update], describe: Callable[[Update], str]) -> Iterator[None]:
    """Describe the latest update at growing intervals, while the block runs."""
    ended = threading.Event()

    def print_lines() -> None:
        gap = FIRST_LINE_SECONDS
        while not ended.wait(gap):
            if latest:
                say(describe(latest[0]))
                gap = min(2 * gap, LONGEST_GAP_SECONDS)

    threading.Thread(target=print_lines, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
