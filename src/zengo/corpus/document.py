"""`Document`: a text and the spans that are marked in it, at character offsets."""

import re
import reprlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.corpus.document_html import document_html
from zengo.corpus.text.characters import Offsets, is_mostly_unspaced, offset_pairs
from zengo.corpus.text.split_rules import SplitRules

_LINE = re.compile(r"[^\r\n]+")
_RUN_BETWEEN_SPACES = re.compile(r"\S+")
_DEFAULT_RULES = SplitRules()
#: A document may be a whole book, which a prompt should not print.
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 1000
_BRIEF.maxlist = 100


class TextSpan(NamedTuple):
    """A labelled stretch of a document's text.

    Parameters
    ----------
    start, end : int
        The offset of its first character, and of the one after its last.
    label : str
        Its type, such as "PER".
    probability : float, default=None
        How sure a model is of it. It is None unless a model found the span.
    text : str, default=""
        The characters that it covers.

    Examples
    --------
    >>> from zengo import Document
    >>> Document("to Oslo", [(3, 7, "LOC")]).spans[0]
    TextSpan(start=3, end=7, label='LOC', probability=None, text='Oslo')
    """

    start: int
    end: int
    label: str
    probability: float | None = None
    text: str = ""


class Segment(NamedTuple):
    """A token or a sentence of a document.

    Parameters
    ----------
    start, end : int
        The offset of its first character, and of the one after its last.
    text : str
        The characters that it covers.

    Examples
    --------
    >>> from zengo import Document
    >>> Document("to Oslo").tokens[1]
    Segment(start=3, end=7, text='Oslo')
    """

    start: int
    end: int
    text: str


class Document:
    """A text with labelled spans at character offsets, exactly as they were annotated.

    Tokens and sentences are only how a model sees the text. They never change its spans.

    A notebook shows it with its spans highlighted or, if it has none, its own tokens and sentences.

    Parameters
    ----------
    text : str
        The text. Offsets count its code points, and ends are exclusive.
    spans : iterable, default=()
        Each is a (start, end, label) triple, or a mapping with those keys. They may overlap.
    id : str or int, default=None
        Any name or number for the document.
    tokens : iterable of (start, end), default=None
        The text's own tokens, in order. Without them a model splits the text for itself.
    sentences : iterable of (start, end), default=None
        The text's own sentences, in order. Without them a model finds them for itself.
    complete : bool, default=True
        Whether the text outside the spans is known to hold no other span.
    rejected : iterable, default=()
        Spans that are known to be wrong. They matter only if the annotation is not complete.

    Attributes
    ----------
    spans, rejected : list of TextSpan
        Each has `start`, `end`, `label`, `probability` and `text`.
    discontinuous : list of list of TextSpan
        The fragments of each span that has gaps in it. No model can find such a span.
    given_tokens, given_sentences : list of (start, end), or None
        The text's own tokens and sentences, if it came with them.
    columns : list of list of str
        Extra inputs such as parts of speech, each with a value for every given token.

    Examples
    --------
    >>> from zengo import Document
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
        self.given_tokens = _checked_offsets("tokens", tokens, text)
        self.given_sentences = _checked_offsets("sentences", sentences, text)
        self.columns: list[list[str]] = []

    @property
    def tokens(self) -> list[Segment]:
        """Return the text's own tokens, or else those of the default rules, cut to fit the spans.

        Returns
        -------
        list of Segment
            Each token's `start`, `end` and `text`.
        """
        if self.given_tokens is not None:
            return self._segments(self.given_tokens)
        return self._segments(_default_tokens(self))

    @property
    def sentences(self) -> list[Segment]:
        """Return the text's own sentences, or else its lines. Those that a span crosses are joined.

        Returns
        -------
        list of Segment
            Each sentence's `start`, `end` and `text`.
        """
        return self._segments(joined_at_spans(sentence_offsets(self), self))

    @property
    def is_raw(self) -> bool:
        """Whether it has neither tokens nor sentences of its own."""
        return self.given_tokens is None and self.given_sentences is None

    def _segments(self, offsets: Iterable[Offsets]) -> list[Segment]:
        return [Segment(start, end, self.text[start:end]) for start, end in offsets]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Document):
            return NotImplemented
        return (self.text, self.spans, self.id) == (other.text, other.spans, other.id)

    def __repr__(self) -> str:
        triples = [(span.start, span.end, span.label) for span in self.spans]
        return f"Document({_BRIEF.repr(self.text)}, {_BRIEF.repr(triples)}, id={self.id!r})"

    def _repr_html_(self) -> str:
        return document_html(self, self.given_tokens or (), self.given_sentences or ())


class MarkedDocument(Document):
    """A document's text and id with what a model found, which needs no checks.

    Its tokens and its sentences are rows of a start and an end, until they are asked for as lists.
    """

    def __init__(
        self, source: Document, token_rows: Array, sentence_rows: Array, spans: list[TextSpan]
    ) -> None:
        self.text = source.text
        self.id = source.id
        self.columns = source.columns
        self.spans = spans
        self.complete = True
        self.rejected = []
        self.discontinuous = []
        self.token_rows = token_rows
        self.sentence_rows = sentence_rows

    @lazy
    def given_tokens(self) -> list[Offsets]:  # type: ignore[override]
        return offset_pairs(self.token_rows)

    @lazy
    def given_sentences(self) -> list[Offsets]:  # type: ignore[override]
        return offset_pairs(self.sentence_rows)

    def _repr_html_(self) -> str:
        # Only the first rows are shown, so the others need not become lists.
        return document_html(self, self.token_rows, self.sentence_rows)


def one_sequence(text: str) -> Document:
    """Return a text without spans, as a document that is not split into sentences."""
    return Document(text, sentences=[(0, len(text))], complete=False)


def sentence_offsets(document: Document) -> list[Offsets]:
    """Return where a document's own sentences lie, or else its lines."""
    if document.given_sentences is not None:
        return document.given_sentences
    return [line.span() for line in _LINE.finditer(document.text) if line.group().strip()]


