"""The roguelike on screen: the room, and beside it the map and the Director."""

import math

import numpy as np

from evolve.game import HALF, Box, Canvas, Colour, Floats, Sight, X, Y, blend, colours, turned
from evolve_games._common.topdown import draw_bar, draw_room
from evolve_games.roguelike import director, enemies, rules, world
from evolve_games.roguelike.world import HEALTH, HEIGHT, MIDDLE, SIDE, STANCE, STUN, WIDTH, Quest, RoguelikeOptions

PANEL, MARGIN, MAP_TOP, MAP_CELL = 230, 16, 74, 18
SIZE = (WIDTH + PANEL, HEIGHT)
LEFT, RIGHT = WIDTH + MARGIN, WIDTH + PANEL - MARGIN
MOOD_COLOURS = (colours.GREEN, colours.SKY, colours.GREY, colours.YELLOW, colours.ORANGE, colours.RED)
STANCE_COLOURS = (blend(colours.PINK, colours.STEEL, 0.5), colours.RED, colours.ORANGE, colours.YELLOW)
MODIFIER_NAMES = ("enemy health", "enemy damage", "enemy speed", "enemy range", "your damage")


def _draw_enemy(canvas: Canvas, enemy: list[float], player: list[float], tick: int) -> None:
    x, y, half = enemy[: HALF + 1]
    colour = blend(STANCE_COLOURS[int(enemy[STANCE])], colours.WHITE, enemy[STUN] / enemies.STUN_TICKS)
    turns = (math.tau * corner / 16 + tick / 12 * (enemy[STANCE] == enemies.ATTACK) for corner in range(16))
    spikes = [
        (math.cos(turn) * (1.3 - n % 2 * 0.45), math.sin(turn) * (1.3 - n % 2 * 0.45)) for n, turn in enumerate(turns)
    ]
    canvas.polygon(turned(spikes, (x, y), (half, 0)), colour)
    gaze = math.atan2(player[Y] - y, player[X] - x)
    canvas.circle((x, y), 8, colours.WHITE)
    canvas.circle((x + 3 * math.cos(gaze), y + 3 * math.sin(gaze)), 4, colours.NIGHT)
    draw_bar(canvas, Box(x - 18, y - half - 15, 36, 5), enemy[HEALTH], colours.RED)


def _draw_map(canvas: Canvas, state: Quest) -> None:
    for row, column in np.argwhere(state.layout != world.NO_ROOM).tolist():
        x, y, seen = LEFT + column * MAP_CELL, MAP_TOP + row * MAP_CELL, state.visited[row, column]
        shade = colours.GREEN if (row, column) == (MIDDLE, SIDE - 1) else colours.STEEL if seen else colours.SLATE
        canvas.rect(x, y, MAP_CELL - 2, MAP_CELL - 2, shade)
        group, centre = state.group[row, column], (x + MAP_CELL / 2 - 1, y + MAP_CELL / 2 - 1)
        if (row, column) == (state.row, state.column):
            canvas.circle(centre, 5, colours.WHITE)
        elif seen and group != world.NO_GROUP and state.healths[group].any():
            canvas.circle(centre, 4, colours.RED)
        elif seen == world.HOLDS_ITEM:
            canvas.circle(centre, 4, colours.GREEN)


def _draw_director(canvas: Canvas, state: Quest, options: RoguelikeOptions, top: float) -> None:
    mood, colour = int(state.mood), MOOD_COLOURS[state.mood]
    canvas.text("Director", (LEFT, top), 15, colours.GREY, "left")
    if not options.director:
        canvas.text("off", (RIGHT, top), 15, colours.GREY, "right")
        return
    canvas.text(f"{director.MOODS[mood]} x{director.TEMPERS[mood]}", (RIGHT, top), 16, colour, "right")
    draw_bar(canvas, Box(LEFT, top + 16, RIGHT - LEFT, 5), 1 - state.tick / director.MOOD_TICKS % 1, colour)
    factors = state.modifiers.tolist()
    factors[world.ENEMY_SPEED] = director.speed_factor(state, options)
    factors[world.ENEMY_RANGE] = director.range_factor(state)
    for line, (name, factor) in enumerate(zip(MODIFIER_NAMES, factors, strict=True)):
        canvas.text(name, (LEFT, top + 46 + 26 * line), 15, colours.GREY, "left")
        canvas.text(f"x{factor:.2f}", (RIGHT, top + 46 + 26 * line), 15, colours.WHITE, "right")


