"""The distribution of a count along a chain's path, in time linear in the chain's length.

The forward recursion is run on generating functions, in which a step that counts multiplies by z.
In the scaled units of `forward_backward.py`, whose tables are filled first::

    g[t](z) = (g[t-1](z) @ uncounted factors + z · g[t-1](z) @ counted factors) ∘ step[t]
    step[t] = scales[t-1] · emissions[t]

Then E[z^count] is the sum of the last g(z) · beta. A table has a row for each number that stands
for g, and there are two choices of those numbers.

By coefficient
--------------
Row k is the coefficient of z^k, so row · beta[t] is the probability of a count of k so far. Rows at
either end are dropped once that is negligible. The window grows as the root of the length, so this
is for sequences in which it stays narrow, and all its terms are positive.

By frequency
------------
Otherwise the rows are the real and imaginary parts of g(z) at the N-th roots of unity, and a
Fourier transform gives the probabilities modulo N. N is some standard deviations at first, and is
doubled until the result also gives the right value at one point that is no such root.

No later token can raise |g[t](z)| · beta[t], so a frequency is dropped once that is negligible. The
k-th lasts for about 1/k² of the sequence, so on average some dozens are alive, whatever N is.

That needs a chain that forgets its past, so that the count is a sum of many small doubts. If one
doubt spans the whole sequence, every frequency stays alive and the time is quadratic.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import Vector, lanes, load, maximum, pad, padded_rows, splat, store, total
from zengo.engine.functions import Counted
from zengo.engine.histograms import NEGLIGIBLE, Histograms, append_window
from zengo.engine.trellis.kernels.forward_backward import forward_backward
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, TransitionFactors, TrellisTables
from zengo.engine.trellis.kernels.vectors import vector_matrix

#: A sequence whose window would be wider than this is done by frequency.
_WIDEST_WINDOW = 256
#: What `_by_coefficient` gives as the lowest value of a count that it could not finish.
_TOO_WIDE = -1
_BROKEN_BOUND = -2
#: A transform's window reaches about so many standard deviations each way.
_DEVIATIONS = 12
#: Each token adds at most about this much rounding error to a transform's values.
_ERROR_PER_TOKEN = 1e-15
#: The frequency that checks a window. No multiple of the golden ratio is near a whole number.
_PROBE_FREQUENCY = (math.sqrt(5) - 1) / 2
#: Frequencies are looked at after each run of so many tokens, to see which can be dropped.
_TOKENS_BETWEEN_CHECKS = 16


class _Counting(NamedTuple):
    """What is counted, laid out for the kernels."""

    #: One row, with 1 for each label that counts.
    labels: Array
    #: The factors of the pairs that do not count, and of those that do, if any do.
    other_factors: Array
    counted_factors: Array


def find_count_distributions(
    prepared: PreparedMatrix, scores: Array, bounds: Array, counted: Counted
) -> Histograms | None:
    """Return each sequence's distribution, or None if any breaks the bound on underflow."""
    factors = prepared.factors
    labels = pad(counted.labels[None], 0, np.float64)
    counting = _Counting(labels, factors.forward, factors.forward[:0])
    if counted.pairs is not None:
        counted_factors = factors.forward * pad(counted.pairs, 0, np.float64)
        counting = _Counting(labels, factors.forward - counted_factors, counted_factors)

    lengths = np.diff(bounds)
    capacity = int(np.minimum(lengths + 1, _WIDEST_WINDOW).sum())
    found = Histograms(np.empty_like(lengths), np.zeros_like(bounds), np.empty(capacity))
    tables = prepared.make_tables(bounds)
    rows = _two_tables(_WIDEST_WINDOW, prepared.n_labels)
    _by_coefficient(
        scores, bounds, factors, tables, counting, rows, np.empty(_WIDEST_WINDOW), found
    )
    if (found.lowest == _BROKEN_BOUND).any():
        return None

    parts = []
    first = 0
    for sequence in np.flatnonzero(found.lowest == _TOO_WIDE).tolist():
        its_scores = scores[bounds[sequence] : bounds[sequence + 1]]
        parts += [found.take(first, sequence), _transformed(its_scores, factors, tables, counting)]
        first = sequence + 1
    return Histograms.join([*parts, found.take(first, len(lengths))]) if parts else found


