"""Forward-backward on the product of a pruned trellis and an automaton.

::

    alpha[cell, next state] = Σ weight[edge] · alpha[source of edge, state]
    beta[source, state]     = Σ weight[edge] · beta[target of edge, next state]

where the target's label leads from the state to the next. The states lie side by side in vectors.

Each token's alphas are divided by their sum, and its betas by the same. A weight that underflowed
matters only where a beta is huge, or a sum tiny, so the result is trusted only if neither happened.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.rows import add_row, copy_row, dot_rows
from zengo.base.simd import accumulate, lanes, load, maximum, padded_rows, splat, total
from zengo.engine.automata.automaton import DEAD, Automaton
from zengo.engine.functions import LabelNgrams
from zengo.engine.rules.trellis import START, PrunedTrellis, cells_at, edges_into

#: Weights are raised to the exponential of this, so that no path is lost without trace.
_LOWEST_SCORE = -600
_SMALLEST_SUM = 1e-100
_LARGEST_BETA = 1e100


class Posteriors(NamedTuple):
    """What is known of the accepted paths of some sequences."""

    log_partitions: Array  # By sequence.
    entropies: Array  # By sequence.
    marginals: Array  # By token and label.
    ngram_probabilities: Array


class _Pass(NamedTuple):
    """What a pass reads, and the forward pass's results."""

    trellis: PrunedTrellis
    weights: Array  # By edge.
    next_states: Array  # By label and state.
    moves_states: Array  # By label: whether it leads any state to another.
    #: Cell c has row `c & row_mask`, so a forward pass alone can reuse its rows.
    alpha: Array
    row_mask: int
    sums: Array  # By token.
    spare: Array  # Two rows.


def final_weights(trellis: PrunedTrellis, next_states: Array, starts: Array) -> tuple[Array, float]:
    """Return the weight of the paths that end in each state, and the log of what multiplies those.

    Paths start from each of some states, so several automata can run side by side.
    """
    most_cells = int(np.diff(trellis.cell_bounds).max())
    run = _run_forward(trellis, next_states, starts, n_rows=2 * most_cells + 1)
    last_rows = np.arange(*trellis.cell_bounds[-2:]) & run.row_mask
    weights = run.alpha[last_rows, : next_states.shape[1]].sum(axis=0)
    return weights, float(np.log(run.sums[:-1]).sum()) + trellis.offset


def posteriors_of(
    trellis: PrunedTrellis, automaton: Automaton, ngrams: LabelNgrams
) -> Posteriors | None:
    """Return the posteriors of one sequence, or None if its weights are beyond float64."""
    n_cells = len(trellis.labels)
    run = _run_forward(trellis, automaton.next_states, np.zeros(1, np.int64), n_cells + 1)
    beta = padded_rows(len(run.alpha), automaton.n_states, np.float64)
    marginals = np.zeros((len(run.sums), len(automaton.next_states)))
    log_weight, mean_score = _backward(run, automaton.accepting, beta, marginals)
    if math.isnan(log_weight):
        return None
    probabilities = np.zeros(len(ngrams.starts))
    _ngram_probabilities(run, beta, ngrams, probabilities)
    return Posteriors(
        log_partitions=np.array([log_weight + trellis.offset]),
        entropies=np.array([max(log_weight - mean_score, 0)]),
        marginals=marginals,
        ngram_probabilities=np.minimum(probabilities, 1),
    )


def _run_forward(trellis: PrunedTrellis, next_states: Array, starts: Array, n_rows: int) -> _Pass:
    n_states = next_states.shape[1]
    n_rows = 1 << (n_rows - 1).bit_length()  # Rows that are never touched take no memory.
    run = _Pass(
        trellis=trellis,
        weights=np.exp(np.maximum(trellis.scores, _LOWEST_SCORE)),
        next_states=next_states,
        moves_states=np.empty(len(next_states), bool),
        alpha=padded_rows(n_rows, n_states, np.float64),
        row_mask=n_rows - 1,
        sums=np.empty(len(trellis.cell_bounds) - 1),
        spare=padded_rows(2, n_states, np.float64),
    )
    _forward(run, starts)
    return run


@helper
def _read_label(run: _Pass, label: int, source: int, target: Array, target_row: int) -> None:
    """Move a spare row's weights on to the states that a label leads to."""
    target[target_row] = 0
    for state, next_state in enumerate(run.next_states[label]):
        if next_state != DEAD:
            target[target_row, next_state] += run.spare[source, state]


@helper
def _fill_alpha(run: _Pass, cell: int, scale: float) -> float:
    """Fill in a cell's alphas, and return their sum."""
    trellis, alpha = run.trellis, run.alpha
    label = trellis.labels[cell]
    row = cell & run.row_mask
    run.spare[0] = 0
    for edge in edges_into(trellis, cell):
        add_row(
            run.spare, 0, scale * run.weights[edge], alpha, trellis.sources[edge] & run.row_mask
        )
    if run.moves_states[label]:
        _read_label(run, label, 0, alpha, row)
    else:
        copy_row(alpha, row, run.spare, 0)

    weights = splat(alpha, 0)
    for state in range(0, alpha.shape[1], lanes(alpha)):
        weights += load(alpha, row, state)
    return float(total(weights))


