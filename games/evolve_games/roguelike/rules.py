"""What the player sees and does."""

import numpy as np

from evolve.game import (  # fmt: skip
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

PLAYER_HALF, SPEED, REACH, ARC_COSINE, SWING_TICKS = 14, 7, 45, 0.64, 9
MOVE_X, MOVE_Y, AIM_X, AIM_Y = range(4)
RESOLVE = 0.5  # how long a pair of outputs must be to count as a move or an attack
ITEM_HALF, ITEM_HEALTH, KILL_REWARD = 12, 25, 0.01

RAYS, SIGHT = 8, 240
FAN = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(RAYS) * 2 * np.pi / RAYS], np.float32)
COMPASS = ("E", "SE", "S", "SW", "W", "NW", "N", "NE")
ENEMY_RAYS, TO_ENEMY, TO_ITEM, PLACE, BODY = RAYS, 2 * RAYS, 2 * RAYS + 4, 2 * RAYS + 6, 2 * RAYS + 8
INPUTS = [
    *(f"{thing} {way}" for thing in ("wall", "enemy") for way in COMPASS),
    *("nearest x", "nearest y", "in reach x", "in reach y", "item x", "item y"),
    *("room x", "off the road", "health", "can attack"),
]


@routine
def _enter(state: Quest, options: RoguelikeOptions) -> None:
    """The room's enemies take their posts. On a first visit, the mood decides whether it holds an item."""
    at = state.row, state.column
    posts, group = options.posts[state.layout[at]], state.group[at]
    for member in range(world.LARGEST_GROUP):
        enemy = state.bodies[1 + member]
        for column in range(world.BODY_COLUMNS):
            enemy[column] = 0
        if group != world.NO_GROUP and state.healths[group, member]:
            enemy[X], enemy[Y] = posts[member, X], posts[member, Y]
            enemy[HALF], enemy[HEALTH] = enemies.ENEMY_HALF, state.healths[group, member]
    if state.visited[at] == world.UNSEEN:
        state.visited[at] = world.HOLDS_ITEM if random(state) < director.ITEM_CHANCES[state.mood] else world.SEEN
    state.potion[X], state.potion[Y] = posts[0, X], posts[0, Y]
    state.potion[HALF] = ITEM_HALF * (state.visited[at] == world.HOLDS_ITEM)


@routine
def _begin_level(state: Quest, options: RoguelikeOptions) -> None:
    world.make_world(state)
    state.row, state.column, state.clock, state.progress, state.wounds = MIDDLE, 0, 0, 0, 0
    state.bodies[0, X], state.bodies[0, Y], state.visited[MIDDLE, 0] = 2 * CELL, HEIGHT / 2, world.SEEN
    _enter(state, options)


@rule
def reset(state: Quest, options: RoguelikeOptions) -> None:
    state.bodies[0, HALF], state.bodies[0, HEALTH] = PLAYER_HALF, director.FULL_HEALTH
    state.mood, state.aim_x = director.NEUTRAL, 1
    for modifier in range(world.MODIFIERS):
        state.modifiers[modifier] = 1
    _begin_level(state, options)


@rule
def _see_walls(state: Quest, options: RoguelikeOptions, inputs: Floats) -> None:
    """0 for nothing within sight or an open door, up to 1 for a touch."""
    room = options.rooms[state.layout[state.row, state.column], world.doors(state, state.row, state.column)]
    x, y, reach = state.bodies[0, X] / F(CELL), state.bodies[0, Y] / F(CELL), F(SIGHT / CELL)
    for ray in range(RAYS):
        dx, dy = FAN[ray, X], FAN[ray, Y]
        distance = ray_grid(room, x, y, dx, dy, reach)
        inside = 0.01 < x + dx * distance < world.COLUMNS - 0.01 and 0.01 < y + dy * distance < world.ROWS - 0.01
        inputs[ray], inputs[ENEMY_RAYS + ray] = F(1) - distance / reach if inside else F(0), 0


