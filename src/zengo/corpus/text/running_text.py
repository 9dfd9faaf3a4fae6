"""`RunningText`: documents without their layout, so that line breaks cannot change an answer.

Each run of white space becomes one space, and the lines of a wrapped paragraph are joined again.
Any other line break ends a paragraph, as after a heading or between the items of a list. Soft
hyphens are dropped. `layout` has the rules that tell a wrap.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.lazy import lazy
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings, code_points
from zengo.corpus.text.layout import (
    BLANK,
    LINE_FEED,
    SOFT_HYPHEN,
    WIDEST_WRAP,
    is_wrapped,
    read_block,
    traits_in,
    wrap_was_space,
    wrap_width,
)

#: So many line feeds stand on both sides of each paragraph. A kernel can therefore look that far
#: from a character without meeting another paragraph or the end of the array.
MARGIN = 4
SPACE = ord(" ")


class RunningText:
    """The paragraphs of some texts in one array, and where each character came from.

    A *position* is an index into `codes`, and an *offset* is one into a text as it was given.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        codes = code_points("".join(texts))
        #: Where each text starts, if the texts are laid end to end.
        self._text_starts = bounds_in(texts)
        most_paragraphs = len(codes) // 2 + len(texts)
        capacity = len(codes) + MARGIN * (most_paragraphs + 1)
        running_codes = np.empty(capacity, np.uint32)
        origins = np.empty(capacity, np.int64)
        paragraph_bounds = np.empty(most_paragraphs + 1, np.int64)
        #: Text i has the positions `text_bounds[i]:text_bounds[i + 1]`.
        self.text_bounds = np.empty(len(texts) + 1, np.int64)
        n_paragraphs = _reflow(
            codes,
            traits_in(texts, codes, self._text_starts),
            self._text_starts,
            np.empty((most_paragraphs, 2), np.int64),
            np.empty(WIDEST_WRAP + 2, np.int64),
            running_codes,
            origins,
            paragraph_bounds,
            self.text_bounds,
        )
        #: The positions of each paragraph, with the margin that follows it.
        self.paragraph_bounds = paragraph_bounds[: n_paragraphs + 1]
        size = self.paragraph_bounds[-1]
        #: The code point at each position.
        self.codes = running_codes[:size]
        #: The offset of each position, if the texts are laid end to end. They never fall.
        self._origins = origins[:size]

    @lazy
    def text(self) -> str:
        """The `codes` as a string."""
        return str(self.codes.data, "utf-32-le", "surrogatepass")

    @lazy
    def is_visible(self) -> Array:
        """Whether each position has anything but white space."""
        return np.asarray((self.codes != SPACE) & (self.codes != LINE_FEED))

    def ends_of(self, starts: Array) -> Array:
        """Return where each stretch ends, if it goes up to the white space before the next."""
        ends = np.empty(len(starts), np.int64)
        _find_ends(self.codes, starts, ends)
        return ends

    def strings(self, starts: Array, ends: Array) -> Strings:
        """Return the characters between each start and its end."""
        return Strings.slices_of(self.text, starts, ends)

    def offsets(self, starts: Array, ends: Array) -> Array:
        """Return some stretches, which must be in order, as rows of two offsets into their text."""
        offsets = np.empty((len(starts), 2), np.int64)
        _find_offsets(self._origins, self._text_starts, self.text_bounds, starts, ends, offsets)
        return offsets

    def by_character(self, values: Array) -> list[Array]:
        """Move a value for each position to its character in each text. White space gets 0."""
        positions, offsets = self.visible_positions()
        moved = np.zeros((self._text_starts[-1], *values.shape[1:]), values.dtype)
        moved[offsets] = values[positions]
        return [moved[start:end] for start, end in pairwise(self._text_starts.tolist())]

    def visible_positions(self) -> tuple[Array, Array]:
        """Return the visible positions, and their offsets if the texts are laid end to end."""
        positions = np.flatnonzero(self.is_visible)
        return positions, self._origins[positions]


@kernel
def _find_ends(codes: Array, starts: Array, ends: Array) -> None:
    for i in range(len(starts)):
        end = starts[i + 1] if i + 1 < len(starts) else len(codes)
        while codes[end - 1] == LINE_FEED:
            end -= 1
        ends[i] = end - (codes[end - 1] == SPACE)


@kernel
def _find_offsets(
    origins: Array, text_starts: Array, text_bounds: Array, starts: Array, ends: Array, out: Array
) -> None:
    text = 0
    for i in range(len(starts)):
        while starts[i] >= text_bounds[text + 1]:
            text += 1
        out[i, 0] = origins[starts[i]] - text_starts[text]
        out[i, 1] = origins[ends[i] - 1] + 1 - text_starts[text]


@kernel
def _reflow(
    codes: Array,
    traits: Array,
    text_starts: Array,
    lines: Array,
    width_counts: Array,
    out: Array,
    origins: Array,
    paragraph_bounds: Array,
    text_bounds: Array,
) -> int:
    """Fill in the last four arrays, and return the number of paragraphs.

    `lines` and `width_counts` are scratch space.
    """
    size = _repeat(LINE_FEED, MARGIN, 0, out, origins, 0)
    n_paragraphs = 0
    paragraph_bounds[0] = size
    text_bounds[0] = size
    for text in range(len(text_starts) - 1):
        at = text_starts[text]
        while at < text_starts[text + 1]:
            n_lines, at = read_block(codes, traits, at, text_starts[text + 1], lines)
            block = lines[:n_lines]
            width = wrap_width(traits, block, width_counts)
            first_line = 0
            for line in range(n_lines):
                start = block[line, 0]
                end = block[line, 1]
                size = _copy_line(codes, traits, start, end, out, origins, size)
                if not is_wrapped(codes, traits, block, line, first_line, width):
                    size = _repeat(LINE_FEED, MARGIN, end, out, origins, size)
                    n_paragraphs += 1
                    paragraph_bounds[n_paragraphs] = size
                    first_line = line + 1
                elif wrap_was_space(traits, start, end, block[line + 1, 0]):
                    size = _repeat(SPACE, 1, end, out, origins, size)
        text_bounds[text + 1] = size
    return n_paragraphs


@helper
def _copy_line(
    codes: Array, traits: Array, start: int, end: int, out: Array, origins: Array, size: int
) -> int:
    """Append a line with one space for each run of white space, and return the new size."""
    follows_blank = True  # A soft hyphen that opens a word is kept, so that no word is empty.
    for at in range(start, end):
        is_blank = traits[at] & BLANK != 0
        # Every character is written, and kept by stepping past it, so that there is no branch.
        out[size] = SPACE if is_blank else codes[at]
        origins[size] = at
        is_dropped = is_blank if follows_blank else codes[at] == SOFT_HYPHEN
        size += 1 - is_dropped
        follows_blank = is_blank
    return size


@helper
def _repeat(code: int, count: int, origin: int, out: Array, origins: Array, size: int) -> int:
    """Append a character so many times, and return the new size."""
    out[size : size + count] = code
    origins[size : size + count] = origin
    return size + count
