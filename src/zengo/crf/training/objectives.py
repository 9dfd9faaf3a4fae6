"""The training objectives, each as one shard's loss for given scores.

To add one, write a function of the shape `ShardLoss`, and a method of `BatchTrainer` that minimises
it, as `fit` does the likelihood.
"""

from collections.abc import Callable

import numpy as np

from zengo.base.arrays import Array
from zengo.base.simd import pad
from zengo.crf.training.shards import GoldLabels
from zengo.engine import Transitions
from zengo.spans.expected import pooled_f
from zengo.spans.labels import SpanLabels

OBJECTIVES = "likelihood", "softmax-margin", "f1"
#: What each wrong label gains in the softmax-margin objective.
DEFAULT_MARGIN = 2.0

#: A function that takes a shard's labels, scores and transitions. It overwrites the scores with the
#: gradient by score, and returns the loss and its gradient by transition.
ShardLoss = Callable[[GoldLabels, Array, Transitions], tuple[float, Array]]

#: The error allowed in expected F1, which is as much as training in float32 can make use of.
_F1_TOLERANCE = 1e-8


def likelihood_loss(
    gold: GoldLabels, scores: Array, transitions: Transitions, margin: float
) -> tuple[float, Array]:
    """Return Σ weight · -log P(gold labels), where each wrong label's score gains the margin."""
    if gold.is_partial:
        if margin:
            # Taking the margin from the right labels gives the same probabilities.
            scores -= pad(margin * gold.label_sets, 0, scores.dtype)[gold.ids]
        allowed = pad(np.where(gold.label_sets, 0, -np.inf), 0, scores.dtype)[gold.ids]
        allowed += scores
        result = transitions.partial_losses(scores, allowed, gold.bounds, gold.weights)
    else:
        result = transitions.path_losses(scores, gold.bounds, gold.ids, gold.weights, margin)
    return float((gold.weights * result.losses).sum()), result.transition_gradient


def expected_f1_loss(
    gold: GoldLabels, scores: Array, transitions: Transitions, span_labels: SpanLabels
) -> tuple[float, Array]:
    """Return 2 · gold spans · (1 - expected F1), which is about the expected number of errors.

    Counts are pooled over the shard, since a sentence with no gold span would score 0 whatever was
    predicted for it.
    """
    chain = transitions.chain(scores, gold.bounds, n_jobs=1)
    n_spans = len(span_labels.spans(gold.ids, gold.bounds).starts)
    scale = 2 * max(n_spans, 1)
    [f1], gradient = pooled_f(
        chain, gold.ids, span_labels, tolerance=_F1_TOLERANCE, gradient=[-scale]
    )
    scores[:, : transitions.n_labels] = gradient.scores
    return float(scale * (1 - f1)), gradient.transitions
