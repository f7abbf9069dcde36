"""The roguelike's options and state, and how a level's world comes from the seed."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.game import HALF, Episode, Floats, Options, Ticks, array, f32, i32, routine, rule, scatter
from evolve_games._common.topdown import CLOSED, EAST, STEPS, walled_rooms
from evolve_games.roguelike import layouts

SIDE, MIDDLE = 11, 5
SIDE_BUDGET, LEAST_SIDE_ROOMS = 35, 50
GROUPS, LARGEST_GROUP, SAFE_STEPS, PLACING_TRIES = 15, 5, 2, 500
NO_ROOM, EMPTY, RUBBLE, NO_GROUP = -1, 0, 5, -1
MULTIPLIER, MODULUS = 16807, 2**31 - 1
CELL, COLUMNS, ROWS = 48, 15, 11
WIDTH, HEIGHT = CELL * COLUMNS, CELL * ROWS

# The columns of a body. An enemy drifts while it is stunned or takes an idle step. The player's STUN is the time
# for which it cannot be hurt.
HEALTH, STUN, DRIFT, DRIFT_X, DRIFT_Y, STANCE, BODY_COLUMNS = range(HALF + 1, HALF + 8)
ENEMY_HEALTH, ENEMY_DAMAGE, ENEMY_SPEED, ENEMY_RANGE, PLAYER_DAMAGE, MODIFIERS = range(6)
UNSEEN, SEEN, HOLDS_ITEM = range(3)


class RoguelikeOptions(Options):
    max_ticks: Ticks = 108_000
    director: bool = True
    """Off, the mood stays neutral, speeds stay as they are, and nothing changes or heals between levels."""
    level_seconds: int = Field(300, ge=1, le=100_000)
    """This long in one level ends the episode."""

    @cached_property
    def rooms(self) -> NDArray[np.uint8]:
        return walled_rooms(layouts.LAYOUTS, door=3)

    @cached_property
    def eastward(self) -> Floats:
        return np.array([layouts.eastward(room) * CELL for room in self.rooms[:, 1 << EAST]], np.float32)

    @cached_property
    def posts(self) -> Floats:
        return np.array([layouts.posts(room, LARGEST_GROUP) * CELL for room in self.rooms[:, CLOSED]], np.float32)


def _map() -> Any:
    return array(np.int8, SIDE, SIDE)


class Quest(Episode):
    lehmer: int
    """The Park-Miller generator, which only the making of a world draws on."""
    levels: i32
    """Levels finished."""
    kills: i32
    clock: i32
    """Ticks in this level."""
    column: i32
    row: i32
    mood: i32
    enemies: i32
    enemies_left: i32
    swing: i32
    """Counts down from an attack to the next that is allowed."""
    aim_x: f32
    aim_y: f32
    progress: f32
    """The furthest that the player has come along the middle row, from 0 to 1."""
    wounds: f32
    """Health lost in this level."""
    modifiers: Annotated[Floats, array(np.float32, MODIFIERS)]
    bodies: Annotated[Floats, array(np.float32, 1 + LARGEST_GROUP, BODY_COLUMNS)]
    """The player, and the enemies in this room."""
    potion: Annotated[Floats, array(np.float32, HALF + 1)]
    healths: Annotated[Floats, array(np.float32, GROUPS, LARGEST_GROUP)]
    """Each enemy's share of its full health."""
    layout: Annotated[NDArray[np.int8], _map()]
    group: Annotated[NDArray[np.int8], _map()]
    visited: Annotated[NDArray[np.int8], _map()]


@rule
def roll(state: Quest, count: int) -> int:
    """A whole number below `count`, from the next value of Park and Miller's (1988) generator."""
    state.lehmer = state.lehmer * MULTIPLIER % MODULUS
    return state.lehmer * count // MODULUS


