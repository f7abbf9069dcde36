"""What games of rooms share: walls with doors, going from room to room, the keys, and health bars."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.game import HALF, Box, Canvas, Colour, F, Floats, X, Y, blend, clamp, colours, gap, rule

EAST, SOUTH, WEST, NORTH = range(4)
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))  # the direction of each side
NO_SIDE = -1

# The kinds of cell.
OPEN, WALL, ROCK = range(3)

# A room's open doors are a bit mask, with a bit for each side.
CLOSED = 0
DOOR_MASKS = 2 ** len(STEPS)

# The keys for east, south, west and north.
WASD = ("d", "s", "a", "w")
ARROWS = ("right", "down", "left", "up")


def walled_rooms(layouts: Sequence[str], door: float) -> NDArray[np.uint8]:
    """Put walls around each layout, with every combination of open doors that are `door` cells wide.

    A layout is rows of text with spaces between them, in which # is a rock. The result holds the kind of each cell,
    and is shaped [layout, door mask, row, column].
    """
    marks = np.array([[list(line) for line in layout.split()] for layout in layouts])
    inside = np.where(marks == "#", ROCK, OPEN)
    closed = np.pad(inside, ((0, 0), (1, 1), (1, 1)), constant_values=WALL).astype(np.uint8)
    rooms = np.repeat(closed[:, None], DOOR_MASKS, axis=1)
    door_rows = _middle_cells(closed.shape[1], door)
    door_columns = _middle_cells(closed.shape[2], door)
    doorways: list[tuple[Any, Any]] = [(door_rows, -1), (-1, door_columns), (door_rows, 0), (0, door_columns)]
    for doors in range(DOOR_MASKS):
        for side, (row, column) in enumerate(doorways):
            rooms[:, doors, row, column] = OPEN if is_open(doors, side) else WALL
    return rooms


def _middle_cells(count: int, width: float) -> NDArray[np.bool_]:
    """Say which of `count` cells in a line lie within the middle `width`."""
    from_middle: NDArray[np.float64] = np.abs(np.arange(count) - (count - 1) / 2)
    return from_middle < width / 2


@rule
def is_open(doors: int, side: int) -> bool:
    """Say whether a door mask has the door on `side` open."""
    return (doors >> side) & 1 == 1


@rule
def cross(body: Floats, width: float, height: float, wall: float) -> int:
    """If a body has left by a door, put it just inside the next room and return the side that it left by."""
    for side in range(4):
        axis = side % 2  # X for east and west, and Y for south and north
        margin = F(wall) + body[HALF]
        size = F(width if axis == X else height)
        has_left = body[axis] > size if side < WEST else body[axis] < 0
        if has_left:
            body[axis] = clamp(size - body[axis], margin, size - margin)
            return side
    return NO_SIDE


@rule
def nearest(bodies: Floats) -> tuple[int, float]:
    """Return the index of the body that is nearest to the first, or 0 if there is none, and its distance."""
    found = 0
    least = F(1e9)
    for index in range(1, len(bodies)):
        if bodies[index, HALF] and gap(bodies[0], bodies[index]) < least:
            found = index
            least = gap(bodies[0], bodies[index])
    return found, least


def held_direction(keys: Collection[str], names: Sequence[str]) -> list[float]:
    """Return the x and y of the direction that the held keys point in. `names` is WASD or ARROWS."""
    east, south, west, north = (float(name in keys) for name in names)
    return [east - west, south - north]


def body_boxes(bodies: Floats) -> list[Box]:
    """Return the square of each body that is present."""
    squares = bodies[:, [X, Y, HALF]].tolist()
    return [Box(x - half, y - half, 2 * half, 2 * half) for x, y, half in squares if half]


def draw_room(canvas: Canvas, room: NDArray[np.uint8], cell: float, tint: Colour) -> None:
    """Draw the floor, the walls and the rocks, in shades of `tint`."""
    ground = blend(colours.NIGHT, tint, 0.1)
    stone = blend(colours.STEEL, tint, 0.15)
    canvas.rect(0, 0, room.shape[1] * cell, room.shape[0] * cell, ground)
    for (row, column), kind in np.ndenumerate(room):
        x = column * cell
        y = row * cell
        grain = (row * 7 + column * 13) % 5 / 40  # varies the shade from stone to stone
        if kind == WALL:
            canvas.rect(x + 1, y + 1, cell - 2, cell - 2, blend(stone, colours.NIGHT, 0.2 + grain))
        elif kind == ROCK:
            canvas.rect(x, y, cell, cell, blend(stone, colours.NIGHT, 0.45), cell / 6)
            canvas.rect(x + 1, y, cell - 2, cell * 0.8, blend(stone, colours.GREY, 0.15 + grain), cell / 6)
        elif (row + column) % 2:
            canvas.rect(x, y, cell, cell, blend(ground, tint, 0.025))


def draw_bar(canvas: Canvas, box: Box, share: float, colour: Colour) -> None:
    """Draw a bar that is filled to `share`, from 0 to 1."""
    canvas.rect(*box, colours.SLATE, box.height / 2)
    canvas.rect(box.x, box.y, box.width * min(max(share, 0), 1), box.height, colour, box.height / 2)
