"""The attributes that templates give to tokens, found in a model without spelling their names.

A name's hash is put together from those of its title and its values, and looked up among the hashes
of the model's attributes. Most templates look at one word alone. Those are looked up once for each
distinct word, and each token then takes them from the words around it.

A *unit* is a marker of a sentence's edge, or else a word; in an extra column, it is a marker or a
token. The hashes of a batch's values are one array, with a row for each view and each of its units.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper, kernel
from zengo.base.key_table import UNKNOWN, KeyTable, find_numbers, number_of
from zengo.base.modelfile import require
from zengo.base.strings import Strings, Vocabulary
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
#: The kinds of unit.
_WORDS, _TOKENS = range(2)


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
    #: By kind of unit, by offset from -window on, and by token: the unit at that offset from it.
    neighbours: Array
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
        table = KeyTable(keys_of(attributes))
        if table.has_repeats:  # Two different names may have one hash, though hardly ever.
            require(Vocabulary(attributes).size == attributes.size, "attribute_names")
        #: The first arguments of `find_attributes`, which is called sooner with plain arrays.
        self.arrays = *views, *laid_out, table.slots, len(self.columns)
        #: The first arguments of `first_column_row`.
        self.row_layout = views.marker_hashes, views.cuts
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
        for number, column in enumerate(self.columns):
            first_row = first_column_row(*self.row_layout, n_words, n_tokens, number)
            space.values[first_row : first_row + n_tokens] = hashes_of(columns[column])
        find_attributes(*self.arrays, *words, *spellings_of(words), word_ids, bounds, *space)
        attributes = space.attributes[: space.entry_bounds[-1]]
        return FeatureMatrix(bounds, space.entry_bounds, attributes, ALL_ONES)

    def make_space(self, n_words: int, n_tokens: int) -> FindingSpace:
        """Return the arrays that `find_attributes` fills, for up to so many words and tokens."""
        n_values = self._n_word_views * (self._n_markers + n_words)
        n_values += len(self.columns) * (self._n_markers + n_tokens)
        n_entries = n_tokens * self._n_templates
        n_keys = n_entries + (self._n_markers + n_words - n_tokens) * self._n_word_templates
        return FindingSpace(
            values=np.empty((n_values, 2), np.uint64),
            neighbours=np.empty((2, self._n_markers + 1, n_tokens), np.uint32),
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
    n_columns: int,
    word_data: Array,
    word_starts: Array,
    word_ends: Array,
    spelling_data: Array,
    spelling_starts: Array,
    spelling_ends: Array,
    word_ids: Array,
    bounds: Array,
    values: Array,
    neighbours: Array,
    keys: Array,
    numbers: Array,
    attributes: Array,
    entry_bounds: Array,
) -> None:
    """Fill in the last six arrays, of which `values` has the extra columns' rows already."""
    views = _Views(marker_hashes, cuts, lower_case_view, dictionary_slots, entry_hashes)
    templates = _Templates(titles, term_bounds, terms, word_offsets)
    words = Strings(word_data, word_starts, word_ends)
    n_tokens = bounds[-1]
    n_units = len(marker_hashes) + len(word_starts)
    n_unit_keys = n_units * len(word_offsets)
    n_keys = n_unit_keys + n_tokens * (len(titles) - len(word_offsets))

    _hash_values(views, words, Strings(spelling_data, spelling_starts, spelling_ends), values)
    _find_neighbours(bounds, word_ids, neighbours[_WORDS])
    if n_columns:
        _find_neighbours(bounds, word_ids[:0], neighbours[_TOKENS])
    for column in range(n_columns):
        first_row = first_column_row(marker_hashes, cuts, len(word_starts), n_tokens, column)
        _copy_markers(views, values[first_row - len(marker_hashes) :])
    _write_unit_keys(templates, n_units, values, keys)
    for template in range(len(word_offsets), len(titles)):
        first_key = n_unit_keys + (template - len(word_offsets)) * n_tokens
        names = keys[first_key : first_key + n_tokens]
        _write_token_keys(templates, template, views, n_units, values, neighbours, names)
    find_numbers(attribute_slots, keys[:n_keys], numbers)
    of_tokens = numbers[n_unit_keys:n_keys]
    _list_by_token(
        templates, neighbours[_WORDS], numbers, of_tokens, attributes, entry_bounds[: n_tokens + 1]
    )


@kernel
def first_column_row(
    marker_hashes: Array, cuts: Array, n_words: int, n_tokens: int, number: int
) -> int:
    """Return the first token's row of the values, in one of the extra columns that are read."""
    n_markers = len(marker_hashes)
    return (len(cuts) + 1) * (n_markers + n_words) + number * (n_markers + n_tokens) + n_markers


