"""A training set laid out once, in shards, so that it can be fitted with many settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, owners
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.sequences import Label
from zengo.base.shards import Workers
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.crf.features.edge_features import EdgeDesignMatrix, EdgeWeights, seen_pairs
from zengo.crf.model import CRFModel, StateWeights
from zengo.crf.training.design_matrix import DTYPE, DesignMatrix, scatter_add
from zengo.crf.training.feature_selection import FeatureCounts, FeatureSelection, Support
from zengo.crf.training.objectives import f_shortfall, likelihood, positional_likelihood
from zengo.crf.training.shards import GoldLabels, TrainingShard
from zengo.engine import Links, Trellis
from zengo.optim.lbfgs import Iteration, Result, Settings, minimise
from zengo.spans.labels import SpanLabels

_PARTS_BEFORE_MERGING = 32

Loss = Callable[[GoldLabels, Array, Trellis], tuple[float, Array]]
IterationCallback = Callable[[Iteration], None]


class _Shard(NamedTuple):
    design: DesignMatrix
    target: GoldLabels
    pairs: EdgeDesignMatrix | None


def expected_f1_settings(settings: Settings) -> Settings:
    """For `fit_expected_f1`, whose passes are dear and whose gains come early."""
    return replace(
        settings, max_iterations=min(settings.max_iterations or 10, 10), period=3, delta=1e-3
    )


class BatchTrainer:
    """`examples` are what `workers.keep` gave, and are used up. The weights are the states', the
    transitions' and then the pairs'."""

    def __init__(
        self,
        examples: list[Any],
        labels: list[Label],
        selection: FeatureSelection,
        workers: Workers,
        constraints: Links | None = None,
    ) -> None:
        if not labels:
            raise InputError("there is nothing to train on: no token has a label")
        self._labels, self._workers = labels, workers
        self._constraints = constraints or Links.free(len(labels))
        attributes, parts, numberings = Vocabulary(), list[tuple[Array, FeatureCounts]](), []
        self._pair_names, codes, cells = Vocabulary(), [np.empty(0, np.int64)], len(labels) ** 2
        for names, sightings, pair_names, pairs in workers.over(_sighted, examples):
            ids, pair_ids = attributes.add(names), self._pair_names.add(pair_names)
            numberings.append((ids, pair_ids))
            codes.append(pair_ids[pairs // cells].astype(np.int64) * cells + pairs % cells)
            parts.append((ids, sightings))
            if len(parts) > _PARTS_BEFORE_MERGING:
                every = np.arange(attributes.size, dtype=np.int32)
                parts = [(every, FeatureCounts.merged(parts, attributes.size, FeatureSelection()))]
        seen = FeatureCounts.merged(parts, attributes.size, selection)
        self._pair_codes = np.unique(np.concatenate(codes))
        self._attributes = Strings.packed(*attributes.strings.pack())
        self._support = seen.support(self._constraints.transitions > -np.inf, selection)
        self._states, self._linked = len(self._support.labels), len(self._support.counts)
        self._scale = self._natural_sizes(seen.largest)
        self.size = len(self._scale)

        # Each thing is let go as soon as it can be, which keeps the peak of memory down.
        del attributes, parts, seen
        shards = [(examples.pop(0), *numberings.pop(0)) for _ in range(len(examples))]
        self._shards = workers.keep(_laid_out, shards, self._support, self._pair_codes)

    def fit(
        self,
        settings: Settings,
        report: IterationCallback,
        start: Array | None = None,
        margin: float = 0.0,
    ) -> Result:
        """Maximise the likelihood, or with a margin its softmax-margin form."""
        start = np.zeros(self.size, DTYPE) if start is None else start
        objective = partial(self._evaluate, partial(likelihood, margin=float(margin)))
        return minimise(objective, start, self._scale, settings, self._workers, report)

    def fit_expected_f1(
        self, settings: Settings, report: IterationCallback, start: Array, labels: SpanLabels
    ) -> Result:
        """Maximise expected F1. The penalties apply to the change from the starting weights."""

        def objective(change: Array, gradient: Array) -> float:
            return self._evaluate(partial(f_shortfall, labels=labels), start + change, gradient)

        def report_change(iteration: Iteration) -> None:
            report(iteration._replace(weights=start + iteration.weights))

        result = minimise(
            objective, np.zeros_like(start), self._scale, settings, self._workers, report_change
        )
        return result._replace(weights=start + result.weights)

    def _evaluate(self, loss: Loss, weights: Array, gradient: Array) -> float:
        links = self._links(weights)
        shared = loss, weights, self._linked, links, Trellis(links.transitions, DTYPE)
        total, by_transition = np.zeros(1), np.zeros(links.transitions.shape)
        sums = total, gradient[: self._states], by_transition, gradient[self._linked :]
        self._workers.add_up(_evaluated, _add, sums, self._shards, *shared)
        gradient[self._states : self._linked] = by_transition[self._support.transitions]
        return float(total[0])

    def edge_weights(self, weights: Array) -> EdgeWeights:
        kept = weights[self._linked :] != 0
        return EdgeWeights(
            self._pair_names, self._pair_codes[kept], weights[self._linked :][kept].astype(float)
        )

    fit_for_f = fit_expected_f1  # SHIM
    pair_weights = edge_weights  # SHIM

    def model(self, weights: Array) -> CRFModel:
        """Zero weights are left out, and so are attributes that have no others."""
        kept = weights[: self._states] != 0
        sizes = np.diff(bounds_of(kept)[self._support.bounds])
        attributes = Vocabulary(self._attributes.take(sizes > 0))
        values = weights[: self._states][kept].astype(np.float64)
        state = StateWeights(bounds_of(sizes[sizes > 0]), self._support.labels[kept], values)
        return CRFModel(self._labels, attributes, state, self._links(weights))

    def unpruned_model(self, weights: Array) -> CRFModel:
        """Return a model that keeps its zero weights, and so is quick to make at each iteration."""
        values = weights[: self._states].astype(np.float64)
        state = StateWeights(self._support.bounds, self._support.labels, values)
        return CRFModel(self._labels, self._vocabulary, state, self._links(weights))

    @lazy
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._attributes)

    def weights_from(self, model: CRFModel) -> Array:
        """An earlier model's weights, where it has the same attributes and labels."""
        count, numbers = len(self._labels), {label: i for i, label in enumerate(self._labels)}
        labels = np.array([numbers.get(label, ABSENT) for label in model.labels])
        attributes = Vocabulary(self._attributes).find(model.attributes.strings)
        attributes = attributes[owners(model.weights.bounds)]
        known = (attributes != ABSENT) & (labels[model.weights.labels] != ABSENT)
        theirs = (attributes.astype(np.int64) * count + labels[model.weights.labels])[known]
        ours = owners(self._support.bounds) * count + self._support.labels
        _, at, found = np.intersect1d(ours, theirs, return_indices=True)
        weights = np.zeros(self.size, DTYPE)
        weights[at] = model.weights.values[known][found]

        transitions = np.zeros((count + 1, count + 1))  # ABSENT indexes the spare row and column.
        transitions[np.ix_(labels, labels)] = np.nan_to_num(model.links.transitions, neginf=0)
        weights[self._states : self._linked] = transitions[:-1, :-1][self._support.transitions]
        return weights

    def _links(self, weights: Array) -> Links:
        transitions = self._constraints.transitions.copy()
        transitions[self._support.transitions] = weights[self._states : self._linked]
        return self._constraints._replace(transitions=transitions)

    def _natural_sizes(self, largest: Array) -> Array:
        """Smaller for weights with large values, and a little smaller for frequent ones.

        Scaling fully by frequency is slower: frequent attributes are nearly collinear.
        """
        scale: Array = (1 + self._support.counts) ** DTYPE(-0.125)
        scale[: self._states] /= np.repeat(largest, np.diff(self._support.bounds))
        return np.append(scale, np.full(len(self._pair_codes), 0.7, DTYPE))


