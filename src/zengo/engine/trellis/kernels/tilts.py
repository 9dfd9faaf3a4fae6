"""Means and their gradients under eight exponential tilts at once, one in each vector lane.

Tilt s multiplies each path's weight by exp(-s·G). Quadrature needs, for each of several tilts, the
ratio Z(s)/Z and the tilted means of F and G. Here G is on nodes, and F on nodes and n-grams.

The means
---------
Ordinary forward-backward runs first. It gives scales under which all paths weigh 1 together, and
centre[t], token t's share of E[G]. With M for the transitions' factors, the tilted recursions are::

    step[t, j] = scales[t-1] · emissions[t, j] · exp(-s · (g[t, j] - centre[t]))
    alpha[t]   = (alpha[t-1] @ M) ∘ step[t]
    beta[t]    = M @ (step[t+1] ∘ beta[t+1]),    starting from the last scale

A path then weighs w = P(path) · exp(-s · (G - E[G])). Since G is measured from its mean at each
token, the lanes stay near 1 with no scaling of their own. The paths through a cell weigh
alpha ∘ beta, so::

    W           = Σ w = Σ_j alpha[0, j] · beta[0, j]
    log Z(s)/Z  = log W - s · E[G]
    tilted E[F] = Σ_(t, j) f[t, j] · alpha[t, j] · beta[t, j] / W

An n-gram adds its value, times alpha at its first cell, the steps along it, and beta at its last.

The gradient
------------
It is wanted for u · log Z(s) + v · (tilted E[F]), summed over the lanes. By any score, that is the
tilted mean of (u + v · (F - tilted E[F])) · uses. This equals::

    Σ_paths w · (intercept + slope · F) · uses
    where slope = v / W and intercept = (u - slope · Σ w·F) / W

At any cell, intercept + slope · F splits into a part up to the cell and a part after it. One more
pass each way sums those parts::

    prefix[t] = (prefix[t-1] @ M) ∘ step[t] + slope · f[t] ∘ alpha[t]
    later[t]  = M @ suffix[t+1],    starting from intercept · beta
    suffix[t] = (later[t] + slope · f[t] ∘ beta[t]) ∘ step[t]

    by scores[t, j]:    prefix[t, j] · beta[t, j] + alpha[t, j] · later[t, j]
    by matrix[i, j]:    M[i, j] · Σ_t (prefix[t-1, i] · step[t, j] · beta[t, j]
                                       + alpha[t-1, i] · suffix[t, j])

An n-gram enters `prefix` at its last cell and `suffix` at its first. That leaves out its own
transitions, and its own cells but the last, and those are added directly.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.interleaving import row_product
from zengo.base.jit import helper, kernel
from zengo.base.simd import Vector, accumulate, load, padded_rows, splat, store, total
from zengo.engine.functions import NO_NGRAMS, AdditiveFunction, LabelNgrams
from zengo.engine.moments.algebra import clamped_exp_of_minus
from zengo.engine.results import BatchGradient, TiltedMeans
from zengo.engine.trellis.kernels.forward_backward import forward_backward
from zengo.engine.trellis.kernels.sparse_matrix import (
    BLOCK_ROW,
    PreparedSparseMatrix,
    SparseFactors,
    sparse_product,
)
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, TransitionFactors, TrellisTables

#: How many float64 numbers a vector has.
TILTS_PER_PASS = 8
_TOKENS_PER_BLOCK = 32  # Few enough that their rows stay in cache for every pair of labels.

# The results that the kernel gives for each sequence and lane.
_N_RESULTS = 4
_TOTAL_WEIGHT, _F_MEAN, _G_MEAN, _UNTILTED_G_MEAN = range(_N_RESULTS)


class _Functions(NamedTuple):
    f_nodes: Array
    f_ngrams: LabelNgrams
    g_nodes: Array


class _Matrix(NamedTuple):
    """M, both in full and by its listed pairs, which the products with the tilted tables use."""

    full: TransitionFactors
    forward: SparseFactors
    backward: SparseFactors
    previous: Array
    following: Array


class _TiltedTables(NamedTuple):
    """Tables with a column for each tilt. Row t·K + j is label j at token t."""

    steps: Array
    alpha: Array
    beta: Array
    arrivals: Array  # steps ∘ beta
    prefix: Array
    suffix: Array


def tilted_passes(
    prepared: PreparedMatrix,
    sparse: PreparedSparseMatrix,
    scores: Array,
    bounds: Array,
    f: AdditiveFunction,
    g: AdditiveFunction,
    tilts: Array,
    coefficients: Array | None,
) -> tuple[TiltedMeans, BatchGradient] | None:
    """Return the means under tilts shaped (sequences, tilts), or None if any is out of range.

    Given the coefficients u and v, shaped (2, sequences, tilts), the gradient is filled in too.
    By transition it is right for the pairs that `sparse` lists, whose shift must be the same.
    """
    n_labels = prepared.n_labels
    n_sequences, n_tilts = tilts.shape
    score_gradient = np.zeros((0, 0) if coefficients is None else scores.shape)
    if coefficients is None:
        coefficients = np.empty((0, n_sequences, n_tilts))
    functions = _Functions(f.nodes, f.ngrams or NO_NGRAMS, g.nodes)
    factors = prepared.factors
    matrix = _Matrix(
        factors, sparse.forward, sparse.backward, sparse.pattern.previous, sparse.pattern.following
    )
    tables = prepared.make_tables(bounds)
    tilted = _make_tilted_tables(len(tables.scales) * n_labels)

    results_by_pass = []
    edge_gradients = []
    for first_tilt in range(0, n_tilts, TILTS_PER_PASS):
        results = np.full((_N_RESULTS, n_sequences, TILTS_PER_PASS), np.nan)
        edge_sums = np.zeros((n_labels, n_labels))
        _tilted_pass(
            scores,
            bounds,
            matrix,
            tables,
            functions,
            _one_vector(tilts, first_tilt),
            _one_vector(coefficients, first_tilt),
            tilted,
            results,
            score_gradient,
            edge_sums,
        )
        results_by_pass.append(results)
        edge_gradients.append(edge_sums * factors.forward[:, :n_labels])

    results = np.concatenate(results_by_pass, axis=-1)[..., :n_tilts]
    with np.errstate(divide="ignore"):
        log_ratios = np.log(results[_TOTAL_WEIGHT]) - tilts * results[_UNTILTED_G_MEAN]
    if not (np.isfinite(log_ratios).all() and np.isfinite(results).all()):
        return None
    means = TiltedMeans(log_ratios, results[_F_MEAN], results[_G_MEAN], np.zeros(n_sequences))
    return means, BatchGradient(score_gradient, np.sum(edge_gradients, axis=0))


def _make_tilted_tables(n_cells: int) -> _TiltedTables:
    n_tables = len(_TiltedTables._fields)
    rows = padded_rows(n_tables * n_cells, TILTS_PER_PASS, np.float64)
    return _TiltedTables(*rows.reshape(n_tables, n_cells, TILTS_PER_PASS))


def _one_vector(array: Array, first: int) -> Array:
    """Return one vector's worth of the last axis, from `first` on, filled out with zeros."""
    part = array[..., first : first + TILTS_PER_PASS]
    vector = np.zeros((*array.shape[:-1], TILTS_PER_PASS))
    vector[..., : part.shape[-1]] = part
    return vector


