"""Words as Python objects."""

from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.morph.dictionary.features import Features, Names, features_class, split_fields
from zengo.morph.search.searcher import Found, Searcher
from zengo.morph.search.viterbi import ENTRY, START


class Token(NamedTuple):
    """`text[start:end]` is the word as it was given. A named field that it lacks is None."""

    surface: str
    features: Features
    start: int
    end: int

    @property
    def pos(self) -> str | None:
        return self.features.get("pos")

    @property
    def lemma(self) -> str | None:
        return self.features.get("lemma")

    @property
    def reading(self) -> str | None:
        return self.features.get("reading")

    @property
    def unknown(self) -> bool:
        return self.features.unknown


class Tokens(list[Token]):
    """The words of a `text`."""

    __slots__ = ("text",)
    text: str

    @property
    def spaces(self) -> list[str]:
        """What was skipped before each word, and after the last."""
        edges = [0, *(edge for token in self for edge in token[2:]), len(self.text)]
        return [self.text[end:start] for end, start in zip(edges[::2], edges[1::2], strict=True)]


def surfaces_of(found: Found) -> list[str]:
    """Each different one is decoded once, and shared."""
    distinct, ids = found.surfaces.distinct()
    return np.fromiter(distinct.tolist(), object, distinct.size)[ids].tolist()  # type: ignore[no-any-return]


class TokenMaker(dict[int, Features]):
    """Keeps the features of each entry that has been met, for all its tokens to share: in itself
    for single texts, and in a table for batches."""

    def __init__(self, searcher: Searcher, names: Names) -> None:
        self._searcher = searcher
        self._classes = features_class(names, False), features_class(names, True)

    def __missing__(self, entry: int) -> Features:
        self[entry] = self._parsed(entry, self._searcher.feature_text(entry))
        return self[entry]

    def _parsed(self, entry: int, text: str) -> Features:
        return self._classes[entry >= self._searcher.first_unknown](split_fields(text))

    @lazy
    def _table(self) -> tuple[Array, Array]:
        return np.empty(self._searcher.size, object), np.zeros(self._searcher.size, bool)

    def tokens(self, found: Found, texts: list[str]) -> list[Tokens]:
        (table, filled), (starts, ends, entries) = self._table, found.words[:, START : ENTRY + 1].T
        if len(new := np.unique(entries[~filled[entries]])):
            table[new] = np.fromiter(
                map(self._parsed, new.tolist(), self._searcher.features(new)), object
            )
            filled[new] = True
        rows = zip(
            surfaces_of(found), table[entries].tolist(), starts.tolist(), ends.tolist(), strict=True
        )
        flat = map(tuple.__new__, repeat(Token), rows)
        lists = [*map(Tokens, map(islice, repeat(flat), np.diff(found.bounds).tolist()))]
        for tokens, text in zip(lists, texts, strict=True):
            tokens.text = text
        return lists
