"""Two poles on one cart, with Wieland's equations, as in Stanley and Miikkulainen 2002."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from pydantic import Field

from evolve.game import (
    Canvas,
    Colour,
    Episode,
    Floats,
    Game,
    Look,
    Options,
    Port,
    Sight,
    Ticks,
    clamp,
    rule,
    sin,
    sqrt,
    steer,
)
from evolve_games._common import carts
from evolve_games._common.integration import Vector, runge_kutta

GRAVITY = -9.8
FRICTION = 2e-6
MAX_FORCE = 10.0
CART_MASS = 1.0

LONG_MASS = 0.1
LONG_HALF_LENGTH = 0.5
SHORT_MASS = 0.01
SHORT_HALF_LENGTH = 0.05

STEP_SECONDS = 0.01
STEPS_PER_TICK = 2
TRACK_LIMIT = carts.TRACK_LIMIT
ANGLE_LIMIT = math.radians(36)
LONG_TEST = 100_000  # ticks

# The generalization test starts each of four variables at each of these shares of its range, from -1 to 1.
GRID = np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * 2 - 1


class DoublePoleOptions(Options):
    max_ticks: Ticks = LONG_TEST
    start_angle: float = Field(1.0, gt=-36, lt=36)
    """The long pole's first angle, in degrees."""
    start: Literal["fixed", "grid"] = "fixed"
    """`grid` lets the seed pick one of the 625 starts of the generalization test."""


class DoublePole(Episode):
    x: float
    speed: float
    long_angle: float
    long_spin: float
    short_angle: float
    short_spin: float
    force: float


@rule
def reset(state: DoublePole, options: DoublePoleOptions) -> None:
    state.long_angle = math.radians(1) * options.start_angle
    if options.start == "grid":
        # Each digit of the seed, in base 5, picks the start of one variable.
        state.x = 2.16 * GRID[state.seed % 5]
        state.speed = 1.35 * GRID[state.seed // 5 % 5]
        state.long_angle = math.radians(3.6) * GRID[state.seed // 25 % 5]
        state.long_spin = math.radians(8.6) * GRID[state.seed // 125 % 5]


@rule
def observe_all(state: DoublePole, options: DoublePoleOptions, inputs: Floats) -> None:
    observe_positions(state, options, inputs)
    inputs[3] = state.speed
    inputs[4] = state.long_spin
    inputs[5] = state.short_spin


@rule
def observe_positions(state: DoublePole, options: DoublePoleOptions, inputs: Floats) -> None:
    inputs[0] = state.x
    inputs[1] = state.long_angle
    inputs[2] = state.short_angle


@rule
def pole_terms(angle: float, spin: float, mass: float, half_length: float) -> tuple[float, float, float, float]:
    """Return a pole's force on the cart, its effective mass, its cosine, and the load of gravity and friction on it."""
    sin_angle = sin(angle)
    cos_angle = sqrt(1 - sin_angle * sin_angle)  # an episode ends long before a pole passes the horizontal
    load = FRICTION / (mass * half_length) * spin + GRAVITY * sin_angle
    force = mass * (half_length * spin * spin * sin_angle + 0.75 * cos_angle * load)
    effective_mass = mass * (1 - 0.75 * cos_angle * cos_angle)
    return force, effective_mass, cos_angle, load


@rule
def accelerations(positions: Vector, speeds: Vector, force: float) -> Vector:
    """Return the accelerations of the cart, the long pole and the short pole."""
    _, long_angle, short_angle = positions
    _, long_spin, short_spin = speeds
    long_force, long_mass, long_cos, long_load = pole_terms(long_angle, long_spin, LONG_MASS, LONG_HALF_LENGTH)
    short_force, short_mass, short_cos, short_load = pole_terms(short_angle, short_spin, SHORT_MASS, SHORT_HALF_LENGTH)
    cart = (force + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    long_pole = -0.75 / LONG_HALF_LENGTH * (cart * long_cos + long_load)
    short_pole = -0.75 / SHORT_HALF_LENGTH * (cart * short_cos + short_load)
    return cart, long_pole, short_pole


integrate: Callable[..., Any] = runge_kutta(accelerations)


@rule
def balanced(state: DoublePole) -> bool:
    """Say whether both poles are up and the cart is on the track."""
    poles_up = (abs(state.long_angle) <= ANGLE_LIMIT) & (abs(state.short_angle) <= ANGLE_LIMIT)
    return poles_up & (abs(state.x) <= TRACK_LIMIT)


@rule
def step(state: DoublePole, options: DoublePoleOptions, outputs: Floats) -> float:
    """Move on by two steps of the integrator. Every tick pays 1."""
    state.force = clamp(outputs[0], -MAX_FORCE, MAX_FORCE)
    positions = (state.x, state.long_angle, state.short_angle)
    speeds = (state.speed, state.long_spin, state.short_spin)
    positions, speeds = integrate(positions, speeds, state.force, STEP_SECONDS)
    positions, speeds = integrate(positions, speeds, state.force, STEP_SECONDS)
    state.x, state.long_angle, state.short_angle = positions
    state.speed, state.long_spin, state.short_spin = speeds
    state.done = not balanced(state)
    return 1.0


@rule
def finish(state: DoublePole, options: DoublePoleOptions) -> None:
    state.success = balanced(state)


@rule
def idle(state: DoublePole, options: DoublePoleOptions, outputs: Floats) -> None:
    """A baseline that never pushes."""
    outputs[0] = 0


def poles(long_angle: float, short_angle: float) -> list[carts.Pole]:
    """Return the poles to draw. The short one is drawn at three times its length, so that it can be seen."""
    return [carts.Pole(long_angle, 2 * LONG_HALF_LENGTH), carts.Pole(short_angle, 6 * SHORT_HALF_LENGTH)]


def draw_cart(canvas: Canvas, state: DoublePole, options: DoublePoleOptions, colour: Colour, lead: DoublePole) -> None:
    carts.draw_cart(canvas, state.x, poles(state.long_angle, state.short_angle), colour, ghost=state is not lead)


def vision(state: DoublePole, options: DoublePoleOptions, inputs: Floats) -> list[Sight]:
    x, long_angle, short_angle = inputs[:3]
    return carts.cart_vision(x, poles(long_angle, short_angle), ANGLE_LIMIT)


POSITIONS = [Port("x", -2.4, 2.4), Port("long angle", -0.5, 0.5), Port("short angle", -0.5, 0.5)]

GAME: Game[Any, Any] = Game(
    name="double-pole",
    summary="Balance two poles on one cart for 100,000 steps.",
    state=DoublePole,
    options=DoublePoleOptions,
    inputs=[*POSITIONS, Port("speed", -2, 2), Port("long spin", -2, 2), Port("short spin", -2, 2)],
    outputs=[Port("force", -MAX_FORCE, MAX_FORCE)],
    reset=reset,
    observe=observe_all,
    step=step,
    finish=finish,
    baselines={"idle": idle},
    fixed_start=lambda options: options.start == "fixed",
    look=Look(
        size=carts.SIZE,
        scene=lambda canvas, state, options: carts.draw_track(canvas, state.x, state.force / MAX_FORCE),
        player=draw_cart,
        vision=vision,
        boxes=lambda state, options: [carts.cart_box(state.x)],
        focus=lambda state, options: carts.hinge(state.x),
        pace=lambda state, options: 1 / (STEP_SECONDS * STEPS_PER_TICK),
        control=lambda state, options, keys: [0.3 * MAX_FORCE * steer(keys)],
        keys="Left and right push the cart",
    ),
)
