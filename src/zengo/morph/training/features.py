"""`CostFeatures`: from a flat vector of weights to the scores of entries and of connections."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from zengo.base.arrays import Array, bounds_of
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.training.entries import TrainingEntries
from zengo.morph.training.templates import NO_FEATURE_HASH, CostTemplate, MacroInput

_NO_FEATURE = -1


class _BigramFeatures(NamedTuple):
    """One template's features. The ids that it cannot tell apart share a row or a column."""

    row_of_left_id: Array
    column_of_right_id: Array
    features: Array

    def of_pairs(self, left_ids: Array, right_ids: Array) -> Array:
        """Return the feature of each pair of ids."""
        rows = self.row_of_left_id[left_ids]
        return np.asarray(self.features[rows, self.column_of_right_id[right_ids]])


class CostFeatures:
    """A weight for each feature of the entries and the connections that the corpus's lattices use.

    Connection c joins a word with `right_ids[c]` to one with `left_ids[c]`. The scores of the used
    entries and then of the connections are::

        base_scores + matrix @ weights
    """

    def __init__(
        self, entries: TrainingEntries, used_entries: Array, left_ids: Array, right_ids: Array
    ) -> None:
        self._entries = entries
        self.n_weights = 0

        # An entry's group is a feature too, since it says how often such an arc is right.
        group_hashes = entries.groups + 1
        self._unigram_features = [self._number_unigrams(group_hashes, used_entries)]
        for template in entries.templates.unigram:
            hashes = template.hashes(entries.unigram_inputs)
            self._unigram_features.append(self._number_unigrams(hashes, used_entries))
        self._bigram_features = [
            self._number_bigrams(template, left_ids, right_ids)
            for template in entries.templates.bigram
        ]

        of_entries = [features[used_entries] for features in self._unigram_features]
        of_connections = [
            bigrams.of_pairs(left_ids, right_ids) for bigrams in self._bigram_features
        ]
        blocks = [
            self._indicator_matrix(of_entries, len(used_entries)),
            self._indicator_matrix(of_connections, len(left_ids)),
        ]
        self.matrix = sparse.vstack(blocks, "csr")
        self.base_scores = np.append(
            entries.base_scores()[used_entries], entries.base_connection_scores(left_ids, right_ids)
        )

    def dictionary(self, weights: Array) -> Dictionary:
        """Return the dictionary that these weights make, of all the entries and connections."""
        entries = self._entries
        padded = np.append(weights, np.float32(0))  # _NO_FEATURE indexes this last one.
        scores = entries.base_scores() + sum(padded[each] for each in self._unigram_features)

        all_left_ids = np.arange(len(entries.left.contexts))
        all_right_ids = np.arange(len(entries.right.contexts))
        connection_scores = entries.base_connection_scores(all_left_ids[:, None], all_right_ids)
        for bigrams in self._bigram_features:
            table = padded[bigrams.features]
            connection_scores += table[:, bigrams.column_of_right_id][bigrams.row_of_left_id]
        return entries.dictionary_with(scores, connection_scores)

    def _new_features(self, count: int) -> Array:
        first = self.n_weights
        self.n_weights += count
        return np.arange(first, self.n_weights, dtype=np.int32)

    def _number_unigrams(self, hashes: Array, used_entries: Array) -> Array:
        """Make a feature of each hash that a used entry has, and return every entry's feature."""
        used_hashes = hashes[used_entries]
        known_hashes = np.unique(used_hashes[used_hashes != NO_FEATURE_HASH])
        features = self._new_features(len(known_hashes))
        if not len(known_hashes):
            return np.full(len(hashes), _NO_FEATURE, np.int32)
        nearest = np.minimum(np.searchsorted(known_hashes, hashes), len(known_hashes) - 1)
        return np.where(known_hashes[nearest] == hashes, features[nearest], _NO_FEATURE)

    def _number_bigrams(
        self, template: CostTemplate, left_ids: Array, right_ids: Array
    ) -> _BigramFeatures:
        """Make a feature of each pair of hashes that one of the connections has."""
        left_hashes = template.hashes({MacroInput.SECOND_WORD: self._entries.left.contexts})
        right_hashes = template.hashes({MacroInput.FIRST_WORD: self._entries.right.contexts})
        row_hashes, row_of_left_id = np.unique(left_hashes, return_inverse=True)
        column_hashes, column_of_right_id = np.unique(right_hashes, return_inverse=True)

        is_feature = np.zeros((len(row_hashes), len(column_hashes)), bool)
        is_feature[row_of_left_id[left_ids], column_of_right_id[right_ids]] = True
        is_feature[row_hashes == NO_FEATURE_HASH, :] = False
        is_feature[:, column_hashes == NO_FEATURE_HASH] = False
        features = np.full(is_feature.shape, _NO_FEATURE, np.int32)
        features[is_feature] = self._new_features(int(np.count_nonzero(is_feature)))
        return _BigramFeatures(row_of_left_id, column_of_right_id, features)

    def _indicator_matrix(self, features_by_template: list[Array], n_rows: int) -> sparse.csr_array:
        """Return a matrix, shaped (rows, weights), with a 1 for each feature that a row has."""
        if not features_by_template:
            return sparse.csr_array((n_rows, self.n_weights))
        features = np.stack(features_by_template, axis=1)
        is_present = features != _NO_FEATURE
        columns = features[is_present]
        row_bounds = bounds_of(is_present.sum(axis=1)).astype(np.int32)
        ones = np.ones(len(columns))
        return sparse.csr_array((ones, columns, row_bounds), (n_rows, self.n_weights))
