"""Fit a CRF to Python features, by L-BFGS, by an online algorithm or by a user's trainer."""

import os
import tempfile
from typing import Any, NamedTuple

import numpy as np

from zengo.base.errors import InputError
from zengo.base.labels import check_label_count, number_choices
from zengo.base.parallel import Workers, workers_for
from zengo.base.sequences import bounds_in, token_places
from zengo.crf.crfsuite.model_format import read_model
from zengo.crf.crfsuite.parameters import TrainingConfig
from zengo.crf.model import CRFModel
from zengo.crf.online.learner import OnlineLearner
from zengo.crf.online.settings import OnlineSettings
from zengo.crf.training.batch import BatchTrainer, expected_f1_settings
from zengo.crf.training.dataset import Dataset, PartLoader, keep_shards
from zengo.crf.training.log import LogRecorder
from zengo.crf.training.shards import NOTHING_TO_TRAIN_ON, TrainingShard
from zengo.optim.lbfgs import Iteration, LbfgsSettings
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import SCHEMES
from zengo.spans.scheme_detection import choose_scheme

# A python-crfsuite trainer keeps its sequences in numbered groups, of which it may hold one out.
_TRAINING_GROUP = 0
_HOLDOUT_GROUP = 1
NO_HOLDOUT = -1


class TrainingOutcome(NamedTuple):
    """A fitted model, and the state from which an online algorithm can go on."""

    model: CRFModel
    learner: OnlineLearner | None = None


def fit(
    data: Dataset | list[PartLoader],
    config: TrainingConfig,
    recorder: LogRecorder,
    start: CRFModel | None = None,
    n_jobs: int | None = None,
    client: Any = None,
) -> TrainingOutcome:
    """Train until the algorithm stops, from the weights of `start` if there is one."""
    recorder.record_start()
    if isinstance(config.settings, LbfgsSettings):
        with workers_for(client, n_jobs) as workers:
            return TrainingOutcome(
                _fit_by_lbfgs(data, config, config.settings, recorder, start, workers)
            )

    if not isinstance(data, Dataset) or client is not None:
        raise InputError(
            "the online algorithms go sequence by sequence; for parts or a cluster use lbfgs"
        )
    learner = OnlineLearner(config.settings, start)
    shard = _online_shard(data, config, learner, n_jobs)
    if shard is None:
        raise InputError(NOTHING_TO_TRAIN_ON)
    learner.fit(shard, config.selection, recorder)
    return TrainingOutcome(learner.model(), learner)


def online_settings(config: TrainingConfig) -> OnlineSettings:
    """Return the settings with which `partial_fit` trains, where l2sgd stands in for lbfgs."""
    settings = config.settings
    if isinstance(settings, OnlineSettings):
        return settings
    if settings.c1:
        raise InputError("partial_fit has no L1 penalty; leave c1 as None")
    return OnlineSettings("l2sgd", c2=settings.c2)


def partial_fit(
    data: Dataset,
    config: TrainingConfig,
    recorder: LogRecorder,
    learner: OnlineLearner,
    n_jobs: int | None,
) -> bool:
    """Let a learner make one pass over more data, and return whether that had any labels."""
    recorder.record_start()
    shard = _online_shard(data, config, learner, n_jobs)
    if shard is None:
        if not learner.labels:
            raise InputError(NOTHING_TO_TRAIN_ON)
        return False
    learner.partial_fit(shard, config.selection, recorder)
    return True


def fit_with_trainer(trainer: Any, training: Dataset, holdout: Dataset | None) -> CRFModel:
    """Train by a user's object that has the interface of python-crfsuite's `Trainer`."""
    for group, data in ((_TRAINING_GROUP, training), (_HOLDOUT_GROUP, holdout)):
        if data is not None:
            for features, labels in zip(data.X, data.y, strict=True):
                trainer.append(features, labels, group)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.crfsuite")
        trainer.train(path, holdout=NO_HOLDOUT if holdout is None else _HOLDOUT_GROUP)
        return read_model(path)


def _fit_by_lbfgs(
    data: Dataset | list[PartLoader],
    config: TrainingConfig,
    settings: LbfgsSettings,
    recorder: LogRecorder,
    start: CRFModel | None,
    workers: Workers,
) -> CRFModel:
    """Maximise the likelihood or its softmax-margin form. Training for F1 goes on from there."""
    span_labels = _span_labels(data) if config.objective == "f1" else None
    shards, labels = keep_shards(data, workers)
    trainer = BatchTrainer(shards, labels, config.selection, workers)
    recorder.record_features(trainer.n_weights)

    def report(iteration: Iteration) -> None:
        recorder.record_iteration(iteration, lambda: trainer.unpruned_model(iteration.weights))

    weights = None if start is None else trainer.weights_from(start)
    margin = config.margin if config.objective == "softmax-margin" else 0
    result = trainer.fit(settings, report, weights, margin)
    if span_labels is not None:
        f1_settings = expected_f1_settings(settings)
        result = trainer.fit_expected_f1(f1_settings, report, result.weights, span_labels)
    recorder.record_stop(result.reason)
    return trainer.model(result.weights)


def _span_labels(data: Dataset | list[PartLoader]) -> SpanLabels:
    """Return the labels as spans, or as single tokens, for an objective that counts them."""
    if not isinstance(data, Dataset):
        raise InputError('objective="f1" needs X and y themselves, not parts')
    labels, label_sets, set_ids = number_choices(data.y)
    has_partial_labels = label_sets.sum() > len(label_sets)
    if has_partial_labels or not np.isin(data.weights, (0, 1)).all():
        raise InputError('objective="f1" needs complete labels, and weights of 0 or 1')
    names = [str(label) for label in labels]
    gold = label_sets.argmax(axis=1)[set_ids]
    bounds = bounds_in(data.y)
    scheme = choose_scheme("auto", names, gold, bounds, token_places(bounds))
    # This model has the labels as they are spelt, and only prefixes show where their spans open.
    return SpanLabels(names, scheme if scheme in SCHEMES else None)


def _online_shard(
    data: Dataset, config: TrainingConfig, learner: OnlineLearner, n_jobs: int | None
) -> TrainingShard | None:
    """Return the data as one shard, or None if it has no labels. The learner gets the new ones."""
    if config.objective != "likelihood":
        raise InputError(f"the objective {config.objective!r} needs the lbfgs algorithm")
    data_labels = data.labels()
    if not data_labels:
        return None
    labels = list(dict.fromkeys([*learner.labels, *data_labels]))
    check_label_count(len(labels))
    shard = data.to_shard(labels, n_jobs)
    if shard.gold.is_partial:
        raise InputError("the online algorithms need complete labels; use lbfgs")
    learner.labels = labels
    return shard
