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
GENTLE_SPEED = 5


def placed(state: Racing, shape: list[tuple[int, int]]) -> list[Point]:
    """Move a shape of (ahead, aside) points to where the car is, and turn it the way that the car faces."""
    position = (float(state.x), float(state.y))
    direction = (math.cos(state.heading), math.sin(state.heading))
    return turned(shape, position, direction)


@lru_cache(maxsize=1)
def painted_image(picture: str) -> NDArray[np.uint8]:
    """Return a painted track as an RGB array in the viewer's colours, with the start line in green."""
    track = read_track(picture)
    image = np.full((*track.walls.shape, 3), colours.STEEL, np.uint8)
    image[track.laps == 0] = colours.GREEN
    image[track.walls != 0] = colours.NIGHT
    return image


def draw_circuit(canvas: Canvas, state: Racing) -> None:
    """Draw a track that was made from the seed."""
    edges = [state.gates[:, post : post + 2].tolist() for post in (LEFT_X, RIGHT_X)]
    inner, outer = sorted(edges, key=lambda edge: float(np.ptp(edge, axis=0).sum()))  # by width plus height
    canvas.polygon(outer, colours.SLATE)
    canvas.polygon(inner, colours.NIGHT)
    centre_line = state.gates[:, MIDDLE_X:].tolist()
    for gate in range(1, len(centre_line), 2):
        canvas.line(centre_line[gate : gate + 2], colours.STEEL, 2)
    start_line = [inner[0], outer[0]]
    canvas.line(start_line, colours.GREEN, 7)
    for edge in edges:
        canvas.line([*edge, edge[0]], colours.GREY, 2)


def draw_track(canvas: Canvas, state: Racing, options: RacingOptions) -> None:
    if options.track:
        canvas.image(painted_image(options.track))
    else:
        draw_circuit(canvas, state)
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
    """Pick the one thing that the car does in a tick. With no key held, it keeps a gentle speed."""
    if steer(keys) < 0:
        action = rules.LEFT
    elif steer(keys) > 0:
        action = rules.RIGHT
    elif "down" in keys or "s" in keys:
        action = rules.SLOWER
    elif "up" in keys or "w" in keys or state.speed < GENTLE_SPEED:
        action = rules.FASTER
    else:
        action = rules.SLOWER
    return one_hot(rules.ACTIONS, action)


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
