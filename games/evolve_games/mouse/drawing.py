"""The mouse game on screen. Creatures are drawn facing along x, in units of half their size."""

import math

from evolve.game import HALF, Box, Canvas, Colour, Floats, Point, Sight, X, Y, blend, colours, turned
from evolve_games._common.topdown import EAST, WEST, body_boxes, draw_bar, draw_room, is_open
from evolve_games.mouse import habits, mice, rules, world
from evolve_games.mouse.world import FACE_X, FACE_Y, HEALTH, HEIGHT, HURT, KIND, STRIKE, WIDTH, Fight, MouseOptions

PANEL = 400
SIZE = (WIDTH + PANEL, HEIGHT)
LEFT = WIDTH + 30  # the edges of the panel's contents
RIGHT = WIDTH + PANEL - 30
TINTS = (colours.ORANGE, colours.PINK, colours.GREEN, colours.SKY)  # of each room
COATS = (colours.WHITE, colours.GREY, colours.PINK, colours.GREEN)  # of each kind of creature
MAP_PLACES = ((0, 0), (1, 0), (1, 1), (0, 1))  # the column and row of each room
MESSAGES = {
    world.ENTERED: "Room {number}",
    world.KILLED: "The {name} is dead",
    world.LEVELLED: "Level {number}: they return",
    world.LOCKED: "Clear the room first",
    world.UNLOCKED: "The door opens",
    world.ATE: "Cheese!",
    world.DIED: "The mouse falls",
}


class Sketch:
    """Draws one creature. A point is (ahead, aside) from its centre, in units of half its size."""

    def __init__(self, canvas: Canvas, body: list[float], tick: int) -> None:
        self.canvas = canvas
        self.body = body
        self.sway = math.sin(tick * 0.7 + body[X] / 40)
        self.coat = blend(COATS[int(body[KIND])], colours.RED, body[HURT] / rules.HURT_TICKS)

    def at(self, *shape: Point) -> list[Point]:
        """Return where the points of a shape are on screen."""
        body = self.body
        return turned(shape, (body[X], body[Y]), (body[FACE_X] * body[HALF], body[FACE_Y] * body[HALF]))

    def pair(self, x: float, y: float, radius: float, colour: Colour) -> None:
        """Draw a disc, and its mirror image on the creature's other side."""
        for centre in self.at((x, y), (x, -y)):
            self.canvas.circle(centre, radius * self.body[HALF], colour)

    def outline(self, colour: Colour, *half: Point) -> None:
        """Draw a symmetrical shape from one half of its outline."""
        self.canvas.polygon(self.at(*half, *((x, -y) for x, y in reversed(half))), colour)

    def mouse(self) -> None:
        tail = [(-0.8 - 0.2 * joint, 0.07 * joint * math.sin(self.sway + joint)) for joint in range(5)]
        self.canvas.line(self.at(*tail), colours.PINK, 6)
        self.pair(-0.25, 0, 0.68, blend(self.coat, colours.GREY, 0.35))  # body
        self.outline(self.coat, (1, 0.06), (0.45, 0.42), (0.1, 0.4), (-0.05, 0.15))  # head
        self.pair(0.15, 0.52, 0.32, self.coat)  # ears
        self.pair(0.15, 0.54, 0.2, colours.PINK)
        self.pair(0.6, 0.17, 0.07, colours.NIGHT)  # eyes
        self.pair(1, 0, 0.1, colours.PINK)  # nose

    def mimic(self) -> None:
        self.outline(blend(self.coat, colours.STEEL, 0.5), (0.95, 0.45), (0.55, 0.95), (-0.5, 0.98), (-0.98, 0.4))
        self.outline(self.coat, (0.5, 0.3), (0.25, 0.7), (-0.45, 0.72), (-0.75, 0.25))
        self.outline(colours.NIGHT, (0.95, 0.4), (0.55 if self.body[STRIKE] else 0.8, 0.3))  # mouth
        self.pair(0.2, 0.35, 0.14, colours.YELLOW)  # eyes
        self.pair(0.24, 0.35, 0.06, colours.NIGHT)

    def spider(self) -> None:
        for leg in range(4):
            for side in -1, 1:
                x = 0.85 - 0.55 * leg + 0.12 * self.sway * side * (-1) ** leg
                self.canvas.line(self.at((0.1, 0), (0.7 * x, 0.75 * side), (1.1 * x, 1.05 * side)), self.coat, 5)
        self.pair(-0.35, 0, 0.55, blend(self.coat, colours.NIGHT, 0.35))  # body
        self.outline(colours.YELLOW, (-0.1, 0), (-0.35, 0.16), (-0.65, 0))  # the mark on its back
        self.pair(0.38, 0, 0.36, self.coat)  # head
        self.pair(0.55, 0.13, 0.08, colours.NIGHT)  # eyes

    def lizard(self) -> None:
        for x, phase in (0.3, 1), (-0.35, -1):
            for side in -1, 1:
                foot = x + 0.15 * self.sway * phase * side
                self.canvas.line(self.at((x, 0), (x - 0.1, 0.55 * side), (foot + 0.1, 0.8 * side)), self.coat, 12)
        self.canvas.polygon(self.at((-0.5, 0.24), (-1.35, 0.3 * self.sway), (-0.5, -0.24)), self.coat)  # tail
        self.outline(self.coat, (1, 0.1), (0.7, 0.3), (0.45, 0.2), (0.1, 0.4), (-0.3, 0.38), (-0.6, 0.2))  # body
        for spot in range(4):
            self.pair(0.25 - 0.24 * spot, 0, 0.07, colours.YELLOW)
        self.pair(0.72, 0.18, 0.06, colours.NIGHT)  # eyes


