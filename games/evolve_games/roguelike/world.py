"""The roguelike's options and state, and how a level's world comes from the seed."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evolve.game import HALF, Episode, Floats, Options, Ticks, array, f32, i32, routine, rule, scatter
from evolve_games._common.topdown import CLOSED, EAST, STEPS, walled_rooms
from evolve_games.roguelike import layouts

# A world is a square grid of rooms. The middle row leads from the start in the west to the exit in the east.
SIDE = 11
MIDDLE = 5
SIDE_BUDGET = 35  # the most rooms on either side of the middle row
LEAST_SIDE_ROOMS = 50  # on both sides together

# A room holds at most one group of enemies.
GROUPS = 15
LARGEST_GROUP = 5
SAFE_STEPS = 2  # no group is this near to the start
PLACING_TRIES = 500
NO_GROUP = -1

# A room's layout is an index into `layouts.LAYOUTS`.
NO_ROOM = -1
EMPTY = 0
RUBBLE = 5

# Park and Miller's generator.
MULTIPLIER = 16807
MODULUS = 2**31 - 1

# The size of a room.
CELL = 48  # pixels
COLUMNS = 15
ROWS = 11
WIDTH = CELL * COLUMNS
HEIGHT = CELL * ROWS

# The columns of a body, after X, Y and HALF.
HEALTH = HALF + 1
STUN = HALF + 2  # counts down while an enemy is stunned, or while the player cannot be hurt
DRIFT = HALF + 3  # counts down while an enemy is knocked back, or takes an idle step
DRIFT_X = HALF + 4
DRIFT_Y = HALF + 5
STANCE = HALF + 6
BODY_COLUMNS = HALF + 7

# The factors that the Director changes between levels.
ENEMY_HEALTH, ENEMY_DAMAGE, ENEMY_SPEED, ENEMY_RANGE, PLAYER_DAMAGE = range(5)
MODIFIERS = 5

# What is known of a room.
UNSEEN, SEEN, HOLDS_ITEM = range(3)


class RoguelikeOptions(Options):
    max_ticks: Ticks = 108_000
    director: bool = True
    """Off, the mood stays neutral, speeds stay as they are, and nothing changes or heals between levels."""
    level_seconds: int = Field(300, ge=1, le=100_000)
    """This long in one level ends the episode."""

    @cached_property
    def rooms(self) -> NDArray[np.uint8]:
        """The kinds of cell, shaped [layout, door mask, row, column]."""
        return walled_rooms(layouts.LAYOUTS, door=3)

    @cached_property
    def eastward(self) -> Floats:
        """For each layout and cell, the next point on the way to the east door, in pixels."""
        return np.array([layouts.eastward(room) * CELL for room in self.rooms[:, 1 << EAST]], np.float32)

    @cached_property
    def posts(self) -> Floats:
        """For each layout, where its enemies start, in pixels."""
        return np.array([layouts.posts(room, LARGEST_GROUP) * CELL for room in self.rooms[:, CLOSED]], np.float32)


def _map() -> Any:
    """Declare an array in the state with a number for each room of the world."""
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
    """Each room's layout, or NO_ROOM."""
    group: Annotated[NDArray[np.int8], _map()]
    """Each room's group of enemies, as an index into `healths`, or NO_GROUP."""
    visited: Annotated[NDArray[np.int8], _map()]
    """UNSEEN, SEEN or HOLDS_ITEM, for each room."""


@rule
def roll(state: Quest, count: int) -> int:
    """Return a whole number below `count`, from the next value of Park and Miller's (1988) generator."""
    state.lehmer = state.lehmer * MULTIPLIER % MODULUS
    return state.lehmer * count // MODULUS


@rule
def is_room(state: Quest, row: int, column: int) -> bool:
    return bool(0 <= row < SIDE and 0 <= column < SIDE and state.layout[row, column] != NO_ROOM)


@rule
def doors(state: Quest, row: int, column: int) -> int:
    """Return a room's door mask. Neighbouring rooms always share a door, and the middle row ends in the exit."""
    bits = int(row == MIDDLE) << EAST
    for side in range(len(STEPS)):
        dx, dy = STEPS[side]
        bits |= int(is_room(state, row + dy, column + dx)) << side
    return bits


