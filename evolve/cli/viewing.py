"""`watch`, `play` and `plot`."""

from pathlib import Path

from click import Choice, IntRange, argument, option

from evolve.cli.arguments import GAME_CODE, JSON, PLAYER, SETS, parse_sets
from evolve.cli.output import report


@PLAYER
@option("--generation", type=IntRange(min=0), metavar="N", help="Show this generation's best.")
@option("--seed", type=int, metavar="N", help="Play an unseen episode, not those it trained on.")
@option("--vision/--no-vision", default=True, show_default=True, help="Draw what the network sees.")
@option("--swarm", is_flag=True, help="Start with the population shown as ghosts.")
@option("--story", is_flag=True, help="Play the milestones, from generation 0 to the champion.")
@option("--record", type=Path, metavar="FILE", help="Write a .gif or .mp4. Needs no display.")
@option("--frames", type=IntRange(1, 100_000), metavar="N", help="Frames to record, at 25 a second.")
@option("--size", metavar="1200x760", help="The size of the window or the recording.")
@GAME_CODE
@JSON
def watch(
    source: str | None,
    generation: int | None = None,
    seed: int | None = None,
    vision: bool = True,
    swarm: bool = False,
    story: bool = False,
    record: Path | None = None,
    frames: int | None = None,
    size: str | None = None,
    game: str | None = None,
    as_json: bool = False,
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


@argument("game", help="A game, preset or config.")
@option("--with", "partner", metavar="RUN", help="A champion to race, to play beside, or to fight.")
@SETS
@option("--adapt/--no-adapt", default=True, show_default=True, help="Let the opponents learn from you, if they can.")
@option("--forget", is_flag=True, help="First wipe what the opponents have learned about you.")
@JSON
def play(
    game: str,
    partner: str | None = None,
    sets: tuple[str, ...] = (),
    adapt: bool = True,
    forget: bool = False,
    as_json: bool = False,
) -> None:
    """Play a game yourself, by keyboard."""
    from evolve_viewer import playing

    scores = playing.play(game, partner, parse_sets(sets), adapt=adapt, afresh=forget)
    report({"game": game, "scores": scores}, f"Saved {len(scores)} scores. To compare: evolve eval {game}", as_json)


@argument("runs", nargs=-1, metavar="[RUN]...", help="Left out, the newest run.")
@option("--output", type=Path, metavar="FILE", help="A .png, .svg or .pdf. Left out, a window opens.")
@option(
    "--x",
    "axis",
    type=Choice(["generations", "evaluations", "time"]),
    default="generations",
    show_default=True,
    help="What the x axis counts.",
)
@JSON
def plot(runs: tuple[str, ...], output: Path | None, axis: str, as_json: bool) -> None:
    """Plot fitness, species, network size and speed. Several runs are compared."""
    from evolve_viewer import plots

    written = plots.plot(runs, output, axis)
    if written:
        report({"output": str(written)}, f"Wrote {written}.", as_json)
    else:
        report({"output": None}, "The window is closed.", as_json)
