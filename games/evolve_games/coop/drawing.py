"""The co-op adventure on screen."""

import math

import numpy as np

from evolve.game import Box, Canvas, Colour, Floats, Point, Sight, blend, colours
from evolve_games.coop import areas, rules, world
from evolve_games.coop.monsters import BOMB, FLAME, WARNING
from evolve_games.coop.world import AWAKE, DX, DY, FUSE, HEALTH, KIND, MISSILE, ORB, OUT, WAIT, Coop, CoopOptions, X, Y

SIZE = (920, 570)
BANNER = 50
ELEMENTS = (colours.RED, colours.SKY)
GROUND = blend(colours.NIGHT, colours.SLATE, 0.55)
TIMBER = blend(colours.NIGHT, colours.ORANGE, 0.45)
MONSTER_COLOURS = (TIMBER, colours.WHITE, *(blend(element, colours.GREY, 0.5) for element in ELEMENTS), colours.PINK)
PRIZE_COLOURS = (*ELEMENTS, colours.WHITE)  # for Fire, for Water, and for both

# Outlines, in cells from the middle.
ROCK = [(-0.4, 0.3), (-0.3, -0.2), (0.05, -0.38), (0.38, -0.1), (0.4, 0.3)]
GRASS = [(-0.3, 0.3), (-0.3, -0.15), (-0.12, 0.15), (0, -0.3), (0.12, 0.15), (0.3, -0.15), (0.3, 0.3)]
HORNED_HEAD = [(-0.5, -0.55), (-0.2, -0.25), (0.2, -0.25), (0.5, -0.55), (0.45, 0.15), (0, 0.5), (-0.45, 0.15)]


class Grid:
    """Turns places in cells into points on screen. The place (x, y) is the middle of that cell."""

    def __init__(self, state: Coop, options: CoopOptions) -> None:
        self.rows, self.columns = options.sizes[state.area].tolist()
        self.side = min(SIZE[0] / self.columns, (SIZE[1] - BANNER) / self.rows)
        self._left = (SIZE[0] - self.side * self.columns) / 2

    def at(self, x: float, y: float) -> Point:
        return self._left + (x - 0.5) * self.side, BANNER + (y - 0.5) * self.side

    def box(self, x: float, y: float, width: float = 1, height: float | None = None) -> Box:
        """Return a box that is centred on a place. With no height, it is a square."""
        height = height or width
        return Box(*self.at(x - width / 2, y - height / 2), width * self.side, height * self.side)

    def shape(self, x: float, y: float, corners: list[Point]) -> list[Point]:
        """Return the points of an outline that is centred on a place."""
        return [self.at(x + dx, y + dy) for dx, dy in corners]


def _draw_cell(canvas: Canvas, grid: Grid, state: Coop, kind: int, x: int, y: int) -> None:
    if kind == areas.WALL:
        canvas.rect(*grid.box(x, y, 0.96), colours.STEEL)
    elif kind == areas.ROCK:
        canvas.polygon(grid.shape(x, y, ROCK), colours.GREY)
    elif kind == areas.OBSTACLE:
        canvas.rect(*grid.box(x, y, 0.78), TIMBER, grid.side / 10)
    elif kind in (areas.FIRE_WALL, areas.WATER_WALL):
        element = kind - areas.FIRE_WALL
        size = 0.16 if world.walls_open(state, element) else 0.88
        canvas.rect(*grid.box(x, y, size), blend(GROUND, ELEMENTS[element], 0.55))
    elif kind == areas.DOOR:
        canvas.rect(*grid.box(x, y, 0.9), colours.YELLOW if world.door_open(state) else TIMBER, grid.side / 3)
    elif kind == areas.GRASS:
        canvas.polygon(grid.shape(x, y, GRASS), blend(GROUND, colours.GREEN, 0.6))
    else:  # a plate
        element = kind - areas.FIRE_PLATE
        hole = 0.3 if world.walls_open(state, element) else 0.6
        canvas.rect(*grid.box(x, y, 0.8), ELEMENTS[element], grid.side / 8)
        canvas.rect(*grid.box(x, y, hole), GROUND)


def _draw_monster(canvas: Canvas, grid: Grid, monster: list[int]) -> None:
    x = monster[X]
    y = monster[Y]
    kind = monster[KIND]
    colour = MONSTER_COLOURS[kind - areas.LOG]
    size = 1.25 if kind == areas.LORD else 0.72
    if kind in (areas.LOG, areas.SKELETON):
        rounding = 0.12 if kind == areas.LOG else 0.28
        canvas.rect(*grid.box(x, y, size), colour, grid.side * rounding)
    else:
        canvas.polygon(grid.shape(x, y, [(dx * size, dy * size) for dx, dy in HORNED_HEAD]), colour)
    eye_height = 0.2 if monster[AWAKE] else 0.05
    for eye in -0.2, 0.2:
        canvas.rect(*grid.box(x + eye * size, y, 0.17 * size, eye_height * size), colours.NIGHT)
    if kind == areas.LORD:
        left, top, width, height = grid.box(x, y - 0.95, 2.4, 0.16)
        canvas.rect(left, top, width, height, colours.STEEL)
        canvas.rect(left, top, width * monster[HEALTH] / world.MONSTER_HEALTH[-1], height, colours.PINK)


