"""Racing: drive three laps with only distance rays to go by."""

import math
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from evolve.game import Box, Canvas, Colour, Floats, Game, Look, Point, Sight, colours, one_hot, steer, turned
from evolve_games.racing import rules
from evolve_games.racing.circuit import HEIGHT, LEFT_X, MIDDLE_X, RIGHT_X, WIDTH
from evolve_games.racing.painted import read_track
from evolve_games.racing.rules import REACH, Racing, RacingOptions

BODY = [(17, -4), (17, 4), (9, 9), (-15, 9), (-15, -9), (9, -9)]
WINDSCREEN = [(8, -5), (8, 5), (1, 7), (1, -7)]
GHOST = [(13, 0), (-10, 7), (-10, -7)]


def placed(state: Racing, shape: list[tuple[int, int]]) -> list[Point]:
    return turned(shape, (float(state.x), float(state.y)), (math.cos(state.heading), math.sin(state.heading)))


@lru_cache(maxsize=1)
def painted_image(picture: str) -> NDArray[np.uint8]:
    track = read_track(picture)
    kinds = np.where(track.walls, 0, np.where(track.laps == 0, 2, 1))
    return np.array([colours.NIGHT, colours.STEEL, colours.GREEN], np.uint8)[kinds]


def draw_track(canvas: Canvas, state: Racing, options: RacingOptions) -> None:
    if options.track:
        canvas.image(painted_image(options.track))
    else:
        edges = [state.gates[:, post : post + 2].tolist() for post in (LEFT_X, RIGHT_X)]
        inner, outer = sorted(edges, key=lambda edge: float(np.ptp(edge, axis=0).sum()))
        canvas.polygon(outer, colours.SLATE)
        canvas.polygon(inner, colours.NIGHT)
        middle = state.gates[:, MIDDLE_X:].tolist()
        for gate in range(1, len(middle), 2):
            canvas.line(middle[gate : gate + 2], colours.STEEL, 2)
        canvas.line([inner[0], outer[0]], colours.GREEN, 7)
        for edge in edges:
            canvas.line([*edge, edge[0]], colours.GREY, 2)
    lap = min(int(state.furthest) + 1, options.laps)
    canvas.text(f"lap {lap}/{options.laps}   speed {state.speed:.0f}", (16, 22), 22, colours.GREY, "left")


def draw_car(canvas: Canvas, state: Racing, options: RacingOptions, colour: Colour, lead: Racing) -> None:
    canvas.polygon(placed(state, BODY if state is lead else GHOST), colour)
    if state is lead:
        canvas.polygon(placed(state, WINDSCREEN), colours.BLUE)


def vision(state: Racing, options: RacingOptions, inputs: Floats) -> list[Sight]:
    ends = placed(state, (options.fan * inputs[:, None] * REACH / 2).tolist())
    return [Sight((state.x, state.y), end, 1 - value) for end, value in zip(ends, inputs.tolist(), strict=True)]


def control(state: Racing, options: RacingOptions, keys: Collection[str]) -> list[float]:
    """The car does one thing a tick. With no key held, it holds a gentle speed."""
    faster = "up" in keys or "w" in keys or state.speed < 5
    pedal = rules.FASTER if faster and "down" not in keys and "s" not in keys else rules.SLOWER
    return one_hot(4, {-1: rules.LEFT, 1: rules.RIGHT}.get(steer(keys), pedal))


GAME = Game(
    name="racing",
    summary="Drive three laps of a new track, by five distance rays.",
    state=Racing,
    options=RacingOptions,
    inputs=lambda options: [f"ray {angle:+.0f}°" for angle in np.linspace(-90, 90, options.rays)],
    outputs=["left", "right", "slower", "faster"],
    reset=rules.reset,
    observe=rules.observe,
    step=rules.step,
    finish=rules.finish,
    baselines={"careful": rules.careful},
    metrics=["laps"],
    look=Look(
        size=(WIDTH, HEIGHT),
        scene=draw_track,
        player=draw_car,
        vision=vision,
        boxes=lambda state, options: [Box(state.x - 2, state.y - 2, 4, 4)],
        focus=lambda state, options: (state.x, state.y),
        score=lambda state, options: round(float(state.furthest), 2),
        pace=lambda state, options: 30,
        control=control,
        keys="Left and right steer, up is faster and down is slower",
    ),
)
