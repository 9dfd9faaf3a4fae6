"""The one loop of the online algorithms: score a sequence, see how it is wrong, and update.

Write w for the weights, φ(y) for a sequence's feature counts under the labels y, y* for its gold
labels, and ω for its weight in the training set. Steps are numbered t = 1, 2, ...

Stochastic gradient descent (l2sgd)
-----------------------------------
Each of N sequences bears its share of the penalty c2 · |w|², which is λ/2 · |w|² for λ = 2 c2 / N.
A step against the gradient of that and of -log P(y*) is::

    w ← (1 - η λ) w + η ω (φ(y*) - E[φ(y)])        where η = η₀ / (1 + λ η₀ t)

The first term changes every weight, and the second only a few. So the weights are *scaled lazily*:
they are stored as w = scale · v, and a step is::

    scale ← (1 - η λ) scale
    v ← v + (η ω / scale) (φ(y*) - E[φ(y)])

Before the scale is so small that v could overflow, the caller multiplies it into v.

The mistake-driven algorithms
-----------------------------
These find the best path ŷ. If e > 0 of its labels are wrong, they move along Δ = φ(y*) - φ(ŷ). The
cost L = m - w · Δ is what the gold path lacks to lead ŷ by a margin m.

The averaged perceptron (ap; Collins, 2002) takes a whole step::

    w ← w + ω Δ

Passive-aggressive (pa; Crammer and others, 2006) takes the shortest step that makes the cost 0, for
m = √e if it is error sensitive and otherwise m = 1. Its types 1 and 2 hold back from that::

    w ← w + ω τ Δ        where τ = L / |Δ|²,  min(c, L / |Δ|²)  or  L / (|Δ|² + 1 / 2c)

AROW (Crammer and others, 2009) has m = e. It keeps a variance for each weight, which shrinks each
time that the weight moves, so that a well-known weight moves little::

    wᵢ ← wᵢ + ω τ varᵢ Δᵢ        where τ = L / (Σⱼ varⱼ Δⱼ² + gamma)
    varᵢ ← 1 / (1 / varᵢ + Δᵢ² / gamma)

So one formula serves pa and AROW, if every variance of pa is 1::

    τ = min(largest step, L / (Σⱼ varⱼ Δⱼ² + damping))

Averaging
---------
The model of ap and pa is the mean of the weights over all steps. Adding w to a sum at each step
would touch every weight. But say that step t changes w by δₜ, and that the next step is number T.
Of the T vectors so far, from w₀ on, the last T - t include δₜ. So their mean is::

    w₀ + Σₜ (T - t) δₜ / T  =  w - (Σₜ t δₜ) / T

So it is enough to keep Σₜ t δₜ, which changes only where w does.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import accumulate, lanes, load, prefetch, splat, store
from zengo.crf.online.layout import (
    OnlineData,
    Scratch,
    WeightMatrices,
    sparse_cell,
    sparse_slot,
)
from zengo.crf.row_sums import value_of
from zengo.crf.training.design_matrix import dense_entries_of
from zengo.engine import decode_sequence, negated_marginals

L2SGD, PERCEPTRON, PASSIVE_AGGRESSIVE, AROW = range(4)

# The indices of the counters, which the kernel keeps from call to call in one float64 array: the
# next step's number t; the lazy scale; the loss so far; and minus the current gold path's score.
_N_COUNTERS = 4
STEP, SCALE, LOSS, _NEGATED_GOLD_SCORE = range(_N_COUNTERS)
#: Below this, the scale must be multiplied into the weights.
SMALLEST_SCALE = 1e-6


def new_counters() -> Array:
    """Return the counters as they are before the first step."""
    counters = np.zeros(_N_COUNTERS)
    counters[STEP] = 1
    counters[SCALE] = 1
    return counters


class UpdateRule(NamedTuple):
    """An algorithm and its constants. The symbols are those of the module's docstring."""

    algorithm: int
    #: For l2sgd: η₀ and λ.
    initial_rate: float = 0.0
    decay: float = 0.0
    #: For pa and AROW: the limit on τ, and what is added to its denominator.
    largest_step: float = math.inf
    damping: float = 0.0
    #: For pa: whether more errors ask for a larger margin.
    error_sensitive: bool = True


