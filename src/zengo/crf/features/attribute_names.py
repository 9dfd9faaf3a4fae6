"""Spell out the attribute names that templates give, and look up their ids.

Most tokens repeat a name that an earlier token had. Such a token shares that name, so that few
names are written and looked up twice.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, segment_ids
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings, append, concatenate
from zengo.corpus.text.views import View
from zengo.crf.feature_matrix import AttributeIndexer

SEPARATOR = ord("|")

# A key's hash is the middle bits of its product with a large odd number.
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_HASH_SHIFT = 24
#: With this many combinations of values, different ones could overflow to the same key.
_TOO_MANY_KEYS = 2.0**63

# The buffer's first size suits usual names. If they fill it, they are written again.
_BYTES_PER_NAME = 32
_SPARE_BYTES = 64
_BUFFER_GROWTH = 4
_BUFFER_FULL = -1


class TemplateTerm(NamedTuple):
    """A view of the token at an offset from the current one, such as "lower[-1]"."""

    view: str
    offset: int


class ParsedTemplate(NamedTuple):
    """A template, whose attributes are named "title=value|value|...", with a value a term."""

    title: str
    terms: list[TemplateTerm]


def title_of(template: ParsedTemplate) -> str:
    """Return how the names of a template's attributes begin."""
    return f"{template.title}=" if template.terms else template.title


def marker_names(window: int) -> Strings:
    """Return the values that stand before a sentence's start, and then those after its end."""
    distances = range(1, window + 1)
    before = [f"<start-{distance}>" for distance in distances]
    return Strings.of(before + [f"<end+{distance}>" for distance in distances])


class PaddedLayout(NamedTuple):
    """A line of cells that holds sentences, with `window` cells of padding on both sides of each.

    So the token at an offset from another is simply that many cells on. A cell holds an id. The
    ids below 2 · window are the padding's markers, such as "<start-1>", and the ids of a view's
    values come after them.
    """

    #: Every cell, with only the markers filled in.
    markers: Array
    #: The cell of each token.
    token_cells: Array
    window: int

    @classmethod
    def of_sentences(cls, bounds: Array, window: int) -> Self:
        """Return the layout of the tokens of these sentences."""
        n_sentences = len(bounds) - 1
        padding_before = (2 * np.arange(n_sentences) + 1) * window
        first_cells = bounds[:-1] + padding_before
        end_cells = bounds[1:] + padding_before

        distances = np.arange(window)
        markers = np.empty(bounds[-1] + 2 * window * n_sentences, np.int32)
        markers[(first_cells - 1)[:, None] - distances] = distances
        markers[end_cells[:, None] + distances] = distances + window
        token_cells = np.arange(bounds[-1]) + padding_before[segment_ids(bounds)]
        return cls(markers, token_cells, window)

    def fill(self, ids_by_view: Sequence[Array]) -> Array:
        """Return the id in each cell for each view, shaped (views, cells)."""
        cells = np.empty((len(ids_by_view), len(self.markers)), np.int32)
        cells[:] = self.markers
        for row, ids in zip(cells, ids_by_view, strict=True):
            row[self.token_cells] = ids + 2 * self.window
        return cells


class _TemplateArrays(NamedTuple):
    """Templates as the kernel takes them."""

    #: How each template's names begin.
    titles: Strings
    #: Template i has the terms `term_bounds[i]:term_bounds[i + 1]`.
    term_bounds: Array
    #: Each term's view, as an index into `AttributeNamer.view_names`.
    views: Array
    offsets: Array


