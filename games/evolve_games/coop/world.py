"""The co-op adventure's options and state, and how an area is laid out from its map and the seed."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, TypeAdapter

from evolve.game import Episode, Ints, Options, Picture, Ticks, array, below, i32, routine, rule
from evolve_games.coop import areas
from evolve_games.coop.areas import COLUMNS, DOOR, FIRE_ORB, FIRE_PLATE, FIRE_START, FLOOR, LOG, LORD, ROWS, SHARED_PATH

FIRE, WATER = range(2)
SEATS = 2
PLAYER_HEALTH = 6
MONSTER_HEALTH = (3, 1, 3, 3, 60)  # from the log monster to the Dark Lord
ABSENT = -1
MONSTER_ROOM = areas.MOST_MONSTERS + 4  # rows in the table of monsters, with some to spare for summoned skeletons
SHOT_ROOM = 48
MIRROR_ROWS = 1  # the bits of a number that says how a map is flipped
MIRROR_COLUMNS = 2

# Players, monsters, shots and landmarks are rows of tables in the state. Every row starts with a place.
X, Y = range(2)

# The next columns of both players and monsters.
HEALTH = 2
WAIT = 3  # counts down to the next strike or move

# The rest of a player's columns.
ACTION = 4
OUT = 5  # 1 once the player has left by the door
OPEN_UNTIL = 6  # the tick until which this player's plate holds its walls open
PLAYER_COLUMNS = 7

# The rest of a monster's columns.
KIND = 4
AWAKE = 5
MONSTER_COLUMNS = 6

# The rest of a shot's columns.
DX = 2
DY = 3
MISSILE = 4  # its kind
FUSE = 5  # counts down until it flies or explodes
SHOT_COLUMNS = 6

# Each player's landmarks.
PLATE, ORB, EXIT = range(3)
LANDMARKS = 3


def _checked_area(source: str) -> str:
    """Check one entry of the `areas` option. A picture's path is replaced by the picture itself."""
    if source not in areas.OUR_AREAS:
        if "." not in source and not source.startswith("data:"):
            raise ValueError(f"an area is a picture, or one of {', '.join(areas.OUR_AREAS)}")
        source = TypeAdapter(Picture).validate_python(source)
    areas.read_area(source)
    return source


class CoopOptions(Options):
    max_ticks: Ticks = 2000
    areas: tuple[Annotated[str, AfterValidator(_checked_area)], ...] = Field(
        tuple(areas.OUR_AREAS), min_length=1, max_length=16
    )
    """The chain: names of our areas, or pictures."""
    explore: float = Field(0.03, ge=0, le=1)
    """The chance that an action is drawn from a softmax of the outputs, and is not the largest."""
    patience: int = Field(60, ge=1, le=10**6)
    """The episode ends after this many ticks with no reward."""
    gate_ticks: int = Field(30, ge=1, le=10**6)
    """How long walls stay open after their plate is left."""

    @cached_property
    def maps(self) -> NDArray[np.uint8]:
        """The kinds of cell, shaped [area, row, column], with a wall around each area."""
        maps = np.zeros((len(self.areas), ROWS + 2, COLUMNS + 2), np.uint8)
        for grid, (rows, columns), area in zip(maps, self.sizes, self.areas, strict=True):
            grid[1 : rows + 1, 1 : columns + 1] = areas.read_area(area)
        return maps

    @cached_property
    def sizes(self) -> Ints:
        """The rows and columns of each area, without that wall."""
        return np.array([areas.read_area(area).shape for area in self.areas], np.int32)

    @cached_property
    def has_lord(self) -> bool:
        return bool((self.maps == LORD).any())


def _table(*shape: int) -> Any:
    """Declare a table of whole numbers in the state."""
    return array(np.int32, *shape)


class Coop(Episode):
    area: i32
    areas_done: i32
    lord_damage: i32
    lord_dead: bool
    idle: i32
    """Ticks since the last reward."""
    monster_count: i32
    shot_count: i32
    players: Annotated[Ints, _table(SEATS, PLAYER_COLUMNS)]
    landmarks: Annotated[Ints, _table(SEATS, LANDMARKS, 2)]
    """Where each player's plate, orb and door are. An x of ABSENT means none, or an orb that is taken."""
    monsters: Annotated[Ints, _table(MONSTER_ROOM, MONSTER_COLUMNS)]
    shots: Annotated[Ints, _table(SHOT_ROOM, SHOT_COLUMNS)]
    cells: Annotated[NDArray[np.uint8], array(np.uint8, ROWS + 2, COLUMNS + 2)]
    prizes: Annotated[NDArray[np.uint8], array(np.uint8, ROWS + 2, COLUMNS + 2)]
    """A bit for each player who has a reward to collect there."""


