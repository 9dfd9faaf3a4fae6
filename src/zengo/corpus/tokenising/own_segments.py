"""The segmentation of documents that have their own tokens or their own sentences."""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import bounds_of
from zengo.corpus.document import Document
from zengo.corpus.table import Table
from zengo.corpus.tokenising.projection import split_documents
from zengo.corpus.tokenising.segmentation import Segmentation
from zengo.corpus.tokenising.tokeniser import Tokeniser


def own_segmentation(documents: Sequence[Document], tokeniser: Tokeniser) -> Segmentation:
    """Return the documents' tokens and sentences. The tokeniser adds only what they lack."""
    sentences = []
    offsets = []
    token_counts = []
    for projection in split_documents(documents, tokeniser, whole_spans=False):
        for sentence, shift in zip(projection.sentences, projection.starts, strict=True):
            if sentence.tokens:
                sentences.append(sentence)
                offsets += [(shift + start, shift + end) for start, end in sentence.offsets or ()]
        token_counts.append(sum(map(len, projection.sentences)))
    table = Table.of(sentences, with_labels=False)
    offset_rows = np.array(offsets, np.int64).reshape(-1, 2)
    return Segmentation(table.columns, offset_rows, table.bounds, bounds_of(token_counts))
