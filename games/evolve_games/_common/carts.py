"""Drawing that the pole-balancing games share. Lengths are in metres."""

import math
from collections.abc import Sequence

from evolve.game import Box, Canvas, Colour, Point, Sight, blend, colours

SIZE = (900, 500)
TRACK_LIMIT = 2.4
SCALE, RAIL = 160.0, 360.0  # pixels to the metre, and the rail's height on screen
CART = (84.0, 34.0)

Pole = tuple[float, float]  # angle from upright, and length


def hinge(x: float) -> Point:
    return SIZE[0] / 2 + x * SCALE, RAIL - CART[1]


def tip(x: float, pole: Pole) -> Point:
    left, top = hinge(x)
    return left + SCALE * pole[1] * math.sin(pole[0]), top - SCALE * pole[1] * math.cos(pole[0])


def cart_box(x: float) -> Box:
    return Box(hinge(x)[0] - CART[0] / 2, RAIL - CART[1], *CART)


def draw_track(canvas: Canvas, x: float, push: float) -> None:
    """The rail, its limits, and an arrow for a push of -1..1."""
    canvas.rect(0, RAIL + 12, SIZE[0], SIZE[1] - RAIL - 12, colours.SLATE)
    canvas.line([(hinge(-TRACK_LIMIT)[0], RAIL + 12), (hinge(TRACK_LIMIT)[0], RAIL + 12)], colours.GREY, 3)
    for metres in range(-2, 3):
        canvas.text(f"{metres} m", (hinge(metres)[0], RAIL + 90), 16, colours.GREY)
    for end in (-TRACK_LIMIT, TRACK_LIMIT):
        canvas.rect(hinge(end)[0] - 3, RAIL - 16, 6, 28, colours.RED, 2)
    start, end, height = hinge(x)[0], hinge(x)[0] + 56 * push, RAIL + 46
    canvas.line([(start, height), (end, height)], colours.ORANGE, 5)
    canvas.polygon([(end + 16 * push, height), (end, height - 9), (end, height + 9)], colours.ORANGE)


def draw_cart(canvas: Canvas, x: float, poles: Sequence[Pole], colour: Colour, ghost: bool) -> None:
    if ghost:
        canvas.circle(hinge(x), 5, colour)
    else:
        canvas.rect(*cart_box(x), blend(colour, colours.NIGHT, 0.45), 7)
        for side in (-26, 26):
            canvas.circle((hinge(x)[0] + side, RAIL + 2), 9, colours.GREY)
    for pole, shade in zip(poles, (colour, colours.YELLOW), strict=False):
        canvas.line([hinge(x), tip(x, pole)], colour if ghost else shade, 2 if ghost else 8)


def cart_vision(x: float, poles: Sequence[Pole], angle_limit: float) -> list[Sight]:
    """The cart's distance to each end of the track, and each pole's lean."""
    ends = (-TRACK_LIMIT, TRACK_LIMIT)
    lines = [Sight((hinge(x)[0], RAIL - 8), (hinge(end)[0], RAIL - 8), 1 - abs(end - x) / TRACK_LIMIT) for end in ends]
    tips = [(tip(x, pole), abs(pole[0]) / angle_limit) for pole in poles]
    return lines + [Sight((hinge(x)[0], end[1]), end, nearness) for end, nearness in tips]
