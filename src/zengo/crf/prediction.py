"""A fitted CRF's answers about sequences of Python features."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from zengo.base.arrays import Array, pieces
from zengo.base.errors import InputError
from zengo.base.sequences import Label, as_lists, bounds_in, number_choices
from zengo.base.shards import Workers
from zengo.crf.features.python_features import NamedFeatures, map_items, read_features
from zengo.crf.model import CRFModel
from zengo.engine import Chain

T = TypeVar("T")


def single_scores(model: CRFModel, xseq: Iterable[Any]) -> tuple[Array, Array]:
    """Return one sequence's scores and bounds."""
    features = read_features(as_lists("X", [xseq])).numbered(model.attributes.find)
    return model.scores(features), features.bounds


def label_list(model: CRFModel, steps: Array) -> list[Label]:
    """Return the labels that have these numbers."""
    return list(map(model.labels.__getitem__, steps.tolist()))


def probability_dicts(model: CRFModel, marginals: Array) -> list[dict[Label, float]]:
    """Return each token's marginals as a dict by label."""
    # Filling copies of one dict spares each from growing.
    blank = dict.fromkeys(model.labels, 0.0)
    values = iter(marginals.ravel().data)
    dicts = [blank.copy() for _ in range(len(marginals))]
    for each in dicts:
        each.update(zip(blank, values))  # noqa: B905  (The keyword would slow each call.)
    return dicts


def answers(
    model: CRFModel,
    X: Iterable[Any],
    query: Callable[[CRFModel, Array, Array], Array],
    present: Callable[[CRFModel, Array], list[T]],
    n_jobs: int | None,
) -> list[list[T]]:
    """Return, for each sequence, what `present` makes of the result of a query on its scores."""
    sequences = as_lists("X", X)
    if len(sequences) == 1:  # The set-up for batches would cost more than a short sentence does.
        return [present(model, query(model, *single_scores(model, sequences[0])))]

    def answer(items: NamedFeatures) -> tuple[Array, Array]:
        scores = model.scores(items.numbered(model.attributes.find))
        return query(model, scores, items.bounds), items.bounds

    with Workers(n_jobs) as workers:
        batches = map_items(answer, sequences, 0, workers)
        return list(chain.from_iterable(pieces(present(model, x), bounds) for x, bounds in batches))


def chain_of(
    model: CRFModel, X: list[list[Any]], fixed: list[list[Any]] | None, n_jobs: int | None
) -> Chain:
    """Return the distribution over each sequence's labels, within those that `fixed` allows."""
    with Workers(n_jobs) as workers:
        parts = map_items(
            lambda items: model.scores(items.numbered(model.attributes.find)), X, 0, workers
        )
        scores = np.concatenate([part[:, : len(model.labels)] for part in parts])
    if fixed is not None:
        scores[~_allowed(fixed, model.labels)] = -np.inf
    return Chain(scores, model.links.transitions, np.diff(bounds_in(X)), n_jobs=n_jobs)


def _allowed(fixed: list[list[Any]], labels: list[Label]) -> Array:
    """Return which labels each token may have, shaped (tokens, labels)."""
    # A leading sequence with every label makes the numbering the model's.
    found, choices, rows = number_choices([labels, *fixed])
    if len(found) > len(labels):
        raise InputError(f"the model has no label {found[len(labels)]!r}")
    return np.asarray(choices[rows[len(labels) :]])
