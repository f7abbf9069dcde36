"""What the enemies see, and what a tick does."""

from evolve.game import (
    HALF,
    F,
    Floats,
    X,
    Y,
    bearing,
    below,
    choose,
    eight_way,
    gap,
    largest,
    routine,
    rule,
    slide,
    uniform,
)
from evolve_games._common.topdown import CLOSED, NO_SIDE, cross, is_open, nearest
from evolve_games.mouse import mice, world
from evolve_games.mouse.habits import PERSON, STAND_IN
from evolve_games.mouse.mice import ATTACKING, INTERACTING
from evolve_games.mouse.world import (
    ACTION,
    FACE_X,
    FACE_Y,
    HEALTH,
    HELD,
    HURT,
    KIND,
    STRIKE,
    TRAITS,
    WAIT,
    Fight,
    MouseOptions,
)

ATTACK, APPROACH, FLEE, WANDER = range(4)
ACTION_NAMES = ("attack", "approach", "flee", "wander")
ACTIONS = len(ACTION_NAMES)
HELD_TICKS = (5, 10, 5, 10)  # how long an enemy keeps to each action

HIT_REWARD = 2.0
HURT_PENALTY = 1.0
CHEESE_HEALTH = 8

# Distances, in pixels.
REACH = 50
SIGHT = 500
DOOR_REACH = 220
CHEESE_HALF = 25

# Times, in ticks.
SLOWEST_ATTACK = 13  # the wait between attacks is this, less the creature's ATTACK
SHOWN_TICKS = 3
HURT_TICKS = 4
UPROAR_TICKS = 10

INPUTS = [
    "heading x",
    "heading y",
    "mouse x",
    "mouse y",
    "distance",
    "closeness",
    "facing it",
    "in my reach",
    "it faces me",
    "it closes in",
    "it attacks",
    "just hurt",
    "health",
    "my speed",
]


@rule
def _trait(body: Floats, trait: int) -> float:
    """Return one of the traits of a body's kind of creature."""
    return F(TRAITS[int(body[KIND]), trait])


@rule
def _count_queries(state: Fight) -> None:
    """Ask the enemies in the room on every tick, and then a person. An empty room is asked once."""
    two_enemies = state.bodies[1, HALF] > 0 and state.bodies[2, HALF] > 0
    state.queries = 2 if two_enemies else 1
    if state.habit == PERSON:
        state.queries += 1


@rule
def _start_in(state: Fight, room: int) -> None:
    """Put a fresh mouse in a room, on the way from the door that leads in to the middle."""
    x, y = mice.door_at(world.BACK[room])
    world.spawn(state.bodies[0], world.MOUSE, 0.7 * x + 0.15 * world.WIDTH, 0.7 * y + 0.15 * world.HEIGHT)
    world.enter(state, room)


@rule
def reset(state: Fight, options: MouseOptions) -> None:
    """Pick the mouse. A person and their stand-in start in the first room, and any other mouse in a random one."""
    state.habit = options.roster[1 + below(state, options.roster[0])]
    state.level = 1
    _start_in(state, 0 if state.habit >= STAND_IN else below(state, world.ROOMS))
    _count_queries(state)


@rule
def attack_box(body: Floats) -> tuple[float, float]:
    """Return the centre of the square that an attack hits. Its side is REACH, and it lies just ahead."""
    ahead = body[HALF] + F(REACH / 2)
    return body[X] + body[FACE_X] * ahead, body[Y] + body[FACE_Y] * ahead


@rule
def reaches(body: Floats, target: Floats) -> bool:
    """Say whether a body's attack would touch a target."""
    x, y = attack_box(body)
    reach = target[HALF] + F(REACH / 2)
    return bool(target[HALF] > 0 and abs(target[X] - x) < reach and abs(target[Y] - y) < reach)


@rule
def observe(state: Fight, options: MouseOptions, inputs: Floats) -> None:
    """Write what the enemy in question sees. A person's seat is asked last, and makes no use of its inputs."""
    if state.habit == PERSON and state.query == state.queries - 1:
        state.seat = 0
    elif state.query == 0 and state.bodies[1, HALF]:
        state.seat = 1
    else:
        state.seat = 2
    enemy = state.bodies[state.seat]
    mouse = state.bodies[0]
    dx, dy = bearing(enemy, mouse)
    distance = gap(enemy, mouse)
    inputs[0] = enemy[FACE_X]
    inputs[1] = enemy[FACE_Y]
    inputs[2] = dx
    inputs[3] = dy
    inputs[4] = min(distance / F(SIGHT), F(2)) - F(1)
    inputs[5] = max(F(1) - distance / F(2 * REACH), F(-1))  # closeness
    inputs[6] = enemy[FACE_X] * dx + enemy[FACE_Y] * dy  # facing it
    inputs[7] = reaches(enemy, mouse)
    inputs[8] = -(mouse[FACE_X] * dx + mouse[FACE_Y] * dy)  # it faces me
    inputs[9] = state.closing[state.seat]
    inputs[10] = mouse[STRIKE] > 0
    inputs[11] = enemy[HURT] > 0
    inputs[12] = enemy[HEALTH] / _trait(enemy, world.FULL_HEALTH)
    inputs[13] = (_trait(enemy, world.SPEED) - F(12)) / F(7)  # enemies' speeds run from 5 to 18


