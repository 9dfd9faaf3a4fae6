"""A tagger's training sequences and their labels, with long ones cut into pieces."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, owners, ranges
from zengo.tasks.neural.course import MOST_POSITIONS
from zengo.tasks.tagging.targets import Targets

#: Backpropagation holds every position of a sequence at once, so none may fill over half a batch.
LONGEST_PIECE = MOST_POSITIONS // 2
#: The tokens on each side of a cut that lose their labels: enough to close one span and open one.
_UNLABELLED_AT_A_CUT = 2


class Pieces(NamedTuple):
    """The stretches of tokens that training reads one at a time, and what it should answer."""

    bounds: Array
    #: For each token, or with one label for a whole sequence, for each piece.
    targets: Targets

    @classmethod
    def of(cls, bounds: Array, targets: Targets, whole_sequence: bool, has_spans: bool) -> Self:
        """Cut each sequence into as few equal pieces as will do. None may be empty."""
        lengths = np.diff(bounds)
        counts = -(-lengths // LONGEST_PIECE)
        sequences = owners(bounds_of(counts))
        ranks = ranges(np.zeros_like(counts), counts)
        starts = bounds[sequences] + ranks * lengths[sequences] // counts[sequences]
        cuts = starts[ranks > 0]

        choices, gold = targets
        if whole_sequence:
            gold = gold[sequences]
        elif has_spans and len(cuts):
            # A cut may fall within a span, and no piece can start or end in the middle of one.
            near_cuts = cuts[:, None] + np.arange(-_UNLABELLED_AT_A_CUT, _UNLABELLED_AT_A_CUT)
            gold = gold.copy()
            gold[near_cuts] = len(choices)
            choices = np.concatenate([choices, np.ones_like(choices[:1])])
        return cls(np.append(starts, bounds[-1]), Targets(choices, gold))
