"""Feature templates, which make attributes from views of a token and of its neighbours.

A template is "bias", or terms such as "lower[-1]" joined by "|". A term is a view (see
`zengo.corpus.text.views`) of the token at an offset. The template gives each token the attribute
"template=values", such as "lower[-1]|lower[0]=new|york". One that is written "title@terms" has that
title in its attributes instead.
"""

import re
from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.corpus.text.views import VIEW_NAME, View, WordViews
from zengo.crf.feature_matrix import ALL_ONES, AttributeIndexer, FeatureMatrix
from zengo.crf.features.attribute_names import (
    AttributeNamer,
    PaddedLayout,
    ParsedTemplate,
    TemplateTerm,
)

#: A term looks at most this many tokens back or ahead, as in CRF++.
LARGEST_OFFSET = 8
#: The name of the view that a `TagDictionary` gives. Model files hold it, so it cannot change.
TAG_DICTIONARY_VIEW = "usual"

_COLUMN_VIEW = "column"
_TERM = re.compile(rf"(?P<view>{VIEW_NAME.pattern})\[(?P<offset>[-+]?[0-{LARGEST_OFFSET}])\]")


def default_templates(columns: int) -> list[str]:
    """Return language-neutral templates for a word and `columns - 1` extra columns."""
    tags = TAG_DICTIONARY_VIEW
    templates = ["bias", "word[0]", "pattern[0]"]
    templates += [f"{affix}{size}[0]" for affix in ("prefix", "suffix") for size in (1, 2, 3, 4)]
    templates += [f"{tags}[0]|shape[0]", f"{tags}[-1]|{tags}[0]", f"{tags}[0]|{tags}[1]"]
    templates += [f"{tags}[{offset}]" for offset in (-2, -1, 1, 2)]

    extra_columns = [f"{_COLUMN_VIEW}{number}" for number in range(2, columns + 1)]
    for view in ("lower", "shape", *extra_columns):
        ngrams = [[-2], [-1], [0], [1], [2], [-1, 0], [0, 1]]
        if view != "lower":  # Trigrams of words are too rare to learn from.
            ngrams.append([-1, 0, 1])
        templates += ["|".join(f"{view}[{offset}]" for offset in ngram) for ngram in ngrams]

    for column in extra_columns:
        for word_offset, column_offset in ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)):
            templates.append(f"lower[{word_offset}]|{column}[{column_offset}]")
    return templates


class FeatureTemplates:
    """Parsed templates, for sentences that have `columns` input columns, of which the word is one.

    `features` takes those columns with the tokens of all the sentences end to end, and the bounds
    of the sentences.
    """

    def __init__(self, templates: Sequence[str], columns: int) -> None:
        self.templates = list(templates)
        self.columns = columns
        self.parsed = [_parse_template(template, columns) for template in templates]
        offsets = (term.offset for template in self.parsed for term in template.terms)
        #: How far the terms look back or ahead.
        self.window = max(map(abs, offsets), default=0)

    def features(
        self,
        columns: Sequence[Strings],
        bounds: Array,
        dictionary_view: View | None,
        index: AttributeIndexer,
    ) -> FeatureMatrix:
        """Return every token's attributes.

        `dictionary_view` has each token's entry in the tag dictionary, if the templates use that.
        In training, tokens of the same word may have different entries.
        """
        words = WordViews(columns[0])
        views = []
        for name in self._namer.view_names:
            if name == TAG_DICTIONARY_VIEW and dictionary_view is not None:
                views.append(dictionary_view)
            else:
                views.append(_view_of_tokens(name, words, columns))
        layout = PaddedLayout.of_sentences(bounds, self.window)
        entry_bounds = np.arange(bounds[-1] + 1) * len(self.parsed)
        attributes = self._namer.attribute_ids(views, layout, index)
        return FeatureMatrix(bounds, entry_bounds, attributes, ALL_ONES)

    @lazy
    def _namer(self) -> AttributeNamer:
        return AttributeNamer(self.parsed, self.window)


def _parse_template(template: str, columns: int) -> ParsedTemplate:
    title, _, body = template.rpartition("@")
    terms = []
    if body not in ("bias", ""):
        terms = [_parse_term(text, columns) for text in body.split("|")]
    return ParsedTemplate(title or body, terms)


def _parse_term(text: str, columns: int) -> TemplateTerm:
    match = _TERM.fullmatch(text)
    if match is None:
        raise InputError(
            f"{text!r} is not a view with an offset from -{LARGEST_OFFSET} to {LARGEST_OFFSET}, "
            "like lower[-1]"
        )
    view = match["view"]
    if (column_of_view(view) or 0) >= columns:
        raise InputError(f"{text!r} is beyond the {columns} input columns")
    return TemplateTerm(view, int(match["offset"]))


def column_of_view(view: str) -> int | None:
    """Return the index, from 0, of the column that a view such as "column2" shows, or None."""
    return int(view.removeprefix(_COLUMN_VIEW)) - 1 if view.startswith(_COLUMN_VIEW) else None


def _view_of_tokens(name: str, words: WordViews, columns: Sequence[Strings]) -> View:
    column = column_of_view(name)
    if column is not None:
        return View(*columns[column].distinct())
    view_of_words = words.view(name)
    return View(view_of_words.values, view_of_words.ids[words.ids])
