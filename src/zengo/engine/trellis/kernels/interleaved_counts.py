"""The distribution of the number of some labels, under a sparse matrix.

This is the recursion by coefficient of `counts.py`, on the groups of `interleaved.py`. Step k of a
table is the coefficient of z^k. The lanes share a window, which starts at a count of 0 and ends
where it is negligible in them all. So it suits sentences, and not very long sequences.
"""

import math

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.interleaving import (
    empty_steps,
    filled_cell,
    lane_count,
    load_cell,
    row_product,
    store_cell,
    tokens_in,
)
from zengo.base.jit import helper, kernel
from zengo.base.simd import Vector, total
from zengo.engine.histograms import NEGLIGIBLE, Histograms
from zengo.engine.trellis.kernels.interleaved import (
    SCALE,
    GroupMatrix,
    GroupTables,
    by_kind_of_table,
    in_lane,
    make_group_tables,
    solve_group,
)
from zengo.engine.trellis.kernels.sparse_matrix import (
    BLOCK_ROW,
    PreparedSparseMatrix,
    SparseFactors,
    sparse_product,
)


def find_sparse_counts(
    prepared: PreparedSparseMatrix, scores: Array, bounds: Array, is_counted: Array
) -> Histograms | None:
    """Return each sequence's distribution, or None if any breaks the bound on underflow."""
    matrix = GroupMatrix.of(prepared)
    counted_labels = np.flatnonzero(is_counted)
    lengths = np.diff(bounds)
    row_bounds = bounds_of(lengths + 1)
    found = Histograms(np.zeros_like(lengths), row_bounds, np.zeros(row_bounds[-1]))
    found.values[row_bounds[:-1][lengths == 0]] = 1
    for sequences, is_single in by_kind_of_table(lengths, lane_count(np.float64)):
        length = lengths[sequences[0]]
        tables = make_group_tables(length, prepared, is_single, keeps_beta=True, n_pair_sums=0)
        n_steps = length + 1
        coefficients = empty_steps(2 * n_steps, len(is_counted), np.float64, is_single)
        coefficients = coefficients.reshape(2, n_steps, *coefficients.shape[1:])
        log_partitions = np.zeros(len(lengths))
        _count_groups(
            scores,
            bounds,
            sequences,
            matrix,
            tables,
            counted_labels,
            coefficients,
            log_partitions,
            found,
        )
        if math.isnan(log_partitions.sum()):
            return None
    return found.trimmed()


@kernel
def _count_groups(
    scores: Array,
    bounds: Array,
    sequences: Array,
    matrix: GroupMatrix,
    tables: GroupTables,
    counted_labels: Array,
    coefficients: Array,
    log_partitions: Array,
    found: Histograms,
) -> None:
    """Fill in each sequence's row of `found`. The two tables of coefficients are used in turn."""
    n_labels = len(matrix.scores)
    group_size = tokens_in(tables.totals)
    for first in range(0, len(sequences), group_size):
        group = sequences[first : first + group_size]
        if solve_group(scores, bounds, group, matrix, tables, log_partitions):
            return
        size = 1
        for t in range(bounds[group[0] + 1] - bounds[group[0]]):
            previous, current = coefficients[~t & 1], coefficients[t & 1]
            for k in range(size):
                _carry(previous[k], t, matrix.forward, tables, current[k])
            _raise_counted(current, size, counted_labels, n_labels)
            # A token adds at most 1, so only the new coefficient has to be looked at.
            size += total(_weight(current[size], tables.beta[t], n_labels)) >= NEGLIGIBLE
            for lane, sequence in enumerate(group):
                if bounds[sequence] + t + 1 == bounds[sequence + 1]:
                    row = found.values[found.bounds[sequence] : found.bounds[sequence + 1]]
                    _read_lane(current, lane, t, tables, n_labels, row[:size])


@helper
def _carry(
    previous: Array, t: int, factors: SparseFactors, tables: GroupTables, step: Array
) -> None:
    """Take one coefficient on to token t, as if no label counted. At the first it is alpha."""
    n_labels = len(factors.block_factors)
    if t == 0:
        for j in range(n_labels):
            store_cell(step, j, load_cell(tables.alpha[0], j))
        return
    emissions = tables.emissions[t]
    scale = load_cell(tables.notes[t - 1], SCALE)
    block_sum = row_product(factors.rows, BLOCK_ROW, previous)
    for j in range(n_labels):
        carried = sparse_product(factors, j, previous, block_sum)
        store_cell(step, j, carried * (load_cell(emissions, j) * scale))


@helper
def _raise_counted(steps: Array, size: int, counted_labels: Array, n_labels: int) -> None:
    """Multiply the cells of the labels that count by z, which makes one more coefficient."""
    zero = filled_cell(steps[0], 0)
    for j in range(n_labels):
        store_cell(steps[size], j, zero)
    for j in counted_labels:
        for k in range(size, 0, -1):
            store_cell(steps[k], j, load_cell(steps[k - 1], j))
        store_cell(steps[0], j, zero)


@helper
def _weight(step: Array, beta: Array, n_labels: int) -> Vector:
    """Return step · beta, in each lane."""
    products = filled_cell(step, 0)
    for j in range(n_labels):
        products += load_cell(step, j) * load_cell(beta, j)
    return products


@helper
def _read_lane(
    steps: Array, lane: int, t: int, tables: GroupTables, n_labels: int, row: Array
) -> None:
    """Fill in the probabilities of the sequence in this lane, whose last token is t."""
    spare = tables.weighted_beta[0]  # The backward pass has finished with it.
    for k in range(len(row)):
        store_cell(spare, 0, _weight(steps[k], tables.beta[t], n_labels))
        row[k] = in_lane(spare, 0, lane)
