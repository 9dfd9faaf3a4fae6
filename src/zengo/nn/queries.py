"""The layer's other queries on a packed batch. Differentiable ones are given as stages."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array, pieces
from zengo.base.shards import Workers
from zengo.engine import Function, require_paths
from zengo.nn.autograd import Stage
from zengo.nn.packed import Packed, as_array
from zengo.spans.labels import SpanLabels
from zengo.spans.probability import probabilities
from zengo.spans.scheme import Spans


def best_paths(packed: Packed) -> list[list[int]]:
    packed.require_usable()
    steps = np.empty(len(packed.scores), np.int64)

    def work(run: tuple[int, int]) -> Array:
        return packed.trellis.viterbi(packed.scores, packed.bounds[run[0] : run[1] + 1], steps)

    with Workers(torch.get_num_threads()) as workers:
        require_paths(np.concatenate(workers.map(work, packed.runs())))
    return pieces(steps.tolist(), packed.bounds)


def with_log_probabilities(
    packed: Packed, find: Callable[[Any], Iterable[Any]]
) -> list[list[tuple[list[int], float]]]:
    """The paths that `find` gives for each sequence of the chain."""
    chain = packed.chain()
    found = zip(find(chain), chain.log_partition().tolist(), strict=True)
    return [
        [(path.steps.tolist(), min(path.score - total, 0)) for path in paths]
        for paths, total in found
    ]


def numbers(packed: Packed, query: Callable[..., Any]) -> list[Stage]:
    """For an engine query that gives numbers and takes `gradient`."""

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        return packed.unstack(*query(gradient=as_array(upstream, torch.float64))[1][:2])

    return [lambda: (packed.tensor(query()),), gradient]


def marginals(packed: Packed) -> list[Stage]:
    chain = packed.chain()

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        found = chain.hessian_vector(packed.live_rows(as_array(upstream, torch.float64)))
        assert found.transitions is not None
        return packed.unstack(found.scores, found.transitions)

    return [lambda: (packed.pad(np.minimum(chain.marginals(), 1)),), gradient]


def span_probabilities(packed: Packed, labels: SpanLabels, spans: Spans) -> list[Stage]:
    batch = packed.chain().batch

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        runs, owned = labels.runs(spans, batch.bounds)
        runs = runs._replace(values=runs.values * as_array(upstream, torch.float64)[owned])
        f = Function(np.zeros(batch.scores.shape), None, runs)
        return packed.unstack(*batch.hessian_product(f))

    return [lambda: (packed.tensor(probabilities(batch, labels, spans)),), gradient]
