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
def observe(state: Xor, options: XorOptions, inputs: Floats) -> None:
    inputs[0] = state.tick >> 1 & 1
    inputs[1] = state.tick & 1


@rule
def wanted(case: int) -> int:
    return (case >> 1 ^ case) & 1


@rule
def step(state: Xor, options: XorOptions, outputs: Floats) -> float:
    error = abs(outputs[0] - F(wanted(state.tick)))
    state.answers[state.tick] = outputs[0]
    state.right += error < 0.5
    return F(1 - error)


@rule
def finish(state: Xor, options: XorOptions) -> None:
    state.fitness = state.fitness**2
    state.success = state.right == CASES


@rule
def unsure(state: Xor, options: XorOptions, outputs: Floats) -> None:
    outputs[0] = 0.5


def corner(case: int) -> Point:
    return 190 + 260 * (case & 1), 190 + 260 * (case >> 1 & 1)


def draw_scene(canvas: Canvas, state: Xor, options: XorOptions) -> None:
    for bit in (0, 1):
        canvas.text(f"b = {bit}", (corner(bit)[0], 45), 24, colours.GREY)
        canvas.text(f"a = {bit}", (40, corner(2 * bit)[1]), 24, colours.GREY)
    for case in range(CASES):
        x, y = corner(case)
        canvas.rect(x - 112, y - 112, 224, 224, colours.STEEL if case == state.tick else colours.SLATE, 18)
        canvas.text(f"wants {wanted(case)}", (x, y - 82), 22, colours.GREY)
        canvas.line([(x - 90, y + 60), (x + 90, y + 60)], colours.GREY, 2)
        canvas.line([(x, y + 50), (x, y + 70)], colours.GREY, 2)
        if case < state.tick:
            right = abs(state.answers[case] - wanted(case)) < 0.5
            canvas.text(f"{state.answers[case]:.2f}", (x, y - 10), 54, colours.SKY if right else colours.RED)


def draw_answers(canvas: Canvas, state: Xor, options: XorOptions, colour: Colour, lead: Xor) -> None:
    for case in range(min(state.tick, CASES)):
        x, y = corner(case)
        canvas.circle((x - 90 + 180 * state.answers[case], y + 60), 11 if state is lead else 6, colour)


def vision(state: Xor, options: XorOptions, inputs: Floats) -> list[Sight]:
    """Underline the two bits that are being asked about."""
    x, y = corner(2 * int(inputs[0]) + int(inputs[1]))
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
