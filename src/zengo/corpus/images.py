"""Moved."""  # SHIM

from zengo.corpus.resources.images import open_image as opened  # SHIM
from zengo.corpus.resources.images import square_pixels as square_pixels  # SHIM

__all__ = ["opened", "square_pixels"]  # SHIM
