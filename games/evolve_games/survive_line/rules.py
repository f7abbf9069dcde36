"""Survive Line's rules. Distances are in pixels, with y downwards."""

import math
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from evolve.game import (
    Episode,
    F,
    Floats,
    Ints,
    Options,
    Ticks,
    array,
    choose,
    clamp,
    f32,
    i32,
    largest,
    rule,
    sin,
    uniform,
    wrap,
)

WIDTH = 400
HEIGHT = 800
MIDDLE = F(200)

RADIUS = 12
BALL_Y = 550
TOP = BALL_Y - RADIUS  # the first row of the ball's box
BOTTOM = BALL_Y + RADIUS - 1  # and its last

WIDEST = 300  # the corridor's width at the start
TICKS_PER_SHRINK = 30  # each wall closes in by a pixel this often
TICKS_PER_SWAY = 50  # the corridor's swing gets a new amplitude this often
TICKS_PER_POINT = 200
EARLY_TICKS = 300  # a crash before this tick costs EARLY_PENALTY
EARLY_PENALTY = 20

LEFT, STAY, RIGHT = range(3)
ACTIONS = 3
ROWS_PER_LINE = 5  # the spacing of the vision lines


class SurviveOptions(Options):
    max_ticks: Ticks = 20_200
    ball_speed: float = Field(2.0, gt=0, le=50)
    """Pixels a tick."""
    inertia: float = Field(0.0, ge=0, lt=1)
    """The share of its speed that the ball keeps from one tick to the next. Above 0, that speed is one more input."""
    period: float = Field(415.0, ge=20, le=100_000)
    """Ticks in one swing of the corridor."""
    steepness: float = Field(1.0, gt=0, le=10)
    """The most that the corridor's centre moves from one row to the next."""
    sway: float = Field(50.0, ge=0, le=150)
    """The least amplitude of a swing. The most is this plus half the shrinkage."""
    max_shrink: int = Field(100, ge=0, le=WIDEST // 2 - RADIUS - 1)
    """How far each wall closes in. The corridor ends up 300 less twice this wide."""
    centre_bonus: float = Field(0.0, ge=0, le=1000)
    """Extra fitness for each tick within a quarter of the way from the corridor's centre to a wall."""
    vision: Literal["rows", "point", "vote"] = "rows"
    """`rows`: every line, and x. `point`: left distance, x, right distance. `vote`: those, line by line."""
    look_ahead: int = Field(20, ge=0, le=500)
    """How far past the ball's top the lines reach."""
    origins: int = Field(1, ge=1, le=2 * RADIUS)
    """The number of points up the ball's side that lines start from."""
    raw_pixels: bool = False
    """Give inputs in pixels, not scaled to about -1..1."""

    @cached_property
    def lines(self) -> Ints:
        """For each pair of vision lines, the y of its origin and the row that it looks at."""
        if self.vision == "point":
            return np.array([[BALL_Y, BALL_Y]], np.int32)
        origins = [BOTTOM + 1 - round(2 * RADIUS * (index + 0.5) / self.origins) for index in range(self.origins)]
        rows = range(BOTTOM, TOP - self.look_ahead - 1, -ROWS_PER_LINE)
        return np.array([(origin, row) for origin in origins for row in rows], np.int32)

    @cached_property
    def unit(self) -> float:
        """What one pixel is worth as an input."""
        return 1.0 if self.raw_pixels else 0.01


class Survive(Episode):
    x: f32
    speed: f32
    phase: f32
    amplitude: f32
    shrink: i32
    """How far each wall has closed in."""
    top: i32
    """Where the top row is in `centres`."""
    score: i32
    crashed: bool
    votes: Annotated[Ints, array(np.int32, ACTIONS)]
    """How many of this tick's queries chose each action."""
    centres: Annotated[Floats, array(np.float32, HEIGHT)]
    """The corridor's centre in each row, as a ring buffer."""


@rule
def centre(state: Survive, row: int) -> float:
    """Return the x of the corridor's centre in a row of the screen."""
    index = state.top + row
    if index >= HEIGHT:
        index -= HEIGHT
    return F(state.centres[np.uint64(index)])  # an unsigned index saves the test for a negative one


@rule
def half_width(state: Survive) -> float:
    return F(WIDEST // 2 - state.shrink)


@rule
def add_row(state: Survive, options: SurviveOptions, number: int) -> None:
    """Scroll by one row. `number` counts the rows made so far."""
    if number % TICKS_PER_SWAY == 0:
        state.amplitude = options.sway + uniform(state, 0, state.shrink / 2)
    last = centre(state, 0)
    state.phase = wrap(state.phase + F(math.tau) / options.period)
    state.top = (state.top if state.top else HEIGHT) - 1
    wanted = MIDDLE + state.amplitude * sin(state.phase)
    state.centres[state.top] = last + clamp(wanted - last, -options.steepness, options.steepness)


@rule
def reset(state: Survive, options: SurviveOptions) -> None:
    state.x = MIDDLE
    state.centres[0] = MIDDLE
    state.phase = uniform(state, -math.pi, math.pi)
    state.queries = len(options.lines) if options.vision == "vote" else 1
    for number in range(HEIGHT):
        add_row(state, options, number)


@rule
def touches_wall(state: Survive, options: SurviveOptions) -> bool:
    """Say whether any row of the ball's box reaches a wall."""
    room = half_width(state) - F(RADIUS)
    if abs(centre(state, BALL_Y) - state.x) + RADIUS * options.steepness < room:  # no row of the box can be near enough
        return False
    worst = F(0)
    for row in range(TOP, BOTTOM + 1):
        worst = max(worst, abs(centre(state, row) - state.x))
    return worst >= room


@rule
def answer(state: Survive, options: SurviveOptions, outputs: Floats) -> None:
    state.votes[largest(outputs, ACTIONS)] += 1


@rule
def step(state: Survive, options: SurviveOptions, outputs: Floats) -> float:
    """Move the ball the way that got the most votes, and scroll. Every tick survived pays 1, plus any bonus."""
    push = F(largest(state.votes, ACTIONS) - STAY) * options.ball_speed
    for action in range(ACTIONS):
        state.votes[action] = 0
    state.speed = push + options.inertia * (state.speed - push)
    state.x += state.speed
    state.shrink = min((state.tick + 1) // TICKS_PER_SHRINK, options.max_shrink)
    add_row(state, options, state.tick)
    state.crashed = touches_wall(state, options)
    state.done = state.crashed
    if state.crashed:
        return F(0)
    central = abs(centre(state, BALL_Y) - state.x) < F(0.25) * half_width(state)
    return F(1) + (options.centre_bonus if central else F(0))


@rule
def finish(state: Survive, options: SurviveOptions) -> None:
    survived = state.tick - 1 if state.crashed else state.tick
    state.success = not state.crashed
    state.score = survived // TICKS_PER_POINT
    if state.crashed and survived < EARLY_TICKS:
        state.fitness -= EARLY_PENALTY


@rule
def head_for(target: float, x: float, slack: float, outputs: Floats) -> None:
    """Choose the move from `x` towards `target`, or stay if that is within `slack`."""
    if target > x + slack:
        action = RIGHT
    elif target < x - slack:
        action = LEFT
    else:
        action = STAY
    choose(outputs, ACTIONS, action)


@rule
def still(state: Survive, options: SurviveOptions, outputs: Floats) -> None:
    """A baseline that never moves."""
    choose(outputs, ACTIONS, STAY)


@rule
def chase_centre(state: Survive, options: SurviveOptions, outputs: Floats) -> None:
    """A baseline that heads for the centre of the ball's own row."""
    head_for(centre(state, BALL_Y), state.x, options.ball_speed / 2, outputs)


@rule
def look_ahead(state: Survive, options: SurviveOptions, outputs: Floats) -> None:
    """A baseline that allows for inertia.

    It looks ahead by half the time that the ball takes to coast to rest, and aims for the centre of the row due then.
    """
    lag = min(options.inertia / (1 - options.inertia) / 2, options.look_ahead + RADIUS)
    head_for(centre(state, BALL_Y - int(lag)), state.x + lag * state.speed, options.ball_speed / 2, outputs)
