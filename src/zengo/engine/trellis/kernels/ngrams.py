"""The probabilities of n-grams of labels, read straight from the tables of forward-backward.

For the labels y from token s to token e, in the scaled units of `forward_backward.py`::

    P = alpha[s, y[s]] · Π factors[y[t-1], y[t]] · emissions[t, y[t]] · scales[t-1] · beta[e, y[e]]

The product is over s < t ≤ e. A sequence that has no n-gram is passed over.
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.functions import LabelNgrams
from zengo.engine.trellis.kernels.forward_backward import forward_backward, step_weight
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, TransitionFactors, TrellisTables


def find_ngram_probabilities(
    prepared: PreparedMatrix, scores: Array, bounds: Array, ngrams: LabelNgrams
) -> tuple[Array, int]:
    """Return the probabilities, and how many are NaN because the bound on underflow was broken."""
    probabilities = np.empty(len(ngrams.starts))
    # A kernel is called sooner with plain arrays than with a tuple of them.
    n_skipped = _ngram_probabilities(
        scores, bounds, *prepared.factors, *prepared.make_tables(bounds), *ngrams[:3], probabilities
    )
    return probabilities, n_skipped


@kernel
def _ngram_probabilities(
    scores: Array,
    bounds: Array,
    forward: Array,
    backward: Array,
    shift: float,
    floor: float,
    emissions: Array,
    alpha: Array,
    beta: Array,
    weighted_beta: Array,
    scales: Array,
    starts: Array,
    labels: Array,
    label_bounds: Array,
    probabilities: Array,
) -> int:
    factors = TransitionFactors(forward, backward, shift, floor)
    tables = TrellisTables(emissions, alpha, beta, weighted_beta, scales)
    n_skipped = 0
    sequence = -1
    is_skipped = False
    for ngram in range(len(starts)):
        if starts[ngram] >= bounds[sequence + 1]:
            while starts[ngram] >= bounds[sequence + 1]:
                sequence += 1
            rows = scores[bounds[sequence] : bounds[sequence + 1]]
            is_skipped = math.isnan(forward_backward(rows, factors, tables))
        if is_skipped:
            probabilities[ngram] = np.nan
            n_skipped += 1
            continue

        its_labels = labels[label_bounds[ngram] : label_bounds[ngram + 1]]
        t = starts[ngram] - bounds[sequence]
        weight = np.float64(alpha[t, its_labels[0]])
        for step in range(1, len(its_labels)):
            t += 1
            weight *= step_weight(its_labels[step - 1], its_labels[step], t, factors, tables)
        probabilities[ngram] = min(weight * beta[t, its_labels[-1]], 1.0)
    return n_skipped
