"""Words as Python objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.morph.fields import Features, Names, features_class, split_fields
from zengo.morph.searcher import Found, Searcher
from zengo.morph.viterbi import END, ENTRY, START

_MOST_KEPT = 200_000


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


class Parsed(NamedTuple):
    """What a thread can do for a batch's tokens before any is made. Token i's surface is
    `surfaces[surface_ids[i]]`, and likewise its entry."""

    found: Found
    surfaces: Any
    surface_ids: Array
    entries: Array
    entry_ids: Array

    @classmethod
    def of(cls, found: Found, with_entries: bool = True) -> "Parsed":
        entries = np.unique(found.words[: None if with_entries else 0, ENTRY], return_inverse=True)
        return cls(found, *found.surfaces.distinct(), *entries)

    def words(self) -> list[str]:
        return _spread(self.surfaces.tolist(), self.surface_ids)


class TokenMaker(dict[int, Features]):
    """Keeps each entry's features, which all its tokens share."""

    def __init__(self, searcher: Searcher, names: Names) -> None:
        self._searcher = searcher
        self._classes = features_class(names, False), features_class(names, True)

    def __missing__(self, entry: int) -> Features:
        return self._learn([entry])[entry]

    def _learn(self, entries: list[int]) -> dict[int, Features]:
        first_unknown, texts = self._searcher.first_unknown, self._searcher.features(entries)
        made = {
            entry: self._classes[entry >= first_unknown](split_fields(text))
            for entry, text in zip(entries, texts, strict=True)
        }
        if len(self) > _MOST_KEPT:
            self.clear()
        self.update(made)
        return made

    def tokens(self, parsed: Parsed, texts: list[str]) -> list[Tokens]:
        entries, (_, words, bounds) = parsed.entries.tolist(), parsed.found
        if missing := [entry for entry in entries if entry not in self]:
            self._learn(missing)
        features = _spread([*map(self.__getitem__, entries)], parsed.entry_ids)
        rows = zip(
            parsed.words(), features, words[:, START].tolist(), words[:, END].tolist(), strict=True
        )
        flat = [*map(tuple.__new__, repeat(Token), rows)]
        lists = [Tokens(flat[first:last]) for first, last in pairwise(bounds.tolist())]
        for tokens, text in zip(lists, texts, strict=True):
            tokens.text = text
        return lists


def _spread(values: list[Any], ids: Array) -> list[Any]:
    return np.fromiter(values, object, len(values))[ids].tolist()  # type: ignore[no-any-return]


@contextmanager
def no_collection() -> Iterator[None]:
    """Making many containers sets off collections that cost more than the making, and tokens
    form no cycles for them to find."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
