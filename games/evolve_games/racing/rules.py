"""Racing's rules. Distances are in pixels, with y downwards, and a heading turns clockwise from the right."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from evolve.game import (
    Episode,
    F,
    Floats,
    Options,
    Picture,
    Ticks,
    array,
    choose,
    clamp,
    cos,
    f32,
    floor,
    i32,
    largest,
    ray_grid,
    rule,
    sin,
    uniform,
    wrap,
)
from evolve_games.racing import circuit
from evolve_games.racing.circuit import GATES, MIDDLE_X, MIDDLE_Y, POSTS
from evolve_games.racing.painted import CELL, Painted, read_track

LEFT, RIGHT, SLOWER, FASTER = range(4)
SLOWEST, FASTEST, THROTTLE, BRAKE, DRAG = F(2.5), F(16), F(0.35), F(0.9), F(0.012)
FULL_LOCK = F(0.11)  # radians a tick
REACH = F(300)
PACE = 4.5  # the least mean speed, in pixels a tick, at which the laps still count
PATIENCE = 60  # ticks with no new ground
NO_PICTURE = Painted(np.zeros((1, 1), np.uint8), np.zeros((1, 1), np.float32), np.zeros(3, np.float32), 0.0)


class RacingOptions(Options):
    max_ticks: Ticks = 100_000
    laps: int = Field(3, ge=1, le=100)
    """Laps to finish."""
    rays: int = Field(5, ge=2, le=181)
    """Distance rays, spread evenly from the car's left to its right."""
    grip: float = Field(0.8, gt=0, le=100)
    """The most sideways acceleration, in pixels a tick a tick. A bend of radius r allows a speed of sqrt(grip r)."""
    track: Picture = ""
    """A picture of a track. Left empty, each seed makes its own."""

    @field_validator("track")
    @classmethod
    def _is_a_track(cls, picture: str) -> str:
        if picture:
            read_track(picture)
        return picture

    @property
    def painted(self) -> Painted:
        return read_track(self.track) if self.track else NO_PICTURE

    @cached_property
    def walls(self) -> NDArray[np.uint8]:
        return self.painted.walls

    @cached_property
    def lap_shares(self) -> Floats:
        return self.painted.laps

    @cached_property
    def start(self) -> Floats:
        return self.painted.start

    @cached_property
    def painted_length(self) -> float:
        """0 when tracks come from the seed."""
        return self.painted.length

    @cached_property
    def fan(self) -> Floats:
        """The cosine and sine of each ray's angle from the heading."""
        angles = np.linspace(-math.pi / 2, math.pi / 2, self.rays)
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)


class Racing(Episode):
    x: f32
    y: f32
    heading: f32
    speed: f32
    place: f32
    """How far round the lap the car is, from 0 to 1."""
    laps: f32
    """Laps driven, less any that were driven backwards."""
    furthest: f32
    stalled: i32
    allowed: i32
    """The ticks that the race may take."""
    gate: i32
    gates: Annotated[Floats, array(np.float32, GATES, POSTS)]


@rule
def locate(state: Racing, options: RacingOptions) -> bool:
    """Set `place`, and say whether the car's centre is on the road."""
    x, y, gates = state.x, state.y, state.gates
    if options.painted_length > 0:
        row, column = (
            int(clamp(y / CELL, 0, len(options.walls) - 1)),
            int(clamp(x / CELL, 0, options.walls.shape[1] - 1)),
        )
        state.place = state.place if options.walls[row, column] else options.lap_shares[row, column]
        return not options.walls[row, column]
    for _ in range(3):
        behind, beyond = circuit.past(gates, state.gate, x, y), circuit.past(gates, circuit.after(state.gate, 1), x, y)
        if behind >= 0 > beyond:
            state.place = (F(state.gate) + behind / (behind - beyond)) / F(GATES)
            return circuit.on_road(gates, state.gate, x, y)
        state.gate = circuit.after(state.gate, -1 if behind < 0 else 1)
    return False


@rule
def reset(state: Racing, options: RacingOptions) -> None:
    length = np.float64(options.painted_length)
    state.x, state.y, state.heading = options.start[0], options.start[1], options.start[2]
    if length == 0:
        length, gates = np.float64(circuit.lay_track(state, state.gates)), state.gates
        dx, dy = gates[1, MIDDLE_X] - gates[0, MIDDLE_X], gates[1, MIDDLE_Y] - gates[0, MIDDLE_Y]
        state.x, state.y, state.heading = gates[0, MIDDLE_X] + dx / 2, gates[0, MIDDLE_Y] + dy / 2, math.atan2(dy, dx)
    state.heading += uniform(state, -0.15, 0.15)
    state.speed, state.allowed = SLOWEST, int(options.laps * length / PACE)
    locate(state, options)


@rule
def distance(state: Racing, options: RacingOptions, dx: float, dy: float) -> float:
    """From the car's centre to the edge of the road."""
    if options.painted_length > 0:
        return ray_grid(options.walls, state.x / F(CELL), state.y / F(CELL), dx, dy, REACH / F(CELL)) * F(CELL)
    return min(circuit.cast(state.gates, state.gate, state.x, state.y, dx, dy), REACH)


@rule
def observe(state: Racing, options: RacingOptions, inputs: Floats) -> None:
    dx, dy = cos(state.heading), sin(state.heading)
    for ray in range(len(options.fan)):
        ahead, aside = options.fan[ray, 0], options.fan[ray, 1]
        inputs[ray] = distance(state, options, dx * ahead - dy * aside, dy * ahead + dx * aside) * (F(2) / REACH)


@rule
def step(state: Racing, options: RacingOptions, outputs: Floats) -> float:
    choice, before = largest(outputs, 4), state.place
    push = THROTTLE if choice == FASTER else -BRAKE if choice == SLOWER else F(0)
    state.speed = clamp(state.speed * (F(1) - DRAG) + push, SLOWEST, FASTEST)
    turn = min(FULL_LOCK, options.grip / state.speed)
    state.heading = wrap(state.heading + (turn if choice == RIGHT else -turn if choice == LEFT else F(0)))
    dx, dy = cos(state.heading), sin(state.heading)
    jumped = options.painted_length > 0 and distance(state, options, dx, dy) < state.speed  # over a thin wall
    state.x, state.y = state.x + dx * state.speed, state.y + dy * state.speed
    crashed = not locate(state, options) or jumped
    moved = F(0) if crashed else state.place - before
    state.laps += moved - floor(moved + F(0.5))
    gain = max(state.laps - state.furthest, F(0))
    state.furthest, state.stalled = state.furthest + gain, 0 if gain > 0 else state.stalled + 1
    state.success = state.laps >= options.laps
    state.done = crashed or state.success or state.stalled > PATIENCE or state.tick + 1 >= state.allowed
    return gain


@rule
def finish(state: Racing, options: RacingOptions) -> None:
    if state.success:  # the laps that it would have driven in the time allowed
        state.fitness = options.laps * state.allowed / state.tick


@rule
def careful(state: Racing, options: RacingOptions, outputs: Floats) -> None:
    """Steer for the side with more room, at a modest speed."""
    left = distance(state, options, cos(state.heading - F(0.7)), sin(state.heading - F(0.7)))
    right = distance(state, options, cos(state.heading + F(0.7)), sin(state.heading + F(0.7)))
    straight_on = FASTER if state.speed < 6.5 else SLOWER
    choose(outputs, 4, LEFT if left > 1.5 * right else RIGHT if right > 1.5 * left else straight_on)
