"""Pictures of any depth as 8-bit RGBA. Pillow alone clips deep greys, and misses some transparent colours."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, SAMPLEFORMAT

WHITE_IS_ZERO = 0  # a TIFF's photometric interpretation
SIGNED = 2  # a TIFF's sample format
BRIGHTEST_UNIT = 4.0  # float pictures whose white is 1 may overshoot it


def upright_rgba(image: ImageFile.ImageFile) -> Image.Image:
    """Return a picture that has just been opened, in the colours and the orientation that a viewer shows."""
    if image.format == "PNG" and "transparency" in image.info:
        _rescale_transparent_colour(image)
    ImageOps.exif_transpose(image, in_place=True)
    if not image.mode.startswith(("I", "F")):
        return image.convert("RGBA")
    grey = np.rint(255 * _brightness(image)).astype(np.uint8)
    alpha = np.where(np.asarray(image) == image.info.get("transparency"), 0, 255).astype(np.uint8)
    return Image.fromarray(np.dstack([grey, grey, grey, alpha]))


def _rescale_transparent_colour(image: ImageFile.ImageFile) -> None:
    """Pillow brings these PNGs' pixels to 8 bits, but leaves their transparent colour at the file's depth."""
    _codec, _extents, _offset, layout = image.tile[0]
    colour = image.info["transparency"]
    if layout == "RGB;16B":
        image.info["transparency"] = tuple(level >> 8 for level in colour)
    elif layout in ("L;2", "L;4"):
        image.info["transparency"] = colour * 255 // (3 if layout == "L;2" else 15)


def _brightness(image: Image.Image) -> NDArray[np.float64]:
    """Return the pixels of a grey picture of more than 8 bits, from 0 for black to 1 for white."""
    tags = getattr(image, "tag_v2", {})
    bits = tags.get(BITSPERSAMPLE, [16])[0]
    signed = tags.get(SAMPLEFORMAT, [None])[0] == SIGNED
    levels = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
    if levels.dtype == np.int32 and not signed:
        levels = levels.view(np.uint32)
    value_bits = bits - 1 if signed else bits
    white = 2**value_bits - 1
    if image.mode == "F" and levels.max() <= BRIGHTEST_UNIT:
        white = 1
    elif bits > 16:  # programs store 8 or 16 bits in these as often as they use the whole range
        white = next((level for level in (255, 65535) if levels.max() <= level), white)
    brightness = np.clip(levels.astype(np.float64) / white, 0, 1)
    return np.asarray(1 - brightness if tags.get(PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO else brightness)
