"""`Predictions`: every query about a batch of sentences, worked out from their scores."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zengo import engine  # Its names load on first use, and the best path needs few of them.
from zengo.base.arrays import Array, bounds_of, split_list
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.sequences import bounds_in
from zengo.spans.counts import Counts
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.probability import (
    best_disjoint_spans,
    spans_by_sequence,
    spans_of_probable_labels,
)
from zengo.spans.span import ExtraSpan, Span, Spans

if TYPE_CHECKING:
    from zengo.engine import Chain, ChainBatch, Counted, Histograms, Transitions

#: A span's first token, the token after its last, and its type.
SpanQuery = tuple[int, int, str]


class FoundSpans(NamedTuple):
    """All the predicted spans of a batch, by start and then longest first.

    Their tokens are counted through the whole batch.
    """

    spans: Spans
    probabilities: Array
    #: What `spans.type_ids` refers to.
    types: list[str]


class Predictions:
    """The distribution over the labellings of some sentences. Nothing is computed until asked for.

    Parameters
    ----------
    scores
        Each token's score for each model label, with the start and end scores included.
    transitions
        The scores for one model label following another.
    bounds
        Where each sentence starts among the tokens, and where the last one ends.
    label_encoder
        The model labels, and how they are written for users.
    threshold
        Predict the disjoint spans that maximise Σ (probability - threshold). With None, predict
        the best path.
    is_fixed
        For each token, whether the user has limited its labels.
    """

    #: Whether each answer is one value for a sentence, in place of one for each of its tokens.
    whole_sequence = False

    def __init__(
        self,
        scores: Array,
        transitions: "Transitions",
        bounds: Array,
        label_encoder: LabelEncoder,
        threshold: float | None = None,
        is_fixed: Array | None = None,
    ) -> None:
        self.bounds = bounds
        self.label_encoder = label_encoder
        self._scores = scores
        self._transitions = transitions
        self._threshold = threshold
        self._is_fixed = is_fixed

    @lazy
    def chain(self) -> "Chain":
        """The engine's structure for these sentences."""
        return self._transitions.chain(self._scores, self.bounds, n_jobs=1)

    @lazy
    def batch(self) -> "ChainBatch":
        """The chain's flat arrays, which keep the marginals once they are computed."""
        return engine.batch_of(self.chain)

    @lazy
    def path(self) -> Array:
        """The number of each token's predicted model label."""
        if self._threshold is None:
            return self._best_path()
        path = self.path_of(self._above_threshold.spans)
        if self._may_need_best_path:
            takes_best = np.repeat(self._needs_best_path(path), np.diff(self.bounds))
            path[takes_best] = self._best_path()[takes_best]
        return path

    @property
    def _may_need_best_path(self) -> bool:
        return self._is_fixed is not None

    def _needs_best_path(self, path: Array) -> Array:
        """Mark the sentences that cannot keep this path, which spells the spans above a threshold.

        Only a whole path is sure to respect fixed labels.
        """
        if self._is_fixed is None:
            return np.zeros(len(self.bounds) - 1, bool)
        return np.asarray(np.diff(bounds_of(self._is_fixed)[self.bounds]) > 0)

    def candidate_spans(self, threshold: float) -> tuple[Spans, Array]:
        """Return every span that is more probable than the threshold, and their probabilities."""
        spans, probabilities = self._possible_candidates(threshold)
        is_probable = probabilities > threshold
        return spans.take(is_probable), probabilities[is_probable]

    def at_thresholds(self, thresholds: Sequence[float | None]) -> list["Predictions"]:
        """Return these predictions at each of some thresholds, which share most of the work.

        None stands for the best path. No label may be fixed, and there may be no rules.
        """
        candidates = self.candidate_spans(min(filter(None, thresholds), default=1))
        variants = []
        for threshold in thresholds:
            variant = Predictions(
                self._scores, self._transitions, self.bounds, self.label_encoder, threshold
            )
            if threshold is not None:
                variant._above_threshold = self._best_of(threshold, *candidates)
            variants.append(variant)
        return variants

    @lazy
    def _above_threshold(self) -> FoundSpans:
        assert self._threshold is not None
        return self._best_of(self._threshold, *self._possible_candidates(self._threshold))

    def _possible_candidates(self, threshold: float) -> tuple[Spans, Array]:
        """Return the spans that their labels' marginals do not rule out, with probabilities."""
        span_labels = self.label_encoder.span_labels
        spans = spans_of_probable_labels(self.marginals, self.bounds, span_labels, threshold)
        return spans, self._probabilities_of_possible(spans)

    def _best_of(self, threshold: float, spans: Spans, probabilities: Array) -> FoundSpans:
        chosen = best_disjoint_spans(spans, probabilities - threshold)
        types = self.label_encoder.span_labels.types
        return FoundSpans(spans.take(chosen), probabilities[chosen], types)

    def path_of(self, spans: Spans) -> Array:
        """Return the model labels that spell some disjoint spans."""
        return self.label_encoder.span_labels.path_of(spans, len(self._scores))

    def label_ids(self) -> Array:
        """Return the number of each token's predicted label among those that users see."""
        return self.label_encoder.output_ids(self.path, self.bounds)

    def label_ids_by_layer(self) -> list[Array]:
        """Return what `label_ids` does for each layer of spans, the outermost first."""
        return [self.label_ids()]

    def labels(self) -> list[Any]:
        """Return each sentence's predicted labels."""
        return self._written(self.path, self.bounds)

    def confidences(self) -> list[Any]:
        """Return, for each sentence, the probability of each token's predicted model label."""
        return self._by_sentence(self.token_confidences().tolist(), self.bounds)

    def token_confidences(self) -> Array:
        """Return what `confidences` does, as one array."""
        marginals = self.marginals[np.arange(len(self.path)), self.path]
        return np.asarray(np.minimum(marginals, 1))

    def spans(self) -> list[list[Span]]:
        """Return each sentence's predicted spans, with their probabilities."""
        spans, probabilities, types = self.found_spans()
        return spans_by_sequence(spans, probabilities, types, self.bounds)

    def found_spans(self) -> FoundSpans:
        """Return what `spans` does, as arrays."""
        return self.labelled_spans()

    def labelled_spans(self) -> FoundSpans:
        """Return all that is scored: the found spans, or each whole sequence's one label."""
        if self._threshold is not None and not self._may_need_best_path:
            return self._above_threshold
        spans = self.label_encoder.spans_of(self.path)
        probabilities = self._probabilities_of_possible(spans)
        return FoundSpans(spans, probabilities, self.label_encoder.span_labels.types)

    def extra_spans(self) -> list[ExtraSpan]:
        """Return the predicted spans that the labels do not show, counted through the batch."""
        return []

    def probabilities_of(self, spans: Spans) -> Array:
        """Return the probability of each span. Their tokens are counted through the whole batch."""
        possible = np.flatnonzero(self.label_encoder.span_labels.can_spell(spans))
        possible = possible[np.argsort(spans.starts[possible], kind="stable")]
        probabilities = np.zeros(len(spans.starts))
        probabilities[possible] = self._probabilities_of_possible(spans.take(possible))
        return probabilities

    def span_probabilities(
        self, queries: list[list[SpanQuery]], place: Callable[[int], str]
    ) -> list[list[float]]:
        """Return the probabilities of some spans of each sentence, which `place` names."""
        spans = self.label_encoder.span_labels.checked_spans(queries, self.bounds, place)
        return split_list(self.probabilities_of(spans).tolist(), bounds_in(queries))

    def top(self, k: int) -> list[list[tuple[Any, float]]]:
        """Return each sentence's k most probable labellings, with their probabilities."""
        paths = self.batch.top(checked_count("k", k))
        log_partitions = np.repeat(self.batch.log_partitions, np.diff(paths.structure_bounds))
        path_probabilities = np.exp(np.minimum(paths.scores - log_partitions, 0))
        labellings = self._written(self.batch.labels_of(paths), paths.bounds)
        pairs = list(zip(labellings, path_probabilities.tolist(), strict=True))
        return split_list(pairs, paths.structure_bounds)

    def entropies(self) -> list[float]:
        """Return the entropy of each sentence's labellings, in nats."""
        entropies: list[float] = self._transitions.entropies(self._scores, self.bounds).tolist()
        return entropies

    def counts(self, label: str, after: str | None = None) -> list[Counts]:
        """Return `histograms` as an object for each sentence."""
        return list(map(Counts, self.histograms(label, after).rows()))

    def histograms(self, label: str, after: str | None = None) -> "Histograms":
        """Return, for each sentence, the distribution of its number of spans of a type.

        With `after`, only the spans that come right after one of that type are counted.
        """
        opens = self.label_encoder.opening_labels(label)
        counted = engine.Counted(opens)
        if after is not None:
            pairs = np.outer(self.label_encoder.closing_labels(after), opens)
            counted = engine.Counted.of_pairs(pairs)
        return self._histograms_of(counted)

    def _histograms_of(self, counted: "Counted") -> "Histograms":
        return self._transitions.count_distributions(self._scores, self.bounds, counted)

    @lazy
    def marginals(self) -> Array:
        """The probability of each model label at each token."""
        return self._transitions.forward_backward(self._scores, self.bounds).marginals

    def _probabilities_of_possible(self, spans: Spans) -> Array:
        """Do as `probabilities_of`, for spans in order of start whose labels the model all has."""
        ngrams = self.label_encoder.span_labels.ngrams(spans)
        return self._transitions.ngram_probabilities(self._scores, self.bounds, ngrams)

    def _best_path(self) -> Array:
        return self._transitions.best_paths(self._scores, self.bounds).labels

    def _written(self, path: Array, bounds: Array) -> list[Any]:
        """Return the labels that users see for some sequences of model labels."""
        return self._by_sentence(self.label_encoder.outputs(path, bounds), bounds)

    def _by_sentence(self, values: list[Any], bounds: Array) -> list[Any]:
        return [values] if len(bounds) == 2 else split_list(values, bounds)


class WholeSequencePredictions(Predictions):
    """Predictions of one label for each sequence, which is scored as if it were a single token."""

    whole_sequence = True

    def found_spans(self) -> FoundSpans:
        raise _no_spans()

    def span_probabilities(
        self, queries: list[list[SpanQuery]], place: Callable[[int], str]
    ) -> list[list[float]]:
        raise _no_spans()

    def _by_sentence(self, values: list[Any], bounds: Array) -> list[Any]:
        return values


def _no_spans() -> InputError:
    return InputError("this tagger labels whole sequences, so it has no spans")
