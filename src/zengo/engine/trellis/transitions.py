"""`Transitions`: the scores of pairs of labels on a chain, and the recursions that use them.

A model scores each label of each token, and hands those scores to its transitions to be decoded,
normalised or differentiated. How the transitions are stored is then no concern of the model's.

To add a way of storing them, subclass `Transitions` and `ChainBatch` in a new file, as
`per_position.py` does, and add a case to `make_transitions` in `choice.py`. The subclass of
`ChainBatch` starts with every query on the general recursions, and overrides those it can speed up.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo import engine
from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.lazy import lazy
from zengo.engine.functions import Counted, LabelNgrams
from zengo.engine.histograms import Histograms
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses

if TYPE_CHECKING:
    from zengo.engine.batches.chain_batch import ChainBatch


class Transitions(ABC):
    """Scores for one label following another, and for the first and the last label.

    A score of -inf forbids. Make one with `make_transitions`, and do not change its arrays after
    the first query: their layouts for the kernels are kept.

    The methods trust their callers, and share these arguments:

    - `scores` has a row for each token and a column for each label, and may have spare columns on
      the right. It is float32 or float64. The start and end scores count only once `add_ends` has
      added them to it.
    - `bounds` marks the sequences: sequence s is rows `bounds[s]:bounds[s + 1]`. It may cover
      only some of the rows, so that threads can share the arrays.

    Attributes
    ----------
    matrix : ndarray of shape (n_labels, n_labels) or (n_tokens, n_labels, n_labels)
        The transition scores, indexed by the previous label and then the next.
    start, end : ndarray of shape (n_labels,)
        The scores of a sequence's first and last label.
    n_labels : int
        The number of labels.
    """

    def __init__(self, matrix: Array, start: Array | None = None, end: Array | None = None) -> None:
        self.matrix = matrix
        self.n_labels: int = matrix.shape[-1]
        self.start = np.zeros(self.n_labels) if start is None else start
        self.end = np.zeros(self.n_labels) if end is None else end

    def __reduce__(self) -> tuple[Any, ...]:
        # The kernels' layouts are aligned in memory, so each process makes its own.
        return type(self), (self.matrix, self.start, self.end)

    @lazy
    def has_ends(self) -> bool:
        """Whether any start or end score is other than 0."""
        return bool(self.start.any() or self.end.any())

    def add_ends(self, scores: Array, bounds: Array) -> Array:
        """Add the start and end scores to the sequences' first and last rows; return `scores`."""
        add_end_scores(scores, bounds, self.start, self.end)
        return scores

    def with_matrix(self, matrix: Array, is_learnt: Array | None = None) -> "Transitions":
        """Return `make_transitions` of a matrix, with the same start and end scores."""
        return engine.make_transitions(matrix, self.start, self.end, is_learnt)

    def with_temperature(self, temperature: float) -> "Transitions":
        """Return these transitions with every score divided by the temperature."""
        return engine.make_transitions(
            self.matrix / temperature, self.start / temperature, self.end / temperature
        )

    def allows_every_length(self) -> bool:
        """Return whether some label can repeat from start to end, so every sequence has a path."""
        # A sum over positions is finite only if every one of its terms is.
        repeats = self.sum_positions(self.matrix).diagonal()
        return bool(np.isfinite(self.start + repeats + self.end).any())

    def chain(
        self, scores: Array, bounds: Array | None = None, n_jobs: int | None = None
    ) -> "engine.Chain":
        """Return the `Chain` of these scores. Without bounds it is one sequence, not a batch."""
        # The package loads this on first use, so decoding alone never pays for its import.
        return engine.chain_of(self, scores[:, : self.n_labels], bounds, n_jobs)

    def partial_losses(
        self, scores: Array, allowed: Array, bounds: Array, weights: Array
    ) -> Losses:
        """Return minus the log probability of a set of paths in each sequence, as `path_losses`.

        `allowed` is a copy of the scores with -inf off those paths. It is overwritten too.
        """
        observed = self.forward_backward(allowed, bounds, allowed, weights)
        expected = self.forward_backward(scores, bounds, scores, weights)
        cells = slice(bounds[0], bounds[-1]), slice(self.n_labels)
        scores[cells] -= allowed[cells]
        return Losses(
            expected.log_partitions - observed.log_partitions,
            expected.edge_marginals - observed.edge_marginals,
        )

    def ngram_probabilities(self, scores: Array, bounds: Array, ngrams: LabelNgrams) -> Array:
        """Return the probability that the path follows each n-gram, whose value must be 1."""
        batch = engine.batch_of(self.chain(scores, bounds, n_jobs=1))
        return np.minimum(batch.ngram_expectations(ngrams), 1)

    def entropies(self, scores: Array, bounds: Array) -> Array:
        """Return the entropy of each sequence's paths, in nats."""
        return np.asarray(self.chain(scores, bounds, n_jobs=1).entropy())

    def count_distributions(self, scores: Array, bounds: Array, counted: Counted) -> Histograms:
        """Return the distribution of a count in each sequence."""
        f = counted.as_function(len(scores))
        return Histograms.of_rows(self.chain(scores, bounds, n_jobs=1).distribution(f))

    @abstractmethod
    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        """Return each sequence's best path. Ties go to the lowest label.

        The labels are written to `out`, an int64 array with an entry for each row, if it is given.
        """

    @abstractmethod
    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        """Return the log partitions and the marginals, which are 0 in a sequence with no path.

        The labels' marginals are written to `out` if it is given, and it may be `scores`. With
        `weights`, each sequence's marginals are multiplied by its weight, and the transitions'
        marginals are found too, shaped like `matrix`.
        """

    @abstractmethod
    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        """Return each sequence's log partition.

        This may overwrite the scores, whose rows must be padded to whole vectors.
        """

    @abstractmethod
    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        """Return minus the log probability of each sequence's labels, with its gradient.

        The gradient is of the weighted sum of the losses. Its part by score overwrites `scores`.
        With a margin, every label off the path gains that much (softmax-margin: Gimpel and Smith,
        2010).
        """

    @abstractmethod
    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        """Run the forward pass alone over the next rows of one sequence that is still arriving.

        `log_prior` is the log weight of each label at the first of these rows: `start` at first,
        and then the last result's. So the scores must not include the start scores.
        """

    @abstractmethod
    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        """Yield the best path of one sequence, each label as soon as no later row can change it.

        The rows must not include the start and end scores.
        """

    @abstractmethod
    def sum_positions(self, values: Array) -> Array:
        """Return an array that is shaped like `matrix`, summed to (n_labels, n_labels)."""

    @abstractmethod
    def make_batch(self, scores: Array, bounds: Array, n_jobs: int | None) -> "ChainBatch":
        """Return the batch that answers a `Chain`'s queries, for arrays that have been checked."""


@kernel
def add_end_scores(scores: Array, bounds: Array, start: Array, end: Array) -> None:
    """Add `start` to the first row of each sequence that has any, and `end` to its last."""
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        if first < stop:
            for label in range(len(start)):
                scores[first, label] += start[label]
                scores[stop - 1, label] += end[label]
