"""`train`, `sweep`, `resume` and `demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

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
from evolve.cli.output import as_argument, say

if TYPE_CHECKING:
    from evolve.storage.run import Run
    from evolve.storage.study import Study

DEMO = "survive-line-hard"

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
    from evolve.cli.launching import TrainerFlags, start_training
    from evolve.training.creation import RunRequest, create

    request = RunRequest(
        target=target,
        algorithm=algorithm,
        seed=seed,
        generations=generations,
        time=time,
        settings=parse_sets(sets),
        neat_config=neat_config,
        neat_version=neat_version,
        start=start,
        game=game,
    )
    flags = TrainerFlags(workers=workers, device=device.value, cluster=cluster)
    folder: Run | Study
    if repeat is None:
        folder = create(request, run, flags.hardware())
    else:
        from evolve.search.creation import create_repeat

        folder = create_repeat(request, repeat, run, flags.hardware())
    say(f"Training {target} in {as_argument(folder)}. Ctrl-C saves and stops.")
    start_training(folder, flags, watch=watch, detach=detach, as_json=as_json)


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
    from evolve.cli.launching import TrainerFlags, start_training
    from evolve.search.creation import SweepRequest, create_sweep
    from evolve.training.creation import RunRequest

    each_run = RunRequest(
        target=target,
        algorithm=algorithm,
        seed=seed,
        generations=generations,
        settings=parse_sets(sets),
        neat_config=neat_config,
        neat_version=neat_version,
        start=start,
        game=game,
    )
    request = SweepRequest(each_run, grid=parse_grid(grid), trials=trials, time=time, repeat=repeat)
    flags = TrainerFlags(workers=workers, device=device.value, cluster=cluster)
    study = create_sweep(request, run, flags.hardware())
    say(f"Sweeping {target} in {as_argument(study)}. Ctrl-C saves and stops.")
    start_training(study, flags, watch=watch, detach=detach, as_json=as_json)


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
    from evolve.cli.launching import TrainerFlags, start_training
    from evolve.storage.study import find_folder

    flags = TrainerFlags(
        workers=workers,
        device=device.value,
        cluster=cluster,
        generations=generations,
        time=time,
        game=game,
        sets=sets or (),
    )
    start_training(find_folder(run), flags, watch=watch, detach=detach, as_json=as_json)


def demo(seed: Seed = None, workers: Workers = None, as_json: Json = False) -> None:
    """Train survive-line-hard and watch it learn. With no display, save a GIF and a plot."""
    from evolve_viewer.window import has_display

    from evolve.cli.launching import train_demo
    from evolve.cli.summaries import report_summary

    windowed = has_display()
    run = train_demo(DEMO, windowed=windowed, seed=seed, workers=workers, as_json=as_json)
    if not windowed:
        _save_story_and_plot(run)
    report_summary(run, as_json)


def _save_story_and_plot(run: "Run") -> None:
    from evolve_viewer import plots, watching

    from evolve.storage.outputs import default_output

    say("There is no display, so the story of this run goes into a GIF.")
    movie = default_output(Path(f"{run.path}.gif"))
    picture = default_output(Path(f"{run.path}.png"))
    watching.record(run, watching.Choices(story=True), movie, frames=None)
    plots.plot([run], picture, "generations")
    say(f"Wrote {as_argument(movie)} and {as_argument(picture)}.")
