"""`RunningText`: documents without their layout, so that line breaks cannot change an answer.

Each run of white space becomes one space, and the lines of a wrapped paragraph are joined again.
Any other line break ends a paragraph, as after a heading or between the items of a list.

A line was wrapped if it is *full*: with the next word it would have been about as wide as the
lines around it, which are those of its *block* between two blank lines.
"""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.lazy import lazy
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings, code_points
from zengo.corpus.text.character_table import CharacterTable
from zengo.corpus.text.characters import is_ideographic, unspaced_length

#: So many line feeds stand on both sides of each paragraph. A kernel can therefore look that far
#: from a character without meeting another paragraph or the end of the array.
MARGIN = 4
SPACE = ord(" ")
LINE_FEED = ord("\n")
_CARRIAGE_RETURN = ord("\r")

#: A block's width is that which this share of its lines do not exceed, so a few may stick out.
_WIDTH_QUANTILE = 0.9
#: A line is full from this share of the width, since the letters of many fonts differ in size.
_FULL_SHARE = 0.75
#: In characters: no one wraps text more widely than this.
_WIDEST_WRAP = 160
#: A narrower block is more likely a list than a column of prose, unless some line starts in lower
#: case and this share of them are full.
_NARROWEST_WRAP = 40
_FULL_LINES_IN_COLUMN = 0.8
#: In a script without spaces, a longer run than this is several words, and could have been broken.
_LONGEST_WORD = 30

# The traits of a character, as bits. Every character has the first, so that none has the value 0.
_ANY, _BLANK, _ENDS_LINE, _ENDS_BLOCK, _LOWER, _HYPHEN, _UNSPACED, _IDEOGRAPHIC = (
    1 << bit for bit in range(8)
)


def _traits_of(character: str) -> int:
    is_wide = is_ideographic(character)
    has_trait = {
        # A byte-order mark and a zero-width space are invisible, and in no word.
        _BLANK: character.isspace() or character in "\ufeff\u200b",
        _ENDS_LINE: character in "\n\r\v\x85\u2028",
        _ENDS_BLOCK: character in "\f\u2029",
        _LOWER: unicodedata.category(character) == "Ll",
        _HYPHEN: character in "-\u2010\xad",
        _UNSPACED: is_wide or unspaced_length(character) > 0,
        _IDEOGRAPHIC: is_wide,
    }
    return _ANY + sum(trait for trait, applies in has_trait.items() if applies)


_TRAITS = CharacterTable(_traits_of, np.uint8)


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
            _TRAITS.of(codes),
            self._text_starts,
            np.empty((most_paragraphs, 2), np.int64),
            np.empty(_WIDEST_WRAP + 2, np.int64),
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
            n_lines, at = _read_block(codes, traits, at, text_starts[text + 1], lines)
            width = _wrap_width(traits, lines[:n_lines], width_counts)
            for line in range(n_lines):
                start = lines[line, 0]
                end = lines[line, 1]
                size = _copy_line(codes, traits, start, end, out, origins, size)
                if line + 1 == n_lines or not _is_full(traits, lines, line, width):
                    size = _repeat(LINE_FEED, MARGIN, end, out, origins, size)
                    n_paragraphs += 1
                    paragraph_bounds[n_paragraphs] = size
                elif _was_space(traits, start, end, lines[line + 1, 0]):
                    size = _repeat(SPACE, 1, end, out, origins, size)
        text_bounds[text + 1] = size
    return n_paragraphs


