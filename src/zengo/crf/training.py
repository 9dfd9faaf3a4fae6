"""A training set laid out once, so that it can be fitted with many settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, owners
from zengo.base.errors import InputError
from zengo.base.sequences import Label
from zengo.base.shards import Workers, cut
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.crf.design import DTYPE, Design
from zengo.crf.features import Features
from zengo.crf.losses import Target, f_shortfall, likelihood, partial_likelihood
from zengo.crf.model import Model, StateWeights
from zengo.crf.support import Selection, find_support
from zengo.engine.links import Links
from zengo.engine.trellis import Trellis
from zengo.optim.lbfgs import Iteration, Result, Settings, minimise
from zengo.spans.labels import SpanLabels

OBJECTIVES = "likelihood", "softmax-margin", "f1"
MARGIN = 2.0


class Labelling(NamedTuple):
    """The training labels. Token t may have those that row `gold[t]` of the choices marks."""

    labels: list[Label]
    choices: Array
    gold: Array
    bounds: Array
    weights: Array

    @property
    def partial(self) -> bool:
        return bool((self.choices.sum(axis=1) > 1).any())


Loss = Callable[[Array, Trellis], tuple[float, Array]]
Reporter = Callable[[Iteration], None]
#: The features of sequences first to last - 1, with new attributes added to the vocabulary.
Extractor = Callable[[int, int, Vocabulary], Features]


def f_settings(settings: Settings) -> Settings:
    """For `fit_for_f`, whose passes are dear and whose gains come early."""
    return replace(
        settings, max_iterations=min(settings.max_iterations or 10, 10), period=3, delta=1e-3
    )


class Trainer:
    def __init__(
        self,
        extract: Extractor,
        labelling: Labelling,
        selection: Selection,
        workers: Workers,
        constraints: Links | None = None,
    ) -> None:
        self._labels, choices, gold, bounds, weights = self._labelling = labelling
        count = len(self._labels)
        if not count:
            raise InputError("there is nothing to train on: no token has a label")
        if not labelling.partial:
            choices, gold = np.eye(count, dtype=bool), choices.argmax(axis=1).astype(np.int32)[gold]
        self._workers, self._constraints = workers, constraints or Links.free(count)
        # Each shard has rows and a gradient of its own, so shards are as few as will share well.
        runs = cut(bounds, min(max(len(gold) // 4 + 1, 4096), 40_000, 2**22 // count))
        batches, self._attributes = _extract_all(extract, runs)
        golds = [gold[bounds[first] : bounds[last]] for first, last in runs]
        allowed = self._constraints.transitions > -np.inf
        self._support = find_support(
            batches, golds, choices, self._attributes.size, allowed, selection
        )
        self._scale = self._natural_sizes(batches)
        self.size, self._states = len(self._scale), len(self._support.labels)

        # Batches are let go as they are laid out, which keeps the peak of memory down.
        self._designs = [Design(batches.pop(0), self._support) for _ in runs]
        self._targets = [
            Target(design.bounds, shard_gold, weights[first:last])
            for design, shard_gold, (first, last) in zip(self._designs, golds, runs, strict=True)
        ]

    def fit(
        self, settings: Settings, report: Reporter, start: Array | None = None, margin: float = 0.0
    ) -> Result:
        """Maximise the likelihood, or with a margin its softmax-margin form."""
        labelling = self._labelling
        losses: list[Loss] = [
            partial(partial_likelihood, target, labelling.choices, float(margin))
            if labelling.partial
            else partial(likelihood, target, float(margin))
            for target in self._targets
        ]
        start = np.zeros(self.size, DTYPE) if start is None else start
        return minimise(
            partial(self._evaluate, losses), start, self._scale, settings, self._workers, report
        )

    def fit_for_f(
        self, settings: Settings, report: Reporter, start: Array, labels: SpanLabels
    ) -> Result:
        """Maximise expected F1. The penalties apply to the change from the starting weights."""
        losses: list[Loss] = [partial(f_shortfall, target, labels) for target in self._targets]

        def objective(change: Array, gradient: Array) -> float:
            return self._evaluate(losses, start + change, gradient)

        result = minimise(
            objective, np.zeros_like(start), self._scale, settings, self._workers, report
        )
        return result._replace(weights=start + result.weights)

    def _evaluate(self, losses: list[Loss], weights: Array, gradient: Array) -> float:
        links = self._links(weights)
        trellis = Trellis(links.transitions, DTYPE)

        def evaluate(shard: int) -> tuple[float, Array, Array]:
            design = self._designs[shard]
            scores = links.add_ends(design.scores(weights), design.bounds)
            loss, by_transition = losses[shard](scores, trellis)
            return loss, design.gradient(scores), by_transition[self._support.transitions]

        total, transitions = 0.0, np.zeros(self.size - self._states)
        results = self._workers.stream(evaluate, list(range(len(self._designs))))
        for design, (loss, by_weight, by_transition) in zip(self._designs, results, strict=True):
            design.add_into(gradient, by_weight)
            total, transitions = total + loss, transitions + by_transition
        gradient[self._states :] += transitions
        return total

    def model(self, weights: Array) -> Model:
        """Zero weights are left out, and so are attributes that have no others."""
        kept = weights[: self._states] != 0
        sizes = np.diff(bounds_of(kept)[self._support.bounds])
        attributes = Vocabulary(self._attributes.take(sizes > 0))
        values = weights[: self._states][kept].astype(np.float64)
        state = StateWeights(bounds_of(sizes[sizes > 0]), self._support.labels[kept], values)
        return Model(self._labels, attributes, state, self._links(weights))

    def weights_from(self, model: Model) -> Array:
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
        weights[self._states :] = transitions[:-1, :-1][self._support.transitions]
        return weights

    def _links(self, weights: Array) -> Links:
        transitions = self._constraints.transitions.copy()
        transitions[self._support.transitions] = weights[self._states :]
        return self._constraints._replace(transitions=transitions)

    def _natural_sizes(self, batches: list[Features]) -> Array:
        """Smaller for weights with large values, and a little smaller for frequent ones.

        Scaling fully by frequency is slower: frequent attributes are nearly collinear.
        """
        scale: Array = (1 + self._support.counts) ** DTYPE(-0.125)
        largest = np.ones(self._attributes.size, DTYPE)
        for batch in batches:
            if len(batch.values):
                np.maximum.at(largest, batch.attributes, np.abs(batch.values, dtype=DTYPE))
        scale[: len(self._support.labels)] /= np.repeat(largest, np.diff(self._support.bounds))
        return scale


def _extract_all(extract: Extractor, runs: list[tuple[int, int]]) -> tuple[list[Features], Strings]:
    attributes = Vocabulary()
    batches = [extract(first, last, attributes) for first, last in runs]
    return batches, Strings.packed(*attributes.strings.pack())
