"""The mouse game on screen. Creatures are drawn facing along x, in units of half their size."""

import math

from evolve.game import HALF, Box, Canvas, Colour, Floats, Point, Sight, X, Y, blend, colours, turned
from evolve_games._common.topdown import body_boxes, draw_bar, draw_room
from evolve_games.mouse import habits, mice, rules, world
from evolve_games.mouse.world import FACE_X, FACE_Y, HEALTH, HEIGHT, HURT, KIND, STRIKE, WIDTH, Fight, MouseOptions

PANEL = 400
SIZE = (WIDTH + PANEL, HEIGHT)
TINTS = (colours.ORANGE, colours.PINK, colours.GREEN, colours.SKY)
COATS = (colours.WHITE, colours.GREY, colours.PINK, colours.GREEN)
DEEDS = ("attack", "approach", "flee", "wander")
WORDS = {
    world.ENTERED: "Room {number}",
    world.KILLED: "The {name} is dead",
    world.LEVELLED: "Level {number}: they return",
    world.LOCKED: "Clear the room first",
    world.UNLOCKED: "The door opens",
    world.ATE: "Cheese!",
    world.DIED: "The mouse falls",
}


class Sketch:
    """Draws in a creature's own frame."""

    def __init__(self, canvas: Canvas, body: list[float], tick: int) -> None:
        self.canvas, self.body, self.sway = canvas, body, math.sin(tick * 0.7 + body[X] / 40)
        self.coat = blend(COATS[int(body[KIND])], colours.RED, body[HURT] / rules.HURT_TICKS)

    def at(self, *shape: Point) -> list[Point]:
        body = self.body
        return turned(shape, (body[X], body[Y]), (body[FACE_X] * body[HALF], body[FACE_Y] * body[HALF]))

    def pair(self, x: float, y: float, radius: float, colour: Colour) -> None:
        """A disc, and its mirror image."""
        for centre in self.at((x, y), (x, -y)):
            self.canvas.circle(centre, radius * self.body[HALF], colour)

    def outline(self, colour: Colour, *half: Point) -> None:
        self.canvas.polygon(self.at(*half, *((x, -y) for x, y in reversed(half))), colour)

    def mouse(self) -> None:
        tail = [(-0.8 - 0.2 * n, 0.07 * n * math.sin(self.sway + n)) for n in range(5)]
        self.canvas.line(self.at(*tail), colours.PINK, 6)
        self.pair(-0.25, 0, 0.68, blend(self.coat, colours.GREY, 0.35))
        self.outline(self.coat, (1, 0.06), (0.45, 0.42), (0.1, 0.4), (-0.05, 0.15))
        self.pair(0.15, 0.52, 0.32, self.coat)
        self.pair(0.15, 0.54, 0.2, colours.PINK)
        self.pair(0.6, 0.17, 0.07, colours.NIGHT)
        self.pair(1, 0, 0.1, colours.PINK)

    def mimic(self) -> None:
        self.outline(blend(self.coat, colours.STEEL, 0.5), (0.95, 0.45), (0.55, 0.95), (-0.5, 0.98), (-0.98, 0.4))
        self.outline(self.coat, (0.5, 0.3), (0.25, 0.7), (-0.45, 0.72), (-0.75, 0.25))
        self.outline(colours.NIGHT, (0.95, 0.4), (0.55 if self.body[STRIKE] else 0.8, 0.3))
        self.pair(0.2, 0.35, 0.14, colours.YELLOW)
        self.pair(0.24, 0.35, 0.06, colours.NIGHT)

    def spider(self) -> None:
        for leg in range(4):
            for side in -1, 1:
                x = 0.85 - 0.55 * leg + 0.12 * self.sway * side * (-1) ** leg
                self.canvas.line(self.at((0.1, 0), (0.7 * x, 0.75 * side), (1.1 * x, 1.05 * side)), self.coat, 5)
        self.pair(-0.35, 0, 0.55, blend(self.coat, colours.NIGHT, 0.35))
        self.outline(colours.YELLOW, (-0.1, 0), (-0.35, 0.16), (-0.65, 0))
        self.pair(0.38, 0, 0.36, self.coat)
        self.pair(0.55, 0.13, 0.08, colours.NIGHT)

    def lizard(self) -> None:
        for x, phase in (0.3, 1), (-0.35, -1):
            for side in -1, 1:
                foot = x + 0.15 * self.sway * phase * side
                self.canvas.line(self.at((x, 0), (x - 0.1, 0.55 * side), (foot + 0.1, 0.8 * side)), self.coat, 12)
        self.canvas.polygon(self.at((-0.5, 0.24), (-1.35, 0.3 * self.sway), (-0.5, -0.24)), self.coat)
        self.outline(self.coat, (1, 0.1), (0.7, 0.3), (0.45, 0.2), (0.1, 0.4), (-0.3, 0.38), (-0.6, 0.2))
        for spot in range(4):
            self.pair(0.25 - 0.24 * spot, 0, 0.07, colours.YELLOW)
        self.pair(0.72, 0.18, 0.06, colours.NIGHT)