def draw_scene(canvas: Canvas, state: Quest, options: RoguelikeOptions) -> None:
    row, column, (player, *others) = int(state.row), int(state.column), state.bodies.tolist()
    room = options.rooms[state.layout[row, column], world.doors(state, row, column)]
    draw_room(canvas, room, world.CELL, MOOD_COLOURS[state.mood])
    for stair in range(4 if (row, column) == (MIDDLE, SIDE - 1) else 0):
        shade = blend(colours.NIGHT, colours.GREEN, 0.25 * (stair + 1))
        canvas.rect(WIDTH - 64 + 16 * stair, HEIGHT / 2 - 1.5 * world.CELL, 14, 3 * world.CELL, shade)
    if state.potion[HALF]:
        x, y = state.potion[:2].tolist()
        canvas.circle((x, y), 16 + 2 * math.sin(state.tick / 5), blend(colours.NIGHT, colours.GREEN, 0.6))
        canvas.rect(x - 9, y - 3, 18, 6, colours.WHITE)
        canvas.rect(x - 3, y - 9, 6, 18, colours.WHITE)
    for enemy in others:
        if enemy[HALF]:
            _draw_enemy(canvas, enemy, player, int(state.tick))
    canvas.rect(WIDTH, 0, PANEL, HEIGHT, colours.NIGHT)
    left = max(0, options.level_seconds - state.clock // director.TICKS_A_SECOND)
    canvas.text(f"Level {state.levels + 1}", (LEFT, 24), 21, colours.WHITE, "left")
    canvas.text(f"{left // 60}:{left % 60:02d}", (RIGHT, 24), 17, colours.GREY, "right")
    draw_bar(canvas, Box(LEFT, 46, RIGHT - LEFT, 12), player[HEALTH] / director.FULL_HEALTH, colours.GREEN)
    _draw_map(canvas, state)
    canvas.text(f"{state.kills} kills", (LEFT, 296), 15, colours.GREY, "left")
    canvas.text(f"{state.enemies_left} of {state.enemies} left", (RIGHT, 296), 15, colours.GREY, "right")
    _draw_director(canvas, state, options, 344)


def draw_player(canvas: Canvas, state: Quest, options: RoguelikeOptions, colour: Colour, lead: Quest) -> None:
    """A ghost shows only while it is in the lead's room."""
    player, aim = state.bodies[0].tolist(), (float(state.aim_x), float(state.aim_y))
    centre = player[X], player[Y]
    if state is not lead:
        if (state.levels, state.row, state.column) == (lead.levels, lead.row, lead.column):
            canvas.circle(centre, 7, colour)
        return
    if (age := rules.SWING_TICKS - state.swing) < 5:
        half_arc, reach = math.acos(rules.ARC_COSINE), rules.REACH + 2 * rules.PLAYER_HALF
        rim = [(math.cos(half_arc * n / 6), math.sin(half_arc * n / 6)) for n in range(-6, 7)]
        crescent = [(x * reach, y * reach) for x, y in rim] + [
            (x * reach - 2 - 45 * (x - rules.ARC_COSINE), y * reach) for x, y in rim[::-1]
        ]
        canvas.polygon(turned(crescent, centre, aim), blend(colours.WHITE, colours.STEEL, age / 5))
    canvas.polygon(turned([(8, 5), (30, 0), (8, -5)], centre, aim), colours.GREY)
    canvas.circle(centre, 15, colours.RED if player[STUN] % 4 > 1 else colour)
    canvas.circle(centre, 11, colours.BLUE)
    draw_bar(canvas, Box(player[X] - 18, player[Y] - 28, 36, 5), player[HEALTH] / director.FULL_HEALTH, colours.GREEN)


def vision(state: Quest, options: RoguelikeOptions, inputs: Floats) -> list[Sight]:
    """Each ray ends at the nearer of a wall and an enemy, and at the room's edge if it sees neither."""
    start, seen = state.bodies[0, :2], inputs[: 2 * rules.RAYS].reshape(2, -1).max(axis=0)
    ends = np.clip(start + rules.FAN * (1 - seen[:, None]) * rules.SIGHT, 0, (WIDTH, HEIGHT))
    return [Sight(tuple(start), tuple(end), near) for end, near in zip(ends.tolist(), seen.tolist(), strict=True)]