@helper
def _exp(x: Vector) -> Vector:
    return clamped_exp_of_minus(0 - x)


@helper
def _tilted_forward(
    g: Array, tilt: Vector, factors: SparseFactors, tables: TrellisTables, tilted: _TiltedTables
) -> float:
    """Fill in the steps and alpha, and return the untilted E[G]."""
    length, n_labels = g.shape
    factor_of_one = _exp(0 - tilt)
    mean = 0.0
    for t in range(length):
        centre = 0.0
        for j in range(n_labels):
            centre += g[t, j] * (tables.alpha[t, j] * tables.beta[t, j])
        mean += centre
        factor_of_centre = _exp(centre * tilt)
        row = t * n_labels
        previous = tilted.alpha[max(row - n_labels, 0) :]
        block_sum = row_product(factors.rows, BLOCK_ROW, previous)
        for j in range(n_labels):
            if g[t, j] == 0:  # Counts are mostly 0 or 1, which need no exponential.
                cell = factor_of_centre
            elif g[t, j] == 1:
                cell = factor_of_centre * factor_of_one
            else:
                cell = _exp((centre - g[t, j]) * tilt)
            cell *= tables.emissions[t, j] * (tables.scales[t - 1] if t > 0 else 1.0)
            store(tilted.steps, row + j, 0, cell)
            if t > 0:
                cell *= sparse_product(factors, j, previous, block_sum)
            store(tilted.alpha, row + j, 0, cell)
    return mean


