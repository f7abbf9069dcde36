"""Gymnasium's CartPole-v1: keep a pole upright by pushing its cart left or right."""

import math
from collections.abc import Collection

from evolve.game import (
    Canvas,
    Colour,
    Episode,
    F,
    Floats,
    Game,
    Look,
    Options,
    Port,
    Sight,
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

# F makes a float32, so that the arithmetic on the float32 state stays in float32.
GRAVITY = F(9.8)
FORCE = F(10)
SECONDS_PER_TICK = F(0.02)
POLE_MASS = F(0.1)
TOTAL_MASS = F(1.1)
HALF_LENGTH = F(0.5)
TRACK_LIMIT = F(carts.TRACK_LIMIT)
ANGLE_LIMIT = F(math.radians(12))
LEFT, RIGHT = range(2)
POLE_LENGTH = 1.0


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
    state.x = uniform(state, -0.05, 0.05)
    state.speed = uniform(state, -0.05, 0.05)
    state.angle = uniform(state, -0.05, 0.05)
    state.spin = uniform(state, -0.05, 0.05)


@rule
def observe(state: CartPole, options: CartPoleOptions, inputs: Floats) -> None:
    inputs[0] = state.x
    inputs[1] = state.speed
    inputs[2] = state.angle
    inputs[3] = state.spin


@rule
def fallen(state: CartPole) -> bool:
    """Say whether the cart has left the track, or the pole leans too far."""
    return (abs(state.x) > TRACK_LIMIT) | (abs(state.angle) > ANGLE_LIMIT)


@rule
def step(state: CartPole, options: CartPoleOptions, outputs: Floats) -> float:
    threshold = F(0.5) if options.one_output else outputs[LEFT]
    push_right = outputs[len(outputs) - 1] > threshold
    state.force = FORCE if push_right else -FORCE
    cos_angle = cos(state.angle)
    sin_angle = sin(state.angle)
    force_per_mass = (state.force + POLE_MASS * HALF_LENGTH * state.spin * state.spin * sin_angle) / TOTAL_MASS
    inertia = HALF_LENGTH * (F(4 / 3) - POLE_MASS / TOTAL_MASS * cos_angle * cos_angle)
    pole_acceleration = (GRAVITY * sin_angle - cos_angle * force_per_mass) / inertia
    cart_acceleration = force_per_mass - POLE_MASS * HALF_LENGTH / TOTAL_MASS * pole_acceleration * cos_angle
    state.x += SECONDS_PER_TICK * state.speed
    state.speed += SECONDS_PER_TICK * cart_acceleration
    state.angle += SECONDS_PER_TICK * state.spin
    state.spin += SECONDS_PER_TICK * pole_acceleration
    state.done = fallen(state)
    return F(1)


@rule
def finish(state: CartPole, options: CartPoleOptions) -> None:
    state.success = not fallen(state)


@rule
def follow_lean(state: CartPole, options: CartPoleOptions, outputs: Floats) -> None:
    """A baseline that pushes the cart the way that the pole leans."""
    push_right = state.angle > 0
    if options.one_output:
        outputs[0] = push_right
    else:
        choose(outputs, 2, RIGHT if push_right else LEFT)


def draw_cart(canvas: Canvas, state: CartPole, options: CartPoleOptions, colour: Colour, lead: CartPole) -> None:
    pole = carts.Pole(state.angle, POLE_LENGTH)
    carts.draw_cart(canvas, state.x, [pole], colour, ghost=state is not lead)


def vision(state: CartPole, options: CartPoleOptions, inputs: Floats) -> list[Sight]:
    x, _, angle, _ = inputs
    return carts.cart_vision(x, [carts.Pole(angle, POLE_LENGTH)], ANGLE_LIMIT)


def control(state: CartPole, options: CartPoleOptions, keys: Collection[str]) -> list[float]:
    """Push the way that the keys say. The cart must always be pushed, so with no key the pushes alternate."""
    direction = steer(keys)
    push_right = direction > 0 if direction else state.tick % 2 == 1
    if options.one_output:
        return [float(push_right)]
    return one_hot(2, RIGHT if push_right else LEFT)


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
        player=draw_cart,
        vision=vision,
        boxes=lambda state, options: [carts.cart_box(state.x)],
        focus=lambda state, options: carts.tip(state.x, carts.Pole(state.angle, POLE_LENGTH)),
        pace=lambda state, options: 50,
        control=control,
        keys="Left and right push the cart",
    ),
)
