"""The mouse game's options, state, creatures and rooms."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from evolve.game import HALF, Episode, Floats, Ints, Options, Ticks, X, Y, array, i32, routine, rule
from evolve_games._common.topdown import EAST, NORTH, SOUTH, WEST, walled_rooms
from evolve_games.mouse import habits

WIDTH, HEIGHT, CELL = 1250, 1000, 50

MOUSE, MIMIC, SPIDER, LIZARD = range(4)
NAMES = ("mouse", "rock mimic", "spider", "lizard")
VIGOUR, ATTACK, DEFENCE, SPEED, SIZE = range(5)
TRAITS = np.array(
    [(20, 10, 10, 35, 100), (20, 6, 15, 5, 100), (10, 11, 10, 18, 100), (13, 11, 13, 13, 150)], np.float32
)

ENEMIES = (
    (MIMIC, 0, 450, 400),
    (SPIDER, 1, 800, 400),
    (LIZARD, 2, 750, 550),
    (SPIDER, 3, 400, 420),
    (SPIDER, 3, 620, 620),
)
"""Each one's kind, room and post. The rooms make a ring, clockwise from the top left."""
ONWARD, BACK = (EAST, SOUTH, WEST, NORTH), (SOUTH, WEST, NORTH, EAST)
ROCKS = (
    ((3, 3), (17, 3), (4, 13), (16, 12)),
    ((6, 3), (18, 2), (18, 13), (3, 14)),
    ((3, 3), (18, 4), (7, 13), (18, 14)),
    ((3, 2), (16, 3), (3, 13), (17, 13)),
)
"""The top left cell of each boulder, which is 2 x 2."""

# The columns of a body. STRIKE counts down while its attack is shown, and HURT after a hit on it.
KIND, HEALTH, FACE_X, FACE_Y, WAIT, STRIKE, HURT, ACTION, HELD, COLUMNS = range(HALF + 1, HALF + 11)
SLOTS = 3  # the mouse, and the enemies in its room

ENTERED, KILLED, LEVELLED, LOCKED, UNLOCKED, ATE, DIED = range(1, 8)
KEPT_MESSAGES = 6


class MouseOptions(Options):
    max_ticks: Ticks = 1800
    mice: tuple[habits.Mouse, ...] = Field(habits.MICE[:4], min_length=1, max_length=16)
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
        """How many mice there are to pick from, and then each of them."""
        return np.resize([len(self.mice), *map(habits.MICE.index, self.mice)], 17).astype(np.int32)

    @cached_property
    def chances(self) -> Floats:
        return habits.tables(self.stand_in)

    @cached_property
    def rooms(self) -> NDArray[np.uint8]:
        marks = np.full((len(ROCKS), HEIGHT // CELL - 2, WIDTH // CELL - 2), ".")
        for room, boulders in zip(marks, ROCKS, strict=True):
            for column, row in boulders:
                room[row : row + 2, column : column + 2] = "#"
        return walled_rooms([" ".join(map("".join, room)) for room in marks], door=4.5)


class Fight(Episode):
    habit: i32
    room: i32
    doors: i32
    """A bit for each side of this room whose door is open."""
    level: i32
    kills: i32
    deaths: i32
    hits_dealt: i32
    hits_taken: i32
    """Both from the enemies' side."""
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
    for place in range(KEPT_MESSAGES - 1, 0, -1):
        state.messages[place, 0], state.messages[place, 1] = state.messages[place - 1, 0], state.messages[place - 1, 1]
    state.messages[0, 0], state.messages[0, 1] = message, number


@rule
def spawn(body: Floats, kind: int, x: float, y: float) -> None:
    for column in range(COLUMNS):
        body[column] = 0
    body[X], body[Y], body[HALF], body[FACE_Y] = x, y, TRAITS[kind, SIZE] / 2, 1
    body[KIND], body[HEALTH] = kind, TRAITS[kind, VIGOUR]


@routine
def enter(state: Fight, room: int) -> None:
    """Its living enemies take their posts, and if there are any, both doors lock."""
    state.room, state.cheese[HALF], slot = room, 0, 1
    for index in range(len(ENEMIES)):
        kind, home, x, y = ENEMIES[index]
        if home == room and not state.dead[index]:
            spawn(state.bodies[slot], kind, x, y)
            state.who[slot], slot = index, slot + 1
    state.doors = 0 if slot > 1 else 1 << ONWARD[room] | 1 << BACK[room]
    announce(state, ENTERED, room + 1)
