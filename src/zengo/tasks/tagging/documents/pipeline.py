"""Running a model over documents of any number and length, in batches of about one size.

Where a document is cut depends on that document alone, and no sentence lies in two pieces. So its
batch mates never change its result.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import Workers
from zengo.corpus.document import Document, MarkedDocument, TextSpan
from zengo.corpus.tokenising.pieces import BATCH_SIZE, pieces_of
from zengo.corpus.tokenising.segmentation import Segmentation
from zengo.corpus.tokenising.tokeniser import Tokeniser

T = TypeVar("T")

#: Each piece counts for so many characters more, so that even empty ones fill a batch.
_PIECE_OVERHEAD = 8


class Marks(NamedTuple):
    """What a model found in one piece, with offsets into its whole document."""

    #: These two have a start and an end in each row.
    tokens: Array
    sentences: Array
    spans: list[TextSpan]


class Batch(NamedTuple):
    """Pieces of raw text, or else whole documents that have their own tokens or sentences."""

    texts: list[str]
    #: Where each text starts in its document.
    starts: list[int]
    #: Empty for raw text.
    documents: list[Document]
    #: The id of each text's document, as a message would give it.
    names: list[str]

    @property
    def has_tokens(self) -> bool:
        """Whether the texts came with their tokens."""
        return bool(self.documents) and self.documents[0].given_tokens is not None

    def segmentation(self, tokeniser: Tokeniser) -> Segmentation:
        """Return the tokens and sentences of the texts."""
        if not self.documents:
            return tokeniser.segment(self.texts)
        from zengo.corpus.tokenising.own_segments import own_segmentation  # It is seldom needed.

        return own_segmentation(self.documents, tokeniser)

    def marks(self, segmentation: Segmentation, spans: Iterable[list[TextSpan]]) -> list[Marks]:
        """Return each piece's marks, given the spans of each."""
        return list(map(Marks, *segmentation.offsets_by_text(self.starts), spans))


def by_document(
    documents: Iterable[Document],
    answer: Callable[[Batch, Any], list[T]],
    model: Any,
    workers: Workers,
) -> Iterator[tuple[Document, list[T]]]:
    """Yield each document with the answers for its pieces. Only a few batches are in memory.

    `answer` is given a batch and the model. On a cluster it must pickle.
    """
    waiting: deque[tuple[Document, int]] = deque()
    batches: Iterable[Batch] = _batches(documents, waiting)
    if isinstance(documents, list):
        batches = list(batches)  # No thread is started for a list of one.
    answers = chain.from_iterable(workers.map_shards(answer, batches, model))
    for first in answers:
        document, n_pieces = waiting.popleft()
        yield document, [first, *islice(answers, n_pieces - 1)]


def marked_documents(
    documents: Iterable[Document],
    mark: Callable[[Batch, Any], list[Marks]],
    model: Any,
    workers: Workers,
) -> Iterator[MarkedDocument]:
    """Yield a new document for each one, with the marks that a model gives its pieces."""
    for document, pieces in by_document(documents, mark, model, workers):
        yield MarkedDocument(document, *(pieces[0] if len(pieces) == 1 else _joined(pieces)))


def _batches(
    documents: Iterable[Document], waiting: deque[tuple[Document, int]]
) -> Iterator[Batch]:
    """Yield the batches, and add each document to those that wait, with its number of pieces."""
    batch = Batch([], [], [], [])
    size = 0
    batch_form = None
    for document in documents:
        text = document.text
        is_raw = document.is_raw
        pieces = list(pieces_of(text)) if is_raw else [(0, len(text))]
        waiting.append((document, len(pieces)))
        # Documents can share a table only if they bring the same things of their own.
        form = is_raw, document.given_tokens is None, len(document.columns)
        for start, end in pieces:
            if batch.texts and (size >= BATCH_SIZE or form != batch_form):
                yield batch
                batch = Batch([], [], [], [])
                size = 0
            batch_form = form
            batch.texts.append(text[start:end])
            batch.starts.append(start)
            batch.names.append("a document" if document.id is None else str(document.id))
            if not is_raw:
                batch.documents.append(document)
            size += end - start + _PIECE_OVERHEAD
    if batch.texts:
        yield batch


def _joined(pieces: list[Marks]) -> Marks:
    return Marks(
        tokens=np.concatenate([piece.tokens for piece in pieces]),
        sentences=np.concatenate([piece.sentences for piece in pieces]),
        spans=list(chain.from_iterable(piece.spans for piece in pieces)),
    )
