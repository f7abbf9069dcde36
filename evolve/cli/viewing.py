"""`watch`, `play` and `plot`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evolve.cli.arguments import GameCode, Json, Player, Sets, parse_sets
from evolve.cli.output import report


class Axis(StrEnum):
    GENERATIONS = "generations"
    EVALUATIONS = "evaluations"
    TIME = "time"


def watch(
    source: Player = None,
    generation: Annotated[int | None, Option(min=0, metavar="N", help="Show this generation's best.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Play an unseen episode, not those it trained on.")] = None,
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

    choices = watching.Choices(
        generation=generation, seed=seed, vision=vision, swarm=swarm, story=story, size=size, game=game
    )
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

    scores = playing.play(game, partner, parse_sets(sets), adapt=adapt, afresh=forget)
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
    if written:
        report({"output": str(written)}, f"Wrote {written}.", as_json)
    else:
        report({"output": None}, "The window is closed.", as_json)
