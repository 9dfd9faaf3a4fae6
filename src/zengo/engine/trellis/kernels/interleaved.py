"""Forward-backward under a sparse matrix, on a group of sequences at a time: one in each lane.

The recursions, their units and the bound on underflow are those of `forward_backward.py`. Step t of
a table holds token t of every sequence in the group; see `zengo.base.interleaving`. Past its end a
sequence has emissions of 0, so its alpha and beta are 0 there too.

Sequences are grouped by length, so that few lanes are idle. One that is far longer than the rest
runs alone, in tables of one lane. Lanes never mix, so the grouping changes no sequence's result.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.interleaving import (
    add_to_entries,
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
from zengo.base.simd import lanes, load, maximum, splat, store, store_first, total
from zengo.engine.functions import LabelNgrams
from zengo.engine.trellis.kernels.forward_backward import exponentiate, is_within_bound, with_factor
from zengo.engine.trellis.kernels.sparse_matrix import (
    BLOCK_ROW,
    FIRST_LABEL_ROW,
    FLOOR_ROW,
    PreparedSparseMatrix,
    SparseFactors,
    sparse_product,
)
from zengo.engine.trellis.kernels.vectors import TOKENS_PER_BLOCK

#: A group's tokens must fill at least this share of its tables.
_LEAST_FILL = 0.3

_NOTHING = np.empty(0)

#: A table of `notes` has these cells at each step.
_N_NOTES = 4
_SUM, SCALE, _IS_LAST, _IS_PAST_END = range(_N_NOTES)
#: `totals` has these cells for the whole of each sequence.
_N_TOTALS = 3
_LARGEST_BETA, _WEIGHT, _PAIR_MEAN = range(_N_TOTALS)


class GroupTables(NamedTuple):
    """Steps for one group at a time. The first four are as in `TrellisTables`."""

    emissions: Array
    #: Unless beta is kept, the backward pass turns it into the weighted marginals, transposed.
    alpha: Array
    #: Only n-grams and counts need it. Otherwise it has no steps.
    beta: Array
    weighted_beta: Array
    notes: Array
    totals: Array
    #: For each entry of the backward rows, Σ_t alpha[t, i] · arrivals[t+1, j]: a cell for the last
    #: few steps, and then a float64 for all the others and all the lanes.
    recent_pair_sums: Array
    pair_sums: Array


class GroupMatrix(NamedTuple):
    """What the kernel reads of a `PreparedSparseMatrix`."""

    scores: Array
    forward: SparseFactors
    backward: SparseFactors
    #: It is empty unless the pairs' means are wanted.
    scored_factors: Array
    shift: float
    floor: float

    @classmethod
    def of(cls, prepared: PreparedSparseMatrix, needs_means: bool = False) -> Self:
        """Return the parts of a prepared matrix."""
        scored = prepared.scored_factors if needs_means else np.empty(0, prepared.dtype)
        forward, backward = prepared.forward, prepared.backward
        return cls(prepared.matrix, forward, backward, scored, prepared.shift, prepared.floor)


class Outputs(NamedTuple):
    """The arrays to fill. Any but the first may be empty, and is then not worked out."""

    #: By sequence. One that breaks the bound gets NaN, and nothing else is written for it.
    log_partitions: Array
    #: They are multiplied by each sequence's weight, and may overwrite the scores.
    marginals: Array
    #: Zeros, one for each entry of the backward rows. Multiplied by a pair's factor, its entry's
    #: sum is its weighted marginal.
    pair_sums: Array = _NOTHING
    #: For each sequence, Σ P(listed pair) · (its score - the block's). It needs the pairs' sums.
    pair_means: Array = _NOTHING
    #: These cannot be had together with the marginals.
    ngram_probabilities: Array = _NOTHING


def run_interleaved(
    prepared: PreparedSparseMatrix,
    scores: Array,
    bounds: Array,
    weights: Array,
    ngrams: LabelNgrams,
    outputs: Outputs,
) -> None:
    """Run forward-backward on every sequence, and fill the outputs."""
    matrix = GroupMatrix.of(prepared, needs_means=len(outputs.pair_means) > 0)
    keeps_beta = len(outputs.ngram_probabilities) > 0
    lengths = np.diff(bounds)
    for sequences, is_single in by_kind_of_table(lengths, lane_count(prepared.dtype)):
        length = lengths[sequences[0]]
        tables = make_group_tables(length, prepared, is_single, keeps_beta, len(outputs.pair_sums))
        _run_groups(scores, bounds, sequences, weights, matrix, tables, ngrams, outputs)


def by_kind_of_table(lengths: Array, group_size: int) -> Iterator[tuple[Array, bool]]:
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


def make_group_tables(
    length: int, prepared: PreparedSparseMatrix, is_single: bool, keeps_beta: bool, n_pair_sums: int
) -> GroupTables:
    """Return uninitialised tables for groups of sequences of up to this length."""

    def steps(n_steps: int, n_cells: int = len(prepared.matrix)) -> Array:
        return empty_steps(n_steps, n_cells, prepared.dtype, is_single)

    [totals] = steps(1, _N_TOTALS)
    [recent_pair_sums] = steps(1, n_pair_sums)
    recent_pair_sums[:] = 0
    return GroupTables(
        emissions=steps(length),
        alpha=steps(length),
        beta=steps(length if keeps_beta else 0),
        weighted_beta=steps(2),
        notes=steps(length, _N_NOTES),
        totals=totals,
        recent_pair_sums=recent_pair_sums,
        pair_sums=np.empty(n_pair_sums),
    )


@kernel
def _run_groups(
    scores: Array,
    bounds: Array,
    sequences: Array,
    weights: Array,
    matrix: GroupMatrix,
    tables: GroupTables,
    ngrams: LabelNgrams,
    outputs: Outputs,
) -> None:
    log_partitions = outputs.log_partitions
    group_size = tokens_in(tables.totals)
    for first in range(0, len(sequences), group_size):
        group = sequences[first : first + group_size]
        store_cell(tables.totals, _WEIGHT, filled_cell(tables.totals, 0))
        for lane, sequence in enumerate(group):
            log_partitions[sequence] = 0
            _set(tables.totals, _WEIGHT, lane, weights[sequence])
        # A sequence that breaks the bound spoils the sums over the lanes, so the rest run again.
        while solve_group(scores, bounds, group, matrix, tables, log_partitions):
            if not len(tables.pair_sums):
                break

        for entry, pair_sum in enumerate(tables.pair_sums):
            outputs.pair_sums[entry] += pair_sum
        for lane, sequence in enumerate(group):
            start, stop = bounds[sequence], bounds[sequence + 1]
            if math.isnan(log_partitions[sequence]):
                continue
            if len(outputs.marginals):
                _write_marginals(lane, len(matrix.scores), tables, outputs.marginals[start:stop])
            if len(outputs.pair_means):
                outputs.pair_means[sequence] = in_lane(tables.totals, _PAIR_MEAN, lane)
            if len(outputs.ngram_probabilities):
                _read_ngrams(lane, start, stop, matrix, tables, ngrams, outputs.ngram_probabilities)


@helper
def solve_group(
    scores: Array,
    bounds: Array,
    group: Array,
    matrix: GroupMatrix,
    tables: GroupTables,
    log_partitions: Array,
) -> int:
    """Fill the tables for the sequences that are not yet NaN, and return how many become so."""
    length = bounds[group[0] + 1] - bounds[group[0]]
    for lane in range(tokens_in(tables.totals)):
        if lane >= len(group) or math.isnan(log_partitions[group[lane]]):
            _fill_lane(lane, scores[:0], length, matrix, tables)
        else:
            rows = scores[bounds[group[lane]] : bounds[group[lane] + 1]]
            log_partitions[group[lane]] = _fill_lane(lane, rows, length, matrix, tables)
    _forward(length, matrix.forward, tables)
    _backward(length, matrix, tables)

    n_broken = 0
    for lane, sequence in enumerate(group):
        n_tokens = bounds[sequence + 1] - bounds[sequence]
        if n_tokens == 0 or in_lane(tables.notes[0], _IS_PAST_END, lane):  # Its lane was idle.
            continue
        log_partitions[sequence] += _log_mass(lane, n_tokens, matrix, tables)
        if not math.isfinite(log_partitions[sequence]):
            log_partitions[sequence] = np.nan
            n_broken += 1
    return n_broken


@helper
def in_lane(step: Array, label: int, lane: int) -> float:
    """Return one lane of a label's cell."""
    return float(step.reshape(-1)[label * tokens_in(step) + lane])