def _draw_creature(canvas: Canvas, state: Fight, index: int) -> None:
    body = state.bodies[index].tolist()
    kind = int(body[KIND])
    if body[STRIKE]:
        x, y = rules.attack_box(state.bodies[index])
        flash = blend(colours.NIGHT, colours.RED if index else colours.YELLOW, 0.3 + body[STRIKE] / 4)
        for claw in -1, 0, 1:
            scratch = turned([(-20, 16 * claw), (25, 20 * claw)], (x, y), (body[FACE_X], body[FACE_Y]))
            canvas.line(scratch, flash, 7)
    (Sketch.mouse, Sketch.mimic, Sketch.spider, Sketch.lizard)[kind](Sketch(canvas, body, int(state.tick)))
    if index:
        bar = Box(body[X] - 45, body[Y] - body[HALF] - 24, 90, 10)
        draw_bar(canvas, bar, body[HEALTH] / world.TRAITS[kind, world.VIGOUR], colours.RED)


def _draw_panel(canvas: Canvas, state: Fight, options: MouseOptions) -> None:
    left, by_hand, health = WIDTH + 30, state.habit == habits.PERSON, state.bodies[0, HEALTH]
    canvas.rect(WIDTH, 0, PANEL, HEIGHT, colours.NIGHT)
    canvas.text("You" if by_hand else f"The {habits.MICE[state.habit]}", (left, 55), 42, colours.WHITE, "left")
    draw_bar(canvas, Box(left, 100, PANEL - 60, 26), health / world.TRAITS[world.MOUSE, world.VIGOUR], colours.GREEN)
    lives = ("lives", options.lives - state.deaths) if by_hand else ("falls", state.deaths)
    for line, (name, value) in enumerate([("health", health), ("level", state.level), ("kills", state.kills), lives]):
        canvas.text(name, (left, 175 + 52 * line), 32, colours.GREY, "left")
        canvas.text(f"{value:.0f}", (WIDTH + PANEL - 30, 175 + 52 * line), 36, colours.WHITE, "right")
    for room, (column, row) in enumerate([(0, 0), (1, 0), (1, 1), (0, 1)]):
        x, y = left + 66 + 108 * column, 400 + 88 * row
        canvas.rect(x, y, 100, 80, blend(colours.NIGHT, TINTS[room], 0.6 if room == state.room else 0.2), 8)
        living = [enemy for index, enemy in enumerate(world.ENEMIES) if enemy[1] == room and not state.dead[index]]
        for kind, _, post_x, post_y in living:
            canvas.circle((x + post_x * 0.08, y + post_y * 0.08), 8, COATS[kind])
    for line, (message, number) in enumerate(state.messages.tolist()):
        words = WORDS.get(message, "").format(number=number, name=world.NAMES[number % len(world.NAMES)])
        canvas.text(words, (left, 640 + 54 * line), 28, blend(colours.WHITE, colours.STEEL, line / 4), "left")


def draw_scene(canvas: Canvas, state: Fight, options: MouseOptions) -> None:
    draw_room(canvas, options.rooms[state.room, state.doors], world.CELL, TINTS[state.room])
    for side in world.ONWARD[state.room], world.BACK[state.room]:
        if not state.doors >> side & 1:
            x, y = map(float, mice.door_at(side))
            x, y, (width, height) = min(max(x, 25), WIDTH - 25), min(max(y, 25), HEIGHT - 25), (50, 200)
            width, height = (250, 50) if side % 2 else (width, height)
            canvas.rect(x - width / 2, y - height / 2, width, height, blend(colours.NIGHT, colours.ORANGE, 0.5), 8)
            canvas.circle((x, y), 13, colours.NIGHT if state.bodies[1:, HALF].any() else colours.YELLOW)
    if state.cheese[HALF]:
        centre = float(state.cheese[X]), float(state.cheese[Y])
        canvas.polygon(turned([(-32, 22), (32, 22), (32, -8), (12, -26)], centre, (1, 0)), colours.YELLOW)
        for hole in turned([(16, 6), (-6, 12), (12, -11)], centre, (1, 0)):
            canvas.circle(hole, 5, colours.ORANGE)
    _draw_creature(canvas, state, 0)
    _draw_panel(canvas, state, options)


def draw_enemies(canvas: Canvas, state: Fight, options: MouseOptions, colour: Colour, lead: Fight) -> None:
    for index in range(1, world.SLOTS if state.room == lead.room else 0):
        x, y, half = state.bodies[index, : HALF + 1].tolist()
        if half and state is lead:
            _draw_creature(canvas, state, index)
            if state.habit != habits.PERSON:
                canvas.text(DEEDS[int(state.bodies[index, world.ACTION])], (x, y - half - 48), 28, colours.GREY)
        elif half:
            canvas.circle((x, y), 14, colour)


def vision(state: Fight, options: MouseOptions, inputs: Floats) -> list[Sight]:
    """An enemy's line to the mouse, and its heading."""
    me, mouse = state.bodies[state.seat].tolist(), state.bodies[0].tolist()
    if state.seat == 0 or not me[HALF]:
        return []
    start, ahead = (me[X], me[Y]), me[HALF] + rules.REACH
    heading = me[X] + float(inputs[0]) * ahead, me[Y] + float(inputs[1]) * ahead
    return [Sight(start, (mouse[X], mouse[Y]), -float(inputs[4])), Sight(start, heading, float(inputs[7]))]


def boxes(state: Fight, options: MouseOptions) -> list[Box]:
    centres = [rules.attack_box(body) for body in state.bodies if body[HALF]]
    reach = rules.REACH
    return body_boxes(state.bodies) + [Box(x - reach / 2, y - reach / 2, reach, reach) for x, y in centres]
