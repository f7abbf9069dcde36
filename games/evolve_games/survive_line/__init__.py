"""Survive Line: keep a ball inside a winding corridor (after Ahmed Mahfouz, "AI beats a game", 2023)."""

import numpy as np

from evolve.game import Box, Canvas, Colour, Game, Look, colours, one_hot, steer
from evolve_games.survive_line import rules, vision
from evolve_games.survive_line.rules import BALL_Y, HEIGHT, RADIUS, TOP, WIDTH, Survive, SurviveOptions

DRAWN_ROWS = np.append(np.arange(0, HEIGHT, 4), HEIGHT - 1)  # every fourth row, and the last


def draw_corridor(canvas: Canvas, state: Survive, options: SurviveOptions) -> None:
    """Draw the two walls and the score."""
    centres = state.centres[(state.top + DRAWN_ROWS) % HEIGHT]
    half = rules.half_width(state)
    for side, edge in ((-1, 0), (1, WIDTH)):
        wall = list(zip((centres + side * half).tolist(), DRAWN_ROWS.tolist(), strict=True))
        canvas.polygon([(edge, 0), *wall, (edge, HEIGHT)], colours.SLATE)
        canvas.line(wall, colours.WHITE, 2.5)
    canvas.rect(8, 8, 80, 44, colours.STEEL, radius=10)
    canvas.text(str(state.tick // rules.TICKS_PER_POINT), (48, 30), 30, colours.WHITE)


def draw_ball(canvas: Canvas, state: Survive, options: SurviveOptions, colour: Colour, lead: Survive) -> None:
    canvas.circle((state.x, BALL_Y), RADIUS, colour, outline=0 if state is lead else 1.5)


GAME = Game(
    name="survive-line",
    summary="Keep a ball inside a winding corridor that narrows.",
    state=Survive,
    options=SurviveOptions,
    inputs=vision.input_names,
    outputs=["left", "stay", "right"],
    reset=rules.reset,
    observe=vision.observe,
    answer=rules.answer,
    step=rules.step,
    finish=rules.finish,
    baselines={"still": rules.still, "centre": rules.chase_centre, "look-ahead": rules.look_ahead},
    metrics=["score"],
    look=Look(
        size=(WIDTH, HEIGHT),
        scene=draw_corridor,
        player=draw_ball,
        vision=vision.sights,
        boxes=lambda state, options: [Box(state.x - RADIUS, TOP, 2 * RADIUS, 2 * RADIUS)],
        focus=lambda state, options: (state.x, BALL_Y),
        drift=(0, 1),
        score=lambda state, options: state.tick // rules.TICKS_PER_POINT,
        pace=lambda state, options: 60 + 10 * state.shrink / max(1, options.max_shrink),
        control=lambda state, options, keys: one_hot(rules.ACTIONS, rules.STAY + steer(keys)),
        keys="Left and right move the ball",
    ),
)
