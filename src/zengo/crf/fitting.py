"""Fitting a CRF to Python features, by L-BFGS or by an online algorithm."""

import os
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in, check_label_count, number_choices, placer
from zengo.base.shards import Workers, workers_for
from zengo.crf.crfsuite.model_file import read_model
from zengo.crf.crfsuite.parameters import TrainingConfig
from zengo.crf.model import CRFModel
from zengo.crf.online.learner import OnlineLearner, OnlineSettings
from zengo.crf.training.batch import BatchTrainer, expected_f1_settings
from zengo.crf.training.dataset import Dataset, kept_examples
from zengo.crf.training.log import TrainingLog
from zengo.crf.training.shards import TrainingShard
from zengo.optim.lbfgs import Iteration, Settings
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import SCHEMES, choose_scheme

#: The sequences themselves, or functions that each give a part of them.
Data = Dataset | list[Callable[[], Any]]
_TRAINING_GROUP, _HOLDOUT_GROUP, _NO_HOLDOUT = 0, 1, -1


class Fitted(NamedTuple):
    model: CRFModel
    learner: OnlineLearner | None = None  # An online algorithm's state, from which it can go on.


def fit(
    data: Data,
    recipe: TrainingConfig,
    log: TrainingLog,
    start: CRFModel | None = None,
    n_jobs: int | None = None,
    client: Any = None,
) -> Fitted:
    """Train until the algorithm stops, from the weights of `start` if there is one."""
    log.start()
    if isinstance(recipe.settings, Settings):
        with workers_for(client, n_jobs) as workers:
            return Fitted(_minimise(data, recipe, recipe.settings, log, start, workers))
    if not isinstance(data, Dataset) or client is not None:
        raise InputError(
            "the online algorithms go sequence by sequence; for parts or a cluster use lbfgs"
        )
    learner = OnlineLearner(recipe.settings, start)
    examples = online_examples(data, recipe, learner, n_jobs)
    if examples is None:
        raise InputError("there is nothing to train on: no token has a label")
    learner.learn(examples, recipe.selection, log, once=False)
    return Fitted(learner.model(), learner)


def online_settings(settings: Settings | OnlineSettings) -> OnlineSettings:
    """Return the settings of the online algorithm, for which l2sgd stands in for lbfgs."""
    if isinstance(settings, OnlineSettings):
        return settings
    if settings.c1:
        raise InputError("partial_fit has no L1 penalty; leave c1 as None")
    return OnlineSettings("l2sgd", c2=settings.c2)


def online_examples(
    part: Dataset, recipe: TrainingConfig, learner: OnlineLearner, n_jobs: int | None
) -> TrainingShard | None:
    """Give a learner the part's new labels, and return its examples, or None if it has no label."""
    if recipe.objective != "likelihood":
        raise InputError(f"the objective {recipe.objective!r} needs the lbfgs algorithm")
    own_labels = part.labels()
    if not own_labels:
        return None
    labels = list(dict.fromkeys([*learner.labels, *own_labels]))
    check_label_count(len(labels))
    examples = part.examples(labels, n_jobs)
    if examples.target.partial:
        raise InputError("the online algorithms need complete labels; use lbfgs")
    learner.labels = labels
    return examples


def fit_with_trainer(trainer: Any, training: Dataset, holdout: Dataset | None) -> CRFModel:
    """Train by a user's object that has the interface of python-crfsuite's `Trainer`."""
    for group, part in ((_TRAINING_GROUP, training), (_HOLDOUT_GROUP, holdout)):
        if part is not None:
            for items, labels in zip(part.X, part.y, strict=True):
                trainer.append(items, labels, group)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.crfsuite")
        trainer.train(path, holdout=_NO_HOLDOUT if holdout is None else _HOLDOUT_GROUP)
        return read_model(path)


def _minimise(
    data: Data,
    recipe: TrainingConfig,
    settings: Settings,
    log: TrainingLog,
    start: CRFModel | None,
    workers: Workers,
) -> CRFModel:
    span_labels = _span_labels(data) if recipe.objective == "f1" else None
    trainer = BatchTrainer(*kept_examples(data, workers), recipe.selection, workers)
    log.prepared(trainer.size)

    def report(iteration: Iteration) -> None:
        log.record(iteration, lambda: trainer.unpruned_model(iteration.weights))

    weights = None if start is None else trainer.weights_from(start)
    margin = recipe.margin if recipe.objective == "softmax-margin" else 0
    result = trainer.fit(settings, report, weights, margin)
    if span_labels is not None:
        result = trainer.fit_expected_f1(
            expected_f1_settings(settings), report, result.weights, span_labels
        )
    log.stopped(result.reason)
    return trainer.model(result.weights)


def _span_labels(data: Data) -> SpanLabels:
    """Return the labels as spans, or as single tokens, for an objective that counts them."""
    if not isinstance(data, Dataset):
        raise InputError('objective="f1" needs X and y themselves, not parts')
    labels, choices, rows = number_choices(data.y)
    if choices.sum() > len(choices) or not np.isin(data.weights, (0, 1)).all():
        raise InputError('objective="f1" needs complete labels, and weights of 0 or 1')
    names = [str(label) for label in labels]
    gold = choices.argmax(axis=1)[rows]
    bounds = bounds_in(data.y)
    scheme = choose_scheme("auto", names, gold, bounds, placer(bounds))
    # This model has the labels as they are spelt, and only prefixes show where their spans open.
    return SpanLabels(names, scheme if scheme in SCHEMES else None)
