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
PLAYER_HEALTH = 6
MONSTER_HEALTH = (3, 1, 3, 3, 60)  # from the log monster to the Dark Lord
ABSENT = -1
MONSTER_ROOM, SHOT_ROOM = areas.MOST_MONSTERS + 4, 48

# The columns of the state's tables. Every one starts with a place.
X, Y = range(2)
HEALTH, WAIT = 2, 3  # of players and monsters; WAIT counts down to the next strike or move
ACTION, OUT, OPEN_UNTIL, PLAYER_COLUMNS = range(4, 8)  # OPEN_UNTIL is for the walls that this player's plate opens
KIND, AWAKE, MONSTER_COLUMNS = range(4, 7)
DX, DY, MISSILE, FUSE, SHOT_COLUMNS = range(2, 7)
PLATE, ORB, EXIT, LANDMARKS = range(4)


def _area(source: str) -> str:
    if source not in areas.OUR_AREAS:
        if "." not in source and not source.startswith("data:"):
            raise ValueError(f"an area is a picture, or one of {', '.join(areas.OUR_AREAS)}")
        source = TypeAdapter(Picture).validate_python(source)
    areas.read_area(source)
    return source


class CoopOptions(Options):
    max_ticks: Ticks = 2000
    areas: tuple[Annotated[str, AfterValidator(_area)], ...] = Field(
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
        """[area, row, column], walled in."""
        maps = np.zeros((len(self.areas), ROWS + 2, COLUMNS + 2), np.uint8)
        for grid, (rows, columns), area in zip(maps, self.sizes, self.areas, strict=True):
            grid[1 : rows + 1, 1 : columns + 1] = areas.read_area(area)
        return maps

    @cached_property
    def sizes(self) -> Ints:
        return np.array([areas.read_area(area).shape for area in self.areas], np.int32)

    @cached_property
    def has_lord(self) -> bool:
        return bool((self.maps == LORD).any())


def _table(*shape: int) -> Any:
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
    players: Annotated[Ints, _table(2, PLAYER_COLUMNS)]
    landmarks: Annotated[Ints, _table(2, LANDMARKS, 2)]
    """Where each player's plate, orb and door are. An x of ABSENT means none, or an orb that is taken."""
    monsters: Annotated[Ints, _table(MONSTER_ROOM, MONSTER_COLUMNS)]
    shots: Annotated[Ints, _table(SHOT_ROOM, SHOT_COLUMNS)]
    cells: Annotated[NDArray[np.uint8], array(np.uint8, ROWS + 2, COLUMNS + 2)]
    prizes: Annotated[NDArray[np.uint8], array(np.uint8, ROWS + 2, COLUMNS + 2)]
    """A bit for each player who has a reward to collect there."""


@rule
def add_monster(state: Coop, kind: int, x: int, y: int) -> None:
    if state.monster_count < MONSTER_ROOM:
        monster = state.monsters[state.monster_count]
        monster[X], monster[Y], monster[KIND], monster[HEALTH] = x, y, kind, MONSTER_HEALTH[kind - LOG]
        monster[WAIT], monster[AWAKE] = 3 + below(state, 3), kind != LOG
        state.monster_count += 1


@routine
def _pick(state: Coop, kind: int, place: Ints) -> None:
    """Choose one of the cells of a kind."""
    seen, place[X] = 0, ABSENT
    for y in range(ROWS + 2):
        for x in range(COLUMNS + 2):
            if state.cells[y, x] == kind:
                seen += 1
                if below(state, seen) == 0:
                    place[X], place[Y] = x, y


@routine
def enter_area(state: Coop, options: CoopOptions) -> None:
    """The seed mirrors the map, picks among its starts and orbs, and moves each monster by up to a cell."""
    rows, columns, flips = options.sizes[state.area, 0], options.sizes[state.area, 1], below(state, 4)
    for y in range(ROWS + 2):
        for x in range(COLUMNS + 2):
            row, column = (
                rows + 1 - y if flips & 1 and y <= rows else y,
                columns + 1 - x if flips & 2 and x <= columns else x,
            )
            state.cells[y, x], state.prizes[y, x] = options.maps[state.area, row, column], 0
    state.monster_count = state.shot_count = 0
    for seat in range(2):
        player = state.players[seat]
        player[HEALTH], player[WAIT], player[OUT], player[OPEN_UNTIL] = PLAYER_HEALTH, 0, False, ABSENT
        _pick(state, FIRE_START + seat, player)
        for landmark, kind in (PLATE, FIRE_PLATE + seat), (ORB, FIRE_ORB + seat), (EXIT, DOOR):
            _pick(state, kind, state.landmarks[seat, landmark])
    for y in range(1, rows + 1):
        for x in range(1, columns + 1):
            kind = int(state.cells[y, x])
            if kind >= LOG:
                near_x, near_y = x + below(state, 3) - 1, y + below(state, 3) - 1
                moved = state.cells[near_y, near_x] == FLOOR
                add_monster(state, kind, near_x if moved else x, near_y if moved else y)
            elif kind >= areas.FIRE_PATH:
                state.prizes[y, x] = 3 if kind == SHARED_PATH else 1 << (kind - areas.FIRE_PATH)
            if kind >= FIRE_ORB:
                state.cells[y, x] = FLOOR


@rule
def distance(one: Ints, other: Ints) -> int:
    return int(abs(one[X] - other[X]) + abs(one[Y] - other[Y]))


@rule
def has_orb(state: Coop, seat: int) -> bool:
    return bool(state.landmarks[seat, ORB, X] == ABSENT)


@rule
def walls_open(state: Coop, element: int) -> bool:
    """An element's walls keep the other player from their orb. They fall for good once that orb is taken."""
    return has_orb(state, 1 - element) or bool(state.tick <= state.players[element, OPEN_UNTIL])


@rule
def lord_present(state: Coop) -> bool:
    for index in range(state.monster_count):
        if state.monsters[index, KIND] == LORD:
            return True
    return False


@rule
def door_open(state: Coop) -> bool:
    return has_orb(state, FIRE) and has_orb(state, WATER) and not lord_present(state)


@rule
def solid(state: Coop, x: int, y: int) -> bool:
    kind = int(state.cells[y, x])
    if kind >= FLOOR or kind <= areas.OBSTACLE:
        return kind < FLOOR
    return not (door_open(state) if kind == DOOR else walls_open(state, kind - areas.FIRE_WALL))


@rule
def blocked(state: Coop, x: int, y: int) -> bool:
    """Whether the ground or a monster is in the way."""
    for index in range(state.monster_count):
        if state.monsters[index, X] == x and state.monsters[index, Y] == y:
            return True
    return solid(state, x, y)
