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

GRAVITY = 9.8
SECONDS_PER_TICK = 0.2
MAX_SHOULDER_SPIN = 4 * math.pi
MAX_ELBOW_SPIN = 9 * math.pi
BACK, REST, FORTH = range(3)
ACTIONS = 3

# Both links weigh 1 kg, are 1 m long, and have a moment of inertia of 1 about their middles.
CENTRE_OF_MASS = 0.5  # metres from a link's joint
LINK_INERTIA = 1.25  # about that joint

# The drawing, in pixels.
SIZE = 600
PIVOT_X = 300.0
PIVOT_Y = 300.0
PIVOT = (PIVOT_X, PIVOT_Y)
LINK = 130.0
GOAL_Y = PIVOT_Y - LINK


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
    state.shoulder = uniform(state, -0.1, 0.1)
    state.elbow = uniform(state, -0.1, 0.1)
    state.shoulder_spin = uniform(state, -0.1, 0.1)
    state.elbow_spin = uniform(state, -0.1, 0.1)


@rule
def observe(state: Acrobot, options: AcrobotOptions, inputs: Floats) -> None:
    inputs[0] = cos(state.shoulder)
    inputs[1] = sin(state.shoulder)
    inputs[2] = cos(state.elbow)
    inputs[3] = sin(state.elbow)
    inputs[4] = state.shoulder_spin
    inputs[5] = state.elbow_spin


@rule
def accelerations(angles: Vector, spins: Vector, torque: float) -> Vector:
    """Return the angular accelerations of the shoulder and the elbow. The third joint of a Vector is not used."""
    shoulder, elbow, _ = angles
    shoulder_spin, elbow_spin, _ = spins
    across = CENTRE_OF_MASS * sin(elbow)  # where the lower link's mass is, seen along the upper link
    along = CENTRE_OF_MASS * cos(elbow)
    arm_inertia = 2 * LINK_INERTIA + 1 + 2 * along
    coupling = LINK_INERTIA + along
    elbow_load = CENTRE_OF_MASS * GRAVITY * sin(shoulder + elbow)
    coriolis = across * elbow_spin * (elbow_spin + 2 * shoulder_spin)
    shoulder_load = (CENTRE_OF_MASS + 1) * GRAVITY * sin(shoulder) + elbow_load - coriolis
    centrifugal = across * shoulder_spin * shoulder_spin
    elbow_torque = torque + coupling / arm_inertia * shoulder_load - centrifugal - elbow_load
    elbow_acceleration = elbow_torque / (LINK_INERTIA - coupling * coupling / arm_inertia)
    shoulder_acceleration = -(coupling * elbow_acceleration + shoulder_load) / arm_inertia
    return shoulder_acceleration, elbow_acceleration, 0.0


integrate = runge_kutta(accelerations)


@rule
def step(state: Acrobot, options: AcrobotOptions, outputs: Floats) -> float:
    angles = (state.shoulder, state.elbow, 0.0)
    spins = (state.shoulder_spin, state.elbow_spin, 0.0)
    torque = largest(outputs, ACTIONS) - 1.0
    angles, spins = integrate(angles, spins, torque, SECONDS_PER_TICK)
    state.shoulder = wrap(angles[0])
    state.elbow = wrap(angles[1])
    state.shoulder_spin = clamp(spins[0], -MAX_SHOULDER_SPIN, MAX_SHOULDER_SPIN)
    state.elbow_spin = clamp(spins[1], -MAX_ELBOW_SPIN, MAX_ELBOW_SPIN)
    hand_height = -cos(state.shoulder) - cos(state.shoulder + state.elbow)
    state.success = hand_height > 1
    state.done = state.success
    return 0.0 if state.success else -1.0


@rule
def pump(state: Acrobot, options: AcrobotOptions, outputs: Floats) -> None:
    """A baseline that pushes the elbow the way that it is already turning."""
    choose(outputs, ACTIONS, FORTH if state.elbow_spin > 0 else BACK)


def joints(shoulder: float, elbow: float) -> tuple[Point, Point]:
    """Return where the elbow and the hand are on screen."""
    elbow_x = PIVOT_X + LINK * math.sin(shoulder)
    elbow_y = PIVOT_Y + LINK * math.cos(shoulder)
    hand_x = elbow_x + LINK * math.sin(shoulder + elbow)
    hand_y = elbow_y + LINK * math.cos(shoulder + elbow)
    return (elbow_x, elbow_y), (hand_x, hand_y)


def draw_scene(canvas: Canvas, state: Acrobot, options: AcrobotOptions) -> None:
    canvas.rect(0, 0, SIZE, GOAL_Y, blend(colours.NIGHT, colours.GREEN, 0.14))
    canvas.line([(0, GOAL_Y), (SIZE, GOAL_Y)], colours.GREEN, 3)
    canvas.circle(PIVOT, 2 * LINK, colours.SLATE, outline=2)
    canvas.circle(PIVOT, 13, colours.GREY)


def draw_arm(canvas: Canvas, state: Acrobot, options: AcrobotOptions, colour: Colour, lead: Acrobot) -> None:
    elbow, hand = joints(state.shoulder, state.elbow)
    canvas.line([PIVOT, elbow, hand], colour, 11 if state is lead else 2)
    canvas.circle(hand, 13 if state is lead else 5, colour)
    if state is lead:
        canvas.circle(elbow, 13, colours.ORANGE)


def vision(state: Acrobot, options: AcrobotOptions, inputs: Floats) -> list[Sight]:
    """Return a line from the hand to the goal."""
    shoulder = math.atan2(inputs[1], inputs[0])
    elbow = math.atan2(inputs[3], inputs[2])
    _, (x, y) = joints(shoulder, elbow)
    nearness = 1 - (y - PIVOT_Y + LINK) / (3 * LINK)
    return [Sight((x, y), (x, GOAL_Y), nearness)]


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
        size=(SIZE, SIZE),
        scene=draw_scene,
        player=draw_arm,
        vision=vision,
        focus=lambda state, options: joints(state.shoulder, state.elbow)[1],
        pace=lambda state, options: 15,
        control=lambda state, options, keys: one_hot(ACTIONS, REST + steer(keys)),
        keys="Left and right bend the elbow",
    ),
)