@routine
def observe(state: Quest, options: RoguelikeOptions, inputs: Floats) -> None:
    player = state.bodies[0]
    _see_walls(state, options, inputs)
    for index in range(1, len(state.bodies)):
        enemy = state.bodies[index]
        for ray in range(RAYS if enemy[HALF] else 0):
            distance = ray_circle(player[X], player[Y], FAN[ray, X], FAN[ray, Y], enemy[X], enemy[Y], 2 * enemy[HALF])
            inputs[ENEMY_RAYS + ray] = max(inputs[ENEMY_RAYS + ray], F(1) - distance / F(SIGHT))
    index, distance = nearest(state.bodies)
    (dx, dy), near = bearing(player, state.bodies[index]), max(F(1) - distance / F(SIGHT), F(0))
    inputs[TO_ENEMY], inputs[TO_ENEMY + 1] = dx * near, dy * near
    inputs[TO_ENEMY + 2], inputs[TO_ENEMY + 3] = dx * F(distance <= REACH), dy * F(distance <= REACH)
    inputs[TO_ITEM], inputs[TO_ITEM + 1] = bearing(player, state.potion) if state.potion[HALF] else (F(0), F(0))
    inputs[PLACE] = player[X] / F(WIDTH / 2) - F(1)
    inputs[PLACE + 1] = min(max(player[Y] / F(HEIGHT / 2) - F(1) + F(2 * (state.row - MIDDLE)), F(-1)), F(1))
    inputs[BODY], inputs[BODY + 1] = player[HEALTH] / F(director.FULL_HEALTH), state.swing <= 1


@rule
def _attack(state: Quest, aim_x: float, aim_y: float) -> None:
    """A swing hits every enemy in reach within 50 degrees of the aim."""
    length, state.swing = sqrt(aim_x * aim_x + aim_y * aim_y), max(0, state.swing - 1)
    if state.swing or length < RESOLVE:
        return
    state.swing, state.aim_x, state.aim_y = SWING_TICKS, aim_x / length, aim_y / length
    for index in range(1, len(state.bodies)):
        if state.bodies[index, HALF] and gap(state.bodies[0], state.bodies[index]) <= REACH:
            dx, dy = bearing(state.bodies[0], state.bodies[index])
            if dx * state.aim_x + dy * state.aim_y >= ARC_COSINE:
                enemies.wound(state, index)


@rule
def _move(state: Quest, options: RoguelikeOptions, dx: float, dy: float) -> None:
    player, at = state.bodies[0], (state.row, state.column)
    if dx * dx + dy * dy >= RESOLVE * RESOLVE:
        dx, dy = eight_way(dx, dy)
        room = options.rooms[state.layout[at], world.doors(state, state.row, state.column)]
        slide(room, F(CELL), state.bodies, 0, dx * F(SPEED), dy * F(SPEED))
    if state.potion[HALF] and gap(player, state.potion) == 0:
        player[HEALTH] = min(player[HEALTH] + ITEM_HEALTH, director.FULL_HEALTH)
        state.potion[HALF], state.visited[at] = 0, world.SEEN
    side = cross(player, WIDTH, HEIGHT, CELL)
    if side == EAST and state.column == SIDE - 1:
        state.levels += 1
        if options.director:
            director.review_level(state)
        _begin_level(state, options)
    elif side != NO_SIDE:
        state.column, state.row = state.column + STEPS[side][0], state.row + STEPS[side][1]
        _enter(state, options)


@rule
def _worth(state: Quest) -> float:
    return state.levels + state.progress + KILL_REWARD * state.kills


@routine
def step(state: Quest, options: RoguelikeOptions, outputs: Floats) -> float:
    player, before = state.bodies[0], _worth(state)
    state.clock, player[STUN] = state.clock + 1, max(F(0), player[STUN] - F(1))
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
    return _worth(state) - before


@rule
def run_for_it(state: Quest, options: RoguelikeOptions, outputs: Floats) -> None:
    """Take the shortest way to the exit, and never attack."""
    player = state.bodies[0]
    row, column = min(int(player[Y] / CELL), world.ROWS - 1), min(int(player[X] / CELL), world.COLUMNS - 1)
    for axis in X, Y:
        way = options.eastward[state.layout[state.row, state.column], row, column, axis] - player[axis]
        outputs[MOVE_X + axis], outputs[AIM_X + axis] = F(way > SPEED) - F(way < -SPEED), 0


@rule
def rush(state: Quest, options: RoguelikeOptions, outputs: Floats) -> None:
    """The same, but hit whatever is in reach."""
    run_for_it(state, options, outputs)
    index, distance = nearest(state.bodies)
    if distance <= REACH:
        outputs[AIM_X], outputs[AIM_Y] = bearing(state.bodies[0], state.bodies[index])
