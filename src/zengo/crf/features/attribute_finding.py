"""The attributes that templates give to tokens, found in a model without spelling their names.

A name's hash is put together from those of its title and its values, and looked up among the hashes
of the model's attributes. Most templates look at one word alone. Those are looked up once for each
distinct word, and each token then takes them from the words around it.

A *unit* is a marker of a sentence's edge, or a word. The hashes of a batch's values are rows of one
array: first the markers', then a row for each view and word, and then one for each extra column and
token.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper, kernel
from zengo.base.key_table import UNKNOWN, KeyTable, find_numbers, number_of
from zengo.base.strings import Strings
from zengo.base.text_hashes import HASH, POWER, as_key, hashes_of, joined, keys_of, with_byte
from zengo.corpus.text.views import hash_views, hashing_plan, spellings_of
from zengo.crf.feature_matrix import ALL_ONES, FeatureMatrix
from zengo.crf.features.attribute_names import SEPARATOR, ParsedTemplate, marker_names, title_of
from zengo.crf.features.tag_dictionary import TagDictionary
from zengo.crf.features.templates import TAG_DICTIONARY_VIEW, FeatureTemplates, column_of_view

#: Among fewer tokens than this, too few words recur for finding the distinct ones to pay.
_FEWEST_TOKENS_TO_SHARE_WORDS = 100
#: This stands for the ids of tokens that are each a word of their own.
OWN_WORDS = np.empty(0, np.int32)
#: The columns of an array of terms.
_VIEW, _OFFSET = range(2)


class _Templates(NamedTuple):
    """Templates as the kernel reads them. Those that look at one word alone come first."""

    #: The hash of each one's title.
    titles: Array
    #: Template i has the rows `term_bounds[i]:term_bounds[i + 1]` of the terms.
    term_bounds: Array
    terms: Array
    #: For each one that looks at one word, the offset of that word.
    word_offsets: Array


class _Views(NamedTuple):
    """How the values' hashes are made. The last view of words is the tag dictionary's."""

    marker_hashes: Array
    cuts: Array
    #: The view that has words in lower case.
    lower_case_view: int
    #: The slots of a `KeyTable` of the dictionary's words, and the hash of each number's entry.
    dictionary_slots: Array
    entry_hashes: Array


class FindingSpace(NamedTuple):
    """The arrays that `find_attributes` fills. The last two are those of a `FeatureMatrix`."""

    values: Array
    keys: Array
    numbers: Array
    attributes: Array
    entry_bounds: Array


class AttributeFinder:
    """Templates and a model's attributes, laid out for looking up."""

    def __init__(
        self, templates: FeatureTemplates, tag_dictionary: TagDictionary, attributes: Strings
    ) -> None:
        names = dict.fromkeys(term.view for each in templates.parsed for term in each.terms)
        column_views = [name for name in names if column_of_view(name) is not None]
        #: The extra columns that the templates read.
        self.columns = [column_of_view(name) or 0 for name in column_views]
        spelt_views, cuts = hashing_plan({*names, "lower"} - {*column_views, TAG_DICTIONARY_VIEW})
        word_views = [*spelt_views, TAG_DICTIONARY_VIEW]
        # A `KeyTable` numbers any other word 0, whose entry a dictionary has last.
        entry_hashes = hashes_of(tag_dictionary.names)[np.roll(tag_dictionary.entries, 1)]
        views = _Views(
            marker_hashes=hashes_of(marker_names(templates.window)),
            cuts=cuts,
            lower_case_view=spelt_views.index("lower"),
            dictionary_slots=KeyTable(keys_of(tag_dictionary.words.strings)).slots,
            entry_hashes=entry_hashes,
        )
        laid_out = _laid_out(templates.parsed, [*word_views, *column_views])
        #: The first arguments of `find_attributes`, which is called sooner with plain arrays.
        self.arrays = *views, *laid_out, KeyTable(keys_of(attributes)).slots
        self._n_markers = len(views.marker_hashes)
        self._n_word_views = len(word_views)
        self._n_templates = len(laid_out.titles)
        self._n_word_templates = len(laid_out.word_offsets)

    def features(self, columns: Sequence[Strings], bounds: Array) -> FeatureMatrix:
        """Return each token's attributes, in an order that does not depend on the batch."""
        words, word_ids = columns[0], OWN_WORDS
        n_tokens = n_words = len(words.starts)
        if n_tokens >= _FEWEST_TOKENS_TO_SHARE_WORDS:
            words, word_ids = words.distinct()
            n_words = words.size

        space = self.make_space(n_words, n_tokens)
        if self.columns:
            hashes = np.concatenate([hashes_of(columns[column]) for column in self.columns])
            space.values[len(space.values) - len(hashes) :] = hashes
        find_attributes(*self.arrays, *words, *spellings_of(words), word_ids, bounds, *space)
        attributes = space.attributes[: space.entry_bounds[-1]]
        return FeatureMatrix(bounds, space.entry_bounds, attributes, ALL_ONES)

    def make_space(self, n_words: int, n_tokens: int) -> FindingSpace:
        """Return the arrays that `find_attributes` fills, for up to so many words and tokens."""
        n_values = self._n_markers + self._n_word_views * n_words + len(self.columns) * n_tokens
        n_entries = n_tokens * self._n_templates
        n_keys = n_entries + (self._n_markers + n_words - n_tokens) * self._n_word_templates
        return FindingSpace(
            values=np.empty((n_values, 2), np.uint64),
            keys=np.empty(n_keys, np.uint64),
            numbers=np.empty(n_keys, np.int32),
            attributes=np.empty(n_entries, np.int32),
            entry_bounds=np.empty(n_tokens + 1, np.int64),
        )