@helper
def _hash_values(views: _Views, words: Strings, spellings: Strings, values: Array) -> None:
    """Fill in the rows of every view of words."""
    n_markers = len(views.marker_hashes)
    n_units = n_markers + len(words.starts)
    for view in range(len(views.cuts) + 1):
        _copy_markers(views, values[view * n_units :])
    hash_views(words, spellings, views.cuts, values[n_markers:], n_units)
    for unit in range(n_markers, n_units):
        key = as_key(values[views.lower_case_view * n_units + unit, HASH])
        number = number_of(views.dictionary_slots, key)
        _copy_hash(views.entry_hashes, number, values, len(views.cuts) * n_units + unit)


@helper
def _copy_markers(views: _Views, rows: Array) -> None:
    for marker in range(len(views.marker_hashes)):
        _copy_hash(views.marker_hashes, marker, rows, marker)


@helper
def _copy_hash(source: Array, row: int, target: Array, target_row: int) -> None:
    target[target_row, HASH] = source[row, HASH]
    target[target_row, POWER] = source[row, POWER]


@helper
def _find_neighbours(bounds: Array, ids: Array, neighbours: Array) -> None:
    """Fill in the unit at each offset from each token. With no ids, a token is its own unit."""
    window = len(neighbours) // 2
    for row in range(len(neighbours)):
        units = neighbours[row]
        for sentence in range(len(bounds) - 1):
            first, end = bounds[sentence], bounds[sentence + 1]
            for t in range(first, end):
                token = t + row - window
                if token < first:
                    unit = first - 1 - token
                elif token >= end:
                    unit = window + token - end
                else:
                    unit = 2 * window + (ids[np.uint64(token)] if len(ids) else token)
                units[np.uint64(t)] = unit


@helper
def _with_value(name: np.uint64, follows_value: bool, values: Array, unit: int) -> np.uint64:
    return joined(with_byte(name, SEPARATOR) if follows_value else name, values, np.uint64(unit))


@helper
def _write_unit_keys(templates: _Templates, n_units: int, values: Array, keys: Array) -> None:
    """Write a key for each unit, and each template that looks at one word."""
    titles, term_bounds, terms, word_offsets = templates
    for template in range(len(word_offsets)):
        names = keys[template : n_units * len(word_offsets) : len(word_offsets)]
        names[:] = titles[template, HASH]
        for term in range(term_bounds[template], term_bounds[template + 1]):
            of_view = values[terms[term, _VIEW] * n_units :]
            follows_value = term > term_bounds[template]
            for unit in range(n_units):
                names[unit] = _with_value(names[unit], follows_value, of_view, unit)
    for i in range(n_units * len(word_offsets)):
        keys[i] = as_key(keys[i])


@helper
def _write_token_keys(
    templates: _Templates,
    template: int,
    views: _Views,
    n_units: int,
    values: Array,
    neighbours: Array,
    names: Array,
) -> None:
    """Write each token's key for a template that looks at more than one word."""
    titles, term_bounds, terms, _ = templates
    n_markers = len(views.marker_hashes)
    names[:] = titles[template, HASH]
    for term in range(term_bounds[template], term_bounds[template + 1]):
        kind = _WORDS
        first_row = terms[term, _VIEW] * n_units
        column = terms[term, _VIEW] - len(views.cuts) - 1
        if column >= 0:
            kind = _TOKENS
            n_words = n_units - n_markers
            first_row = first_column_row(
                views.marker_hashes, views.cuts, n_words, len(names), column
            )
            first_row -= n_markers
        of_view = values[first_row:]
        units = neighbours[kind, n_markers // 2 + terms[term, _OFFSET]]
        follows_value = term > term_bounds[template]
        for t in range(len(names)):
            names[t] = _with_value(names[t], follows_value, of_view, units[t])
    for t in range(len(names)):
        names[t] = as_key(names[t])


@helper
def _list_by_token(
    templates: _Templates,
    neighbours: Array,
    of_units: Array,
    of_tokens: Array,
    attributes: Array,
    entry_bounds: Array,
) -> None:
    """List the attributes that the model has of each token, given the numbers of the keys."""
    n_tokens = len(entry_bounds) - 1
    n_by_unit = len(templates.word_offsets)
    window = len(neighbours) // 2
    size = np.uint64(0)
    entry_bounds[0] = 0
    for t in range(n_tokens):
        for template, offset in enumerate(templates.word_offsets):
            unit = neighbours[np.uint64(window + offset), t]
            size = _append(of_units[np.uint64(unit * n_by_unit + template)], attributes, size)
        for key in range(t, len(of_tokens), n_tokens):
            size = _append(of_tokens[np.uint64(key)], attributes, size)
        entry_bounds[t + 1] = size


@helper
def _append(number: int, attributes: Array, size: np.uint64) -> np.uint64:
    """Append the attribute that has a key's number, if there is one. This takes no branch."""
    attributes[size] = number - 1
    return size + np.uint64(number != UNKNOWN)