@helper
def _set(step: Array, label: int, lane: int, value: float) -> None:
    step.reshape(-1)[label * tokens_in(step) + lane] = value


@helper
def _fill_lane(
    lane: int, scores: Array, length: int, matrix: GroupMatrix, tables: GroupTables
) -> float:
    """Fill in a sequence's emissions, still to be transposed. Return the sum of its shifts."""
    n_labels = len(matrix.scores)
    group_size = tokens_in(tables.totals)
    emissions = tables.emissions.reshape(len(tables.emissions), tables.weighted_beta[0].size)
    offset = place_of_labels(tables.totals, lane, 0)
    shifts = exponentiate(scores, n_labels, matrix.floor, emissions, group_size, offset)
    for t in range(len(scores), length):
        for j in range(0, n_labels, lanes(emissions)):
            store(emissions, t, place_of_labels(tables.totals, lane, j), splat(emissions, 0))
    for t in range(length):
        _set(tables.notes[t], _IS_LAST, lane, t == len(scores) - 1)
        _set(tables.notes[t], _IS_PAST_END, lane, t >= len(scores))
    return shifts + max(len(scores) - 1, 0) * matrix.shift


@helper
def _forward(length: int, factors: SparseFactors, tables: GroupTables) -> None:
    """Transpose the emissions, fill in alpha, and note its sums and their reciprocals."""
    n_labels = len(factors.block_factors)
    scale = block_sum = filled_cell(tables.totals, 0)
    for t in range(length):
        alpha = tables.alpha[t]
        emissions = tables.emissions[t]
        transpose(emissions)
        previous = tables.alpha[max(t - 1, 0)]
        row_sum = load_cell(tables.notes[t], _IS_PAST_END)  # This keeps an idle lane's scale at 1.
        for j in range(n_labels):
            cell = load_cell(emissions, j)
            if t > 0:
                cell = sparse_product(factors, j, previous, block_sum) * (cell * scale)
            store_cell(alpha, j, cell)
            row_sum += cell
        scale = 1 / row_sum
        block_sum = row_product(factors.rows, BLOCK_ROW, alpha)
        store_cell(tables.notes[t], _SUM, row_sum)
        store_cell(tables.notes[t], SCALE, scale)


