"""The pieces of HTML that the sections share."""

import html
import unicodedata
from collections.abc import Iterable

#: Unicode's categories of control codes and of lone surrogates.
_UNPRINTABLE_CATEGORIES = ("Cc", "Cs")


def escaped(text: str) -> str:
    """Return a text as HTML, with its control codes and lone surrogates as Python's escapes."""
    return html.escape("".join(map(_visible, text)))


def _visible(character: str) -> str:
    if unicodedata.category(character) in _UNPRINTABLE_CATEGORIES:
        return ascii(character).strip("'")
    return character


def heading_cell(name: str) -> str:
    """Return the cell that heads a row or a column. Its text may run from right to left."""
    return f"<th><bdi>{escaped(name)}</bdi></th>"


def html_table(headings: Iterable[str], rows: Iterable[str], css_class: str = "") -> str:
    """Return a table. The headings are plain text, and the rows are HTML."""
    head = "".join(map(heading_cell, headings))
    body = "".join(rows)
    return f'<table class="{css_class}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
