"""Triton kernels: one program for each sequence, with the transitions in its registers.

They work in log space in float32, and subtract the maximum at every step to keep their precision.
Tensors are contiguous and batch first, so a token's number is `sequence * length + position`.
BLOCK is the number of tags rounded up to a power of two, and the spare tags have a score of -inf.
"""

# Triton's decorator has no types.
# mypy: allow-untyped-decorators

import triton
import triton.language as tl

IMPOSSIBLE = tl.constexpr(float("-inf"))


@triton.jit
def _finite_or_zero(maximum: tl.tensor) -> tl.tensor:
    """Return a maximum that is safe to subtract, since -inf less -inf would be NaN."""
    return tl.where(maximum > IMPOSSIBLE, maximum, 0.0)


@triton.jit
def _log_sum_exp(scores: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    shift = _finite_or_zero(tl.max(scores, axis))
    return shift + tl.log(tl.sum(tl.exp(scores - tl.expand_dims(shift, axis)), axis))


@triton.jit
def _softmax(scores: tl.tensor) -> tl.tensor:
    """Return the softmax over all the elements, or zeros if every one is -inf."""
    weights = tl.exp(scores - _finite_or_zero(tl.max(scores)))
    return weights / tl.maximum(tl.sum(weights), 1.0)


@triton.jit
def _load_row(rows: tl.tensor, row: tl.tensor, n_tags: tl.tensor, BLOCK: tl.constexpr) -> tl.tensor:
    tags = tl.arange(0, BLOCK)
    return tl.load(rows + row * n_tags + tags, tags < n_tags, IMPOSSIBLE)


@triton.jit
def _load_matrix(transitions: tl.tensor, n_tags: tl.tensor, BLOCK: tl.constexpr) -> tl.tensor:
    rows = tl.arange(0, BLOCK)[:, None]
    columns = tl.arange(0, BLOCK)[None, :]
    entries = transitions + rows * n_tags + columns
    return tl.load(entries, (rows < n_tags) & (columns < n_tags), IMPOSSIBLE)


@triton.jit
def forward(
    emissions: tl.tensor,
    start: tl.tensor,
    end: tl.tensor,
    transitions: tl.tensor,
    mask: tl.tensor,
    alphas: tl.tensor,
    log_partitions: tl.tensor,
    length: tl.tensor,
    n_tags: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Write each sequence's log partition, and its forward scores less their maximum.

    alpha[t, j] = logsumexp_i(alpha[t-1, i] + transitions[i, j]) + emissions[t, j]
    """
    sequence = tl.program_id(0).to(tl.int64)
    tags = tl.arange(0, BLOCK)
    matrix = _load_matrix(transitions, n_tags, BLOCK)
    end_scores = _load_row(end, 0, n_tags, BLOCK)
    # The scores of arriving at each tag of the next token, and of ending at the last one read.
    incoming = _load_row(start, 0, n_tags, BLOCK)
    final = tl.where(tags == 0, 0.0, IMPOSSIBLE)  # An empty sequence has one path, of score 0.
    total_shift = tl.zeros((), tl.float64)
    for position in range(length):
        token = sequence * length + position
        if tl.load(mask + token) != 0:
            emission = _load_row(emissions, token, n_tags, BLOCK)
            emission_shift = _finite_or_zero(tl.max(emission))
            alpha = incoming + (emission - emission_shift)
            alpha_shift = _finite_or_zero(tl.max(alpha))
            alpha -= alpha_shift
            total_shift += emission_shift.to(tl.float64) + alpha_shift.to(tl.float64)
            tl.store(alphas + token * n_tags + tags, alpha, tags < n_tags)
            incoming = _log_sum_exp(alpha[:, None] + matrix, 0)
            final = alpha + end_scores
    tl.store(log_partitions + sequence, total_shift + _log_sum_exp(final, 0).to(tl.float64))


@triton.jit
def backward(
    emissions: tl.tensor,
    end: tl.tensor,
    transitions: tl.tensor,
    mask: tl.tensor,
    alphas: tl.tensor,
    marginals: tl.tensor,
    first_marginals: tl.tensor,
    last_marginals: tl.tensor,
    edge_marginals: tl.tensor,
    length: tl.tensor,
    n_tags: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Write each sequence's marginals, those of its first and last token, and its edges' sum.

    outgoing[t, i, j] = transitions[i, j] + emissions[t+1, j] + beta[t+1, j]
    beta[t, i] = logsumexp_j(outgoing[t, i, j])

    Marginals are normalised by a softmax at each token, so the shifts need not be added up.
    """
    sequence = tl.program_id(0).to(tl.int64)
    tags = tl.arange(0, BLOCK)
    matrix = _load_matrix(transitions, n_tags, BLOCK)
    beta = _load_row(end, 0, n_tags, BLOCK)
    outgoing = tl.full((BLOCK, BLOCK), IMPOSSIBLE, tl.float32)  # No edge leaves the last token.
    edge_sum = tl.zeros((BLOCK, BLOCK), tl.float32)
    marginal = tl.zeros((BLOCK,), tl.float32)
    last_marginal = tl.zeros((BLOCK,), tl.float32)
    tokens_read = 0
    for steps_back in range(length):
        token = sequence * length + length - 1 - steps_back
        if tl.load(mask + token) != 0:
            alpha = _load_row(alphas, token, n_tags, BLOCK)
            marginal = _softmax(alpha + beta)
            last_marginal = tl.where(tokens_read == 0, marginal, last_marginal)
            tokens_read = tokens_read + 1
            tl.store(marginals + token * n_tags + tags, marginal, tags < n_tags)
            edge_sum += _softmax(alpha[:, None] + outgoing)
            emission = _load_row(emissions, token, n_tags, BLOCK)
            suffix = beta + (emission - _finite_or_zero(tl.max(emission)))
            outgoing = matrix + (suffix - _finite_or_zero(tl.max(suffix)))[None, :]
            beta = _log_sum_exp(outgoing, 1)
    # The loop ended at the first token, so `marginal` is that token's.
    tl.store(first_marginals + sequence * n_tags + tags, marginal, tags < n_tags)
    tl.store(last_marginals + sequence * n_tags + tags, last_marginal, tags < n_tags)
    rows = tags[:, None]
    columns = tags[None, :]
    entries = edge_marginals + (sequence * n_tags + rows) * n_tags + columns
    tl.store(entries, edge_sum, (rows < n_tags) & (columns < n_tags))


@triton.jit
def viterbi(
    emissions: tl.tensor,
    start: tl.tensor,
    end: tl.tensor,
    transitions: tl.tensor,
    mask: tl.tensor,
    back_pointers: tl.tensor,
    best_tags: tl.tensor,
    path_scores: tl.tensor,
    length: tl.tensor,
    n_tags: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    """Write each sequence's best tags. Ties go to the lowest tag.

    best[t, j] = max_i(best[t-1, i] + transitions[i, j]) + emissions[t, j]

    A path's score is written without its shifts, so it shows only whether there is a path: it is
    -inf if there is none.
    """
    sequence = tl.program_id(0).to(tl.int64)
    tags = tl.arange(0, BLOCK)
    matrix = _load_matrix(transitions, n_tags, BLOCK)
    end_scores = _load_row(end, 0, n_tags, BLOCK)
    # The scores of arriving at each tag of the next token, and of ending at the last one read.
    incoming = _load_row(start, 0, n_tags, BLOCK)
    final = tl.where(tags == 0, 0.0, IMPOSSIBLE)  # An empty sequence has one path, of score 0.
    best_previous = tl.zeros((BLOCK,), tl.int32)
    for position in range(length):
        token = sequence * length + position
        if tl.load(mask + token) != 0:
            tl.store(back_pointers + token * n_tags + tags, best_previous, tags < n_tags)
            emission = _load_row(emissions, token, n_tags, BLOCK)
            best = incoming + (emission - _finite_or_zero(tl.max(emission)))
            best -= _finite_or_zero(tl.max(best))
            incoming, best_previous = tl.max(best[:, None] + matrix, 0, return_indices=True)
            final = best + end_scores
    path_score, tag = tl.max(final, 0, return_indices=True)
    tl.store(path_scores + sequence, path_score)
    tl.debug_barrier()  # Other threads of this program wrote the pointers.
    for steps_back in range(length):
        path_token = sequence * length + length - 1 - steps_back
        if tl.load(mask + path_token) != 0:
            tl.store(best_tags + path_token, tag)
            # Scores of NaN could choose a spare tag, whose pointer lies outside the row.
            tag = tl.load(back_pointers + path_token * n_tags + tl.minimum(tag, n_tags - 1))
