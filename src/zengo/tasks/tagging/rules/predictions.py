"""`RuledPredictions`: every query about a batch of sentences, given that they obey the rules."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, split_list
from zengo.base.checks import checked_count
from zengo.base.errors import InputError, NoPathError
from zengo.base.lazy import lazy
from zengo.base.sequences import Placer, bounds_in
from zengo.engine import Counted, Histograms, Posteriors, RuledChains, TooManyStatesError
from zengo.spans.span import Spans
from zengo.tasks.tagging.predictions import Predictions
from zengo.tasks.tagging.rules.compiled import Rules


class RuledPredictions(Predictions):
    """Some predictions, conditioned on the rules. `place` says where a token came from."""

    def __init__(self, free: Predictions, rules: Rules, place: Placer) -> None:
        super().__init__(
            free._scores,
            rules.narrowed(free._transitions),
            free.bounds,
            free.label_encoder,
            free._threshold,
            free._is_fixed,
        )
        self._rules = rules
        self._place = place
        self._chains = RuledChains(
            self._transitions, self._scores, self.bounds, rules.rule_set, rules.tolerance
        )

    def top(self, k: int) -> list[list[tuple[Any, float]]]:
        with self._explaining_failures():
            by_sentence = self._chains.top(checked_count("k", k))
        probabilities = [
            math.exp(min(path.score - log_partition, 0))
            for paths, log_partition in zip(
                by_sentence, self._posteriors.log_partitions, strict=True
            )
            for path in paths
        ]
        steps = [path.steps for paths in by_sentence for path in paths]
        labels = np.concatenate([np.empty(0, np.int64), *steps])
        labellings = self._written(labels, bounds_of(list(map(len, steps))))
        return split_list(list(zip(labellings, probabilities, strict=True)), bounds_in(by_sentence))

    def entropies(self) -> list[float]:
        entropies: list[float] = self._posteriors.entropies.tolist()
        return entropies

    @lazy
    def marginals(self) -> Array:
        return self._posteriors.marginals

    def _histograms_of(self, counted: Counted) -> Histograms:
        with self._explaining_failures():
            histograms = self._chains.count_distributions(counted)
        self._warn_of_errors()
        return histograms

    def _probabilities_of_possible(self, spans: Spans) -> Array:
        if all(map(np.array_equal, spans, self._best_spans)):
            return self._posteriors.ngram_probabilities
        return self._posteriors_with(spans).ngram_probabilities

    def _best_path(self) -> Array:
        return self._best_labels

    def _needs_best_path(self, path: Array) -> Array:
        breaks_a_rule = self._rules.rule_set.broken_by(path, self.bounds).any(axis=1)
        return np.asarray(breaks_a_rule | super()._needs_best_path(path))

    @property
    def _may_need_best_path(self) -> bool:
        return True

    @lazy
    def _best_labels(self) -> Array:
        with self._explaining_failures():
            labels = self._chains.best_labels
        if unproven := self._chains.unproven:
            warnings.warn(
                f"{self._place_of(unproven[0])}: this sentence would break too many rules for an "
                "exact search, so its labels obey them all but may not be the most probable"
                f"{_and_others(len(unproven))}",
                stacklevel=2,
            )
        return labels

    @lazy
    def _best_spans(self) -> Spans:
        return self.label_encoder.spans_of(self._best_labels)

    @lazy
    def _posteriors(self) -> Posteriors:
        """The one pass that serves the usual queries, since a pass under rules is slow."""
        return self._posteriors_with(self._best_spans)

    def _posteriors_with(self, spans: Spans) -> Posteriors:
        with self._explaining_failures():
            posteriors = self._chains.posteriors(self.label_encoder.span_labels.ngrams(spans))
        self._warn_of_errors()
        return posteriors

    def _warn_of_errors(self) -> None:
        errors = self._chains.errors
        n_missed = int(np.count_nonzero(errors > self._rules.tolerance))
        if n_missed:
            warnings.warn(
                f"{self._place_of(int(errors.argmax()))}: this sentence might break too many rules "
                f"to meet the tolerance of {self._rules.tolerance:g}, so its probabilities may be "
                f"out by up to {errors.max():.2g}{_and_others(n_missed)}",
                stacklevel=2,
            )

    def _place_of(self, sentence: int) -> str:
        return self._place(int(self.bounds[sentence]))

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        """Turn the engine's errors into ones that say which sentence, and why."""
        try:
            yield
        except TooManyStatesError as error:
            raise InputError(f"{self._place_of(error.sequence)}: {error}") from None
        except NoPathError as error:
            place = self._place_of(error.sequence)
            reason = self._why_it_cannot_obey(error.sequence)
            raise InputError(f"{place}: this sentence cannot obey the rules, as {reason}") from None

    def _why_it_cannot_obey(self, sentence: int) -> str:
        first, stop = self.bounds[sentence : sentence + 2]
        fewest = self._rules.fewest_spans
        if stop - first < fewest:
            return f"it has {stop - first} token(s), and they need at least {fewest} spans"
        if self._is_fixed is not None and self._is_fixed[first:stop].any():
            return f"its fixed labels rule that out ({self._rules})"
        return (
            f"the model has no labelling of {stop - first:,} token(s) that does ({self._rules}); a "
            "type's spans can have one token, two, or more only if some in training did"
        )


def _and_others(n_sentences: int) -> str:
    return f" (and so for {n_sentences - 1:,} more)" if n_sentences > 1 else ""
