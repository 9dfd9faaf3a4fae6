"""A transition matrix as one constant block and a list of the other pairs that it allows.

Pairs of labels that training never saw all score 0. With span labels they form a block, from the
labels that close a span to those that open one, and with plain labels the block is the whole
matrix. A left-to-right HMM has only a few pairs, and no block. Once it is exponentiated::

    factors = block factor · sources ⊗ targets + corrections

So a vector's product with it is one sum over the sources, and a term for each listed pair.

A listed pair that scores below the block has a negative correction, and that loses digits to
cancellation. A label with a pair far below is therefore no source, and all its pairs are listed.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from zengo.base.arrays import Array
from zengo.base.interleaving import SparseRows, row_product
from zengo.base.jit import helper
from zengo.base.lazy import lazy
from zengo.base.simd import Vector
from zengo.engine.trellis.kernels.trellis import FLOAT32_FLOOR, floor_for

#: A source's pairs score at most this far below the block, so they lose at most two digits.
_DEEPEST_DIP = 4.6
#: The block's score is the median of about so many.
_SAMPLED_SCORES = 500

#: The first two rows of `SparseFactors.rows`, which every label's product shares.
BLOCK_ROW, FLOOR_ROW = range(2)
FIRST_LABEL_ROW = 2


class SparsePattern(NamedTuple):
    """Where a matrix's block lies, and which pairs are listed."""

    #: If there is no block, this is the highest score.
    block_score: float
    #: For each label, whether the block leads from it, and whether to it.
    is_source: Array
    is_target: Array
    #: The listed pairs, in order.
    previous: Array
    following: Array
    #: Whether forward-backward has to give the marginal of no pair but these.
    lists_every_gradient: bool

    @classmethod
    def of(cls, matrix: Array, is_learnt: Array | None = None) -> Self:
        """Find the block. Any pairs that are learnt are listed, whatever they score for now."""
        is_allowed = matrix > -np.inf
        may_be_in_block = is_allowed if is_learnt is None else is_allowed & ~is_learnt
        block_score = _usual_score(matrix, may_be_in_block)
        has_block_score = may_be_in_block & (matrix == block_score)
        is_target = is_allowed[np.count_nonzero(has_block_score, axis=1).argmax()]
        lowest_score = block_score - _DEEPEST_DIP
        is_source = ~((matrix < lowest_score) & is_target).any(axis=1)
        # A block is kept clear of the floor, and must save more terms than its own sum has.
        in_block = has_block_score & is_source[:, None] & is_target
        highest_score = float(matrix.max()) if is_allowed.any() else 0.0
        is_too_low = not lowest_score - 1 > highest_score + math.log(FLOAT32_FLOOR)
        has_block = not is_too_low and np.count_nonzero(in_block) > 2 * len(matrix)
        is_listed = is_allowed & ~in_block if has_block else is_allowed
        previous, following = np.divmod(np.flatnonzero(is_listed), len(matrix))
        return cls(
            block_score if has_block else highest_score,
            is_source & has_block,
            is_target & has_block,
            previous,
            following,
            lists_every_gradient=is_learnt is not None or not has_block,
        )


