"""Count the features of a training set, and choose which of them get a weight.

Each shard counts its own features, and the counts are then merged. Both steps sort their input by
attribute, and then add up one attribute's counts at a time in a small array with a cell a label.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, non_initial_elements, segment_ids
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.parts import LabelParts
from zengo.crf.training.shards import GoldLabels, ShardFeatures

# While they are sorted, a count and the id of a set of labels are packed into one *record*. The id
# has the low bits, so the record of one occurrence, whose count is 0 or 1, fits in 16.
_SET_BITS = 15
_MOST_LABEL_SETS = 1 << _SET_BITS
_SET_MASK = _MOST_LABEL_SETS - 1
#: Model files index the weights with int32.
_MOST_WEIGHTS = 2**31 - 1
#: The tally of a label that an attribute never occurs with, even with the value 0.
_UNSEEN = -1

#: An attribute points to a label that it occurs with so often, and makes so many times as likely.
_LEAST_TELLING_COUNT = 3
_LEAST_TELLING_LIFT = 3
#: An attribute that occurs so often has weights for its labels' parts, and then for all parts.
_LEAST_COUNT_FOR_PARTS = 3
_ALL_PARTS_FROM_COUNT = 100


class FeatureSelection(NamedTuple):
    """Which features get a weight. Counts are of occurrences with a value other than 0."""

    #: A state feature or a transition must occur this often.
    min_freq: float = 0
    #: An attribute that occurs this often gets a weight for every label.
    all_states_from: float = math.inf
    #: Whether every pair of labels gets a weight, however rare it is.
    all_transitions: bool = False
    #: If this is false, no pair of labels gets one.
    any_transitions: bool = True
    #: A transition must also occur this often, unless every pair gets a weight.
    min_transition_freq: float = 1
    #: If the labels have parts, those get weights too.
    parts: LabelParts | None = None
    #: An attribute that occurs with more labels than this then has weights only for the whole
    #: labels that it points to.
    most_labels_beside_parts: int = 32


class SelectedFeatures(NamedTuple):
    """The features that have a weight, in the order of the weight vector.

    The state features come first, by attribute, and then the transitions, by row.
    """

    #: Attribute a has the weights `bounds[a]:bounds[a + 1]`.
    bounds: Array
    #: Each state feature's label.
    labels: Array
    #: Whether each transition has a weight, shaped (labels, labels).
    transitions: Array
    #: How often each weight's feature occurs with the gold labels.
    counts: Array


class _StateCounts(NamedTuple):
    """Attribute a occurs `counts[i]` times with `labels[i]`, for i in `bounds[a]:bounds[a + 1]`."""

    bounds: Array
    labels: Array
    counts: Array


class FeatureCounts(NamedTuple):
    """How often each feature occurs with a value other than 0, in a shard or in many."""

    states: _StateCounts
    #: How often each attribute occurs, with any label.
    attribute_counts: Array
    #: Each attribute's largest absolute value, or 1 if that is more.
    largest_values: Array
    #: How often each label follows each other, shaped (labels, labels).
    transition_counts: Array

    @classmethod
    def of(cls, features: ShardFeatures, gold: GoldLabels) -> Self:
        """Count one shard's features."""
        if len(gold.label_sets) > _MOST_LABEL_SETS:
            raise InputError(
                f"there are {len(gold.label_sets):,} sets of labels; "
                f"the limit is {_MOST_LABEL_SETS:,}"
            )
        matrix = features.matrix
        n_attributes = features.names.size
        n_records = np.zeros(n_attributes, np.int64)
        np.add.at(n_records, matrix.attributes, 1)
        record_bounds = bounds_of(n_records)

        records = np.empty(record_bounds[-1], np.uint16)
        attribute_counts = np.zeros(n_attributes, np.int64)
        largest_values = np.ones(n_attributes, np.float32)
        cursors = record_bounds[:-1].copy()
        _sort_occurrences(matrix, gold.ids, cursors, records, attribute_counts, largest_values)

        # A token counts for each label of its set, unless the set says nothing by having them all.
        counted_sets = gold.label_sets.copy()
        if gold.n_labels > 1:
            counted_sets[counted_sets.all(axis=1)] = False
        keep_all = FeatureSelection()
        states = _count_states(record_bounds, records, counted_sets, attribute_counts, keep_all)
        return cls(states, attribute_counts, largest_values, _count_transitions(gold))

    @classmethod
    def merged(
        cls,
        shards: Sequence[tuple[Array, "FeatureCounts"]],
        n_attributes: int,
        selection: FeatureSelection,
    ) -> Self:
        """Add up counts, and keep the state features that are selected.

        Each shard gives a pair: its attributes' ids among all `n_attributes`, and its counts.
        """
        n_records = np.zeros(n_attributes, np.int64)
        attribute_counts = np.zeros(n_attributes, np.int64)
        largest_values = np.ones(n_attributes, np.float32)
        for ids, shard in shards:
            n_records[ids] += np.diff(shard.states.bounds)
            attribute_counts[ids] += shard.attribute_counts
            largest_values[ids] = np.maximum(largest_values[ids], shard.largest_values)
        transition_counts = np.sum([shard.transition_counts for _, shard in shards], axis=0)

        record_bounds = bounds_of(n_records)
        records = np.empty(record_bounds[-1], np.int64)
        cursors = record_bounds[:-1].copy()
        for ids, shard in shards:
            _sort_counts(ids, shard.states, cursors, records)
        single_labels = np.eye(len(transition_counts), dtype=bool)
        states = _count_states(record_bounds, records, single_labels, attribute_counts, selection)
        return cls(states, attribute_counts, largest_values, transition_counts)

    def shared_among(self, incidence: Array, most_labels: int) -> tuple[Self, SelectedFeatures]:
        """Return the counts that whole labels keep, and the features of the labels' parts.

        `incidence` says whether each label has each part. An attribute that occurs with more than
        `most_labels` says little of most of them, so for those it speaks only of parts. The
        commonest attribute is the exception, since it serves as each label's bias.
        """
        keeps_labels = np.diff(self.states.bounds) <= most_labels
        keeps_labels[np.argsort(self.attribute_counts, kind="stable")[-1:]] = True
        attributes = segment_ids(self.states.bounds)
        kept = _where(self.states, keeps_labels[attributes] | _are_telling(self.states))

        # A label is a set of parts, so the parts are counted as partial labels are.
        shared = _where(self.states, self.attribute_counts[attributes] >= _LEAST_COUNT_FOR_PARTS)
        records = shared.counts.astype(np.int64) << _SET_BITS | shared.labels
        selection = FeatureSelection(all_states_from=_ALL_PARTS_FROM_COUNT)
        of_parts = _count_states(
            shared.bounds, records, incidence, self.attribute_counts, selection
        )
        no_transitions = np.zeros((incidence.shape[1],) * 2, bool)
        part_features = SelectedFeatures(
            of_parts.bounds, of_parts.labels, no_transitions, of_parts.counts
        )
        return self._replace(states=kept), part_features

    def select(self, allowed: Array, selection: FeatureSelection) -> SelectedFeatures:
        """Return all these state features, and the transitions that are selected and `allowed`."""
        is_frequent = self.transition_counts >= max(
            selection.min_freq, selection.min_transition_freq
        )
        transitions = is_frequent | selection.all_transitions
        transitions &= allowed & selection.any_transitions
        counts = [self.states.counts, self.transition_counts[transitions]]
        return SelectedFeatures(
            bounds=self.states.bounds,
            labels=self.states.labels,
            transitions=transitions,
            counts=np.concatenate(counts, dtype=np.float32),
        )


