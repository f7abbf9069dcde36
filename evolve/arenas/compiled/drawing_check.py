"""Calling a compiled game's drawing functions with no window, to see whether they fail."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from evolve.arenas.replay import Replay
from evolve.game import colours
from evolve.user_code.importing import own_traceback


class _BlindCanvas:
    """A canvas that checks its arguments as a real one would, and draws nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return partial(self._check_call, name, inspect.signature(getattr(colours.Canvas, name)))

    def _check_call(self, name: str, signature: inspect.Signature, /, *arguments: Any, **keywords: Any) -> None:
        given = signature.bind(self, *arguments, **keywords).arguments
        if not _are_points(given.get("points", [])):
            raise TypeError(f"canvas.{name} needs a list of (x, y) as its points, not {given['points']!r:.60}.")
        for key in "centre", "at":
            if key in given and not _are_points([given[key]]):
                raise TypeError(f"canvas.{name} needs (x, y) for `{key}`, not {given[key]!r:.60}.")


def _are_points(points: Any) -> bool:
    try:
        for x, y in points:
            float(x), float(y)
    except (TypeError, ValueError):
        return False
    return True


def drawing_faults(replay: Replay, outputs: int) -> list[str]:
    """Draw one network's replay, early on and at its end. Return the first fault, if there is one.

    `outputs` is the number of the game's outputs.
    """
    look = replay.look
    options = replay.options
    for tick in 1, 10, 100, options.max_ticks:
        replay.advance(tick)
        try:
            _draw(replay)
            if look.control and len(look.control(replay.states[0], options, {"left"})) != outputs:
                return [f"look.control must give {outputs} outputs."]
        except Exception as error:
            return [f"Drawing fails:\n{own_traceback(error)}"]
    return []


def _draw(replay: Replay) -> None:
    """Call each function of the game's look that the viewer would, for the replay's latest tick."""
    look = replay.look
    options = replay.options
    state = replay.states[0]
    canvas: Any = _BlindCanvas()
    look.scene(canvas, state, options)
    for lead in state, replay.queries[0].state:
        look.player(canvas, state, options, colours.WHITE, lead)
    if look.vision:
        for query in replay.queries:
            look.vision(query.state, options, query.inputs)
    if look.overlay:
        last_query = replay.queries[-1]
        look.overlay(canvas, last_query.state, options, last_query.outputs)
    for function in filter(None, [look.boxes, look.focus, look.score, look.pace]):
        function(state, options)