def _draw_shot(canvas: Canvas, grid: Grid, shot: list[int]) -> None:
    x = shot[X]
    y = shot[Y]
    if shot[MISSILE] == BOMB:
        glow = 0.75 - 0.6 * shot[FUSE] / WARNING
        canvas.rect(*grid.box(x, y, 0.9), blend(GROUND, colours.YELLOW, glow), grid.side / 5)
        canvas.circle(grid.at(x, y), grid.side / 5, colours.NIGHT)
        return
    colour = colours.ORANGE if shot[MISSILE] == FLAME else colours.GREEN
    for behind in 2, 1, 0:
        at = grid.at(x - 0.2 * behind * shot[DX], y - 0.2 * behind * shot[DY])
        canvas.circle(at, grid.side * (0.26 - 0.06 * behind), blend(colour, GROUND, behind / 3))


def _draw_ground(canvas: Canvas, grid: Grid, state: Coop) -> None:
    """Draw the floor, the prizes on it, and every other kind of cell."""
    canvas.rect(*grid.at(0.5, 0.5), grid.columns * grid.side, grid.rows * grid.side, GROUND)
    inside = np.s_[1 : grid.rows + 1, 1 : grid.columns + 1]
    prizes = state.prizes[inside]
    for y, x in np.argwhere(prizes).tolist():
        colour = PRIZE_COLOURS[prizes[y, x] - 1]
        canvas.circle(grid.at(x + 1, y + 1), grid.side / 14, blend(GROUND, colour, 0.5))
    cells = state.cells[inside]
    for y, x in np.argwhere(cells != areas.FLOOR).tolist():
        _draw_cell(canvas, grid, state, int(cells[y, x]), x + 1, y + 1)


def _draw_orb(canvas: Canvas, grid: Grid, state: Coop, seat: int) -> None:
    centre = grid.at(*state.landmarks[seat, ORB])
    canvas.circle(centre, 0.42 * grid.side, blend(GROUND, ELEMENTS[seat], 0.3))
    canvas.circle(centre, 0.26 * grid.side, ELEMENTS[seat])


def _draw_health(canvas: Canvas, state: Coop, seat: int) -> None:
    for heart in range(world.PLAYER_HEALTH):
        from_edge = 24 + 24 * heart
        x = from_edge if seat == world.FIRE else SIZE[0] - from_edge
        colour = ELEMENTS[seat] if heart < state.players[seat, HEALTH] else colours.SLATE
        canvas.circle((x, BANNER / 2), 9, colour)


def _title(state: Coop, options: CoopOptions) -> str:
    name = options.areas[state.area]
    if name in areas.OUR_AREAS:
        return name.replace("-", " ").title().replace("Orbway", "OrbWay")
    return f"Area {state.area + 1}"


def draw_scene(canvas: Canvas, state: Coop, options: CoopOptions) -> None:
    grid = Grid(state, options)
    _draw_ground(canvas, grid, state)
    for seat in range(world.SEATS):
        if not world.has_orb(state, seat):
            _draw_orb(canvas, grid, state, seat)
        _draw_health(canvas, state, seat)
    for shot in state.shots[: state.shot_count].tolist():
        _draw_shot(canvas, grid, shot)
    for monster in state.monsters[: state.monster_count].tolist():
        _draw_monster(canvas, grid, monster)
    canvas.text(_title(state, options), (SIZE[0] / 2, BANNER / 2), 22, colours.GREY)


def draw_players(canvas: Canvas, state: Coop, options: CoopOptions, colour: Colour, lead: Coop) -> None:
    """Draw Fire and Water. A ghost shows only while it is in the same area as the lead, mirrored the same way."""
    if state.area != lead.area or state.landmarks[0, world.EXIT, X] != lead.landmarks[0, world.EXIT, X]:
        return
    grid = Grid(state, options)
    for seat, player in enumerate(state.players.tolist()):
        if player[OUT]:
            continue
        x = player[X] + (-0.12 if seat == world.FIRE else 0.12)  # so that both show when they share a cell
        y = player[Y]
        if state is not lead:
            angle = colour[0]  # spreads out the ghosts that share a cell
            canvas.circle(grid.at(x + 0.25 * math.cos(angle), y + 0.25 * math.sin(angle)), grid.side / 9, colour)
            continue
        if player[WAIT] == rules.SWING_TICKS:
            canvas.circle(grid.at(x, y), grid.side * 0.95, ELEMENTS[seat], outline=3)
        canvas.circle(grid.at(x, y), grid.side * 0.38, colour)
        canvas.circle(grid.at(x, y), grid.side * 0.31, ELEMENTS[seat])
        for eye in -0.11, 0.11:
            canvas.circle(grid.at(x + eye, y - 0.05), grid.side / 18, colours.NIGHT)


def vision(state: Coop, options: CoopOptions, inputs: Floats) -> list[Sight]:
    """Return a ray for each bearing that is shown, and a stub towards each neighbour that is blocked or in danger."""
    grid = Grid(state, options)
    x, y = state.players[state.seat, :2].tolist()
    start = grid.at(x, y)
    sights = []
    bearings = inputs[: rules.BLOCKED].reshape(-1, 2).tolist()
    for thing, (dx, dy) in enumerate(bearings):
        if dx or dy:
            nearness = 0.9 if thing == rules.TO_MONSTER else 0.0
            sights.append(Sight(start, grid.at(x + 2.5 * dx, y + 2.5 * dy), nearness))
    for first_input, nearness in (rules.BLOCKED, 0.5), (rules.DANGER, 1):
        for way, (dx, dy) in enumerate(rules.MOVES):
            if inputs[first_input + way]:
                sights.append(Sight(start, grid.at(x + 0.8 * dx, y + 0.8 * dy), nearness))
    return sights


def boxes(state: Coop, options: CoopOptions) -> list[Box]:
    grid = Grid(state, options)
    return [grid.box(body[X], body[Y]) for body in [*state.players, *state.monsters[: state.monster_count]]]
