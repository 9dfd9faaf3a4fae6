"""Setting the weights of one chain's messages, by the likelihood of held-out labels."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from zengo.base.arrays import Array
from zengo.base.parallel import Workers
from zengo.corpus.table import Table
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.skip_chains.messages import DEFAULT_WEIGHTS, Messages

#: The penalty on the squared distance from the default weights. Mentions of one name are far from
#: independent examples, so it is larger than a prior of unit variance would give.
_PENALTY = 40.0
_MOST_ITERATIONS = 30


class Example(NamedTuple):
    """A batch of held-out sentences, as one chain sees it before any message."""

    chain: Predictor
    table: Table
    scores: Array
    messages: Messages
    gold: Array  # By token: its model label.

    @classmethod
    def of(cls, chain: Predictor, table: Table, gold: Array) -> Self:
        """Score a table that has whole windows."""
        scores = chain.scorer.scores(table)
        transitions = chain.scorer.transitions_for(table)
        messages = Messages.of(table, scores, transitions, chain.label_encoder.span_labels)
        return cls(chain, table, scores, messages, gold)

    def loss(self, weights: Array) -> tuple[float, Array]:
        """Return minus the gold labels' log probability, up to a constant, and its gradient."""
        scores = self.scores.copy()
        self.messages.add_to(scores, weights)
        transitions = self.chain.scorer.transitions_for(self.table)
        log_partitions, marginals, _ = transitions.forward_backward(scores, self.table.bounds)
        tokens = self.messages.tokens
        gold_counts = np.zeros((len(tokens), transitions.n_labels))
        gold_counts[np.arange(len(tokens)), self.gold[tokens]] = 1
        gold_features = self.messages.weight_gradient(gold_counts)
        loss = log_partitions.sum() - (gold_features * weights).sum()
        return float(loss), self.messages.weight_gradient(marginals[tokens]) - gold_features


def default_weights() -> Array:
    """Return the weights that serve without any held-out data."""
    return np.array(list(DEFAULT_WEIGHTS.values()))


def fit_weights(examples: Sequence[Example], workers: Workers) -> Array:
    """Return the weights that suit some examples best. The problem is convex."""
    defaults = default_weights()

    def objective(flat_change: Array) -> tuple[float, Array]:
        change = flat_change.reshape(defaults.shape)
        parts = workers.map(lambda example: example.loss(defaults + change), examples)
        loss = sum(loss for loss, _ in parts) + _PENALTY / 2 * (change**2).sum()
        gradient = sum(gradient for _, gradient in parts) + _PENALTY * change
        return loss, gradient.ravel()

    options = {"maxiter": _MOST_ITERATIONS}
    result = minimize(
        objective, np.zeros(defaults.size), jac=True, method="L-BFGS-B", options=options
    )
    return np.asarray(defaults + result.x.reshape(defaults.shape))