def _sighted(examples: TrainingShard) -> tuple[Strings, FeatureCounts, Strings, Array]:
    (features, names), target, pairs = examples
    sightings = FeatureCounts.of(features, names.size, target.gold, target.choices)
    if pairs is None:
        return names, sightings, Strings.of([]), np.empty(0, np.int64)
    return (
        names,
        sightings,
        pairs.names,
        seen_pairs(pairs.features, target.gold, target.choices.shape[1]),
    )


def _laid_out(
    examples: TrainingShard, ids: Array, pair_ids: Array, support: Support, codes: Array
) -> _Shard:
    pairs = examples.pairs and EdgeDesignMatrix.of(
        examples.pairs.renumbered(pair_ids), codes, len(support.transitions)
    )
    return _Shard(DesignMatrix(examples.states.renumbered(ids), support), examples.target, pairs)


def _add(shard: _Shard, own: tuple[float, Array, Array, Array], *sums: Array) -> None:
    total, by_state, by_transition, by_pair = sums
    scatter_add(by_state, shard.design.used, own[1])
    total += own[0]
    by_transition += own[2]
    by_pair += own[3]


def _evaluated(
    shard: _Shard, loss: Loss, weights: Array, first_pair: int, links: Links, trellis: Trellis
) -> tuple[float, Array, Array, Array]:
    """The loss, and its gradients by the states' weights, by transition and by the pairs'."""
    design, target, pairs = shard
    scores, by_pair = links.add_ends(design.scores(weights), design.bounds), np.empty(0)
    if pairs is None:
        total, by_transition = loss(target, scores, trellis)
    else:
        total, by_table = positional_likelihood(
            target, scores, pairs.transitions(weights[first_pair:], links.transitions)
        )
        by_transition = by_table.sum(axis=0)
        by_pair = pairs.gradient(by_table, len(weights) - first_pair)
    return total, design.gradient(scores), by_transition, by_pair