class AttributeNamer:
    """Gives each token of a layout one attribute for each of some templates."""

    def __init__(self, templates: Sequence[ParsedTemplate], window: int) -> None:
        terms = [term for template in templates for term in template.terms]
        #: The views that the templates use, in the order in which `attribute_ids` takes them.
        self.view_names = list(dict.fromkeys(term.view for term in terms))
        self.n_templates = len(templates)
        self.window = window

        self._templates = _TemplateArrays(
            titles=Strings.of([title_of(template) for template in templates]),
            term_bounds=bounds_of([len(template.terms) for template in templates]),
            views=np.array([self.view_names.index(term.view) for term in terms], np.int64),
            offsets=np.array([term.offset for term in terms], np.int64),
        )
        self._markers = marker_names(window)

    def attribute_ids(
        self, views: list[View], layout: PaddedLayout, index: AttributeIndexer
    ) -> Array:
        """Return the id of each template's attribute, for each token in turn."""
        values = concatenate([self._markers, *(view.values for view in views)])
        value_bounds = bounds_of([view.values.size for view in views])
        cells = layout.fill([view.ids for view in views])

        n_tokens = len(layout.token_cells)
        name_ids = np.empty((self.n_templates, n_tokens), np.int32)
        name_bounds = np.empty(name_ids.size + 1, np.int64)
        keys = np.empty(n_tokens, np.int64)
        token_by_hash = np.zeros(1 << n_tokens.bit_length(), np.uint32)
        capacity = _BYTES_PER_NAME * name_ids.size + _SPARE_BYTES
        n_names = _BUFFER_FULL
        while n_names == _BUFFER_FULL:
            names = np.empty(capacity, np.uint8)
            n_names = _write_names(
                self._templates,
                values,
                value_bounds,
                cells,
                layout.token_cells,
                self.window,
                keys,
                token_by_hash,
                names,
                name_bounds,
                name_ids,
            )
            capacity *= _BUFFER_GROWTH

        id_of_name = index(Strings.packed(names, name_bounds[: n_names + 1]))
        attributes = np.empty(name_ids.size, np.int32)
        _gather_by_token(id_of_name, name_ids, attributes)
        return attributes


@helper
def _append_string(names: Array, at: int, strings: Strings, i: int) -> int:
    """Write string i at an offset, and return the offset after it, where one more byte fits.

    If it does not fit, or if the offset is `_BUFFER_FULL` already, the result is `_BUFFER_FULL`.
    """
    if at == _BUFFER_FULL or at + strings.ends[i] - strings.starts[i] >= len(names):
        return _BUFFER_FULL
    return append(names, at, strings.data, strings.starts[i], strings.ends[i])


@kernel
def _write_names(
    templates: _TemplateArrays,
    values: Strings,
    value_bounds: Array,
    cells: Array,
    token_cells: Array,
    window: int,
    keys: Array,
    token_by_hash: Array,
    names: Array,
    name_bounds: Array,
    name_ids: Array,
) -> int:
    """Write the names, point `name_ids[template, token]` at them, and return their number.

    For one template, the ids of a token's values are the digits of a key, so tokens that have the
    same key have the same name. `token_by_hash` remembers the last token with each hash of a key.
    """
    n_markers = 2 * window
    n_names = 0
    name_bounds[0] = 0
    for template in range(len(name_ids)):
        terms = range(templates.term_bounds[template], templates.term_bounds[template + 1])
        keys[:] = 0
        possible_keys = 1.0
        for term in terms:
            view = templates.views[term]
            radix = value_bounds[view + 1] - value_bounds[view] + n_markers
            possible_keys *= radix
            for t in range(len(keys)):
                keys[t] = keys[t] * radix + cells[view, token_cells[t] + templates.offsets[term]]

        for t in range(len(keys)):
            slot = (keys[t] * _HASH_MULTIPLIER >> _HASH_SHIFT) & (len(token_by_hash) - 1)
            # The slot may be left from another key or another template, so the key is checked.
            earlier = token_by_hash[slot]
            if earlier < t and keys[earlier] == keys[t] and possible_keys < _TOO_MANY_KEYS:
                name_ids[template, t] = name_ids[template, earlier]
                continue

            end = _append_string(names, name_bounds[n_names], templates.titles, template)
            for term in terms:
                view = templates.views[term]
                value = cells[view, token_cells[t] + templates.offsets[term]]
                # All views share the markers, and each has its own stretch of the values after
                # them. Multiplying saves a branch that could not be predicted.
                string = value + (value >= n_markers) * value_bounds[view]
                end = _append_string(names, end, values, string)
                if end != _BUFFER_FULL and term + 1 < terms.stop:
                    names[end] = SEPARATOR
                    end += 1
            if end == _BUFFER_FULL:
                return _BUFFER_FULL
            name_ids[template, t] = n_names
            token_by_hash[slot] = t
            n_names += 1
            name_bounds[n_names] = end
    return n_names


@kernel
def _gather_by_token(id_of_name: Array, name_ids: Array, attributes: Array) -> None:
    """Set `attributes` to `id_of_name[name_ids].T.ravel()`, without the copies."""
    n_templates, n_tokens = name_ids.shape
    for t in range(n_tokens):
        for template in range(n_templates):
            attributes[t * n_templates + template] = id_of_name[name_ids[template, t]]
