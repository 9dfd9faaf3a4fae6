"""Between spans at character offsets and labels on tokens, in both directions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any, NamedTuple

from zengo.base.sequences import Excluded
from zengo.corpus.document import Document, Offsets, TextSpan, trimmed
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import is_mostly_unspaced
from zengo.corpus.tokenising.tokeniser import CHARACTERS, PatternTokeniser, Tokeniser, cut_at
from zengo.spans.scheme import OUTSIDE

OVERLAPS = "overlaps another"
CUTS_TOKEN = "does not start and end where tokens do"
HAS_GAPS = "has gaps in it"


class LostSpan(NamedTuple):
    """A span that the labels cannot show, why, and the tokens that it covers if it fits any."""

    span: TextSpan
    reason: str
    sentence: int
    start: int = 0
    end: int = 0


@dataclass
class Projection:
    """A document as a model sees it: its sentences, and where each starts in its text."""

    sentences: list[Sentence]
    starts: list[int]
    lost: list[LostSpan] = field(default_factory=list)

    def sentence_at(self, offset: int) -> int:
        return max(bisect_right(self.starts, offset) - 1, 0)

    def by_sentence(self, spans: Iterable[TextSpan]) -> list[list[TextSpan]]:
        """Sort spans by the sentence that they start in, with offsets into that sentence."""
        groups: list[list[TextSpan]] = [[] for _ in self.sentences]
        for span in spans:
            start, end = trimmed(span)
            number = self.sentence_at(start)
            shift = self.starts[number]
            moved = TextSpan(start - shift, end - shift, span.label, None, span.text.strip())
            groups[number].append(moved)
        return groups


def split_documents(
    documents: Sequence[Document], tokeniser: Tokeniser, whole_spans: bool
) -> list[Projection]:
    """Return each document's sentences without labels. Tokens that it has of its own are kept."""
    places = [x.sentence_offsets(whole_spans) or [(0, len(x.text))] for x in documents]
    texts = [
        document.text[start:end]
        for document, own in zip(documents, places, strict=True)
        if document.given_tokens is None
        for start, end in own
    ]
    split = iter(tokeniser.split(texts))
    projections = []
    for document, own in zip(documents, places, strict=True):
        if document.given_tokens is None:
            sentences = list(islice(split, len(own)))
        else:
            sentences = [_given_tokens(document, start, end) for start, end in own]
        projections.append(Projection(sentences, [start for start, _ in own]))
    return projections


def _given_tokens(document: Document, start: int, end: int) -> Sentence:
    tokens = document.given_tokens or []
    own = slice(bisect_left(tokens, (start, 0)), bisect_left(tokens, (end, end + 1)))
    return Sentence(
        [document.text[first:last] for first, last in tokens[own]],
        columns=[column[own] for column in document.columns],
        text=document.text[start:end],
        offsets=[(first - start, last - start) for first, last in tokens[own]],
    )


def label(projection: Projection, document: Document, cut: bool) -> None:
    """Give a document's sentences its spans as IOB2 labels, and list those that are lost.

    With `cut`, as in training, tokens are cut to fit the spans. Without it, as in scoring, a span
    that does not fit the tokens is lost. Of two spans that overlap, the longer gets the labels.
    """
    spans = projection.by_sentence(document.spans)
    rejected = projection.by_sentence(() if document.complete else document.rejected)
    for number, sentence in enumerate(projection.sentences):
        if cut and spans[number]:
            sentence = cut_at(sentence, (edge for span in spans[number] for edge in span[:2]))
        labels = _Labels(sentence, document.complete)
        longest_first = sorted(set(spans[number]), key=lambda x: (x.start - x.end, x[:3]))
        for span in longest_first:
            tokens = labels.tokens_of(span)
            if tokens is None:
                projection.lost.append(LostSpan(span, CUTS_TOKEN, number))
            elif not labels.accept(*tokens, span.label):
                projection.lost.append(LostSpan(span, OVERLAPS, number, *tokens))
        for span in rejected[number]:
            if tokens := labels.tokens_of(span):
                labels.reject(*tokens, span.label)
        sentence.labels = labels.labels
        projection.sentences[number] = sentence
    for fragments in document.discontinuous:
        whole = with_gaps(fragments)
        projection.lost.append(LostSpan(whole, HAS_GAPS, projection.sentence_at(whole.start)))


def with_gaps(fragments: list[TextSpan]) -> TextSpan:
    """Return a span's first fragment with the text of them all, for a message."""
    return fragments[0]._replace(text=" … ".join(fragment.text for fragment in fragments))


