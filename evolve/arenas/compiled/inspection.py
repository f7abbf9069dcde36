"""Looking for faults in a compiled game, by playing it."""

import inspect
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from evolve.arenas.compiled.arena import CompiledArena
from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP
from evolve.arenas.compiled.faults import RuleError
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.game import Floats, colours
from evolve.network.form import Networks
from evolve.user_code.importing import own_traceback

MOST_EPISODES = 200
KEPT_INPUTS = 2000
EXPLORERS = 256
PARENTS = 16
MOST_GENERATIONS = 200


class Findings(NamedTuple):
    faults: list[str]
    notes: list[str]
    inputs: Floats
    """A sample of what the players saw."""


class OutOfTime(Exception):
    """A part of the inspection has taken too long. That is no fault of the game's."""


@contextmanager
def time_limit(arena: CompiledArena, seconds: float) -> Iterator[None]:
    """Make the arena raise OutOfTime once the block has run for `seconds`."""
    deadline = time.monotonic() + seconds
    usual_check = arena.context.check

    def check() -> None:
        usual_check()
        if time.monotonic() > deadline:
            raise OutOfTime

    arena.context.check = check
    try:
        yield
    finally:
        arena.context.check = usual_check


def play_by_hand(arena: CompiledArena, players: list[str | None], seconds: float) -> Findings:
    """Look at every query of these baselines for about `seconds`. None stands for a random player."""
    deadline = time.monotonic() + seconds
    seen: list[Floats] = []
    ends_early = False
    for seed, player in zip(range(MOST_EPISODES), cycle(players)):
        stepper = EpisodeStepper(arena.compiled(player), arena.game, seed, arena.supervise)
        cutoff = min(deadline, time.monotonic() + seconds / 2)
        for inputs in _queries(arena, stepper, player, seed):
            if not np.isfinite(inputs).all():
                name = arena.inputs[int(np.argmin(np.isfinite(inputs)))].name
                fault = (
                    f"Input {name!r} is not finite, or observe does not write it (it would keep another episode's "
                    f"value), with seed {seed} at tick {stepper.state.tick}."
                )
                return Findings([fault], [], np.array(seen))
            if len(seen) < KEPT_INPUTS:
                seen.append(inputs.copy())
            if time.monotonic() > cutoff:
                break
        ends_early |= bool(stepper.state.done and stepper.state.tick < arena.options.max_ticks)
        if time.monotonic() > deadline:
            break
    endless = f"No episode ended before max_ticks ({arena.options.max_ticks:,}), so the game's length is fixed."
    return Findings([], [] if ends_early else [endless], np.array(seen))


def _queries(arena: CompiledArena, stepper: EpisodeStepper, player: str | None, seed: int) -> Iterator[Floats]:
    """Play an episode, and yield the inputs of each query before it is answered."""
    random = np.random.default_rng(seed)
    lows = [port.low or 0 for port in arena.outputs]
    highs = [1 if port.high is None else port.high for port in arena.outputs]
    asked = 0
    while not stepper.state.done:
        stepper.inputs[:] = np.nan
        stepper.do(OBSERVE)
        yield stepper.inputs
        if player:
            stepper.ask_baseline()
        elif asked % (1 + seed % 7) == 0:  # Some random players hold each answer for a while.
            stepper.outputs[:] = random.uniform(lows, highs)
        stepper.do(STEP)
        asked += 1
    stepper.do(FINISH)


def explore(arena: CompiledArena, template: Networks) -> None:
    """Evolve networks shaped like `template`, so that the rules meet states that only a good player reaches."""
    random = np.random.default_rng(0)
    shape = EXPLORERS, len(template.parameters)
    parameters = random.standard_normal(shape, np.float32)
    for generation in range(MOST_GENERATIONS):
        fitness = arena.play(template.with_parameters(parameters), np.array([generation])).fitness[:, 0]
        parents = parameters[np.argsort(-fitness)[:PARENTS]]
        parameters = np.tile(parents, (EXPLORERS // PARENTS, 1))
        parameters[PARENTS:] += 0.3 * random.standard_normal(shape, np.float32)[PARENTS:]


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
    except (RuleError, OutOfTime):
        raise
    except Exception as error:
        return f"Drawing fails:\n{own_traceback(error)}"
    return None
