"""What the players see and do."""

from evolve.game import F, Floats, Ints, exp, largest, random, routine, rule
from evolve_games.coop import monsters
from evolve_games.coop.areas import DOOR, FIRE_PLATE, FLOOR, GRASS, LORD
from evolve_games.coop.world import (
    ABSENT,
    ACTION,
    AWAKE,
    EXIT,
    FIRE,
    HEALTH,
    KIND,
    OPEN_UNTIL,
    ORB,
    OUT,
    PLATE,
    PLAYER_HEALTH,
    WAIT,
    WATER,
    Coop,
    CoopOptions,
    X,
    Y,
    blocked,
    distance,
    door_open,
    enter_area,
    lord_present,
    walls_open,
)

MOVES = ((0, -1), (0, 1), (-1, 0), (1, 0))
STAY, STRIKE, ACTIONS = range(4, 7)
SWING_TICKS = 2
PATH_REWARD, PLATE_REWARD, ORB_REWARD, DOOR_REWARD, HIT_REWARD, AREA_BONUS, LORD_BONUS = 0.2, 5, 10, 10, 1, 30, 100

WAYS = ("up", "down", "left", "right")
BEARINGS = ("plate", "orb", "door", "monster", "partner")
TO_MONSTER, TO_PARTNER = 3, 4
BLOCKED, DANGER, DANGER_HERE, IN_REACH, LIFE = 10, 14, 18, 19, 20
INPUTS = [
    *(f"{thing} {axis}" for thing in BEARINGS for axis in "xy"),
    *(f"{what} {way}" for what in ("blocked", "danger") for way in WAYS),
    *("danger here", "in reach", "health"),
]


@rule
def reset(state: Coop, options: CoopOptions) -> None:
    state.queries = 2
    enter_area(state, options)


@rule
def _bearing(inputs: Floats, thing: int, player: Ints, place: Ints, shown: bool) -> None:
    """The straight direction to a place, whatever lies between."""
    scale = F(shown and place[X] != ABSENT) / F(max(1, distance(player, place)))
    inputs[2 * thing], inputs[2 * thing + 1] = F(place[X] - player[X]) * scale, F(place[Y] - player[Y]) * scale


@rule
def nearest_monster(state: Coop, player: Ints) -> tuple[int, bool]:
    """The index of the nearest monster that is awake, and whether there is one."""
    nearest, least = 0, 1000
    for index in range(state.monster_count):
        if state.monsters[index, AWAKE] and distance(player, state.monsters[index]) < least:
            nearest, least = index, distance(player, state.monsters[index])
    return nearest, least < 1000


@rule
def observe(state: Coop, options: CoopOptions, inputs: Floats) -> None:
    seat = state.seat = WATER if state.players[FIRE, OUT] else state.query
    player, landmarks = state.players[seat], state.landmarks[seat]
    nearest, threatened = nearest_monster(state, player)
    _bearing(inputs, PLATE, player, landmarks[PLATE], not walls_open(state, seat))
    _bearing(inputs, ORB, player, landmarks[ORB], True)
    _bearing(inputs, EXIT, player, landmarks[EXIT], door_open(state))
    _bearing(inputs, TO_MONSTER, player, state.monsters[nearest], threatened)
    _bearing(inputs, TO_PARTNER, player, state.players[1 - seat], not state.players[1 - seat, OUT])
    for way in range(len(MOVES)):
        x, y = player[X] + MOVES[way][0], player[Y] + MOVES[way][1]
        inputs[BLOCKED + way], inputs[DANGER + way] = blocked(state, x, y), monsters.in_danger(state, x, y)
    inputs[DANGER_HERE] = monsters.in_danger(state, player[X], player[Y])
    inputs[IN_REACH] = threatened and distance(player, state.monsters[nearest]) == 1
    inputs[LIFE] = F(player[HEALTH]) / F(PLAYER_HEALTH)


@rule
def answer(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    choice = int(largest(outputs, ACTIONS))
    if random(state) < options.explore:
        top, total = outputs[choice], 0.0
        for action in range(ACTIONS):
            weight = exp(outputs[action] - top)
            total += weight
            choice = action if random(state) * total < weight else choice
    state.players[state.seat, ACTION] = choice


@rule
def _remove(table: Ints, index: int, last: int) -> None:
    for column in range(table.shape[1]):
        table[index, column] = table[last, column]


@rule
def _strike(state: Coop, player: Ints) -> float:
    """Hit every monster on the four cells around. The Dark Lord's skeletons pay nothing, or they could be farmed."""
    reward, player[WAIT] = 0.0, SWING_TICKS
    for index in range(state.monster_count - 1, -1, -1):
        monster = state.monsters[index]
        if distance(player, monster) == 1:
            monster[HEALTH] -= 1
            lord = monster[KIND] == LORD
            state.lord_damage += lord
            reward += HIT_REWARD * (lord or not lord_present(state)) + LORD_BONUS * (lord and monster[HEALTH] == 0)
            if monster[HEALTH] == 0:
                state.monster_count, state.lord_dead = state.monster_count - 1, state.lord_dead or lord
                _remove(state.monsters, index, state.monster_count)
    return reward


@routine
def _act(state: Coop, options: CoopOptions, seat: int) -> float:
    player, reward = state.players[seat], 0.0
    player[WAIT] = max(0, player[WAIT] - 1)
    if player[ACTION] == STRIKE and not player[WAIT]:
        reward += _strike(state, player)
    elif player[ACTION] < STAY:
        dx, dy = MOVES[player[ACTION]]
        if not blocked(state, player[X] + dx, player[Y] + dy):
            player[X], player[Y] = player[X] + dx, player[Y] + dy
    at, orb = (player[Y], player[X]), state.landmarks[seat, ORB]
    if state.prizes[at] >> seat & 1:
        state.prizes[at], reward = state.prizes[at] ^ 1 << seat, reward + PATH_REWARD
    if orb[X] == player[X] and orb[Y] == player[Y]:
        orb[X], reward = ABSENT, reward + ORB_REWARD
    if state.cells[at] == GRASS:
        state.cells[at] = FLOOR
    elif state.cells[at] == FIRE_PLATE + seat:
        reward += PLATE_REWARD * (player[OPEN_UNTIL] == ABSENT)
        player[OPEN_UNTIL] = state.tick + options.gate_ticks
    elif state.cells[at] == DOOR:
        player[OUT], reward = True, reward + DOOR_REWARD
    return reward


@rule
def step(state: Coop, options: CoopOptions, outputs: Floats) -> float:
    reward, fire, water = 0.0, state.players[FIRE], state.players[WATER]
    for seat in range(2):
        reward += 0.0 if state.players[seat, OUT] else _act(state, options, seat)
    for index in range(state.shot_count - 1, -1, -1):
        if monsters.fly(state, state.shots[index]):
            state.shot_count -= 1
            _remove(state.shots, index, state.shot_count)
    for index in range(state.monster_count):
        monsters.act(state, state.monsters[index])
    if fire[OUT] and water[OUT]:
        state.areas_done, reward = state.areas_done + 1, reward + AREA_BONUS
        state.done = state.areas_done == len(options.maps)
        if not state.done:
            state.area += 1
            enter_area(state, options)
    state.idle, state.queries = 0 if reward else state.idle + 1, 2 - fire[OUT] - water[OUT]
    state.done |= min(fire[HEALTH], water[HEALTH]) <= 0 or state.idle >= options.patience
    return reward


@rule
def finish(state: Coop, options: CoopOptions) -> None:
    state.success = state.lord_dead if options.has_lord else state.areas_done == len(options.maps)
