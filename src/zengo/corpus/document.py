"""`Document`: a text and the spans that are marked in it, at character offsets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from zengo.base.errors import InputError

Offsets = tuple[int, int]
_LINE = re.compile(r"[^\r\n]+")


class TextSpan(NamedTuple):
    """The characters `start` to `end - 1` of a document, which are `text`, and their label.

    `probability` is None unless a model found the span.
    """

    start: int
    end: int
    label: str
    probability: float | None = None
    text: str = ""


class Segment(NamedTuple):
    """A token or a sentence: the characters `start` to `end - 1` of a document."""

    start: int
    end: int
    text: str


class Document:
    """A text with labelled spans at character offsets, exactly as they were annotated.

    Tokens and sentences are only how a model sees the text. They never change its spans.

    Parameters
    ----------
    text : str
        The text. Offsets count its code points, and ends are exclusive.
    spans : iterable, default ()
        Each is a (start, end, label) triple, or a mapping with those keys. They may overlap.
    id : optional
        Any name or number for the document.
    tokens, sentences : iterable of (start, end), optional
        The text's own tokens and sentences, in order. Without tokens a model splits the text for
        itself. Without sentences each line is one.
    complete : bool, default True
        Whether the text outside the spans is known to hold no other span.
    rejected : iterable, default ()
        Spans that are known to be wrong. They matter only if the annotation is not complete.

    Attributes
    ----------
    spans : list of TextSpan
        Each has `start`, `end`, `label`, `probability` and `text`.
    discontinuous : list of list of TextSpan
        The fragments of each span that has gaps in it. No model can find such a span.

    Examples
    --------
    >>> document = Document("Cell 34:262", [(0, 4, "JOURNAL"), (5, 7, "VOLUME")])
    >>> [span.text for span in document.spans]
    ['Cell', '34']
    >>> [token.text for token in document.tokens]
    ['Cell', '34', ':', '262']
    """

    def __init__(
        self,
        text: str,
        spans: Iterable[Any] = (),
        id: Any = None,
        *,
        tokens: Iterable[Sequence[Any]] | None = None,
        sentences: Iterable[Sequence[Any]] | None = None,
        complete: bool = True,
        rejected: Iterable[Any] = (),
    ) -> None:
        if not isinstance(text, str):
            raise InputError(f"a document's text must be a string, not {type(text).__name__}")
        self.text = text
        self.spans = [checked_span(span, text) for span in spans]
        self.id = id
        self.complete = complete
        self.rejected = [checked_span(span, text) for span in rejected]
        self.discontinuous: list[list[TextSpan]] = []
        self.given_tokens = _checked_offsets(tokens, text, "tokens")
        self.given_sentences = _checked_offsets(sentences, text, "sentences")
        #: Extra inputs such as parts of speech, each with a value for every given token.
        self.columns: list[list[str]] = []

    @property
    def tokens(self) -> list[Segment]:
        """The text's own tokens; or else those of the default rules, cut to fit the spans."""
        if self.given_tokens is not None:
            return self._segments(self.given_tokens)
        from zengo.corpus.tokenising.projection import (
            default_tokens,  # That module builds on this one.
        )

        return self._segments(default_tokens(self))

    @property
    def sentences(self) -> list[Segment]:
        """The text's own sentences, or else its lines. Those that a span crosses are joined."""
        return self._segments(self.sentence_offsets(whole_spans=True))

    def sentence_offsets(self, whole_spans: bool) -> list[Offsets]:
        """Return where each sentence lies. With `whole_spans`, none ends inside a span."""
        offsets = self.given_sentences
        if offsets is None:
            offsets = [line.span() for line in _LINE.finditer(self.text) if line[0].strip()]
        if len(offsets) < 2 or not whole_spans:
            return offsets
        starts = [start for start, _ in offsets]
        ends = [end for _, end in offsets]
        continuing: set[int] = set()
        for start, end in map(trimmed, self.spans):
            continuing.update(range(bisect_right(ends, start) + 1, bisect_left(starts, end)))
        joined: list[Offsets] = []
        for number, (start, end) in enumerate(offsets):
            joined.append((joined.pop()[0] if number in continuing else start, end))
        return joined

    def _segments(self, offsets: Iterable[Offsets]) -> list[Segment]:
        return [Segment(start, end, self.text[start:end]) for start, end in offsets]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Document):
            return NotImplemented
        return (self.text, self.spans, self.id) == (other.text, other.spans, other.id)

    def __repr__(self) -> str:
        return f"Document({self.text!r}, {[span[:3] for span in self.spans]}, id={self.id!r})"


def trimmed(span: TextSpan) -> Offsets:
    """Return a span's offsets without the white space that a mouse selection may leave on it."""
    start = span.end - len(span.text.lstrip())
    return start, span.start + len(span.text.rstrip())


def checked_span(given: Any, text: str) -> TextSpan:
    """Return a triple, a mapping or a `TextSpan` as a span of this text."""
    parts = given
    if isinstance(given, Mapping):
        parts = [given.get(name) for name in ("start", "end", "label", "probability")]
    try:
        start, end, label, *rest = parts
    except (TypeError, ValueError):
        start = end = label = None
    if not (_are_whole(start, end) and isinstance(label, str) and label):
        raise InputError(f"{given!r} is not a span with a start, an end and a label")
    if not (0 <= start < end <= len(text) and text[start:end].strip()):
        raise InputError(
            f"the span {(start, end, label)} is empty, or runs past the text's {len(text)} "
            "characters"
        )
    probability = rest[0] if rest and isinstance(rest[0], float) else None
    return TextSpan(int(start), int(end), label, probability, text[start:end])


def _are_whole(start: Any, end: Any) -> bool:
    if type(start) is int and type(end) is int:  # The abstract class is far slower to test.
        return True
    return isinstance(start, Integral) and isinstance(end, Integral)


def _checked_offsets(
    given: Iterable[Sequence[Any]] | None, text: str, name: str
) -> list[Offsets] | None:
    if given is None:
        return None
    offsets, done = [], 0
    for start, end, *_ in given:
        if not (_are_whole(start, end) and done <= start <= end <= len(text)):
            raise InputError(f"each of the {name} needs a start and an end in the text, in order")
        offsets.append((int(start), int(end)))
        done = end
    return offsets


def one_sequence(text: str) -> Document:
    """Return a text without spans, as a document that is not split into sentences."""
    return Document(text, sentences=[(0, len(text))], complete=False)
