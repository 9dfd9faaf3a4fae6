"""A document as HTML, for a notebook to show.

Styles are inline, because notebooks drop style sheets from output that they do not trust. Colours
are translucent and the text inherits its own, which suits light and dark themes alike.
"""

import heapq
import html
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from zengo.corpus.document import Document, TextSpan

#: A document is cut at whichever of these two comes first.
_MOST_CHARACTERS = 20_000
_MOST_HIGHLIGHTS = 1_000
#: More highlights than this on one character cannot be told apart.
_MOST_LAYERS = 8
#: In characters: the longest label or id that is shown whole.
_LONGEST_NAME = 200

#: Control codes other than tabs and line endings, and lone surrogates. HTML cannot hold them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

#: With these, versions 2 and 3 of MathJax leave dollar signs alone.
_CLASSES = "zengo-document tex2jax_ignore mathjax_ignore"
#: With "plaintext", each line runs in the direction of its own script.
_TEXT_STYLE = (
    "white-space:pre-wrap;overflow-wrap:anywhere;unicode-bidi:plaintext;text-align:start;"
    "line-height:2.1"
)
_NOTE_STYLE = "font-size:.85em;opacity:.75"
#: A label is left out of a selection, so that copying gives the text alone.
_LABEL_STYLE = (
    "font-size:.7em;font-weight:bold;margin:0 .35em;white-space:nowrap;"
    "-webkit-user-select:none;user-select:none"
)
_TOKEN_STYLE = "background:#8884;border-radius:.25em;padding:.1em;margin:0 .1em"
_SENTENCE_STYLE = "border:1px solid #48d;border-radius:.35em;padding:.25em .1em;margin:0 .15em"


class _Highlight(NamedTuple):
    """A stretch of the text, and the HTML that goes round it."""

    start: int
    end: int
    opening_tag: str
    closing_tag: str
    #: What follows its last character.
    label: str = ""


def document_html(document: "Document", tokens: Iterable[Any], sentences: Iterable[Any]) -> str:
    """Return a document with its spans highlighted or, if it has none, these offsets."""
    # One more than can be shown is fetched, since its start is where the text must be cut.
    count = _MOST_HIGHLIGHTS + 1
    if document.spans:
        first_spans = heapq.nsmallest(count, document.spans, key=attrgetter("start"))
        highlights = [_span_highlight(span) for span in first_spans]
    else:
        highlights = [
            *_segment_highlights(islice(sentences, count), "sentence", _SENTENCE_STYLE),
            *_segment_highlights(islice(tokens, count), "token", _TOKEN_STYLE),
        ]
    highlights.sort(key=lambda highlight: (highlight.start, -highlight.end))

    length = _MOST_CHARACTERS
    if len(highlights) > _MOST_HIGHLIGHTS:
        length = min(length, highlights[_MOST_HIGHLIGHTS].start)
    text = document.text[:length]
    highlights = [each for each in highlights if each.start < min(each.end, len(text))]
    shown = list(_within_layers(highlights))

    parts = [] if document.id is None else [_note(f"<bdi>{_name(document.id)}</bdi>")]
    parts.append(f'<div style="{_TEXT_STYLE}">{"".join(_highlighted(text, shown))}</div>')
    if len(text) < len(document.text):
        parts.append(_note(f"The first {len(text):,} of {len(document.text):,} characters."))
    if len(shown) < len(highlights):
        n_hidden = len(highlights) - len(shown)
        parts.append(_note(f"Spans that overlap too many others to be shown: {n_hidden:,}."))
    return f'<div class="{_CLASSES}">{"".join(parts)}</div>'


def _span_highlight(span: "TextSpan") -> _Highlight:
    name = _name(span.label)
    hue = zlib.crc32(name.encode()) % 360  # A label has the same colour in every document.
    style = (
        f"color:inherit;background:hsla({hue},80%,55%,.25);"
        f"border:1px solid hsl({hue},60%,50%);border-radius:.3em;padding:.1em"
    )
    label = f"<bdi>{name}</bdi>"
    if span.probability is not None:
        label += f" {span.probability:.2f}"
    return _Highlight(
        span.start,
        span.end,
        f'<mark title="{name}" style="{style}">',
        "</mark>",
        f'<bdi class="zengo-label" dir="ltr" style="{_LABEL_STYLE}">{label}</bdi>',
    )


def _segment_highlights(offsets: Iterable[Any], kind: str, style: str) -> list[_Highlight]:
    opening_tag = f'<span title="{kind}" style="{style}">'
    return [_Highlight(int(start), int(end), opening_tag, "</span>") for start, end in offsets]


def _within_layers(highlights: list[_Highlight]) -> Iterator[_Highlight]:
    """Yield the sorted highlights, except those that start under too many others."""
    open_ends: list[int] = []
    for highlight in highlights:
        open_ends = [end for end in open_ends if end > highlight.start]
        if len(open_ends) < _MOST_LAYERS:
            open_ends.append(highlight.end)
            yield highlight


def _highlighted(text: str, highlights: list[_Highlight]) -> Iterator[str]:
    """Yield the HTML of a text with sorted highlights, which may run past its end.

    Elements can nest but not cross. So a highlight that starts inside another and ends after it is
    closed along with that one, and opened again.
    """
    edges = {min(edge, len(text)) for each in highlights for edge in (each.start, each.end)}
    waiting = highlights[::-1]
    stack: list[_Highlight] = []
    position = 0
    for edge in sorted({*edges, len(text)}):
        yield _escaped(text[position:edge])
        position = edge

        to_open = []
        while any(min(each.end, len(text)) == edge for each in stack):
            innermost = stack.pop()
            if min(innermost.end, len(text)) == edge:
                yield innermost.label
            else:
                to_open.append(innermost)
            yield innermost.closing_tag

        to_open.reverse()
        while waiting and waiting[-1].start == edge:
            to_open.append(waiting.pop())
        stack += to_open
        yield from (each.opening_tag for each in to_open)


def _note(content: str) -> str:
    return f'<div style="{_NOTE_STYLE}">{content}</div>'


def _name(value: object) -> str:
    """Return a label or an id as HTML."""
    name = str(value)
    return _escaped(name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…")


def _escaped(text: str) -> str:
    """Return a text as HTML, with Python's escapes for the characters that HTML cannot hold."""
    return html.escape(_UNPRINTABLE.sub(lambda match: ascii(match[0]).strip("'"), text))
