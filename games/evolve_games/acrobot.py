"""Gymnasium's Acrobot-v1: swing a two-link arm above a line, with a motor only at the elbow."""

import math

from evolve.game import (
    Canvas,
    Colour,
    Episode,
    Floats,
    Game,
    Look,
    Options,
    Point,
    Port,
    Sight,
    Ticks,
    blend,
    choose,
    clamp,
    colours,
    cos,
    largest,
    one_hot,
    rule,
    sin,
    steer,
    uniform,
    wrap,
)
from evolve_games._common.integration import Vector, runge_kutta

GRAVITY, SECONDS_PER_TICK = 9.8, 0.2
MAX_SHOULDER_SPIN, MAX_ELBOW_SPIN = 4 * math.pi, 9 * math.pi
# Both links weigh 1 kg, are 1 m long, and have a moment of inertia of 1 about their middles.
MIDDLE, OWN_INERTIA = 0.5, 1.25
PIVOT, LINK = (300.0, 300.0), 130.0  # pixels


class AcrobotOptions(Options):
    max_ticks: Ticks = 500


class Acrobot(Episode):
    shoulder: float
    """Radians from hanging straight down."""
    elbow: float
    shoulder_spin: float
    elbow_spin: float


@rule
def reset(state: Acrobot, options: AcrobotOptions) -> None:
    state.shoulder, state.elbow = uniform(state, -0.1, 0.1), uniform(state, -0.1, 0.1)
    state.shoulder_spin, state.elbow_spin = uniform(state, -0.1, 0.1), uniform(state, -0.1, 0.1)


@rule
def observe(state: Acrobot, options: AcrobotOptions, inputs: Floats) -> None:
    inputs[0], inputs[1] = cos(state.shoulder), sin(state.shoulder)
    inputs[2], inputs[3] = cos(state.elbow), sin(state.elbow)
    inputs[4], inputs[5] = state.shoulder_spin, state.elbow_spin


@rule
def accelerations(angles: Vector, spins: Vector, torque: float) -> Vector:
    bend, straight = MIDDLE * sin(angles[1]), MIDDLE * cos(angles[1])
    whole, coupling = 2 * OWN_INERTIA + 1 + 2 * straight, OWN_INERTIA + straight
    elbow_load = MIDDLE * GRAVITY * sin(angles[0] + angles[1])
    shoulder_load = (MIDDLE + 1) * GRAVITY * sin(angles[0]) + elbow_load - bend * spins[1] * (spins[1] + 2 * spins[0])
    push = torque + coupling / whole * shoulder_load - bend * spins[0] * spins[0] - elbow_load
    elbow = push / (OWN_INERTIA - coupling * coupling / whole)
    return -(coupling * elbow + shoulder_load) / whole, elbow, 0.0


integrate = runge_kutta(accelerations)


@rule
def step(state: Acrobot, options: AcrobotOptions, outputs: Floats) -> float:
    angles, spins = (state.shoulder, state.elbow, 0.0), (state.shoulder_spin, state.elbow_spin, 0.0)
    angles, spins = integrate(angles, spins, largest(outputs, 3) - 1.0, SECONDS_PER_TICK)
    state.shoulder, state.elbow = wrap(angles[0]), wrap(angles[1])
    state.shoulder_spin = clamp(spins[0], -MAX_SHOULDER_SPIN, MAX_SHOULDER_SPIN)
    state.elbow_spin = clamp(spins[1], -MAX_ELBOW_SPIN, MAX_ELBOW_SPIN)
    state.done = state.success = -cos(state.shoulder) - cos(state.shoulder + state.elbow) > 1
    return 0.0 if state.success else -1.0


@rule
def pump(state: Acrobot, options: AcrobotOptions, outputs: Floats) -> None:
    choose(outputs, 3, 2 if state.elbow_spin > 0 else 0)


def joints(shoulder: float, elbow: float) -> tuple[Point, Point]:
    x, y = PIVOT[0] + LINK * math.sin(shoulder), PIVOT[1] + LINK * math.cos(shoulder)
    return (x, y), (x + LINK * math.sin(shoulder + elbow), y + LINK * math.cos(shoulder + elbow))


def draw_scene(canvas: Canvas, state: Acrobot, options: AcrobotOptions) -> None:
    canvas.rect(0, 0, 600, PIVOT[1] - LINK, blend(colours.NIGHT, colours.GREEN, 0.14))
    canvas.line([(0, PIVOT[1] - LINK), (600, PIVOT[1] - LINK)], colours.GREEN, 3)
    canvas.circle(PIVOT, 2 * LINK, colours.SLATE, outline=2)
    canvas.circle(PIVOT, 13, colours.GREY)


def draw_arm(canvas: Canvas, state: Acrobot, options: AcrobotOptions, colour: Colour, lead: Acrobot) -> None:
    elbow, hand = joints(state.shoulder, state.elbow)
    canvas.line([PIVOT, elbow, hand], colour, 11 if state is lead else 2)
    canvas.circle(hand, 13 if state is lead else 5, colour)
    if state is lead:
        canvas.circle(elbow, 13, colours.ORANGE)


def vision(state: Acrobot, options: AcrobotOptions, inputs: Floats) -> list[Sight]:
    hand = joints(math.atan2(inputs[1], inputs[0]), math.atan2(inputs[3], inputs[2]))[1]
    return [Sight(hand, (hand[0], PIVOT[1] - LINK), 1 - (hand[1] - PIVOT[1] + LINK) / (3 * LINK))]


GAME = Game(
    name="acrobot",
    summary="Swing a two-link arm above the line, as soon as possible.",
    state=Acrobot,
    options=AcrobotOptions,
    inputs=[
        "cos shoulder",
        "sin shoulder",
        "cos elbow",
        "sin elbow",
        Port("shoulder spin", -4, 4),
        Port("elbow spin", -8, 8),
    ],
    outputs=["back", "rest", "forth"],
    reset=reset,
    observe=observe,
    step=step,
    baselines={"pump": pump},
    look=Look(
        size=(600, 600),
        scene=draw_scene,
        player=draw_arm,
        vision=vision,
        focus=lambda state, options: joints(state.shoulder, state.elbow)[1],
        pace=lambda state, options: 15,
        control=lambda state, options, keys: one_hot(3, 1 + steer(keys)),
        keys="Left and right bend the elbow",
    ),
)