def _are_telling(states: _StateCounts) -> Array:
    """Mark the features whose attribute makes their label much likelier, or likelier than not."""
    attributes = segment_ids(states.bounds)
    shares = states.counts / np.bincount(attributes, states.counts)[attributes]
    priors = np.bincount(states.labels, states.counts) / states.counts.sum()
    least_shares = np.minimum(_LEAST_TELLING_LIFT * priors, 0.5)[states.labels]
    return np.asarray((states.counts >= _LEAST_TELLING_COUNT) & (shares >= least_shares))


def _where(states: _StateCounts, is_kept: Array) -> _StateCounts:
    """Return the counts of the features that are kept."""
    bounds = bounds_of(is_kept)[states.bounds]
    return _StateCounts(bounds, states.labels[is_kept], states.counts[is_kept])


def _count_transitions(gold: GoldLabels) -> Array:
    """Return how often each label may follow each other, shaped (labels, labels)."""
    n_sets = len(gold.label_sets)
    later_tokens = non_initial_elements(gold.bounds)
    counts = np.zeros((n_sets, n_sets), np.float32)
    np.add.at(counts, (gold.ids[later_tokens - 1], gold.ids[later_tokens]), np.float32(1))
    if gold.is_partial:
        return np.asarray(gold.label_sets.T @ counts @ gold.label_sets)
    return counts


