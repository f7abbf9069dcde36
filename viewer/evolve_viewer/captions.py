"""What the watch screen says about a Show."""

from evolve.game import Colour
from evolve.wording import amount, duration, figure
from evolve_viewer import theme
from evolve_viewer.show import Show


def figures(show: Show) -> list[tuple[str, str]]:
    summary = show.feed.summary
    assert show.take is not None
    pedigree = show.take.pedigree
    return [
        ("score", figure(show.replay.look.score(show.state, show.arena.options))),
        ("generation", f"{pedigree.generation:,}"),
        ("genome", "centre" if pedigree.genome is None else f"{pedigree.genome:,}"),
        ("species", str(pedigree.species)),
        ("tick", f"{show.state.tick:,}"),
        ("recorded", figure(show.recorded)),
        ("run time", duration(summary.get("seconds"))),
        ("steps/s", amount(summary["steps_per_second"]) if summary else "-"),
    ]


def caption(show: Show) -> str:
    if show.take is None:
        return ""
    pedigree = show.take.pedigree
    who = {"follow": "The champion", "pinned": "The best", "story": f"Chapter {show.chapter + 1}: the best"}[show.mode]
    course = "an unseen course" if show.recorded is None else f"course {show.course + 1} of {len(pedigree.seeds)}"
    return f"{who} of generation {pedigree.generation:,}, on {course}"


def chips(show: Show) -> list[tuple[str, Colour]]:
    summary, shown = show.feed.summary, []
    if summary:
        state = {"running": ("training", theme.GOOD), "crashed": ("crashed", theme.BAD)}
        shown.append(state.get(summary["state"], (f"stopped: {summary['stop_reason']}", theme.MUTED)))
    if show.paused or show.speed != 1:
        shown.append(("paused" if show.paused else f"{show.speed:g}x", theme.CHAMPION))
    if show.ghosts:
        states = show.ghosts[1].states
        shown.append((f"{(~states.done).sum()} of {len(states)} alive", theme.BEST))
    elif show.with_swarm:
        shown.append(("no swarm to show", theme.MUTED))
    return shown
