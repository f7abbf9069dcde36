"""What the enemies see, and what a tick does."""

from evolve.game import HALF, F, Floats, X, Y, bearing, below, choose, eight_way, gap, largest, routine, rule, slide
from evolve.game import uniform as draw
from evolve_games._common.topdown import CLOSED, NO_SIDE, cross, nearest
from evolve_games.mouse import mice, world
from evolve_games.mouse.habits import PERSON, STAND_IN
from evolve_games.mouse.mice import ATTACKING, INTERACTING
from evolve_games.mouse.world import ACTION, FACE_X, FACE_Y, HEALTH, HELD, HURT, KIND, STRIKE, TRAITS, WAIT, Fight
from evolve_games.mouse.world import MouseOptions as Options

ATTACK, APPROACH, FLEE, WANDER, ACTIONS = range(5)
HELD_TICKS = (5, 10, 5, 10)
REACH, SLOWEST_ATTACK = 50, 13
HIT_REWARD, HURT_PENALTY = 2.0, 1.0
SHOWN_TICKS, HURT_TICKS, UPROAR_TICKS = 3, 4, 10
SIGHT, DOOR_REACH, CHEESE_HALF, CHEESE_HEALTH = 500, 220, 25, 8

INPUTS = [
    *("heading x", "heading y", "mouse x", "mouse y", "distance", "closeness", "facing it", "in my reach"),
    *("it faces me", "it closes in", "it attacks", "just hurt", "health", "my speed"),
]


@rule
def _count_queries(state: Fight) -> None:
    """The enemies in the room are asked on every tick, and then a person. An empty room is asked once."""
    state.queries = 1 + (state.bodies[1, HALF] > 0 and state.bodies[2, HALF] > 0) + (state.habit == PERSON)


@rule
def _start_in(state: Fight, room: int) -> None:
    """A fresh mouse stands by the door that leads in."""
    x, y = mice.door_at(world.BACK[room])
    world.spawn(state.bodies[0], world.MOUSE, 0.7 * x + 0.15 * world.WIDTH, 0.7 * y + 0.15 * world.HEIGHT)
    world.enter(state, room)


@rule
def reset(state: Fight, options: Options) -> None:
    state.habit, state.level = options.roster[1 + below(state, options.roster[0])], 1
    _start_in(state, 0 if state.habit >= STAND_IN else below(state, len(world.ROCKS)))
    _count_queries(state)


@rule
def attack_box(body: Floats) -> tuple[float, float]:
    """The centre of the square ahead, whose side is REACH. On a diagonal it straddles the corner."""
    ahead = body[HALF] + F(REACH / 2)
    return body[X] + body[FACE_X] * ahead, body[Y] + body[FACE_Y] * ahead


@rule
def reaches(body: Floats, target: Floats) -> bool:
    (x, y), reach = attack_box(body), target[HALF] + F(REACH / 2)
    return bool(target[HALF] > 0 and abs(target[X] - x) < reach and abs(target[Y] - y) < reach)


@rule
def observe(state: Fight, options: Options, inputs: Floats) -> None:
    by_hand = state.habit == PERSON and state.query == state.queries - 1
    state.seat = 0 if by_hand else 1 + (state.query or not state.bodies[1, HALF])
    me, mouse = state.bodies[state.seat], state.bodies[0]
    (dx, dy), distance = bearing(me, mouse), gap(me, mouse)
    inputs[0], inputs[1], inputs[2], inputs[3] = me[FACE_X], me[FACE_Y], dx, dy
    inputs[4], inputs[5] = min(distance / F(SIGHT), F(2)) - F(1), max(F(1) - distance / F(2 * REACH), F(-1))
    inputs[6], inputs[7] = me[FACE_X] * dx + me[FACE_Y] * dy, reaches(me, mouse)
    inputs[8], inputs[9] = -(mouse[FACE_X] * dx + mouse[FACE_Y] * dy), state.closing[state.seat]
    inputs[10], inputs[11] = mouse[STRIKE] > 0, me[HURT] > 0
    inputs[12] = me[HEALTH] / TRAITS[int(me[KIND]), world.VIGOUR]
    inputs[13] = (TRAITS[int(me[KIND]), world.SPEED] - F(12)) / F(7)


