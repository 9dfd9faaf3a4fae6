"""The scores that a trained CRF gives to templates' attributes, whose names are never spelt out.

A name's hash is put together from those of its title and its values, and looked up among the hashes
of the model's attributes. Most templates look at one word alone. Those are looked up once for each
distinct word, and a token then takes its attributes from its neighbours' lists.
"""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper, kernel
from zengo.base.key_table import KeyTable
from zengo.base.simd import accumulate, lanes, load
from zengo.base.strings import Strings
from zengo.base.text_hashes import HASH, as_key, hashes_of, joined, keys_of, with_byte
from zengo.corpus.text.views import ViewHasher
from zengo.crf.feature_matrix import ALL_ONES, FeatureMatrix
from zengo.crf.features.attribute_names import SEPARATOR, ParsedTemplate, marker_names, title_of
from zengo.crf.features.tag_dictionary import TagDictionary
from zengo.crf.features.templates import TAG_DICTIONARY_VIEW, FeatureTemplates, column_of_view
from zengo.crf.model import CRFModel

#: Among fewer tokens than this, too few words recur for finding the distinct ones to pay.
_FEWEST_TOKENS_TO_SHARE_WORDS = 100
#: The bounds of rows that are in no sequence, and so get no scores for starting or ending one.
_NO_SEQUENCES = np.zeros(1, np.int64)
#: The columns of an array of terms.
_VIEW, _OFFSET = range(2)


class TemplateScorer:
    """Templates and a model, laid out for scoring.

    The hashes of a batch's values are rows of one array. The markers of a sentence's edges come
    first. Then a view of words has a row for each word, and an extra column one for each token.
    """

    def __init__(
        self, templates: FeatureTemplates, tag_dictionary: TagDictionary | None, model: CRFModel
    ) -> None:
        self._model = model
        self._attributes = KeyTable(keys_of(model.attributes.strings))
        self._window = templates.window
        self._marker_hashes = hashes_of(marker_names(templates.window))

        names = dict.fromkeys(term.view for each in templates.parsed for term in each.terms)
        column_views = [name for name in names if column_of_view(name) is not None]
        spelt_views = [name for name in names if name not in (*column_views, TAG_DICTIONARY_VIEW)]
        self._hasher = ViewHasher(spelt_views)
        self._columns = [column_of_view(name) or 0 for name in column_views]
        self._tag_dictionary = tag_dictionary if TAG_DICTIONARY_VIEW in names else None
        word_views = spelt_views
        if self._tag_dictionary is not None:
            self._entry_hashes = hashes_of(self._tag_dictionary.names)
            word_views = [*spelt_views, TAG_DICTIONARY_VIEW]
        self._n_word_views = len(word_views)

        groups: dict[int, list[ParsedTemplate]] = {}
        of_context: list[ParsedTemplate] = []
        for template in templates.parsed:
            offset = _offset_of_only_word(template)
            if offset is None:
                of_context.append(template)
            else:
                groups.setdefault(offset, []).append(template)
        of_words = [template for group in groups.values() for template in group]
        self._group_offsets = np.array(list(groups), np.int64)
        self._group_bounds = bounds_of([len(group) for group in groups.values()])
        self._n_context_templates = len(of_context)
        self._templates = _template_arrays([*of_words, *of_context], [*word_views, *column_views])

    def scores(self, columns: Sequence[Strings], bounds: Array) -> Array:
        """Return each token's score for each label, shaped (tokens, padded labels)."""
        n_tokens = columns[0].size
        if n_tokens < _FEWEST_TOKENS_TO_SHARE_WORDS:
            words, word_ids = columns[0], np.arange(n_tokens, dtype=np.int32)
        else:
            words, word_ids = columns[0].distinct()

        n_units = 2 * self._window + words.size  # A unit is a marker or a word.
        n_rows = n_tokens + n_units * len(self._group_offsets)
        n_keys = n_tokens * self._n_context_templates + n_units * self._group_bounds[-1]
        keys = np.empty(n_keys, np.uint64)
        key_bounds = np.empty(n_rows + 1, np.int64)
        _write_keys(
            *self._templates,
            self._group_bounds,
            self._value_hashes(words, columns),
            self._n_word_views,
            words.size,
            word_ids,
            bounds,
            self._window,
            keys,
            key_bounds,
        )
        attributes = self._attributes.find(keys)
        attributes -= 1  # Keys count from 1, so an unknown one becomes `ABSENT`.
        rows = self._model.scores(FeatureMatrix(_NO_SEQUENCES, key_bounds, attributes, ALL_ONES))
        _add_word_rows(word_ids, bounds, self._group_offsets, self._window, rows)
        return self._model.transitions.add_ends(rows[:n_tokens], bounds)

    def _value_hashes(self, words: Strings, columns: Sequence[Strings]) -> Array:
        spelt_hashes, lower_case_words = self._hasher.hashes(words)
        parts = [self._marker_hashes, spelt_hashes]
        if self._tag_dictionary is not None:
            parts.append(self._entry_hashes.take(self._tag_dictionary.find(lower_case_words), 0))
        parts += [hashes_of(columns[column]) for column in self._columns]
        return np.concatenate(parts)


