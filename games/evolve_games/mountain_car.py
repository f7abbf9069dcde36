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

LEFT_END = F(-1.2)
RIGHT_END = F(0.6)
GOAL = F(0.5)
ENGINE = F(0.001)
GRAVITY = F(0.0025)
MAX_SPEED = F(0.07)
LEFT, COAST, RIGHT = range(3)
ACTIONS = 3

# The drawing, in pixels.
WIDTH = 900
HEIGHT = 560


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
    inputs[0] = state.x
    inputs[1] = state.speed


@rule
def step(state: MountainCar, options: MountainCarOptions, outputs: Floats) -> float:
    direction = F(largest(outputs, ACTIONS)) - F(COAST)
    acceleration = direction * ENGINE - GRAVITY * cos(F(3) * state.x)
    speed = clamp(state.speed + acceleration, -MAX_SPEED, MAX_SPEED)
    state.x = clamp(state.x + speed, LEFT_END, RIGHT_END)
    hits_wall = (state.x == LEFT_END) & (speed < 0)
    state.speed = F(0) if hits_wall else speed
    at_flag = (state.x >= GOAL) & (speed >= 0)
    state.done = at_flag
    state.success = at_flag
    return F(-1)


@rule
def rock(state: MountainCar, options: MountainCarOptions, outputs: Floats) -> None:
    """A baseline that drives the way that the car is already rolling."""
    choose(outputs, ACTIONS, RIGHT if state.speed >= 0 else LEFT)


def ground(x: float, along: float = 0, above: float = 0) -> Point:
    """Return the point on screen of the hill at `x`, moved by some pixels along its slope and above it."""
    slope = math.atan(1.2 * math.cos(3 * x))
    hill_x = (x - LEFT_END) * 500
    hill_y = 320 - 200 * math.sin(3 * x)
    return (
        hill_x + along * math.cos(slope) - above * math.sin(slope),
        hill_y - along * math.sin(slope) - above * math.cos(slope),
    )


HILL = [ground(LEFT_END + index * 0.02) for index in range(91)]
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
    """Return a line to the flag, and one along the slope for the speed."""
    x, speed = inputs
    car = ground(x, above=22)
    share_left = (GOAL - x) / (GOAL - LEFT_END)
    return [
        Sight(car, ground(GOAL, above=22), 1 - share_left),
        Sight(car, ground(x, along=2000 * speed, above=22), abs(speed) / MAX_SPEED),
    ]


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
        control=lambda state, options, keys: one_hot(ACTIONS, COAST + steer(keys)),
        keys="Left and right drive",
    ),
)