@routine
def _place_rooms(state: Quest) -> int:
    """Mark out the rooms, all empty. Return how many lie off the middle row."""
    for row in range(SIDE):
        for column in range(SIDE):
            state.layout[row, column] = EMPTY if row == MIDDLE else NO_ROOM
            state.group[row, column] = NO_GROUP
            state.visited[row, column] = UNSEEN
    rooms = 0
    for way in -1, 1:  # north of the middle row, and then south
        height = 0
        budget = SIDE_BUDGET
        for column in range(SIDE):
            change = roll(state, 4) - 1
            height = min(max(height + change, 0), MIDDLE, budget)
            budget -= height
            rooms += height
            for distance in range(1, height + 1):
                state.layout[MIDDLE + way * distance, column] = EMPTY
    return rooms


@rule
def _is_end(row: int, column: int) -> bool:
    """Say whether a room is the start or the exit."""
    return row == MIDDLE and column % (SIDE - 1) == 0


@rule
def _can_hold_group(state: Quest, row: int, column: int) -> bool:
    """Say whether a room is far enough from the start, is not the exit, and has no group in it or next door."""
    steps_from_start = column + abs(row - MIDDLE)
    if not is_room(state, row, column) or steps_from_start <= SAFE_STEPS or _is_end(row, column):
        return False
    for dx, dy in (0, 0), (1, 0), (0, 1), (-1, 0), (0, -1):
        if is_room(state, row + dy, column + dx) and state.group[row + dy, column + dx] != NO_GROUP:
            return False
    return True


@routine
def _place_enemies(state: Quest) -> bool:
    """Place the groups of enemies at random, and say whether they all fitted."""
    state.enemies = 0
    placed = 0
    for _ in range(PLACING_TRIES):
        row = roll(state, SIDE)
        column = roll(state, SIDE)
        if _can_hold_group(state, row, column):
            size = 1 + roll(state, LARGEST_GROUP)
            state.group[row, column] = placed
            for member in range(LARGEST_GROUP):
                state.healths[placed, member] = 1 if member < size else 0
            state.enemies += size
            placed += 1
            if placed == GROUPS:
                return True
    return False


@routine
def _choose_layouts(state: Quest) -> None:
    """Give the rooms their layouts in reading order, so that rubble spreads from the west and the north."""
    for row in range(SIDE):
        for column in range(SIDE):
            if is_room(state, row, column) and not _is_end(row, column):
                west = state.layout[row, max(column - 1, 0)]
                north = state.layout[max(row - 1, 0), column]
                if west != RUBBLE and north != RUBBLE:
                    state.layout[row, column] = max(roll(state, 9) - 3, EMPTY)  # empty 4 times in 9
                elif roll(state, 8) < 3:
                    state.layout[row, column] = RUBBLE
                else:
                    state.layout[row, column] = max(roll(state, 8) - 3, EMPTY)  # anything but rubble


@routine
def make_world(state: Quest) -> None:
    """Make the world of the next level, which depends on the seed and the level's number alone."""
    state.lehmer = 1 + int(scatter(state.seed, state.levels) * (MODULUS - 1))
    while _place_rooms(state) < LEAST_SIDE_ROOMS or not _place_enemies(state):
        pass  # try again, until a world is large enough and holds every group
    _choose_layouts(state)
    state.enemies_left = state.enemies


def as_text(state: Quest) -> str:
    """Return the world as text, with a line for each row of rooms."""
    lines = []
    for row in range(SIDE):
        labels = [f"{_label(state, row, column):7}" for column in range(SIDE)]
        lines.append("".join(labels).rstrip())
    return "\n".join(lines)


def _label(state: Quest, row: int, column: int) -> str:
    """Return a room as its layout, or a dot if it is empty, and a star for each enemy."""
    layout = state.layout[row, column]
    if layout == NO_ROOM:
        return ""
    if _is_end(row, column):
        return "start" if column == 0 else "exit"
    group = state.group[row, column]
    enemies = 0 if group == NO_GROUP else int(np.count_nonzero(state.healths[group]))
    return ("." if layout == EMPTY else str(layout)) + "*" * enemies
