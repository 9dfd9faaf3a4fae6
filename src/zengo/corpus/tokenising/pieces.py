"""Cutting a long text into pieces, so that the memory for working on it does not grow with it."""

import re
from collections.abc import Iterator

from zengo.corpus.text.characters import Offsets, kinds_of

#: In characters. A piece is at least half as long, unless it is the last.
LONGEST_PIECE = 1 << 16

#: What a piece may end with, the best first. Each pattern finds the last such place.
_ENDINGS = [
    re.compile(f"(?s:.*)(?:{ending})")
    for ending in (
        r"\n[ \t\r]{0,80}\n|\r\r(?!\n)|[\f\u2029]",  # A blank line.
        r"(?:[^\W\dA-Z]{4}[.!?]|[。！？])\r?\n",  # A line that ends a sentence.
        r"[^\W\dA-Z]{4}[.!?]\s|[。！？]",  # A sentence.
        r"[\r\n]",
        r"\s",
    )
]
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
    for ending in _ENDINGS:
        match = ending.match(text, earliest, latest)
        if match:
            return match.end()
    # A word has to be cut, but no letter need lose its accent.
    kinds = kinds_of(text[latest - _MOST_COMBINING_MARKS : latest + 1])
    return latest - (len(kinds) - len(kinds.rstrip("~")))
