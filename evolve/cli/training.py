"""`train`, `sweep`, `resume` and `demo`."""

from pathlib import Path

from click import Choice, IntRange, argument, option

from evolve.cli.arguments import GAME_CODE, JSON, NEAT_CONFIG, NEAT_VERSION, RUN, SETS, WORKERS, parse_grid, parse_sets
from evolve.cli.launching import TrainerFlags, start_training, train_demo
from evolve.cli.output import as_argument, say
from evolve.cli.summaries import report_summary
from evolve.storage.outputs import default_output
from evolve.storage.run import Run
from evolve.storage.study import Study, find_folder

DEMO = "survive-line-hard"

TARGET = argument("target", help="A game or preset, a .toml config, FILE.py[:Name] or gym:ID.")
ALGORITHM = option("--algorithm", metavar="NAME", help="neat, mutation, es or cma.")
SEED = option("--seed", type=int, metavar="N", help="Makes the run repeatable. By default, drawn at random.")
GENERATIONS = option("--generations", type=int, metavar="TOTAL", help="Stop at this many generations. Replaces [stop].")
TIME = option("--time", metavar="8h", help="Stop after this much training. Replaces [stop].")
START = option(
    "--from", "start", metavar="FILE", help="A champion, a run or a neat-python file to put in generation 0."
)
WATCH = option("--watch", is_flag=True, help="Open the viewer, in a process of its own.")
DETACH = option("--detach", is_flag=True, help="Train in the background, and log to the run's folder.")
DEVICE = option(
    "--device",
    type=Choice(["cpu", "cuda"]),
    default="cpu",
    show_default=True,
    help="Where episodes are played. cuda is an NVIDIA GPU, for compiled games.",
)
CLUSTER = option("--cluster", metavar="ADDRESS", help="Play on a Dask cluster. `local` starts one here.")


@TARGET
@option("--run", metavar="DIR", help="The run's folder. By default, a new one in checkpoints/.")
@ALGORITHM
@SEED
@GENERATIONS
@TIME
@SETS
@NEAT_CONFIG
@NEAT_VERSION
@START
@GAME_CODE
@option("--repeat", type=IntRange(min=1), metavar="N", help="Run N seeds, and report their median.")
@WATCH
@DETACH
@WORKERS
@DEVICE
@CLUSTER
@JSON
def train(
    target: str,
    run: str | None,
    algorithm: str | None,
    seed: int | None,
    generations: int | None,
    time: str | None,
    sets: tuple[str, ...],
    neat_config: str | None,
    neat_version: str | None,
    start: str | None,
    game: str | None,
    repeat: int | None,
    watch: bool,
    detach: bool,
    workers: int | None,
    device: str,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Start a new run."""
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
    flags = TrainerFlags(workers=workers, device=device, cluster=cluster)
    folder: Run | Study
    if repeat is None:
        folder = create(request, run, flags.hardware())
    else:
        from evolve.search.creation import create_repeat

        folder = create_repeat(request, repeat, run, flags.hardware())
    say(f"Training {target} in {as_argument(folder)}. Ctrl-C saves and stops.")
    start_training(folder, flags, watch=watch, detach=detach, as_json=as_json)


@TARGET
@option("--run", metavar="DIR", help="The sweep's folder. If it holds this sweep, that goes on.")
@option("--trials", type=IntRange(min=1), metavar="N", help="Try at most this many settings.")
@option("--time", metavar="TOTAL", help="The time for it all. A search takes 10m by default.")
@option("--grid", multiple=True, metavar="KEY=A,B", help="Run every value, in place of a search.")
@option("--repeat", type=IntRange(min=1), metavar="N", help="Seeds for each trial. By default, 3.")
@option("--generations", type=IntRange(min=1), metavar="N", help="The budget of each run.")
@ALGORITHM
@SEED
@SETS
@NEAT_CONFIG
@NEAT_VERSION
@START
@GAME_CODE
@WATCH
@DETACH
@WORKERS
@DEVICE
@CLUSTER
@JSON
def sweep(
    target: str,
    run: str | None,
    trials: int | None,
    time: str | None,
    grid: tuple[str, ...],
    repeat: int | None,
    generations: int | None,
    algorithm: str | None,
    seed: int | None,
    sets: tuple[str, ...],
    neat_config: str | None,
    neat_version: str | None,
    start: str | None,
    game: str | None,
    watch: bool,
    detach: bool,
    workers: int | None,
    device: str,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Search for good settings, or compare the ones that you list."""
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
    flags = TrainerFlags(workers=workers, device=device, cluster=cluster)
    study = create_sweep(request, run, flags.hardware())
    say(f"Sweeping {target} in {as_argument(study)}. Ctrl-C saves and stops.")
    start_training(study, flags, watch=watch, detach=detach, as_json=as_json)


@RUN
@GENERATIONS
@TIME
@SETS
@GAME_CODE
@WATCH
@DETACH
@WORKERS
@DEVICE
@CLUSTER
@JSON
def resume(
    run: str | None,
    generations: int | None,
    time: str | None,
    sets: tuple[str, ...],
    game: str | None,
    watch: bool,
    detach: bool,
    workers: int | None,
    device: str,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Go on with a run or a sweep, exactly where it was. --time grants a new budget."""

    flags = TrainerFlags(
        workers=workers,
        device=device,
        cluster=cluster,
        generations=generations,
        time=time,
        game=game,
        sets=sets,
    )
    start_training(find_folder(run), flags, watch=watch, detach=detach, as_json=as_json)


@SEED
@WORKERS
@JSON
def demo(seed: int | None, workers: int | None, as_json: bool) -> None:
    """Train survive-line-hard and watch it learn. With no display, save a GIF and a plot."""
    from evolve_viewer.window import has_display

    windowed = has_display()
    run = train_demo(DEMO, windowed=windowed, seed=seed, workers=workers, as_json=as_json)
    if not windowed:
        _save_story_and_plot(run)
    report_summary(run, as_json)


def _save_story_and_plot(run: Run) -> None:
    from evolve_viewer import plots, watching

    say("There is no display, so the story of this run goes into a GIF.")
    movie = default_output(Path(f"{run.path}.gif"))
    picture = default_output(Path(f"{run.path}.png"))
    watching.record(run, watching.Choices(story=True), movie, frames=None)
    plots.plot([run], picture, "generations")
    say(f"Wrote {as_argument(movie)} and {as_argument(picture)}.")
