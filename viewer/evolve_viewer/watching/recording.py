"""Writing frames to a GIF or an MP4 as they come, so that a long recording needs no more memory than a short one."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

from evolve.errors import InputError
from evolve.files import replacing

RATE = 25  # frames a second, which suits a GIF as it counts in hundredths of a second
ENDINGS = (".gif", ".mp4")

PALETTE_BYTES = 256 * 3
TRANSPARENT = 255  # the palette's last entry, which marks the pixels that have not changed
KEEP_LAST_FRAME = 1  # the GIF "disposal" under which a frame is drawn over the one before
GIF_TRAILER = b";"


def write_movie(path: Path, frames: Iterator[Image.Image]) -> int:
    """Write every frame, and return how many there were."""
    write = _write_gif if path.suffix.lower() == ".gif" else _write_mp4
    with replacing(path) as file:
        return write(file, frames)


def _write_gif(file: BinaryIO, frames: Iterator[Image.Image]) -> int:
    """Write a GIF in which each frame stores only the pixels that changed, with a palette of its own."""
    options = {
        "duration": 1000 // RATE,
        "transparency": TRANSPARENT,
        "disposal": KEEP_LAST_FRAME,
        "include_color_table": True,
    }
    count = 0
    last = None
    for frame in frames:
        patch, corner = _changes(frame, last)
        if last is None:
            header, _ = GifImagePlugin.getheader(patch.copy(), info={"loop": 0})
            file.writelines(header)
        file.writelines(GifImagePlugin.getdata(patch, corner, **options))
        count += 1
        last = frame
    file.write(GIF_TRAILER)
    return count


def _changes(frame: Image.Image, last: Image.Image | None) -> tuple[Image.Image, tuple[int, int]]:
    """Return the part of a frame that differs from the last one, as a paletted image, and its top left corner."""
    if last is None:
        changed = Image.new("RGB", frame.size, "white")
        method = Image.Quantize.MEDIANCUT
    else:
        changed = ImageChops.difference(frame, last)
        method = Image.Quantize.FASTOCTREE
    box = changed.getbbox() or (0, 0, 1, 1)
    patch = frame.crop(box).quantize(TRANSPARENT, method)
    palette = patch.getpalette() or []
    patch.putpalette(palette + [0] * (PALETTE_BYTES - len(palette)))
    unchanged = ~np.asarray(changed.crop(box)).any(axis=2)
    patch.paste(TRANSPARENT, mask=Image.fromarray(unchanged))
    return patch, box[:2]


def _write_mp4(file: BinaryIO, frames: Iterator[Image.Image]) -> int:
    try:
        import av
    except ImportError:
        raise InputError("Recording an MP4 needs PyAV: pip install av. A .gif needs nothing more.") from None
    count = 0
    with av.open(file, "w", format="mp4") as movie:
        stream = movie.add_stream("h264", rate=RATE, options={"crf": "20", "preset": "veryfast"})
        for count, frame in enumerate(frames, 1):
            if count == 1:
                stream.width, stream.height = (side // 2 * 2 for side in frame.size)  # H.264 needs even sizes
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), format="rgb24")))
        movie.mux(stream.encode())
    return count
