"""`train`, `sweep`, `resume`, `status` and `stop`."""

import os
import sys
from typing import Annotated, Any

from typer import Argument, Option

from evolve.cli import studies
from evolve.cli.arguments import (
    Cluster,
    Detach,
    Device,
    DeviceName,
    GameCode,
    Generations,
    Json,
    NeatConfig,
    NeatVersion,
    RunFolder,
    Sets,
    Time,
    Watch,
    Workers,
    parse_grid,
    parse_sets,
)
from evolve.cli.output import as_argument, report, say
from evolve.cli.processes import detach as run_detached
from evolve.cli.processes import open_viewer
from evolve.cli.progress import showing_progress
from evolve.cli.summaries import describe
from evolve.storage.run import Run
from evolve.storage.study import Change, Study, find_folder
from evolve.training.interrupts import request_stop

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
    neat_version: NeatVersion = None,
    start: Start = None,
    game: GameCode = None,
    repeat: Annotated[int | None, Option(min=1, metavar="N", help="Run N seeds, and report their median.")] = None,
    watch: Watch = False,
    detach: Detach = False,
    workers: Workers = None,
    device: Device = DeviceName.CPU,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Start a new run."""
    from evolve.backends.hardware import Hardware
    from evolve.training.creation import RunRequest, create

    hardware = Hardware(workers, device.value, cluster)
    settings = parse_sets(sets)
    request = RunRequest(target, algorithm, seed, generations, time, settings, neat_config, neat_version, start, game)
    folder: Run | Study
    if repeat is None:
        folder = create(request, run, hardware)
    else:
        from evolve.search.creation import create_repeat

        folder = create_repeat(request, repeat, run, hardware)
    say(f"Training {target} in {as_argument(folder)}. Ctrl-C saves and stops.")
    _carry_on(folder, watch, detach, as_json, None, **hardware._asdict())


def sweep(
    target: Target,
    run: Annotated[
        str | None, Option(metavar="DIR", help="The sweep's folder. If it holds this sweep, that goes on.")
    ] = None,
    trials: Annotated[int | None, Option(min=1, metavar="N", help="Try at most this many settings.")] = None,
    time: Annotated[
        str | None, Option(metavar="TOTAL", help="The time for it all. A search takes 10m by default.")
    ] = None,
    grid: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="Run every value, in place of a search.")] = None,
    repeat: Annotated[int | None, Option(min=1, metavar="N", help="Seeds for each trial. By default, 3.")] = None,
    generations: Annotated[int | None, Option(min=1, metavar="N", help="The budget of each run.")] = None,
    algorithm: AlgorithmName = None,
    seed: Seed = None,
    sets: Sets = None,
    neat_config: NeatConfig = None,
    neat_version: NeatVersion = None,
    start: Start = None,
    game: GameCode = None,
    watch: Watch = False,
    detach: Detach = False,
    workers: Workers = None,
    device: Device = DeviceName.CPU,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Search for good settings, or compare the ones that you list."""
    from evolve.backends.hardware import Hardware
    from evolve.search.creation import SweepRequest, create_sweep
    from evolve.training.creation import RunRequest

    hardware = Hardware(workers, device.value, cluster)
    settings = parse_sets(sets)
    each_run = RunRequest(target, algorithm, seed, generations, None, settings, neat_config, neat_version, start, game)
    study = create_sweep(SweepRequest(each_run, parse_grid(grid), trials, time, repeat), run, hardware)
    say(f"Sweeping {target} in {as_argument(study)}. Ctrl-C saves and stops.")
    _carry_on(study, watch, detach, as_json, None, **hardware._asdict())


def resume(
    run: RunFolder = None,
    generations: Generations = None,
    time: Time = None,
    sets: Sets = None,
    game: GameCode = None,
    watch: Watch = False,
    detach: Detach = False,
    workers: Workers = None,
    device: Device = DeviceName.CPU,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Go on with a run or a sweep, exactly where it was. --time grants a new budget."""
    hardware = {"workers": workers, "device": device.value, "cluster": cluster}
    _carry_on(find_folder(run), watch, detach, as_json, sets, generations=generations, time=time, game=game, **hardware)


def _carry_on(
    folder: Run | Study, watch: bool, detach: bool, as_json: bool, sets: list[str] | None, **flags: Any
) -> None:
    if watch and (shown := folder.members() if isinstance(folder, Study) else [folder]):
        open_viewer(shown[0])
    elif watch:
        say("A search keeps no runs, so there is nothing to watch. `evolve plot` shows its trials so far.")
    if detach:
        words = [f"--{name}={value}" for name, value in flags.items() if value is not None]
        run_detached(folder, words + [f"--set={pair}" for pair in sets or []])
    else:
        train_here(folder, as_json, settings=parse_sets(sets), **flags)
    show(folder, as_json)


def train_here(folder: Run | Study, as_json: bool, **arguments: Any) -> None:
    """Train in this process, showing progress. After a signal, report and exit."""
    from evolve.backends.hardware import Hardware

    hardware = Hardware(arguments.get("workers"), arguments.get("device", "cpu"), arguments.get("cluster"))
    change = Change(
        generations=arguments.get("generations"),
        time=arguments.get("time"),
        settings=arguments.get("settings", {}),
        game=arguments.get("game"),
    )
    try:
        with showing_progress() as progress:
            if isinstance(folder, Run):
                from evolve.training.trainer import train_run

                train_run(folder, change, hardware, progress)
            else:
                from evolve.search.trainer import train_study

                if train_study(folder, change, hardware, progress).plan().get("stop_reason") == "finished":
                    studies.draw(folder)
    except SystemExit as signalled:
        show(folder, as_json)
        sys.stderr.flush()
        os._exit(int(signalled.code or 0))  # a thread that is still compiling would delay a normal exit


def show(folder: Run | Study, as_json: bool, species: bool = False) -> None:
    if isinstance(folder, Run):
        summary = folder.summary()
        report(summary, describe(summary, species), as_json)
    else:
        study_summary = folder.summary()
        report(study_summary, studies.describe_study(study_summary), as_json)


def status(run: RunFolder = None, as_json: Json = False) -> None:
    """Say how a run is doing, and whether it is running, stopped or crashed."""
    show(find_folder(run), as_json, species=True)


def stop(run: RunFolder = None, as_json: Json = False) -> None:
    """Ask a running trainer to save and end."""
    folder = find_folder(run)
    if not request_stop(folder):
        say("It was not running.")
    show(folder, as_json)
