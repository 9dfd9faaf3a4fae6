"""A tagger's training sequences and their labels, with long ones cut into pieces."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges, segment_ids
from zengo.tasks.neural.batching import MOST_POSITIONS
from zengo.tasks.tagging.data.targets import AllowedLabels

#: Backpropagation holds every position of a sequence at once, so none may fill over half a batch.
LONGEST_PIECE = MOST_POSITIONS // 2
#: The tokens on each side of a cut that lose their labels: enough to close one span and open one.
_UNLABELLED_AT_A_CUT = 2


class Pieces(NamedTuple):
    """The stretches of tokens that training reads one at a time."""

    bounds: Array
    #: For each piece, the number of the sequence that it is from.
    sequences: Array
    #: The first token of each piece that does not start a sequence.
    cuts: Array

    @classmethod
    def of(cls, bounds: Array) -> Self:
        """Cut each sequence into as few equal pieces as will do. None may be empty."""
        lengths = np.diff(bounds)
        piece_counts = (lengths + LONGEST_PIECE - 1) // LONGEST_PIECE
        sequences = segment_ids(bounds_of(piece_counts))
        ranks = joined_ranges(np.zeros_like(piece_counts), piece_counts)
        starts = bounds[sequences] + ranks * lengths[sequences] // piece_counts[sequences]
        return cls(np.append(starts, bounds[-1]), sequences, cuts=starts[ranks > 0])

    def with_label_of_sequence(self, targets: AllowedLabels) -> AllowedLabels:
        """Return a target for each piece, given one for each whole sequence."""
        return targets._replace(set_ids=targets.set_ids[self.sequences])

    def without_labels_at_cuts(self, targets: AllowedLabels) -> AllowedLabels:
        """Return targets for span labels that allow any label near a cut.

        A cut may fall within a span, and no piece can start or end in the middle of one.
        """
        if not len(self.cuts):
            return targets
        any_label = np.ones_like(targets.label_sets[:1])
        near_cuts = self.cuts[:, None] + np.arange(-_UNLABELLED_AT_A_CUT, _UNLABELLED_AT_A_CUT)
        set_ids = targets.set_ids.copy()
        set_ids[near_cuts] = len(targets.label_sets)
        return AllowedLabels(np.concatenate([targets.label_sets, any_label]), set_ids)
