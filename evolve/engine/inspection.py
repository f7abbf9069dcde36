"""Looking for faults in a compiled game, by running its rules in Python, where every index is checked."""

import inspect
import time
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from evolve.engine.cpu import CompiledArena
from evolve.engine.machine import FINISH, OBSERVE, RESET, STEP, interpreted
from evolve.engine.scripts import own_traceback
from evolve.game import Floats, colours
from evolve.game.state import new_state
from evolve.network.form import Networks

MOST_EPISODES = 200
KEPT_INPUTS = 2000


class Findings(NamedTuple):
    faults: list[str]
    notes: list[str]
    inputs: Floats
    """A sample of what the players saw."""


def interpret(arena: CompiledArena, seconds: float) -> Findings:
    """Play the baselines and random players for about `seconds`."""
    game, deadline, random = arena.game, time.monotonic() + seconds, np.random.default_rng(0)
    ranges = np.array([(port.low or 0, 1 if port.high is None else port.high) for port in arena.outputs]).T
    players, seen, ends = [None, *game.baselines.values()], list[Floats](), list[bool]()
    for seed in range(MOST_EPISODES):
        state = new_state(game.state, seed)
        inputs, outputs = np.zeros(len(arena.inputs), np.float32), np.zeros(len(arena.outputs), np.float32)
        do, player = interpreted(game, state, arena.options, inputs, outputs), players[seed % len(players)]
        cutoff = min(deadline, time.monotonic() + seconds / 2)
        try:
            with np.errstate(all="ignore"):
                do(RESET)
                for asked in count():
                    if state.done or time.monotonic() > cutoff:
                        break
                    inputs[:] = np.nan
                    do(OBSERVE)
                    if fault := _query_fault(arena, state, inputs):
                        return Findings([f"{fault}, with seed {seed} at tick {state.tick}."], [], np.array(seen))
                    seen += [inputs.copy()][: KEPT_INPUTS - len(seen)]
                    if player:
                        player(state, arena.options, outputs)
                    elif asked % (1 + seed % 7) == 0:
                        outputs[:] = random.uniform(*ranges)
                    do(STEP)
                do(FINISH)
        except IndexError as error:
            fault = f"An index is out of bounds, with seed {seed} at tick {state.tick}:\n{own_traceback(error)}"
            return Findings([fault], [], np.array(seen))
        except (ArithmeticError, ValueError):  # compiled code wraps around or gives NaN where Python raises
            continue
        ends += [state.tick < arena.options.max_ticks] * bool(state.done)
        if time.monotonic() > deadline:
            break
    endless = f"No episode ended before max_ticks ({arena.options.max_ticks:,}), so the game's length is fixed."
    return Findings([], [] if any(ends) else [endless], np.array(seen))


def _query_fault(arena: CompiledArena, state: Any, inputs: Floats) -> str | None:
    if not 0 <= state.seat < len(arena.game.seats):
        return f"state.seat is {state.seat}, but the game lists {len(arena.game.seats)} seats"
    if np.isfinite(inputs).all():
        return None
    name = arena.inputs[int(np.argmin(np.isfinite(inputs)))].name
    return f"Input {name!r} is not finite, or observe does not write it (it would keep another episode's value)"


class _Blind:
    """A canvas that checks its arguments as a real one would, and draws nothing."""

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments, **keywords: inspect.signature(getattr(colours.Canvas, name)).bind(
            self, *arguments, **keywords
        )


def drawing_fault(arena: CompiledArena, network: Networks) -> str | None:
    """Call every function of the game's look, early in an episode and at its end."""
    replay, look, options, canvas = arena.replay(network, 0), arena.game.look, arena.options, _Blind()
    try:
        for tick in 1, 10, 100, options.max_ticks:
            replay.advance(tick)
            state = replay.states[0]
            look.scene(canvas, state, options)
            for lead in state, replay.queries[0].state:
                look.player(canvas, state, options, colours.WHITE, lead)
            for query in replay.queries if look.vision else ():
                look.vision(query.state, options, query.inputs)  # type: ignore[misc]
            if look.overlay:
                look.overlay(canvas, replay.queries[-1].state, options, replay.queries[-1].outputs)
            for function in filter(None, [look.boxes, look.focus, look.score, look.pace]):
                function(state, options)
            if look.control and len(look.control(state, options, {"left"})) != len(arena.outputs):
                return f"look.control must give {len(arena.outputs)} outputs."
    except Exception as error:
        return f"Drawing fails:\n{own_traceback(error)}"
    return None
