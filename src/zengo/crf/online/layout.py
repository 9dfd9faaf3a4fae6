"""How a batch, its weights and the working memory are laid out for the online kernel.

The weights are one matrix whose rows are padded to whole vectors. It has a row for each dense
attribute of the `DesignMatrix`, then a row of transitions from each label, and then the local
weights end to end, of which those of the sparse attributes are used. A *slot* is an index into the
flattened matrix. The symbols in the comments are those of `updates`.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import padded_rows
from zengo.crf.training.design_matrix import TRAINING_DTYPE, DesignEntries, DesignMatrix
from zengo.crf.training.feature_selection import SelectedFeatures
from zengo.engine import SequenceScratch, sequence_scratch

#: The slot of a weight whose attribute has only the value 0 in the batch, and so cannot change.
NO_SLOT = -1


class OnlineData(NamedTuple):
    """A batch of training sequences, as the kernel reads it."""

    bounds: Array
    gold: Array
    sequence_weights: Array
    entries: DesignEntries
    #: Sequence s has the sparse entries `sparse_bounds[s]:sparse_bounds[s + 1]`.
    sparse_bounds: Array
    #: The row of the weights that has the transitions from label 0.
    first_transition_row: int
    n_labels: int


class WeightMatrices(NamedTuple):
    """Three matrices, each laid out as the module's docstring says."""

    values: Array
    #: Σₜ t δₜ for the algorithms that average, and the variance for AROW.
    auxiliary: Array
    #: 1 where a feature has a weight, and 0 in the other cells, which must stay 0.
    mask: Array


class Scratch(NamedTuple):
    """Working memory, large enough for any one sequence."""

    #: A sequence's scores, which become its gold labels less the predicted or the expected ones.
    scores: Array
    #: The same difference for transitions, summed over the sequence.
    transition_residuals: Array
    predicted: Array
    engine: SequenceScratch
    #: Δ, by slot. It is all 0 between sequences.
    delta: Array
    #: The slots in which Δ may be other than 0, and its values there.
    delta_slots: Array
    delta_values: Array


def slots_of_features(design: DesignMatrix, selected: SelectedFeatures, width: int) -> Array:
    """Return each selected feature's slot in the matrix of weights, or `NO_SLOT`."""
    state_slots = np.full(len(selected.labels), NO_SLOT)
    first_local_slot = (design.n_dense_rows + design.n_labels) * width
    state_slots[design.weight_ids] = first_local_slot + np.arange(len(design.weight_ids))
    dense_weight_ids = design.weight_ids[: len(design.table_cells)]
    state_slots[dense_weight_ids] = design.table_cells

    previous, labels = np.nonzero(selected.transitions)
    transition_slots = (design.n_dense_rows + previous) * width + labels
    return np.append(state_slots, transition_slots)


def allocate_scratch(data: OnlineData, n_slots: int) -> Scratch:
    """Return working memory for the data, and for a matrix of weights with this many slots."""
    longest = int(np.diff(data.bounds).max())
    # Δ lists a slot for each sparse entry, and one for each of the two paths for each dense entry
    # and each transition.
    dense_entries = np.diff(data.entries.dense_bounds[data.bounds])
    sparse_entries = np.diff(data.sparse_bounds)
    most_listed = int((2 * dense_entries + sparse_entries).max()) + 2 * longest
    return Scratch(
        scores=padded_zeros(longest, data.n_labels),
        transition_residuals=padded_zeros(data.n_labels, data.n_labels),
        predicted=np.zeros(longest, data.gold.dtype),
        engine=sequence_scratch(data.n_labels, longest),
        delta=np.zeros(n_slots, TRAINING_DTYPE),
        delta_slots=np.empty(most_listed, np.int64),
        delta_values=np.empty(most_listed, TRAINING_DTYPE),
    )


def padded_zeros(n_rows: int, n_labels: int) -> Array:
    """Return a matrix of zeros whose rows have a cell for each label, and are whole vectors."""
    matrix = padded_rows(n_rows, n_labels, TRAINING_DTYPE)
    matrix[:] = 0
    return matrix


@helper
def sparse_slot(data: OnlineData, entry: int, width: int) -> np.uint64:
    """Return the slot of a sparse entry's weight."""
    first_slot = (data.first_transition_row + data.n_labels) * width
    return np.uint64(first_slot + data.entries.sparse_weights[entry])


@helper
def sparse_cell(data: OnlineData, entry: int, first_token: int, width: int) -> np.uint64:
    """Return a sparse entry's cell, in the flattened scores of its own sequence alone."""
    return np.uint64(data.entries.sparse_cells[entry] - first_token * width)
