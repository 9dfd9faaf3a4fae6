"""Words as windows of characters, which a network's filters slide over."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zengo.base.arrays import Array, bounds_of
from zengo.base.strings import Strings, code_points
from zengo.nn.labelling.embedder import SPELLING_REACH
from zengo.tasks.tagging.backends.neural.encoded import UNKNOWN, Spellings

#: The numbers of characters: after `UNKNOWN` comes the gap around a word, and then the known ones.
_OUTSIDE_WORD = 1
_FIRST_KNOWN = 2
#: The characters read at each end of a word. Nothing in a language is longer than both together.
_CHARACTERS_AT_AN_END = 512


class Alphabet(NamedTuple):
    """The characters that a network knows."""

    #: Their code points, in order.
    points: Array

    @classmethod
    def learn(cls, words: Strings) -> Self:
        """Take the characters of the training data's different words."""
        points, counts = np.unique(code_points(_joined(words)), return_counts=True)
        # A character that is seen once is left unknown, so that the network learns about unknown
        # ones. But if words are about as few as characters, each of those may matter.
        if len(points) >= words.size:
            return cls(points)
        return cls(points[counts > 1])

    @property
    def size(self) -> int:
        """How many rows the network's table of characters needs."""
        return _FIRST_KNOWN + len(self.points)

    def spell(self, words: Strings) -> Spellings:
        """Return the window around each character of each word."""
        # With a gap as wide as the reach around each word, no window sees into another word.
        gap = "\0" * SPELLING_REACH
        points = code_points(gap + _joined(words).replace("\0", gap))
        is_gap = points == 0

        ranks = np.searchsorted(self.points, points).astype(np.int32)
        is_known = np.append(self.points, np.uint32(0))[ranks] == points
        ids = np.where(is_known, ranks + _FIRST_KNOWN, UNKNOWN)
        ids[is_gap] = _OUTSIDE_WORD

        gap_ids = ids[:SPELLING_REACH]
        padded = np.concatenate([gap_ids, ids, gap_ids])
        windows = sliding_window_view(padded, 2 * SPELLING_REACH + 1)[~is_gap]
        gap_starts = np.flatnonzero(is_gap)[::SPELLING_REACH]
        word_lengths = np.diff(gap_starts) - SPELLING_REACH
        return Spellings(windows, bounds_of(word_lengths))


def _joined(words: Strings) -> str:
    """Return the words with a NUL after each, and without the middle of any that is very long."""
    text = words.joined()
    if (words.ends - words.starts).max(initial=0) <= 2 * _CHARACTERS_AT_AN_END:
        return text
    return "\0".join(map(_shortened, text.split("\0")))


def _shortened(word: str) -> str:
    if len(word) <= 2 * _CHARACTERS_AT_AN_END:
        return word
    return word[:_CHARACTERS_AT_AN_END] + word[-_CHARACTERS_AT_AN_END:]
