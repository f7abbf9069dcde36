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

GRAVITY, SECONDS_PER_TICK = F(10), F(0.05)
MAX_SPIN, MAX_TORQUE = 8.0, 2.0
UPRIGHT, HOLD_TICKS = F(0.2), 20  # success is ending with this many ticks within this angle of the top
PIVOT, ARM = (300.0, 300.0), 210.0  # pixels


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
    angle, spin, torque = state.angle, state.spin, clamp(outputs[0], -MAX_TORQUE, MAX_TORQUE)
    cost = angle * angle + F(0.1) * spin * spin + F(0.001) * torque * torque
    pull = F(1.5) * GRAVITY * sin(angle) + F(3) * torque
    state.spin = clamp(spin + pull * SECONDS_PER_TICK, -MAX_SPIN, MAX_SPIN)
    state.angle = wrap(angle + state.spin * SECONDS_PER_TICK)
    state.torque, state.held = torque, state.held + 1 if abs(state.angle) < UPRIGHT else 0
    return -cost


@rule
def finish(state: Pendulum, options: PendulumOptions) -> None:
    state.success = state.held >= HOLD_TICKS


@rule
def limp(state: Pendulum, options: PendulumOptions, outputs: Floats) -> None:
    outputs[0] = 0


def tip(angle: float, reach: float = ARM) -> Point:
    return PIVOT[0] - reach * math.sin(angle), PIVOT[1] - reach * math.cos(angle)


def draw_scene(canvas: Canvas, state: Pendulum, options: PendulumOptions) -> None:
    canvas.circle(PIVOT, ARM, colours.SLATE, outline=2)
    canvas.line([tip(share / 50) for share in range(-10, 11)], colours.GREEN, 6)
    sweep = [tip(state.angle + state.torque * share / 16, 46) for share in range(17)]
    canvas.line(sweep, colours.ORANGE, 7)


def draw_arm(canvas: Canvas, state: Pendulum, options: PendulumOptions, colour: Colour, lead: Pendulum) -> None:
    canvas.line([PIVOT, tip(state.angle)], colour, 10 if state is lead else 2)
    canvas.circle(tip(state.angle), 20 if state is lead else 8, colour)
    if state is lead:
        canvas.circle(PIVOT, 12, colours.GREY)


def vision(state: Pendulum, options: PendulumOptions, inputs: Floats) -> list[Sight]:
    x, y = PIVOT[0] - ARM * inputs[1], PIVOT[1] - ARM * inputs[0]
    return [Sight((x, y), (x, PIVOT[1]), 1 - abs(inputs[0])), Sight((x, y), (PIVOT[0], y), 1 - abs(inputs[1]))]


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
