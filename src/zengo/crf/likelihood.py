"""The negative log likelihood of labelled sequences."""

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.trellis import Trellis


class Likelihood:
    """One shard's Σ weight · (log partition - gold score), as a function of the scores."""

    def __init__(self, bounds: Array, gold: Array, weights: Array) -> None:
        self._bounds, self._gold, self._weights = bounds, gold, weights

    def __call__(self, scores: Array, trellis: Trellis) -> tuple[float, Array]:
        """The loss and its gradient by transition. `scores` becomes the gradient by score."""
        labelled = self._bounds, self._gold, self._weights
        gold = _gold_score(scores, trellis.rounded, *labelled)
        log_partitions, pairs = trellis.forward_backward(
            scores, self._bounds, scores, self._weights
        )
        _subtract_gold(scores, pairs, *labelled)
        return float((self._weights * log_partitions).sum() - gold), pairs


@kernel
def _gold_score(
    scores: Array, transitions: Array, bounds: Array, gold: Array, weights: Array
) -> float:
    total = 0.0
    for s in range(len(weights)):
        score = 0.0
        for t in range(bounds[s], bounds[s + 1]):
            score += scores[t, gold[t]] + (
                transitions[gold[t - 1], gold[t]] if t > bounds[s] else 0
            )
        total += weights[s] * score
    return total


@kernel
def _subtract_gold(
    marginals: Array, pairs: Array, bounds: Array, gold: Array, weights: Array
) -> None:
    """Expected less observed counts are small near the optimum, so they add up well in float32."""
    for s in range(len(weights)):
        for t in range(bounds[s], bounds[s + 1]):
            marginals[t, gold[t]] -= weights[s]
            if t > bounds[s]:
                pairs[gold[t - 1], gold[t]] -= weights[s]
