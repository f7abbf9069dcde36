"""Frames to a GIF or an MP4, written as they come so that a long recording needs no more memory than a short one."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

from evolve.errors import InputError
from evolve.run.files import replacing

RATE = 25  # a GIF counts in hundredths of a second
ENDINGS = (".gif", ".mp4")


def write_movie(path: Path, frames: Iterator[Image.Image]) -> int:
    """Write every frame, and return how many there were."""
    with replacing(path) as file:
        return (_write_gif if path.suffix.lower() == ".gif" else _write_mp4)(file, frames)


def _write_gif(file: BinaryIO, frames: Iterator[Image.Image]) -> int:
    """Each frame stores only the pixels that changed, with a palette of its own."""
    count, last = 0, None
    for frame in frames:
        changed = frame.point(lambda _: 255) if last is None else ImageChops.difference(frame, last)
        box = changed.getbbox() or (0, 0, 1, 1)
        patch = frame.crop(box).quantize(255, Image.Quantize.FASTOCTREE if last else Image.Quantize.MEDIANCUT)
        patch.putpalette([*(patch.getpalette() or []), *[0] * 768][:768])
        patch.paste(255, mask=Image.fromarray(~np.asarray(changed.crop(box)).any(axis=2)))
        if last is None:
            file.writelines(GifImagePlugin.getheader(patch.copy(), info={"loop": 0})[0])
        options = {"duration": 1000 // RATE, "transparency": 255, "disposal": 1, "include_color_table": True}
        file.writelines(GifImagePlugin.getdata(patch, box[:2], **options))
        count, last = count + 1, frame
    file.write(b";")
    return count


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
