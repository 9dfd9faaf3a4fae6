"""A chain with one more label, on which the number of correct spans is additive.

Whether a span is correct depends on all its tokens. But the moments behind the Taylor series of
expected F need a function that adds up over single labels and transitions. So each token of a gold
span gets an extra label, the tracking label, which stands in for its gold label on just those paths
that have followed the gold span since its start. Paths and their scores correspond one to one with
the original chain's, and a span is correct where its last token has the tracking label.
"""

import numpy as np

from zengo.engine import (
    AdditiveFunction,
    BatchGradient,
    Chain,
    ValueAndGradient,
    adapter_of,
    batch_of,
)
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import INNER
from zengo.spans.span import Spans


class GoldTrackingChain:
    """The wider `chain`, and the ways between its arrays and the original's."""

    def __init__(self, original: Chain, labels: SpanLabels, gold_spans: Spans) -> None:
        self._original = batch = batch_of(original)
        self._labels = labels
        self._gold_spans = gold_spans
        n_tokens, n_labels = batch.scores.shape
        self._tracking_label = tracking = n_labels

        # By token and label of the wider chain: the original label that it stands for.
        gold_tokens, gold_labels = labels.token_labels(gold_spans)
        stands_for = np.tile(np.append(np.arange(n_labels), 0), (n_tokens, 1))
        stands_for[gold_tokens, tracking] = gold_labels
        # These indices widen an array that is shaped like the scores, or like transitions by token.
        tokens = np.arange(n_tokens)[:, None]
        previous_stands_for = np.roll(stands_for, 1, axis=0)
        self._node_index = (tokens, stands_for)
        self._edge_index = (tokens[..., None], previous_stands_for[..., None], stands_for[:, None])

        scores = batch.scores[self._node_index]
        # Only gold spans have the tracking label. At their starts it replaces the gold label.
        scores[np.setdiff1d(tokens, gold_tokens), tracking] = -np.inf
        scores[gold_spans.starts, stands_for[gold_spans.starts, tracking]] = -np.inf

        transitions = batch.per_position(batch.edge_scores)[self._edge_index]
        # Further into a span, it follows only itself, and there it replaces the gold label.
        later_tokens = np.setdiff1d(gold_tokens, gold_spans.starts)
        transitions[later_tokens, :tracking, tracking] = -np.inf
        transitions[later_tokens, tracking, stands_for[later_tokens, tracking]] = -np.inf

        self._node_shape = scores.shape
        self._edge_shape = transitions.shape
        lengths = np.diff(batch.bounds) if adapter_of(original).is_batched else None
        self.chain = Chain(scores, transitions, lengths, n_jobs=batch.n_jobs)

    def correct_spans(self) -> AdditiveFunction:
        """Return the function that counts the correct spans of a path of the wider chain."""
        spans = self._gold_spans
        is_completed = np.zeros(self._node_shape)
        is_completed[spans.ends - 1, self._tracking_label] = 1

        # A span is not correct after all if the next token lengthens it.
        open_ended = spans.take(self._labels.open_ended(spans, self._original.bounds))
        on_edges = None
        if len(open_ended.ends):
            inner_labels = self._labels.role_labels[open_ended.type_ids, INNER]
            on_edges = np.zeros(self._edge_shape)
            on_edges[open_ended.ends, self._tracking_label, inner_labels] = -1
        return adapter_of(self.chain).function((is_completed, on_edges))

    def lifted(self, function: AdditiveFunction) -> AdditiveFunction:
        """Return a function of the original chain's paths as one of the wider chain's."""
        on_edges = None
        if function.edges is not None:
            on_edges = self._original.per_position(function.edges)[self._edge_index]
        return adapter_of(self.chain).function((function.nodes[self._node_index], on_edges))

    def with_original_gradient(self, result: ValueAndGradient) -> ValueAndGradient:
        """Return a result of the wider chain with its gradient by the original chain's scores."""
        if result.gradient is None:
            return result
        n_tokens, n_labels = self._original.scores.shape
        by_node = np.zeros((n_tokens, n_labels))
        np.add.at(by_node, self._node_index, result.gradient.nodes)
        by_edge = np.zeros((n_tokens, n_labels, n_labels))
        np.add.at(by_edge, self._edge_index, result.gradient.edges.reshape(self._edge_shape))
        gradient = BatchGradient(by_node, self._original.from_positions(by_edge))
        return ValueAndGradient(result.values, gradient)