@rule
def is_room(state: Quest, row: int, column: int) -> bool:
    return bool(0 <= row < SIDE and 0 <= column < SIDE and state.layout[row, column] != NO_ROOM)


@rule
def doors(state: Quest, row: int, column: int) -> int:
    """A bit for each side with a door. Neighbouring rooms always have one, and the exit is the last room's east."""
    bits = int(row == MIDDLE) << EAST
    for side in range(len(STEPS)):
        bits |= int(is_room(state, row + STEPS[side][1], column + STEPS[side][0])) << side
    return bits


@routine
def _grow(state: Quest) -> int:
    """Mark out the rooms, all empty. Return how many lie off the middle row."""
    for row in range(SIDE):
        for column in range(SIDE):
            state.layout[row, column] = EMPTY if row == MIDDLE else NO_ROOM
            state.group[row, column], state.visited[row, column] = NO_GROUP, UNSEEN
    rooms = 0
    for way in -1, 1:
        height, budget = 0, SIDE_BUDGET
        for column in range(SIDE):
            height = min(max(height + roll(state, 4) - 1, 0), MIDDLE, budget)
            budget, rooms = budget - height, rooms + height
            for distance in range(1, height + 1):
                state.layout[MIDDLE + way * distance, column] = EMPTY
    return rooms


@rule
def _is_end(row: int, column: int) -> bool:
    return row == MIDDLE and column % (SIDE - 1) == 0


@routine
def _garrison(state: Quest) -> bool:
    """Place the groups of enemies. False if they do not all fit."""
    placed = state.enemies = 0
    for _ in range(PLACING_TRIES):
        row, column = roll(state, SIDE), roll(state, SIDE)
        free = is_room(state, row, column) and column + abs(row - MIDDLE) > SAFE_STEPS and not _is_end(row, column)
        for dx, dy in (0, 0), (1, 0), (0, 1), (-1, 0), (0, -1):
            free = free and not (is_room(state, row + dy, column + dx) and state.group[row + dy, column + dx] >= 0)
        if free:
            size, state.group[row, column] = 1 + roll(state, LARGEST_GROUP), placed
            for member in range(LARGEST_GROUP):
                state.healths[placed, member] = member < size
            placed, state.enemies = placed + 1, state.enemies + size
            if placed == GROUPS:
                return True
    return False


@routine
def _furnish(state: Quest) -> None:
    """Rooms get their layouts in reading order, so rubble spreads from the west and the north."""
    for row in range(SIDE):
        for column in range(SIDE):
            if is_room(state, row, column) and not _is_end(row, column):
                west, north = state.layout[row, max(column - 1, 0)], state.layout[max(row - 1, 0), column]
                if west != RUBBLE and north != RUBBLE:
                    state.layout[row, column] = max(roll(state, 9) - 3, EMPTY)
                else:
                    state.layout[row, column] = RUBBLE if roll(state, 8) < 3 else max(roll(state, 8) - 3, EMPTY)


@routine
def make_world(state: Quest) -> None:
    """The world of the next level, which depends on the seed and the level's number alone."""
    state.lehmer = 1 + int(scatter(state.seed, state.levels) * (MODULUS - 1))
    while _grow(state) < LEAST_SIDE_ROOMS or not _garrison(state):
        pass
    _furnish(state)
    state.enemies_left = state.enemies


def as_text(state: Quest) -> str:
    """A line for each row of rooms. A room is its layout, or a dot if it is empty, and a star for each enemy."""

    def room(row: int, column: int) -> str:
        layout, group = state.layout[row, column], state.group[row, column]
        if layout == NO_ROOM or _is_end(row, column):
            return "" if layout == NO_ROOM else "exit" if column else "start"
        return f"{layout or '.'}{'*' * int(np.count_nonzero(state.healths[group])) * bool(group != NO_GROUP)}"

    return "\n".join("".join(f"{room(row, column):7}" for column in range(SIDE)).rstrip() for row in range(SIDE))