def _two_tables(n_rows: int, n_labels: int) -> Array:
    """Return the rows for one token and for the next, which swap places at each step."""
    return padded_rows(2 * n_rows, n_labels, np.float64).reshape(2, n_rows, -1)


def _transformed(
    scores: Array, factors: TransitionFactors, tables: TrellisTables, counting: _Counting
) -> Histograms:
    """Return the distribution of one long sequence, by frequency."""

    def transform(angles: Array) -> Array:
        values = np.zeros(len(angles), complex)
        rows = _two_tables(2 * len(angles), len(factors.forward))
        alive = np.arange(len(angles))
        _by_frequency(scores, factors, tables, counting, np.exp(1j * angles), rows, alive, values)
        return values

    # At an angle so small that no count's phase passes 1, the transform shows the mean and the
    # variance well enough to place the window.
    angle = 1 / len(scores)
    [logarithm] = np.log(transform(np.array([angle])))
    mean = logarithm.imag / angle
    deviation = math.sqrt(max(-2 * logarithm.real, 0)) / angle
    size = max(2 * _WIDEST_WINDOW, 2 * math.ceil(_DEVIATIONS * deviation))
    error = _ERROR_PER_TOKEN * len(scores)
    while True:
        holds_every_count = size > len(scores)
        lowest = 0 if holds_every_count else max(round(mean) - size // 2, 0)
        angles = 2 * np.pi / size * np.append(np.arange(size // 2 + 1), _PROBE_FREQUENCY)
        *values, probed = transform(angles)
        window = np.roll(np.fft.irfft(np.conj(values), size), -lowest)
        # Any probability beyond the window has folded into it, which shows between frequencies.
        phases = angles[-1] * (lowest + np.arange(size))
        if holds_every_count or abs(window @ np.exp(1j * phases) - probed) < error:
            window[window < error * window.max()] = 0
            found = Histograms.of_rows([window])
            return found._replace(lowest=found.lowest + lowest)
        size *= 2


@helper
def _start(tables: TrellisTables, counting: _Counting, j: int) -> tuple[Vector, Vector]:
    """Return the uncounted and the counted part of alpha at the first token, from label j on."""
    alpha = load(tables.alpha, 0, j)
    counted = alpha * load(counting.labels, 0, j)
    return alpha - counted, counted


@helper
def _advance(
    row: Array, t: int, tables: TrellisTables, counting: _Counting, j: int
) -> tuple[Vector, Vector]:
    """Return what a row becomes at token t, by the steps that do not count and by those that do."""
    step = load(tables.emissions, t, j) * tables.scales[t - 1]
    carried = vector_matrix(row, counting.other_factors, j) * step
    counted = carried * load(counting.labels, 0, j)
    uncounted = carried * (1 - load(counting.labels, 0, j))
    if len(counting.counted_factors):
        counted += vector_matrix(row, counting.counted_factors, j) * step
    return uncounted, counted


@helper
def _weight(rows: Array, row: int, beta: Array, t: int) -> float:
    """Return row · beta[t]."""
    products = splat(rows, 0)
    for j in range(0, rows.shape[1], lanes(rows)):
        products += load(rows, row, j) * load(beta, t, j)
    return total(products)


@helper
def _magnitude(rows: Array, row: int, beta: Array, t: int) -> float:
    """Return |row| · beta[t]."""
    products = splat(rows, 0)
    for j in range(0, rows.shape[1], lanes(rows)):
        cell = load(rows, row, j)
        products += maximum(cell, 0 - cell) * load(beta, t, j)
    return total(products)


@helper
def _coefficients(
    length: int, tables: TrellisTables, counting: _Counting, rows: Array, window: Array
) -> tuple[int, int]:
    """Fill in one sequence's window, and return its lowest count and its size."""
    n_labels = len(counting.other_factors)
    for j in range(0, n_labels, lanes(rows)):
        uncounted, counted = _start(tables, counting, j)
        store(rows[0], 0, j, uncounted)
        store(rows[0], 1, j, counted)
    lowest, first, stop = 0, 0, 2  # The window is the rows `first:stop`.
    for t in range(1, length):
        if stop - first == len(window):
            return _TOO_WIDE, 0
        previous, current = rows[~t & 1], rows[t & 1]
        for j in range(0, n_labels, lanes(rows)):
            from_below = splat(rows, 0)
            for k in range(stop - first):
                uncounted, counted = _advance(previous[first + k], t, tables, counting, j)
                store(current, k, j, uncounted + from_below)
                from_below = counted
            store(current, stop - first, j, from_below)
        first, stop = 0, stop - first + 1
        while stop - first > 1 and _weight(current, stop - 1, tables.beta, t) < NEGLIGIBLE:
            stop -= 1
        while stop - first > 1 and _weight(current, first, tables.beta, t) < NEGLIGIBLE:
            first += 1
        lowest += first
    for k in range(stop - first):
        window[k] = _weight(rows[~length & 1], first + k, tables.beta, length - 1)
    return lowest, stop - first


@kernel
def _by_coefficient(
    scores: Array,
    bounds: Array,
    factors: TransitionFactors,
    tables: TrellisTables,
    counting: _Counting,
    rows: Array,
    window: Array,
    found: Histograms,
) -> None:
    for sequence in range(len(bounds) - 1):
        its_scores = scores[bounds[sequence] : bounds[sequence + 1]]
        if not len(its_scores):
            window[0] = 1
            lowest, size = 0, 1
        elif math.isnan(forward_backward(its_scores, factors, tables)):
            lowest, size = _BROKEN_BOUND, 0
        else:
            lowest, size = _coefficients(len(its_scores), tables, counting, rows, window)
        append_window(found, sequence, lowest, window[:size])


@kernel
def _by_frequency(
    scores: Array,
    factors: TransitionFactors,
    tables: TrellisTables,
    counting: _Counting,
    points: Array,
    rows: Array,
    alive: Array,
    values: Array,
) -> None:
    """Set the values to E[z^count] at each point z. Point p has the rows 2p and 2p + 1."""
    n_labels = len(factors.forward)
    forward_backward(scores, factors, tables)
    n_alive = len(points)
    for t in range(len(scores)):
        previous, current = rows[~t & 1], rows[t & 1]
        for p in alive[:n_alive]:
            z = points[p]
            for j in range(0, n_labels, lanes(rows)):
                if t == 0:
                    real, counted_real = _start(tables, counting, j)
                    imaginary = counted_imaginary = splat(rows, 0)
                else:
                    real, counted_real = _advance(previous[2 * p], t, tables, counting, j)
                    imaginary, counted_imaginary = _advance(
                        previous[2 * p + 1], t, tables, counting, j
                    )
                real += z.real * counted_real - z.imag * counted_imaginary
                imaginary += z.imag * counted_real + z.real * counted_imaginary
                store(current, 2 * p, j, real)
                store(current, 2 * p + 1, j, imaginary)
        if t % _TOKENS_BETWEEN_CHECKS == 0:
            n_alive = _drop_faint_points(current, tables.beta, t, alive[:n_alive])

    last = len(scores) - 1
    for p in alive[:n_alive]:
        real_part = _weight(rows[last & 1], 2 * p, tables.beta, last)
        values[p] = complex(real_part, _weight(rows[last & 1], 2 * p + 1, tables.beta, last))


@helper
def _drop_faint_points(rows: Array, beta: Array, t: int, alive: Array) -> int:
    """Move the points whose values may yet matter to the front, and return their number."""
    n_kept = 0
    for p in alive:
        alive[n_kept] = p
        bound = _magnitude(rows, 2 * p, beta, t) + _magnitude(rows, 2 * p + 1, beta, t)
        n_kept += bound >= NEGLIGIBLE
    return n_kept
