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

WIDTH = 600
HEIGHT = 800
GROUND = 730

BIRD_X = 170
RADIUS = 17
GRAVITY = F(1.1)
FLAP_SPEED = F(-11.5)
FASTEST_FALL = F(16)

PIPE_WIDTH = 90
SCROLL = 6  # pixels a tick
TICKS_PER_PIPE = 50
MARGIN = 70  # the least distance from a gap to the ground, or to the top
LEAD_IN = 30  # extra ticks before the first pipe
KNOWN_PIPES = 4  # the last one passed, the next, and two more
NEXT = 1  # the index of the next pipe among those
GOAL = 1000  # pipes

SIGHT = 200  # the distance that makes an input of 1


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
    tops: Annotated[Floats, array(np.float32, KNOWN_PIPES)]
    """The top of the gap in each known pipe."""


@rule
def add_pipe(state: Flappy, options: FlappyOptions) -> None:
    """Forget the oldest pipe, and add one whose gap is within reach of the last."""
    for index in range(KNOWN_PIPES - 1):
        state.tops[index] = state.tops[index + 1]
    last = state.tops[KNOWN_PIPES - 1]
    highest = max(MARGIN, last - options.rise)
    lowest = min(GROUND - MARGIN - options.gap, last + options.rise)
    state.tops[KNOWN_PIPES - 1] = uniform(state, highest, lowest)


@rule
def reset(state: Flappy, options: FlappyOptions) -> None:
    state.y = GROUND / 2
    state.clearing = LEAD_IN + TICKS_PER_PIPE
    state.tops[KNOWN_PIPES - 1] = (GROUND - options.gap) / 2
    for _ in range(KNOWN_PIPES - 1):
        add_pipe(state, options)


@rule
def observe(state: Flappy, options: FlappyOptions, inputs: Floats) -> None:
    inputs[0] = F(1) - state.y * F(2 / GROUND)
    inputs[1] = (state.y - state.tops[NEXT]) * F(1 / SIGHT)
    inputs[2] = (state.tops[NEXT] + options.gap - state.y) * F(1 / SIGHT)


@rule
def step(state: Flappy, options: FlappyOptions, outputs: Floats) -> float:
    """Flap or fall, and scroll. The rewards add up to 1 for each pipe."""
    flaps = outputs[0] > 0.5
    state.speed = FLAP_SPEED if flaps else clamp(state.speed + GRAVITY, FLAP_SPEED, FASTEST_FALL)
    state.y += state.speed
    state.clearing -= 1
    in_pipe = state.clearing * SCROLL < PIPE_WIDTH + 2 * RADIUS
    if in_pipe:
        top = state.tops[NEXT]
        bottom = top + options.gap
    else:
        top = F(0)
        bottom = F(GROUND)
    state.crashed = state.y - RADIUS < top or state.y + RADIUS > bottom
    state.done = state.crashed
    if state.clearing == 0 and not state.crashed:
        state.pipes += 1
        state.clearing = TICKS_PER_PIPE
        add_pipe(state, options)
    return F(1 / TICKS_PER_PIPE)


@rule
def finish(state: Flappy, options: FlappyOptions) -> None:
    state.success = not state.crashed


@rule
def hug_bottom(state: Flappy, options: FlappyOptions, outputs: Floats) -> None:
    """A baseline that flaps just before it would sink below the next gap."""
    outputs[0] = state.y + RADIUS + 2 * FASTEST_FALL > state.tops[NEXT] + options.gap


def pipe_x(state: Flappy, index: int) -> int:
    """Return the left edge of one of the known pipes."""
    ticks_to_clear = state.clearing + (index - NEXT) * TICKS_PER_PIPE
    return BIRD_X - RADIUS - PIPE_WIDTH + SCROLL * ticks_to_clear


def pipe_boxes(state: Flappy, options: FlappyOptions) -> list[Box]:
    """Return the upper and the lower part of each known pipe."""
    boxes = []
    first = 0 if state.pipes else NEXT  # at the start, no pipe has been passed
    for index in range(first, KNOWN_PIPES):
        x = pipe_x(state, index)
        top = state.tops[index]
        boxes.append(Box(x, 0, PIPE_WIDTH, top))
        boxes.append(Box(x, top + options.gap, PIPE_WIDTH, GROUND - top - options.gap))
    return boxes


def draw_scene(canvas: Canvas, state: Flappy, options: FlappyOptions) -> None:
    first_tower = state.tick // 60
    for tower in range(first_tower, first_tower + 12):
        height = 90 + tower * 7919 % 170  # a large prime makes the skyline look random
        canvas.rect(tower * 60 - state.tick, GROUND - height, 54, height, blend(colours.NIGHT, colours.SLATE, 0.6))
    for x, y, width, length in pipe_boxes(state, options):
        canvas.rect(x + 4, y, width - 8, length, blend(colours.NIGHT, colours.GREEN, 0.6))
        rim_y = y if y > 0 else length - 30
        canvas.rect(x, rim_y, width, 30, colours.GREEN, 5)
    canvas.rect(0, GROUND, WIDTH, HEIGHT - GROUND, colours.SLATE)
    canvas.rect(0, GROUND, WIDTH, 4, colours.GREY)
    canvas.text(str(state.pipes), (WIDTH / 2, (GROUND + HEIGHT) / 2 + 2), 40, colours.WHITE)


def draw_bird(canvas: Canvas, state: Flappy, options: FlappyOptions, colour: Colour, lead: Flappy) -> None:
    x = BIRD_X
    y = state.y
    tilt = state.speed / 2
    canvas.circle((x, y), RADIUS, colour, outline=0 if state is lead else 2)
    if state is lead:
        beak = [(x + 14, y - 5), (x + 28, y + tilt), (x + 14, y + 6)]
        wing = [(x + 2, y + 2), (x - 22, y - 1.8 * tilt), (x - 7, y + 9)]
        eye = (x + 7, y - 6)
        canvas.polygon(beak, colours.ORANGE)
        canvas.polygon(wing, colours.SKY)
        canvas.circle(eye, 3, colours.NIGHT)


def vision(state: Flappy, options: FlappyOptions, inputs: Floats) -> list[Sight]:
    """Return lines to the top and the bottom of the next gap, and to the ground."""
    bird = (BIRD_X, state.y)
    x = max(BIRD_X, pipe_x(state, NEXT))
    gap_top = (x, state.y - inputs[1] * SIGHT)
    gap_bottom = (x, state.y + inputs[2] * SIGHT)
    ground = (BIRD_X, state.y + (inputs[0] + 1) * GROUND / 2)
    return [Sight(bird, end, 1 - abs(end[1] - state.y) / SIGHT) for end in (gap_top, gap_bottom, ground)]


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