@helper
def _read_block(codes: Array, traits: Array, at: int, end: int, lines: Array) -> tuple[int, int]:
    """Write where each line of the next block starts and ends, without its outer white space.

    Return the number of those lines, and where the search for another block should start.
    """
    n_lines = 0
    while True:
        n_breaks = 0
        while at < end and traits[at] & _BLANK:
            if traits[at] & _ENDS_BLOCK:
                n_breaks += 2
            elif traits[at] & _ENDS_LINE and not _leads_to_line_feed(codes, at, end):
                n_breaks += 1
            at += 1
        if at == end or (n_lines > 0 and n_breaks > 1):
            return n_lines, at

        lines[n_lines, 0] = at
        while at < end and not traits[at] & (_ENDS_LINE | _ENDS_BLOCK):
            at += 1
        while traits[at - 1] & _BLANK:
            at -= 1
        lines[n_lines, 1] = at
        n_lines += 1


@helper
def _leads_to_line_feed(codes: Array, at: int, end: int) -> bool:
    """Tell whether this is a CR of CR LF, or of the CR CR LF that converting twice leaves."""
    after = at
    while after < min(at + 2, end - 1) and codes[after] == _CARRIAGE_RETURN:
        after += 1
    return bool(after > at and codes[after] == LINE_FEED)


@helper
def _wrap_width(traits: Array, lines: Array, width_counts: Array) -> int:
    """Return the width at which a block may have been wrapped, or 0 if it was not."""
    if len(lines) < 2:
        return 0
    width_counts[:] = 0
    has_small_start = False
    for line in range(len(lines)):
        width_counts[min(lines[line, 1] - lines[line, 0], _WIDEST_WRAP + 1)] += 1
        if line > 0 and traits[lines[line, 0]] & _LOWER:
            has_small_start = True

    width = 0
    lines_within = 0
    while lines_within < _WIDTH_QUANTILE * len(lines):
        width += 1
        lines_within += width_counts[width]
    narrowest = _NARROWEST_WRAP
    if traits[lines[0, 1] - 1] & _IDEOGRAPHIC:  # Each of those takes two columns.
        narrowest //= 2
    if width >= narrowest:
        return width if width <= _WIDEST_WRAP else 0

    full_lines = 0
    for line in range(len(lines) - 1):
        full_lines += _is_full(traits, lines, line, width)
    is_column = has_small_start and full_lines >= _FULL_LINES_IN_COLUMN * (len(lines) - 1)
    return width if is_column else 0


@helper
def _is_full(traits: Array, lines: Array, line: int, width: int) -> bool:
    """Tell whether a line was broken because the next one's first word had no room on it."""
    length = lines[line, 1] - lines[line, 0]
    next_start = lines[line + 1, 0]
    word_end = next_start + 1
    last_word_end = min(lines[line + 1, 1], next_start + _LONGEST_WORD)
    while word_end < last_word_end and not traits[word_end] & (_BLANK | _IDEOGRAPHIC):
        word_end += 1
    with_next_word = length + 1 + word_end - next_start
    return bool(_FULL_SHARE * length <= width and with_next_word > _FULL_SHARE * width)


@helper
def _was_space(traits: Array, start: int, end: int, next_start: int) -> bool:
    """Tell whether a wrap took the place of a space. One after "anti-" or in Chinese did not."""
    last = traits[end - 1]
    if (last | traits[next_start]) & _UNSPACED:
        return False
    is_within_word = end - start > 1 and not traits[end - 2] & _BLANK
    return not (last & _HYPHEN and is_within_word)


@helper
def _copy_line(
    codes: Array, traits: Array, start: int, end: int, out: Array, origins: Array, size: int
) -> int:
    """Append a line with one space for each run of white space, and return the new size."""
    follows_blank = False
    for at in range(start, end):
        is_blank = traits[at] & _BLANK != 0
        # Every character is written, and kept by stepping past it, so that there is no branch.
        out[size] = SPACE if is_blank else codes[at]
        origins[size] = at
        size += 1 - (is_blank & follows_blank)
        follows_blank = is_blank
    return size


@helper
def _repeat(code: int, count: int, origin: int, out: Array, origins: Array, size: int) -> int:
    """Append a character so many times, and return the new size."""
    out[size : size + count] = code
    origins[size : size + count] = origin
    return size + count
