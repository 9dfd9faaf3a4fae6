"""`WordTable`: the words that a search finds, as arrays."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, segment_ends, segment_ids
from zengo.base.strings import Strings

#: The columns of a word's row. The word is `text[START:END]`, in characters, and follows a word
#: that ends at ORIGIN, so any characters from there to START are spaces. ENTRY is numbered as
#: `Searcher` says. The next two columns place the surface among the bytes of all the texts.
#: BOUNDARY_COST is what a segmenter charges for a boundary at START, or else 0.
WORD_COLUMNS = 7
ORIGIN, START, END, ENTRY, START_BYTE, END_BYTE, BOUNDARY_COST = range(WORD_COLUMNS)


class WordTable(NamedTuple):
    """The words of some texts. Text t has `rows[bounds[t]:bounds[t + 1]]`."""

    #: The texts that were searched.
    texts: Strings
    #: int32, shaped (words, WORD_COLUMNS).
    rows: Array
    bounds: Array
    #: If the search was of normal forms, the texts as given. START and END then refer to these.
    original_texts: list[str] | None = None

    @property
    def entries(self) -> Array:
        """Each word's entry."""
        return self.rows[:, ENTRY]

    @property
    def surfaces(self) -> Strings:
        """Each word's surface."""
        starts = self.rows[:, START_BYTE].astype(np.int64)
        ends = self.rows[:, END_BYTE].astype(np.int64)
        return Strings(self.texts.data, starts, ends)

    @property
    def text_numbers(self) -> Array:
        """The text that each word is in."""
        return segment_ids(self.bounds)

    def surface_list(self) -> list[str]:
        """Return each word's surface. Each distinct one is decoded once, and shared."""
        distinct, ids = self.surfaces.distinct()
        surfaces: list[str] = np.fromiter(distinct.tolist(), object, distinct.size)[ids].tolist()
        return surfaces

    def previous(self, values: Array, at_start: Array | int) -> Array:
        """Return the value of the word before each word of a path.

        A text's first word gets `at_start`, which is one value or has one for each text.
        """
        shifted = np.roll(values, 1)
        has_words = np.diff(self.bounds) > 0
        first_words, _ = segment_ends(self.bounds)
        shifted[first_words] = np.broadcast_to(at_start, has_words.shape)[has_words]
        return shifted
