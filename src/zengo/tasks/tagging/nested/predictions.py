"""`NestedPredictions`: the spans of a batch under a mixture of stacks of independent chains."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from zengo.base.arrays import Array, joined_ranges
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.overlaps import (
    OverlappingPairs,
    distinct_spans,
    greedy_choice,
    joined_spans,
    named_spans,
    outermost_first,
    ranks_by,
    renumbered,
)
from zengo.spans.span import ExtraSpan, Spans
from zengo.tasks.tagging.predictions import FoundSpans, Predictions

if TYPE_CHECKING:
    from zengo.corpus.layers import LayerPlan


class NestedPredictions(Predictions):
    """The distribution over sets of spans that may overlap.

    The labels show the outermost of the found spans. Queries about whole labellings are answered
    by the chain of the outermost layer.

    Parameters
    ----------
    chains
        The predictions of each layer, in the order of `plan.layers`.
    plan
        The stacks, and the kinds of overlap that may be predicted.
    label_encoder
        The labels of all the layers' types.
    threshold
        Predict the spans that are more probable than this. With None, predict those on the best
        paths of the first stack.
    """

    def __init__(
        self,
        chains: Sequence[Predictions],
        plan: "LayerPlan",
        label_encoder: LabelEncoder,
        threshold: float | None,
    ) -> None:
        outermost = chains[0]
        super().__init__(
            outermost._scores, outermost._transitions, outermost.bounds, label_encoder, threshold
        )
        self._chains = chains
        self._outermost = outermost
        self._plan = plan
        self._types = label_encoder.span_labels.types

    def probabilities_of(self, spans: Spans) -> Array:
        """Return, for each span, the mean over the stacks of the chance that some layer has it."""
        in_no_layer = np.ones((len(self._plan.depths), len(spans.starts)))
        for (stack, _), chain in zip(self._plan.layers, self._chains, strict=True):
            own = renumbered(spans, self._types, chain.label_encoder.span_labels.types)
            has_type = own.type_ids >= 0
            in_no_layer[stack, has_type] *= 1 - chain.probabilities_of(own.take(has_type))
        return np.asarray(1 - in_no_layer.mean(axis=0))

    def candidate_spans(self, threshold: float) -> tuple[Spans, Array]:
        # A stack gives a span no more than the sum of what its layers do.
        least = threshold / max(self._plan.depths)
        spans = self._union([chain.candidate_spans(least)[0] for chain in self._chains])
        probabilities = self.probabilities_of(spans)
        is_probable = probabilities > threshold
        return spans.take(is_probable), probabilities[is_probable]

    def at_thresholds(self, thresholds: Sequence[float | None]) -> list[Predictions]:
        spans, probabilities = self.candidate_spans(min(filter(None, thresholds), default=1))
        variants: list[Predictions] = []
        for threshold in thresholds:
            variant = NestedPredictions(self._chains, self._plan, self.label_encoder, threshold)
            if threshold is not None:
                is_probable = probabilities > threshold
                variant._found = self._compatible(
                    spans.take(is_probable), probabilities[is_probable]
                )
            variants.append(variant)
        return variants

    def _compatible(self, spans: Spans, probabilities: Array) -> FoundSpans:
        """Return the most probable of some spans that overlap only as the training spans did."""
        pairs = OverlappingPairs.of(spans)
        are_rivals = np.zeros(len(pairs.first), bool)
        if not self._plan.has_crossing:
            are_rivals |= pairs.cross(spans)
        if not self._plan.has_coinciding:
            are_rivals |= pairs.coincide(spans)
        ranks = ranks_by(-probabilities)
        kept = np.flatnonzero(
            greedy_choice(pairs.take(are_rivals), ranks, np.ones(len(ranks), bool))
        )

        depth = max(self._plan.depths)
        kept = kept[_are_within_depth(spans.take(kept), ranks[kept], depth)]
        # Spans that cross can need more layers than any one token has spans.
        kept = kept[outermost_first(spans.take(kept)) < depth]
        return FoundSpans(spans.take(kept), probabilities[kept], self._types)

    def labelled_spans(self) -> FoundSpans:
        return self._found

    @lazy
    def path(self) -> Array:
        return self.path_of(self._found.spans.take(self._layers == 0))

    def extra_spans(self) -> list[ExtraSpan]:
        return named_spans(self._found.spans.take(self._layers > 0), self._types)

    def label_ids_by_layer(self) -> list[Array]:
        layers = range(max(self._plan.depths))
        paths = [self.path_of(self._found.spans.take(self._layers == layer)) for layer in layers]
        return [self.label_encoder.output_ids(path, self.bounds) for path in paths]

    def token_confidences(self) -> Array:
        own_labels = self._outermost.label_encoder.labels
        own_ids = {label: label_id for label_id, label in enumerate(own_labels)}
        path = np.array([own_ids.get(label, -1) for label in self.label_encoder.labels])[self.path]
        marginals = self._outermost.marginals[np.arange(len(path)), path]
        return np.where(path >= 0, np.minimum(marginals, 1), 0)

    def top(self, k: int) -> list[list[tuple[Any, float]]]:
        return self._outermost.top(k)

    def entropies(self) -> list[float]:
        return self._outermost.entropies()

    def histograms(self, label: str, after: str | None = None) -> NoReturn:
        # Two layers may spell the same span, so their counts cannot be added up.
        raise unsupported("give the exact distribution of a count")

    @lazy
    def _found(self) -> FoundSpans:
        if self._threshold is not None:
            return self._compatible(*self.candidate_spans(self._threshold))
        first_stack = self._chains[: self._plan.depths[0]]
        spans = self._union([chain.label_encoder.spans_of(chain.path) for chain in first_stack])
        return self._compatible(spans, self.probabilities_of(spans))

    @lazy
    def _layers(self) -> Array:
        """The layer of each found span, with the outermost first."""
        return outermost_first(self._found.spans)

    def _union(self, by_chain: list[Spans]) -> Spans:
        """Return the spans of the first few chains, each once, numbered among all the types."""
        parts = [
            renumbered(spans, chain.label_encoder.span_labels.types, self._types)
            for spans, chain in zip(by_chain, self._chains, strict=False)
        ]
        return distinct_spans(joined_spans(parts))


def unsupported(what: str) -> InputError:
    """Return the error for something that only a single chain can do."""
    return InputError(
        f"this tagger finds nested spans with several chains, so it cannot {what}; for that, "
        "train one on spans that do not overlap"
    )


def _are_within_depth(spans: Spans, ranks: Array, depth: int) -> Array:
    """Mark the spans that are among the first `depth` by rank at each of their tokens."""
    lengths = spans.ends - spans.starts
    tokens = joined_ranges(spans.starts, lengths)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    order = np.lexsort((ranks[owners], tokens))
    tokens = tokens[order]
    owners = owners[order]
    # An entry is too deep if the one `depth` places before it is at the same token.
    is_too_deep = tokens[depth:] == tokens[:-depth]
    is_within = np.ones(len(lengths), bool)
    is_within[owners[depth:][is_too_deep]] = False
    return is_within