@kernel
def _forward(run: _Pass, starts: Array) -> None:
    """Fill in the alphas. Each token's are stored before they are divided by its own sum."""
    for label in range(len(run.next_states)):
        n_moved = 0
        for state, next_state in enumerate(run.next_states[label]):
            n_moved += next_state != state
        run.moves_states[label] = n_moved > 0
    run.alpha[START] = 0
    for state in starts:
        run.alpha[START, state] = 1

    scale = 1.0
    for token in range(len(run.sums)):
        weight = 0.0
        for cell in cells_at(run.trellis, token):
            weight += _fill_alpha(run, cell, scale)
        run.sums[token] = max(weight, _SMALLEST_SUM)
        scale = 1 / run.sums[token]


@helper
def _pass_beta_back(run: _Pass, beta: Array, cell: int, scale: float) -> float:
    """Add a cell's betas to its sources'. Return its edges' scores times their marginals."""
    trellis, spare = run.trellis, run.spare
    label = trellis.labels[cell]
    if run.moves_states[label]:
        for state, next_state in enumerate(run.next_states[label]):
            spare[0, state] = 0.0 if next_state == DEAD else beta[cell, next_state]
    else:
        copy_row(spare, 0, beta, cell)

    mean_scores = splat(beta, 0)
    for edge in edges_into(trellis, cell):
        source = trellis.sources[edge] & run.row_mask
        weight = scale * run.weights[edge]
        marginal = splat(beta, 0)
        for state in range(0, beta.shape[1], lanes(beta)):
            share = weight * load(spare, 0, state)
            accumulate(beta, source, state, share)
            marginal += share * load(run.alpha, source, state)
        mean_scores += trellis.scores[edge] * marginal
    return float(total(mean_scores))


@kernel
def _backward(run: _Pass, accepting: Array, beta: Array, marginals: Array) -> tuple[float, float]:
    """Fill in the betas and the marginals. Return the paths' log weight and their mean score.

    Both are NaN if the result cannot be trusted.
    """
    trellis = run.trellis
    last_token = len(run.sums) - 1
    accepted = 0.0
    for cell in cells_at(trellis, last_token):
        for state, is_accepting in enumerate(accepting):
            accepted += run.alpha[cell, state] * is_accepting
    if accepted <= _SMALLEST_SUM:
        return math.nan, math.nan
    beta[: len(trellis.labels)] = 0
    beta[START] = 0
    run.spare[:] = 0
    for cell in cells_at(trellis, last_token):
        for state, is_accepting in enumerate(accepting):
            beta[cell, state] = is_accepting / accepted

    log_weight = math.log(accepted)
    mean_score = 0.0
    for token in range(last_token, -1, -1):
        previous_sum = run.sums[token - 1] if token else 1.0
        log_weight += math.log(previous_sum)
        largest = splat(beta, 0)
        for cell in cells_at(trellis, token):
            marginals[token, trellis.labels[cell]] = dot_rows(run.alpha, cell, beta, cell)
            mean_score += _pass_beta_back(run, beta, cell, 1 / previous_sum)
            for state in range(0, beta.shape[1], lanes(beta)):
                largest = maximum(largest, load(beta, cell, state))
        if previous_sum <= _SMALLEST_SUM or total(largest) > _LARGEST_BETA:
            return math.nan, math.nan
    return log_weight, mean_score


@helper
def _cell_of(trellis: PrunedTrellis, token: int, label: int) -> int:
    """Return the cell of a label at a token, or -1 if it was pruned."""
    for cell in cells_at(trellis, token):
        if trellis.labels[cell] == label:
            return cell
    return -1


@helper
def _ngram_probability(run: _Pass, beta: Array, start: int, labels: Array) -> float:
    """Carry the alphas of an n-gram's first cell along it, and meet the betas of its last."""
    trellis, spare = run.trellis, run.spare
    cell = _cell_of(trellis, start, labels[0])
    if cell < 0:
        return 0.0
    copy_row(spare, 1, run.alpha, cell)
    for step in range(1, len(labels)):
        source = cell
        cell = _cell_of(trellis, start + step, labels[step])
        if cell < 0:
            return 0.0
        weight = 0.0
        for edge in edges_into(trellis, cell):
            if trellis.sources[edge] == source:
                weight = run.weights[edge] / run.sums[start + step - 1]
        spare[0] = 0
        add_row(spare, 0, weight, spare, 1)
        _read_label(run, labels[step], 0, spare, 1)
    return dot_rows(spare, 1, beta, cell)


@kernel
def _ngram_probabilities(run: _Pass, beta: Array, ngrams: LabelNgrams, results: Array) -> None:
    for ngram, start in enumerate(ngrams.starts):
        labels = ngrams.labels[ngrams.bounds[ngram] : ngrams.bounds[ngram + 1]]
        results[ngram] = _ngram_probability(run, beta, start, labels)
