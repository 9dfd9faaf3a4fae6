"""Images, as a viewer would show them."""

import os
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.imports import require_extra

require_extra("PIL", "transformers", "reading images")

from PIL import Image, ImageOps  # noqa: E402

#: Formats that Pillow reads without running another program.
_FORMATS = "JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM"
#: What Pillow raises for a damaged file, or for an array that is no image.
_PILLOW_ERRORS = ValueError, TypeError, AttributeError, SyntaxError, Image.DecompressionBombError
#: The usual values of white in images of floats, of 8 bits and of 16 bits.
_WHITE_LEVELS = 1, 255, 65_535


def open_image(image: Any, number: int = 0) -> Image.Image:
    """Return an image in RGB, upright, and on white where it is transparent.

    It may be a path, a Pillow image or an array of bytes. Messages call the last two by `number`.
    """
    is_path = isinstance(image, str | os.PathLike)
    try:
        if is_path:
            with Image.open(image, formats=_FORMATS) as file:
                return _in_colour(file)
        return _in_colour(image if isinstance(image, Image.Image) else Image.fromarray(image))
    except (OSError, *_PILLOW_ERRORS) as error:
        name = image if is_path else f"image {number}"
        cause = f"not a readable image ({error})"
        if isinstance(error, OSError) and error.strerror:
            cause = error.strerror
        raise InputError(f"{name}: {cause}") from None


def square_pixels(image: Any, number: int, side: int) -> Array:
    """Return the whole image stretched to a square, as bytes shaped (side, side, 3)."""
    return np.asarray(open_image(image, number).resize((side, side), Image.Resampling.BICUBIC))


def _in_colour(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _scaled_to_bytes(image)
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image.convert("RGB")


def _scaled_to_bytes(image: Image.Image) -> Image.Image:
    """Return an image of integers or floats as one of bytes. Pillow would clip it, not scale it."""
    values = np.asarray(image, float)
    brightest = values.max()
    white = next((level for level in _WHITE_LEVELS if brightest <= level), brightest)
    scaled = np.rint(values * (255 / white))
    return Image.fromarray(np.clip(scaled, 0, 255).astype(np.uint8))
