"""Exclusive or: the smallest problem that needs a hidden node. Each of the four cases takes one tick."""

from typing import Annotated

import numpy as np
from pydantic import Field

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
    array,
    colours,
    i32,
    rule,
)

CASES = 4


class XorOptions(Options):
    max_ticks: int = Field(CASES, ge=CASES, le=CASES, description="One tick for each case.")


class Xor(Episode):
    answers: Annotated[Floats, array(np.float32, CASES)]
    right: i32
    """Cases answered on the right side of 0.5."""


@rule
def reset(state: Xor, options: XorOptions) -> None:
    state.right = 0


@rule
def bits(case: int) -> tuple[int, int]:
    """Return a and b, which are the two binary digits of a case's number."""
    return (case >> 1) & 1, case & 1


@rule
def observe(state: Xor, options: XorOptions, inputs: Floats) -> None:
    a, b = bits(state.tick)
    inputs[0] = a
    inputs[1] = b


@rule
def wanted(case: int) -> int:
    """Return the right answer to a case."""
    a, b = bits(case)
    return a ^ b


@rule
def step(state: Xor, options: XorOptions, outputs: Floats) -> float:
    error = abs(outputs[0] - F(wanted(state.tick)))
    state.answers[state.tick] = outputs[0]
    state.right += int(error < 0.5)  # an `if` here is much slower
    return F(1 - error)


@rule
def finish(state: Xor, options: XorOptions) -> None:
    state.fitness = state.fitness**2
    state.success = state.right == CASES


@rule
def unsure(state: Xor, options: XorOptions, outputs: Floats) -> None:
    """A baseline that answers halfway every time."""
    outputs[0] = 0.5


def middle(case: int) -> Point:
    """Return the middle of a case's square on screen."""
    a, b = bits(case)
    return 190 + 260 * b, 190 + 260 * a


def draw_scene(canvas: Canvas, state: Xor, options: XorOptions) -> None:
    for bit in (0, 1):
        canvas.text(f"b = {bit}", (middle(bit)[0], 45), 24, colours.GREY)
        canvas.text(f"a = {bit}", (40, middle(2 * bit)[1]), 24, colours.GREY)
    for case in range(CASES):
        x, y = middle(case)
        canvas.rect(x - 112, y - 112, 224, 224, colours.STEEL if case == state.tick else colours.SLATE, 18)
        canvas.text(f"wants {wanted(case)}", (x, y - 82), 22, colours.GREY)
        canvas.line([(x - 90, y + 60), (x + 90, y + 60)], colours.GREY, 2)
        canvas.line([(x, y + 50), (x, y + 70)], colours.GREY, 2)
        if case < state.tick:
            right = abs(state.answers[case] - wanted(case)) < 0.5
            canvas.text(f"{state.answers[case]:.2f}", (x, y - 10), 54, colours.SKY if right else colours.RED)


def draw_answers(canvas: Canvas, state: Xor, options: XorOptions, colour: Colour, lead: Xor) -> None:
    """Mark each answer so far on its case's scale from 0 to 1."""
    for case in range(min(state.tick, CASES)):
        x, y = middle(case)
        canvas.circle((x - 90 + 180 * state.answers[case], y + 60), 11 if state is lead else 6, colour)


def vision(state: Xor, options: XorOptions, inputs: Floats) -> list[Sight]:
    """Underline the two bits that are being asked about."""
    x, y = middle(2 * int(inputs[0]) + int(inputs[1]))
    return [Sight((x - 34, 64), (x + 34, 64), inputs[1]), Sight((10, y + 19), (70, y + 19), inputs[0])]


GAME = Game(
    name="xor",
    summary="Answer the four cases of exclusive or.",
    state=Xor,
    options=XorOptions,
    inputs=[Port("a", 0, 1), Port("b", 0, 1)],
    outputs=[Port("a xor b", 0, 1)],
    reset=reset,
    observe=observe,
    step=step,
    finish=finish,
    baselines={"unsure": unsure},
    metrics=["right"],
    fixed_start=True,
    look=Look(
        size=(600, 600),
        scene=draw_scene,
        player=draw_answers,
        vision=vision,
        pace=lambda state, options: 1,
        control=lambda state, options, keys: [float("space" in keys)],
        keys="Hold space to answer 1",
    ),
)