@rule
def answer(state: Fight, options: Options, outputs: Floats) -> None:
    """An enemy's answer counts once its last action is over. A person's four outputs are the mouse's wish."""
    me = state.bodies[state.seat]
    if state.seat == 0:
        for index in range(len(state.wish)):
            state.wish[index] = outputs[index]
    elif me[HALF] and me[HELD] <= 0:
        action = largest(outputs, ACTIONS)
        me[ACTION], me[HELD] = action, HELD_TICKS[action]
        if action == WANDER:
            me[FACE_X], me[FACE_Y] = eight_way(draw(state, -1, 1), draw(state, -1, 1))


@rule
def _move(state: Fight, options: Options, index: int, dx: float, dy: float) -> None:
    slide(options.rooms[state.room, CLOSED if index else state.doors], F(world.CELL), state.bodies, index, dx, dy)


@rule
def _walk(state: Fight, options: Options, index: int, dx: float, dy: float) -> None:
    body = state.bodies[index]
    (dx, dy), speed = eight_way(dx, dy), TRAITS[int(body[KIND]), world.SPEED]
    if dx or dy:
        body[FACE_X], body[FACE_Y] = dx, dy
        _move(state, options, index, dx * speed, dy * speed)


@routine
def _attack(state: Fight, options: Options, index: int) -> int:
    """Attack, if the wait since the last one is over. Return how many hits landed."""
    body, hits = state.bodies[index], 0
    if body[WAIT] > 0:
        return 0
    attack = TRAITS[int(body[KIND]), world.ATTACK] + (state.level - 1 if index else 0)
    body[WAIT], body[STRIKE] = max(1, SLOWEST_ATTACK - attack), SHOWN_TICKS
    for other in range(1 if index == 0 else 0, world.SLOTS if index == 0 else 1):
        target = state.bodies[other]
        if reaches(body, target) and draw(state, 0, 100) >= TRAITS[int(target[KIND]), world.DEFENCE]:
            target[HEALTH], target[HURT], state.uproar, hits = target[HEALTH] - 1, HURT_TICKS, UPROAR_TICKS, hits + 1
            _move(state, options, other, body[FACE_X] * options.knockback, body[FACE_Y] * options.knockback)
    return hits


@routine
def _interact(state: Fight, mouse: Floats) -> None:
    """Eat the cheese, or unlock a door once the room is clear."""
    if state.cheese[HALF] and gap(mouse, state.cheese) < REACH:
        mouse[HEALTH], state.cheese[HALF] = min(mouse[HEALTH] + CHEESE_HEALTH, TRAITS[world.MOUSE, world.VIGOUR]), 0
        world.announce(state, world.ATE, 0)
    for side in world.ONWARD[state.room], world.BACK[state.room]:
        x, y = mice.door_at(side)
        if not state.doors >> side & 1 and max(abs(x - mouse[X]), abs(y - mouse[Y])) < DOOR_REACH:
            guarded = nearest(state.bodies)[0] > 0
            state.doors |= 0 if guarded else 1 << side
            if not guarded or state.messages[0, 0] != world.LOCKED:
                world.announce(state, world.LOCKED if guarded else world.UNLOCKED, 0)


