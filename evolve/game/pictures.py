"""Pictures that users paint, as options. A picture is copied into the settings, so runs and champions carry it."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

EMBEDDED = "data:;base64,"
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
MAX_BYTES = 8 * 2**20
MAX_SIDE = 4096


def pixels(picture: str, fit: tuple[int, int] | None = None) -> NDArray[np.uint8]:
    """Decode a picture.

    Args:
        picture: The value of a `Picture` option that is not empty.
        fit: A width and a height. If given, the picture is scaled to just fit within them, and keeps its proportions.

    Returns:
        Red, green, blue and alpha from 0 to 255, shaped [row, column, 4], whatever the file's colour mode and depth.

    Raises:
        ValueError: The picture cannot be read, or is too large.
    """
    from PIL import Image, ImageOps

    from evolve.game.bit_depth import upright_rgba

    try:
        with Image.open(io.BytesIO(base64.b64decode(picture.removeprefix(EMBEDDED))), formats=FORMATS) as image:
            if max(image.size) > MAX_SIDE:
                raise ValueError(f"the picture is {image.width} x {image.height}, and the limit is {MAX_SIDE} a side")
            upright = upright_rgba(image)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise ValueError(f"this is not a picture that can be read ({', '.join(FORMATS)})") from None
    return np.asarray(ImageOps.contain(upright, fit, Image.Resampling.BOX) if fit else upright)


_locate: ContextVar[Callable[[str], Path]] = ContextVar("locate", default=Path)


@contextmanager
def locating_pictures(locate: Callable[[str], Path]) -> Iterator[None]:
    """While the block runs, a picture option asks `locate` for the file that it names."""
    token = _locate.set(locate)
    try:
        yield
    finally:
        _locate.reset(token)


def _embed(source: str) -> str:
    """Return the content of the file that `source` names, as text. Content and the empty string stay as they are."""
    if source and not source.startswith(EMBEDDED):
        try:
            with _locate.get()(source).expanduser().open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise ValueError(f"cannot read it: {error.strerror}") from None
        if len(data) > MAX_BYTES:
            raise ValueError(f"the picture is larger than the limit of {MAX_BYTES // 2**20} MB")
        return EMBEDDED + base64.b64encode(data).decode()
    return source


Picture = Annotated[str, AfterValidator(_embed)]
"""The type of an option that takes the path of a picture, as in `track: Picture = ""`. Read it with `pixels`."""
