"""The co-op adventure on screen."""

import math

import numpy as np

from evolve.game import Box, Canvas, Colour, Floats, Point, Sight, blend, colours
from evolve_games.coop import areas, rules, world
from evolve_games.coop.monsters import BOMB, FLAME, WARNING
from evolve_games.coop.world import AWAKE, DX, DY, FUSE, HEALTH, KIND, MISSILE, ORB, OUT, WAIT, Coop, CoopOptions, X, Y

SIZE, BANNER = (920, 570), 50
ELEMENTS = (colours.RED, colours.SKY)
GROUND, TIMBER = blend(colours.NIGHT, colours.SLATE, 0.55), blend(colours.NIGHT, colours.ORANGE, 0.45)
MONSTER_COLOURS = (TIMBER, colours.WHITE, *(blend(element, colours.GREY, 0.5) for element in ELEMENTS), colours.PINK)


class Grid:
    """Draws in cells: the point (x, y) is the middle of that cell."""

    def __init__(self, state: Coop, options: CoopOptions) -> None:
        self.rows, self.columns = options.sizes[state.area].tolist()
        self.side = min(SIZE[0] / self.columns, (SIZE[1] - BANNER) / self.rows)
        self._left = (SIZE[0] - self.side * self.columns) / 2

    def at(self, x: float, y: float) -> Point:
        return self._left + (x - 0.5) * self.side, BANNER + (y - 0.5) * self.side

    def box(self, x: float, y: float, width: float = 1, height: float | None = None) -> Box:
        height = height or width
        return Box(*self.at(x - width / 2, y - height / 2), width * self.side, height * self.side)

    def shape(self, x: float, y: float, corners: list[Point]) -> list[Point]:
        return [self.at(x + dx, y + dy) for dx, dy in corners]


def _draw_cell(canvas: Canvas, grid: Grid, state: Coop, kind: int, x: int, y: int) -> None:
    side = grid.side
    if kind == areas.WALL:
        canvas.rect(*grid.box(x, y, 0.96), colours.STEEL)
    elif kind == areas.ROCK:
        canvas.polygon(
            grid.shape(x, y, [(-0.4, 0.3), (-0.3, -0.2), (0.05, -0.38), (0.38, -0.1), (0.4, 0.3)]), colours.GREY
        )
    elif kind == areas.OBSTACLE:
        canvas.rect(*grid.box(x, y, 0.78), TIMBER, side / 10)
    elif kind in (areas.FIRE_WALL, areas.WATER_WALL):
        element = kind - areas.FIRE_WALL
        canvas.rect(
            *grid.box(x, y, 0.16 if world.walls_open(state, element) else 0.88), blend(GROUND, ELEMENTS[element], 0.55)
        )
    elif kind == areas.DOOR:
        canvas.rect(*grid.box(x, y, 0.9), colours.YELLOW if world.door_open(state) else TIMBER, side / 3)
    elif kind == areas.GRASS:
        blades = [(-0.3, 0.3), (-0.3, -0.15), (-0.12, 0.15), (0, -0.3), (0.12, 0.15), (0.3, -0.15), (0.3, 0.3)]
        canvas.polygon(grid.shape(x, y, blades), blend(GROUND, colours.GREEN, 0.6))
    else:
        element = kind - areas.FIRE_PLATE
        canvas.rect(*grid.box(x, y, 0.8), ELEMENTS[element], side / 8)
        canvas.rect(*grid.box(x, y, 0.3 if world.walls_open(state, element) else 0.6), GROUND)


def _draw_monster(canvas: Canvas, grid: Grid, monster: list[int]) -> None:
    x, y, kind = monster[X], monster[Y], monster[KIND]
    colour, size = MONSTER_COLOURS[kind - areas.LOG], 1.25 if kind == areas.LORD else 0.72
    if kind in (areas.LOG, areas.SKELETON):
        canvas.rect(*grid.box(x, y, size), colour, grid.side * (0.12 if kind == areas.LOG else 0.28))
    else:  # ears, or horns
        head = [(-0.5, -0.55), (-0.2, -0.25), (0.2, -0.25), (0.5, -0.55), (0.45, 0.15), (0, 0.5), (-0.45, 0.15)]
        canvas.polygon(grid.shape(x, y, [(dx * size, dy * size) for dx, dy in head]), colour)
    for eye in -0.2, 0.2:
        canvas.rect(*grid.box(x + eye * size, y, 0.17 * size, (0.2 if monster[AWAKE] else 0.05) * size), colours.NIGHT)
    if kind == areas.LORD:
        left, top, width, height = grid.box(x, y - 0.95, 2.4, 0.16)
        canvas.rect(left, top, width, height, colours.STEEL)
        canvas.rect(left, top, width * monster[HEALTH] / world.MONSTER_HEALTH[-1], height, colours.PINK)


