"""`CRF`: sklearn-crfsuite's estimator, on zengo's engine."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from itertools import chain
from operator import eq
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from zengo.base import modelfile
from zengo.base.arrays import Array, pieces
from zengo.base.errors import InputError, checked_choice
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import (
    Label,
    as_lists,
    bounds_in,
    checked_bounds,
    checked_weights,
    number_choices,
    number_labels,
    placer,
)
from zengo.base.shards import Workers
from zengo.base.strings import Vocabulary
from zengo.crf.features import Features, join
from zengo.crf.inspection import SequenceTagger, TrainingLog
from zengo.crf.items import Items, map_items, read_items
from zengo.crf.model import Model
from zengo.crf.support import Selection
from zengo.crf.training import MARGIN, OBJECTIVES, Labelling, Trainer, f_settings
from zengo.engine.chain import Chain
from zengo.optim.lbfgs import Settings
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import choose_scheme

T = TypeVar("T")

_LINE_SEARCHES = (None, "MoreThuente", "Backtracking", "StrongBacktracking")
_ONLINE_PARAMETERS = (
    *("calibration_eta", "calibration_rate", "calibration_samples", "calibration_candidates"),
    *("calibration_max_trials", "pa_type", "c", "error_sensitive", "averaging", "variance"),
    "gamma",
)


def _fitted(read: Callable[[Model], T]) -> Any:
    """An attribute of the model, worked out once, and None before there is one."""

    def get(self: "CRF") -> T | None:
        if (model := self._find_model()) is None:
            return None
        if get not in self._read:
            self._read[get] = read(model)
        return self._read[get]  # type: ignore[no-any-return]

    return property(get)


class CRF(BaseEstimator):  # type: ignore[misc]
    """A linear-chain CRF that minimises Σ weight · -log P(y | x) + c1·|w|₁ + c2·|w|₂².

    X is a list of sequences, each a list with a feature dict or list for every token. Parameters
    are sklearn_crfsuite.CRF's, None being the default, and these: `n_jobs` (threads; every core by
    default), `warm_start` (start `fit` from the current weights) and `objective`: "likelihood",
    "softmax-margin" (each wrong label gains `margin` in training) or "f1" (go on from the
    likelihood model to maximise expected F1).
    """

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: FilePath | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: None = None,
        *,
        n_jobs: int | None = None,
        warm_start: bool = False,
        objective: str = "likelihood",
        margin: float = MARGIN,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})
        self.training_log_: TrainingLog | None = None
        self._adopt(None)

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any],
        X_dev: Iterable[Any] | None = None,
        y_dev: Iterable[Any] | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """Train. A label may be None (unknown) or a set of allowed labels. Dev data is only
        reported on. A sequence of weight 2 counts as two."""
        settings, selection = self._settings()
        if (X_dev is None) != (y_dev is None):
            raise InputError("pass both X_dev and y_dev, or neither")
        if self.model_filename is not None:
            modelfile.check_writable(self.model_filename)
        X, y = _checked(X, y)
        dev = None if X_dev is None or y_dev is None else _checked(X_dev, y_dev)
        weights = checked_weights(sample_weight, len(X))
        for s in np.flatnonzero(weights == 0):
            X[s] = y[s] = []
        labelling = Labelling(*number_choices(y), bounds_in(y), weights)
        items = _items_of_f(labelling) if self.objective == "f1" else None
        previous = self._find_model() if self.warm_start else None

        with Workers(self.n_jobs) as workers:

            def extract(first: int, last: int, attributes: Vocabulary) -> Features:
                batches = map_items(lambda items: items, X[first:last], first, workers)
                return join([items.numbered(attributes.add) for items in batches])

            trainer = Trainer(extract, labelling, selection, workers)
            log = TrainingLog(trainer.size, self.verbose)
            start = None if previous is None else trainer.weights_from(previous)
            margin = self.margin if self.objective == "softmax-margin" else 0
            result = trainer.fit(settings, log.record, start, margin)
            if items is not None:
                result = trainer.fit_for_f(f_settings(settings), log.record, result.weights, items)
        self._adopt(trainer.model(result.weights))
        self.training_log_, log.stop_reason = log, result.reason
        log.say(result.reason)
        if self.model_filename is not None:
            self.save(self.model_filename)
        if dev is not None:
            log.dev_accuracy = self.score(*dev)
            log.say(f"dev accuracy {log.dev_accuracy:.4f}")
        return self

    def predict(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> list[list[Label]]:
        """The most probable labels of each sequence. `fixed` is shaped like y: a label or a set of
        labels restricts its token, and None leaves it free."""
        if fixed is None:
            return self._predict(X, Model.decode, self._names)
        X, fixed = _checked(X, fixed)
        return [self._names(path.steps) for path in self.chain(X, fixed).best()]

    def chain(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> Chain:
        """The distribution over each sequence's labels, which are numbered as in `classes_`."""
        model, X = self.require_model(), as_lists("X", X)
        with Workers(self.n_jobs) as workers:
            parts = map_items(
                lambda items: model.scores(items.numbered(model.attributes.find)), X, 0, workers
            )
            scores = np.concatenate([part[:, : len(model.labels)] for part in parts])
        if fixed is not None:
            scores[~_allowed(_checked(X, fixed)[1], model.labels)] = -np.inf
        return Chain(scores, model.links.transitions, np.diff(bounds_in(X)), n_jobs=self.n_jobs)

    def predict_single(self, xseq: Iterable[Any]) -> list[Label]:
        model = self.require_model()
        return self._names(model.decode(*_single_scores(model, xseq)))

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Label, float]]]:
        """For each token of each sequence, the probability of every label."""
        return self._predict(X, Model.marginals, self._dicts)

    def predict_marginals_single(self, xseq: Iterable[Any]) -> list[dict[Label, float]]:
        model = self.require_model()
        return self._dicts(model.marginals(*_single_scores(model, xseq)))

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Token accuracy."""
        X, y = _checked(X, y)
        weights = checked_weights(sample_weight, len(X))
        labels, gold = number_labels(y)
        y = pieces([labels[i] for i in gold.tolist()], bounds_in(y))
        right = [sum(map(eq, *pair)) for pair in zip(self.predict(X), y, strict=True)]
        return float(weights @ right / (weights @ [len(each) for each in y] or 1))

    def save(self, path: FilePath) -> None:
        """Write one file that `zengo.load` reopens."""
        modelfile.write(path, self._contents())

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        crf = cls(**contents.config["parameters"])
        modelfile.require(crf.model_filename is None, "parameters")
        crf._adopt(Model.from_contents(contents))
        return crf

    classes_ = _fitted(lambda model: list(model.labels))
    attributes_ = _fitted(lambda model: model.attributes.strings.tolist())
    num_attributes_ = _fitted(lambda model: model.attributes.size)
    state_features_ = _fitted(Model.state_features)
    transition_features_ = _fitted(Model.transition_features)
    tagger_ = _fitted(lambda model: SequenceTagger(model, lambda x: _single_scores(model, x)[0]))

    @property
    def size_(self) -> int | None:
        return None if self._find_model() is None else len(modelfile.to_bytes(self._contents()))

    def __sklearn_is_fitted__(self) -> bool:
        return self._find_model() is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.dict = False, True
        tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_read": {}}

    def _settings(self) -> tuple[Settings, Selection]:
        if self.algorithm not in (None, "lbfgs"):
            raise InputError(f"algorithm must be 'lbfgs', not {self.algorithm!r}")
        for name in (*_ONLINE_PARAMETERS, "trainer_cls"):
            if getattr(self, name) is not None:
                raise InputError(f"{name} does not apply to zengo's lbfgs; leave it as None")
        checked_choice("objective", self.objective, *OBJECTIVES)
        if not 0 <= self.margin < math.inf:
            raise InputError(f"margin must be a finite number, at least 0, not {self.margin!r}")
        if self.linesearch not in _LINE_SEARCHES:
            raise InputError(f"linesearch must be one of {_LINE_SEARCHES}, not {self.linesearch!r}")
        given = {field.name: getattr(self, field.name) for field in fields(Settings)}
        min_freq = float(self.min_freq or 0)
        if math.isnan(min_freq):
            raise InputError("min_freq must be a number, not nan")
        all_states_from = min_freq if self.all_possible_states else math.inf
        return (
            Settings(**{name: value for name, value in given.items() if value is not None}),
            Selection(min_freq, all_states_from, bool(self.all_possible_transitions)),
        )

    def _contents(self) -> Contents:
        local = "model_filename", "n_jobs", "verbose"
        kept = {name: value for name, value in self.get_params().items() if name not in local}
        parameters = modelfile.plain_settings(kept)
        return self.require_model().contents("crf", {"parameters": parameters})

    def _adopt(self, model: Model | None) -> None:
        self._model = model
        self._read: dict[object, Any] = {}

    def _find_model(self) -> Model | None:
        path = self.model_filename
        if self._model is None and path is not None and os.path.exists(path):
            contents = modelfile.read(path)
            if contents.kind != "crf":
                raise InputError(f"{path} holds a {contents.kind}; open it with zengo.load")
            with modelfile.checking(path):
                self._adopt(Model.from_contents(contents))
        return self._model

    def require_model(self) -> Model:
        if (model := self._find_model()) is None:
            missing = f", and {self.model_filename} does not exist" if self.model_filename else ""
            raise NotFittedError(f"this CRF has not been fitted{missing}")
        return model

    def _predict(
        self,
        X: Iterable[Any],
        query: Callable[[Model, Array, Array], Array],
        present: Callable[[Array], list[T]],
    ) -> list[list[T]]:
        model, X = self.require_model(), as_lists("X", X)
        if len(X) == 1:  # The set-up for batches would cost more than a short sentence does.
            return [present(query(model, *_single_scores(model, X[0])))]

        def answer(items: Items) -> tuple[Array, Array]:
            scores = model.scores(items.numbered(model.attributes.find))
            return query(model, scores, items.bounds), items.bounds

        with Workers(self.n_jobs) as workers:
            answers = map_items(answer, X, 0, workers)
            return list(chain.from_iterable(pieces(present(a), bounds) for a, bounds in answers))

    def _names(self, steps: Array) -> list[Label]:
        return list(map(self.require_model().labels.__getitem__, steps.tolist()))

    def _dicts(self, marginals: Array) -> list[dict[Label, float]]:
        # Filling copies of one dict spares each from growing.
        blank = dict.fromkeys(self.require_model().labels, 0.0)
        values = iter(marginals.ravel().data)
        dicts = [blank.copy() for _ in range(len(marginals))]
        for each in dicts:
            each.update(zip(blank, values))  # noqa: B905  (The keyword would slow each call.)
        return dicts


def _single_scores(model: Model, xseq: Iterable[Any]) -> tuple[Array, Array]:
    features = read_items(as_lists("X", [xseq])).numbered(model.attributes.find)
    return model.scores(features), features.bounds


def _items_of_f(labelling: Labelling) -> SpanLabels:
    if labelling.partial or not np.isin(labelling.weights, (0, 1)).all():
        raise InputError('objective="f1" needs complete labels, and weights of 0 or 1')
    names = [str(label) for label in labelling.labels]
    gold = labelling.choices.argmax(axis=1)[labelling.gold]
    scheme = choose_scheme("auto", names, gold, labelling.bounds, placer(labelling.bounds))
    return SpanLabels(names, scheme)


def _allowed(fixed: list[list[Any]], labels: list[Label]) -> Array:
    """(tokens, labels): what the fixed labels leave possible."""
    # A leading sequence with every label makes the numbering the model's.
    found, choices, ids = number_choices([labels, *fixed])
    for unknown in found[len(labels) :]:
        raise InputError(f"the model has no label {unknown!r}")
    return np.asarray(choices[ids[len(labels) :]])


def _checked(X: Iterable[Any], y: Iterable[Any]) -> tuple[list[list[Any]], list[list[Any]]]:
    X, y = as_lists("X", X), as_lists("y", y)
    checked_bounds(X, y)
    return X, y
