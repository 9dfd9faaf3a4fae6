"""Forward-backward under a sparse matrix, on a group of sequences at a time: one in each lane.

The recursions, their units and the bound on underflow are those of `forward_backward.py`. Step t of
a table holds token t of every sequence in the group; see `zengo.base.interleaving`. Past its end a
sequence has emissions of 0, so its alpha and beta are 0 there too.

Sequences are grouped by length, so that few lanes are idle. One that is far longer than the rest
runs alone, in tables of one lane. Lanes never mix, so the grouping changes no sequence's result.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.interleaving import (
    empty_steps,
    filled_cell,
    lane_count,
    load_cell,
    place_of_labels,
    row_product,
    store_cell,
    tokens_in,
    transpose,
)
from zengo.base.jit import helper, kernel
from zengo.base.simd import Vector, lanes, load, maximum, store_first, total
from zengo.engine.functions import LabelNgrams
from zengo.engine.trellis.kernels.forward_backward import exponentiate, is_within_bound, with_factor
from zengo.engine.trellis.kernels.sparse_matrix import (
    BLOCK_ROW,
    FIRST_LABEL_ROW,
    FLOOR_ROW,
    PreparedSparseMatrix,
    SparseFactors,
)
from zengo.engine.trellis.kernels.vectors import TOKENS_PER_BLOCK

#: A group's tokens must fill at least this share of its tables.
_LEAST_FILL = 0.3

_NOTHING = np.empty(0)

#: A table of `notes` has these cells at each step.
_N_NOTES = 4
_SUM, _SCALE, _IS_LAST, _IS_PAST_END = range(_N_NOTES)
#: `totals` has these cells for the whole of each sequence.
_LARGEST_BETA, _WEIGHT, _PAIR_MEAN = range(3)


class _Tables(NamedTuple):
    """Steps for one group at a time. The first four are as in `TrellisTables`."""

    emissions: Array
    alpha: Array
    beta: Array
    weighted_beta: Array
    notes: Array
    totals: Array


class _Matrix(NamedTuple):
    """What the kernel reads of a `PreparedSparseMatrix`."""

    scores: Array
    forward: SparseFactors
    backward: SparseFactors
    previous: Array
    following: Array
    #: Each listed pair's factor, times its score less the block's.
    scored_factors: Array
    shift: float
    floor: float


class Outputs(NamedTuple):
    """The arrays to fill. Any but the first may be empty, and is then not worked out.

    The sums over pairs need the marginals, and the means need those sums.
    """

    #: By sequence. One that breaks the bound gets NaN, and nothing else is written for it.
    log_partitions: Array
    #: They are multiplied by each sequence's weight, and may overwrite the scores.
    marginals: Array = np.empty((0, 0))
    #: Zeros, which become the listed pairs' weighted marginals once multiplied by their factors.
    pair_sums: Array = _NOTHING
    ngram_probabilities: Array = _NOTHING
    #: Each sequence's Σ P(listed pair) · (its score - the block's).
    pair_means: Array = _NOTHING


def run_interleaved(
    prepared: PreparedSparseMatrix,
    scores: Array,
    bounds: Array,
    weights: Array,
    ngrams: LabelNgrams,
    outputs: Outputs,
) -> None:
    """Run forward-backward on every sequence, and fill the outputs."""
    pattern = prepared.pattern
    matrix = _Matrix(
        prepared.matrix,
        prepared.forward,
        prepared.backward,
        pattern.previous,
        pattern.following,
        prepared.scored_factors,
        prepared.shift,
        prepared.floor,
    )
    lengths = np.diff(bounds)
    for sequences, is_single in _by_kind_of_table(lengths, lane_count(prepared.dtype)):
        tables = _make_tables(lengths[sequences[0]], len(matrix.scores), prepared.dtype, is_single)
        _run_groups(scores, bounds, sequences, weights, matrix, tables, ngrams, outputs)


def _by_kind_of_table(lengths: Array, group_size: int) -> Iterator[tuple[Array, bool]]:
    """Yield the sequences that run alone and then the others, each with the longest first."""
    order = np.argsort(-lengths, kind="stable")
    n_single = _count_single(lengths[order], group_size)
    if n_single:
        yield order[:n_single], True
    if n_single < len(order):
        yield order[n_single:], False


@kernel
def _count_single(falling_lengths: Array, group_size: int) -> int:
    """Return how many of the longest sequences have too few of a like length to form a group."""
    for first, longest in enumerate(falling_lengths):
        n_tokens = 0
        for length in falling_lengths[first : first + group_size]:
            n_tokens += length
        if n_tokens >= _LEAST_FILL * group_size * longest:
            return first
    return len(falling_lengths)


def _make_tables(length: int, n_labels: int, dtype: np.dtype, is_single: bool) -> _Tables:
    steps = empty_steps(3 * length + 2, n_labels, dtype, is_single)
    notes = empty_steps(length + 1, _N_NOTES, dtype, is_single)
    return _Tables(
        emissions=steps[:length],
        alpha=steps[length : 2 * length],
        beta=steps[2 * length : -2],
        weighted_beta=steps[-2:],
        notes=notes[:-1],
        totals=notes[-1],
    )


@kernel
def _run_groups(
    scores: Array,
    bounds: Array,
    sequences: Array,
    weights: Array,
    matrix: _Matrix,
    tables: _Tables,
    ngrams: LabelNgrams,
    outputs: Outputs,
) -> None:
    group_size = tokens_in(tables.totals)
    log_partitions = outputs.log_partitions
    for first in range(0, len(sequences), group_size):
        group = sequences[first : first + group_size]
        length = bounds[group[0] + 1] - bounds[group[0]]
        _fill_emissions(scores, bounds, group, length, matrix, tables, log_partitions)
        _forward(length, matrix.forward, tables)
        _backward(length, matrix.backward, matrix.floor, tables)

        store_cell(tables.totals, _WEIGHT, filled_cell(tables.totals, 0))
        for lane, sequence in enumerate(group):
            start, stop = bounds[sequence], bounds[sequence + 1]
            log_partitions[sequence] += _log_mass(lane, stop - start, matrix, tables)
            if not math.isfinite(log_partitions[sequence]):
                log_partitions[sequence] = np.nan
                _clear_lane(lane, length, tables)
                continue
            _set(tables.totals, _WEIGHT, lane, weights[sequence])
            if len(outputs.ngram_probabilities):
                _read_ngrams(lane, start, stop, matrix, tables, ngrams, outputs.ngram_probabilities)

        if len(outputs.marginals):
            _weigh(length, len(matrix.scores), tables)
            _write_marginals(bounds, group, len(matrix.scores), tables, outputs)
        if len(outputs.pair_sums):
            _add_pair_sums(length, matrix, tables, outputs.pair_sums)
        if len(outputs.pair_sums) and len(outputs.pair_means):
            for lane, sequence in enumerate(group):
                outputs.pair_means[sequence] = _get(tables.totals, _PAIR_MEAN, lane)


@helper
def _get(step: Array, label: int, lane: int) -> float:
    return float(step.reshape(-1)[label * tokens_in(step) + lane])


@helper
def _set(step: Array, label: int, lane: int, value: float) -> None:
    step.reshape(-1)[label * tokens_in(step) + lane] = value


@helper
def _fill_emissions(
    scores: Array,
    bounds: Array,
    group: Array,
    length: int,
    matrix: _Matrix,
    tables: _Tables,
    log_partitions: Array,
) -> None:
    """Fill in the emissions, and note where the sequences end. Their shifts go to the result."""
    n_labels = len(matrix.scores)
    emissions = tables.emissions.reshape(len(tables.emissions), tables.weighted_beta[0].size)
    group_size = tokens_in(tables.totals)
    shortest = bounds[group[-1] + 1] - bounds[group[-1]] if len(group) == group_size else 0
    emissions[shortest:length] = 0
    for lane in range(group_size):
        n_tokens = 0
        if lane < len(group):
            rows = scores[bounds[group[lane]] : bounds[group[lane] + 1]]
            n_tokens = len(rows)
            offset = place_of_labels(tables.totals, lane, 0)
            shifts = exponentiate(rows, n_labels, matrix.floor, emissions, group_size, offset)
            log_partitions[group[lane]] = shifts + max(n_tokens - 1, 0) * matrix.shift
        for t in range(length):
            _set(tables.notes[t], _IS_LAST, lane, t == n_tokens - 1)
            _set(tables.notes[t], _IS_PAST_END, lane, t >= n_tokens)
    for t in range(length):
        transpose(tables.emissions[t])


@helper
def _product(factors: SparseFactors, j: int, step: Array, block_sum: Vector) -> Vector:
    """Return (step @ factors)[j], without the floor."""
    corrections = row_product(factors.rows, FIRST_LABEL_ROW + j, step)
    return corrections + factors.block_factors[j] * block_sum


@helper
def _forward(length: int, factors: SparseFactors, tables: _Tables) -> None:
    """Fill in alpha, and note its sums and their reciprocals, the scales."""
    n_labels = len(factors.block_factors)
    scale = block_sum = filled_cell(tables.totals, 0)
    for t in range(length):
        alpha = tables.alpha[t]
        emissions = tables.emissions[t]
        previous = tables.alpha[max(t - 1, 0)]
        row_sum = load_cell(tables.notes[t], _IS_PAST_END)  # This keeps an idle lane's scale at 1.
        for j in range(n_labels):
            cell = load_cell(emissions, j)
            if t > 0:
                cell = _product(factors, j, previous, block_sum) * (cell * scale)
            store_cell(alpha, j, cell)
            row_sum += cell
        scale = 1 / row_sum
        block_sum = row_product(factors.rows, BLOCK_ROW, alpha)
        store_cell(tables.notes[t], _SUM, row_sum)
        store_cell(tables.notes[t], _SCALE, scale)


@helper
def _backward(length: int, factors: SparseFactors, floor: float, tables: _Tables) -> None:
    """Fill in beta, and note each sequence's largest."""
    n_labels = len(factors.block_factors)
    maxima = filled_cell(tables.totals, 0)
    for label in range(n_labels):
        store_cell(tables.weighted_beta[length & 1], label, maxima)
    for t in range(length - 1, -1, -1):
        beta = tables.beta[t]
        emissions = tables.emissions[t]
        weighted_beta = tables.weighted_beta[t & 1]
        following = tables.weighted_beta[~t & 1]
        scale = load_cell(tables.notes[t], _SCALE)
        block_sum = row_product(factors.rows, BLOCK_ROW, following)
        # After a sequence's last token there is nothing, and the product is 1 in place of 0.
        shared = row_product(factors.rows, FLOOR_ROW, following)
        shared += load_cell(tables.notes[t], _IS_LAST)
        for i in range(n_labels):
            cell = scale * (_product(factors, i, following, block_sum) + shared)
            store_cell(beta, i, cell)
            store_cell(weighted_beta, i, cell * (load_cell(emissions, i) + floor))
            maxima = maximum(cell, maxima)
    store_cell(tables.totals, _LARGEST_BETA, maxima)


