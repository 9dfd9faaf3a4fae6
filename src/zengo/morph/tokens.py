"""Words as Python objects."""

from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.morph.dictionary.features import FieldNames, WordFeatures, features_class, split_fields
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import END, START, WordTable

#: A function that makes a named tuple from a plain one, without the cost of a call into Python.
_new_tuple = tuple.__new__


class Token(NamedTuple):
    """A word of an analysed text.

    Attributes
    ----------
    surface : str
        The word. If the analyser normalises, it is in NFKC.
    features : WordFeatures
        The fields of its dictionary entry, as a tuple of strings that also have names.
    start : int
        The offset of its first character in the text as it was given.
    end : int
        The offset after its last character, so that `text[start:end]` is the word.

    Examples
    --------
    >>> import zengo
    >>> token = zengo.Analyzer()("犬が走った")[2]
    >>> token.surface, token.start, token.end
    ('走っ', 2, 4)
    >>> token.pos, token.lemma, token.reading, token.unknown
    ('動詞', '走る', 'ハシッ', False)
    """

    surface: str
    features: WordFeatures
    start: int
    end: int

    @property
    def pos(self) -> str | None:
        """The coarsest level of the part of speech, or None if the entry has none."""
        return self.features.get("pos")

    @property
    def lemma(self) -> str | None:
        """The dictionary form, or None if the entry has none, as is usual for an unknown word."""
        return self.features.get("lemma")

    @property
    def reading(self) -> str | None:
        """The reading in kana, or None if the entry has none."""
        return self.features.get("reading")

    @property
    def unknown(self) -> bool:
        """Whether the word is in no dictionary, and was guessed from its characters' classes."""
        return self.features.unknown


class Tokens(list[Token]):
    """The words of one text, as a list of `Token`.

    Attributes
    ----------
    text : str
        The text, as it was given.

    Examples
    --------
    >>> import zengo
    >>> tokens = zengo.Analyzer()("犬と 猫")
    >>> [token.surface for token in tokens]
    ['犬', 'と', '猫']
    >>> tokens.text, tokens.spaces
    ('犬と 猫', ['', '', ' ', ''])
    """

    __slots__ = ("text",)
    text: str

    @property
    def spaces(self) -> list[str]:
        """What was skipped before each word, and after the last, so one more string than words."""
        gap_starts = [0, *(token.end for token in self)]
        gap_ends = [*(token.start for token in self), len(self.text)]
        return [self.text[start:end] for start, end in zip(gap_starts, gap_ends, strict=True)]


class _FeatureCache(dict[int, WordFeatures]):
    """Each entry's features, which are parsed when they are first looked up."""

    def __init__(self, searcher: Searcher, names: FieldNames) -> None:
        self._searcher = searcher
        self._known_class = features_class(names, False)
        self._unknown_class = features_class(names, True)

    def __missing__(self, entry: int) -> WordFeatures:
        self[entry] = self.parse(entry, self._searcher.feature_text(entry))
        return self[entry]

    def parse(self, entry: int, text: str) -> WordFeatures:
        """Return an entry's features, given their text."""
        if entry < self._searcher.first_unknown_entry:
            return self._known_class(split_fields(text))
        return self._unknown_class(split_fields(text))


class TokenFactory:
    """Makes tokens. All the tokens of an entry share its features.

    Those are kept in a dict for single texts, and in an array for batches.
    """

    def __init__(self, searcher: Searcher, names: FieldNames) -> None:
        self._searcher = searcher
        self._cache = _FeatureCache(searcher, names)

    def best_tokens(self, text: str) -> Tokens:
        """Search one text as it is given, by the short path, and return its words."""
        features = self._cache
        tokens = Tokens(
            [
                _new_tuple(Token, (text[start:end], features[entry], start, end))
                for start, end, entry in self._searcher.best_words_of_one(text)
            ]
        )
        tokens.text = text
        return tokens

    def tokens(self, words: WordTable, texts: list[str]) -> list[Tokens]:
        """Return the words that were found in each of these texts."""
        columns = zip(
            words.surface_list(),
            self._features_of(words.entries),
            words.rows[:, START].tolist(),
            words.rows[:, END].tolist(),
            strict=True,
        )
        # These iterators are all written in C, so no Python code runs for each word.
        all_tokens = map(_new_tuple, repeat(Token), columns)
        tokens_by_text = map(islice, repeat(all_tokens), np.diff(words.bounds).tolist())
        analyses = list(map(Tokens, tokens_by_text))
        for tokens, text in zip(analyses, texts, strict=True):
            tokens.text = text
        return analyses

    @lazy
    def _feature_array(self) -> tuple[Array, Array]:
        """A place for each entry's features, and whether it has been filled."""
        n_entries = self._searcher.n_entries
        return np.empty(n_entries, object), np.zeros(n_entries, bool)

    def _features_of(self, entries: Array) -> list[WordFeatures]:
        features, is_parsed = self._feature_array
        new_entries = np.unique(entries[~is_parsed[entries]])
        if len(new_entries):
            texts = self._searcher.feature_texts(new_entries)
            parsed = map(self._cache.parse, new_entries.tolist(), texts)
            features[new_entries] = np.fromiter(parsed, object)
            is_parsed[new_entries] = True
        listed: list[WordFeatures] = features[entries].tolist()
        return listed