def _usual_score(matrix: Array, is_candidate: Array) -> float:
    """Return the candidates' median, which is their commonest score if most of them share one."""
    stride = matrix.size // _SAMPLED_SCORES | 1
    while math.gcd(stride, len(matrix)) > 1:  # Otherwise the sample would miss some columns.
        stride += 2
    scores = matrix.ravel()[::stride][is_candidate.ravel()[::stride]]
    return float(np.sort(scores)[len(scores) // 2]) if len(scores) else 0.0


class SparseFactors(NamedTuple):
    """The exponentiated transitions for one direction, with `r = rows @ vector`::

    (vector @ factors)[j] = block_factors[j] · r[BLOCK_ROW] + r[FLOOR_ROW] + r[FIRST_LABEL_ROW + j]
    """

    rows: SparseRows
    block_factors: Array


@helper
def sparse_product(factors: SparseFactors, j: int, step: Array, block_sum: Vector) -> Vector:
    """Return (step @ factors)[j] without the floor, given the step's `BLOCK_ROW` product."""
    corrections = row_product(factors.rows, FIRST_LABEL_ROW + j, step)
    return corrections + factors.block_factors[j] * block_sum


class PreparedSparseMatrix:
    """A matrix that has a pattern, laid out for forward-backward in one type of float.

    Attributes
    ----------
    forward, backward : SparseFactors
        The factors, and their transpose plus the floor, as in `TransitionFactors`.
    listed_factors : ndarray
        The factor of each listed pair, as the kernels have it once it is rounded.
    pair_entries : ndarray
        Each listed pair's entry in `backward.rows`.
    shift, floor : float
        What is subtracted from every score, which may be given, and the least factor that is kept.
    """

    def __init__(
        self, matrix: Array, pattern: SparsePattern, dtype: DTypeLike, shift: float | None = None
    ) -> None:
        self.matrix = matrix
        self.pattern = pattern
        self.dtype = np.dtype(dtype)
        self.floor = floor_for(self.dtype)
        block_score, is_source, is_target, previous, following, _ = pattern
        scores = matrix[previous, following]

        if shift is None:  # This makes the block's factor a power of two, which is not rounded.
            halvings = math.ceil((scores.max(initial=block_score) - block_score) / math.log(2))
            shift = block_score + halvings * math.log(2)
        self.shift = shift
        block_factor = math.exp(block_score - shift)
        factors = np.exp(scores - self.shift)
        factors[factors < self.floor] = 0
        share_of_block = block_factor * (is_source[previous] & is_target[following])
        corrections = (factors - share_of_block).astype(dtype)
        self.listed_factors = np.maximum(corrections + share_of_block, 0)

        by_following = np.argsort(following.astype(np.uint16), kind="stable")
        incoming = following[by_following], previous[by_following], corrections[by_following]
        self.forward = SparseFactors(
            self._rows(*incoming, is_source, floor=0), (block_factor * is_target).astype(dtype)
        )
        self.backward = SparseFactors(
            self._rows(previous, following, corrections, is_target, self.floor),
            (block_factor * is_source).astype(dtype),
        )
        _, places = SparseRows.places_of(previous, len(matrix))
        self.pair_entries = self.backward.rows.bounds[FIRST_LABEL_ROW] + places

    @lazy
    def rounded_matrix(self) -> Array:
        """The scores that the factors stand for, once they are rounded to this type of float."""
        is_kept = self.listed_factors > 0
        pairs = self.pattern.previous[is_kept], self.pattern.following[is_kept]
        rounded = self.matrix.copy()
        rounded[pairs] = np.log(self.listed_factors[is_kept]) + self.shift
        return rounded

    @lazy
    def scored_factors(self) -> Array:
        """For each entry of `backward.rows`, its pair's factor times its score less the block's."""
        scores = self.matrix[self.pattern.previous, self.pattern.following]
        values = np.zeros_like(self.backward.rows.values)
        values[self.pair_entries] = self.listed_factors * (scores - self.pattern.block_score)
        return values

    def _rows(
        self, rows: Array, columns: Array, corrections: Array, is_summed: Array, floor: float
    ) -> SparseRows:
        n_labels = len(self.matrix)
        summed = np.flatnonzero(is_summed)
        floored = np.arange(n_labels if floor else 0)
        shared_rows = np.repeat([BLOCK_ROW, FLOOR_ROW], [len(summed), len(floored)])
        shared_values = np.where(shared_rows == BLOCK_ROW, 1, floor)
        return SparseRows.of(
            np.concatenate([shared_rows, FIRST_LABEL_ROW + rows]),
            np.concatenate([summed, floored, columns]),
            np.concatenate([shared_values, corrections], dtype=self.dtype),
            FIRST_LABEL_ROW + n_labels,
        )
