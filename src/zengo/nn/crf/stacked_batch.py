"""A padded batch of tensors as the engine's stacked arrays, and the way back."""

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array, locate
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.lazy import lazy
from zengo.base.parallel import shard_ranges
from zengo.engine import Chain, Transitions, make_transitions
from zengo.nn.crf.potentials import Potentials, as_array

#: Less work than this is done before another thread could start.
_PRODUCTS_PER_SHARD = 1 << 23


class StackedBatch:
    """The unmasked tokens of a batch, one after another, with the scores of their tags.

    `mask` is boolean and shaped (batch, length). Only the positions that it marks are read, so
    nothing in the padding can change a result.
    """

    def __init__(self, potentials: Potentials, mask: Array) -> None:
        self.potentials = potentials
        self.mask = mask
        self._dtype = potentials.working_dtype()
        self._device = potentials.emissions.device
        batch_size, length = mask.shape
        #: Where each token is in the padded batch, once that is flattened.
        self._positions = mask.ravel().nonzero()[0]
        #: Sequence s has the tokens from `bounds[s]` up to `bounds[s + 1]`.
        self.bounds = self._positions.searchsorted(np.arange(batch_size + 1) * length)
        #: The scores are shaped (tokens, n_tags), and include those of the start and the end.
        self.scores, self.transitions = self.stack(potentials)

    def stack(self, potentials: Potentials) -> tuple[Array, Transitions]:
        """Return copies of the tokens' scores, start and end included, and of the transitions."""
        emissions, start, end, matrix = (as_array(tensor, self._dtype) for tensor in potentials)
        transitions = make_transitions(
            matrix.astype(np.float64, order="C"),
            np.ascontiguousarray(start),
            np.ascontiguousarray(end),
        )
        return transitions.add_ends(self.unmasked(emissions), self.bounds), transitions

    def unmasked(self, padded: Array) -> Array:
        """Return a copy of each token's entry in an array that is shaped (batch, length, ...)."""
        return padded.reshape(self.mask.size, *padded.shape[2:]).take(self._positions, axis=0)

    def unstack(
        self, score_gradient: Array, transition_gradient: Array, factor: float = 1.0
    ) -> tuple[Tensor, ...]:
        """Return the gradient by each of the `Potentials`, times a factor."""
        dtype = self.scores.dtype
        n_tags = self.transitions.n_labels
        emissions = np.zeros((self.mask.size, n_tags), dtype)
        start = np.zeros(n_tags, dtype)
        end = np.zeros(n_tags, dtype)
        rows = score_gradient.astype(dtype, copy=False)
        _scatter_gradient(rows, factor, self._positions, self.bounds, emissions, start, end)
        emissions = emissions.reshape(*self.mask.shape, n_tags)
        return tuple(map(self.tensor, (emissions, start, end, transition_gradient * factor)))

    def padded(self, rows: Array) -> Tensor:
        """Return a row for each token as a tensor shaped like the emissions, 0 where masked."""
        emissions, *_ = self.unstack(rows, self.transitions.matrix)
        return emissions

    def tensor(self, array: Array) -> Tensor:
        """Return a result as a tensor of the working dtype, on the device of the emissions."""
        tensor = torch.from_numpy(array.astype(self.scores.dtype, copy=False))
        return tensor if self._device.type == "cpu" else tensor.to(self._device)

    @lazy
    def has_valid_scores(self) -> bool:
        """Whether no score is NaN or +inf."""
        return bool(self.scores.max(initial=0) < np.inf and self.transitions.matrix.max() < np.inf)

    def require_valid_scores(self) -> None:
        """Raise an error that says where the first score is that is NaN or +inf, if any is."""
        if self.has_valid_scores:
            return
        is_valid = (self.scores < np.inf).all(axis=1)
        place = "transitions" if is_valid.all() else self.place(int(is_valid.argmin()))
        raise InputError(f"{place}: a score is NaN or +inf")

    def place(self, token: int) -> str:
        """Return in words where a token is in the padded batch."""
        sequence, rank = locate(self.bounds, token)
        position = np.flatnonzero(self.mask[sequence])[rank]
        return f"sequence {sequence}, position {position}"

    def shards(self) -> list[tuple[int, int]]:
        """Return ranges of sequences that are each worth a thread, as (first, stop)."""
        products_per_token = self.transitions.matrix.size
        return shard_ranges(self.bounds, _PRODUCTS_PER_SHARD // products_per_token + 1)

    def chain(self, allowed: Array | None = None) -> Chain:
        """Return the batch as a float64 `Chain`, with only each token's allowed tags if given."""
        self.require_valid_scores()
        scores = self.scores if allowed is None else np.where(allowed, self.scores, -np.inf)
        return self.transitions.chain(scores, self.bounds, n_jobs=torch.get_num_threads())


@kernel
def _scatter_gradient(
    rows: Array,
    factor: float,
    positions: Array,
    bounds: Array,
    emissions: Array,
    start: Array,
    end: Array,
) -> None:
    """Write the scaled rows to their positions, and sum each sequence's first and last row."""
    n_tags = len(start)
    for sequence in range(len(bounds) - 1):
        first = bounds[sequence]
        stop = bounds[sequence + 1]
        for token in range(first, stop):
            for tag in range(n_tags):
                emissions[positions[token], tag] = factor * rows[token, tag]
        if first < stop:
            for tag in range(n_tags):
                start[tag] += factor * rows[first, tag]
                end[tag] += factor * rows[stop - 1, tag]
