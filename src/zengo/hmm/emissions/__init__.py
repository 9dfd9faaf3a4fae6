"""Emission distributions: the part of an HMM that scores frames, and counts them for EM.

Each is built from fixed parameters that have been checked, and knows nothing of priors or of the
estimators. A missing value is NaN, or -1 for a symbol, and is marginalised out.
"""

from typing import Protocol

from zengo.base.arrays import Array


class Emissions(Protocol):
    """What inference needs of an emission distribution.

    `scores` and `posteriors` have a row for each frame and a column for each state. Their rows are
    padded to whole SIMD vectors, so there may be spare columns on the right.
    """

    #: How many numbers the statistics hold. A block of frames is made large enough to outweigh it.
    statistics_size: int

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write log P(frame | state) into `scores`."""

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        """Return the expected sufficient statistics, each of which adds up over frames."""
