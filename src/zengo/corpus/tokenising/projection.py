"""From a document's spans at character offsets to IOB2 labels on the tokens that a model sees."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from zengo.base.partial_labels import Excluded
from zengo.corpus.document import Document, TextSpan, joined_at_spans, trimmed
from zengo.corpus.sentence import Sentence, cut_at
from zengo.corpus.text.characters import INVISIBLE_SPACES, Offsets
from zengo.corpus.tokenising.split_texts import split_texts
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme import OUTSIDE

#: The reasons why labels cannot show a span, each worded to follow the span in a message.
OVERLAPS = "overlaps another"
CUTS_TOKEN = "does not start and end where tokens do"
HAS_GAPS = "has gaps in it"
_INVISIBLE = f"{INVISIBLE_SPACES}\xad "


class LostSpan(NamedTuple):
    """A span that the labels cannot show, and why."""

    span: TextSpan
    reason: str
    #: The number of its sentence in the document, and the tokens that it covers if it fits any.
    sentence: int = 0
    start: int = 0
    end: int = 0

    def describe(self, place: str) -> str:
        """Say which span of the record at this place is lost, and why."""
        return f"{place}: the {self.span.label} span {self.span.text!r} {self.reason}"


@dataclass
class Projection:
    """A document as a model sees it: its sentences, and where each starts in its text."""

    sentences: list[Sentence]
    starts: list[int]
    lost: list[LostSpan] = field(default_factory=list)

    def sentence_at(self, offset: int) -> int:
        """Return the number of the sentence that has this offset of the document's text."""
        return max(bisect_right(self.starts, offset) - 1, 0)

    def sentence_offsets(self) -> list[Offsets]:
        """Return where each sentence lies in the document's text."""
        pairs = zip(self.starts, self.sentences, strict=True)
        return [(start, start + len(sentence.text or "")) for start, sentence in pairs]

    def by_sentence(self, spans: Iterable[TextSpan]) -> list[list[TextSpan]]:
        """Sort spans by the sentence that they start in, with offsets into that sentence."""
        groups: list[list[TextSpan]] = [[] for _ in self.sentences]
        for span in spans:
            start, end = trimmed(span)
            number = self.sentence_at(start)
            shift = self.starts[number]
            shifted = TextSpan(start - shift, end - shift, span.label, text=span.text.strip())
            groups[number].append(shifted)
        return groups


def split_documents(
    documents: Sequence[Document], tokeniser: Tokeniser, whole_spans: bool
) -> list[Projection]:
    """Return each document's sentences without labels. Its own tokens and sentences are kept.

    With `whole_spans`, no sentence ends inside a span.
    """
    projections = []
    for document, split in zip(documents, split_texts(documents, tokeniser), strict=True):
        text = document.text
        offsets = joined_at_spans(split.sentences, document) if whole_spans else split.sentences
        if not offsets or (len(offsets) == 1 and document.given_sentences is None):
            offsets = [(0, len(text))]
        sentences = split.sentences_at(text, offsets)
        projections.append(Projection(sentences, starts=[start for start, _ in offsets]))
    return projections


def add_labels(projection: Projection, document: Document, cut_tokens: bool) -> None:
    """Give a document's sentences its spans as IOB2 labels, and list those that are lost.

    With `cut_tokens`, as in training, tokens are cut to fit the spans. Without it, as in scoring, a
    span that does not fit the tokens is lost. Of two that overlap, the longer gets the labels, and
    the other is listed for `corpus/layers.py` to put in a layer of its own.
    """
    span_lists = projection.by_sentence(document.spans)
    rejected_lists = projection.by_sentence(() if document.complete else document.rejected)
    for number, sentence in enumerate(projection.sentences):
        spans = span_lists[number]
        if cut_tokens and spans:
            sentence = cut_at(sentence, (edge for span in spans for edge in (span.start, span.end)))
        labeller = _SentenceLabels(sentence, document.complete)
        for span in sorted(set(spans), key=_longest_first):
            tokens = labeller.tokens_of(span)
            if tokens is None:
                projection.lost.append(LostSpan(span, CUTS_TOKEN, number))
            elif not labeller.accept(tokens, span.label):
                projection.lost.append(LostSpan(span, OVERLAPS, number, tokens.start, tokens.stop))
        for span in rejected_lists[number]:
            tokens = labeller.tokens_of(span)
            if tokens is not None:
                labeller.reject(tokens, span.label)
        sentence.labels = labeller.labels
        projection.sentences[number] = sentence
    for fragments in document.discontinuous:
        span = span_with_gaps(fragments)
        projection.lost.append(LostSpan(span, HAS_GAPS, projection.sentence_at(span.start)))


def span_with_gaps(fragments: list[TextSpan]) -> TextSpan:
    """Return a span's first fragment with the text of them all, for a message."""
    return fragments[0]._replace(text=" … ".join(fragment.text for fragment in fragments))


def _longest_first(span: TextSpan) -> tuple[int, int, str]:
    """Return a key that sorts spans by falling length, and settles ties the same way each time."""
    return span.start - span.end, span.start, span.label


class _SentenceLabels:
    """One sentence's labels, as its spans are added.

    If the annotation is not complete, a token outside the spans has None, or the `Excluded` labels
    that it cannot have. Those are in BIOES, as the models see spans.
    """

    def __init__(self, sentence: Sentence, is_complete: bool) -> None:
        offsets = sentence.offsets or []
        self._token_starting_at = {start: token for token, (start, _) in enumerate(offsets)}
        self._token_ending_at = {end: token for token, (_, end) in enumerate(offsets)}
        self._is_in_span = [False] * len(offsets)
        self._is_complete = is_complete
        self.labels: list[Any] = [OUTSIDE if is_complete else None] * len(offsets)

    def tokens_of(self, span: TextSpan) -> slice | None:
        """Return the tokens that a span covers, or None if it does not fit them."""
        start, end = span.start, span.end
        # A mouse selection may take in an invisible character, which is in no token.
        if start not in self._token_starting_at:
            start = span.end - len(span.text.lstrip(_INVISIBLE))
        if end not in self._token_ending_at:
            end = span.start + len(span.text.rstrip(_INVISIBLE))
        if start not in self._token_starting_at or end not in self._token_ending_at or start >= end:
            return None
        return slice(self._token_starting_at[start], self._token_ending_at[end] + 1)

    def accept(self, tokens: slice, span_type: str) -> bool:
        """Label some tokens as a span, or return False if any of them is in a span already."""
        if any(self._is_in_span[tokens]):
            return False
        length = tokens.stop - tokens.start
        self._is_in_span[tokens] = [True] * length
        self.labels[tokens] = [f"B-{span_type}"] + [f"I-{span_type}"] * (length - 1)
        if not self._is_complete:
            self._exclude(tokens.stop, f"I-{span_type}", f"E-{span_type}")  # It does not go on.
        return True

    def reject(self, tokens: slice, span_type: str) -> None:
        """Note that some tokens are not a span of this type."""
        # That a longer span is wrong says nothing certain about any one of its tokens.
        if tokens.stop - tokens.start == 1:
            self._exclude(tokens.start, f"S-{span_type}")

    def _exclude(self, token: int, *labels: str) -> None:
        if token < len(self.labels) and not self._is_in_span[token]:
            already_excluded = self.labels[token] or ()
            self.labels[token] = Excluded([*already_excluded, *labels])