def joined_at_spans(offsets: list[Offsets], document: Document) -> list[Offsets]:
    """Return the offsets of a document's sentences, joined wherever a span reaches across."""
    if len(offsets) < 2:
        return offsets

    starts = [start for start, _ in offsets]
    ends = [end for _, end in offsets]
    continuing: set[int] = set()  # The sentences that a span reaches from an earlier one.
    for span_start, span_end in map(trimmed, document.spans):
        first_sentence = bisect_right(ends, span_start)
        continuing.update(range(first_sentence + 1, bisect_left(starts, span_end)))
    joined: list[Offsets] = []
    for number, (start, end) in enumerate(offsets):
        if number in continuing:
            start, _ = joined.pop()
        joined.append((start, end))
    return joined


def trimmed(span: TextSpan) -> Offsets:
    """Return a span's offsets without the white space that a mouse selection may leave on it."""
    start = span.end - len(span.text.lstrip())
    end = span.start + len(span.text.rstrip())
    return start, end


def checked_span(span: Any, text: str) -> TextSpan:
    """Return a triple, a mapping or a `TextSpan` as a span of this text."""
    values = span
    if isinstance(span, Mapping):
        values = [span.get(name) for name in ("start", "end", "label", "probability")]
    try:
        start, end, label, *rest = values
    except (TypeError, ValueError):
        start = end = label = None
    if not (_are_integers(start, end) and isinstance(label, str) and label):
        raise InputError(f"{span!r} is not a span with a start, an end and a label")
    if not (0 <= start < end <= len(text) and text[start:end].strip()):
        raise InputError(
            f"the span {(start, end, label)} is empty, or runs past the text's {len(text)} "
            "characters"
        )
    probability = rest[0] if rest and isinstance(rest[0], float) else None
    return TextSpan(int(start), int(end), label, probability, text[start:end])


def _are_integers(start: Any, end: Any) -> bool:
    if type(start) is int and type(end) is int:  # The abstract class is far slower to test.
        return True
    return isinstance(start, Integral) and isinstance(end, Integral)


def _checked_offsets(
    name: str, pairs: Iterable[Sequence[Any]] | None, text: str
) -> list[Offsets] | None:
    """Return the offsets of tokens or sentences, which must be in order and not overlap."""
    if pairs is None:
        return None
    offsets = []
    previous_end = 0
    for start, end, *_ in pairs:
        if not (_are_integers(start, end) and previous_end <= start <= end <= len(text)):
            raise InputError(f"each of the {name} needs a start and an end in the text, in order")
        offsets.append((int(start), int(end)))
        previous_end = end
    return offsets


def _default_tokens(document: Document) -> list[Offsets]:
    """Return the tokens of a document that has none of its own, cut to fit its spans."""
    text = document.text
    if is_mostly_unspaced(text):
        return [(at, at + 1) for at, character in enumerate(text) if not character.isspace()]
    span_edges = (edge for span in document.spans for edge in trimmed(span))
    offsets = []
    for left, right in pairwise(sorted({0, len(text), *span_edges})):
        for run in _RUN_BETWEEN_SPACES.finditer(text, left, right):
            within_run = _DEFAULT_RULES.token_offsets(run.group())
            offsets += [(run.start() + start, run.start() + end) for start, end in within_run]
    return offsets
