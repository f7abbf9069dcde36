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
    SEATS,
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

# The actions: a move in each of four ways, and then two more.
WAYS = ("up", "down", "left", "right")
MOVES = ((0, -1), (0, 1), (-1, 0), (1, 0))
STAY = 4
STRIKE = 5
ACTIONS = 6
SWING_TICKS = 2

PATH_REWARD = 0.2
PLATE_REWARD = 5
ORB_REWARD = 10
DOOR_REWARD = 10
HIT_REWARD = 1
AREA_BONUS = 30
LORD_BONUS = 100

# The inputs start with an x and a y for each bearing. The first three bearings are to the landmarks.
BEARINGS = ("plate", "orb", "door", "monster", "partner")
TO_MONSTER = BEARINGS.index("monster")
TO_PARTNER = BEARINGS.index("partner")
INPUTS = [
    *(f"{thing} {axis}" for thing in BEARINGS for axis in "xy"),
    *(f"blocked {way}" for way in WAYS),
    *(f"danger {way}" for way in WAYS),
    "danger here",
    "in reach",
    "health",
]
BLOCKED = INPUTS.index("blocked up")
DANGER = INPUTS.index("danger up")
DANGER_HERE = INPUTS.index("danger here")
IN_REACH = INPUTS.index("in reach")
OWN_HEALTH = INPUTS.index("health")

FAR = 1000  # further than any two cells are apart


@rule
def reset(state: Coop, options: CoopOptions) -> None:
    state.queries = SEATS
    enter_area(state, options)


@rule
def _bearing(inputs: Floats, thing: int, player: Ints, place: Ints, shown: bool) -> None:
    """Write the straight direction to a place, whatever lies between, or zeros if it is absent or not `shown`."""
    visible = shown and place[X] != ABSENT
    scale = F(visible) / F(max(1, distance(player, place)))  # F turns True into 1, and False into 0
    inputs[2 * thing] = F(place[X] - player[X]) * scale
    inputs[2 * thing + 1] = F(place[Y] - player[Y]) * scale


@rule
def nearest_monster(state: Coop, player: Ints) -> tuple[int, bool]:
    """Return the index of the nearest monster that is awake, and whether there is one."""
    nearest = 0
    least = FAR
    for index in range(state.monster_count):
        if state.monsters[index, AWAKE] and distance(player, state.monsters[index]) < least:
            nearest = index
            least = distance(player, state.monsters[index])
    return nearest, least < FAR


@rule
def observe(state: Coop, options: CoopOptions, inputs: Floats) -> None:
    """Write what one player sees. Fire is asked first and then Water, and a player who is out is not asked."""
    seat = WATER if state.players[FIRE, OUT] else state.query
    state.seat = seat
    player = state.players[seat]
    landmarks = state.landmarks[seat]
    nearest, threatened = nearest_monster(state, player)
    _bearing(inputs, PLATE, player, landmarks[PLATE], not walls_open(state, seat))
    _bearing(inputs, ORB, player, landmarks[ORB], True)
    _bearing(inputs, EXIT, player, landmarks[EXIT], door_open(state))
    _bearing(inputs, TO_MONSTER, player, state.monsters[nearest], threatened)
    partner = state.players[1 - seat]
    _bearing(inputs, TO_PARTNER, player, partner, not partner[OUT])
    for way in range(len(MOVES)):
        x = player[X] + MOVES[way][0]
        y = player[Y] + MOVES[way][1]
        inputs[BLOCKED + way] = blocked(state, x, y)
        inputs[DANGER + way] = monsters.in_danger(state, x, y)
    inputs[DANGER_HERE] = monsters.in_danger(state, player[X], player[Y])
    inputs[IN_REACH] = threatened and distance(player, state.monsters[nearest]) == 1
    inputs[OWN_HEALTH] = F(player[HEALTH]) / F(PLAYER_HEALTH)


