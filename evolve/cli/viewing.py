"""`watch`, `play`, `plot`, `demo` and the menu."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from evolve.cli import training
from evolve.cli.arguments import GameCode, Json, Player, Sets, Workers, parse_sets
from evolve.cli.output import as_argument, report, say
from evolve.cli.processes import launch
from evolve.storage.outputs import default_output
from evolve.storage.run import Run

DEMO = "survive-line-hard"


class Axis(StrEnum):
    GENERATIONS = "generations"
    EVALUATIONS = "evaluations"
    TIME = "time"


def watch(
    source: Player = None,
    generation: Annotated[int | None, Option(min=0, metavar="N", help="Show this generation's best.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Play an unseen course, not those it trained on.")] = None,
    vision: Annotated[bool, Option("--vision/--no-vision", help="Draw what the network sees.")] = True,
    swarm: Annotated[bool, Option("--swarm", help="Start with the population shown as ghosts.")] = False,
    story: Annotated[bool, Option("--story", help="Play the milestones, from generation 0 to the champion.")] = False,
    record: Annotated[Path | None, Option(metavar="FILE", help="Write a .gif or .mp4. Needs no display.")] = None,
    frames: Annotated[
        int | None, Option(min=1, max=100_000, metavar="N", help="Frames to record, at 25 a second.")
    ] = None,
    size: Annotated[str | None, Option(metavar="1200x760", help="The size of the window or the recording.")] = None,
    game: GameCode = None,
    as_json: Json = False,
) -> None:
    """Watch a champion play. A live run is followed as it improves."""
    from evolve_viewer import watching

    choices = watching.Choices(generation, seed, vision, swarm, story, size, game)
    if record:
        result = watching.record(source, choices, record, frames)
        report(result, f"Wrote {result['frames']} frames to {record}.", as_json)
    else:
        report(watching.watch(source, choices), "The window is closed.", as_json)


def play(
    game: Annotated[str, Argument(metavar="GAME", help="A game, preset or config.")],
    partner: Annotated[
        str | None, Option("--with", metavar="RUN", help="A champion to race, to play beside, or to fight.")
    ] = None,
    sets: Sets = None,
    adapt: Annotated[bool, Option("--adapt/--no-adapt", help="Let the opponents learn from you, if they can.")] = True,
    forget: Annotated[bool, Option("--forget", help="First wipe what the opponents have learned about you.")] = False,
    as_json: Json = False,
) -> None:
    """Play a game yourself, by keyboard."""
    from evolve_viewer import playing

    scores = playing.play(game, partner, parse_sets(sets), adapt, forget)
    report({"game": game, "scores": scores}, f"Saved {len(scores)} scores. To compare: evolve eval {game}", as_json)


def plot(
    runs: Annotated[list[str] | None, Argument(metavar="[RUN]...", help="Left out, the newest run.")] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf. Left out, a window opens.")
    ] = None,
    x: Annotated[Axis, Option("--x", help="What the x axis counts.")] = Axis.GENERATIONS,
    as_json: Json = False,
) -> None:
    """Plot fitness, species, network size and speed. Several runs are compared."""
    from evolve_viewer import plots

    written = plots.plot(runs or [], output, x.value)
    report({"output": written and str(written)}, f"Wrote {written}." if written else "The window is closed.", as_json)


def demo(seed: training.Seed = None, workers: Workers = None, as_json: Json = False) -> None:
    """Train survive-line-hard and watch it learn. With no display, save a GIF and a plot."""
    from evolve_viewer.window import has_display

    windowed = has_display()
    run = _evolve(DEMO, seed, workers, as_json, windowed)
    if not windowed:
        from evolve_viewer import plots, watching

        say("There is no display, so the story of this run goes into a GIF.")
        movie = default_output(Path(f"{run.path}.gif"))
        picture = default_output(Path(f"{run.path}.png"))
        watching.record(run.path, watching.Choices(story=True), movie, None)
        plots.plot([run.path], picture, Axis.GENERATIONS.value)
        say(f"Wrote {as_argument(movie)} and {as_argument(picture)}.")
    training.show(run, as_json)


def _evolve(target: str, seed: int | None, workers: int | None, as_json: bool, windowed: bool) -> Run:
    from evolve.training.creation import RunRequest, create

    run = create(RunRequest(target, seed=seed))
    say(f"Training {target} in {as_argument(run)}. Ctrl-C saves and stops.")
    if windowed:
        launch(["watch", str(run.path), "--story"])
    training.train_here(run, as_json, workers=workers)
    return run


def menu(context: Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """With no command, open a menu of the games."""
    if version:
        from importlib import metadata

        print(metadata.version("evolve-arena"))
        context.exit()
    if context.invoked_subcommand:
        return
    from evolve_viewer.window import has_display

    if not has_display():
        print(context.get_help())
        return
    from evolve_viewer.menu import choose

    name = None
    while choice := choose(name):
        action, name = choice
        if action == "evolve":
            training.show(_evolve(name, None, None, as_json=False, windowed=True), as_json=False)
            return
        {"play": play, "watch": watch}[action](name)  # type: ignore[operator]
