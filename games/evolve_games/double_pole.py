"""Two poles on one cart, with Wieland's equations, as in Stanley and Miikkulainen 2002."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from pydantic import Field

from evolve.game import (
    Episode,
    Floats,
    Game,
    Look,
    Options,
    Port,
    Ticks,
    clamp,
    rule,
    sin,
    sqrt,
    steer,
)
from evolve_games._common import carts
from evolve_games._common.integration import Vector, runge_kutta

GRAVITY, FRICTION, MAX_FORCE, CART_MASS = -9.8, 2e-6, 10.0, 1.0
LONG_MASS, LONG_HALF, SHORT_MASS, SHORT_HALF = 0.1, 0.5, 0.01, 0.05
STEP_SECONDS, STEPS_PER_TICK = 0.01, 2
TRACK_LIMIT, ANGLE_LIMIT = carts.TRACK_LIMIT, math.radians(36)
LONG_TEST = 100_000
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
        state.x, state.speed = 2.16 * GRID[state.seed % 5], 1.35 * GRID[state.seed // 5 % 5]
        state.long_angle = math.radians(3.6) * GRID[state.seed // 25 % 5]
        state.long_spin = math.radians(8.6) * GRID[state.seed // 125 % 5]


@rule
def observe_all(state: DoublePole, options: DoublePoleOptions, inputs: Floats) -> None:
    observe_positions(state, options, inputs)
    inputs[3], inputs[4], inputs[5] = state.speed, state.long_spin, state.short_spin


@rule
def observe_positions(state: DoublePole, options: DoublePoleOptions, inputs: Floats) -> None:
    inputs[0], inputs[1], inputs[2] = state.x, state.long_angle, state.short_angle


@rule
def pole_terms(angle: float, spin: float, mass: float, half: float) -> tuple[float, float, float, float]:
    """A pole's force on the cart, its effective mass, its cosine, and the part of its turning that is its own."""
    lean = sin(angle)
    upright = sqrt(1 - lean * lean)  # an episode ends long before a pole passes the horizontal
    own = FRICTION / (mass * half) * spin + GRAVITY * lean
    return (
        mass * (half * spin * spin * lean + 0.75 * upright * own),
        mass * (1 - 0.75 * upright * upright),
        upright,
        own,
    )


@rule
def accelerations(places: Vector, speeds: Vector, force: float) -> Vector:
    """Of the cart, the long pole and the short pole."""
    long_force, long_mass, long_upright, long_own = pole_terms(places[1], speeds[1], LONG_MASS, LONG_HALF)
    short_force, short_mass, short_upright, short_own = pole_terms(places[2], speeds[2], SHORT_MASS, SHORT_HALF)
    cart = (force + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    return (
        cart,
        -0.75 / LONG_HALF * (cart * long_upright + long_own),
        -0.75 / SHORT_HALF * (cart * short_upright + short_own),
    )


integrate: Callable[..., Any] = runge_kutta(accelerations)


@rule
def upheld(state: DoublePole) -> bool:
    poles = (abs(state.long_angle) <= ANGLE_LIMIT) & (abs(state.short_angle) <= ANGLE_LIMIT)
    return poles & (abs(state.x) <= TRACK_LIMIT)


@rule
def step(state: DoublePole, options: DoublePoleOptions, outputs: Floats) -> float:
    state.force = clamp(outputs[0], -MAX_FORCE, MAX_FORCE)
    places, speeds = (state.x, state.long_angle, state.short_angle), (state.speed, state.long_spin, state.short_spin)
    places, speeds = integrate(places, speeds, state.force, STEP_SECONDS)
    places, speeds = integrate(places, speeds, state.force, STEP_SECONDS)
    state.x, state.long_angle, state.short_angle = places
    state.speed, state.long_spin, state.short_spin = speeds
    state.done = not upheld(state)
    return 1.0


@rule
def finish(state: DoublePole, options: DoublePoleOptions) -> None:
    state.success = upheld(state)


@rule
def idle(state: DoublePole, options: DoublePoleOptions, outputs: Floats) -> None:
    outputs[0] = 0


def poles(long_angle: float, short_angle: float) -> list[carts.Pole]:
    """The short pole is drawn at three times its length, to be seen."""
    return [(long_angle, 2 * LONG_HALF), (short_angle, 6 * SHORT_HALF)]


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
        player=lambda canvas, state, options, colour, lead: carts.draw_cart(
            canvas, state.x, poles(state.long_angle, state.short_angle), colour, state is not lead
        ),
        vision=lambda state, options, inputs: carts.cart_vision(inputs[0], poles(inputs[1], inputs[2]), ANGLE_LIMIT),
        boxes=lambda state, options: [carts.cart_box(state.x)],
        focus=lambda state, options: carts.hinge(state.x),
        pace=lambda state, options: 1 / (STEP_SECONDS * STEPS_PER_TICK),
        control=lambda state, options, keys: [0.3 * MAX_FORCE * steer(keys)],
        keys="Left and right push the cart",
    ),
)