@helper
def _tilted_backward(
    length: int, factors: SparseFactors, tables: TrellisTables, tilted: _TiltedTables
) -> None:
    """Fill in beta and the arrivals."""
    n_labels = len(factors.block_factors)
    for t in range(length - 1, -1, -1):
        row = t * n_labels
        next_arrivals = tilted.arrivals[min(t + 1, length - 1) * n_labels :]
        block_sum = row_product(factors.rows, BLOCK_ROW, next_arrivals)
        for i in range(n_labels):
            cell = splat(tilted.beta, tables.scales[t])
            if t + 1 < length:
                cell = sparse_product(factors, i, next_arrivals, block_sum)
            store(tilted.beta, row + i, 0, cell)
            store(tilted.arrivals, row + i, 0, cell * load(tilted.steps, row + i, 0))


@helper
def _follow_ngram(
    ngrams: LabelNgrams, ngram: int, first: int, factors: TransitionFactors, tilted: _TiltedTables
) -> tuple[int, int, Vector]:
    """Return an n-gram's first row, its last row, and its value times the steps between them."""
    n_labels = len(factors.forward)
    labels = ngrams.labels[ngrams.bounds[ngram] : ngrams.bounds[ngram + 1]]
    row = (ngrams.starts[ngram] - first) * n_labels
    weight = splat(tilted.steps, ngrams.values[ngram])
    for n in range(1, len(labels)):
        factor = factors.forward[labels[n - 1], labels[n]]
        weight *= factor * load(tilted.steps, row + n * n_labels + labels[n], 0)
    first_row = row + labels[0]
    last_row = row + (len(labels) - 1) * n_labels + labels[-1]
    return first_row, last_row, weight


@helper
def _add_ngram_gradients(
    ngrams: LabelNgrams,
    chosen: range,
    first: int,
    slope: Vector,
    factors: TransitionFactors,
    tilted: _TiltedTables,
    score_gradient: Array,
    edge_sums: Array,
) -> None:
    """Enter some n-grams in `prefix` and `suffix`, and add the gradient of their own cells."""
    for ngram in chosen:
        first_row, last_row, weight = _follow_ngram(ngrams, ngram, first, factors, tilted)
        up_to_last = slope * weight * load(tilted.alpha, first_row, 0)
        after_last = load(tilted.beta, last_row, 0)
        accumulate(tilted.prefix, last_row, 0, up_to_last)
        from_first = slope * weight * after_last * load(tilted.steps, first_row, 0)
        accumulate(tilted.suffix, first_row, 0, from_first)

        mass = total(up_to_last * after_last)
        if mass == 0:  # One of its factors may then be 0 too.
            continue
        for n in range(ngrams.bounds[ngram], ngrams.bounds[ngram + 1] - 1):
            token = ngrams.starts[ngram] + n - ngrams.bounds[ngram]
            label = ngrams.labels[n]
            next_label = ngrams.labels[n + 1]
            score_gradient[token, label] += mass
            edge_sums[label, next_label] += mass / factors.forward[label, next_label]


@helper
def _add_score_gradient(
    f: Array,
    intercept: Vector,
    slope: Vector,
    matrix: _Matrix,
    tilted: _TiltedTables,
    score_gradient: Array,
) -> None:
    """Complete `prefix` and `suffix`, which hold the n-grams' part, and add to the gradient."""
    length, n_labels = f.shape
    for t in range(length):
        row = t * n_labels
        previous = tilted.prefix[max(row - n_labels, 0) :]
        block_sum = row_product(matrix.forward.rows, BLOCK_ROW, previous)
        for j in range(n_labels):
            cell = slope * f[t, j] * load(tilted.alpha, row + j, 0)
            if t > 0:
                carried = sparse_product(matrix.forward, j, previous, block_sum)
                cell += carried * load(tilted.steps, row + j, 0)
            accumulate(tilted.prefix, row + j, 0, cell)

    for t in range(length - 1, -1, -1):
        row = t * n_labels
        next_suffix = tilted.suffix[min(t + 1, length - 1) * n_labels :]
        block_sum = row_product(matrix.backward.rows, BLOCK_ROW, next_suffix)
        for i in range(n_labels):
            beta = load(tilted.beta, row + i, 0)
            if t + 1 < length:
                later = sparse_product(matrix.backward, i, next_suffix, block_sum)
            else:
                later = intercept * beta
            up_to_here = load(tilted.prefix, row + i, 0) * beta
            score_gradient[t, i] += total(up_to_here + load(tilted.alpha, row + i, 0) * later)
            from_here = later + slope * f[t, i] * beta
            accumulate(tilted.suffix, row + i, 0, from_here * load(tilted.steps, row + i, 0))