def _offset_of_only_word(template: ParsedTemplate) -> int | None:
    """Return the offset of the one word that a template looks at, or None if it looks at more."""
    if any(column_of_view(term.view) is not None for term in template.terms):
        return None
    offsets = {term.offset for term in template.terms} or {0}
    return offsets.pop() if len(offsets) == 1 else None


def _template_arrays(
    templates: list[ParsedTemplate], views: list[str]
) -> tuple[Array, Array, Array]:
    """Return the hashes of the templates' titles, the bounds of their terms, and those terms."""
    terms = [(views.index(term.view), term.offset) for each in templates for term in each.terms]
    return (
        hashes_of(Strings.of([title_of(template) for template in templates])),
        bounds_of([len(template.terms) for template in templates]),
        np.array(terms, np.int64).reshape(-1, 2),
    )


@helper
def _marker_at(token: int, first: int, end: int, window: int) -> int:
    """Return the marker that stands for a token outside the sentence `first:end`."""
    return first - 1 - token if token < first else window + token - end


@kernel
def _write_keys(
    titles: Array,
    term_bounds: Array,
    terms: Array,
    group_bounds: Array,
    values: Array,
    n_word_views: int,
    n_words: int,
    word_ids: Array,
    bounds: Array,
    window: int,
    keys: Array,
    key_bounds: Array,
) -> None:
    """Write a row of keys for each token, and then one for each unit and each group."""
    n_markers = 2 * window
    first_column_row = n_markers + n_word_views * n_words
    size = 0
    key_bounds[0] = 0
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for t in range(first, end):
            for template in range(group_bounds[-1], len(titles)):
                name = titles[template, HASH]
                for term in range(term_bounds[template], term_bounds[template + 1]):
                    view = terms[term, _VIEW]
                    token = t + terms[term, _OFFSET]
                    if not first <= token < end:
                        value = _marker_at(token, first, end, window)
                    elif view < n_word_views:
                        value = n_markers + view * n_words + word_ids[token]
                    else:
                        value = first_column_row + (view - n_word_views) * len(word_ids) + token
                    name = _with_value(name, term > term_bounds[template], values, value)
                keys[size] = as_key(name)
                size += 1
            key_bounds[t + 1] = size

    row = len(word_ids)
    for unit in range(n_markers + n_words):
        for group in range(len(group_bounds) - 1):
            for template in range(group_bounds[group], group_bounds[group + 1]):
                name = titles[template, HASH]
                for term in range(term_bounds[template], term_bounds[template + 1]):
                    value = unit if unit < n_markers else unit + terms[term, _VIEW] * n_words
                    name = _with_value(name, term > term_bounds[template], values, value)
                keys[size] = as_key(name)
                size += 1
            row += 1
            key_bounds[row] = size


@helper
def _with_value(name: np.uint64, follows_value: bool, values: Array, value: int) -> np.uint64:
    return joined(with_byte(name, SEPARATOR) if follows_value else name, values, value)


@kernel
def _add_word_rows(
    word_ids: Array, bounds: Array, offsets: Array, window: int, rows: Array
) -> None:
    """Add to each token's row what the unit at each group's offset from it gives."""
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for t in range(first, end):
            for group in range(len(offsets)):
                token = t + offsets[group]
                if first <= token < end:
                    unit = 2 * window + word_ids[token]
                else:
                    unit = _marker_at(token, first, end, window)
                row = len(word_ids) + unit * len(offsets) + group
                for column in range(0, rows.shape[1], lanes(rows)):
                    accumulate(rows, t, column, load(rows, row, column))
