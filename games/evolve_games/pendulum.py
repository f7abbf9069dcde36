"""Gymnasium's Pendulum-v1: swing a weak motor's arm up, and hold it there."""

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
    clamp,
    colours,
    cos,
    f32,
    i32,
    rule,
    sin,
    steer,
    uniform,
    wrap,
)

GRAVITY = F(10)
SECONDS_PER_TICK = F(0.05)
MAX_SPIN = 8.0
MAX_TORQUE = 2.0

# An episode succeeds if it ends with HOLD_TICKS ticks within UPRIGHT radians of the top.
UPRIGHT = F(0.2)
HOLD_TICKS = 20

# The drawing, in pixels.
PIVOT_X = 300.0
PIVOT_Y = 300.0
PIVOT = (PIVOT_X, PIVOT_Y)
ARM = 210.0


class PendulumOptions(Options):
    max_ticks: Ticks = 200


class Pendulum(Episode):
    angle: f32
    """Radians anticlockwise from upright."""
    spin: f32
    torque: f32
    held: i32
    """Ticks that it has now been near the top."""


@rule
def reset(state: Pendulum, options: PendulumOptions) -> None:
    state.angle = uniform(state, -math.pi, math.pi)
    state.spin = uniform(state, -1, 1)


@rule
def observe(state: Pendulum, options: PendulumOptions, inputs: Floats) -> None:
    inputs[0] = cos(state.angle)
    inputs[1] = sin(state.angle)
    inputs[2] = state.spin


@rule
def step(state: Pendulum, options: PendulumOptions, outputs: Floats) -> float:
    angle = state.angle
    spin = state.spin
    torque = clamp(outputs[0], -MAX_TORQUE, MAX_TORQUE)
    cost = angle * angle + F(0.1) * spin * spin + F(0.001) * torque * torque
    acceleration = F(1.5) * GRAVITY * sin(angle) + F(3) * torque
    state.spin = clamp(spin + acceleration * SECONDS_PER_TICK, -MAX_SPIN, MAX_SPIN)
    state.angle = wrap(angle + state.spin * SECONDS_PER_TICK)
    state.torque = torque
    state.held = state.held + 1 if abs(state.angle) < UPRIGHT else 0
    return -cost


@rule
def finish(state: Pendulum, options: PendulumOptions) -> None:
    state.success = state.held >= HOLD_TICKS


@rule
def limp(state: Pendulum, options: PendulumOptions, outputs: Floats) -> None:
    """A baseline that never uses the motor."""
    outputs[0] = 0


def tip(angle: float, reach: float = ARM) -> Point:
    """Return the point on screen that lies `reach` pixels along an arm at `angle`."""
    return PIVOT_X - reach * math.sin(angle), PIVOT_Y - reach * math.cos(angle)


def draw_scene(canvas: Canvas, state: Pendulum, options: PendulumOptions) -> None:
    canvas.circle(PIVOT, ARM, colours.SLATE, outline=2)
    goal_arc = [tip(part / 50) for part in range(-10, 11)]
    canvas.line(goal_arc, colours.GREEN, 6)
    torque_arc = [tip(state.angle + state.torque * part / 16, 46) for part in range(17)]
    canvas.line(torque_arc, colours.ORANGE, 7)


def draw_arm(canvas: Canvas, state: Pendulum, options: PendulumOptions, colour: Colour, lead: Pendulum) -> None:
    canvas.line([PIVOT, tip(state.angle)], colour, 10 if state is lead else 2)
    canvas.circle(tip(state.angle), 20 if state is lead else 8, colour)
    if state is lead:
        canvas.circle(PIVOT, 12, colours.GREY)


def vision(state: Pendulum, options: PendulumOptions, inputs: Floats) -> list[Sight]:
    """Return lines from the tip to the two axes."""
    cos_angle, sin_angle, _ = inputs
    x = PIVOT_X - ARM * sin_angle
    y = PIVOT_Y - ARM * cos_angle
    return [Sight((x, y), (x, PIVOT_Y), 1 - abs(cos_angle)), Sight((x, y), (PIVOT_X, y), 1 - abs(sin_angle))]


GAME = Game(
    name="pendulum",
    summary="Swing a pendulum up with a weak motor, and hold it there.",
    state=Pendulum,
    options=PendulumOptions,
    inputs=["cos angle", "sin angle", Port("spin", -MAX_SPIN, MAX_SPIN)],
    outputs=[Port("torque", -MAX_TORQUE, MAX_TORQUE)],
    reset=reset,
    observe=observe,
    step=step,
    finish=finish,
    baselines={"limp": limp},
    look=Look(
        size=(600, 600),
        scene=draw_scene,
        player=draw_arm,
        vision=vision,
        focus=lambda state, options: tip(state.angle),
        pace=lambda state, options: 20,
        control=lambda state, options, keys: [-MAX_TORQUE * steer(keys)],
        keys="Left and right turn the motor",
    ),
)
