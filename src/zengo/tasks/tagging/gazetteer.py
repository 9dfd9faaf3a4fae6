"""Word lists as features: one more input column, which says what listed phrase a token is in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.corpus.files import Encoding
from zengo.corpus.source import Source
from zengo.corpus.table import Table

MOST_TOKENS = 16  # In a phrase.
_SPACES = re.compile(r"[^\S\0]+")


@dataclass(frozen=True)
class Gazetteer:
    """Phrases are kept in lower case and without spaces, so how a text is cut into tokens does
    not matter. `kinds[phrase]` numbers its name, such as "city+team"."""

    phrases: Vocabulary
    kinds: Array
    names: list[str]

    @classmethod
    def read(cls, paths: Sequence[str], encoding: Encoding) -> Self:
        """A phrase a line; after a tab its type, which is otherwise the file's name."""
        types: dict[str, set[str]] = {}
        for path in paths:
            with Source(path, encoding) as source:
                for number, line in source.lines():
                    phrase, *kind = (field.strip() for field in line.strip().split("\t"))
                    if len(kind) > 1:
                        raise InputError(
                            f"{source.place(number)}: this is not a phrase and at most one type"
                        )
                    if phrase:
                        types.setdefault(_plain(phrase), set()).add(
                            kind[0] if kind else Path(path).name.split(".")[0]
                        )
        if not types:
            raise InputError(f"{', '.join(paths)}: the gazetteer has no phrases")
        names, kinds = Strings.of(["+".join(sorted(each)) for each in types.values()]).distinct()
        return cls(Vocabulary(Strings.of([*types])), kinds, names.tolist())

    def marked(self, table: Table) -> Table:
        """Longer matches come first, and then earlier ones."""
        table.require_words()
        words, ids = table.columns[0].distinct()
        data, edges = Strings.split(_plain(words.joined())).take(ids).pack()
        room = np.repeat(table.bounds[1:], np.diff(table.bounds)) - np.arange(table.tokens)
        longest = np.diff(self.phrases.strings[1:], axis=0).max()
        marks = np.zeros(table.tokens, np.int64)
        for size in range(min(MOST_TOKENS, room.max(initial=0)), 0, -1):
            starts = np.flatnonzero(
                (room[: len(edges) - size] >= size) & (edges[size:] - edges[:-size] <= longest)
            )
            found = self.phrases.find(Strings(data, edges[starts], edges[starts + size]))
            for start, phrase in zip(
                starts[found != ABSENT].tolist(), found[found != ABSENT].tolist(), strict=True
            ):
                if not marks[start : start + size].any():
                    first = 1 + 4 * self.kinds[phrase]
                    marks[start : start + size] = (
                        first if size == 1 else [first + 1, *[first + 2] * (size - 2), first + 3]
                    )
        values = Strings.of(["-", *(f"{place}:{name}" for name in self.names for place in "SBIE")])
        return replace(table, columns=[*table.columns, values.take(marks)])

    def arrays(self) -> dict[str, Array]:
        names = string_arrays("gazetteer_kind", Strings.of(self.names))
        return (
            names
            | string_arrays("gazetteer_phrase", self.phrases.strings)
            | {"gazetteer": self.kinds}
        )

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        phrases, names = contents.vocabulary("gazetteer_phrase"), contents.strings("gazetteer_kind")
        kinds = contents.array("gazetteer", "i", phrases.size)
        require(0 <= kinds.min() <= kinds.max() < names.size, "gazetteer")
        return cls(phrases, kinds, names.tolist())


def _plain(text: str) -> str:
    return _SPACES.sub("", text.casefold())