def _count_states(
    record_bounds: Array,
    records: Array,
    label_sets: Array,
    attribute_counts: Array,
    selection: FeatureSelection,
) -> _StateCounts:
    """Add up records that are sorted by attribute, and keep the features that are selected."""
    n_labels = label_sets.shape[1]
    set_sizes = label_sets.sum(axis=1)
    gets_every_label = attribute_counts >= selection.all_states_from
    most_labels = np.minimum(np.diff(record_bounds) * set_sizes.max(), n_labels)
    capacity = int(np.where(gets_every_label, n_labels, most_labels).sum())
    if capacity > _MOST_WEIGHTS:
        raise MemoryError(
            f"the model could need {capacity:,} weights; the limit is {_MOST_WEIGHTS:,}"
        )

    _, set_members = np.nonzero(label_sets)
    states = _StateCounts(
        bounds=np.zeros(len(record_bounds), np.int64),
        labels=np.empty(capacity, np.int16),
        counts=np.empty(capacity, np.float32),
    )
    _tally_records(
        record_bounds,
        records,
        bounds_of(set_sizes),
        np.ascontiguousarray(set_members),
        float(selection.min_freq),
        gets_every_label,
        np.empty(n_labels, np.int64),
        states,
    )
    size = states.bounds[-1]
    return _StateCounts(states.bounds, states.labels[:size].copy(), states.counts[:size].copy())


@kernel
def _sort_occurrences(
    features: FeatureMatrix,
    set_ids: Array,
    cursors: Array,
    records: Array,
    attribute_counts: Array,
    largest_values: Array,
) -> None:
    """Write a record for each entry at its attribute's cursor, which makes a counting sort."""
    for t in range(len(set_ids)):
        for entry in range(features.entry_bounds[t], features.entry_bounds[t + 1]):
            attribute = features.attributes[entry]
            value = features.values[entry] if len(features.values) else 1.0
            count = 1 if value != 0 else 0
            records[cursors[attribute]] = count << _SET_BITS | set_ids[t]
            cursors[attribute] += 1
            attribute_counts[attribute] += count
            largest_values[attribute] = max(largest_values[attribute], abs(value))


@kernel
def _sort_counts(ids: Array, states: _StateCounts, cursors: Array, records: Array) -> None:
    """Write a record for each of a shard's state features at its attribute's cursor."""
    for id_in_shard, attribute in enumerate(ids):
        for i in range(states.bounds[id_in_shard], states.bounds[id_in_shard + 1]):
            records[cursors[attribute]] = int(states.counts[i]) << _SET_BITS | states.labels[i]
            cursors[attribute] += 1


@kernel
def _tally_records(
    record_bounds: Array,
    records: Array,
    set_bounds: Array,
    set_members: Array,
    min_freq: float,
    gets_every_label: Array,
    tally: Array,
    states: _StateCounts,
) -> None:
    """Fill `states` with each attribute's selected labels, in order, and their counts."""
    n_labels = len(tally)
    size = 0
    tally[:] = _UNSEEN
    for attribute in range(len(record_bounds) - 1):
        # Only the labels from the lowest to the highest are looked at afterwards.
        lowest = 0 if gets_every_label[attribute] else n_labels
        highest = n_labels - 1 if gets_every_label[attribute] else -1
        for record in records[record_bounds[attribute] : record_bounds[attribute + 1]]:
            set_id = record & _SET_MASK
            for label in set_members[set_bounds[set_id] : set_bounds[set_id + 1]]:
                tally[label] = max(tally[label], 0) + (record >> _SET_BITS)
                lowest = min(lowest, label)
                highest = max(highest, label)

        for label in range(lowest, highest + 1):
            if tally[label] >= max(min_freq, 0) or gets_every_label[attribute]:
                states.labels[size] = label
                states.counts[size] = max(tally[label], 0)
                size += 1
            tally[label] = _UNSEEN
        states.bounds[attribute + 1] = size
