"""The one loop of the online algorithms: score a sequence, see how it is wrong, and update.

Weights are one matrix with rows of padded labels: the rows of a `DesignMatrix`'s common attributes, a
row of transitions from each label, and then the rare weights end to end.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import accumulate, exp_above, lanes, load, load_first, prefetch, splat, store
from zengo.crf.training.design_matrix import Entries, value_of
from zengo.engine import Factors, Tables, add_pairs, best_path, row_maximum, sweep

L2SGD, AP, PA, AROW = range(4)
#: The loop's running numbers: the step, from 1; the factor that the weights still lack; the loss;
#: and minus the score of the present gold path.
STEP, SCALE, LOSS, OWN = range(4)
SMALLEST_SCALE = 1e-6


class Rule(NamedTuple):
    algorithm: int
    rate: float = 0.0  # L2SGD: the first step's size,
    penalty: float = 0.0  # and the weights' decay for each unit of it.
    most: float = math.inf  # PA: the largest step,
    softness: float = 0.0  # what is added to the update's squared length (AROW's gamma too),
    error_sensitive: bool = True  # and whether more errors ask for a larger margin.


class Corpus(NamedTuple):
    bounds: Array
    gold: Array
    weights: Array  # By sequence.
    entries: Entries
    rare: Array  # Sequence s has the rare entries rare[s]:rare[s + 1].
    first_link: int  # The row of the transitions from label 0.
    labels: int


class Weights(NamedTuple):
    values: Array
    extras: Array  # AP and PA: Σ step · change, for the average. AROW: the variance.
    present: Array  # 1 where there is a weight.


class Scratch(NamedTuple):
    scores: Array  # They become the gold labels less the predicted ones.
    pairs: Array  # The same for transitions.
    links: Array
    into: Array
    tables: Tables
    steps: Array
    change: Array  # Flat; all 0 between sequences.
    changed: Array
    amounts: Array


@helper
def _rare_slot(corpus: Corpus, entry: int, width: int) -> np.uint64:
    return np.uint64((corpus.first_link + corpus.labels) * width + corpus.entries.weights[entry])


@helper
def _score(corpus: Corpus, s: int, values: Array, scale: float, scores: Array) -> None:
    entries, first, width = corpus.entries, corpus.bounds[s], values.shape[1]
    flat, cells = values.reshape(-1), scores.reshape(-1)
    for entry in range(corpus.rare[s], corpus.rare[s + 1]):
        prefetch(flat, np.int64(_rare_slot(corpus, entry, width)))
    for t in range(len(scores)):
        span = range(np.uint64(entries.bounds[first + t]), np.uint64(entries.bounds[first + t + 1]))
        for j in range(0, width, lanes(scores)):
            score = splat(scores, 0)
            for entry in span:
                score += value_of(entries.row_values, entry) * load(values, entries.rows[entry], j)
            store(scores, t, j, score * scale)
    for entry in range(corpus.rare[s], corpus.rare[s + 1]):
        weight = flat[_rare_slot(corpus, entry, width)] * np.float32(scale)
        cells[np.uint64(entries.cells[entry] - first * width)] += (
            value_of(entries.cell_values, entry) * weight
        )


@helper
def _predict(links: Array, scores: Array, room: Scratch) -> None:
    """Minus the best path."""
    labels = len(links)
    for i in range(labels):
        for j in range(0, labels, lanes(links)):
            store(room.links, i, j, load_first(links, i, j, labels - j, -np.inf))
        for j in range(labels):
            room.into[j, i] = links[i, j]
    best_path(scores, room.links, room.into, room.tables.alpha, room.steps)
    scores[:] = 0
    for t in range(len(scores)):
        scores[t, room.steps[t]] = -1
        if t:
            room.pairs[room.steps[t - 1], room.steps[t]] -= 1


@helper
def _expect(links: Array, scale: float, scores: Array, room: Scratch) -> float:
    """Minus the marginals. Gives the log partition, or NaN if the sweep's bound is broken."""
    labels, floor, top = len(links), 1e-25, -np.inf
    for i in range(labels):
        top = max(top, row_maximum(links, i, labels))
    for i in range(labels):
        for j in range(0, labels, lanes(links)):
            centred = (load_first(links, i, j, labels - j, -np.inf) - top) * scale
            store(room.links, i, j, exp_above(centred, math.log(floor)))
        for j in range(labels):
            room.into[j, i] = room.links[i, j] + floor
    log_partition = sweep(
        scores, Factors(room.links, room.into[:labels], top * scale, floor), room.tables
    )
    emissions, alpha, beta, _, scales = room.tables
    for t in range(0 if math.isnan(log_partition) else len(scores)):
        for j in range(0, labels, lanes(scores)):
            store(scores, t, j, 0 - load(alpha, t, j) * load(beta, t, j))
            if t:
                store(emissions, t, j, load(emissions, t, j) * load(beta, t, j) * scales[t - 1])
    add_pairs(room.pairs, alpha, emissions, 0 if math.isnan(log_partition) else len(scores))
    for i in range(labels):
        for j in range(0, labels, lanes(links)):
            store(room.pairs, i, j, 0 - load(room.pairs, i, j) * load(room.links, i, j))
    return log_partition