@helper
def _add_edge_sums(length: int, matrix: _Matrix, tilted: _TiltedTables, edge_sums: Array) -> None:
    """Add the gradient by each listed pair, still to be multiplied by its factor."""
    n_labels = len(edge_sums)
    n_rows = length * n_labels
    rows_per_block = _TOKENS_PER_BLOCK * n_labels
    for first_row in range(n_labels, n_rows, rows_per_block):
        rows = range(first_row, min(first_row + rows_per_block, n_rows), n_labels)
        for pair, i in enumerate(matrix.previous):
            j = matrix.following[pair]
            earlier = later = splat(tilted.alpha, 0)
            for row in rows:
                source = row - n_labels + i
                target = row + j
                earlier += load(tilted.prefix, source, 0) * load(tilted.arrivals, target, 0)
                later += load(tilted.alpha, source, 0) * load(tilted.suffix, target, 0)
            edge_sums[i, j] += total(earlier + later)


@kernel
def _tilted_pass(
    scores: Array,
    bounds: Array,
    matrix: _Matrix,
    tables: TrellisTables,
    functions: _Functions,
    tilts: Array,
    coefficients: Array,
    tilted: _TiltedTables,
    results: Array,
    score_gradient: Array,
    edge_sums: Array,
) -> None:
    """Run one vector of tilts. A sequence that breaks the bound on underflow is skipped."""
    factors = matrix.full
    n_labels = len(factors.forward)
    ngrams = functions.f_ngrams
    stop_ngram = 0
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        length = stop - first
        first_ngram = stop_ngram
        while stop_ngram < len(ngrams.starts) and ngrams.starts[stop_ngram] < stop:
            stop_ngram += 1
        if math.isnan(forward_backward(scores[first:stop], factors, tables)):
            continue
        f = functions.f_nodes[first:stop]
        g = functions.g_nodes[first:stop]
        untilted_mean = _tilted_forward(g, load(tilts, sequence, 0), matrix.forward, tables, tilted)
        _tilted_backward(length, matrix.backward, tables, tilted)

        f_sum = g_sum = splat(f, 0)
        total_weight = splat(f, length == 0)  # An empty sequence has one path, of weight 1.
        for t in range(length):
            for j in range(n_labels):
                row = t * n_labels + j
                mass = load(tilted.alpha, row, 0) * load(tilted.beta, row, 0)
                f_sum += f[t, j] * mass
                g_sum += g[t, j] * mass
                total_weight += (t == 0) * 1.0 * mass  # Only the first token's, with no branch.
        for ngram in range(first_ngram, stop_ngram):
            first_row, last_row, weight = _follow_ngram(ngrams, ngram, first, factors, tilted)
            f_sum += load(tilted.alpha, first_row, 0) * weight * load(tilted.beta, last_row, 0)
        store(results[_TOTAL_WEIGHT], sequence, 0, total_weight)
        store(results[_F_MEAN], sequence, 0, f_sum / total_weight)
        store(results[_G_MEAN], sequence, 0, g_sum / total_weight)
        results[_UNTILTED_G_MEAN, sequence] = untilted_mean
        if len(coefficients) == 0:
            continue

        slope = load(coefficients[1], sequence, 0) / total_weight
        intercept = (load(coefficients[0], sequence, 0) - slope * f_sum) / total_weight
        tilted.prefix[: f.size] = 0
        tilted.suffix[: f.size] = 0
        chosen = range(first_ngram, stop_ngram)
        _add_ngram_gradients(
            ngrams, chosen, first, slope, factors, tilted, score_gradient, edge_sums
        )
        _add_score_gradient(f, intercept, slope, matrix, tilted, score_gradient[first:stop])
        _add_edge_sums(length, matrix, tilted, edge_sums)
