"""The ids, costs and features to give a new word, judged by the dictionary's words like it."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.features import BLANK, join_fields, tag_length
from zengo.morph.dictionary.field_ids import BLANK_ID, FieldVocabulary, distinct_rows, row_hashes
from zengo.morph.dictionary.lexicon import COST, LEFT_ID, POS_ID, RIGHT_ID, SIDES
from zengo.morph.dictionary.rewriting import MOST_FIELDS, NO_ID, context_ids


class _TagUsage(NamedTuple):
    """Each pairing of a tag with context ids that the dictionary has, the commonest first."""

    #: The ids of the tag's fields.
    tags: Array
    #: The parameters of one such word, but with the mean cost of them all.
    params: Array


class EntryDefaults:
    """What a dictionary does with the words of each part of speech."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._vocabulary = FieldVocabulary()
        self._tag_length = tag_length(dictionary.field_names)
        # The first unknown entry for kanji is taken to be a plain noun, as it is in IPADIC.
        kanji_class = dictionary.characters.main_class("漢")
        self._noun_entry = int(dictionary.unknown_bounds[kanji_class, 0])

    def params(self, features: Strings) -> Array:
        """Return typical parameters for words with these features, shaped (words, 4).

        They are those of most words that share the longest beginning of the tag, or else a noun's.
        Where the dictionary has rules for context ids, those decide the ids.
        """
        dictionary = self._dictionary
        fields = self._vocabulary.split(features, MOST_FIELDS)
        noun_params = dictionary.unknown.params[self._noun_entry].astype(np.int64)
        params = np.tile(noun_params, (features.size, 1))

        usage = self._usage
        for depth in range(1, self._tag_length + 1):  # A longer match overwrites a shorter one.
            known, commonest = np.unique(row_hashes(usage.tags[:, :depth]), return_index=True)
            wanted = row_hashes(_absent_as_blank(fields[:, :depth]))
            is_known = np.isin(wanted, known)
            params[is_known] = usage.params[commonest[np.searchsorted(known, wanted[is_known])]]

        for side, column in SIDES.items():
            ids = context_ids(dictionary.definitions, side, fields, self._vocabulary)
            is_valid = (ids != NO_ID) & (ids < dictionary.id_counts[column])
            params[is_valid, column] = ids[is_valid]
        return params

    def tags(self) -> list[list[str]]:
        """Return the fields of each tag that the dictionary has, the commonest first."""
        tags = self._usage.tags
        first_rows, _ = distinct_rows(tags)
        return [self._vocabulary.values(tag) for tag in tags[np.sort(first_rows)]]

    def pos_ids(self, left_ids: Array) -> Array:
        """Return, for each left id, the POS id of a word that has it, or else 0."""
        params = self._dictionary.system.params
        pos_id_of_left_id = np.zeros(self._dictionary.id_counts[LEFT_ID], int)
        pos_id_of_left_id[params[:, LEFT_ID]] = params[:, POS_ID]
        return np.asarray(pos_id_of_left_id[left_ids])

    def mean_costs(self, left_ids: Array) -> Array:
        """Return, for each left id, the mean cost of the words that have it, or else infinity."""
        params = self._dictionary.system.params
        n_left_ids = self._dictionary.id_counts[LEFT_ID]
        counts = np.bincount(params[:, LEFT_ID], minlength=n_left_ids)
        totals = np.bincount(params[:, LEFT_ID], params[:, COST], n_left_ids)
        means = np.where(counts > 0, totals / np.maximum(counts, 1), np.inf)
        return np.asarray(means[left_ids])

    def noun_features(self, surface: str) -> str:
        """Return the features of a word that has none: a common noun, which is its own lemma."""
        other_names = self._dictionary.field_names[self._tag_length :]
        other_fields = [surface if name == "lemma" else BLANK for name in other_names]
        return join_fields([*self._noun_tag, *other_fields])

    @lazy
    def _noun_tag(self) -> list[str]:
        features = self._dictionary.unknown.feature_text(self._noun_entry)
        return features.split(",")[: self._tag_length]

    @lazy
    def _usage(self) -> _TagUsage:
        system = self._dictionary.system
        tags = _absent_as_blank(self._vocabulary.split(system.features(), self._tag_length))
        first_rows, groups = distinct_rows(np.hstack([tags, system.params[:, [LEFT_ID, RIGHT_ID]]]))
        counts = np.bincount(groups)
        params = system.params[first_rows]
        params[:, COST] = np.bincount(groups, system.params[:, COST]) / counts
        commonest_first = np.argsort(-counts, kind="stable")
        return _TagUsage(tags[first_rows[commonest_first]], params[commonest_first])


def _absent_as_blank(fields: Array) -> Array:
    return np.asarray(np.maximum(fields, BLANK_ID))
