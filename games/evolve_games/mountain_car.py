"""Gymnasium's MountainCar-v0: rock a weak car out of a valley."""

import math

from evolve.game import (
    Canvas,
    Colour,
    Episode,
    F,
    Floats,
    Game,
    Look,
    Options,
    Point,
    Port,
    Sight,
    Ticks,
    choose,
    clamp,
    colours,
    cos,
    f32,
    largest,
    one_hot,
    rule,
    steer,
    uniform,
)

LEFT_END, RIGHT_END, GOAL = F(-1.2), F(0.6), F(0.5)
ENGINE, GRAVITY, MAX_SPEED = F(0.001), F(0.0025), F(0.07)
WIDTH, HEIGHT = 900, 560


class MountainCarOptions(Options):
    max_ticks: Ticks = 200


class MountainCar(Episode):
    x: f32
    speed: f32


@rule
def reset(state: MountainCar, options: MountainCarOptions) -> None:
    state.x = uniform(state, -0.6, -0.4)


@rule
def observe(state: MountainCar, options: MountainCarOptions, inputs: Floats) -> None:
    inputs[0], inputs[1] = state.x, state.speed


@rule
def step(state: MountainCar, options: MountainCarOptions, outputs: Floats) -> float:
    push = (F(largest(outputs, 3)) - F(1)) * ENGINE - GRAVITY * cos(F(3) * state.x)
    speed = clamp(state.speed + push, -MAX_SPEED, MAX_SPEED)
    state.x = clamp(state.x + speed, LEFT_END, RIGHT_END)
    state.speed = F(0) if (state.x == LEFT_END) & (speed < 0) else speed
    state.done = state.success = (state.x >= GOAL) & (speed >= 0)
    return F(-1)


@rule
def rock(state: MountainCar, options: MountainCarOptions, outputs: Floats) -> None:
    choose(outputs, 3, 2 if state.speed >= 0 else 0)


def ground(x: float, along: float = 0, above: float = 0) -> Point:
    """The pixel of a place on the hill, moved along and above its slope."""
    slope = math.atan(1.2 * math.cos(3 * x))
    left, top = (x - LEFT_END) * 500, 320 - 200 * math.sin(3 * x)
    return left + along * math.cos(slope) - above * math.sin(slope), top - along * math.sin(slope) - above * math.cos(
        slope
    )


HILL = [ground(LEFT_END + step * 0.02) for step in range(91)]
BODY = [(-30, 9), (30, 9), (30, 20), (16, 24), (8, 36), (-18, 36), (-24, 24), (-30, 22)]


def draw_scene(canvas: Canvas, state: MountainCar, options: MountainCarOptions) -> None:
    canvas.polygon([*HILL, (WIDTH, HEIGHT), (0, HEIGHT)], colours.SLATE)
    canvas.line(HILL, colours.GREY, 3)
    x, y = ground(GOAL)
    canvas.polygon([(x, y - 70), (x + 38, y - 57), (x, y - 44)], colours.GREEN)
    canvas.line([(x, y), (x, y - 70)], colours.WHITE, 3)


def draw_car(
    canvas: Canvas, state: MountainCar, options: MountainCarOptions, colour: Colour, lead: MountainCar
) -> None:
    if state is not lead:
        canvas.circle(ground(state.x, above=9), 7, colour)
        return
    canvas.polygon([ground(state.x, *corner) for corner in BODY], colour)
    for axle in (-17, 17):
        canvas.circle(ground(state.x, axle, 9), 8, colours.STEEL)


def vision(state: MountainCar, options: MountainCarOptions, inputs: Floats) -> list[Sight]:
    car, to_goal = ground(inputs[0], above=22), (GOAL - inputs[0]) / (GOAL - LEFT_END)
    speed = Sight(car, ground(inputs[0], 2000 * inputs[1], 22), abs(inputs[1]) / MAX_SPEED)
    return [Sight(car, ground(GOAL, above=22), 1 - to_goal), speed]


GAME = Game(
    name="mountain-car",
    summary="Rock a weak car up to the flag, as soon as possible.",
    state=MountainCar,
    options=MountainCarOptions,
    inputs=[Port("x", -1.2, 0.2), Port("speed", -0.02, 0.02)],
    outputs=["left", "coast", "right"],
    reset=reset,
    observe=observe,
    step=step,
    baselines={"rock": rock},
    look=Look(
        size=(WIDTH, HEIGHT),
        scene=draw_scene,
        player=draw_car,
        vision=vision,
        focus=lambda state, options: ground(state.x, above=9),
        pace=lambda state, options: 30,
        control=lambda state, options, keys: one_hot(3, 1 + steer(keys)),
        keys="Left and right drive",
    ),
)