@helper
def _backward(length: int, matrix: GroupMatrix, tables: GroupTables) -> None:
    """Fill in beta or the marginals, add up the pairs, and note each sequence's largest beta."""
    factors = matrix.backward
    n_labels = len(factors.block_factors)
    weight = load_cell(tables.totals, _WEIGHT)
    zero = maxima = filled_cell(tables.totals, 0)
    store_cell(tables.totals, _PAIR_MEAN, zero)
    tables.pair_sums[:] = 0
    for label in range(n_labels):
        store_cell(tables.weighted_beta[length & 1], label, zero)

    for t in range(length - 1, -1, -1):
        alpha = tables.alpha[t]
        emissions = tables.emissions[t]
        weighted_beta = tables.weighted_beta[t & 1]
        following = tables.weighted_beta[~t & 1]
        scale = load_cell(tables.notes[t], SCALE)
        block_sum = row_product(factors.rows, BLOCK_ROW, following)
        # After a sequence's last token there is nothing, and the product is 1 in place of 0.
        shared = row_product(factors.rows, FLOOR_ROW, following)
        shared += load_cell(tables.notes[t], _IS_LAST)
        for i in range(n_labels):
            beta = scale * (sparse_product(factors, i, following, block_sum) + shared)
            store_cell(weighted_beta, i, beta * (load_cell(emissions, i) + matrix.floor))
            maxima = maximum(beta, maxima)
            if len(tables.beta):
                store_cell(tables.beta[t], i, beta)
                continue
            weighted_alpha = load_cell(alpha, i) * weight
            store_cell(alpha, i, weighted_alpha * beta)
            if len(tables.pair_sums):
                leaving = weighted_alpha * scale
                row = FIRST_LABEL_ROW + i
                add_to_entries(factors.rows, row, following, leaving, tables.recent_pair_sums)
        if not len(tables.beta):
            transpose(alpha)
        if t % TOKENS_PER_BLOCK == 0:
            _gather_pair_sums(matrix, tables)
    store_cell(tables.totals, _LARGEST_BETA, maxima)