@kernel
def learn_sequences(
    data: OnlineData,
    order: Array,
    rule: UpdateRule,
    weights: WeightMatrices,
    counters: Array,
    scratch: Scratch,
    first_log_partition: float,
) -> int:
    """Learn from the sequences of `order` in turn, and return how many were done.

    It stops early for the caller to do one of two things, and then to call again with the rest:

    - If the scale is below `SMALLEST_SCALE`, to multiply it into the weights.
    - Otherwise the next sequence's scores, which are left in `scratch`, are too far apart for
      float32. The caller puts minus its marginals there, and passes its log partition as
      `first_log_partition`. In any other call that is NaN.
    """
    first_row = data.first_transition_row
    transitions = weights.values[first_row : first_row + data.n_labels]
    for n_done, s in enumerate(order):
        gold = data.gold[data.bounds[s] : data.bounds[s + 1]]
        sequence_weight = data.sequence_weights[s]
        scores = scratch.scores[: len(gold)]

        # Put minus the predicted or the expected labels in place of the scores.
        loss = 0.0
        if n_done == 0 and not math.isnan(first_log_partition):
            loss = first_log_partition + counters[_NEGATED_GOLD_SCORE]
        else:
            scale = counters[SCALE]
            _score_sequence(data, s, weights.values, scale, scores)
            scratch.transition_residuals[:] = 0
            if rule.algorithm == L2SGD:
                counters[_NEGATED_GOLD_SCORE] = -_path_score(gold, scores, transitions, scale)
                log_partition = negated_marginals(
                    transitions, scale, scores, scratch.transition_residuals, scratch.engine
                )
                loss = counters[_NEGATED_GOLD_SCORE] + log_partition
                if math.isnan(loss):
                    return n_done
            else:
                _negated_best_path(transitions, scores, scratch)

        # With the gold labels added, they are the residuals.
        residuals = scores
        for t, label in enumerate(gold):
            residuals[t, label] += 1
            if t > 0:
                scratch.transition_residuals[gold[t - 1], label] += 1

        if rule.algorithm == L2SGD:
            rate = rule.initial_rate / (1 + rule.decay * rule.initial_rate * counters[STEP])
            counters[SCALE] *= 1 - rate * rule.decay
            step_size = sequence_weight * rate / counters[SCALE]
            _add_gradient(data, s, weights, step_size, residuals, scratch.transition_residuals)
        else:
            errors = _count_errors(gold, scratch.predicted)
            if errors:
                n_slots = _list_delta(data, s, weights.mask, residuals, scratch)
                cost = _move_along_delta(
                    rule, weights, scratch, n_slots, errors, sequence_weight, counters[STEP]
                )
                loss = errors / len(gold) if rule.algorithm == PERCEPTRON else cost

        counters[LOSS] += sequence_weight * loss
        counters[STEP] += 1
        if counters[SCALE] < SMALLEST_SCALE:
            return n_done + 1
    return len(order)


@helper
def _score_sequence(data: OnlineData, s: int, values: Array, scale: float, scores: Array) -> None:
    """Fill `scores` with those that the weights scale · values give to sequence s."""
    entries = data.entries
    first_token = data.bounds[s]
    width = values.shape[1]
    flat_values = values.reshape(-1)
    flat_scores = scores.reshape(-1)
    sparse_entries = range(data.sparse_bounds[s], data.sparse_bounds[s + 1])
    for entry in sparse_entries:
        prefetch(flat_values, np.int64(sparse_slot(data, entry, width)))

    for t in range(len(scores)):
        dense_entries = dense_entries_of(entries, first_token + t)
        for column in range(0, width, lanes(scores)):
            score = splat(scores, 0)
            for entry in dense_entries:
                value = value_of(entries.dense_values, entry)
                score += value * load(values, entries.dense_rows[entry], column)
            store(scores, t, column, score * scale)

    for entry in sparse_entries:
        weight = flat_values[sparse_slot(data, entry, width)] * np.float32(scale)
        value = value_of(entries.sparse_values, entry)
        flat_scores[sparse_cell(data, entry, first_token, width)] += value * weight


@helper
def _path_score(labels: Array, scores: Array, transitions: Array, scale: float) -> float:
    """Return a path's score. The transitions still lack the scale, which the scores have."""
    total = 0.0
    for t, label in enumerate(labels):
        transition = scale * transitions[labels[t - 1], label] if t > 0 else 0.0
        total += scores[t, label] + transition
    return total


@helper
def _negated_best_path(transitions: Array, scores: Array, scratch: Scratch) -> None:
    """Find the best path. Put minus its labels and its transitions in place of the scores."""
    predicted = scratch.predicted
    decode_sequence(transitions, scores, scratch.engine, predicted)
    scores[:] = 0
    for t in range(len(scores)):
        scores[t, predicted[t]] = -1
        if t > 0:
            scratch.transition_residuals[predicted[t - 1], predicted[t]] -= 1


@helper
def _count_errors(gold: Array, predicted: Array) -> int:
    errors = 0
    for t, label in enumerate(gold):
        errors += label != predicted[t]  # A branch here could not be predicted.
    return errors


