"""`train`, `resume`, `status` and `stop`."""

import os
import sys
from typing import Annotated, Any

from typer import Argument, Option

from evolve.cli.arguments import (
    Detach,
    GameCode,
    Generations,
    Json,
    NeatConfig,
    RunFolder,
    Sets,
    Time,
    Watch,
    Workers,
    parse_sets,
)
from evolve.cli.output import as_argument, report, say
from evolve.cli.processes import detach as run_detached
from evolve.cli.processes import open_viewer
from evolve.cli.progress import showing_progress
from evolve.cli.summaries import describe
from evolve.run.folder import Run
from evolve.run.interrupts import request_stop

Target = Annotated[str, Argument(metavar="TARGET", help="A game or preset, a .toml config, FILE.py[:Name] or gym:ID.")]
NewFolder = Annotated[
    str | None, Option(metavar="DIR", help="The run's folder. By default, a new one in checkpoints/.")
]
AlgorithmName = Annotated[str | None, Option(metavar="NAME", help="neat, mutation, es or cma.")]
Seed = Annotated[int | None, Option(metavar="N", help="Makes the run repeatable. By default, drawn at random.")]
Start = Annotated[
    str | None, Option("--from", metavar="FILE", help="A champion, a run or a neat-python file to put in generation 0.")
]


def train(
    target: Target,
    run: NewFolder = None,
    algorithm: AlgorithmName = None,
    seed: Seed = None,
    generations: Generations = None,
    time: Time = None,
    sets: Sets = None,
    neat_config: NeatConfig = None,
    start: Start = None,
    game: GameCode = None,
    watch: Watch = False,
    detach: Detach = False,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Start a new run."""
    from evolve.run.creation import create

    settings = parse_sets(sets)
    folder = create(
        target,
        run,
        algorithm=algorithm,
        seed=seed,
        generations=generations,
        time=time,
        settings=settings,
        neat_config=neat_config,
        start=start,
        game=game,
    )
    say(f"Training {target} in {as_argument(folder)}. Ctrl-C saves and stops.")
    resume(str(folder.path), watch=watch, detach=detach, workers=workers, as_json=as_json)


def resume(
    run: RunFolder = None,
    generations: Generations = None,
    time: Time = None,
    sets: Sets = None,
    game: GameCode = None,
    watch: Watch = False,
    detach: Detach = False,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Go on with a run, exactly where it was. --time grants a new budget."""
    folder, limits = Run.find(run), {"generations": generations, "time": time, "game": game, "workers": workers}
    if watch:
        open_viewer(folder)
    if detach:
        flags = [f"--{name}={value}" for name, value in limits.items() if value is not None]
        run_detached(folder, flags + [f"--set={pair}" for pair in sets or []])
    else:
        train_here(folder, as_json, settings=parse_sets(sets), **limits)
    show(folder, as_json)


def train_here(run: Run, as_json: bool, **arguments: Any) -> None:
    """Train in this process, showing progress. After a signal, report and exit."""
    from evolve.run import training

    try:
        with showing_progress() as progress:
            training.resume(run, progress=progress, **arguments)
    except SystemExit as signalled:
        show(run, as_json)
        sys.stderr.flush()
        os._exit(int(signalled.code or 0))  # a thread that is still compiling would delay a normal exit


def show(run: Run, as_json: bool, species: bool = False) -> None:
    summary = run.summary()
    report(summary, describe(summary, species), as_json)


def status(run: RunFolder = None, as_json: Json = False) -> None:
    """Say how a run is doing, and whether it is running, stopped or crashed."""
    show(Run.find(run), as_json, species=True)


def stop(run: RunFolder = None, as_json: Json = False) -> None:
    """Ask a running trainer to save and end."""
    folder = Run.find(run)
    if not request_stop(folder):
        say("It was not running.")
    show(folder, as_json)