@rule
def answer(state: Fight, options: MouseOptions, outputs: Floats) -> None:
    """Store an answer. An enemy's counts once its last action is over. A person's four outputs are the mouse's wish."""
    enemy = state.bodies[state.seat]
    if state.seat == 0:
        for index in range(len(state.wish)):
            state.wish[index] = outputs[index]
    elif enemy[HALF] and enemy[HELD] <= 0:
        action = largest(outputs, ACTIONS)
        enemy[ACTION] = action
        enemy[HELD] = HELD_TICKS[action]
        if action == WANDER:
            dx = uniform(state, -1, 1)
            dy = uniform(state, -1, 1)
            enemy[FACE_X], enemy[FACE_Y] = eight_way(dx, dy)


@rule
def _move(state: Fight, options: MouseOptions, index: int, dx: float, dy: float) -> None:
    """Slide a body up to whatever is in its way. Only the mouse can go through a door."""
    doors = state.doors if index == 0 else CLOSED
    slide(options.rooms[state.room, doors], F(world.CELL), state.bodies, index, dx, dy)


@rule
def _walk(state: Fight, options: MouseOptions, index: int, dx: float, dy: float) -> None:
    """Turn a body to the nearest of the eight directions, and move it that way at its own speed."""
    body = state.bodies[index]
    dx, dy = eight_way(dx, dy)
    speed = _trait(body, world.SPEED)
    if dx or dy:
        body[FACE_X] = dx
        body[FACE_Y] = dy
        _move(state, options, index, dx * speed, dy * speed)


@routine
def _attack(state: Fight, options: MouseOptions, index: int) -> int:
    """Attack, if the wait since the last one is over. Return how many hits landed."""
    body = state.bodies[index]
    if body[WAIT] > 0:
        return 0
    is_mouse = index == 0
    level_bonus = 0 if is_mouse else state.level - 1
    body[WAIT] = max(1, SLOWEST_ATTACK - (_trait(body, world.ATTACK) + level_bonus))
    body[STRIKE] = SHOWN_TICKS
    hits = 0
    opponents = range(1, world.SLOTS) if is_mouse else range(1)
    for other in opponents:
        target = state.bodies[other]
        if reaches(body, target) and uniform(state, 0, 100) >= _trait(target, world.DEFENCE):
            target[HEALTH] -= 1
            target[HURT] = HURT_TICKS
            state.uproar = UPROAR_TICKS
            hits += 1
            _move(state, options, other, body[FACE_X] * options.knockback, body[FACE_Y] * options.knockback)
    return hits


@routine
def _interact(state: Fight, mouse: Floats) -> None:
    """Eat the cheese, or unlock a door once the room is clear."""
    if state.cheese[HALF] and gap(mouse, state.cheese) < REACH:
        mouse[HEALTH] = min(mouse[HEALTH] + CHEESE_HEALTH, TRAITS[world.MOUSE, world.FULL_HEALTH])
        state.cheese[HALF] = 0
        world.announce(state, world.ATE, 0)
    for side in world.ONWARD[state.room], world.BACK[state.room]:
        x, y = mice.door_at(side)
        if not is_open(state.doors, side) and max(abs(x - mouse[X]), abs(y - mouse[Y])) < DOOR_REACH:
            guard, _ = nearest(state.bodies)
            if not guard:
                state.doors |= 1 << side
                world.announce(state, world.UNLOCKED, 0)
            elif state.messages[0, 0] != world.LOCKED:
                world.announce(state, world.LOCKED, 0)


@rule
def _mouse_acts(state: Fight, options: MouseOptions) -> int:
    """Carry out the mouse's wish, and return how many hits it landed."""
    mouse = state.bodies[0]
    wish = state.wish
    if state.habit != PERSON:
        mice.script(state, options)
    _, distance = nearest(state.bodies)
    situation = mice.situation(state, distance)
    x = mouse[X]
    y = mouse[Y]
    _walk(state, options, 0, wish[X], wish[Y])
    speed = TRAITS[world.MOUSE, world.SPEED]
    dx = (mouse[X] - x) / speed
    dy = (mouse[Y] - y) / speed
    for index in range(1, world.SLOTS):
        to_x, to_y = bearing(mouse, state.bodies[index])
        state.closing[index] = dx * to_x + dy * to_y
    if state.habit == PERSON:
        mice.record(state, situation, dx, dy)
    if wish[INTERACTING] > 0:
        _interact(state, mouse)
    if state.habit != PERSON and (wish[X] or wish[Y]) and not (dx or dy):  # it tried to move, and could not
        _, distance = nearest(state.bodies)
        if distance > REACH:
            mice.sidestep(state)
    return _attack(state, options, 0) if wish[ATTACKING] > 0 else 0