def _draw_shot(canvas: Canvas, grid: Grid, shot: list[int]) -> None:
    x, y = shot[X], shot[Y]
    if shot[MISSILE] == BOMB:
        canvas.rect(
            *grid.box(x, y, 0.9), blend(GROUND, colours.YELLOW, 0.75 - 0.6 * shot[FUSE] / WARNING), grid.side / 5
        )
        canvas.circle(grid.at(x, y), grid.side / 5, colours.NIGHT)
        return
    colour = colours.ORANGE if shot[MISSILE] == FLAME else colours.GREEN
    for behind in 2, 1, 0:
        at = grid.at(x - 0.2 * behind * shot[DX], y - 0.2 * behind * shot[DY])
        canvas.circle(at, grid.side * (0.26 - 0.06 * behind), blend(colour, GROUND, behind / 3))


def draw_scene(canvas: Canvas, state: Coop, options: CoopOptions) -> None:
    grid, name = Grid(state, options), options.areas[state.area]
    canvas.rect(*grid.at(0.5, 0.5), grid.columns * grid.side, grid.rows * grid.side, GROUND)
    cells, prizes = (table[1 : grid.rows + 1, 1 : grid.columns + 1] for table in (state.cells, state.prizes))
    for y, x in np.argwhere(prizes).tolist():
        canvas.circle(
            grid.at(x + 1, y + 1), grid.side / 14, blend(GROUND, (*ELEMENTS, colours.WHITE)[prizes[y, x] - 1], 0.5)
        )
    for y, x in np.argwhere(cells != areas.FLOOR).tolist():
        _draw_cell(canvas, grid, state, int(cells[y, x]), x + 1, y + 1)
    for seat, element in enumerate(ELEMENTS):
        if not world.has_orb(state, seat):
            for radius, share in (0.42, 0.3), (0.26, 1):
                canvas.circle(grid.at(*state.landmarks[seat, ORB]), radius * grid.side, blend(GROUND, element, share))
        for heart in range(world.PLAYER_HEALTH):
            x = 24 + 24 * heart if seat == 0 else SIZE[0] - 24 - 24 * heart
            canvas.circle((x, BANNER / 2), 9, element if heart < state.players[seat, HEALTH] else colours.SLATE)
    for shot in state.shots[: state.shot_count].tolist():
        _draw_shot(canvas, grid, shot)
    for monster in state.monsters[: state.monster_count].tolist():
        _draw_monster(canvas, grid, monster)
    title = (
        name.replace("-", " ").title().replace("way", "Way") if name in areas.OUR_AREAS else f"Area {state.area + 1}"
    )
    canvas.text(title, (SIZE[0] / 2, BANNER / 2), 22, colours.GREY)


def draw_players(canvas: Canvas, state: Coop, options: CoopOptions, colour: Colour, lead: Coop) -> None:
    """A ghost shows only while it is in the same area as the lead, mirrored the same way."""
    if state.area != lead.area or state.landmarks[0, world.EXIT, X] != lead.landmarks[0, world.EXIT, X]:
        return
    grid = Grid(state, options)
    for seat, player in enumerate(state.players.tolist()):
        x, y = player[X] + 0.12 * (2 * seat - 1), player[Y]
        if player[OUT]:
            continue
        if state is not lead:
            canvas.circle(
                grid.at(x + 0.25 * math.cos(colour[0]), y + 0.25 * math.sin(colour[0])), grid.side / 9, colour
            )
            continue
        if player[WAIT] == rules.SWING_TICKS:
            canvas.circle(grid.at(x, y), grid.side * 0.95, ELEMENTS[seat], outline=3)
        canvas.circle(grid.at(x, y), grid.side * 0.38, colour)
        canvas.circle(grid.at(x, y), grid.side * 0.31, ELEMENTS[seat])
        for eye in -0.11, 0.11:
            canvas.circle(grid.at(x + eye, y - 0.05), grid.side / 18, colours.NIGHT)


def vision(state: Coop, options: CoopOptions, inputs: Floats) -> list[Sight]:
    """A ray for each bearing that is shown, and a stub towards each neighbour that is blocked or in danger."""
    grid, (x, y) = Grid(state, options), state.players[state.seat, :2].tolist()
    bearings = inputs[: rules.BLOCKED].reshape(-1, 2).tolist()
    ends = [
        (2.5 * dx, 2.5 * dy, 0.9 * (thing == rules.TO_MONSTER)) for thing, (dx, dy) in enumerate(bearings) if dx or dy
    ]
    for first, nearness in (rules.BLOCKED, 0.5), (rules.DANGER, 1):
        ends += [(0.8 * dx, 0.8 * dy, nearness) for way, (dx, dy) in enumerate(rules.MOVES) if inputs[first + way]]
    return [Sight(grid.at(x, y), grid.at(x + dx, y + dy), nearness) for dx, dy, nearness in ends]


def boxes(state: Coop, options: CoopOptions) -> list[Box]:
    grid = Grid(state, options)
    return [grid.box(body[X], body[Y]) for body in [*state.players, *state.monsters[: state.monster_count]]]
