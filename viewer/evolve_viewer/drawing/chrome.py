"""What every screen has around its content: the scale, the title, the key hints, and notices."""

import math
from collections.abc import Sequence

import pygame

from evolve.game.canvas import Box, Colour, Point, blend
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.pen import Pen

# Lengths are in the pixels of a window of DESIGN_SIZE. The pen scales them to the real one.
MARGIN = 12.0
HEADER = 52.0
FOOTER = 34.0
CORNER = 10.0
DESIGN_SIZE = (1100, 700)
LEAST_SCALE = 0.72


def begin_frame(surface: pygame.Surface) -> tuple[Pen, Box]:
    """Clear the surface. Return a pen scaled to it, and the area between the header and the footer."""
    surface.fill(theme.BACKGROUND)
    width, height = surface.get_size()
    scale = max(LEAST_SCALE, min(width / DESIGN_SIZE[0], height / DESIGN_SIZE[1]))
    area = Box(MARGIN, HEADER, width / scale - 2 * MARGIN, height / scale - HEADER - FOOTER)
    return Pen(surface, scale), area


def inset(box: Box, by: float) -> Box:
    """Return a box that is smaller by `by` on every side."""
    return Box(box.x + by, box.y + by, box.width - 2 * by, box.height - 2 * by)


def contains(box: Box, point: Point) -> bool:
    x, y = point
    return 0 <= x - box.x <= box.width and 0 <= y - box.y <= box.height


def card(pen: Pen, box: Box, title: str = "") -> None:
    """Draw a rounded panel, with a small title at its top."""
    pen.rect(*box, theme.CARD, CORNER)
    pen.text(title.upper(), (box.x + 14, box.y + 17), 11, theme.MUTED, "left", room=box.width - 28)


def draw_header(pen: Pen, area: Box, title: str, caption: str, chips: Sequence[tuple[str, Colour]]) -> None:
    """Draw the title and the caption from the left, and the chips, which are coloured labels, from the right."""
    middle = HEADER / 2
    right = area.x + area.width
    for words, colour in chips:
        width = pen.width(words, 13) + 22
        pen.rect(right - width, middle - 12, width, 24, blend(theme.BACKGROUND, colour, 0.22), 12)
        pen.text(words, (right - width / 2, middle), 13, blend(colour, theme.TEXT, 0.35))
        right -= width + 8
    room = (right - area.x) * 0.6
    pen.text(title, (area.x + 4, middle), 21, theme.TEXT, "left", bold=True, room=room)
    left = area.x + min(room, pen.width(title, 21, bold=True)) + 22
    pen.text(caption, (left, middle + 2), 15, theme.MUTED, "left", room=right - left - 8)


def draw_hints(pen: Pen, area: Box, hints: Sequence[tuple[str, str, bool]]) -> None:
    """Draw as many hints as fit in the footer. Each is a key, what it does, and whether that is on."""
    x = area.x + 4
    y = area.y + area.height + FOOTER / 2
    for key, words, lit in hints:
        key_width = pen.width(key, 11) + 12
        if x + key_width + pen.width(words, 12) + 6 > area.x + area.width:
            return
        pen.rect(x, y - 9, key_width, 18, blend(theme.CARD, theme.BEST, 0.45) if lit else theme.RULE, 4)
        pen.text(key, (x + key_width / 2, y), 11, theme.TEXT)
        pen.text(words, (x + key_width + 6, y), 12, theme.TEXT if lit else theme.MUTED, "left")
        x += key_width + pen.width(words, 12) + 22


def draw_notice(pen: Pen, centre: Point, words: str, colour: Colour, room: float) -> None:
    """Draw a message on a coloured badge that is at most `room` wide."""
    width = min(room, pen.width(words, 15) + 28)
    pen.rect(centre[0] - width / 2, centre[1] - 17, width, 34, blend(theme.CARD, colour, 0.3), 17)
    pen.text(words, centre, 15, theme.TEXT, room=width - 20)


def draw_sheet(pen: Pen, area: Box, title: str, rows: Sequence[tuple[str, str]]) -> None:
    """Dim the screen, and list keys and what they do."""
    pen.surface.fill((90, 90, 90), special_flags=pygame.BLEND_RGB_MULT)
    step = min(27, (area.height - 50) / len(rows))
    width = 520
    height = step * len(rows) + 56
    box = Box(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height)
    card(pen, box, title)
    for place, (key, words) in enumerate(rows):
        y = box.y + 50 + place * step
        pen.text(key, (box.x + 130, y), 14, theme.BEST, "right", bold=True)
        pen.text(words, (box.x + 150, y), 14, theme.TEXT, "left")


def draw_figures(pen: Pen, box: Box, figures: Sequence[tuple[str, str]], columns: int) -> None:
    """Draw a card with a grid of labelled figures."""
    card(pen, box)
    rows = math.ceil(len(figures) / columns)
    width = (box.width - 20) / columns
    height = (box.height - 12) / rows
    for place, (label, value) in enumerate(figures):
        row, column = divmod(place, columns)
        x = box.x + 14 + column * width
        y = box.y + 6 + (row + 0.5) * height
        pen.text(label.upper(), (x, y - 12), 11, theme.MUTED, "left", room=width - 6)
        pen.text(value, (x, y + 9), 19, theme.TEXT, "left", room=width - 6)