@rule
def _enemy_acts(state: Fight, options: MouseOptions, index: int) -> int:
    """Carry out an enemy's action, and return how many hits it landed."""
    enemy = state.bodies[index]
    enemy[HELD] -= 1
    if enemy[ACTION] == ATTACK:
        return _attack(state, options, index)
    dx, dy = (enemy[FACE_X], enemy[FACE_Y]) if enemy[ACTION] == WANDER else bearing(enemy, state.bodies[0])
    sign = F(-1 if enemy[ACTION] == FLEE else 1)
    _walk(state, options, index, sign * dx, sign * dy)
    return 0


@routine
def _kill_enemy(state: Fight, index: int) -> None:
    """Remove a dead enemy, and leave cheese in its place. Once every enemy is dead, a new level begins."""
    enemy = state.bodies[index]
    state.cheese[X] = enemy[X]
    state.cheese[Y] = enemy[Y]
    state.cheese[HALF] = CHEESE_HALF
    enemy[HALF] = 0
    state.dead[state.who[index]] = True
    state.kills += 1
    world.announce(state, world.KILLED, int(enemy[KIND]))
    living = 0
    for dead in state.dead:
        if not dead:
            living += 1
    if not living:
        state.level += 1
        world.announce(state, world.LEVELLED, state.level)
        _revive_enemies(state)


@rule
def _revive_enemies(state: Fight) -> None:
    for enemy in range(len(state.dead)):
        state.dead[enemy] = False


@routine
def _kill_mouse(state: Fight, options: MouseOptions) -> None:
    """Start the mouse again. After its last life a person's game is over, and a stand-in starts a new game."""
    state.deaths += 1
    last_life = state.habit >= STAND_IN and state.deaths % options.lives == 0
    state.done = last_life and state.habit == PERSON
    if last_life and not state.done:
        state.level = 1
        _revive_enemies(state)
    if not state.done:
        _start_in(state, 0 if last_life else state.room)
    world.announce(state, world.DIED, state.deaths)


@rule
def step(state: Fight, options: MouseOptions, outputs: Floats) -> float:
    """Move the mouse and then the enemies. The enemies earn for the hits they deal, and lose for those they take."""
    mouse = state.bodies[0]
    state.uproar = max(0, state.uproar - 1)
    for index in range(world.SLOTS):
        for timer in WAIT, STRIKE, HURT:
            state.bodies[index, timer] = max(F(0), state.bodies[index, timer] - F(1))
    taken = _mouse_acts(state, options)
    dealt = 0
    for index in range(1, world.SLOTS):
        if state.bodies[index, HALF] and state.bodies[index, HEALTH] <= 0:
            _kill_enemy(state, index)
        elif state.bodies[index, HALF]:
            dealt += _enemy_acts(state, options, index)
    if mouse[HEALTH] <= 0:
        _kill_mouse(state, options)
    side = cross(mouse, world.WIDTH, world.HEIGHT, world.CELL)
    if side != NO_SIDE:
        rooms_on = 1 if side == world.ONWARD[state.room] else world.ROOMS - 1
        world.enter(state, (state.room + rooms_on) % world.ROOMS)
    state.hits_dealt += dealt
    state.hits_taken += taken
    _count_queries(state)
    return HIT_REWARD * dealt - HURT_PENALTY * taken


@rule
def finish(state: Fight, options: MouseOptions) -> None:
    state.success = state.habit != PERSON and state.fitness > 0


@rule
def by_the_rules(state: Fight, options: MouseOptions, outputs: Floats) -> None:
    """A baseline that chases a mouse in sight, attacks when it can, and backs off when it is hit."""
    enemy = state.bodies[state.seat]
    mouse = state.bodies[0]
    if gap(enemy, mouse) > SIGHT:
        action = WANDER
    elif enemy[HURT]:
        action = FLEE
    elif reaches(enemy, mouse):
        action = ATTACK
    else:
        action = APPROACH
    choose(outputs, ACTIONS, action)


@rule
def hide(state: Fight, options: MouseOptions, outputs: Floats) -> None:
    """A baseline that always flees."""
    choose(outputs, ACTIONS, FLEE)
