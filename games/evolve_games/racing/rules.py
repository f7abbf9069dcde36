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
ACTIONS = 4

SLOWEST = F(2.5)  # pixels a tick
FASTEST = F(16)
THROTTLE = F(0.35)  # the speed gained in a tick
BRAKE = F(0.9)
ACCELERATION = np.array([0, 0, -BRAKE, THROTTLE], np.float32)  # by action
STEERING = np.array([-1, 1, 0, 0], np.float32)
DRAG = F(0.012)  # the share of its speed that the car loses in a tick
FULL_LOCK = F(0.11)  # radians a tick
REACH = F(300)  # the length of a ray
PACE = 4.5  # the least mean speed, in pixels a tick, at which the laps still count
PATIENCE = 60  # the race ends after this many ticks with no new ground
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
        """The length of a lap of the painted track, or 0 when tracks come from the seed."""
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
    """The most that `laps` has been."""
    stalled: i32
    """Ticks since `furthest` last grew."""
    allowed: i32
    """The ticks that the race may take."""
    gate: i32
    """The last gate that the car passed, on a track that was made from the seed."""
    gates: Annotated[Floats, array(np.float32, GATES, POSTS)]


@rule
def locate(state: Racing, options: RacingOptions) -> bool:
    """Set `place`, and say whether the car's centre is on the road."""
    x = state.x
    y = state.y
    gates = state.gates
    if options.painted_length > 0:
        row = int(clamp(y / CELL, 0, options.walls.shape[0] - 1))
        column = int(clamp(x / CELL, 0, options.walls.shape[1] - 1))
        if options.walls[row, column]:
            return False
        state.place = options.lap_shares[row, column]
        return True
    for _ in range(3):  # look for the two gates that the car is between, starting from the last known pair
        past_gate = circuit.past(gates, state.gate, x, y)
        past_next = circuit.past(gates, circuit.after(state.gate, 1), x, y)
        if past_gate >= 0 and past_next < 0:
            state.place = (F(state.gate) + past_gate / (past_gate - past_next)) / F(GATES)
            return circuit.on_road(gates, state.gate, x, y)
        state.gate = circuit.after(state.gate, -1 if past_gate < 0 else 1)
    return False


@rule
def reset(state: Racing, options: RacingOptions) -> None:
    """Put the car at the painted start, or else lay a track and put the car between its first two gates."""
    length = np.float64(options.painted_length)
    state.x = options.start[0]
    state.y = options.start[1]
    state.heading = options.start[2]
    if length == 0:
        length = np.float64(circuit.lay_track(state, state.gates))
        gates = state.gates
        dx = gates[1, MIDDLE_X] - gates[0, MIDDLE_X]
        dy = gates[1, MIDDLE_Y] - gates[0, MIDDLE_Y]
        state.x = gates[0, MIDDLE_X] + dx / 2
        state.y = gates[0, MIDDLE_Y] + dy / 2
        state.heading = math.atan2(dy, dx)
    state.heading += uniform(state, -0.15, 0.15)
    state.speed = SLOWEST
    state.allowed = int(options.laps * length / PACE)
    locate(state, options)


@rule
def distance(state: Racing, options: RacingOptions, dx: float, dy: float) -> float:
    """Return the distance from the car's centre to the edge of the road, in the direction (dx, dy)."""
    if options.painted_length > 0:
        return ray_grid(options.walls, state.x / F(CELL), state.y / F(CELL), dx, dy, REACH / F(CELL)) * F(CELL)
    return min(circuit.cast(state.gates, state.gate, state.x, state.y, dx, dy), REACH)


@rule
def observe(state: Racing, options: RacingOptions, inputs: Floats) -> None:
    dx = cos(state.heading)
    dy = sin(state.heading)
    for ray in range(len(options.fan)):
        ahead = options.fan[ray, 0]
        aside = options.fan[ray, 1]
        ray_dx = dx * ahead - dy * aside
        ray_dy = dy * ahead + dx * aside
        inputs[ray] = distance(state, options, ray_dx, ray_dy) * (F(2) / REACH)


@rule
def drive(state: Racing, options: RacingOptions, action: int) -> None:
    """Change the car's speed and heading. The faster it goes, the less sharply it can turn."""
    state.speed = clamp(state.speed * (F(1) - DRAG) + ACCELERATION[action], SLOWEST, FASTEST)
    sharpest = min(FULL_LOCK, options.grip / state.speed)
    state.heading = wrap(state.heading + STEERING[action] * sharpest)


@rule
def step(state: Racing, options: RacingOptions, outputs: Floats) -> float:
    """Drive for one tick. The reward is the new ground that was covered, in laps."""
    place_before = state.place
    drive(state, options, largest(outputs, ACTIONS))
    dx = cos(state.heading)
    dy = sin(state.heading)
    jumped = options.painted_length > 0 and distance(state, options, dx, dy) < state.speed  # over a thin wall
    state.x += dx * state.speed
    state.y += dy * state.speed
    crashed = not locate(state, options) or jumped
    moved = F(0) if crashed else state.place - place_before
    state.laps += moved - floor(moved + F(0.5))  # `place` jumps by a whole lap at the start line
    gain = max(state.laps - state.furthest, F(0))
    state.furthest += gain
    state.stalled = 0 if gain > 0 else state.stalled + 1
    state.success = state.laps >= options.laps
    state.done = crashed or state.success or state.stalled > PATIENCE or state.tick + 1 >= state.allowed
    return gain


@rule
def finish(state: Racing, options: RacingOptions) -> None:
    """A car that finishes scores the laps that it would have driven in the time allowed."""
    if state.success:
        state.fitness = options.laps * state.allowed / state.tick


@rule
def careful(state: Racing, options: RacingOptions, outputs: Floats) -> None:
    """A baseline that steers for the side with more room, at a modest speed."""
    left = distance(state, options, cos(state.heading - F(0.7)), sin(state.heading - F(0.7)))
    right = distance(state, options, cos(state.heading + F(0.7)), sin(state.heading + F(0.7)))
    if left > 1.5 * right:
        action = LEFT
    elif right > 1.5 * left:
        action = RIGHT
    else:
        action = FASTER if state.speed < 6.5 else SLOWER
    choose(outputs, ACTIONS, action)
