"""A fitted CRF's answers about sequences of Python features."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from zengo.base.arrays import Array, split_list
from zengo.base.errors import InputError
from zengo.base.labels import Label, number_choices
from zengo.base.parallel import Workers
from zengo.base.sequences import bounds_in, checked_sequences
from zengo.crf.feature_matrix import NamedFeatures
from zengo.crf.features.python_features import map_features, read_features
from zengo.crf.model import CRFModel
from zengo.engine import BestPaths, Chain, ForwardBackward

#: What the engine returns for a batch, and what a user gets for one token.
Result = TypeVar("Result")
Answer = TypeVar("Answer")


def score_sequence(model: CRFModel, xseq: Iterable[Any]) -> tuple[Array, Array]:
    """Return one sequence's scores and its bounds, which are what the engine's queries take."""
    features = read_features(checked_sequences("X", [xseq])).indexed(model.attributes.find)
    return model.scores(features), features.bounds


def label_list(model: CRFModel, paths: BestPaths) -> list[Label]:
    """Return each token's label on the best paths."""
    return list(map(model.labels.__getitem__, paths.labels.tolist()))


def probability_dicts(model: CRFModel, posterior: ForwardBackward) -> list[dict[Label, float]]:
    """Return each token's marginal probabilities, as a dict by label."""
    # Filling copies of one dict spares each of them from growing.
    blank = dict.fromkeys(model.labels, 0.0)
    probabilities = iter(posterior.marginals.ravel().data)
    dicts = [blank.copy() for _ in range(len(posterior.marginals))]
    for token in dicts:
        token.update(zip(blank, probabilities))  # noqa: B905  (The keyword would slow each call.)
    return dicts


def answer_sequences(
    model: CRFModel,
    X: Iterable[Any],
    query: Callable[[Array, Array], Result],
    present: Callable[[CRFModel, Result], list[Answer]],
    n_jobs: int | None,
) -> list[list[Answer]]:
    """Return an answer for each token of each sequence.

    `query` is a method of the model's transitions, and threads run it on batches of scores.
    `present` turns its result into Python objects, which only one thread at a time can make.
    """
    sequences = checked_sequences("X", X)
    if len(sequences) == 1:  # Setting up batches would cost more than a short sentence does.
        return [present(model, query(*score_sequence(model, sequences[0])))]

    def query_batch(features: NamedFeatures) -> tuple[Result, Array]:
        scores = model.scores(features.indexed(model.attributes.find))
        return query(scores, features.bounds), features.bounds

    with Workers(n_jobs) as workers:
        results = map_features(query_batch, sequences, workers)
        batches = (split_list(present(model, result), bounds) for result, bounds in results)
        return list(chain.from_iterable(batches))


def chain_of(
    model: CRFModel, X: list[list[Any]], fixed: list[list[Any]] | None, n_jobs: int | None
) -> Chain:
    """Return the distribution over each sequence's labels, within those that `fixed` allows."""

    def score_batch(features: NamedFeatures) -> Array:
        scores = model.scores(features.indexed(model.attributes.find))
        return scores[:, : len(model.labels)]

    with Workers(n_jobs) as workers:
        scores = np.concatenate(list(map_features(score_batch, X, workers)))
    if fixed is not None:
        scores[~_allowed_labels(fixed, model.labels)] = -np.inf
    return model.transitions.chain(scores, bounds_in(X), n_jobs)


def _allowed_labels(fixed: list[list[Any]], labels: list[Label]) -> Array:
    """Return which labels each token may have, shaped (tokens, labels)."""
    # A leading sequence with every label makes the numbering the model's.
    all_labels, label_sets, set_ids = number_choices([labels, *fixed])
    if len(all_labels) > len(labels):
        raise InputError(f"the model has no label {all_labels[len(labels)]!r}")
    return np.asarray(label_sets[set_ids[len(labels) :]])
