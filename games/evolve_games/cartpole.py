"""Gymnasium's CartPole-v1: keep a pole upright by pushing its cart left or right."""

import math

from evolve.game import (
    Episode,
    F,
    Floats,
    Game,
    Look,
    Options,
    Port,
    Ticks,
    choose,
    cos,
    f32,
    one_hot,
    rule,
    sin,
    steer,
    uniform,
)
from evolve_games._common import carts

GRAVITY, FORCE, SECONDS_PER_TICK = F(9.8), F(10), F(0.02)
POLE_MASS, TOTAL_MASS, HALF_LENGTH = F(0.1), F(1.1), F(0.5)
TRACK_LIMIT, ANGLE_LIMIT = F(carts.TRACK_LIMIT), F(math.radians(12))
LEFT, RIGHT = range(2)


class CartPoleOptions(Options):
    max_ticks: Ticks = 500
    one_output: bool = False
    """Push right if a single output is over 0.5, as many neat-python configs expect."""


class CartPole(Episode):
    x: f32
    speed: f32
    angle: f32
    spin: f32
    force: f32


@rule
def reset(state: CartPole, options: CartPoleOptions) -> None:
    state.x, state.speed = uniform(state, -0.05, 0.05), uniform(state, -0.05, 0.05)
    state.angle, state.spin = uniform(state, -0.05, 0.05), uniform(state, -0.05, 0.05)


@rule
def observe(state: CartPole, options: CartPoleOptions, inputs: Floats) -> None:
    inputs[0], inputs[1], inputs[2], inputs[3] = state.x, state.speed, state.angle, state.spin


@rule
def fallen(state: CartPole) -> bool:
    return (abs(state.x) > TRACK_LIMIT) | (abs(state.angle) > ANGLE_LIMIT)


@rule
def step(state: CartPole, options: CartPoleOptions, outputs: Floats) -> float:
    state.force = FORCE if outputs[len(outputs) - 1] > (F(0.5) if options.one_output else outputs[LEFT]) else -FORCE
    upright, lean = cos(state.angle), sin(state.angle)
    shove = (state.force + POLE_MASS * HALF_LENGTH * state.spin * state.spin * lean) / TOTAL_MASS
    inertia = HALF_LENGTH * (F(4 / 3) - POLE_MASS / TOTAL_MASS * upright * upright)
    turning = (GRAVITY * lean - upright * shove) / inertia
    state.x += SECONDS_PER_TICK * state.speed
    state.speed += SECONDS_PER_TICK * (shove - POLE_MASS * HALF_LENGTH / TOTAL_MASS * turning * upright)
    state.angle += SECONDS_PER_TICK * state.spin
    state.spin += SECONDS_PER_TICK * turning
    state.done = fallen(state)
    return F(1)


@rule
def finish(state: CartPole, options: CartPoleOptions) -> None:
    state.success = not fallen(state)


@rule
def follow_lean(state: CartPole, options: CartPoleOptions, outputs: Floats) -> None:
    choose(outputs, len(outputs), (RIGHT if state.angle > 0 else LEFT) - options.one_output)


GAME = Game(
    name="cartpole",
    summary="Balance a pole on a cart for 500 ticks.",
    state=CartPole,
    options=CartPoleOptions,
    inputs=[Port("x", -2.4, 2.4), "speed", Port("angle", -0.21, 0.21), "spin"],
    outputs=lambda options: [Port("right", 0, 1)] if options.one_output else ["left", "right"],
    reset=reset,
    observe=observe,
    step=step,
    finish=finish,
    baselines={"lean": follow_lean},
    look=Look(
        size=carts.SIZE,
        scene=lambda canvas, state, options: carts.draw_track(canvas, state.x, state.force / FORCE),
        player=lambda canvas, state, options, colour, lead: carts.draw_cart(
            canvas, state.x, [(state.angle, 1.0)], colour, state is not lead
        ),
        vision=lambda state, options, inputs: carts.cart_vision(inputs[0], [(inputs[2], 1.0)], ANGLE_LIMIT),
        boxes=lambda state, options: [carts.cart_box(state.x)],
        focus=lambda state, options: carts.tip(state.x, (state.angle, 1.0)),
        pace=lambda state, options: 50,
        control=lambda state, options, keys: one_hot(2, steer(keys) > 0 if steer(keys) else state.tick % 2)[
            options.one_output :
        ],
        keys="Left and right push the cart",
    ),
)
