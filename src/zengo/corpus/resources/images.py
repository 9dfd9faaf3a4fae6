"""Images, as a viewer would show them."""

import os
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.extras import require_extra

require_extra("PIL", "transformers", "reading images")

from PIL import Image, ImageOps  # noqa: E402

#: Formats that Pillow reads without running another program.
_FORMATS = "JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM"


def open_image(image: Any, number: int = 0) -> Image.Image:
    """In RGB, upright, and on white where it is transparent: from a path, a Pillow image or an
    array of bytes."""
    is_path = isinstance(image, str | os.PathLike)
    try:
        if is_path:
            with Image.open(image, formats=_FORMATS) as file:
                return _in_colour(file)
        return _in_colour(image if isinstance(image, Image.Image) else Image.fromarray(image))
    except (
        OSError,
        ValueError,
        TypeError,
        AttributeError,
        SyntaxError,
        Image.DecompressionBombError,
    ) as error:
        cause = getattr(error, "strerror", None) or f"not a readable image ({error})"
        raise InputError(f"{image if is_path else f'image {number}'}: {cause}") from None


def square_pixels(image: Any, number: int, side: int) -> Array:
    """The whole image, stretched to a square."""
    return np.asarray(open_image(image, number).resize((side, side), Image.Resampling.BICUBIC))


def _in_colour(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip such values, not scale them.
        values = np.asarray(image, float)
        top = next((x for x in (1, 255, 65_535) if values.max() <= x), values.max())
        image = Image.fromarray(np.clip(np.rint(values * (255 / top)), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