@helper
def _add_gradient(
    data: OnlineData,
    s: int,
    weights: WeightMatrices,
    step_size: float,
    residuals: Array,
    transition_residuals: Array,
) -> None:
    """Add step_size · (φ(y*) - E[φ(y)]) to the stored weights."""
    entries = data.entries
    first_token = data.bounds[s]
    values = weights.values
    width = values.shape[1]
    for column in range(0, width, lanes(residuals)):
        for t in range(len(residuals)):
            token_change = load(residuals, t, column) * step_size
            for entry in dense_entries_of(entries, first_token + t):
                row = entries.dense_rows[entry]
                change = value_of(entries.dense_values, entry) * token_change
                accumulate(values, row, column, change * load(weights.mask, row, column))
        for previous in range(len(transition_residuals)):
            transition_row = data.first_transition_row + previous
            change = load(transition_residuals, previous, column) * step_size
            mask = load(weights.mask, transition_row, column)
            accumulate(values, transition_row, column, change * mask)

    flat_values = values.reshape(-1)
    flat_residuals = residuals.reshape(-1)
    for entry in range(data.sparse_bounds[s], data.sparse_bounds[s + 1]):
        residual = flat_residuals[sparse_cell(data, entry, first_token, width)]
        value = value_of(entries.sparse_values, entry)
        flat_values[sparse_slot(data, entry, width)] += value * (residual * np.float32(step_size))


@helper
def _add_to_delta(scratch: Scratch, n_slots: int, slot: int, amount: float) -> int:
    """Add to Δ in one slot, list the slot, and return how many are now listed."""
    scratch.delta[slot] += amount
    scratch.delta_slots[n_slots] = slot
    return n_slots + 1


@helper
def _list_delta(data: OnlineData, s: int, mask: Array, residuals: Array, scratch: Scratch) -> int:
    """Put Δ = φ(y*) - φ(ŷ) in the scratch, and return how many slots are listed, with repeats."""
    entries = data.entries
    first_token = data.bounds[s]
    width = mask.shape[1]
    gold = data.gold[first_token : first_token + len(residuals)]
    n_slots = 0
    for t in range(len(residuals)):
        for path, sign in ((gold, 1), (scratch.predicted, -1)):
            label = path[t]
            if t > 0 and scratch.transition_residuals[path[t - 1], label]:
                row = data.first_transition_row + path[t - 1]
                amount = sign * mask[row, label]
                n_slots = _add_to_delta(scratch, n_slots, row * width + label, amount)
            if gold[t] != scratch.predicted[t]:  # Otherwise the two paths' features cancel.
                for entry in dense_entries_of(entries, first_token + t):
                    row = entries.dense_rows[entry]
                    amount = sign * value_of(entries.dense_values, entry) * mask[row, label]
                    n_slots = _add_to_delta(scratch, n_slots, row * width + label, amount)

    flat_residuals = residuals.reshape(-1)
    for entry in range(data.sparse_bounds[s], data.sparse_bounds[s + 1]):
        residual = flat_residuals[sparse_cell(data, entry, first_token, width)]
        if residual:
            slot = np.int64(sparse_slot(data, entry, width))
            amount = residual * value_of(entries.sparse_values, entry)
            n_slots = _add_to_delta(scratch, n_slots, slot, amount)  # type: ignore[arg-type]
    return n_slots


@helper
def _move_along_delta(
    rule: UpdateRule,
    weights: WeightMatrices,
    scratch: Scratch,
    n_slots: int,
    errors: int,
    sequence_weight: float,
    step_number: float,
) -> float:
    """Make the rule's update along Δ, clear Δ, and return the cost L."""
    values = weights.values.reshape(-1)
    auxiliary = weights.auxiliary.reshape(-1)
    delta = scratch.delta

    # A slot may be listed many times. Its Δ is cleared at the first, so it is taken only once.
    n_distinct = 0
    predicted_lead = 0.0  # -w · Δ
    denominator = rule.damping
    for slot in scratch.delta_slots[:n_slots]:
        if delta[slot]:
            scratch.delta_slots[n_distinct] = slot
            scratch.delta_values[n_distinct] = delta[slot]
            n_distinct += 1
            predicted_lead -= delta[slot] * values[slot]
            variance = auxiliary[slot] if rule.algorithm == AROW else 1.0
            denominator += delta[slot] ** 2 * variance
            delta[slot] = 0

    if rule.algorithm == AROW:
        margin = float(errors)
    elif rule.error_sensitive:
        margin = math.sqrt(errors)
    else:
        margin = 1.0
    cost = predicted_lead + margin
    tau = 1.0 if rule.algorithm == PERCEPTRON else min(cost / denominator, rule.largest_step)
    step_size = sequence_weight * tau

    for i in range(n_distinct):
        slot = scratch.delta_slots[i]
        amount = scratch.delta_values[i]
        if rule.algorithm == AROW:
            values[slot] += step_size * auxiliary[slot] * amount
            auxiliary[slot] = 1 / (1 / auxiliary[slot] + amount**2 / rule.damping)
        else:
            values[slot] += step_size * amount
            auxiliary[slot] += step_number * step_size * amount
    return cost