@helper
def _descend(
    corpus: Corpus, s: int, weights: Weights, gain: float, scores: Array, pairs: Array
) -> None:
    entries, first, (values, _, present) = corpus.entries, corpus.bounds[s], weights
    flat, cells, width = values.reshape(-1), scores.reshape(-1), values.shape[1]
    for j in range(0, width, lanes(scores)):
        for t in range(len(scores)):
            step = load(scores, t, j) * gain
            for entry in range(
                np.uint64(entries.bounds[first + t]), np.uint64(entries.bounds[first + t + 1])
            ):
                row = entries.rows[entry]
                accumulate(
                    values,
                    row,
                    j,
                    value_of(entries.row_values, entry) * step * load(present, row, j),
                )
        for i in range(len(pairs)):
            accumulate(
                values,
                corpus.first_link + i,
                j,
                load(pairs, i, j) * gain * load(present, corpus.first_link + i, j),
            )
    for entry in range(corpus.rare[s], corpus.rare[s + 1]):
        slope = cells[np.uint64(entries.cells[entry] - first * width)] * np.float32(gain)
        flat[_rare_slot(corpus, entry, width)] += value_of(entries.cell_values, entry) * slope


@helper
def _note(room: Scratch, count: int, slot: int, amount: float) -> int:
    room.change[slot] += amount
    room.changed[count] = slot
    return count + 1


@helper
def _gather(corpus: Corpus, s: int, present: Array, scores: Array, room: Scratch) -> int:
    """The gold path's features less the predicted one's. Gives how many slots are listed."""
    entries, first, width, count = corpus.entries, corpus.bounds[s], present.shape[1], 0
    gold, cells = corpus.gold[first : first + len(scores)], scores.reshape(-1)
    for t in range(len(scores)):
        for path, sign in ((gold, 1), (room.steps, -1)):
            if t and room.pairs[path[t - 1], path[t]]:
                row = corpus.first_link + path[t - 1]
                count = _note(room, count, row * width + path[t], sign * present[row, path[t]])
            for entry in range(
                entries.bounds[first + t], entries.bounds[first + t + (gold[t] != room.steps[t])]
            ):
                row = entries.rows[entry]
                amount = sign * value_of(entries.row_values, entry) * present[row, path[t]]
                count = _note(room, count, row * width + path[t], amount)
    for entry in range(corpus.rare[s], corpus.rare[s + 1]):
        if cells[entries.cells[entry] - first * width]:
            amount = cells[entries.cells[entry] - first * width] * value_of(
                entries.cell_values, entry
            )
            count = _note(room, count, np.int64(_rare_slot(corpus, entry, width)), amount)  # type: ignore[arg-type]
    return count


@helper
def _correct(
    rule: Rule, weights: Weights, room: Scratch, count: int, errors: int, weight: float, step: float
) -> float:
    """Move along the change by the rule's amount (Collins, 2002; Crammer and others, 2006 and
    2009). Gives the margin that was lacking."""
    values, extras, change = weights.values.reshape(-1), weights.extras.reshape(-1), room.change
    lead, length, distinct = 0.0, rule.softness, 0
    for slot in room.changed[:count]:  # A slot may be listed many times; its sum is taken once.
        if change[slot]:
            room.changed[distinct] = slot
            room.amounts[distinct] = change[slot]
            distinct = distinct + 1
            lead -= change[slot] * values[slot]
            length += change[slot] ** 2 * (extras[slot] if rule.algorithm == AROW else 1)
            change[slot] = 0
    cost = lead + (
        errors if rule.algorithm == AROW else math.sqrt(errors) if rule.error_sensitive else 1
    )
    size = weight * (1 if rule.algorithm == AP else min(cost / length, rule.most))
    for n in range(distinct):
        slot, amount = room.changed[n], room.amounts[n]
        if rule.algorithm == AROW:
            values[slot] += size * extras[slot] * amount
            extras[slot] = 1 / (1 / extras[slot] + amount**2 / rule.softness)
        else:
            values[slot] += size * amount
            extras[slot] += step * size * amount
    return float(cost)


@kernel
def learn(
    corpus: Corpus,
    order: Array,
    rule: Rule,
    weights: Weights,
    running: Array,
    room: Scratch,
    known: float,
) -> int:
    """Learn from these sequences in turn. Gives how many were done. It stops early for the weights
    to take in a small scale; or if the next is beyond the sweep's range, its scores being left
    in the room. The caller then puts minus its marginals there, and passes its log partition as
    `known`, which is otherwise NaN."""
    links = weights.values[corpus.first_link : corpus.first_link + corpus.labels]
    for done, s in enumerate(order):
        gold, weight = corpus.gold[corpus.bounds[s] : corpus.bounds[s + 1]], corpus.weights[s]
        scores, loss, errors = room.scores[: len(gold)], known, 0
        if done or math.isnan(known):
            _score(corpus, s, weights.values, running[SCALE], scores)
            room.pairs[:], loss = 0, 0.0
            if rule.algorithm != L2SGD:
                _predict(links, scores, room)
            else:
                for t, label in enumerate(gold):
                    loss -= scores[t, label] + (
                        running[SCALE] * links[gold[t - 1], label] if t else 0
                    )
                running[OWN] = loss
                loss += _expect(links, running[SCALE], scores, room)
                if math.isnan(loss):
                    return done
        else:
            loss += running[OWN]
        for t, label in enumerate(gold):
            errors += label != room.steps[t]
            scores[t, label] += 1
            if t:
                room.pairs[gold[t - 1], label] += 1

        if rule.algorithm == L2SGD:
            rate = rule.rate / (1 + rule.penalty * rule.rate * running[STEP])
            running[SCALE] *= 1 - rate * rule.penalty
            _descend(corpus, s, weights, weight * rate / running[SCALE], scores, room.pairs)
        elif errors:
            count = _gather(corpus, s, weights.present, scores, room)
            cost = _correct(rule, weights, room, count, errors, weight, running[STEP])
            loss = errors / len(gold) if rule.algorithm == AP else cost
        running[LOSS] += weight * loss
        running[STEP] += 1
        if running[SCALE] < SMALLEST_SCALE:
            return done + 1
    return len(order)
