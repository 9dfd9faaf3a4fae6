"""Triton kernels: one program for each sequence, with the transitions in its registers.

They work in log space in float32, shifted at every step. Tensors are contiguous and batch first,
and BLOCK is the number of labels rounded up to a power of two.
"""

import triton
import triton.language as tl

NEVER = tl.constexpr(float("-inf"))


@triton.jit
def _shift(top: tl.tensor) -> tl.tensor:
    return tl.where(top > NEVER, top, 0.0)


@triton.jit
def _log_sum(x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    shift = _shift(tl.max(x, axis))
    return shift + tl.log(tl.sum(tl.exp(x - tl.expand_dims(shift, axis)), axis))


@triton.jit
def _softmax(x: tl.tensor) -> tl.tensor:
    """Over all elements; 0 if every one is -inf."""
    weights = tl.exp(x - _shift(tl.max(x)))
    return weights / tl.maximum(tl.sum(weights), 1.0)


@triton.jit
def _row(rows: tl.tensor, number: tl.tensor, labels: tl.tensor, BLOCK: tl.constexpr) -> tl.tensor:
    k = tl.arange(0, BLOCK)
    return tl.load(rows + number * labels + k, k < labels, NEVER)


@triton.jit
def _matrix(transitions: tl.tensor, labels: tl.tensor, BLOCK: tl.constexpr) -> tl.tensor:
    i, j = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    return tl.load(transitions + i * labels + j, (i < labels) & (j < labels), NEVER)


@triton.jit
def forward(
    emissions: tl.tensor,
    start: tl.tensor,
    end: tl.tensor,
    transitions: tl.tensor,
    live: tl.tensor,
    alphas: tl.tensor,
    log_partitions: tl.tensor,
    length: tl.tensor,
    labels: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """alpha[t] = logsumexp_i(alpha[t-1, i] + transitions[i]) + emissions[t], less its maximum."""
    sequence, k = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    matrix, ending = _matrix(transitions, labels, BLOCK), _row(end, 0, labels, BLOCK)
    arriving, closing = _row(start, 0, labels, BLOCK), tl.where(k == 0, 0.0, NEVER)
    total = tl.zeros((), tl.float64)
    for t in range(length):
        token = sequence * length + t
        if tl.load(live + token) != 0:
            row = _row(emissions, token, labels, BLOCK)
            offset = _shift(tl.max(row))
            alpha = arriving + (row - offset)
            shift = _shift(tl.max(alpha))
            alpha -= shift
            total += offset.to(tl.float64) + shift.to(tl.float64)
            tl.store(alphas + token * labels + k, alpha, k < labels)
            arriving, closing = _log_sum(alpha[:, None] + matrix, 0), alpha + ending
    tl.store(log_partitions + sequence, total + _log_sum(closing, 0).to(tl.float64))


@triton.jit
def backward(
    emissions: tl.tensor,
    end: tl.tensor,
    transitions: tl.tensor,
    live: tl.tensor,
    alphas: tl.tensor,
    marginals: tl.tensor,
    firsts: tl.tensor,
    lasts: tl.tensor,
    pairs: tl.tensor,
    length: tl.tensor,
    labels: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Each sequence's marginals, those of its first and last token, and its summed pairs."""
    sequence, k = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    matrix, beta = _matrix(transitions, labels, BLOCK), _row(end, 0, labels, BLOCK)
    onward = tl.full((BLOCK, BLOCK), NEVER, tl.float32)
    summed = tl.zeros((BLOCK, BLOCK), tl.float32)
    first, last, seen = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK,), tl.float32), 0
    for back in range(length):
        token = sequence * length + length - 1 - back
        if tl.load(live + token) != 0:
            alpha = _row(alphas, token, labels, BLOCK)
            first = _softmax(alpha + beta)
            last, seen = tl.where(seen == 0, first, last), seen + 1
            tl.store(marginals + token * labels + k, first, k < labels)
            summed += _softmax(alpha[:, None] + onward)
            row = _row(emissions, token, labels, BLOCK)
            ahead = beta + (row - _shift(tl.max(row)))
            onward = matrix + (ahead - _shift(tl.max(ahead)))[None, :]
            beta = _log_sum(onward, 1)
    tl.store(firsts + sequence * labels + k, first, k < labels)
    tl.store(lasts + sequence * labels + k, last, k < labels)
    i, j = k[:, None], k[None, :]
    tl.store(pairs + (sequence * labels + i) * labels + j, summed, (i < labels) & (j < labels))


@triton.jit
def viterbi(
    emissions: tl.tensor,
    start: tl.tensor,
    end: tl.tensor,
    transitions: tl.tensor,
    live: tl.tensor,
    pointers: tl.tensor,
    steps: tl.tensor,
    peaks: tl.tensor,
    length: tl.tensor,
    labels: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Ties go to the lowest label. A sequence's peak is -inf if it has no path."""
    sequence, k = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    matrix, ending = _matrix(transitions, labels, BLOCK), _row(end, 0, labels, BLOCK)
    arriving, closing = _row(start, 0, labels, BLOCK), tl.where(k == 0, 0.0, NEVER)
    choices = tl.zeros((BLOCK,), tl.int32)
    for t in range(length):
        token = sequence * length + t
        if tl.load(live + token) != 0:
            tl.store(pointers + token * labels + k, choices, k < labels)
            row = _row(emissions, token, labels, BLOCK)
            best = arriving + (row - _shift(tl.max(row)))
            best -= _shift(tl.max(best))
            arriving, choices = tl.max(best[:, None] + matrix, 0, return_indices=True)
            closing = best + ending
    peak, label = tl.max(closing, 0, return_indices=True)
    tl.store(peaks + sequence, peak)
    tl.debug_barrier()  # Other threads of this program wrote the pointers.
    for back in range(length):
        place = sequence * length + length - 1 - back
        if tl.load(live + place) != 0:
            tl.store(steps + place, label)
            label = tl.load(pointers + place * labels + tl.minimum(label, labels - 1))
