"""Reading the layout of plain text: its lines, and which line breaks are only wraps.

A line was wrapped if it is *full*: with the next word it would have been about as wide as the
lines around it, which are those of its *block* between two blank lines. Each row of an array
`lines` has the start and the end of one line of a block, without its outer white space.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.corpus.text.character_property import CharacterProperty
from zengo.corpus.text.characters import INVISIBLE_SPACES, is_ideographic, unspaced_length

LINE_FEED = ord("\n")
SOFT_HYPHEN = ord("\xad")
_CARRIAGE_RETURN = ord("\r")
_FORM_FEED = ord("\f")
_PARAGRAPH_SEPARATOR = ord("\u2029")
_COLON = ord(":")
_FULL_STOP = ord(".")
_BRACKET = ord(")")
_HASH = ord("#")

#: A block's width is that which this share of its lines do not exceed, so a few may stick out.
_WIDTH_QUANTILE = 0.9
#: A line is full from this share of the width, since the letters of many fonts differ in size.
_FULL_SHARE = 0.75
#: In characters: no one wraps text more widely than this.
WIDEST_WRAP = 160
#: A narrower block is more likely a list than a column of prose, unless some line starts in lower
#: case and this share of them are full.
_NARROWEST_WRAP = 40
_FULL_LINES_IN_COLUMN = 0.8
#: In a script without spaces, a longer run than this is several words, and could have been broken.
_LONGEST_WORD = 30
#: In characters, with the mark that follows the number.
_LONGEST_ITEM_NUMBER = 3

#: Two lines or more that an e-mail quotes, and the marks that open each of them.
_QUOTED_LINES = re.compile(r"(?m)^(?:>.*+\n)+>.*+")
_QUOTE_MARKS = re.compile(r"(?m)^[> ]++")

# The traits of a character, as bits. Every character has the first, so that none has the value 0.
_ANY, BLANK, _ENDS_LINE, _LOWER, _DIGIT, _HYPHEN, _BULLET, _UNSPACED, _IDEOGRAPHIC = (
    1 << bit for bit in range(9)
)
# What a line may open with: "- ", "2. ", "Subject: " or "## ".
_NO_MARKER, _BULLET_MARKER, _NUMBER_MARKER, _FIELD_MARKER, _HEADING_MARKER = range(5)


def _traits_of(character: str) -> int:
    is_wide = is_ideographic(character)
    has_trait = {
        BLANK: character.isspace() or character in INVISIBLE_SPACES,
        _ENDS_LINE: character in "\n\r\v\f\x85\u2028\u2029",
        _LOWER: unicodedata.category(character) == "Ll",
        _DIGIT: character.isdecimal(),
        _HYPHEN: character in "-\u2010\xad",
        _BULLET: character in "-*+–•◦▪‣·",
        _UNSPACED: is_wide or unspaced_length(character) > 0,
        _IDEOGRAPHIC: is_wide,
    }
    return _ANY + sum(trait for trait, applies in has_trait.items() if applies)


_TRAITS = CharacterProperty(_traits_of, np.uint16)


def traits_in(texts: Sequence[str], codes: Array, text_starts: Array) -> Array:
    """Return the traits of the texts' characters. The marks that quote an e-mail are blank."""
    traits = _TRAITS.of(codes)
    for number, text in enumerate(texts):
        if "\n>" not in text:
            continue
        own_traits = traits[text_starts[number] :]
        for lines in _QUOTED_LINES.finditer(text):
            for marks in _QUOTE_MARKS.finditer(text, *lines.span()):
                own_traits[marks.start() : marks.end()] |= BLANK
    return traits


