"""What the monsters do, and what they throw."""

from evolve.game import Ints, below, routine, rule
from evolve_games.coop.areas import FIRE_WOLF, FLOOR, GRASS, LOG, LORD, SKELETON
from evolve_games.coop.world import (
    AWAKE,
    DX,
    DY,
    FIRE,
    FUSE,
    HEALTH,
    KIND,
    MISSILE,
    OUT,
    SEATS,
    SHOT_ROOM,
    WAIT,
    WATER,
    Coop,
    X,
    Y,
    add_monster,
    blocked,
    distance,
    solid,
)

# The kinds of missile, and the damage of each.
GREEN_ORB, FLAME, BOMB = range(3)
DAMAGE = (1, 2, 2)
WARNING = 3  # ticks for which a bomb's fuse burns, and cells ahead of a missile that count as in danger
MISSILE_FUSE = 2  # ticks before any other missile starts to fly
MOST_SUMMONED = 3  # the Dark Lord summons skeletons while there are no more monsters than this

# Distances, in cells.
WAKE_RADIUS = 5
LOG_RANGE = 6
BOMB_RANGE = 2
FLAME_RANGE = 8

# The ticks for which a monster rests after it acts.
REST_AFTER_MOVE = 3
WOLF_REST_AFTER_MOVE = 2
REST_AFTER_BITE = 6
REST_AFTER_SHOT = 8
LORD_REST = 9


@rule
def _throw(state: Coop, missile: int, x: int, y: int, dx: int, dy: int) -> None:
    """Add a missile that will fly in the direction (dx, dy), if there is room for it."""
    if state.shot_count < SHOT_ROOM and not solid(state, x, y):
        shot = state.shots[state.shot_count]
        shot[X] = x
        shot[Y] = y
        shot[DX] = dx
        shot[DY] = dy
        shot[MISSILE] = missile
        shot[FUSE] = WARNING if missile == BOMB else MISSILE_FUSE
        state.shot_count += 1


@rule
def _towards(monster: Ints, player: Ints) -> tuple[int, int]:
    """Return the step towards a player, along the axis on which the player is further away."""
    dx = player[X] - monster[X]
    dy = player[Y] - monster[Y]
    if abs(dx) >= abs(dy):
        return min(max(dx, -1), 1), 0
    return 0, min(max(dy, -1), 1)


@rule
def _pursue(state: Coop, monster: Ints, player: Ints) -> None:
    """Step towards a player, or to a random side if the way is blocked."""
    dx, dy = _towards(monster, player)
    if blocked(state, monster[X] + dx, monster[Y] + dy):
        side = 2 * below(state, 2) - 1  # -1 or 1
        dx, dy = dy * side, dx * side
    x = monster[X] + dx
    y = monster[Y] + dy
    taken = False
    for seat in range(SEATS):
        taken |= state.players[seat, X] == x and state.players[seat, Y] == y
    if not taken and not blocked(state, x, y):
        monster[X] = x
        monster[Y] = y


@rule
def _lord_attacks(state: Coop, lord: Ints, player: Ints) -> None:
    """Lay a ring of bombs if the player is close, throw three flames if in range, or else summon skeletons."""
    x = int(lord[X])
    y = int(lord[Y])
    dx, dy = _towards(lord, player)
    if distance(lord, player) <= BOMB_RANGE:
        for cell in range(9):  # the 3 x 3 cells around the Dark Lord
            column = cell % 3 - 1
            row = cell // 3 - 1
            if column != 0 or row != 0:
                _throw(state, BOMB, x + column, y + row, 0, 0)
    elif distance(lord, player) <= FLAME_RANGE:
        for side in range(-1, 2):
            _throw(state, FLAME, x + side * dy, y + side * dx, dx, dy)
    else:
        for side in (-1, 1):
            if state.monster_count <= MOST_SUMMONED and not blocked(state, x + side * dy, y + side * dx):
                add_monster(state, SKELETON, x + side * dy, y + side * dx)


@rule
def _target_seat(state: Coop, monster: Ints) -> int:
    """Return the seat that a monster is after: the nearer player's, or for a wolf its own element's."""
    if FIRE_WOLF <= monster[KIND] < LORD:
        return int(monster[KIND] - FIRE_WOLF)
    fire = state.players[FIRE]
    water = state.players[WATER]
    if fire[OUT]:
        return WATER
    if water[OUT]:
        return FIRE
    return WATER if distance(monster, water) < distance(monster, fire) else FIRE


@routine
def act(state: Coop, monster: Ints) -> None:
    """Give a monster its turn. Once it is awake and rested, it shoots, moves or bites."""
    player = state.players[_target_seat(state, monster)]
    kind = monster[KIND]
    apart = distance(monster, player)
    if apart <= WAKE_RADIUS:
        monster[AWAKE] = True
    monster[WAIT] = max(0, monster[WAIT] - 1)
    if monster[WAIT] or not monster[AWAKE] or player[OUT]:
        return
    if kind == LORD:
        _lord_attacks(state, monster, player)
        monster[WAIT] = LORD_REST + below(state, 3)
    elif kind == LOG and apart <= LOG_RANGE and (monster[X] == player[X] or monster[Y] == player[Y]):
        dx, dy = _towards(monster, player)
        _throw(state, GREEN_ORB, monster[X], monster[Y], dx, dy)
        monster[WAIT] = REST_AFTER_SHOT
    elif apart > 1:
        _pursue(state, monster, player)
        monster[WAIT] = WOLF_REST_AFTER_MOVE if kind >= FIRE_WOLF else REST_AFTER_MOVE
    else:
        player[HEALTH] -= 1
        monster[WAIT] = REST_AFTER_BITE


@routine
def fly(state: Coop, shot: Ints) -> bool:
    """Move a shot on by a tick, and say whether it is spent. It hangs where it was thrown until its fuse is gone."""
    shot[FUSE] = max(0, shot[FUSE] - 1)
    if shot[FUSE]:
        return False
    x = shot[X] + shot[DX]
    y = shot[Y] + shot[DY]
    spent = shot[MISSILE] == BOMB
    for seat in range(SEATS):
        player = state.players[seat]
        met = (player[X] == x and player[Y] == y) or (player[X] == shot[X] and player[Y] == shot[Y])
        if met and not player[OUT]:
            player[HEALTH] -= DAMAGE[shot[MISSILE]]
            spent = True
    spent |= solid(state, x, y)
    if spent and shot[MISSILE] == GREEN_ORB and state.cells[shot[Y], shot[X]] == FLOOR:
        state.cells[shot[Y], shot[X]] = GRASS
    shot[X] = x
    shot[Y] = y
    return bool(spent)


@rule
def in_danger(state: Coop, x: int, y: int) -> bool:
    """Say whether a cell has a bomb on it, or lies just ahead of a missile."""
    for index in range(state.shot_count):
        shot = state.shots[index]
        ahead = (x - shot[X]) * shot[DX] + (y - shot[Y]) * shot[DY]
        if 0 <= ahead <= WARNING and x == shot[X] + ahead * shot[DX] and y == shot[Y] + ahead * shot[DY]:
            return True
    return False
