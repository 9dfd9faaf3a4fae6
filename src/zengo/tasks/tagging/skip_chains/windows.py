"""Windows: the stretches of a document within which tokens inform each other.

A document is one window, unless it is long. Batches are cut between windows, so where a batch ends
never changes a result.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import shard_ranges
from zengo.corpus.table import Table

#: A window ends with the sentence that takes it to so many tokens.
WINDOW_TOKENS = 10_000


def window_bounds(table: Table) -> Array:
    """Return the first sentence of each window, and then the number of sentences."""
    documents = table.document_bounds()
    cuts = []
    for document in np.flatnonzero(np.diff(table.bounds[documents]) > WINDOW_TOKENS):
        sentence, stop = documents[document : document + 2]
        while (
            sentence := table.bounds.searchsorted(table.bounds[sentence] + WINDOW_TOKENS)
        ) < stop:
            cuts.append(sentence)
    return np.union1d(documents, cuts).astype(np.int64) if cuts else documents


def window_ranges(table: Table, size: int) -> list[tuple[int, int]]:
    """Return ranges of sentences that hold whole windows, and about so many tokens each."""
    windows = window_bounds(table)
    ranges = shard_ranges(table.bounds[windows], size)
    return [(int(windows[first]), int(windows[stop])) for first, stop in ranges]