class _Labels:
    """One sentence's labels, as its spans are added."""

    def __init__(self, sentence: Sentence, complete: bool) -> None:
        offsets = sentence.offsets or []
        self._firsts = {start: token for token, (start, _) in enumerate(offsets)}
        self._lasts = {end: token for token, (_, end) in enumerate(offsets)}
        self._taken = [False] * len(offsets)
        self._complete = complete
        self.labels: list[Any] = [OUTSIDE if complete else None] * len(offsets)

    def tokens_of(self, span: TextSpan) -> Offsets | None:
        if span.start not in self._firsts or span.end not in self._lasts:
            return None
        return self._firsts[span.start], self._lasts[span.end] + 1

    def accept(self, start: int, end: int, name: str) -> bool:
        if any(self._taken[start:end]):
            return False
        self._taken[start:end] = [True] * (end - start)
        self.labels[start:end] = [f"B-{name}"] + [f"I-{name}"] * (end - start - 1)
        if not self._complete:
            self._exclude(end, f"I-{name}", f"E-{name}")  # The span does not go on.
        return True

    def reject(self, start: int, end: int, name: str) -> None:
        # That a longer span is wrong says nothing certain about any one of its tokens.
        if end - start == 1:
            self._exclude(start, f"S-{name}")

    def _exclude(self, token: int, *model_labels: str) -> None:
        if token < len(self.labels) and not self._taken[token]:
            self.labels[token] = Excluded([*(self.labels[token] or ()), *model_labels])


def default_tokens(document: Document) -> list[Offsets]:
    """Return the tokens of a document that has none of its own, cut to fit its spans."""
    unspaced = is_mostly_unspaced(document.text)
    tokeniser = PatternTokeniser(CHARACTERS) if unspaced else Tokeniser()
    edges = sorted({0, len(document.text), *(x for span in document.spans for x in trimmed(span))})
    parts = tokeniser.split([document.text[start:end] for start, end in pairwise(edges)])
    return [
        (at + start, at + end)
        for at, part in zip(edges, parts, strict=False)
        for start, end in part.offsets or ()
    ]


def aligned(text: str, tokens: Iterable[str]) -> list[Offsets] | None:
    """Return the tokens' offsets if the text is made of them and white space, and else None."""
    offsets, at = [], 0
    for token in tokens:
        while not text.startswith(token, at):
            if not text[at : at + 1].isspace():
                return None
            at += 1
        offsets.append((at, at + len(token)))
        at += len(token)
    return None if text[at:].strip() else offsets


def joined(documents: Sequence[Document], id: Any) -> Document:
    """Return several documents as one, with a line break between each and the next."""
    whole = Document("\n".join(x.text for x in documents), id=id, sentences=[])
    whole.complete = all(document.complete for document in documents)
    if all(document.given_tokens is not None for document in documents):
        whole.given_tokens = []
        columns = zip(*(document.columns for document in documents), strict=False)
        whole.columns = [[value for part in column for value in part] for column in columns]
    at = 0
    for document in documents:
        whole.spans += _moved(document.spans, at)
        whole.rejected += _moved(document.rejected, at)
        whole.discontinuous += [_moved(fragments, at) for fragments in document.discontinuous]
        sentences = document.sentence_offsets(whole_spans=False)
        for own, offsets in (
            (whole.given_sentences, sentences),
            (whole.given_tokens, document.given_tokens),
        ):
            if own is not None:
                own += [(at + start, at + end) for start, end in offsets or ()]
        at += len(document.text) + 1
    return whole


def sentence_documents(projection: Projection, document: Document) -> list[Document]:
    """Return each sentence of a document as a document of its own, with the spans in it."""
    if len(projection.sentences) == 1 and len(document.sentence_offsets(whole_spans=False)) < 2:
        return [document]
    parts = []
    spans, rejected = map(projection.by_sentence, (document.spans, document.rejected))
    for number, sentence in enumerate(projection.sentences):
        text = sentence.text or ""
        tokens = None if document.given_tokens is None else sentence.offsets
        part = Document(text, tokens=tokens, sentences=[(0, len(text))], complete=document.complete)
        part.spans, part.rejected = spans[number], rejected[number]
        part.columns = sentence.columns if tokens is not None else []
        parts.append(part)
    for fragments in document.discontinuous:
        number = projection.sentence_at(fragments[0].start)
        parts[number].discontinuous.append(_moved(fragments, -projection.starts[number]))
    return parts


def _moved(spans: Iterable[TextSpan], shift: int) -> list[TextSpan]:
    return [span._replace(start=span.start + shift, end=span.end + shift) for span in spans]