@rule
def add_monster(state: Coop, kind: int, x: int, y: int) -> None:
    """Add a monster, if there is room for it. Only a log monster starts asleep."""
    if state.monster_count < MONSTER_ROOM:
        monster = state.monsters[state.monster_count]
        monster[X] = x
        monster[Y] = y
        monster[KIND] = kind
        monster[HEALTH] = MONSTER_HEALTH[kind - LOG]
        monster[WAIT] = 3 + below(state, 3)
        monster[AWAKE] = kind != LOG
        state.monster_count += 1


@routine
def _pick(state: Coop, kind: int, place: Ints) -> None:
    """Write a random one of the cells of a kind into `place`, or ABSENT if there is none."""
    place[X] = ABSENT
    seen = 0
    for y in range(ROWS + 2):
        for x in range(COLUMNS + 2):
            if state.cells[y, x] == kind:
                seen += 1
                if below(state, seen) == 0:
                    place[X] = x
                    place[Y] = y


@rule
def _copy_map(state: Coop, options: CoopOptions) -> None:
    """Copy the area's map into the state, mirrored at random."""
    rows = options.sizes[state.area, 0]
    columns = options.sizes[state.area, 1]
    flips = below(state, 4)
    for y in range(ROWS + 2):
        row = rows + 1 - y if flips & MIRROR_ROWS and y <= rows else y
        for x in range(COLUMNS + 2):
            column = columns + 1 - x if flips & MIRROR_COLUMNS and x <= columns else x
            state.cells[y, x] = options.maps[state.area, row, column]
            state.prizes[y, x] = 0


@rule
def _place_player(state: Coop, seat: int) -> None:
    """Heal a player, and pick their start and their landmarks among those that the map offers."""
    player = state.players[seat]
    player[HEALTH] = PLAYER_HEALTH
    player[WAIT] = 0
    player[OUT] = False
    player[OPEN_UNTIL] = ABSENT
    _pick(state, FIRE_START + seat, player)
    for landmark, kind in (PLATE, FIRE_PLATE + seat), (ORB, FIRE_ORB + seat), (EXIT, DOOR):
        _pick(state, kind, state.landmarks[seat, landmark])


@rule
def _place_monsters_and_prizes(state: Coop, options: CoopOptions) -> None:
    """Add the map's monsters, each moved by up to a cell, and its paths' prizes. What marked them becomes floor."""
    rows = options.sizes[state.area, 0]
    columns = options.sizes[state.area, 1]
    for y in range(1, rows + 1):
        for x in range(1, columns + 1):
            kind = int(state.cells[y, x])
            if kind < FIRE_ORB:
                continue
            if kind >= LOG:
                near_x = x + below(state, 3) - 1
                near_y = y + below(state, 3) - 1
                free = state.cells[near_y, near_x] == FLOOR
                add_monster(state, kind, near_x if free else x, near_y if free else y)
            elif kind == SHARED_PATH:
                state.prizes[y, x] = (1 << FIRE) | (1 << WATER)
            elif kind >= areas.FIRE_PATH:
                seat = kind - areas.FIRE_PATH
                state.prizes[y, x] = 1 << seat
            state.cells[y, x] = FLOOR


@routine
def enter_area(state: Coop, options: CoopOptions) -> None:
    """Lay out the current area, in one of the many ways that the seed can pick."""
    _copy_map(state, options)
    state.monster_count = 0
    state.shot_count = 0
    for seat in range(SEATS):
        _place_player(state, seat)
    _place_monsters_and_prizes(state, options)


@rule
def distance(one: Ints, other: Ints) -> int:
    """Return the Manhattan distance between the places of two rows."""
    return int(abs(one[X] - other[X]) + abs(one[Y] - other[Y]))


@rule
def has_orb(state: Coop, seat: int) -> bool:
    return bool(state.landmarks[seat, ORB, X] == ABSENT)


@rule
def walls_open(state: Coop, element: int) -> bool:
    """Say whether an element's walls are open.

    They keep the other player from their orb. The plate opens them for a while, and they fall once that orb is taken.
    """
    return has_orb(state, 1 - element) or bool(state.tick <= state.players[element, OPEN_UNTIL])


@rule
def lord_present(state: Coop) -> bool:
    for index in range(state.monster_count):
        if state.monsters[index, KIND] == LORD:
            return True
    return False


@rule
def door_open(state: Coop) -> bool:
    """Say whether both orbs are taken and no Dark Lord is left."""
    return has_orb(state, FIRE) and has_orb(state, WATER) and not lord_present(state)


@rule
def solid(state: Coop, x: int, y: int) -> bool:
    """Say whether the ground of a cell stops players, monsters and missiles."""
    kind = int(state.cells[y, x])
    if kind >= FLOOR or kind <= areas.OBSTACLE:  # it never opens or shuts
        return kind < FLOOR
    if kind == DOOR:
        return not door_open(state)
    return not walls_open(state, kind - areas.FIRE_WALL)


@rule
def blocked(state: Coop, x: int, y: int) -> bool:
    """Say whether the ground or a monster is in the way."""
    for index in range(state.monster_count):
        if state.monsters[index, X] == x and state.monsters[index, Y] == y:
            return True
    return solid(state, x, y)
