"""What the player sees and does."""

import numpy as np

from evolve.game import (
    HALF,
    F,
    Floats,
    X,
    Y,
    bearing,
    eight_way,
    gap,
    random,
    ray_circle,
    ray_grid,
    routine,
    rule,
    slide,
    sqrt,
)
from evolve_games._common.topdown import EAST, NO_SIDE, STEPS, cross, nearest
from evolve_games.roguelike import director, enemies, world
from evolve_games.roguelike.world import CELL, HEALTH, HEIGHT, MIDDLE, SIDE, STUN, WIDTH, Quest, RoguelikeOptions

PLAYER_HALF = 14
SPEED = 7
REACH = 45
ARC_COSINE = 0.64  # a swing covers 50 degrees on either side of the aim
SWING_TICKS = 9
ITEM_HALF = 12
ITEM_HEALTH = 25
KILL_REWARD = 0.01

# The outputs.
MOVE_X, MOVE_Y, AIM_X, AIM_Y = range(4)
DEAD_ZONE = 0.5  # how long a pair of outputs must be to count as a move or an attack

RAYS = 8
SIGHT = 240
FAN = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(RAYS) * 2 * np.pi / RAYS], np.float32)
COMPASS = ("E", "SE", "S", "SW", "W", "NW", "N", "NE")
INPUTS = [
    *(f"wall {way}" for way in COMPASS),
    *(f"enemy {way}" for way in COMPASS),
    "nearest x",
    "nearest y",
    "in reach x",
    "in reach y",
    "item x",
    "item y",
    "room x",
    "off the road",
    "health",
    "can attack",
]
ENEMY_RAYS = INPUTS.index("enemy E")
TO_ENEMY = INPUTS.index("nearest x")
IN_REACH = INPUTS.index("in reach x")
TO_ITEM = INPUTS.index("item x")
ROOM_X = INPUTS.index("room x")
OFF_THE_ROAD = INPUTS.index("off the road")
OWN_HEALTH = INPUTS.index("health")
CAN_ATTACK = INPUTS.index("can attack")


@routine
def _enter(state: Quest, options: RoguelikeOptions) -> None:
    """Put the room's enemies at their posts. On a first visit, the mood decides whether it holds an item."""
    at = state.row, state.column
    posts = options.posts[state.layout[at]]
    group = state.group[at]
    for member in range(world.LARGEST_GROUP):
        enemy = state.bodies[1 + member]
        for column in range(world.BODY_COLUMNS):
            enemy[column] = 0
        if group != world.NO_GROUP and state.healths[group, member]:
            enemy[X] = posts[member, X]
            enemy[Y] = posts[member, Y]
            enemy[HALF] = enemies.ENEMY_HALF
            enemy[HEALTH] = state.healths[group, member]
    if state.visited[at] == world.UNSEEN:
        state.visited[at] = world.HOLDS_ITEM if random(state) < director.ITEM_CHANCES[state.mood] else world.SEEN
    state.potion[X] = posts[0, X]
    state.potion[Y] = posts[0, Y]
    state.potion[HALF] = ITEM_HALF if state.visited[at] == world.HOLDS_ITEM else 0


@routine
def _begin_level(state: Quest, options: RoguelikeOptions) -> None:
    """Make a new world, and put the player at its start."""
    world.make_world(state)
    state.row = MIDDLE
    state.column = 0
    state.clock = 0
    state.progress = 0
    state.wounds = 0
    state.bodies[0, X] = 2 * CELL
    state.bodies[0, Y] = HEIGHT / 2
    state.visited[MIDDLE, 0] = world.SEEN
    _enter(state, options)


@rule
def reset(state: Quest, options: RoguelikeOptions) -> None:
    state.bodies[0, HALF] = PLAYER_HALF
    state.bodies[0, HEALTH] = director.FULL_HEALTH
    state.mood = director.NEUTRAL
    state.aim_x = 1
    for modifier in range(world.MODIFIERS):
        state.modifiers[modifier] = 1
    _begin_level(state, options)


@rule
def _see_walls(state: Quest, options: RoguelikeOptions, inputs: Floats) -> None:
    """Write the wall rays: 0 for an open door or nothing within sight, up to 1 for a touch."""
    room = options.rooms[state.layout[state.row, state.column], world.doors(state, state.row, state.column)]
    x = state.bodies[0, X] / F(CELL)
    y = state.bodies[0, Y] / F(CELL)
    reach = F(SIGHT / CELL)
    for ray in range(RAYS):
        dx = FAN[ray, X]
        dy = FAN[ray, Y]
        distance = ray_grid(room, x, y, dx, dy, reach)
        end_x = x + dx * distance
        end_y = y + dy * distance
        inside = 0.01 < end_x < world.COLUMNS - 0.01 and 0.01 < end_y < world.ROWS - 0.01
        inputs[ray] = F(1) - distance / reach if inside else F(0)
        inputs[ENEMY_RAYS + ray] = 0  # `observe` then fills in the enemies


