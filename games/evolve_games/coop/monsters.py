"""What the monsters do, and what they throw."""

from evolve.game import Ints, below, routine, rule
from evolve_games.coop.areas import FIRE_WOLF, FLOOR, GRASS, LOG, LORD, SKELETON
from evolve_games.coop.world import (
    AWAKE,
    DX,
    DY,
    FUSE,
    HEALTH,
    KIND,
    MISSILE,
    OUT,
    SHOT_ROOM,
    WAIT,
    Coop,
    X,
    Y,
    add_monster,
    blocked,
    distance,
    solid,
)

GREEN_ORB, FLAME, BOMB = range(3)
DAMAGE = (1, 2, 2)
WARNING = 3  # ticks for which a bomb's fuse burns, and cells ahead of a missile that count as in danger
WAKE_RADIUS, LOG_RANGE, BOMB_RANGE, FLAME_RANGE, MOST_SUMMONED = 5, 6, 2, 8, 3
REST_AFTER_MOVE, REST_AFTER_BITE, REST_AFTER_SHOT, LORD_REST = 3, 6, 8, 9


@rule
def _throw(state: Coop, missile: int, x: int, y: int, dx: int, dy: int) -> None:
    if state.shot_count < SHOT_ROOM and not solid(state, x, y):
        shot = state.shots[state.shot_count]
        shot[X], shot[Y], shot[DX], shot[DY], shot[MISSILE] = x, y, dx, dy, missile
        shot[FUSE] = WARNING if missile == BOMB else 2
        state.shot_count += 1


@rule
def _towards(monster: Ints, player: Ints) -> tuple[int, int]:
    """One step along the longer axis."""
    dx, dy = player[X] - monster[X], player[Y] - monster[Y]
    return (min(max(dx, -1), 1), 0) if abs(dx) >= abs(dy) else (0, min(max(dy, -1), 1))


@rule
def _pursue(state: Coop, monster: Ints, player: Ints) -> None:
    dx, dy = _towards(monster, player)
    if blocked(state, monster[X] + dx, monster[Y] + dy):
        side = 2 * below(state, 2) - 1
        dx, dy = dy * side, dx * side
    x, y, taken = monster[X] + dx, monster[Y] + dy, False
    for seat in range(2):
        taken |= state.players[seat, X] == x and state.players[seat, Y] == y
    if not taken and not blocked(state, x, y):
        monster[X], monster[Y] = x, y


@rule
def _lord_attacks(state: Coop, lord: Ints, player: Ints) -> None:
    x, y, (dx, dy) = int(lord[X]), int(lord[Y]), _towards(lord, player)
    if distance(lord, player) <= BOMB_RANGE:
        for ring in range(9):
            if ring != 4:
                _throw(state, BOMB, x + ring % 3 - 1, y + ring // 3 - 1, 0, 0)
    elif distance(lord, player) <= FLAME_RANGE:
        for side in range(-1, 2):
            _throw(state, FLAME, x + side * dy, y + side * dx, dx, dy)
    else:
        for side in (-1, 1):
            if state.monster_count <= MOST_SUMMONED and not blocked(state, x + side * dy, y + side * dx):
                add_monster(state, SKELETON, x + side * dy, y + side * dx)


@rule
def _quarry(state: Coop, monster: Ints) -> int:
    """The seat that a monster is after: the nearer, or for a wolf its own element's."""
    if FIRE_WOLF <= monster[KIND] < LORD:
        return int(monster[KIND] - FIRE_WOLF)
    fire, water = state.players[0], state.players[1]
    return int(fire[OUT] != 0 or (water[OUT] == 0 and distance(monster, water) < distance(monster, fire)))


@routine
def act(state: Coop, monster: Ints) -> None:
    player, kind = state.players[_quarry(state, monster)], monster[KIND]
    apart = distance(monster, player)
    monster[AWAKE] |= apart <= WAKE_RADIUS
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
        monster[WAIT] = REST_AFTER_MOVE - (kind >= FIRE_WOLF)
    else:
        player[HEALTH] -= 1
        monster[WAIT] = REST_AFTER_BITE


@routine
def fly(state: Coop, shot: Ints) -> bool:
    """Move a shot on by a tick, and say whether it is spent. It hangs where it was thrown until its fuse is gone."""
    shot[FUSE] = max(0, shot[FUSE] - 1)
    if shot[FUSE]:
        return False
    x, y, spent = shot[X] + shot[DX], shot[Y] + shot[DY], shot[MISSILE] == BOMB
    for seat in range(2):
        player = state.players[seat]
        met = (player[X] == x and player[Y] == y) or (player[X] == shot[X] and player[Y] == shot[Y])
        if met and not player[OUT]:
            player[HEALTH] -= DAMAGE[shot[MISSILE]]
            spent = True
    spent |= solid(state, x, y)
    if spent and shot[MISSILE] == GREEN_ORB and state.cells[shot[Y], shot[X]] == FLOOR:
        state.cells[shot[Y], shot[X]] = GRASS
    shot[X], shot[Y] = x, y
    return bool(spent)


@rule
def in_danger(state: Coop, x: int, y: int) -> bool:
    """Whether a cell has a bomb on it, or lies just ahead of a missile."""
    for index in range(state.shot_count):
        shot = state.shots[index]
        ahead = (x - shot[X]) * shot[DX] + (y - shot[Y]) * shot[DY]
        if 0 <= ahead <= WARNING and x == shot[X] + ahead * shot[DX] and y == shot[Y] + ahead * shot[DY]:
            return True
    return False