@helper
def _log_mass(lane: int, length: int, matrix: _Matrix, tables: _Tables) -> float:
    """Return -Σ log scales for one sequence, or NaN if it breaks the bound."""
    if not is_within_bound(_get(tables.totals, _LARGEST_BETA, lane), matrix.floor):
        return np.nan
    log_mass = 0.0
    mass = 1.0
    for t in range(length):
        log_mass, mass = with_factor(log_mass, mass, _get(tables.notes[t], _SUM, lane))
    return log_mass + math.log(mass)


@helper
def _clear_lane(lane: int, length: int, tables: _Tables) -> None:
    """Keep the infinities of a sequence that is skipped out of the sums over the lanes."""
    for t in range(length):
        _set(tables.notes[t], _SCALE, lane, 0)
        for label in range(len(tables.alpha[t])):
            _set(tables.alpha[t], label, lane, 0)
            _set(tables.beta[t], label, lane, 0)


@helper
def _read_ngrams(
    lane: int,
    start: int,
    stop: int,
    matrix: _Matrix,
    tables: _Tables,
    ngrams: LabelNgrams,
    probabilities: Array,
) -> None:
    """Fill in the probabilities of one sequence's n-grams, as `ngrams.py` does."""
    for ngram in range(_count_below(ngrams.starts, start), _count_below(ngrams.starts, stop)):
        labels = ngrams.labels[ngrams.bounds[ngram] : ngrams.bounds[ngram + 1]]
        t = ngrams.starts[ngram] - start
        weight = _get(tables.alpha[t], labels[0], lane)
        for step in range(1, len(labels)):
            factor = math.exp(matrix.scores[labels[step - 1], labels[step]] - matrix.shift)
            scale = _get(tables.notes[t], _SCALE, lane)
            t += 1
            weight *= factor * _get(tables.emissions[t], labels[step], lane) * scale
        probabilities[ngram] = min(weight * _get(tables.beta[t], labels[-1], lane), 1.0)