@helper
def _gather_pair_sums(matrix: GroupMatrix, tables: GroupTables) -> None:
    """Move the recent sums to the others, before float32 would lose digits of them."""
    means = load_cell(tables.totals, _PAIR_MEAN)
    for entry in range(matrix.backward.rows.bounds[FIRST_LABEL_ROW], len(tables.pair_sums)):
        sums = load_cell(tables.recent_pair_sums, entry)
        store_cell(tables.recent_pair_sums, entry, filled_cell(tables.totals, 0))
        tables.pair_sums[entry] += total(sums)
        if len(matrix.scored_factors):
            means += matrix.scored_factors[entry] * sums
    store_cell(tables.totals, _PAIR_MEAN, means)


@helper
def _log_mass(lane: int, length: int, matrix: GroupMatrix, tables: GroupTables) -> float:
    """Return -Σ log scales for one sequence, or NaN if it breaks the bound."""
    if not is_within_bound(in_lane(tables.totals, _LARGEST_BETA, lane), matrix.floor):
        return np.nan
    log_mass = 0.0
    mass = 1.0
    for t in range(length):
        log_mass, mass = with_factor(log_mass, mass, in_lane(tables.notes[t], _SUM, lane))
    return log_mass + math.log(mass)


@helper
def _read_ngrams(
    lane: int,
    start: int,
    stop: int,
    matrix: GroupMatrix,
    tables: GroupTables,
    ngrams: LabelNgrams,
    probabilities: Array,
) -> None:
    """Fill in the probabilities of one sequence's n-grams, as `ngrams.py` does."""
    for ngram in range(_count_below(ngrams.starts, start), _count_below(ngrams.starts, stop)):
        labels = ngrams.labels[ngrams.bounds[ngram] : ngrams.bounds[ngram + 1]]
        t = ngrams.starts[ngram] - start
        weight = in_lane(tables.alpha[t], labels[0], lane)
        for step in range(1, len(labels)):
            factor = math.exp(matrix.scores[labels[step - 1], labels[step]] - matrix.shift)
            scale = in_lane(tables.notes[t], SCALE, lane)
            t += 1
            weight *= factor * in_lane(tables.emissions[t], labels[step], lane) * scale
        probabilities[ngram] = min(weight * in_lane(tables.beta[t], labels[-1], lane), 1.0)


@helper
def _count_below(rising: Array, limit: int) -> int:
    """Return how many values are below the limit, by bisection."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rising[middle] < limit else (low, middle)
    return low


@helper
def _write_marginals(lane: int, n_labels: int, tables: GroupTables, marginals: Array) -> None:
    """Copy one sequence's marginals to its own rows."""
    transposed = tables.alpha.reshape(len(tables.alpha), tables.weighted_beta[0].size)
    for t in range(len(marginals)):
        for j in range(0, n_labels, lanes(marginals)):
            vector = load(transposed, t, place_of_labels(tables.totals, lane, j))
            store_first(marginals, t, j, n_labels - j, vector)