@helper
def read_block(codes: Array, traits: Array, at: int, end: int, lines: Array) -> tuple[int, int]:
    """Write the lines of the next block.

    Return the number of those lines, and where the search for another block should start.
    """
    n_lines = 0
    while True:
        n_breaks = 0
        while at < end and traits[at] & BLANK:
            if codes[at] == _PARAGRAPH_SEPARATOR:
                n_breaks += 2
            elif codes[at] == _FORM_FEED:  # A paragraph may go on over the page.
                n_breaks = max(n_breaks, 1)
            elif traits[at] & _ENDS_LINE and not _leads_to_line_feed(codes, at, end):
                n_breaks += 1
            at += 1
        if at == end or (n_lines > 0 and n_breaks > 1):
            return n_lines, at

        lines[n_lines, 0] = at
        while at < end and not traits[at] & _ENDS_LINE:
            at += 1
        while traits[at - 1] & BLANK:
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
def wrap_width(traits: Array, lines: Array, width_counts: Array) -> int:
    """Return the width at which a block may have been wrapped, or 0 if it was not."""
    if len(lines) < 2:
        return 0
    width_counts[:] = 0
    has_small_start = False
    for line in range(len(lines)):
        width_counts[min(lines[line, 1] - lines[line, 0], WIDEST_WRAP + 1)] += 1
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
        return width if width <= WIDEST_WRAP else 0

    full_lines = 0
    for line in range(len(lines) - 1):
        full_lines += _is_full(traits, lines, line, width)
    is_column = has_small_start and full_lines >= _FULL_LINES_IN_COLUMN * (len(lines) - 1)
    return width if is_column else 0


@helper
def is_wrapped(
    codes: Array, traits: Array, lines: Array, line: int, first_line: int, width: int
) -> bool:
    """Tell whether the paragraph that opens on `first_line` goes on after this line.

    A wrap may bring a dash or a number to the start of a line. So a marker opens a paragraph only
    after a colon, or after a paragraph that has the same kind of marker.
    """
    if line + 1 == len(lines) or not _is_full(traits, lines, line, width):
        return False
    own_marker = _marker(codes, traits, lines[first_line, 0], lines[first_line, 1])
    next_marker = _marker(codes, traits, lines[line + 1, 0], lines[line + 1, 1])
    if own_marker == _HEADING_MARKER:
        return False
    follows_colon = codes[lines[line, 1] - 1] == _COLON
    return next_marker == _NO_MARKER or not (follows_colon or next_marker == own_marker)


@helper
def _is_full(traits: Array, lines: Array, line: int, width: int) -> bool:
    """Tell whether the first word of the next line had no room on this one."""
    length = lines[line, 1] - lines[line, 0]
    next_start = lines[line + 1, 0]
    word_end = next_start + 1
    last_word_end = min(lines[line + 1, 1], next_start + _LONGEST_WORD)
    while word_end < last_word_end and not traits[word_end] & (BLANK | _IDEOGRAPHIC):
        word_end += 1
    with_next_word = length + 1 + word_end - next_start
    return bool(_FULL_SHARE * length <= width and with_next_word > _FULL_SHARE * width)


@helper
def _marker(codes: Array, traits: Array, start: int, end: int) -> int:
    """Return the kind of marker that a line's first word is."""
    last = start
    while last + 1 < min(end, start + _LONGEST_WORD) and not traits[last + 1] & BLANK:
        last += 1
    length = last + 1 - start
    if length == 1 and traits[start] & _BULLET:
        return _BULLET_MARKER
    if codes[start] == _HASH and codes[last] == _HASH:
        return _HEADING_MARKER
    ends_number = codes[last] == _FULL_STOP or codes[last] == _BRACKET
    if traits[start] & _DIGIT and ends_number and length <= _LONGEST_ITEM_NUMBER:
        return _NUMBER_MARKER
    if codes[last] == _COLON and not traits[start] & (_LOWER | _DIGIT):
        return _FIELD_MARKER
    return _NO_MARKER


@helper
def wrap_was_space(traits: Array, start: int, end: int, next_start: int) -> bool:
    """Tell whether a wrap took the place of a space. One after "anti-" or in Chinese did not."""
    last = traits[end - 1]
    following = traits[next_start]
    if last & following & _UNSPACED:
        return False
    if (last | following) & _UNSPACED and _is_in_unspaced_script(traits[start:end]):
        return False
    is_within_word = end - start > 1 and not traits[end - 2] & BLANK
    return not (last & _HYPHEN and is_within_word)


@helper
def _is_in_unspaced_script(line_traits: Array) -> bool:
    """Tell whether a line has more characters of such a script than it has spaces."""
    balance = 0
    for traits in line_traits:
        balance += int(traits & _UNSPACED != 0) - int(traits & BLANK != 0)
    return balance > 0