@routine
def observe(state: Quest, options: RoguelikeOptions, inputs: Floats) -> None:
    """Write the rays, the directions to the nearest enemy and to the item, and the player's place and condition."""
    player = state.bodies[0]
    _see_walls(state, options, inputs)
    for index in range(1, len(state.bodies)):
        enemy = state.bodies[index]
        if not enemy[HALF]:
            continue
        for ray in range(RAYS):
            distance = ray_circle(player[X], player[Y], FAN[ray, X], FAN[ray, Y], enemy[X], enemy[Y], 2 * enemy[HALF])
            inputs[ENEMY_RAYS + ray] = max(inputs[ENEMY_RAYS + ray], F(1) - distance / F(SIGHT))
    index, distance = nearest(state.bodies)
    dx, dy = bearing(player, state.bodies[index])
    nearness = max(F(1) - distance / F(SIGHT), F(0))
    inputs[TO_ENEMY + X] = dx * nearness
    inputs[TO_ENEMY + Y] = dy * nearness
    in_reach = F(distance <= REACH)  # 1 or 0
    inputs[IN_REACH + X] = dx * in_reach
    inputs[IN_REACH + Y] = dy * in_reach
    item_x, item_y = bearing(player, state.potion) if state.potion[HALF] else (F(0), F(0))
    inputs[TO_ITEM + X] = item_x
    inputs[TO_ITEM + Y] = item_y
    inputs[ROOM_X] = player[X] / F(WIDTH / 2) - F(1)
    south_of_road = player[Y] / F(HEIGHT / 2) - F(1) + F(2 * (state.row - MIDDLE))  # in half rooms
    inputs[OFF_THE_ROAD] = min(max(south_of_road, F(-1)), F(1))
    inputs[OWN_HEALTH] = player[HEALTH] / F(director.FULL_HEALTH)
    inputs[CAN_ATTACK] = state.swing <= 1


@rule
def _attack(state: Quest, aim_x: float, aim_y: float) -> None:
    """Swing, if the player aims and is ready. A swing hits every enemy in reach within its arc."""
    length = sqrt(aim_x * aim_x + aim_y * aim_y)
    state.swing = max(0, state.swing - 1)
    if state.swing or length < DEAD_ZONE:
        return
    state.swing = SWING_TICKS
    state.aim_x = aim_x / length
    state.aim_y = aim_y / length
    for index in range(1, len(state.bodies)):
        if state.bodies[index, HALF] and gap(state.bodies[0], state.bodies[index]) <= REACH:
            dx, dy = bearing(state.bodies[0], state.bodies[index])
            if dx * state.aim_x + dy * state.aim_y >= ARC_COSINE:
                enemies.wound(state, index)


@rule
def _move(state: Quest, options: RoguelikeOptions, dx: float, dy: float) -> None:
    """Move the player, pick up an item that they touch, and follow them through a door."""
    player = state.bodies[0]
    at = (state.row, state.column)
    if dx * dx + dy * dy >= DEAD_ZONE * DEAD_ZONE:
        dx, dy = eight_way(dx, dy)
        room = options.rooms[state.layout[at], world.doors(state, state.row, state.column)]
        slide(room, F(CELL), state.bodies, 0, dx * F(SPEED), dy * F(SPEED))
    if state.potion[HALF] and gap(player, state.potion) == 0:
        player[HEALTH] = min(player[HEALTH] + ITEM_HEALTH, director.FULL_HEALTH)
        state.potion[HALF] = 0
        state.visited[at] = world.SEEN
    side = cross(player, WIDTH, HEIGHT, CELL)
    if side == EAST and state.column == SIDE - 1:
        state.levels += 1
        if options.director:
            director.review_level(state)
        _begin_level(state, options)
    elif side != NO_SIDE:
        across, down = STEPS[side]
        state.column += across
        state.row += down
        _enter(state, options)


@rule
def _score(state: Quest) -> float:
    """Return the fitness so far. The reward of a tick is the change in it."""
    return state.levels + state.progress + KILL_REWARD * state.kills


@routine
def step(state: Quest, options: RoguelikeOptions, outputs: Floats) -> float:
    """Let the Director, the player and the enemies act in turn. Dying or running out of time ends the episode."""
    player = state.bodies[0]
    before = _score(state)
    state.clock += 1
    player[STUN] = max(F(0), player[STUN] - F(1))
    if options.director and (state.tick + 1) % director.MOOD_TICKS == 0:
        director.draw_mood(state)
    _attack(state, outputs[AIM_X], outputs[AIM_Y])
    _move(state, options, outputs[MOVE_X], outputs[MOVE_Y])
    for index in range(1, len(state.bodies)):
        if state.bodies[index, HALF]:
            enemies.act(state, options, index)
    if state.row == MIDDLE:
        state.progress = max(state.progress, (state.column + player[X] / WIDTH) / SIDE)
    state.success = state.levels > 0
    state.done = player[HEALTH] <= 0 or state.clock >= options.level_seconds * director.TICKS_A_SECOND
    return _score(state) - before


@rule
def run_for_it(state: Quest, options: RoguelikeOptions, outputs: Floats) -> None:
    """A baseline that takes the shortest way to the exit, and never attacks."""
    player = state.bodies[0]
    row = min(int(player[Y] / CELL), world.ROWS - 1)
    column = min(int(player[X] / CELL), world.COLUMNS - 1)
    for axis in X, Y:
        offset = options.eastward[state.layout[state.row, state.column], row, column, axis] - player[axis]
        outputs[MOVE_X + axis] = F(offset > SPEED) - F(offset < -SPEED)  # 1, -1 or 0
        outputs[AIM_X + axis] = 0


@rule
def rush(state: Quest, options: RoguelikeOptions, outputs: Floats) -> None:
    """A baseline that takes the shortest way to the exit, and hits whatever is in reach."""
    run_for_it(state, options, outputs)
    index, distance = nearest(state.bodies)
    if distance <= REACH:
        outputs[AIM_X], outputs[AIM_Y] = bearing(state.bodies[0], state.bodies[index])
