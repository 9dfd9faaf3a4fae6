"""Viterbi and forward-backward for use inside another kernel."""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import exp_above, lanes, load, load_first, padded_rows, store
from zengo.engine.scaled import Factors, Tables, add_pairs, row_maximum, sweep
from zengo.engine.trellis.trellis import Trellis
from zengo.engine.viterbi import best_path

FLOOR = 1e-25


class SequenceScratch(NamedTuple):
    outgoing: Array
    incoming: Array
    tables: Tables


def sequence_scratch(n_labels: int, longest: int) -> SequenceScratch:
    outgoing = padded_rows(n_labels, n_labels, np.float32)
    incoming = padded_rows(n_labels + 1, n_labels, np.float32)
    outgoing[:] = 0
    incoming[:] = 0
    tables = Trellis(np.zeros((n_labels, n_labels)), np.float32).tables(np.array([0, longest]))
    return SequenceScratch(outgoing, incoming, tables)


@helper
def decode_sequence(matrix: Array, scores: Array, scratch: SequenceScratch, labels: Array) -> None:
    n_labels = len(matrix)
    for i in range(n_labels):
        for j in range(0, n_labels, lanes(matrix)):
            store(scratch.outgoing, i, j, load_first(matrix, i, j, n_labels - j, -np.inf))
        for j in range(n_labels):
            scratch.incoming[j, i] = matrix[i, j]
    best_path(scores, scratch.outgoing, scratch.incoming, scratch.tables.alpha, labels)


@helper
def negated_marginals(
    matrix: Array, scale: float, scores: Array, edge_marginals: Array, scratch: SequenceScratch
) -> float:
    labels, top = len(matrix), -np.inf
    for i in range(labels):
        top = max(top, row_maximum(matrix, i, labels))
    for i in range(labels):
        for j in range(0, labels, lanes(matrix)):
            centred = (load_first(matrix, i, j, labels - j, -np.inf) - top) * scale
            store(scratch.outgoing, i, j, exp_above(centred, math.log(FLOOR)))
        for j in range(labels):
            scratch.incoming[j, i] = scratch.outgoing[i, j] + FLOOR
    factors = Factors(scratch.outgoing, scratch.incoming[:labels], top * scale, FLOOR)
    log_partition = sweep(scores, factors, scratch.tables)
    emissions, alpha, beta, _, scales = scratch.tables
    for t in range(0 if math.isnan(log_partition) else len(scores)):
        for j in range(0, labels, lanes(scores)):
            store(scores, t, j, 0 - load(alpha, t, j) * load(beta, t, j))
            if t:
                store(emissions, t, j, load(emissions, t, j) * load(beta, t, j) * scales[t - 1])
    add_pairs(edge_marginals, alpha, emissions, 0 if math.isnan(log_partition) else len(scores))
    for i in range(labels):
        for j in range(0, labels, lanes(matrix)):
            store(
                edge_marginals, i, j, 0 - load(edge_marginals, i, j) * load(scratch.outgoing, i, j)
            )
    return log_partition