@rule
def answer(state: Coop, options: CoopOptions, outputs: Floats) -> None:
    """Store a player's action: usually the largest output, and now and then a draw from their softmax."""
    choice = int(largest(outputs, ACTIONS))
    if random(state) < options.explore:
        top = outputs[choice]
        total = 0.0
        for action in range(ACTIONS):
            weight = exp(outputs[action] - top)
            total += weight
            if random(state) * total < weight:
                choice = action
    state.players[state.seat, ACTION] = choice


@rule
def _remove(table: Ints, index: int, last: int) -> None:
    """Remove a row from a table, by copying the last row over it."""
    for column in range(table.shape[1]):
        table[index, column] = table[last, column]


@rule
def _strike(state: Coop, player: Ints) -> float:
    """Hit every monster on the four cells around. The Dark Lord's skeletons pay nothing, or they could be farmed."""
    player[WAIT] = SWING_TICKS
    reward = 0.0
    for index in range(state.monster_count - 1, -1, -1):  # backwards, since the dead are removed on the way
        monster = state.monsters[index]
        if distance(player, monster) != 1:
            continue
        monster[HEALTH] -= 1
        is_lord = monster[KIND] == LORD
        if is_lord:
            state.lord_damage += 1
        if is_lord or not lord_present(state):
            reward += HIT_REWARD
        if monster[HEALTH] == 0:
            if is_lord:
                state.lord_dead = True
                reward += LORD_BONUS
            state.monster_count -= 1
            _remove(state.monsters, index, state.monster_count)
    return reward


@routine
def _act(state: Coop, options: CoopOptions, seat: int) -> float:
    """Carry out one player's action, and return the reward for it and for the cell that they end on."""
    player = state.players[seat]
    reward = 0.0
    player[WAIT] = max(0, player[WAIT] - 1)
    if player[ACTION] == STRIKE and not player[WAIT]:
        reward += _strike(state, player)
    elif player[ACTION] < STAY:
        dx, dy = MOVES[player[ACTION]]
        if not blocked(state, player[X] + dx, player[Y] + dy):
            player[X] += dx
            player[Y] += dy
    at = (player[Y], player[X])
    prize = 1 << seat
    if state.prizes[at] & prize:
        state.prizes[at] ^= prize
        reward += PATH_REWARD
    orb = state.landmarks[seat, ORB]
    if orb[X] == player[X] and orb[Y] == player[Y]:
        orb[X] = ABSENT
        reward += ORB_REWARD
    if state.cells[at] == GRASS:
        state.cells[at] = FLOOR
    elif state.cells[at] == FIRE_PLATE + seat:
        if player[OPEN_UNTIL] == ABSENT:  # only the first press pays
            reward += PLATE_REWARD
        player[OPEN_UNTIL] = state.tick + options.gate_ticks
    elif state.cells[at] == DOOR:
        player[OUT] = True
        reward += DOOR_REWARD
    return reward


@rule
def step(state: Coop, options: CoopOptions, outputs: Floats) -> float:
    """Move the players, the missiles and the monsters in turn. Once both players are out, go on to the next area."""
    fire = state.players[FIRE]
    water = state.players[WATER]
    reward = 0.0
    for seat in range(SEATS):
        if not state.players[seat, OUT]:
            reward += _act(state, options, seat)
    for index in range(state.shot_count - 1, -1, -1):
        if monsters.fly(state, state.shots[index]):
            state.shot_count -= 1
            _remove(state.shots, index, state.shot_count)
    for index in range(state.monster_count):
        monsters.act(state, state.monsters[index])
    if fire[OUT] and water[OUT]:
        state.areas_done += 1
        reward += AREA_BONUS
        state.done = state.areas_done == len(options.maps)
        if not state.done:
            state.area += 1
            enter_area(state, options)
    state.idle = 0 if reward else state.idle + 1
    state.queries = SEATS - fire[OUT] - water[OUT]
    beaten = min(fire[HEALTH], water[HEALTH]) <= 0
    state.done |= beaten or state.idle >= options.patience
    return reward


@rule
def finish(state: Coop, options: CoopOptions) -> None:
    state.success = state.lord_dead if options.has_lord else state.areas_done == len(options.maps)
