"""A word lattice as SVG."""

import html
from collections.abc import Sequence

from zengo.morph.tokens import Token

_CELL, _ROW, _MARGIN = 64, 46, 8


def lattice_svg(text: str, words: Sequence[tuple[Token, float, bool]]) -> str:
    """Each word, with its probability and whether it is on the best path, is a box under its
    characters. The best path has the first row, and likelier words are higher and darker."""
    parts = [_text((at + 0.5) * _CELL, 24, 20, letter) for at, letter in enumerate(text)]
    free, rows = [0] * len(text), 1
    for word, chance, best in sorted(words, key=lambda each: (not each[2], -each[1])):
        covered = range(word.start, word.end)
        row = max(free[at] for at in covered)
        free[word.start : word.end], rows = [row + 1] * len(covered), max(rows, row + 1)
        x, y, width = word.start * _CELL, 36 + row * _ROW, len(covered) * _CELL
        parts += (
            f"<g><title>{_escaped(','.join(word.features))}</title>",
            f'<rect x="{x + 2}" y="{y}" width="{width - 4}" height="{_ROW - 6}" rx="6" '
            f'fill="#3b82c4" fill-opacity="{0.05 + 0.45 * chance:.2f}" '
            f'stroke="{"#173f63" if best else "#b8c4cf"}"/>',
            _text(x + width / 2, y + 17, 14, word.surface),
            _text(
                x + width / 2, y + 33, 10, f"{(word.pos or '')[: 3 * len(covered)]} {chance:.2f}"
            ),
            "</g>",
        )
    width, height = len(text) * _CELL + 2 * _MARGIN, 36 + rows * _ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{-_MARGIN} 0 {width} {height}" font-family="sans-serif" '
            'text-anchor="middle">',
            f'<rect x="{-_MARGIN}" width="{width}" height="{height}" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _text(x: float, y: int, size: int, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" font-size="{size}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    """XML has no way to write most control characters."""
    return html.escape(
        "".join(x if x.isprintable() or x.isspace() > (x < " ") else "\ufffd" for x in text)
    )
