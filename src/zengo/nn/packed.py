"""A padded batch of tensors as the engine's stacked arrays, and the way back."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array, locate
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.lazy import lazy
from zengo.base.shards import cut
from zengo.engine import Chain, Trellis, add_ends

_PRODUCTS_PER_SHARD = 1 << 23  # Less work than this is done before a thread could start.


def as_array(tensor: Tensor, dtype: torch.dtype | None = None) -> Array:
    """Return a tensor's values. They are converted on the CPU, since Apple's GPUs lack float64."""
    if dtype not in (None, tensor.dtype):
        tensor = tensor.cpu().to(dtype)
    return tensor.numpy(force=True)


def working_dtype(parameters: Sequence[Tensor]) -> torch.dtype:
    """Half precision is too coarse for sums along a sequence."""
    return torch.float64 if any(p.dtype == torch.float64 for p in parameters) else torch.float32


class Packed:
    """`parameters` are the emissions (batch, length, K) and the start, end and transition scores.
    Only the `live` positions are read, so nothing in the padding can change a result."""

    def __init__(self, parameters: Sequence[Tensor], live: Array) -> None:
        self.dtype, self.device, self.live = working_dtype(parameters), parameters[0].device, live
        self._places = live.ravel().nonzero()[0]
        self.bounds = self._places.searchsorted(np.arange(len(live) + 1) * live.shape[1])
        self.scores, self.transitions = self.stack(parameters)

    def stack(self, parameters: Sequence[Tensor]) -> tuple[Array, Array]:
        """Copies of the tokens' rows, start and end included, and of the transitions."""
        emissions, start, end, transitions = (as_array(p, self.dtype) for p in parameters)
        scores = self.live_rows(emissions)
        add_ends(scores, self.bounds, np.ascontiguousarray(start), np.ascontiguousarray(end))
        return scores, transitions.astype(np.float64, order="C")

    def live_rows(self, padded: Array) -> Array:
        return padded.reshape(self.live.size, *padded.shape[2:]).take(self._places, axis=0)

    def unstack(
        self, score_gradient: Array, by_transition: Array, factor: float = 1.0
    ) -> tuple[Tensor, ...]:
        """Gradients for the four parameters, times a factor."""
        dtype, labels = self.scores.dtype, self.scores.shape[1]
        padded, start, end = (
            np.zeros(shape, dtype) for shape in ((self.live.size, labels), labels, labels)
        )
        _unstack(
            score_gradient.astype(dtype, copy=False),
            factor,
            self._places,
            self.bounds,
            padded,
            start,
            end,
        )
        gradients = padded.reshape(*self.live.shape, labels), start, end, by_transition * factor
        return tuple(map(self.tensor, gradients))

    def pad(self, rows: Array) -> Tensor:
        return self.unstack(rows, self.transitions)[0]

    def tensor(self, array: Array) -> Tensor:
        tensor = torch.from_numpy(array.astype(self.scores.dtype, copy=False))
        return tensor if self.device.type == "cpu" else tensor.to(self.device)

    @lazy
    def usable(self) -> bool:
        """Whether no score is NaN or +inf."""
        return bool(self.scores.max(initial=0) < np.inf and self.transitions.max() < np.inf)

    def require_usable(self) -> None:
        if not self.usable:
            tokens = np.flatnonzero(~(self.scores < np.inf).all(axis=1))
            where = self.place(int(tokens[0])) if len(tokens) else "transitions"
            raise InputError(f"{where}: a score is NaN or +inf")

    def place(self, token: int) -> str:
        sequence, rank = locate(self.bounds, token)
        return f"sequence {sequence}, position {np.flatnonzero(self.live[sequence])[rank]}"

    def runs(self) -> list[tuple[int, int]]:
        return cut(self.bounds, _PRODUCTS_PER_SHARD // self.transitions.size + 1)

    @lazy
    def trellis(self) -> Trellis:
        return Trellis(self.transitions, self.scores.dtype)

    def chain(self, allowed: Array | None = None) -> Chain:
        """In float64, and over only the allowed labels of each token if they are given."""
        self.require_usable()
        scores = self.scores if allowed is None else np.where(allowed, self.scores, -np.inf)
        return Chain(scores, self.transitions, np.diff(self.bounds), n_jobs=torch.get_num_threads())


@kernel
def _unstack(
    rows: Array,
    factor: float,
    places: Array,
    bounds: Array,
    padded: Array,
    start: Array,
    end: Array,
) -> None:
    for s in range(len(bounds) - 1):
        for t in range(bounds[s], bounds[s + 1]):
            for k in range(len(start)):
                padded[places[t], k] = factor * rows[t, k]
        for k in range(len(start) if bounds[s] < bounds[s + 1] else 0):
            start[k] += factor * rows[bounds[s], k]
            end[k] += factor * rows[bounds[s + 1] - 1, k]
