"""Feature templates, which make attributes from views of a token and of its neighbours.

A template is "bias", or terms such as "lower[-1]" joined by "|". A term is a view (see
`zengo.corpus.text.views`) of the token at an offset. The template gives each token the attribute
"template=values", such as "lower[-1]|lower[0]=new|york". One that is written "title@terms" has that
title in its attributes instead.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, lanes, load
from zengo.base.strings import Strings
from zengo.corpus.text.views import VIEW_NAME, View, WordViews
from zengo.crf.feature_matrix import ALL_ONES, AttributeIndexer, FeatureMatrix
from zengo.crf.features.attribute_names import (
    AttributeNamer,
    PaddedLayout,
    ParsedTemplate,
    TemplateTerm,
)
from zengo.crf.model import CRFModel

#: A term looks at most this many tokens back or ahead, as in CRF++.
LARGEST_OFFSET = 8
#: The name of the view that a `TagDictionary` gives. Model files hold it, so it cannot change.
TAG_DICTIONARY_VIEW = "usual"

_COLUMN_VIEW = "column"
_TERM = re.compile(rf"(?P<view>{VIEW_NAME.pattern})\[(?P<offset>[-+]?[0-{LARGEST_OFFSET}])\]")
#: Among fewer tokens than this, too few words recur for scoring each word once to pay.
_FEWEST_TOKENS_TO_SCORE_BY_WORD = 256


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

    The methods take those columns with the tokens of all the sentences end to end, and the bounds
    of the sentences.
    """

    def __init__(self, templates: Sequence[str], columns: int) -> None:
        self.templates = list(templates)
        self.columns = columns
        parsed = [_parse_template(template, columns) for template in templates]
        offsets = (term.offset for template in parsed for term in template.terms)
        window = max(map(abs, offsets), default=0)
        self._namer = AttributeNamer(parsed, window)

        # Most templates look at one word alone, so `scores` can score them once for each distinct
        # word. They are grouped by the offset of that word.
        context_templates = []
        word_templates: dict[int, list[ParsedTemplate]] = {}
        for template in parsed:
            offset = _offset_of_only_word(template)
            if offset is None:
                context_templates.append(template)
            else:
                word_templates.setdefault(offset, []).append(_at_offset_zero(template))
        groups = word_templates.values()
        self._context_namer = AttributeNamer(context_templates, window)
        self._word_namer = AttributeNamer([each for group in groups for each in group], window)
        self._group_offsets = np.array(list(word_templates), np.int64)
        self._group_sizes = np.array([len(group) for group in groups], np.int64)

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
        layout = PaddedLayout.of_sentences(bounds, self._namer.window)
        return _feature_matrix(self._namer, views, layout, bounds, index)

    def scores(
        self,
        columns: Sequence[Strings],
        bounds: Array,
        look_up_words: Callable[[Strings], View],
        model: CRFModel,
    ) -> Array:
        """Return the scores that a model gives to these features, shaped (tokens, padded labels).

        `look_up_words` gives the tag dictionary's entries for words in lower case.
        """
        words = WordViews(columns[0], look_up_words)
        scores_by_word = bounds[-1] >= _FEWEST_TOKENS_TO_SCORE_BY_WORD
        namer = self._context_namer if scores_by_word else self._namer
        layout = PaddedLayout.of_sentences(bounds, namer.window)
        views = [_view_of_tokens(name, words, columns) for name in namer.view_names]
        scores = model.scores(_feature_matrix(namer, views, layout, bounds, model.attributes.find))
        if scores_by_word:
            word_scores = self._score_words(words, model)
            [word_ids] = layout.fill([words.ids])
            _add_word_scores(word_scores, word_ids, layout.named_cells, self._group_offsets, scores)
        return scores

    def _score_words(self, words: WordViews, model: CRFModel) -> Array:
        """Return a row of scores for each marker or distinct word, and each group of templates."""
        namer = self._word_namer
        layout = PaddedLayout.of_words(words.count, namer.window)
        views = [words.view(name) for name in namer.view_names]
        rows = FeatureMatrix(
            bounds=np.zeros(1, np.int64),  # The rows are in no sequence, so get no end scores.
            entry_bounds=bounds_of(np.tile(self._group_sizes, len(layout.named_cells))),
            attributes=namer.attribute_ids(views, layout, model.attributes.find),
            values=ALL_ONES,
        )
        return model.scores(rows)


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
    if view.startswith(_COLUMN_VIEW) and _column_index(view) >= columns:
        raise InputError(f"{text!r} is beyond the {columns} input columns")
    return TemplateTerm(view, int(match["offset"]))


def _column_index(view: str) -> int:
    """Return the index, from 0, of the column that a view such as "column2" shows."""
    return int(view.removeprefix(_COLUMN_VIEW)) - 1


def _offset_of_only_word(template: ParsedTemplate) -> int | None:
    """Return the offset of the one word that a template looks at, or None if it looks at more."""
    if any(term.view.startswith(_COLUMN_VIEW) for term in template.terms):
        return None
    offsets = {term.offset for term in template.terms} or {0}
    return offsets.pop() if len(offsets) == 1 else None


def _at_offset_zero(template: ParsedTemplate) -> ParsedTemplate:
    """Return a template that gives a word itself the name that it would give to a neighbour."""
    return template._replace(terms=[term._replace(offset=0) for term in template.terms])


def _view_of_tokens(name: str, words: WordViews, columns: Sequence[Strings]) -> View:
    if name.startswith(_COLUMN_VIEW):
        return View(*columns[_column_index(name)].distinct())
    view_of_words = words.view(name)
    return View(view_of_words.values, view_of_words.ids[words.ids])


def _feature_matrix(
    namer: AttributeNamer,
    views: list[View],
    layout: PaddedLayout,
    bounds: Array,
    index: AttributeIndexer,
) -> FeatureMatrix:
    entry_bounds = np.arange(bounds[-1] + 1) * namer.n_templates
    return FeatureMatrix(bounds, entry_bounds, namer.attribute_ids(views, layout, index), ALL_ONES)


@kernel
def _add_word_scores(
    word_scores: Array, word_ids: Array, token_cells: Array, offsets: Array, scores: Array
) -> None:
    """Add to each token's scores what the word at each offset from it gives.

    Row `word * len(offsets) + group` of `word_scores` is what a word gives to a token when it
    stands at `offsets[group]` from it.
    """
    for t in range(len(scores)):
        for group, offset in enumerate(offsets):
            row = word_ids[token_cells[t] + offset] * len(offsets) + group
            for column in range(0, word_scores.shape[1], lanes(word_scores)):
                accumulate(scores, t, column, load(word_scores, row, column))