def _offset_of_only_word(template: ParsedTemplate) -> int | None:
    """Return the offset of the one word that a template looks at, or None if it looks at more."""
    if any(column_of_view(term.view) is not None for term in template.terms):
        return None
    offsets = {term.offset for term in template.terms} or {0}
    return offsets.pop() if len(offsets) == 1 else None


def _laid_out(templates: list[ParsedTemplate], views: list[str]) -> _Templates:
    ordered = sorted(templates, key=lambda template: _offset_of_only_word(template) is None)
    terms = [(views.index(term.view), term.offset) for each in ordered for term in each.terms]
    offsets = [offset for offset in map(_offset_of_only_word, ordered) if offset is not None]
    return _Templates(
        titles=hashes_of(Strings.of([title_of(template) for template in ordered])),
        term_bounds=bounds_of([len(template.terms) for template in ordered]),
        terms=np.array(terms, np.int64).reshape(-1, 2),
        word_offsets=np.array(offsets, np.int64),
    )


class _Batch(NamedTuple):
    """Which unit each token is."""

    bounds: Array
    word_ids: Array
    n_words: int
    n_word_views: int
    window: int


@kernel
def find_attributes(
    marker_hashes: Array,
    cuts: Array,
    lower_case_view: int,
    dictionary_slots: Array,
    entry_hashes: Array,
    titles: Array,
    term_bounds: Array,
    terms: Array,
    word_offsets: Array,
    attribute_slots: Array,
    word_data: Array,
    word_starts: Array,
    word_ends: Array,
    spelling_data: Array,
    spelling_starts: Array,
    spelling_ends: Array,
    word_ids: Array,
    bounds: Array,
    values: Array,
    keys: Array,
    numbers: Array,
    attributes: Array,
    entry_bounds: Array,
) -> None:
    """Fill in the last five arrays, of which `values` has the extra columns' rows already."""
    views = _Views(marker_hashes, cuts, lower_case_view, dictionary_slots, entry_hashes)
    templates = _Templates(titles, term_bounds, terms, word_offsets)
    words = Strings(word_data, word_starts, word_ends)
    batch = _Batch(bounds, word_ids, len(word_starts), len(cuts) + 1, len(marker_hashes) // 2)
    n_unit_keys = (len(marker_hashes) + batch.n_words) * len(word_offsets)

    _hash_values(views, words, Strings(spelling_data, spelling_starts, spelling_ends), values)
    _write_unit_keys(templates, batch, values, keys)
    _write_token_keys(templates, batch, values, keys[n_unit_keys:])
    n_keys = n_unit_keys + bounds[-1] * (len(titles) - len(word_offsets))
    find_numbers(attribute_slots, keys[:n_keys], numbers)
    _list_by_token(templates, batch, numbers, numbers[n_unit_keys:], attributes, entry_bounds)


@helper
def first_column_row(marker_hashes: Array, cuts: Array, n_words: int) -> int:
    """Return the first of the values' rows that belong to the extra columns."""
    return len(marker_hashes) + (len(cuts) + 1) * n_words


@helper
def _hash_values(views: _Views, words: Strings, spellings: Strings, values: Array) -> None:
    n_markers = len(views.marker_hashes)
    n_words = len(words.starts)
    for marker in range(n_markers):
        _copy_hash(views.marker_hashes, marker, values, marker)
    of_words = values[n_markers:]
    hash_views(words, spellings, views.cuts, of_words)
    for word in range(n_words):
        key = as_key(of_words[views.lower_case_view * n_words + word, HASH])
        number = number_of(views.dictionary_slots, key)
        _copy_hash(views.entry_hashes, number, of_words, len(views.cuts) * n_words + word)


@helper
def _copy_hash(source: Array, row: int, target: Array, target_row: int) -> None:
    target[target_row, HASH] = source[row, HASH]
    target[target_row, POWER] = source[row, POWER]


@helper
def _unit_at(batch: _Batch, token: int, first: int, end: int) -> int:
    """Return the unit at a position in or around the sentence `first:end`."""
    if token < first:
        return first - 1 - token
    if token >= end:
        return batch.window + token - end
    return 2 * batch.window + (batch.word_ids[token] if len(batch.word_ids) else token)


@helper
def _value_of(batch: _Batch, unit: int, view: int) -> int:
    """Return a unit's row of the values, in a view of words. A marker has one for all views."""
    return unit if unit < 2 * batch.window else unit + view * batch.n_words


@helper
def _with_value(name: np.uint64, follows_value: bool, values: Array, value: int) -> np.uint64:
    return joined(with_byte(name, SEPARATOR) if follows_value else name, values, value)


@helper
def _write_unit_keys(templates: _Templates, batch: _Batch, values: Array, keys: Array) -> None:
    """Write a key for each unit, and each template that looks at one word."""
    titles, term_bounds, terms, word_offsets = templates
    for template in range(len(word_offsets)):
        first_term = term_bounds[template]
        for unit in range(2 * batch.window + batch.n_words):
            name = titles[template, HASH]
            for term in range(first_term, term_bounds[template + 1]):
                value = _value_of(batch, unit, terms[term, _VIEW])
                name = _with_value(name, term > first_term, values, value)
            keys[unit * len(word_offsets) + template] = as_key(name)


@helper
def _write_token_keys(templates: _Templates, batch: _Batch, values: Array, keys: Array) -> None:
    """Write a key for each token, and each of the other templates."""
    titles, term_bounds, terms, word_offsets = templates
    bounds = batch.bounds
    first_column_row = 2 * batch.window + batch.n_word_views * batch.n_words
    size = 0
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for t in range(first, end):
            for template in range(len(word_offsets), len(titles)):
                name = titles[template, HASH]
                for term in range(term_bounds[template], term_bounds[template + 1]):
                    view = terms[term, _VIEW]
                    token = t + terms[term, _OFFSET]
                    if view >= batch.n_word_views and first <= token < end:
                        value = first_column_row + (view - batch.n_word_views) * bounds[-1] + token
                    else:
                        value = _value_of(batch, _unit_at(batch, token, first, end), view)
                    name = _with_value(name, term > term_bounds[template], values, value)
                keys[size] = as_key(name)
                size += 1


@helper
def _list_by_token(
    templates: _Templates,
    batch: _Batch,
    unit_numbers: Array,
    token_numbers: Array,
    attributes: Array,
    entry_bounds: Array,
) -> None:
    """List the attributes that the model has of each token. An attribute is its number less 1."""
    n_by_unit = len(templates.word_offsets)
    n_by_token = len(templates.titles) - n_by_unit
    size = entry_bounds[0] = 0
    for sentence in range(len(batch.bounds) - 1):
        first, end = batch.bounds[sentence], batch.bounds[sentence + 1]
        for t in range(first, end):
            # Each is written, and kept only if the size grows, which takes no branch.
            for template, offset in enumerate(templates.word_offsets):
                unit = _unit_at(batch, t + offset, first, end)
                number = unit_numbers[np.uint64(unit * n_by_unit + template)]
                attributes[np.uint64(size)] = number - 1
                size += number != UNKNOWN
            for number in token_numbers[t * n_by_token : (t + 1) * n_by_token]:
                attributes[np.uint64(size)] = number - 1
                size += number != UNKNOWN
            entry_bounds[t + 1] = size