@helper
def _count_below(rising: Array, limit: int) -> int:
    """Return how many values are below the limit, by bisection."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rising[middle] < limit else (low, middle)
    return low


@helper
def _weigh(length: int, n_labels: int, tables: _Tables) -> None:
    """Turn beta into the weighted marginals, and the emissions into the weighted arrivals."""
    weight = load_cell(tables.totals, _WEIGHT)
    for t in range(length):
        alpha = tables.alpha[t]
        beta = tables.beta[t]
        emissions = tables.emissions[t]
        scale = load_cell(tables.notes[max(t - 1, 0)], _SCALE)
        for j in range(n_labels):
            weighted = load_cell(beta, j) * weight
            store_cell(emissions, j, load_cell(emissions, j) * weighted * scale)
            store_cell(beta, j, load_cell(alpha, j) * weighted)
        transpose(beta)


@helper
def _write_marginals(
    bounds: Array, group: Array, n_labels: int, tables: _Tables, outputs: Outputs
) -> None:
    """Copy the marginals of each sequence that was not skipped to its rows."""
    rows = tables.beta.reshape(len(tables.beta), tables.weighted_beta[0].size)
    for lane, sequence in enumerate(group):
        if math.isnan(outputs.log_partitions[sequence]):
            continue
        for t in range(bounds[sequence + 1] - bounds[sequence]):
            for j in range(0, n_labels, lanes(rows)):
                marginals = load(rows, t, place_of_labels(tables.totals, lane, j))
                store_first(outputs.marginals, bounds[sequence] + t, j, n_labels - j, marginals)


@helper
def _add_pair_sums(length: int, matrix: _Matrix, tables: _Tables, pair_sums: Array) -> None:
    """Add Σ_t alpha[t-1, i] · arrivals[t, j] for each listed pair (i, j), over all the lanes."""
    alpha = tables.alpha
    arrivals = tables.emissions
    means = filled_cell(tables.totals, 0)
    for first in range(1, length, TOKENS_PER_BLOCK):
        stop = min(first + TOKENS_PER_BLOCK, length)
        for pair in range(len(pair_sums)):
            i = matrix.previous[pair]
            j = matrix.following[pair]
            products = filled_cell(tables.totals, 0)
            for t in range(np.uint64(first), np.uint64(stop)):
                products += load_cell(alpha[t - np.uint64(1)], i) * load_cell(arrivals[t], j)
            pair_sums[pair] += total(products)
            means += matrix.scored_factors[pair] * products
    store_cell(tables.totals, _PAIR_MEAN, means)