@rule
def _mouse_acts(state: Fight, options: Options) -> int:
    mouse, wish = state.bodies[0], state.wish
    if state.habit != PERSON:
        mice.script(state, options)
    x, y, situation = mouse[X], mouse[Y], mice.situation(state, nearest(state.bodies)[1])
    _walk(state, options, 0, wish[X], wish[Y])
    dx, dy = (mouse[X] - x) / TRAITS[world.MOUSE, world.SPEED], (mouse[Y] - y) / TRAITS[world.MOUSE, world.SPEED]
    for index in range(1, world.SLOTS):
        to_x, to_y = bearing(mouse, state.bodies[index])
        state.closing[index] = dx * to_x + dy * to_y
    if state.habit == PERSON:
        mice.record(state, situation, dx, dy)
    if wish[INTERACTING] > 0:
        _interact(state, mouse)
    if state.habit != PERSON and (wish[X] or wish[Y]) and not (dx or dy) and nearest(state.bodies)[1] > REACH:
        mice.sidestep(state)
    return _attack(state, options, 0) if wish[ATTACKING] > 0 else 0


@rule
def _enemy_acts(state: Fight, options: Options, index: int) -> int:
    me = state.bodies[index]
    me[HELD] -= 1
    if me[ACTION] == ATTACK:
        return _attack(state, options, index)
    dx, dy = (me[FACE_X], me[FACE_Y]) if me[ACTION] == WANDER else bearing(me, state.bodies[0])
    away = F(-1 if me[ACTION] == FLEE else 1)
    _walk(state, options, index, away * dx, away * dy)
    return 0


@routine
def _bury(state: Fight, index: int) -> None:
    me = state.bodies[index]
    state.cheese[X], state.cheese[Y], state.cheese[HALF] = me[X], me[Y], CHEESE_HALF
    me[HALF], state.dead[state.who[index]], state.kills = 0, True, state.kills + 1
    world.announce(state, world.KILLED, int(me[KIND]))
    living = 0
    for dead in state.dead:
        living += not dead
    if not living:
        state.level += 1
        world.announce(state, world.LEVELLED, state.level)
        _revive_enemies(state)


@rule
def _revive_enemies(state: Fight) -> None:
    for enemy in range(len(state.dead)):
        state.dead[enemy] = False


@routine
def _fall(state: Fight, options: Options) -> None:
    """After its last life a person's game is over, and a stand-in starts a new one, as the person would."""
    state.deaths += 1
    last = state.habit >= STAND_IN and state.deaths % options.lives == 0
    state.done = last and state.habit == PERSON
    if last and not state.done:
        state.level = 1
        _revive_enemies(state)
    if not state.done:
        _start_in(state, 0 if last else state.room)
    world.announce(state, world.DIED, state.deaths)


@rule
def step(state: Fight, options: Options, outputs: Floats) -> float:
    mouse, state.uproar = state.bodies[0], max(0, state.uproar - 1)
    for index in range(world.SLOTS):
        for timer in WAIT, STRIKE, HURT:
            state.bodies[index, timer] = max(F(0), state.bodies[index, timer] - F(1))
    taken, dealt = _mouse_acts(state, options), 0
    for index in range(1, world.SLOTS):
        if state.bodies[index, HALF] and state.bodies[index, HEALTH] <= 0:
            _bury(state, index)
        elif state.bodies[index, HALF]:
            dealt += _enemy_acts(state, options, index)
    if mouse[HEALTH] <= 0:
        _fall(state, options)
    side = cross(mouse, world.WIDTH, world.HEIGHT, world.CELL)
    if side != NO_SIDE:
        world.enter(state, (state.room + (1 if side == world.ONWARD[state.room] else 3)) % 4)
    state.hits_dealt, state.hits_taken = state.hits_dealt + dealt, state.hits_taken + taken
    _count_queries(state)
    return HIT_REWARD * dealt - HURT_PENALTY * taken


@rule
def finish(state: Fight, options: Options) -> None:
    state.success = state.habit != PERSON and state.fitness > 0


@rule
def by_the_rules(state: Fight, options: Options, outputs: Floats) -> None:
    me, mouse = state.bodies[state.seat], state.bodies[0]
    action = FLEE if me[HURT] else ATTACK if reaches(me, mouse) else APPROACH
    choose(outputs, ACTIONS, WANDER if gap(me, mouse) > SIGHT else action)


@rule
def hide(state: Fight, options: Options, outputs: Floats) -> None:
    choose(outputs, ACTIONS, FLEE)
