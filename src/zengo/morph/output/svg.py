"""A word lattice as SVG."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from zengo.morph.tokens import Token

# All sizes are in pixels.
_CHARACTER_WIDTH = 64
_SIDE_MARGIN = 8
#: The text itself stands above the rows of words.
_TEXT_HEIGHT = 36
_TEXT_BASELINE = 24
_TEXT_FONT = 20
_ROW_HEIGHT = 46
#: A word's box is this much narrower on each side than its characters, and lower than its row.
_BOX_INSET = 2
_ROW_GAP = 6
_SURFACE_BASELINE = 17
_SURFACE_FONT = 14
_CAPTION_BASELINE = 33
_CAPTION_FONT = 10
#: A caption has room for so many letters of the part of speech under each character.
_POS_LETTERS_PER_CHARACTER = 3

_FILL = "#3b82c4"
#: A box's opacity runs from the first to the sum of both, with its word's probability.
_LEAST_OPACITY = 0.05
_OPACITY_RANGE = 0.45
_BEST_STROKE = "#173f63"
_OTHER_STROKE = "#b8c4cf"


class DrawnWord(NamedTuple):
    """A word to draw, its probability, and whether it is on the best path."""

    token: Token
    probability: float
    is_best: bool


def lattice_svg(text: str, words: Sequence[DrawnWord]) -> str:
    """Draw each word as a box under its characters.

    The best path has the first row, and likelier words are higher and darker.
    """
    elements = [
        _text_element((position + 0.5) * _CHARACTER_WIDTH, _TEXT_BASELINE, _TEXT_FONT, character)
        for position, character in enumerate(text)
    ]
    first_free_rows = [0] * len(text)
    for word in sorted(words, key=lambda word: (not word.is_best, -word.probability)):
        covered = range(word.token.start, word.token.end)
        row = max(first_free_rows[position] for position in covered)
        for position in covered:
            first_free_rows[position] = row + 1
        elements += _word_elements(word, row)

    width = len(text) * _CHARACTER_WIDTH + 2 * _SIDE_MARGIN
    height = _TEXT_HEIGHT + max([1, *first_free_rows]) * _ROW_HEIGHT
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{-_SIDE_MARGIN} 0 {width} {height}" font-family="sans-serif" '
        'text-anchor="middle">'
    )
    background = f'<rect x="{-_SIDE_MARGIN}" width="{width}" height="{height}" fill="white"/>'
    return "\n".join([opening, background, *elements, "</svg>\n"])


def _word_elements(word: DrawnWord, row: int) -> list[str]:
    token = word.token
    length = token.end - token.start
    left = token.start * _CHARACTER_WIDTH
    top = _TEXT_HEIGHT + row * _ROW_HEIGHT
    width = length * _CHARACTER_WIDTH
    centre = left + width / 2

    opacity = _LEAST_OPACITY + _OPACITY_RANGE * word.probability
    stroke = _BEST_STROKE if word.is_best else _OTHER_STROKE
    box = (
        f'<rect x="{left + _BOX_INSET}" y="{top}" width="{width - 2 * _BOX_INSET}" '
        f'height="{_ROW_HEIGHT - _ROW_GAP}" rx="6" fill="{_FILL}" fill-opacity="{opacity:.2f}" '
        f'stroke="{stroke}"/>'
    )
    short_pos = (token.pos or "")[: _POS_LETTERS_PER_CHARACTER * length]
    caption = f"{short_pos} {word.probability:.2f}"
    return [
        f"<g><title>{_escaped(','.join(token.features))}</title>",
        box,
        _text_element(centre, top + _SURFACE_BASELINE, _SURFACE_FONT, token.surface),
        _text_element(centre, top + _CAPTION_BASELINE, _CAPTION_FONT, caption),
        "</g>",
    ]


def _text_element(x: float, y: int, font_size: int, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" font-size="{font_size}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    """Return text as XML, which has no way to write most control characters."""
    return html.escape("".join(char if _is_writable(char) else "\ufffd" for char in text))


def _is_writable(character: str) -> bool:
    is_control = character < " "
    return character.isprintable() or (character.isspace() and not is_control)
