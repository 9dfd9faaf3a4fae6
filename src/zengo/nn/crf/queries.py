"""The layer's queries other than the likelihood. Those that give a tensor are differentiable."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array, split_list
from zengo.base.parallel import Workers
from zengo.engine import AdditiveFunction, Chain, Path, batch_of, require_paths
from zengo.nn.crf.autograd import differentiable
from zengo.nn.crf.potentials import as_array
from zengo.nn.crf.stacked_batch import StackedBatch
from zengo.spans import probability
from zengo.spans.expected import pooled_f
from zengo.spans.labels import SpanLabels
from zengo.spans.span import Span, Spans

#: For each sequence, some paths as (tags, log probability).
ScoredPaths = list[list[tuple[list[int], float]]]

#: The error allowed in an expected F. It is small enough for gradients to pass `gradcheck`.
_F_TOLERANCE = 1e-11


def best_paths(batch: StackedBatch) -> list[list[int]]:
    """Return the best tags of each sequence."""
    batch.require_valid_scores()
    tags = np.empty(len(batch.scores), np.int64)

    def decode_shard(shard: tuple[int, int]) -> Array:
        first, stop = shard
        bounds = batch.bounds[first : stop + 1]
        return batch.transitions.best_paths(batch.scores, bounds, out=tags).scores

    with Workers(torch.get_num_threads()) as workers:
        path_scores = np.concatenate(workers.map(decode_shard, batch.shards()))
    require_paths(path_scores)
    return split_list(tags.tolist(), batch.bounds)


def top_paths(batch: StackedBatch, k: int) -> ScoredPaths:
    """Return the k best paths of each sequence."""
    chain = batch.chain()
    return _with_log_probabilities(chain, chain.top(k))


def sampled_paths(batch: StackedBatch, n: int, seed: int) -> ScoredPaths:
    """Return n random paths for each sequence."""
    chain = batch.chain()
    return _with_log_probabilities(chain, chain.sample(n, seed))


def best_spans(batch: StackedBatch, labels: SpanLabels) -> list[list[Span]]:
    """Return the spans of each sequence's best path, with their probabilities."""
    chains = batch_of(batch.chain())
    return probability.path_spans(chains, labels, chains.labels_of(chains.best()))


def marginals(batch: StackedBatch) -> Tensor:
    """Return each tag's probability at each position, shaped (batch, length, n_tags)."""
    chain = batch.chain()

    def value() -> tuple[Tensor]:
        return (batch.padded(np.minimum(chain.marginals(), 1)),)

    # The marginals are the gradient of log Z, so their own backward pass is its Hessian's product.
    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        product = chain.hessian_vector(batch.unmasked(as_array(upstream, torch.float64)))
        assert product.transitions is not None
        return batch.unstack(product.scores, product.transitions)

    return differentiable((value, gradient), batch.potentials)


def span_probabilities(batch: StackedBatch, labels: SpanLabels, spans: Spans) -> Tensor:
    """Return the probability of each span."""
    chains = batch_of(batch.chain())

    def value() -> tuple[Tensor]:
        return (batch.tensor(probability.span_probabilities(chains, labels, spans)),)

    # A span's probability is the expectation of its indicator, which is a sum of label n-grams.
    # The gradient of an expectation is the Hessian of log Z times the function.
    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        ngrams, span_ids = labels.indicator_ngrams(spans, chains.bounds)
        weights = as_array(upstream, torch.float64)[span_ids]
        weighted_ngrams = ngrams._replace(values=ngrams.values * weights)
        indicators = AdditiveFunction(np.zeros(chains.scores.shape), ngrams=weighted_ngrams)
        product = chains.hessian_vector(indicators)
        return batch.unstack(product.nodes, product.edges)

    return differentiable((value, gradient), batch.potentials)


def entropy(batch: StackedBatch) -> Tensor:
    """Return the entropy of each sequence."""
    return _differentiable_query(batch, batch.chain().entropy)


def expected_f(batch: StackedBatch, gold: Array, labels: SpanLabels, beta: float) -> Tensor:
    """Return the expected F of the whole batch, as a single number."""
    query = partial(pooled_f, batch.chain(), gold, labels, beta=beta, tolerance=_F_TOLERANCE)
    return _differentiable_query(batch, query)[0]


def _differentiable_query(batch: StackedBatch, query: Callable[..., Any]) -> Tensor:
    """Return the result of a query of the engine's that takes weights as its `gradient`."""

    def value() -> tuple[Tensor]:
        return (batch.tensor(query()),)

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        _, result = query(gradient=as_array(upstream, torch.float64))
        return batch.unstack(result.scores, result.transitions)

    return differentiable((value, gradient), batch.potentials)


def _with_log_probabilities(chain: Chain, paths: Iterable[Iterable[Path]]) -> ScoredPaths:
    """Return some paths of each of a chain's sequences, with their log probabilities."""
    log_partitions = chain.log_partition().tolist()
    return [
        [(path.steps.tolist(), min(path.score - log_partition, 0)) for path in sequence_paths]
        for sequence_paths, log_partition in zip(paths, log_partitions, strict=True)
    ]
