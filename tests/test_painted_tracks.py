"""Pictures as people paint and save them: start lines, kerbs, and every depth of colour."""

import base64
import io
import itertools
import math
import struct
import zlib

import numpy as np
import pytest
from evolve_games.racing.painted import CELL, read_track
from PIL import Image, ImageDraw

from evolve.game import pixels

HAIRPIN = [(140, 690), (1060, 690), (1060, 470), (400, 470), (400, 340), (1060, 340), (1060, 110), (140, 110)]
"""Anticlockwise. Its two middle arms are so near that their kerbs meet."""
BOX = [(140, 690), (1060, 690), (1060, 110), (140, 110)]
EIGHT = [(600 + 480 * math.sin(step * math.tau / 60), 400 + 280 * math.sin(step * math.tau / 30)) for step in range(60)]
PALE_AND_DARK = [(170, 200, 170), (30, 75, 20)]
KERBS = ["red", "white"]


def centre_line(corners):
    sides = itertools.pairwise([*corners, corners[0]])
    return np.concatenate([np.linspace(a, b, int(math.dist(a, b) / 3), endpoint=False) for a, b in sides])


def encoded(data):
    return base64.b64encode(data).decode()


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return encoded(file.getvalue())


def track(corners=HAIRPIN, ground="white", road="black", kerbs=(), line=(), dot="lime", dot_at=(600, 690), kind="PNG"):
    """A road 80 wide. `line` gives the colours of a chequered line that crosses it at (600, 690)."""
    image = Image.new("RGB", (1200, 800), ground)
    pen = ImageDraw.Draw(image)
    points = centre_line(corners).tolist()
    for index, point in enumerate(points if kerbs else []):
        pen.circle(point, 68, kerbs[index // 15 % len(kerbs)])
    for point in points:
        pen.circle(point, 40, road)
    for row, column in itertools.product(range(5), range(3)) if line else []:
        left, top = 576 + 16 * column, 650 + 16 * row
        pen.rectangle((left, top, left + 15, top + 16), line[(row + column) % len(line)])
    if dot:
        pen.circle(dot_at, 14, dot)
    return saved(image, kind)


STYLES = {
    "plain": {},
    "pale chequer": {"line": PALE_AND_DARK, "dot": None},
    "pale chequer as a JPEG": {"line": PALE_AND_DARK, "dot": None, "kind": "JPEG"},
    "pale chequer and a dot": {"line": PALE_AND_DARK},
    "green and white chequer": {"line": ["green", "white"], "dot": None},
    "black and white chequer": {"line": ["black", "white"], "dot_at": (550, 690)},
    "chequer far from the dot": {"line": ["black", "white"], "dot_at": (300, 690)},
    "kerbs": {"ground": "navy", "road": "gray", "kerbs": KERBS},
    "kerbs and a chequer": {"ground": "tan", "road": "dimgray", "kerbs": KERBS, "line": ["black", "white"]},
    "red kerbs and a red dot": {"ground": "forestgreen", "road": "gray", "kerbs": KERBS, "dot": "red"},
}


@pytest.mark.parametrize("style", STYLES)
def test_the_lap_follows_the_whole_painted_loop(style):
    painted = read_track(track(**STYLES[style]))
    start = STYLES[style].get("dot_at", (600, 690))
    assert math.dist(painted.start[:2], start) < 15
    assert math.cos(painted.start[2]) > 0.9
    points = centre_line(HAIRPIN)
    points = np.roll(points, -np.linalg.norm(points - start, axis=1).argmin(), axis=0)[10:-10]
    columns, rows = (points / CELL).astype(int).T
    assert not painted.walls[rows, columns].any()
    assert painted.laps[rows, columns] == pytest.approx(np.linspace(0, 1, len(points)), abs=0.04)
    assert not painted.walls[665 // CELL : 715 // CELL, 560 // CELL : 640 // CELL].any()
    assert painted.walls[405 // CELL, 500 // CELL : 1000 // CELL].all()


def test_kerbs_that_make_no_short_cut_are_road():
    painted = read_track(track(BOX, "navy", "gray", KERBS))
    assert not painted.walls[745 // CELL, 200 // CELL : 1000 // CELL].any()


@pytest.mark.parametrize(
    ("style", "words"),
    [
        ({"ground": "navy", "road": "gray", "kerbs": KERBS, "dot": None}, "no start"),
        ({"kerbs": ["red"], "dot": None}, "no start"),
        ({"corners": EIGHT, "dot_at": (1080, 400)}, "crosses"),
        ({"corners": EIGHT, "dot_at": (120, 400)}, "crosses"),
    ],
)
def test_a_picture_with_no_one_lap_says_why(style, words):
    with pytest.raises(ValueError, match=words):
        read_track(track(**style))


def png(depth, colour_type, row, transparent=()):
    """A PNG of two pixels, in layouts that Pillow cannot write."""
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", 2, 1, depth, colour_type, 0, 0, 0))]
    if transparent:
        chunks.append((b"tRNS", words(*transparent)))
    chunks += [(b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")]
    framed = (
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data)) for name, data in chunks
    )
    return encoded(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def words(*values):
    return np.array(values, ">u2").tobytes()


def tiff(levels, dtype, **options):
    return saved(Image.fromarray(np.array([levels], dtype)), "TIFF", **options)


def palette_with_transparency():
    image = Image.frombytes("P", (2, 1), bytes([0, 1]))
    image.putpalette([64] * 3 + [255] * 3)
    return saved(image, transparency=0)


QUARTER_GREYS = {
    "16-bit": (png(16, 0, words(16448, 65535)), 255),
    "16-bit, transparent": (png(16, 0, words(16448, 65535), [16448]), 0),
    "16-bit with alpha": (png(16, 4, words(16448, 32896, 65535, 65535)), 128),
    "16-bit colour, transparent": (png(16, 2, words(*[16500] * 3, *[65535] * 3), [16500] * 3), 0),
    "16-bit TIFF": (tiff([16448, 65535], ">u2"), 255),
    "16-bit TIFF, white is zero": (tiff([49087, 0], "u2", tiffinfo={262: 0}), 255),
    "32-bit": (tiff([2**29, 2**31 - 1], "i4"), 255),
    "32-bit holding 16": (tiff([16448, 65535], "i4"), 255),
    "32-bit holding 8": (tiff([64, 255], "i4"), 255),
    "float": (tiff([0.25, 1.02], "f4"), 255),
    "float to 255": (tiff([64, 255], "f4"), 255),
    "palette, transparent": (palette_with_transparency(), 0),
    "CMYK": (saved(Image.frombytes("CMYK", (2, 1), bytes([0, 0, 0, 191, 0, 0, 0, 0])), "TIFF"), 255),
}


@pytest.mark.parametrize("layout", QUARTER_GREYS)
def test_a_quarter_grey_beside_white_is_read_as_such(layout):
    picture, alpha = QUARTER_GREYS[layout]
    assert pixels(picture).tolist() == [[[64, 64, 64, alpha], [255] * 4]]


@pytest.mark.parametrize(
    ("depth", "row", "level", "grey"), [(1, 0b01000000, 0, 0), (2, 0b01110000, 1, 85), (4, 0x5F, 5, 85)]
)
def test_shallow_greys_keep_their_transparency(depth, row, level, grey):
    assert pixels(png(depth, 0, bytes([row]), [level])).tolist() == [[[grey, grey, grey, 0], [255] * 4]]
