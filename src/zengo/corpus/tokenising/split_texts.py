"""The tokens and sentences of documents as lists, with a tokeniser adding whichever they lack.

A text that has neither is split exactly as `annotate` splits it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.base.parallel import shard_ranges
from zengo.base.sequences import bounds_in
from zengo.corpus.document import Document
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import Offsets, offset_pairs
from zengo.corpus.tokenising.pieces import BATCH_SIZE, pieces_of
from zengo.corpus.tokenising.tokeniser import Tokeniser


class SplitText(NamedTuple):
    """One text's tokens and sentences, with offsets into the whole of it."""

    #: The words, and then any extra inputs.
    columns: list[list[str]]
    tokens: list[Offsets]
    sentences: list[Offsets]

    def sentences_at(self, text: str, stretches: list[Offsets]) -> list[Sentence]:
        """Return the sentence in each stretch. Only a token of white space may lie in none."""
        sentences = []
        next_token = 0
        for start, end in stretches:
            first = bisect_left(self.tokens, (start, 0), lo=next_token)
            self._require_blank(next_token, first)
            next_token = bisect_left(self.tokens, (end, end + 1), lo=first)
            words, *extras = (column[first:next_token] for column in self.columns)
            offsets = self.tokens[first:next_token]
            if start:
                offsets = [(left - start, right - start) for left, right in offsets]
            sentences.append(Sentence(words, columns=extras, text=text[start:end], offsets=offsets))
        self._require_blank(next_token, len(self.tokens))
        return sentences

    def _require_blank(self, first: int, end: int) -> None:
        for token in range(first, end):
            word = self.columns[0][token]
            start, _ = self.tokens[token]
            if word.strip():
                raise InputError(f"the token {word!r} at {start} lies in none of the sentences")

    def extend(self, columns: list[list[str]], tokens: list[Offsets]) -> None:
        """Add some tokens after those that it has."""
        self.columns.extend([] for _ in columns[len(self.columns) :])
        for values, more in zip(self.columns, columns, strict=False):
            values += more
        self.tokens.extend(tokens)


class _Piece(NamedTuple):
    text_number: int
    start: int
    text: str


def split_texts(documents: Sequence[Document], tokeniser: Tokeniser) -> Iterator[SplitText]:
    """Yield each document's tokens and sentences. A tokeniser is quickest on many at once."""
    raw = [each.text for each in documents if each.is_raw]
    with_sentences = [each for each in documents if each.given_tokens is None and not each.is_raw]
    with_tokens = [each for each in documents if each.given_tokens is not None]
    of_raw = iter(_split_raw_texts(raw, tokeniser))
    of_sentences = _split_given_sentences(with_sentences, tokeniser)
    of_tokens = _split_given_tokens(with_tokens, tokeniser)
    for document in documents:
        if document.given_tokens is not None:
            yield next(of_tokens)
        else:
            yield next(of_raw if document.is_raw else of_sentences)


def _split_raw_texts(texts: list[str], tokeniser: Tokeniser) -> list[SplitText]:
    results = [SplitText([[]], [], []) for _ in texts]
    for batch in _batches(texts):
        segmentation = tokeniser.segment([piece.text for piece in batch])
        columns = [column.tolist() for column in segmentation.columns]
        offsets = segmentation.offsets_by_text([piece.start for piece in batch])
        token_ranges = pairwise(segmentation.text_bounds.tolist())
        for piece, (first, end), tokens, sentences in zip(
            batch, token_ranges, *offsets, strict=True
        ):
            result = results[piece.text_number]
            result.extend([column[first:end] for column in columns], offset_pairs(tokens))
            result.sentences.extend(offset_pairs(sentences))
    return results


def _batches(texts: list[str]) -> Iterator[list[_Piece]]:
    pieces = [
        _Piece(number, start, text[start:end])
        for number, text in enumerate(texts)
        for start, end in pieces_of(text)
    ]
    for first, end in shard_ranges(bounds_in([piece.text for piece in pieces]), BATCH_SIZE):
        if first < end:
            yield pieces[first:end]


def _split_given_sentences(documents: list[Document], tokeniser: Tokeniser) -> Iterator[SplitText]:
    texts = [
        each.text[start:end] for each in documents for start, end in each.given_sentences or ()
    ]
    sentences = iter(tokeniser.split(texts))
    for document in documents:
        result = SplitText([[]], [], document.given_sentences or [])
        for (shift, _), sentence in zip(
            result.sentences, islice(sentences, len(result.sentences)), strict=True
        ):
            offsets = sentence.offsets or []
            if shift:
                offsets = [(shift + start, shift + end) for start, end in offsets]
            result.extend([sentence.tokens, *sentence.columns], offsets)
        yield result


def _split_given_tokens(documents: list[Document], tokeniser: Tokeniser) -> Iterator[SplitText]:
    """Yield each document's own tokens. Any sentences that it lacks are found by the rules."""
    by_rules = Tokeniser().with_sentence_rules(tokeniser.sentence_rules)
    lacking = [document.text for document in documents if document.given_sentences is None]
    found = iter(_split_raw_texts(lacking, by_rules))
    for document in documents:
        tokens = document.given_tokens or []
        sentences = document.given_sentences
        if sentences is None:
            firsts = {bisect_left(tokens, (start, 0)) for start, _ in next(found).sentences[1:]}
            bounds = sorted({0, *firsts, len(tokens)})
            sentences = [(tokens[first][0], tokens[end - 1][1]) for first, end in pairwise(bounds)]
        words = [document.text[start:end] for start, end in tokens]
        yield SplitText([words, *document.columns], tokens, sentences)
