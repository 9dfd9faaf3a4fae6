"""Viterbi and forward-backward for use inside another kernel, one sequence at a time.

Online training changes the transitions after every sequence, so these lay the matrix out afresh on
each call. All arrays are float32, with rows padded to whole vectors.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import lanes, load, padded_rows, store
from zengo.engine.trellis.kernels.forward_backward import forward_backward
from zengo.engine.trellis.kernels.trellis import (
    FLOAT32_FLOOR,
    TransitionFactors,
    TrellisTables,
    make_tables,
)
from zengo.engine.trellis.kernels.vectors import (
    add_outer_products,
    copy_padded,
    copy_transposed,
    exponentiate_matrix,
)
from zengo.engine.trellis.kernels.viterbi import viterbi


class SequenceScratch(NamedTuple):
    """The space that `decode_sequence` and `negated_marginals` work in."""

    outgoing: Array  # The transitions' scores or factors, indexed [previous, next].
    incoming: Array  # Their transpose, and then a row of zeros.
    tables: TrellisTables


def sequence_scratch(n_labels: int, longest: int) -> SequenceScratch:
    """Return scratch space for sequences of up to `longest` tokens."""
    outgoing = padded_rows(n_labels, n_labels, np.float32)
    incoming = padded_rows(n_labels + 1, n_labels, np.float32)
    outgoing[:] = 0
    incoming[:] = 0
    return SequenceScratch(outgoing, incoming, make_tables(longest, n_labels, np.float32))


@helper
def decode_sequence(matrix: Array, scores: Array, scratch: SequenceScratch, labels: Array) -> None:
    """Fill the start of `labels` with the best path under these transitions and scores."""
    copy_padded(matrix, scratch.outgoing)
    copy_transposed(matrix, 0, scratch.incoming)
    viterbi(scores, scratch.outgoing, scratch.incoming, scratch.tables.alpha, labels)


@helper
def negated_marginals(
    matrix: Array, scale: float, scores: Array, edge_marginals: Array, scratch: SequenceScratch
) -> float:
    """Return the log partition under the transitions `scale · matrix`.

    `scores` become minus the labels' marginals, and `edge_marginals`, which must be 0, minus the
    transitions'. Adding a path's counts then gives the gradient of its log probability.

    If the bound on underflow is broken, the result is NaN and neither array changes. The caller
    must then leave its kernel and ask `Transitions.forward_backward`.
    """
    n_labels = len(matrix)
    shift = exponentiate_matrix(matrix, scale, FLOAT32_FLOOR, scratch.outgoing)
    copy_transposed(scratch.outgoing, FLOAT32_FLOOR, scratch.incoming)
    factors = TransitionFactors(scratch.outgoing, scratch.incoming[:n_labels], shift, FLOAT32_FLOOR)
    tables = scratch.tables
    log_partition = forward_backward(scores, factors, tables)
    if math.isnan(log_partition):
        return log_partition

    arrivals = tables.emissions  # Each emission is overwritten as it is used.
    for t in range(len(scores)):
        for j in range(0, n_labels, lanes(scores)):
            beta = load(tables.beta, t, j)
            store(scores, t, j, 0 - load(tables.alpha, t, j) * beta)
            if t > 0:
                store(arrivals, t, j, load(tables.emissions, t, j) * beta * tables.scales[t - 1])
    add_outer_products(edge_marginals, tables.alpha, arrivals, len(scores))
    for i in range(n_labels):
        for j in range(0, n_labels, lanes(matrix)):
            marginal = load(edge_marginals, i, j) * load(factors.forward, i, j)
            store(edge_marginals, i, j, 0 - marginal)
    return log_partition