def _draw_attack(canvas: Canvas, state: Fight, index: int) -> None:
    """Draw three claw marks over the square that a creature has just attacked."""
    body = state.bodies[index].tolist()
    centre = rules.attack_box(state.bodies[index])
    colour = colours.YELLOW if index == 0 else colours.RED
    flash = blend(colours.NIGHT, colour, 0.3 + body[STRIKE] / 4)
    for claw in -1, 0, 1:
        scratch = turned([(-20, 16 * claw), (25, 20 * claw)], centre, (body[FACE_X], body[FACE_Y]))
        canvas.line(scratch, flash, 7)


def _draw_creature(canvas: Canvas, state: Fight, index: int) -> None:
    body = state.bodies[index].tolist()
    kind = int(body[KIND])
    if body[STRIKE]:
        _draw_attack(canvas, state, index)
    sketch = Sketch(canvas, body, int(state.tick))
    draw_kind = (sketch.mouse, sketch.mimic, sketch.spider, sketch.lizard)[kind]
    draw_kind()
    if kind != world.MOUSE:
        bar = Box(body[X] - 45, body[Y] - body[HALF] - 24, 90, 10)
        draw_bar(canvas, bar, body[HEALTH] / world.TRAITS[kind, world.FULL_HEALTH], colours.RED)


def _draw_figures(canvas: Canvas, state: Fight, options: MouseOptions) -> None:
    by_hand = state.habit == habits.PERSON
    title = "You" if by_hand else f"The {habits.MICE[state.habit]}"
    canvas.text(title, (LEFT, 55), 42, colours.WHITE, "left")
    health = state.bodies[0, HEALTH]
    full_health = world.TRAITS[world.MOUSE, world.FULL_HEALTH]
    draw_bar(canvas, Box(LEFT, 100, RIGHT - LEFT, 26), health / full_health, colours.GREEN)
    lives = ("lives", options.lives - state.deaths) if by_hand else ("falls", state.deaths)
    figures = [("health", health), ("level", state.level), ("kills", state.kills), lives]
    for line, (name, value) in enumerate(figures):
        y = 175 + 52 * line
        canvas.text(name, (LEFT, y), 32, colours.GREY, "left")
        canvas.text(f"{value:.0f}", (RIGHT, y), 36, colours.WHITE, "right")


def _draw_map(canvas: Canvas, state: Fight) -> None:
    """Draw the four rooms, with a dot at the post of each living enemy."""
    for room, (column, row) in enumerate(MAP_PLACES):
        x = LEFT + 66 + 108 * column
        y = 400 + 88 * row
        brightness = 0.6 if room == state.room else 0.2
        canvas.rect(x, y, 100, 80, blend(colours.NIGHT, TINTS[room], brightness), 8)
        for index, (kind, home, post_x, post_y) in enumerate(world.ENEMIES):
            if home == room and not state.dead[index]:
                canvas.circle((x + post_x * 0.08, y + post_y * 0.08), 8, COATS[kind])


