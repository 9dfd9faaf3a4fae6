"""`RuledChains`: the queries that a tagger needs, on a batch of chains that must obey rules."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import NoPathError
from zengo.base.lazy import lazy
from zengo.engine.functions import NO_NGRAMS, Counted, LabelNgrams
from zengo.engine.histograms import Histograms
from zengo.engine.paths import Path, require_paths
from zengo.engine.results import BestPaths, ForwardBackward
from zengo.engine.rules.conditioning import condition
from zengo.engine.rules.counting import count_distribution
from zengo.engine.rules.forward_backward import Posteriors
from zengo.engine.rules.rule_set import RuleSet
from zengo.engine.rules.search import Decoded, best_obeying_path, top_obeying_paths
from zengo.engine.rules.sequence import Conditioned, FreeSequence, TooManyStatesError
from zengo.engine.trellis.transitions import Transitions

T = TypeVar("T")


class RuledChains:
    """Some chains, given that every rule accepts their labels. Empty sequences are exempt.

    A query raises `NoPathError` for a sequence that cannot obey, and `TooManyStatesError` for one
    that is past the limits. The first three arguments are as for the methods of `Transitions`.

    Attributes
    ----------
    errors : ndarray of shape (n_sequences,)
        A bound on the error of the probabilities that have been given for each sequence. It
        exceeds the tolerance only where more rules matter than can be multiplied.
    """

    def __init__(
        self,
        transitions: Transitions,
        scores: Array,
        bounds: Array,
        rule_set: RuleSet,
        tolerance: float,
    ) -> None:
        self._transitions = transitions
        self._scores = scores
        self._bounds = bounds
        self._rule_set = rule_set
        self._tolerance = tolerance
        self.errors = np.zeros(len(bounds) - 1)

    @lazy
    def best_labels(self) -> Array:
        """Each token's label on its sequence's best path that obeys."""
        labels = self._free_best.labels.copy()
        for number, found in self._decoded.items():
            labels[self._tokens(number)] = found.labels
        return labels

    @property
    def unproven(self) -> list[int]:
        """The sequences whose path obeys, but needed too many rules to be proven the best."""
        return [number for number, found in self._decoded.items() if not found.is_best]

    def posteriors(self, ngrams: LabelNgrams) -> Posteriors:
        """Return the sequences' posteriors, with the probabilities of some n-grams."""
        n_sequences = len(self.errors)
        ngram_bounds = ngrams.starts.searchsorted(self._bounds)
        result = Posteriors(
            log_partitions=np.zeros(n_sequences),
            entropies=np.zeros(n_sequences),
            marginals=np.empty((self._bounds[-1], self._rule_set.n_labels)),
            ngram_probabilities=np.empty(len(ngrams.starts)),
        )

        def solve(number: int) -> None:
            first, stop = ngram_bounds[number : number + 2]
            its_ngrams = ngrams._replace(
                starts=ngrams.starts[first:stop] - self._bounds[number],
                bounds=ngrams.bounds[first : stop + 1],
            )
            own = self._conditioned(number, its_ngrams).posteriors
            [result.log_partitions[number]] = own.log_partitions
            [result.entropies[number]] = own.entropies
            result.marginals[self._tokens(number)] = own.marginals
            result.ngram_probabilities[first:stop] = own.ngram_probabilities

        self._for_all(solve)
        return result

    def count_distributions(self, counted: Counted) -> Histograms:
        """Return the distribution of a count in each sequence."""

        def count(number: int) -> Array:
            conditioned = self._conditioned(number, NO_NGRAMS)
            return count_distribution(self._sequence(number), conditioned, counted)

        rows = self._for_all(count)
        return Histograms.of_rows([rows.get(n, np.ones(1)) for n in range(len(self.errors))])

    def top(self, k: int) -> list[list[Path]]:
        """Return each sequence's k best paths that obey, or all of them if there are fewer."""

        def search(number: int) -> list[Path]:
            needed = self._best(number).rules
            return top_obeying_paths(self._sequence(number), self._rule_set, needed, k)

        found = self._for_all(search)
        empty = [Path(np.empty(0, np.int64), 0.0)]
        return [found.get(number, empty) for number in range(len(self.errors))]

    @lazy
    def _free_best(self) -> BestPaths:
        return self._transitions.best_paths(self._scores, self._bounds)

    @lazy
    def _decoded(self) -> dict[int, Decoded]:
        """A path for each sequence whose free chain's best breaks a rule."""
        labels, best_scores = self._free_best
        require_paths(best_scores)
        is_broken = self._rule_set.broken_by(labels, self._bounds)

        def decode(number: int) -> Decoded:
            broken = tuple(np.flatnonzero(is_broken[number]).tolist())
            return best_obeying_path(self._sequence(number), self._rule_set, broken)

        breaking = np.flatnonzero(is_broken.any(axis=1) & (np.diff(self._bounds) > 0))
        return self._for_each(breaking.tolist(), decode)

    @lazy
    def _free(self) -> ForwardBackward:
        return self._transitions.forward_backward(self._scores, self._bounds)

    def _best(self, number: int) -> Decoded:
        labels, scores = self._free_best
        free_best = Decoded(labels[self._tokens(number)], float(scores[number]), rules=())
        return self._decoded.get(number, free_best)

    def _conditioned(self, number: int, ngrams: LabelNgrams) -> Conditioned:
        sequence, best = self._sequence(number), self._best(number)
        conditioned = condition(sequence, self._rule_set, best, ngrams, self._tolerance)
        self.errors[number] = conditioned.error
        return conditioned

    def _tokens(self, number: int) -> slice:
        return slice(self._bounds[number], self._bounds[number + 1])

    def _sequence(self, number: int) -> FreeSequence:
        tokens = self._tokens(number)
        matrix = self._transitions.matrix
        return FreeSequence(
            scores=np.ascontiguousarray(self._scores[tokens, : self._rule_set.n_labels]),
            matrices=np.ascontiguousarray(matrix[None] if matrix.ndim == 2 else matrix[tokens]),
            marginals=self._free.marginals[tokens],
            log_partition=float(self._free.log_partitions[number]),
        )

    def _for_all(self, solve: Callable[[int], T]) -> dict[int, T]:
        """Solve every sequence that has tokens."""
        _ = self._decoded  # It comes first, since its errors name their own sequences.
        return self._for_each(np.flatnonzero(np.diff(self._bounds)).tolist(), solve)

    def _for_each(self, numbers: Iterable[int], solve: Callable[[int], T]) -> dict[int, T]:
        """Solve some sequences, and have any error name the one that caused it."""
        results = {}
        for number in numbers:
            try:
                results[number] = solve(number)
            except (NoPathError, TooManyStatesError) as error:
                raise type(error)(number) from None
        return results
