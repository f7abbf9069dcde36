"""The roguelike on screen: the room, and beside it the map and the Director."""

import math

import numpy as np

from evolve.game import HALF, Box, Canvas, Colour, Floats, Point, Sight, X, Y, blend, colours, turned
from evolve_games._common.topdown import draw_bar, draw_room
from evolve_games.roguelike import director, enemies, rules, world
from evolve_games.roguelike.world import HEALTH, HEIGHT, MIDDLE, SIDE, STANCE, STUN, WIDTH, Quest, RoguelikeOptions

PANEL = 230
MARGIN = 16
MAP_TOP = 74
MAP_CELL = 18
SIZE = (WIDTH + PANEL, HEIGHT)
LEFT = WIDTH + MARGIN
RIGHT = WIDTH + PANEL - MARGIN
MOOD_COLOURS = (colours.GREEN, colours.SKY, colours.GREY, colours.YELLOW, colours.ORANGE, colours.RED)
STANCE_COLOURS = (blend(colours.PINK, colours.STEEL, 0.5), colours.RED, colours.ORANGE, colours.YELLOW)
MODIFIER_NAMES = ("enemy health", "enemy damage", "enemy speed", "enemy range", "your damage")
EXIT_ROOM = (MIDDLE, SIDE - 1)
SWING_SHOWN_TICKS = 5


def _draw_enemy(canvas: Canvas, enemy: list[float], player: list[float], tick: int) -> None:
    """Draw a spiked ball with an eye on the player. It spins while it attacks."""
    x, y, half = enemy[: HALF + 1]
    colour = blend(STANCE_COLOURS[int(enemy[STANCE])], colours.WHITE, enemy[STUN] / enemies.STUN_TICKS)
    spin = tick / 12 if enemy[STANCE] == enemies.ATTACK else 0
    spikes = []
    for corner in range(16):
        angle = math.tau * corner / 16 + spin
        radius = 1.3 - corner % 2 * 0.45  # every other corner is the tip of a spike
        spikes.append((math.cos(angle) * radius, math.sin(angle) * radius))
    canvas.polygon(turned(spikes, (x, y), (half, 0)), colour)
    gaze = math.atan2(player[Y] - y, player[X] - x)
    canvas.circle((x, y), 8, colours.WHITE)
    canvas.circle((x + 3 * math.cos(gaze), y + 3 * math.sin(gaze)), 4, colours.NIGHT)
    draw_bar(canvas, Box(x - 18, y - half - 15, 36, 5), enemy[HEALTH], colours.RED)


def _draw_map(canvas: Canvas, state: Quest) -> None:
    """Draw the world's rooms, with a dot for the player, and for enemies and items that were left behind."""
    for row, column in np.argwhere(state.layout != world.NO_ROOM).tolist():
        x = LEFT + column * MAP_CELL
        y = MAP_TOP + row * MAP_CELL
        visited = state.visited[row, column]
        seen = visited != world.UNSEEN
        shade = colours.STEEL if seen else colours.SLATE
        canvas.rect(x, y, MAP_CELL - 2, MAP_CELL - 2, colours.GREEN if (row, column) == EXIT_ROOM else shade)
        group = state.group[row, column]
        centre = (x + MAP_CELL / 2 - 1, y + MAP_CELL / 2 - 1)
        if (row, column) == (state.row, state.column):
            canvas.circle(centre, 5, colours.WHITE)
        elif seen and group != world.NO_GROUP and state.healths[group].any():
            canvas.circle(centre, 4, colours.RED)
        elif visited == world.HOLDS_ITEM:
            canvas.circle(centre, 4, colours.GREEN)


def _draw_director(canvas: Canvas, state: Quest, options: RoguelikeOptions, top: float) -> None:
    """Draw the Director's mood, the time until the next, and the factors that are in force."""
    mood = int(state.mood)
    colour = MOOD_COLOURS[state.mood]
    canvas.text("Director", (LEFT, top), 15, colours.GREY, "left")
    if not options.director:
        canvas.text("off", (RIGHT, top), 15, colours.GREY, "right")
        return
    canvas.text(f"{director.MOODS[mood]} x{director.TEMPERS[mood]}", (RIGHT, top), 16, colour, "right")
    mood_left = 1 - state.tick / director.MOOD_TICKS % 1
    draw_bar(canvas, Box(LEFT, top + 16, RIGHT - LEFT, 5), mood_left, colour)
    factors = state.modifiers.tolist()
    factors[world.ENEMY_SPEED] = director.speed_factor(state, options)
    factors[world.ENEMY_RANGE] = director.range_factor(state)
    for line, (name, factor) in enumerate(zip(MODIFIER_NAMES, factors, strict=True)):
        canvas.text(name, (LEFT, top + 46 + 26 * line), 15, colours.GREY, "left")
        canvas.text(f"x{factor:.2f}", (RIGHT, top + 46 + 26 * line), 15, colours.WHITE, "right")


