"""The mouse game's options, state, creatures and rooms."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from evolve.game import HALF, Episode, Floats, Ints, Options, Ticks, X, Y, array, i32, routine, rule
from evolve_games._common.topdown import CLOSED, EAST, NORTH, SOUTH, WEST, walled_rooms
from evolve_games.mouse import habits

WIDTH = 1250
HEIGHT = 1000
CELL = 50

MOUSE, MIMIC, SPIDER, LIZARD = range(4)
NAMES = ("mouse", "rock mimic", "spider", "lizard")

# The columns of TRAITS. A higher ATTACK strikes more often, and DEFENCE is the percentage of blows that miss.
FULL_HEALTH, ATTACK, DEFENCE, SPEED, SIZE = range(5)
TRAITS = np.array(
    [
        (20, 10, 10, 35, 100),  # mouse
        (20, 6, 15, 5, 100),  # rock mimic
        (10, 11, 10, 18, 100),  # spider
        (13, 11, 13, 13, 150),  # lizard
    ],
    np.float32,
)

ENEMIES = (
    (MIMIC, 0, 450, 400),
    (SPIDER, 1, 800, 400),
    (LIZARD, 2, 750, 550),
    (SPIDER, 3, 400, 420),
    (SPIDER, 3, 620, 620),
)
"""Each enemy's kind, its room, and the x and y of its post. The rooms make a ring, clockwise from the top left."""
ROOMS = 4
ONWARD = (EAST, SOUTH, WEST, NORTH)
"""The side of each room that leads to the next."""
BACK = (SOUTH, WEST, NORTH, EAST)
"""The side of each room that leads to the one before."""
ROCKS = (
    ((3, 3), (17, 3), (4, 13), (16, 12)),
    ((6, 3), (18, 2), (18, 13), (3, 14)),
    ((3, 3), (18, 4), (7, 13), (18, 14)),
    ((3, 2), (16, 3), (3, 13), (17, 13)),
)
"""For each room, the top left cell of each boulder, which is 2 x 2."""

# The columns of a body, after X, Y and HALF.
KIND = HALF + 1
HEALTH = HALF + 2
FACE_X = HALF + 3
FACE_Y = HALF + 4
WAIT = HALF + 5  # counts down until it may attack again
STRIKE = HALF + 6  # counts down while its attack is shown
HURT = HALF + 7  # counts down after a hit on it
ACTION = HALF + 8  # an enemy's action, or the mouse's deed
HELD = HALF + 9  # counts down until it may choose another
COLUMNS = HALF + 10
SLOTS = 3  # body 0 is the mouse, and the others are the enemies in its room

# The messages in the panel.
ENTERED, KILLED, LEVELLED, LOCKED, UNLOCKED, ATE, DIED = range(1, 8)
KEPT_MESSAGES = 6

MOST_MICE = 16


class MouseOptions(Options):
    max_ticks: Ticks = 1800
    mice: tuple[habits.Mouse, ...] = Field(habits.MICE[:4], min_length=1, max_length=MOST_MICE)
    """The seed picks the mouse from these. By default no enemy ever meets `circler`, so that it can test them."""
    stand_in: tuple[Annotated[float, Field(ge=0, le=1e12)], ...] = ()
    """How often `stand-in` does each deed, by situation and last deed. `play` fills this in from a person's record."""
    lives: int = Field(3, ge=1, le=1000)
    """A person's lives. A scripted mouse always gets up again."""
    knockback: float = Field(30, ge=0, le=CELL)
    """How far a hit pushes, in pixels."""

    @field_validator("stand_in")
    @classmethod
    def _whole_table(cls, counts: tuple[float, ...]) -> tuple[float, ...]:
        if len(counts) not in (0, math.prod(habits.SHAPE)):
            raise ValueError(
                f"this takes {habits.SITUATIONS} situations x {habits.DEEDS} last deeds x {habits.DEEDS} deeds"
            )
        return counts

    @cached_property
    def roster(self) -> Ints:
        """How many mice there are to pick from, and then each of them. Its size is fixed, so it compiles once."""
        indices = [habits.MICE.index(name) for name in self.mice]
        return np.resize([len(indices), *indices], 1 + MOST_MICE).astype(np.int32)

    @cached_property
    def chances(self) -> Floats:
        return habits.tables(self.stand_in)

    @cached_property
    def rooms(self) -> NDArray[np.uint8]:
        """The kinds of cell, shaped [room, door mask, row, column]."""
        marks = np.full((ROOMS, HEIGHT // CELL - 2, WIDTH // CELL - 2), ".")
        for room, boulders in zip(marks, ROCKS, strict=True):
            for column, row in boulders:
                room[row : row + 2, column : column + 2] = "#"
        layouts = [" ".join("".join(row) for row in room) for room in marks]
        return walled_rooms(layouts, door=4.5)


class Fight(Episode):
    habit: i32
    """Which of `habits.MICE` the mouse is."""
    room: i32
    doors: i32
    """A bit for each side of this room whose door is open."""
    level: i32
    kills: i32
    deaths: i32
    hits_dealt: i32
    hits_taken: i32
    """Hits are counted from the enemies' side: those that they dealt, and those that they took."""
    uproar: i32
    """Counts down after a blow."""
    detour: i32
    """Counts down while a scripted mouse walks around a rock."""
    wish: Annotated[Floats, array(np.float32, 4)]
    """What the mouse does next: a direction, attack and interact."""
    closing: Annotated[Floats, array(np.float32, SLOTS)]
    """How fast the mouse last moved towards each body, as a share of its speed."""
    cheese: Annotated[Floats, array(np.float32, HALF + 1)]
    bodies: Annotated[Floats, array(np.float32, SLOTS, COLUMNS)]
    who: Annotated[Ints, array(np.int32, SLOTS)]
    """Which of ENEMIES each body is."""
    dead: Annotated[NDArray[np.bool_], array(np.bool_, len(ENEMIES))]
    messages: Annotated[Ints, array(np.int32, KEPT_MESSAGES, 2)]
    """The latest first: what happened, and a number that goes with it."""
    deeds: Annotated[Ints, array(np.int32, *habits.SHAPE)]
    """The ticks that a person has spent on each deed."""


@rule
def announce(state: Fight, message: int, number: int) -> None:
    """Put a message at the top of the panel, and push the older ones down."""
    for place in range(KEPT_MESSAGES - 1, 0, -1):
        state.messages[place, 0] = state.messages[place - 1, 0]
        state.messages[place, 1] = state.messages[place - 1, 1]
    state.messages[0, 0] = message
    state.messages[0, 1] = number


@rule
def spawn(body: Floats, kind: int, x: float, y: float) -> None:
    """Make a body a fresh creature of a kind, facing south."""
    for column in range(COLUMNS):
        body[column] = 0
    body[X] = x
    body[Y] = y
    body[HALF] = TRAITS[kind, SIZE] / 2
    body[FACE_Y] = 1
    body[KIND] = kind
    body[HEALTH] = TRAITS[kind, FULL_HEALTH]


@routine
def enter(state: Fight, room: int) -> None:
    """Go into a room. Its living enemies take their posts, and if there are any, both doors lock."""
    state.room = room
    state.cheese[HALF] = 0
    slot = 1
    for index in range(len(ENEMIES)):
        kind, home, x, y = ENEMIES[index]
        if home == room and not state.dead[index]:
            spawn(state.bodies[slot], kind, x, y)
            state.who[slot] = index
            slot += 1
    guarded = slot > 1
    state.doors = CLOSED if guarded else (1 << ONWARD[room]) | (1 << BACK[room])
    announce(state, ENTERED, room + 1)
