"""Training a run or a study whose folder exists: in this process or in the background, with or without a viewer."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from evolve.cli import processes
from evolve.cli.arguments import parse_sets
from evolve.cli.output import as_argument, say
from evolve.cli.progress import showing_progress
from evolve.cli.summaries import report_summary
from evolve.storage.outputs import default_output
from evolve.storage.run import Run
from evolve.storage.study import Change, Study

if TYPE_CHECKING:
    from evolve.backends.hardware import Hardware


class TrainerFlags(NamedTuple):
    """The flags that a trainer takes, as they were typed, so that they can be passed on to one in the background."""

    workers: int | None = None
    device: str = "cpu"
    cluster: str | None = None
    generations: int | None = None
    time: str | None = None
    game: str | None = None
    sets: Sequence[str] = ()

    def hardware(self) -> "Hardware":
        """Where to train. This loads numba, which a command that only detaches should not wait for."""
        from evolve.backends.hardware import Hardware

        return Hardware(workers=self.workers, device=self.device, cluster=self.cluster)

    def change(self) -> Change:
        """What to change in the run before it goes on."""
        return Change(generations=self.generations, time=self.time, settings=parse_sets(self.sets), game=self.game)

    def command_line(self) -> list[str]:
        """The same flags, as arguments of `evolve resume`."""
        flags = [
            ("--workers", self.workers),
            ("--device", self.device),
            ("--cluster", self.cluster),
            ("--generations", self.generations),
            ("--time", self.time),
            ("--game", self.game),
            *(("--set", pair) for pair in self.sets),
        ]
        return [f"{flag}={value}" for flag, value in flags if value is not None]


def start_training(folder: Run | Study, flags: TrainerFlags, *, watch: bool, detach: bool, as_json: bool) -> None:
    """Train here or in the background, and then print the summary."""
    if watch:
        _watch_first_run(folder)
    if detach:
        processes.detach(folder, flags.command_line())
    else:
        train_here(folder, flags.change(), flags.hardware(), as_json)
    report_summary(folder, as_json)


def _watch_first_run(folder: Run | Study) -> None:
    runs = folder.members() if isinstance(folder, Study) else [folder]
    if runs:
        processes.open_viewer(runs[0])
    else:
        say("A search keeps no runs, so there is nothing to watch. `evolve plot` shows its trials so far.")


def train_here(folder: Run | Study, change: Change, hardware: "Hardware", as_json: bool) -> None:
    """Train in this process, showing progress. After a signal, print the summary and exit."""
    try:
        with showing_progress() as progress:
            if isinstance(folder, Run):
                from evolve.training.trainer import train_run

                train_run(folder, change, hardware, progress)
            else:
                from evolve.search.trainer import train_study

                train_study(folder, change, hardware, progress)
                _plot_if_finished(folder)
    except SystemExit as signalled:
        report_summary(folder, as_json)
        sys.stderr.flush()
        os._exit(int(signalled.code or 0))  # A thread that is still compiling would delay a normal exit.


def _plot_if_finished(study: Study) -> None:
    """Write a finished study's `plot.png`."""
    plan = study.plan()
    if plan.get("stop_reason") != "finished":
        return
    from evolve_viewer import plots

    output = default_output(study.path / "plot.png", plots.is_our_plot)
    plots.plot([study], output, "generations" if plan["kind"] == "repeat" else "time")


def train_demo(
    target: str, *, windowed: bool, seed: int | None = None, workers: int | None = None, as_json: bool = False
) -> Run:
    """Train a game with its own settings. If `windowed`, a viewer tells the run's story meanwhile."""
    from evolve.training.creation import RunRequest, create

    run = create(RunRequest(target, seed=seed))
    say(f"Training {target} in {as_argument(run)}. Ctrl-C saves and stops.")
    if windowed:
        processes.launch(["watch", str(run.path), "--story"])
    flags = TrainerFlags(workers=workers)
    train_here(run, flags.change(), flags.hardware(), as_json)
    return run
