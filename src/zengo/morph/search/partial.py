"""MeCab's partial parsing, in which the input fixes some boundaries, words and features."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.morph.dictionary.characters import (
    CLASS_BITS,
    CODE_LIMIT,
    GROUP,
    INVOKE,
    LENGTH_MASK,
    LENGTH_SHIFT,
)
from zengo.morph.dictionary.features import BLANK, split_fields
from zengo.morph.search.marks import BREAK, JOIN, NO_MARKS, UNMARKED
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import END, ENTRY, ORIGIN, START

#: The entry of a fixed word that no entry fits. Its pattern serves as its features.
NO_ENTRY = -1


class ConstrainedText(NamedTuple):
    """A text, the search's mark for each character, and each fixed word's pattern by its end."""

    text: str
    marks: Array
    patterns: dict[int, str]


def unconstrained(text: str) -> ConstrainedText:
    """Return a text that may be analysed in any way."""
    return ConstrainedText(text, NO_MARKS, {})


def read_partial_input(lines: str) -> ConstrainedText:
    """Read lines up to EOS. Each is a piece of the text, or a word, a tab and a pattern."""
    text = ""
    marks: list[int] = []
    patterns = {}
    for line in lines.split("\n"):
        if line == "EOS":
            break
        piece, *columns = line.split("\t")
        if not piece:
            continue
        text += piece
        inner_mark = JOIN if columns else UNMARKED
        marks += [BREAK] + [inner_mark] * (len(piece) - 1)
        if columns:
            patterns[len(text)] = columns[0]
    return ConstrainedText(text, np.array(marks, np.uint8), patterns)


def apply_patterns(searcher: Searcher, constrained: ConstrainedText, rows: Array) -> Array:
    """Return the candidates, with each fixed word's replaced by those that fit its pattern."""
    is_fixed = np.isin(rows[:, END], list(constrained.patterns))
    parts = [rows[~is_fixed]]
    for origin, end in np.unique(rows[is_fixed][:, [ORIGIN, END]], axis=0).tolist():
        word_rows = rows[(rows[:, ORIGIN] == origin) & (rows[:, END] == end)]
        surface = constrained.text[word_rows[0, START] : end]
        entries = word_rows[:, ENTRY]
        known_entries = entries[entries < searcher.first_unknown_entry].tolist()
        fitting = _fitting_entries(searcher, surface, known_entries, constrained.patterns[end])
        replacements = np.repeat(word_rows[:1], len(fitting), axis=0)
        replacements[:, ENTRY] = sorted(fitting, reverse=True)  # As the search lists them.
        parts.append(replacements)
    return np.concatenate(parts)


def _fitting_entries(
    searcher: Searcher, surface: str, known_entries: list[int], pattern: str
) -> list[int]:
    """Return the entries of a fixed word that fit its pattern.

    MeCab tries the dictionary's words and the unknown words that any text would have. If none of
    them fits, it tries the unknown words of the last character's class.
    """
    characters = searcher.dictionary.characters
    codes = [code if code < CODE_LIMIT else 0 for code in map(ord, surface)]
    infos = characters.infos[codes].tolist()

    def fitting(entries: Iterable[int]) -> list[int]:
        return [entry for entry in entries if _fits(pattern, searcher.feature_text(entry))]

    def fitting_unknown(character: str) -> list[int]:
        bounds = searcher.dictionary.unknown_bounds[characters.main_class(character)]
        first, end = bounds + searcher.first_unknown_entry
        return fitting(range(first, end))

    entries = fitting(known_entries)
    if not entries or infos[0] & INVOKE:
        longest_prefix = (infos[0] >> LENGTH_SHIFT) & LENGTH_MASK
        if not entries:  # MeCab then tries one character more than the class's length.
            longest_prefix += 1
        if _is_unknown_word(infos, searcher.longest_group, longest_prefix):
            entries += fitting_unknown(surface[0])
    return entries or fitting_unknown(surface[-1]) or [NO_ENTRY]


def _is_unknown_word(infos: list[int], longest_group: int, longest_prefix: int) -> bool:
    """Return whether the rules of the first character's class make these characters a word."""
    first = infos[0]
    is_run = all(earlier & later & CLASS_BITS for earlier, later in pairwise(infos))
    if first & GROUP and is_run and len(infos) <= longest_group:
        return True
    return len(infos) <= longest_prefix and all(first & info & CLASS_BITS for info in infos)


def _fits(pattern: str, features: str) -> bool:
    pairs = zip(split_fields(pattern), split_fields(features), strict=False)
    return all(wanted in (BLANK, field) for wanted, field in pairs)
