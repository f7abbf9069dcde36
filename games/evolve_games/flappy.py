"""Flap through the gaps in a row of pipes. Distances are in pixels, with y downwards."""

from typing import Annotated

import numpy as np
from pydantic import Field

from evolve.game import (
    Box,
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
    array,
    blend,
    clamp,
    colours,
    f32,
    i32,
    rule,
    uniform,
)

WIDTH, HEIGHT, GROUND = 600, 800, 730
BIRD_X, RADIUS = 170, 17
GRAVITY, FLAP_SPEED, FASTEST_FALL = F(1.1), F(-11.5), F(16)
PIPE_WIDTH, SCROLL, TICKS_PER_PIPE, MARGIN = 90, 6, 50, 70
LEAD_IN = 30  # extra ticks before the first pipe
AHEAD = 4  # pipes whose gaps are known: the last one passed, the next, and two more
GOAL = 1000


class FlappyOptions(Options):
    max_ticks: Ticks = LEAD_IN + GOAL * TICKS_PER_PIPE
    gap: float = Field(140.0, ge=2 * RADIUS, le=GROUND - 2 * MARGIN)
    """The height of the gap in each pipe."""
    rise: float = Field(220.0, ge=0, le=GROUND)
    """The most that one gap lies above or below the one before."""


class Flappy(Episode):
    y: f32
    speed: f32
    pipes: i32
    """How many it has passed."""
    clearing: i32
    """Ticks until the next pipe is wholly behind the bird."""
    crashed: bool
    tops: Annotated[Floats, array(np.float32, AHEAD)]
    """The top of each gap. The next one is at index 1."""


@rule
def add_pipe(state: Flappy, options: FlappyOptions) -> None:
    for index in range(AHEAD - 1):
        state.tops[index] = state.tops[index + 1]
    last, lowest = state.tops[AHEAD - 1], GROUND - MARGIN - options.gap
    state.tops[AHEAD - 1] = uniform(state, max(MARGIN, last - options.rise), min(lowest, last + options.rise))


@rule
def reset(state: Flappy, options: FlappyOptions) -> None:
    state.y, state.clearing, state.tops[AHEAD - 1] = GROUND / 2, LEAD_IN + TICKS_PER_PIPE, (GROUND - options.gap) / 2
    for _ in range(AHEAD - 1):
        add_pipe(state, options)


@rule
def observe(state: Flappy, options: FlappyOptions, inputs: Floats) -> None:
    inputs[0] = F(1) - state.y * F(2 / GROUND)
    inputs[1] = (state.y - state.tops[1]) * F(0.005)
    inputs[2] = (state.tops[1] + options.gap - state.y) * F(0.005)


@rule
def step(state: Flappy, options: FlappyOptions, outputs: Floats) -> float:
    state.speed = FLAP_SPEED if outputs[0] > 0.5 else clamp(state.speed + GRAVITY, FLAP_SPEED, FASTEST_FALL)
    state.y += state.speed
    state.clearing -= 1
    in_pipe = state.clearing * SCROLL < PIPE_WIDTH + 2 * RADIUS
    top, bottom = (state.tops[1], state.tops[1] + options.gap) if in_pipe else (F(0), F(GROUND))
    state.done = state.crashed = state.y - RADIUS < top or state.y + RADIUS > bottom
    if state.clearing == 0 and not state.crashed:
        state.pipes, state.clearing = state.pipes + 1, TICKS_PER_PIPE
        add_pipe(state, options)
    return F(1 / TICKS_PER_PIPE)


@rule
def finish(state: Flappy, options: FlappyOptions) -> None:
    state.success = not state.crashed


@rule
def hug_bottom(state: Flappy, options: FlappyOptions, outputs: Floats) -> None:
    outputs[0] = state.y + RADIUS + 2 * FASTEST_FALL > state.tops[1] + options.gap


def pipe_boxes(state: Flappy, options: FlappyOptions) -> list[Box]:
    boxes = []
    for index in range(0 if state.pipes else 1, AHEAD):
        x, top = (
            BIRD_X - RADIUS - PIPE_WIDTH + SCROLL * (state.clearing + (index - 1) * TICKS_PER_PIPE),
            state.tops[index],
        )
        boxes += [Box(x, 0, PIPE_WIDTH, top), Box(x, top + options.gap, PIPE_WIDTH, GROUND - top - options.gap)]
    return boxes


def draw_scene(canvas: Canvas, state: Flappy, options: FlappyOptions) -> None:
    for tower in range(state.tick // 60, state.tick // 60 + 12):
        height = 90 + tower * 7919 % 170
        canvas.rect(tower * 60 - state.tick, GROUND - height, 54, height, blend(colours.NIGHT, colours.SLATE, 0.6))
    for x, y, width, length in pipe_boxes(state, options):
        canvas.rect(x + 4, y, width - 8, length, blend(colours.NIGHT, colours.GREEN, 0.6))
        canvas.rect(x, y if y else length - 30, width, 30, colours.GREEN, 5)
    canvas.rect(0, GROUND, WIDTH, HEIGHT - GROUND, colours.SLATE)
    canvas.rect(0, GROUND, WIDTH, 4, colours.GREY)
    canvas.text(str(state.pipes), (WIDTH / 2, (GROUND + HEIGHT) / 2 + 2), 40, colours.WHITE)


def draw_bird(canvas: Canvas, state: Flappy, options: FlappyOptions, colour: Colour, lead: Flappy) -> None:
    x, y, tilt = BIRD_X, state.y, state.speed / 2
    canvas.circle((x, y), RADIUS, colour, outline=0 if state is lead else 2)
    if state is lead:
        canvas.polygon([(x + 14, y - 5), (x + 28, y + tilt), (x + 14, y + 6)], colours.ORANGE)
        canvas.polygon([(x + 2, y + 2), (x - 22, y - 1.8 * tilt), (x - 7, y + 9)], colours.SKY)
        canvas.circle((x + 7, y - 6), 3, colours.NIGHT)


def vision(state: Flappy, options: FlappyOptions, inputs: Floats) -> list[Sight]:
    bird, x = (BIRD_X, state.y), max(BIRD_X, BIRD_X - RADIUS - PIPE_WIDTH + SCROLL * state.clearing)
    ends = (
        (x, state.y - inputs[1] * 200),
        (x, state.y + inputs[2] * 200),
        (BIRD_X, state.y + (inputs[0] + 1) * GROUND / 2),
    )
    return [Sight(bird, end, 1 - abs(end[1] - state.y) / 200) for end in ends]


GAME = Game(
    name="flappy",
    summary="Flap through the gaps in 1,000 pipes.",
    state=Flappy,
    options=FlappyOptions,
    inputs=["height", "to gap top", "to gap bottom"],
    outputs=[Port("flap", 0, 1)],
    reset=reset,
    observe=observe,
    step=step,
    finish=finish,
    baselines={"hug": hug_bottom},
    metrics=["pipes"],
    look=Look(
        size=(WIDTH, HEIGHT),
        scene=draw_scene,
        player=draw_bird,
        vision=vision,
        boxes=lambda state, options: [
            Box(BIRD_X - RADIUS, state.y - RADIUS, 2 * RADIUS, 2 * RADIUS),
            *pipe_boxes(state, options),
        ],
        focus=lambda state, options: (BIRD_X, state.y),
        drift=(-SCROLL, 0),
        score=lambda state, options: state.pipes,
        pace=lambda state, options: 30,
        control=lambda state, options, keys: [float("space" in keys or "up" in keys)],
        keys="Space or up flaps",
    ),
)
