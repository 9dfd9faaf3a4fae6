"""Whole documents as lists of sentences, split exactly as `annotate` splits them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from zengo.base.parallel import shard_ranges
from zengo.base.sequences import bounds_in
from zengo.corpus.text.characters import Offsets
from zengo.corpus.tokenising.pieces import LONGEST_PIECE, pieces_of
from zengo.corpus.tokenising.tokeniser import Tokeniser

#: In characters: how much text is split at a time.
_BATCH_SIZE = 4 * LONGEST_PIECE


class SplitText(NamedTuple):
    """One text's tokens and sentences, with offsets into the whole of it."""

    #: The words, and then any extra inputs.
    columns: list[list[str]]
    tokens: list[Offsets]
    sentences: list[Offsets]


class _Piece(NamedTuple):
    text_number: int
    start: int
    text: str


def split_whole_texts(texts: Sequence[str], tokeniser: Tokeniser) -> list[SplitText]:
    """Return the tokens and the sentences of each text."""
    results = [SplitText([], [], []) for _ in texts]
    for batch in _batches(texts):
        segmentation = tokeniser.segment([piece.text for piece in batch])
        columns = [column.tolist() for column in segmentation.columns]
        pieces = zip(
            batch, *segmentation.offsets_by_text([each.start for each in batch]), strict=True
        )
        token_ranges = pairwise(segmentation.text_bounds.tolist())
        for (piece, tokens, sentences), (first, end) in zip(pieces, token_ranges, strict=True):
            result = results[piece.text_number]
            result.columns.extend([] for _ in columns[len(result.columns) :])
            for values, column in zip(result.columns, columns, strict=False):
                values += column[first:end]
            result.tokens.extend(zip(*tokens.T.tolist(), strict=True))
            result.sentences.extend(zip(*sentences.T.tolist(), strict=True))
    return results


def _batches(texts: Sequence[str]) -> Iterator[list[_Piece]]:
    pieces = [
        _Piece(number, start, text[start:end])
        for number, text in enumerate(texts)
        for start, end in pieces_of(text)
    ]
    for first, end in shard_ranges(bounds_in([piece.text for piece in pieces]), _BATCH_SIZE):
        if first < end:
            yield pieces[first:end]
