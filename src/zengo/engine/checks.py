"""The check that a structure has a path at all."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import NoPathError


def require_paths(totals: Array, first: int = 0) -> None:
    """`totals` are log partitions or best scores, of the structures from `first` on."""
    if not (possible := totals > -np.inf).all():
        raise NoPathError(first + int(possible.argmin()))
