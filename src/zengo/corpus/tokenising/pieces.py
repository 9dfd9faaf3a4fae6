"""Cutting a long text into pieces, so that the memory for working on it does not grow with it."""

import re
from collections.abc import Iterator

from zengo.corpus.text.characters import Offsets, kinds_of
from zengo.corpus.text.sentence_rules import SentenceRules

#: In characters. A piece is at least half as long, unless it is the last.
LONGEST_PIECE = 1 << 16
#: In characters: about 40,000 words, among which enough recur for scoring each word once to pay.
BATCH_SIZE = 3 * LONGEST_PIECE

#: Each of these finds the last such place.
_BLANK_LINE, _LINE_BREAK, _WHITE_SPACE = (
    re.compile(f"(?s:.*)(?:{ending})")
    for ending in (r"\n[ \t\r]{0,80}\n|\r\r(?!\n)|\u2029", r"[\r\n\f]", r"\s")
)
_RULES = SentenceRules()
_TO_SPACES = str.maketrans("\t\n\r\f", "    ")
_RUN_OF_SPACES = re.compile(" *")
_MOST_COMBINING_MARKS = 32


def pieces_of(text: str) -> Iterator[Offsets]:
    """Yield where each piece lies. An empty text has one piece."""
    start = 0
    while len(text) - start > LONGEST_PIECE:
        end = _end_of_piece(text, start + LONGEST_PIECE // 2, start + LONGEST_PIECE)
        yield start, end
        start = end
    yield start, len(text)


def _end_of_piece(text: str, earliest: int, latest: int) -> int:
    """Return the last place of the best kind: a blank line, a sentence, a line or a word."""
    if match := _BLANK_LINE.match(text, earliest, latest):
        return match.end()
    if starts := [earliest + start for start in _sentence_starts(text[earliest:latest])]:
        # Half a line would hide the wrap that follows it.
        line_starts = [start for start in starts if text[start - 1] in "\r\n"]
        return (line_starts or starts)[-1]
    for ending in (_LINE_BREAK, _WHITE_SPACE):
        if match := ending.match(text, earliest, latest):
            return match.end()
    # A word has to be cut, but no letter need lose its accent.
    kinds = kinds_of(text[latest - _MOST_COMBINING_MARKS : latest + 1])
    return latest - (len(kinds) - len(kinds.rstrip("~")))


def _sentence_starts(text: str) -> Iterator[int]:
    """Yield where the default rules start a sentence, in a text that still has its layout."""
    one_line = text.translate(_TO_SPACES)
    for start, _ in _RULES.breaks(one_line):
        spaces = _RUN_OF_SPACES.match(one_line, start)
        assert spaces is not None
        # The rules look past only one space.
        if spaces.end() < len(text) and not text[spaces.end()].islower():
            yield spaces.end()
