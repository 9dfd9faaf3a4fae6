"""Word lists as features: one more input column, which says what listed phrase a token is in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source
from zengo.corpus.table import Table
from zengo.corpus.text.normal_form import composed_word
from zengo.tasks.tagging.phrases import IN_MEMORY, Phrases

#: A phrase is found only if a text has it in at most so many tokens.
_MOST_TOKENS = 16
#: NUL separates the words of a column that is joined into one string, so it must stay.
_SPACES = re.compile(r"[^\S\0]+")
#: A token's place in a phrase: the only one, the first, an inner one or the last.
_PLACES = "SBIE"
_SINGLE, _BEGIN, _INSIDE, _END = range(len(_PLACES))


@dataclass(frozen=True)
class Gazetteer:
    """Phrases and their types.

    The phrases are kept in lower case and without spaces, so it does not matter how a text is cut
    into tokens.
    """

    phrases: Vocabulary
    #: For each phrase, its number among the types.
    type_ids: Array
    #: A phrase that is listed under several types has one that joins them, such as "city+team".
    types: list[str]

    @classmethod
    def read(cls, word_lists: Sequence[str | Phrases], encoding: Encoding) -> Self:
        """Gather phrases from memory, and from files with a phrase and perhaps a type on a line."""
        types_of_phrase: dict[str, set[str]] = {}
        for word_list in word_lists:
            for phrase, phrase_type in _entries(word_list, encoding):
                # Tokens are composed one by one, so a run of jamo matches only the phrase as given.
                for spelling in (composed_word(phrase), phrase):
                    types_of_phrase.setdefault(_normalised(spelling), set()).add(phrase_type)
        if not types_of_phrase:
            raise InputError(f"{', '.join(map(str, word_lists))}: the gazetteer has no phrases")
        joined_types = ["+".join(sorted(types)) for types in types_of_phrase.values()]
        types, type_ids = Strings.of(joined_types).distinct()
        return cls(Vocabulary(Strings.of(list(types_of_phrase))), type_ids, types.tolist())

    def marked(self, table: Table) -> Table:
        """Return a table with one more column, whose values are such as "B:city", or "-".

        Where matches overlap, the longer is kept, and then the earlier.
        """
        table.require_words()
        values = ["-", *(f"{place}:{name}" for name in self.types for place in _PLACES)]
        value_ids = np.zeros(table.tokens, np.int64)
        for start, length, phrase in self._matches(table):
            marks = value_ids[start : start + length]
            if marks.any():
                continue
            first_of_type = 1 + len(_PLACES) * self.type_ids[phrase]
            if length == 1:
                marks[0] = first_of_type + _SINGLE
            else:
                marks[0] = first_of_type + _BEGIN
                marks[1:-1] = first_of_type + _INSIDE
                marks[-1] = first_of_type + _END
        return replace(table, columns=[*table.columns, Strings.of(values).take(value_ids)])

    def _matches(self, table: Table) -> Iterator[tuple[int, int, int]]:
        """Yield each match's first token, its length and its phrase, the longest first."""
        words, word_ids = table.columns[0].distinct()
        # With the tokens end to end, any run of them is a slice that can be looked up as it is.
        text, offsets = Strings.split(_normalised(words.joined())).take(word_ids).pack()
        sentence_ends = np.repeat(table.bounds[1:], np.diff(table.bounds))
        tokens_left = sentence_ends - np.arange(table.tokens)
        longest_phrase = (self.phrases.strings.ends - self.phrases.strings.starts).max()

        for length in range(min(_MOST_TOKENS, tokens_left.max(initial=0)), 0, -1):
            run_bytes = offsets[length:] - offsets[:-length]
            fits_sentence = tokens_left[: len(run_bytes)] >= length
            starts = np.flatnonzero(fits_sentence & (run_bytes <= longest_phrase))
            phrases = self.phrases.find(Strings(text, offsets[starts], offsets[starts + length]))
            is_match = phrases != ABSENT
            yield from zip(starts[is_match].tolist(), repeat(length), phrases[is_match].tolist())

    def arrays(self) -> dict[str, Array]:
        """Return its part of a model file."""
        return {
            **string_arrays("gazetteer_kind", Strings.of(self.types)),
            **string_arrays("gazetteer_phrase", self.phrases.strings),
            "gazetteer": self.type_ids,
        }

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a gazetteer from a model file that holds its `arrays`."""
        phrases = contents.vocabulary("gazetteer_phrase")
        types = contents.strings("gazetteer_kind")
        type_ids = contents.array("gazetteer", "i", phrases.size)
        require(0 <= type_ids.min() <= type_ids.max() < types.size, "gazetteer")
        return cls(phrases, type_ids, types.tolist())


def _entries(word_list: str | Phrases, encoding: Encoding) -> Iterable[tuple[str, str]]:
    """Return each phrase of a word list with its type."""
    if isinstance(word_list, Phrases):
        return word_list.entries
    if word_list == IN_MEMORY:
        raise InputError(
            "this tagger was saved, and its word lists were given in memory; to train it again, "
            "give them to a new Tagger"
        )
    try:
        return list(_entries_in_file(word_list, encoding))
    except FileNotFoundError as error:
        advice = "a gazetteer's strings name files, so in Python pass phrases as {type: phrases}"
        raise FileNotFoundError(error.errno, f"{error.strerror} ({advice})", word_list) from None


def _entries_in_file(path: str, encoding: Encoding) -> Iterator[tuple[str, str]]:
    """Yield each phrase of a file with its type, which by default is the file's name."""
    default_type, _, _ = Path(path).name.partition(".")
    with Source(path, encoding) as source:
        for number, line in source.lines():
            phrase, *types = (field.strip() for field in line.strip().split("\t"))
            if len(types) > 1:
                raise InputError(
                    f"{source.place(number)}: this is not a phrase and at most one type"
                )
            if phrase:
                yield phrase, types[0] if types else default_type


def _normalised(text: str) -> str:
    return _SPACES.sub("", text.casefold())
