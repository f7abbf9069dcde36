"""The drawing that the pole-balancing games share. Arguments are in metres, and points on screen in pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evolve.game import Box, Canvas, Colour, Point, Sight, blend, colours

WIDTH = 900
HEIGHT = 500
SIZE = (WIDTH, HEIGHT)
TRACK_LIMIT = 2.4  # metres from the middle to either end
PIXELS_PER_METRE = 160.0
RAIL_Y = 360.0
GROUND_Y = RAIL_Y + 12
CART_WIDTH = 84.0
CART_HEIGHT = 34.0


class Pole(NamedTuple):
    """A pole, with its angle in radians from upright."""

    angle: float
    length: float


def screen_x(x: float) -> float:
    return WIDTH / 2 + x * PIXELS_PER_METRE


def hinge(x: float) -> Point:
    """Return the point at which the poles are joined to a cart at `x`."""
    return screen_x(x), RAIL_Y - CART_HEIGHT


def tip(x: float, pole: Pole) -> Point:
    """Return the free end of a pole on a cart at `x`."""
    hinge_x, hinge_y = hinge(x)
    length = PIXELS_PER_METRE * pole.length
    return hinge_x + length * math.sin(pole.angle), hinge_y - length * math.cos(pole.angle)


def cart_box(x: float) -> Box:
    return Box(screen_x(x) - CART_WIDTH / 2, RAIL_Y - CART_HEIGHT, CART_WIDTH, CART_HEIGHT)


def draw_track(canvas: Canvas, x: float, push: float) -> None:
    """Draw the rail, its limits, and an arrow under the cart for a push from -1 to 1."""
    canvas.rect(0, GROUND_Y, WIDTH, HEIGHT - GROUND_Y, colours.SLATE)
    canvas.line([(screen_x(-TRACK_LIMIT), GROUND_Y), (screen_x(TRACK_LIMIT), GROUND_Y)], colours.GREY, 3)
    for metres in range(-2, 3):
        canvas.text(f"{metres} m", (screen_x(metres), RAIL_Y + 90), 16, colours.GREY)
    for limit in (-TRACK_LIMIT, TRACK_LIMIT):
        canvas.rect(screen_x(limit) - 3, RAIL_Y - 16, 6, 28, colours.RED, 2)
    tail = screen_x(x)
    head = tail + 56 * push
    y = RAIL_Y + 46
    canvas.line([(tail, y), (head, y)], colours.ORANGE, 5)
    canvas.polygon([(head + 16 * push, y), (head, y - 9), (head, y + 9)], colours.ORANGE)


def draw_cart(canvas: Canvas, x: float, poles: Sequence[Pole], colour: Colour, ghost: bool) -> None:
    """Draw a cart with one or two poles. A ghost, which is another player of the same seed, is drawn thinly."""
    if ghost:
        canvas.circle(hinge(x), 5, colour)
        for pole in poles:
            canvas.line([hinge(x), tip(x, pole)], colour, 2)
        return
    canvas.rect(*cart_box(x), blend(colour, colours.NIGHT, 0.45), 7)
    for axle in (-26, 26):
        canvas.circle((screen_x(x) + axle, RAIL_Y + 2), 9, colours.GREY)
    for pole, shade in zip(poles, (colour, colours.YELLOW), strict=False):
        canvas.line([hinge(x), tip(x, pole)], shade, 8)


def cart_vision(x: float, poles: Sequence[Pole], angle_limit: float) -> list[Sight]:
    """Return lines for the cart's distance to each end of the track, and for each pole's lean."""
    sights = []
    y = RAIL_Y - 8
    for limit in (-TRACK_LIMIT, TRACK_LIMIT):
        nearness = 1 - abs(limit - x) / TRACK_LIMIT
        sights.append(Sight((screen_x(x), y), (screen_x(limit), y), nearness))
    for pole in poles:
        tip_x, tip_y = tip(x, pole)
        nearness = abs(pole.angle) / angle_limit
        sights.append(Sight((screen_x(x), tip_y), (tip_x, tip_y), nearness))
    return sights
