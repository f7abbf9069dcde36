"""What games of rooms share: walls with doors, going from room to room, the keys, and health bars."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from evolve.game import HALF, Box, Canvas, Colour, F, Floats, X, Y, blend, clamp, colours, gap, rule

EAST, SOUTH, WEST, NORTH = range(4)
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))
OPEN, WALL, ROCK = range(3)
CLOSED, NO_SIDE = 0, -1
WASD, ARROWS = ("d", "s", "a", "w"), ("right", "down", "left", "up")


def walled_rooms(layouts: Sequence[str], door: float) -> NDArray[np.uint8]:
    """[layout, a bit for each side with an open door, row, column]. In a layout, which has no walls, # is a rock."""
    inside = np.array([[[ROCK * (mark == "#") for mark in line] for line in layout.split()] for layout in layouts])
    closed = np.pad(inside, ((0, 0), (1, 1), (1, 1)), constant_values=WALL).astype(np.uint8)
    rooms = np.repeat(closed[:, None], 16, axis=1)
    rows, columns = (np.abs(np.arange(size) - (size - 1) / 2) < door / 2 for size in closed.shape[1:])
    for doors in range(16):
        for side, (row, column) in enumerate([(rows, -1), (-1, columns), (rows, 0), (0, columns)]):
            rooms[:, doors, row, column] = OPEN if doors >> side & 1 else WALL
    return rooms


@rule
def cross(body: Floats, width: float, height: float, wall: float) -> int:
    """If a body has left by a door, put it just inside the next room and return the side that it left by."""
    for side in range(4):
        axis, margin = side % 2, F(wall) + body[HALF]
        size = F(width if axis == X else height)
        if body[axis] > size if side < WEST else body[axis] < 0:
            body[axis] = clamp(size - body[axis], margin, size - margin)
            return side
    return NO_SIDE


@rule
def nearest(bodies: Floats) -> tuple[int, float]:
    """The body that is nearest to the first, and its distance. The index is 0 if the first is alone."""
    found, least = 0, F(1e9)
    for index in range(1, len(bodies)):
        if bodies[index, HALF] and gap(bodies[0], bodies[index]) < least:
            found, least = index, gap(bodies[0], bodies[index])
    return found, least


def held_direction(keys: Collection[str], names: Sequence[str]) -> list[float]:
    """The direction of the held keys. `names` are those for east, south, west and north."""
    east, south, west, north = (float(name in keys) for name in names)
    return [east - west, south - north]


def body_boxes(bodies: Floats) -> list[Box]:
    return [Box(x - half, y - half, 2 * half, 2 * half) for x, y, half in bodies[:, [X, Y, HALF]].tolist() if half]


def draw_room(canvas: Canvas, room: NDArray[np.uint8], cell: float, tint: Colour) -> None:
    """The floor, the walls and the rocks, in shades of `tint`."""
    ground, stone = blend(colours.NIGHT, tint, 0.1), blend(colours.STEEL, tint, 0.15)
    canvas.rect(0, 0, room.shape[1] * cell, room.shape[0] * cell, ground)
    for (row, column), kind in np.ndenumerate(room):
        x, y, grain = column * cell, row * cell, (row * 7 + column * 13) % 5 / 40
        if kind == WALL:
            canvas.rect(x + 1, y + 1, cell - 2, cell - 2, blend(stone, colours.NIGHT, 0.2 + grain))
        elif kind == ROCK:
            canvas.rect(x, y, cell, cell, blend(stone, colours.NIGHT, 0.45), cell / 6)
            canvas.rect(x + 1, y, cell - 2, cell * 0.8, blend(stone, colours.GREY, 0.15 + grain), cell / 6)
        elif (row + column) % 2:
            canvas.rect(x, y, cell, cell, blend(ground, tint, 0.025))


def draw_bar(canvas: Canvas, box: Box, share: float, colour: Colour) -> None:
    canvas.rect(*box, colours.SLATE, box.height / 2)
    canvas.rect(box.x, box.y, box.width * min(max(share, 0), 1), box.height, colour, box.height / 2)