def _draw_messages(canvas: Canvas, state: Fight) -> None:
    for line, (message, number) in enumerate(state.messages.tolist()):
        name = world.NAMES[number % len(world.NAMES)]
        words = MESSAGES.get(message, "").format(number=number, name=name)
        canvas.text(words, (LEFT, 640 + 54 * line), 28, blend(colours.WHITE, colours.STEEL, line / 4), "left")


def _draw_shut_door(canvas: Canvas, state: Fight, side: int) -> None:
    """Draw a door, whose lock lights up once the room is clear."""
    door_x, door_y = mice.door_at(side)
    x = min(max(float(door_x), 25), WIDTH - 25)
    y = min(max(float(door_y), 25), HEIGHT - 25)
    width, height = (50, 200) if side in (EAST, WEST) else (250, 50)
    canvas.rect(x - width / 2, y - height / 2, width, height, blend(colours.NIGHT, colours.ORANGE, 0.5), 8)
    guarded = state.bodies[1:, HALF].any()
    canvas.circle((x, y), 13, colours.NIGHT if guarded else colours.YELLOW)


def _draw_cheese(canvas: Canvas, state: Fight) -> None:
    centre = float(state.cheese[X]), float(state.cheese[Y])
    canvas.polygon(turned([(-32, 22), (32, 22), (32, -8), (12, -26)], centre, (1, 0)), colours.YELLOW)
    for hole in turned([(16, 6), (-6, 12), (12, -11)], centre, (1, 0)):
        canvas.circle(hole, 5, colours.ORANGE)


def draw_scene(canvas: Canvas, state: Fight, options: MouseOptions) -> None:
    """Draw everything but the enemies, who are this game's players."""
    draw_room(canvas, options.rooms[state.room, state.doors], world.CELL, TINTS[state.room])
    for side in world.ONWARD[state.room], world.BACK[state.room]:
        if not is_open(state.doors, side):
            _draw_shut_door(canvas, state, side)
    if state.cheese[HALF]:
        _draw_cheese(canvas, state)
    _draw_creature(canvas, state, 0)
    canvas.rect(WIDTH, 0, PANEL, HEIGHT, colours.NIGHT)
    _draw_figures(canvas, state, options)
    _draw_map(canvas, state)
    _draw_messages(canvas, state)


def draw_enemies(canvas: Canvas, state: Fight, options: MouseOptions, colour: Colour, lead: Fight) -> None:
    """Draw the enemies in the lead's room. Their actions are labelled, unless a person is playing against them."""
    if state.room != lead.room:
        return
    for index in range(1, world.SLOTS):
        x, y, half = state.bodies[index, : HALF + 1].tolist()
        if half and state is lead:
            _draw_creature(canvas, state, index)
            if state.habit != habits.PERSON:
                action = rules.ACTION_NAMES[int(state.bodies[index, world.ACTION])]
                canvas.text(action, (x, y - half - 48), 28, colours.GREY)
        elif half:
            canvas.circle((x, y), 14, colour)


def vision(state: Fight, options: MouseOptions, inputs: Floats) -> list[Sight]:
    """Return an enemy's line to the mouse, and a line along its heading."""
    enemy = state.bodies[state.seat].tolist()
    mouse = state.bodies[0].tolist()
    if state.seat == 0 or not enemy[HALF]:
        return []
    seen = dict(zip(rules.INPUTS, inputs.tolist(), strict=True))
    start = (enemy[X], enemy[Y])
    length = enemy[HALF] + rules.REACH
    ahead = (enemy[X] + seen["heading x"] * length, enemy[Y] + seen["heading y"] * length)
    return [Sight(start, (mouse[X], mouse[Y]), -seen["distance"]), Sight(start, ahead, seen["in my reach"])]


def boxes(state: Fight, options: MouseOptions) -> list[Box]:
    """Return the square of each creature, and the square that its attack would hit."""
    centres = [rules.attack_box(body) for body in state.bodies if body[HALF]]
    reach = rules.REACH
    return body_boxes(state.bodies) + [Box(x - reach / 2, y - reach / 2, reach, reach) for x, y in centres]
