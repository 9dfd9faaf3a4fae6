"""MeCab's partial parsing, in which the input fixes some boundaries, words and features."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.morph.dictionary.characters import (
    CLASSES,
    CODES,
    GROUP,
    INVOKE,
    LENGTH_SHIFT,
    MAIN_SHIFT,
)
from zengo.morph.dictionary.features import BLANK, split_fields
from zengo.morph.search.searcher import NO_MARKS, Searcher
from zengo.morph.search.viterbi import BREAK, END, ENTRY, JOIN, ORIGIN, START

#: The entry of a fixed word that no entry fits. Its pattern serves as its features.
NO_ENTRY = -1


class Constraints(NamedTuple):
    """A text, the search's mark for each character, and each fixed word's pattern by its end."""

    text: str
    marks: Array
    patterns: dict[int, str]


def unconstrained(text: str) -> Constraints:
    """Return a text that may be read in any way."""
    return Constraints(text, NO_MARKS, {})


def read_partial(given: str) -> Constraints:
    """Read lines up to EOS. Each is a piece of the text, or a word, a tab and a pattern."""
    text = ""
    marks: list[int] = []
    patterns = {}
    for line in given.split("\n"):
        if line == "EOS":
            break
        surface, *columns = line.split("\t")
        if not surface:
            continue
        text += surface
        marks += [BREAK] + [JOIN if columns else 0] * (len(surface) - 1)
        if columns:
            patterns[len(text)] = columns[0]
    return Constraints(text, np.array(marks, np.uint8), patterns)


def fitting_words(searcher: Searcher, constraints: Constraints, words: Array) -> Array:
    """Return the candidates, with each fixed word's replaced by those that fit its pattern."""
    is_fixed = np.isin(words[:, END], [*constraints.patterns])
    parts = [words[~is_fixed]]
    for origin, end in np.unique(words[is_fixed][:, [ORIGIN, END]], axis=0).tolist():
        rows = words[(words[:, ORIGIN] == origin) & (words[:, END] == end)]
        surface = constraints.text[rows[0, START] : end]
        known = [entry for entry in rows[:, ENTRY].tolist() if entry < searcher.first_unknown]
        entries = _fitting_entries(searcher, surface, known, constraints.patterns[end])
        replacements = np.repeat(rows[:1], len(entries), axis=0)
        replacements[:, ENTRY] = sorted(entries, reverse=True)  # As the search lists them.
        parts.append(replacements)
    return np.concatenate(parts)


def _fitting_entries(searcher: Searcher, surface: str, known: list[int], pattern: str) -> list[int]:
    """Try the dictionary's words, the unknown words that any text would have, and last those of
    the final character's class."""
    dictionary = searcher.dictionary
    codes = [code if code < CODES else 0 for code in map(ord, surface)]
    kinds = dictionary.characters.kinds[codes].tolist()

    def fitting(entries: list[int]) -> list[int]:
        return [entry for entry in entries if _fits(pattern, searcher.feature_text(entry))]

    def unknown(kind: int) -> list[int]:
        bounds = dictionary.unknown_bounds[kind >> MAIN_SHIFT & 255] + searcher.first_unknown
        return fitting([*range(*bounds)])

    entries = fitting(known)
    if not entries or kinds[0] & INVOKE:
        # When it has found no word, MeCab tries one character more than the class's length.
        longest_prefix = (kinds[0] >> LENGTH_SHIFT & 15) + (0 if entries else 1)
        if _is_unknown_word(kinds, searcher.longest_group, longest_prefix):
            entries += unknown(kinds[0])
    return entries or unknown(kinds[-1]) or [NO_ENTRY]


def _is_unknown_word(kinds: list[int], longest_group: int, longest_prefix: int) -> bool:
    """Return whether the rules of the first character's class make these characters a word."""
    first = kinds[0]
    is_run = all(one & other & CLASSES for one, other in pairwise(kinds))
    if first & GROUP and is_run and len(kinds) <= longest_group:
        return True
    return len(kinds) <= longest_prefix and all(first & kind & CLASSES for kind in kinds)


def _fits(pattern: str, features: str) -> bool:
    pairs = zip(split_fields(pattern), split_fields(features), strict=False)
    return all(wanted in (BLANK, field) for wanted, field in pairs)
