"""The maps of areas: the kinds of cell, our own areas as text, and areas painted with one pixel for each cell."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evolve.game import pixels

ROWS = 24
COLUMNS = 32
MOST_MONSTERS = 16
TOLERANCE = 20  # levels by which a painted colour may be off

# Each kind's letter in our maps, its name, and its colour in a picture. The rules rely on the order: Fire's kind comes
# just before Water's, the kinds before FLOOR can block the way, and those from LOG on are monsters.
LEGEND = [
    ("#", "wall", (0, 0, 0)),
    ("o", "rock", (128, 128, 128)),
    ("x", "obstacle", (128, 64, 0)),
    ("R", "fire wall", (128, 0, 0)),
    ("B", "water wall", (0, 0, 128)),
    ("D", "door", (255, 255, 0)),
    (" ", "floor", (255, 255, 255)),
    ('"', "grass", (0, 192, 0)),
    ("p", "fire plate", (255, 128, 0)),
    ("q", "water plate", (0, 255, 255)),
    ("f", "fire orb", (255, 0, 128)),
    ("w", "water orb", (0, 128, 255)),
    ("F", "fire start", (255, 0, 0)),
    ("W", "water start", (0, 0, 255)),
    (".", "fire path", (255, 192, 192)),
    (",", "water path", (192, 192, 255)),
    (":", "shared path", (255, 192, 255)),
    ("L", "log monster", (0, 96, 0)),
    ("S", "skeleton", (192, 192, 192)),
    ("V", "fire wolf", (192, 96, 96)),
    ("U", "water wolf", (96, 96, 192)),
    ("K", "Dark Lord", (128, 0, 128)),
]
(
    WALL, ROCK, OBSTACLE, FIRE_WALL, WATER_WALL, DOOR, FLOOR, GRASS, FIRE_PLATE, WATER_PLATE, FIRE_ORB, WATER_ORB,
    FIRE_START, WATER_START, FIRE_PATH, WATER_PATH, SHARED_PATH, LOG, SKELETON, FIRE_WOLF, WATER_WOLF, LORD,
) = range(len(LEGEND))  # fmt: skip
PALETTE = np.array([colour for _, _, colour in LEGEND], np.uint8)

OUR_AREAS = {
    "spawn": """
#######################
#""   x        \"\"\"  o #
#" FF...     o  "     #
#  FF  ....       x   #
#    o    ....  ""    #
#  ""    o   ....     #
#  \"\"\"      ""  ::::::D
#   "    x   ,,,,     #
#         ,,,,   o    #
#  WW  ,,,,  ""       #
#  WW,,,  o  \"\"\"   "" #
#o     ""      "  \"\"\" #
#######################""",
    "orbway": """
#######################
#             BBBBB   #
# FF....p.....BfffB   #
# FF          BfffB.  #
#    ""    o  BBBBB.. #
#  o  "             ..#
#        x   ""      :D
#  "          "     ,,#
# \"\"\"  o      RRRRR,, #
# WW          RwwwR,  #
# WW,,,,q,,,,,RwwwR   #
#             RRRRR   #
#######################""",
    "sanctum-entrance": """
#######################
#  ""     L      ""   #
# FF..        o     V #
# FF ....  x          #
#   o   ....    S     #
#          ....    o  #
#  ""   o    L::::::::D
#          ,,,,    x  #
#   x   ,,,,    S     #
# WW ,,,,  o          #
# WW,,        ""    U #
#  "      L    ""     #
#######################""",
    "sanctum": """
#######################
#                     #
#  FF    o       o    #
#  FF....             #
#       ...           #
#         ...         #
#           : K       D
#         ,,,         #
#       ,,,           #
#  WW,,,,             #
#  WW    o       o    #
#                     #
#######################""",
}


@lru_cache(maxsize=32)
def read_area(area: str) -> NDArray[np.uint8]:
    """Return the kinds of cell in one of our areas or in a picture, shaped [row, column].

    A picture that is not a playable area raises a ValueError that gives the cause.
    """
    if area in OUR_AREAS:
        return _read_text(OUR_AREAS[area])
    kinds = _read_picture(area)
    for kind in FIRE_START, WATER_START, DOOR:
        if kind not in kinds:
            raise ValueError(f"no pixel has the colour of a {_named(kind)}")
    if (kinds >= LOG).sum() > MOST_MONSTERS:
        raise ValueError(f"an area may have up to {MOST_MONSTERS} monsters")
    return kinds


def _read_text(text: str) -> NDArray[np.uint8]:
    letters = [letter for letter, _, _ in LEGEND]
    lines = text.strip().splitlines()
    return np.array([[letters.index(letter) for letter in line] for line in lines], np.uint8)


def _read_picture(source: str) -> NDArray[np.uint8]:
    """Give each pixel the kind with the nearest colour. A transparent pixel is floor."""
    picture = pixels(source)
    height, width, _ = picture.shape
    if height > ROWS or width > COLUMNS:
        size = f"{width} x {height}"
        raise ValueError(f"an area has one pixel for each cell, up to {COLUMNS} x {ROWS}, and this is {size}")
    errors = np.abs(picture[:, :, None, :3].astype(int) - PALETTE).max(axis=3)  # [row, column, kind]
    transparent = picture[:, :, 3] < 128
    kinds = np.where(transparent, FLOOR, errors.argmin(axis=2)).astype(np.uint8)
    unknown = np.argwhere((errors.min(axis=2) > TOLERANCE) & ~transparent)
    if len(unknown):
        y, x = unknown[0]
        seen = "#{:02x}{:02x}{:02x}".format(*picture[y, x])
        nearest = _named(kinds[y, x])
        raise ValueError(f"the pixel at x={x}, y={y} has the unknown colour {seen}. The nearest is {nearest}")
    return kinds


def _named(kind: int) -> str:
    """Return a kind's name and colour, for a message."""
    _, name, colour = LEGEND[kind]
    return "{}, #{:02x}{:02x}{:02x}".format(name, *colour)


def save_picture(area: str, path: Path) -> None:
    """Write one of our areas as a PNG to edit. An existing file is never replaced."""
    from PIL import Image  # here, so that training does not wait for it to load

    with path.open("xb") as file:
        Image.fromarray(PALETTE[read_area(area)]).save(file, "PNG")
