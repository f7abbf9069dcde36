"""The words and figures that the watch screen shows about a Show."""

from evolve.game import Colour
from evolve.wording import amount, duration, figure
from evolve_viewer.drawing import theme
from evolve_viewer.watching.playback import Show


def figures(show: Show) -> list[tuple[str, str]]:
    """Return the label and the value of each figure in the panel."""
    summary = show.feed.summary
    assert show.player is not None
    info = show.player.info
    return [
        ("score", figure(show.replay.look.score(show.state, show.arena.options))),
        ("generation", f"{info.generation:,}"),
        ("genome", "centre" if info.genome is None else f"{info.genome:,}"),
        ("species", str(info.species)),
        ("tick", f"{show.state.tick:,}"),
        ("recorded", figure(show.recorded)),
        ("run time", duration(summary["seconds"] if summary else None)),
        ("steps/s", amount(summary["steps_per_second"]) if summary else "-"),
    ]


def caption(show: Show) -> str:
    """Return the line that says which network is playing, and on which seed."""
    if show.player is None:
        return ""
    info = show.player.info
    who = {"follow": "The champion", "pinned": "The best", "story": f"Chapter {show.chapter + 1}: the best"}[show.mode]
    where = "an unseen episode" if show.recorded is None else f"episode {show.seed_index + 1} of {len(info.seeds)}"
    return f"{who} of generation {info.generation:,}, on {where}"


def chips(show: Show) -> list[tuple[str, Colour]]:
    """Return the header's coloured labels: the state of the run, the speed, and how much of the swarm is alive."""
    summary = show.feed.summary
    shown = []
    if summary:
        labels = {"running": ("training", theme.GOOD), "crashed": ("crashed", theme.BAD)}
        stopped = (f"stopped: {summary['stop_reason']}", theme.MUTED)
        shown.append(labels.get(summary["state"], stopped))
    if show.paused:
        shown.append(("paused", theme.CHAMPION))
    elif show.speed != 1:
        shown.append((f"{show.speed:g}x", theme.CHAMPION))
    if show.ghosts:
        replay = show.ghosts.replay
        alive = (~replay.states.done).sum()
        shown.append((f"{alive} of {len(replay.states)} alive", theme.BEST))
    elif show.with_swarm:
        shown.append(("no swarm to show", theme.MUTED))
    return shown