def _draw_stairs(canvas: Canvas) -> None:
    for stair in range(4):
        shade = blend(colours.NIGHT, colours.GREEN, 0.25 * (stair + 1))
        canvas.rect(WIDTH - 64 + 16 * stair, HEIGHT / 2 - 1.5 * world.CELL, 14, 3 * world.CELL, shade)


def _draw_potion(canvas: Canvas, state: Quest) -> None:
    x, y = state.potion[:2].tolist()
    canvas.circle((x, y), 16 + 2 * math.sin(state.tick / 5), blend(colours.NIGHT, colours.GREEN, 0.6))
    canvas.rect(x - 9, y - 3, 18, 6, colours.WHITE)
    canvas.rect(x - 3, y - 9, 6, 18, colours.WHITE)


def _draw_panel(canvas: Canvas, state: Quest, options: RoguelikeOptions) -> None:
    canvas.rect(WIDTH, 0, PANEL, HEIGHT, colours.NIGHT)
    canvas.text(f"Level {state.levels + 1}", (LEFT, 24), 21, colours.WHITE, "left")
    seconds_left = max(0, options.level_seconds - state.clock // director.TICKS_A_SECOND)
    canvas.text(f"{seconds_left // 60}:{seconds_left % 60:02d}", (RIGHT, 24), 17, colours.GREY, "right")
    health = float(state.bodies[0, HEALTH]) / director.FULL_HEALTH
    draw_bar(canvas, Box(LEFT, 46, RIGHT - LEFT, 12), health, colours.GREEN)
    _draw_map(canvas, state)
    canvas.text(f"{state.kills} kills", (LEFT, 296), 15, colours.GREY, "left")
    canvas.text(f"{state.enemies_left} of {state.enemies} left", (RIGHT, 296), 15, colours.GREY, "right")
    _draw_director(canvas, state, options, 344)


def draw_scene(canvas: Canvas, state: Quest, options: RoguelikeOptions) -> None:
    row = int(state.row)
    column = int(state.column)
    room = options.rooms[state.layout[row, column], world.doors(state, row, column)]
    draw_room(canvas, room, world.CELL, MOOD_COLOURS[state.mood])
    if (row, column) == EXIT_ROOM:
        _draw_stairs(canvas)
    if state.potion[HALF]:
        _draw_potion(canvas, state)
    player, *others = state.bodies.tolist()
    for enemy in others:
        if enemy[HALF]:
            _draw_enemy(canvas, enemy, player, int(state.tick))
    _draw_panel(canvas, state, options)


def _crescent() -> list[Point]:
    """Return the outline of a swing that is aimed along x."""
    half_arc = math.acos(rules.ARC_COSINE)
    reach = rules.REACH + 2 * rules.PLAYER_HALF
    angles = [half_arc * part / 6 for part in range(-6, 7)]
    rim = [(math.cos(angle), math.sin(angle)) for angle in angles]
    outer = [(x * reach, y * reach) for x, y in rim]
    inner = [(x * reach - 2 - 45 * (x - rules.ARC_COSINE), y * reach) for x, y in reversed(rim)]
    return outer + inner


def draw_player(canvas: Canvas, state: Quest, options: RoguelikeOptions, colour: Colour, lead: Quest) -> None:
    """Draw the player with their sword and health. A ghost is a dot, which shows only in the lead's room."""
    player = state.bodies[0].tolist()
    centre = player[X], player[Y]
    if state is not lead:
        if (state.levels, state.row, state.column) == (lead.levels, lead.row, lead.column):
            canvas.circle(centre, 7, colour)
        return
    aim = float(state.aim_x), float(state.aim_y)
    since_swing = rules.SWING_TICKS - state.swing
    if since_swing < SWING_SHOWN_TICKS:
        fading = blend(colours.WHITE, colours.STEEL, since_swing / SWING_SHOWN_TICKS)
        canvas.polygon(turned(_crescent(), centre, aim), fading)
    canvas.polygon(turned([(8, 5), (30, 0), (8, -5)], centre, aim), colours.GREY)
    flashing = player[STUN] % 4 > 1
    canvas.circle(centre, 15, colours.RED if flashing else colour)
    canvas.circle(centre, 11, colours.BLUE)
    draw_bar(canvas, Box(player[X] - 18, player[Y] - 28, 36, 5), player[HEALTH] / director.FULL_HEALTH, colours.GREEN)


def vision(state: Quest, options: RoguelikeOptions, inputs: Floats) -> list[Sight]:
    """Return the rays. Each ends at the nearer of a wall and an enemy, and at the room's edge if it sees neither."""
    start = state.bodies[0, :2]
    wall_rays = inputs[: rules.RAYS]
    enemy_rays = inputs[rules.ENEMY_RAYS : rules.ENEMY_RAYS + rules.RAYS]
    nearness = np.maximum(wall_rays, enemy_rays)
    ends = np.clip(start + rules.FAN * (1 - nearness[:, None]) * rules.SIGHT, 0, (WIDTH, HEIGHT))
    return [Sight(tuple(start), tuple(end), near) for end, near in zip(ends.tolist(), nearness.tolist(), strict=True)]
