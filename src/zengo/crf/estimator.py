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
    check_label_count,
    checked_weights,
    number_choices,
    number_labels,
    placer,
)
from zengo.base.shards import Workers, workers_for
from zengo.crf.crfsuite_model import from_crfsuite, read_model, to_crfsuite
from zengo.crf.examples import Part, checked_pair, kept_examples
from zengo.crf.inspection import SequenceTagger, TrainingLog, single_scores
from zengo.crf.items import Items, map_items
from zengo.crf.model import Model
from zengo.crf.online_training import ALGORITHMS, Learner, OnlineSettings, algorithm_named
from zengo.crf.support import Selection
from zengo.crf.training import MARGIN, OBJECTIVES, Trainer, f_settings
from zengo.engine.chain import Chain
from zengo.optim.lbfgs import Settings
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import SCHEMES, choose_scheme

T = TypeVar("T")

_LINE_SEARCHES = (None, "MoreThuente", "Backtracking", "StrongBacktracking")
_LBFGS = (*(field.name for field in fields(Settings)), "linesearch")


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
        y: Iterable[Any] | None = None,
        X_dev: Iterable[Any] | None = None,
        y_dev: Iterable[Any] | None = None,
        sample_weight: Any = None,
        *,
        client: Any = None,
    ) -> Self:
        """Train. A label may be None (unknown) or a set of allowed labels. Dev data is only
        reported on. A sequence of weight 2 counts as two.

        With no y, X is functions that each give a part (X, y); a Dask `client` calls them on its
        workers.
        """
        settings, selection = self._settings()
        if (X_dev is None) != (y_dev is None):
            raise InputError("pass both X_dev and y_dev, or neither")
        if self.model_filename is not None:
            modelfile.check_writable(self.model_filename)
        loaders = y is None and (X := list(X)) and all(map(callable, X))
        given = list(X) if loaders else Part.of(X, y, sample_weight)
        dev = None if X_dev is None or y_dev is None else checked_pair(X_dev, y_dev)
        previous = self._find_model() if self.warm_start else None
        log = self.__dict__.pop("_next_log", None) or TrainingLog(self.verbose)
        if isinstance(settings, Settings):
            self._minimise(given, settings, selection, previous, log, client)
        elif isinstance(given, Part) and client is None:
            self._learn(Learner(settings, previous), given, selection, log, once=False)
        else:
            raise InputError(
                "the online algorithms go sequence by sequence; for parts or a cluster use lbfgs"
            )
        if self.model_filename is not None:
            self.save(self.model_filename)
        if dev is not None:
            log.dev_accuracy = self.score(*dev)
            log.say(f"dev accuracy {log.dev_accuracy:.4f}")
        return self

    def logged_to(self, log: TrainingLog) -> Self:
        """Have the next `fit` record itself in this log, which may be watched as it goes."""
        self._next_log = log
        return self

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> Self:
        """One pass over more sequences, which may have new features and labels, from the weights
        so far. It uses the online algorithm, or l2sgd in place of lbfgs."""
        settings, selection = self._settings()
        if isinstance(settings, Settings):
            if settings.c1:
                raise InputError("partial_fit has no L1 penalty; leave c1 as None")
            settings = OnlineSettings("l2sgd", c2=settings.c2)
        learner = self._learner
        if learner is None or learner.settings != settings:
            learner = Learner(settings, self._find_model())
        self._learn(
            learner, Part.of(X, y, sample_weight), selection, TrainingLog(self.verbose), once=True
        )
        return self

    def _minimise(
        self,
        given: Any,
        settings: Settings,
        selection: Selection,
        previous: Model | None,
        log: TrainingLog,
        client: Any,
    ) -> None:
        items = _items_of_f(given) if self.objective == "f1" else None
        with workers_for(client, self.n_jobs) as workers:
            trainer = Trainer(*kept_examples(given, workers), selection, workers)
            log.begin(trainer.size)
            start = None if previous is None else trainer.weights_from(previous)
            margin = self.margin if self.objective == "softmax-margin" else 0
            result = trainer.fit(settings, log.record, start, margin)
            if items is not None:
                result = trainer.fit_for_f(f_settings(settings), log.record, result.weights, items)
        self._adopt(trainer.model(result.weights))
        self.training_log_ = log.ended(result.reason)

    def _learn(
        self, learner: Learner, part: Part, selection: Selection, log: TrainingLog, once: bool
    ) -> None:
        if self.objective != "likelihood":
            raise InputError(f"the objective {self.objective!r} needs the lbfgs algorithm")
        if not (own := part.labels()):
            if once and learner.labels:
                return
            raise InputError("there is nothing to train on: no token has a label")
        check_label_count(len(labels := list(dict.fromkeys([*learner.labels, *own]))))
        examples = part.examples(labels, self.n_jobs)
        if examples.target.partial:
            raise InputError("the online algorithms need complete labels; use lbfgs")
        learner.labels = labels
        reason = learner.learn(examples, selection, log, once)
        self._adopt(None, learner)
        self.training_log_ = log.ended(reason)

    def predict(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> list[list[Label]]:
        """The most probable labels of each sequence. `fixed` is shaped like y: a label or a set of
        labels restricts its token, and None leaves it free."""
        if fixed is None:
            return self._predict(X, Model.decode, self._names)
        X, fixed = checked_pair(X, fixed)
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
            scores[~_allowed(checked_pair(X, fixed)[1], model.labels)] = -np.inf
        return Chain(scores, model.links.transitions, np.diff(bounds_in(X)), n_jobs=self.n_jobs)

    def predict_single(self, xseq: Iterable[Any]) -> list[Label]:
        model = self.require_model()
        return self._names(model.decode(*single_scores(model, xseq)))

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Label, float]]]:
        """For each token of each sequence, the probability of every label."""
        return self._predict(X, Model.marginals, self._dicts)

    def predict_marginals_single(self, xseq: Iterable[Any]) -> list[dict[Label, float]]:
        model = self.require_model()
        return self._dicts(model.marginals(*single_scores(model, xseq)))

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Token accuracy."""
        X, y = checked_pair(X, y)
        weights = checked_weights(sample_weight, len(X))
        labels, gold = number_labels(y)
        y = pieces([labels[i] for i in gold.tolist()], bounds_in(y))
        right = [sum(map(eq, *pair)) for pair in zip(self.predict(X), y, strict=True)]
        return float(weights @ right / (weights @ [len(each) for each in y] or 1))

    def save(self, path: FilePath, format: str = "zengo") -> None:
        """Write one file that `zengo.load` reopens; in the format "crfsuite", CRFsuite does too."""
        if checked_choice("format", format, "zengo", "crfsuite") == "zengo":
            modelfile.write(path, self._contents())
        else:
            modelfile.write_bytes(path, to_crfsuite(self.require_model()))

    @classmethod
    def from_crfsuite(cls, data: bytes, source: object) -> Self:
        crf = cls()
        crf._adopt(from_crfsuite(data, source))
        return crf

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
    tagger_ = _fitted(SequenceTagger)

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

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_learner": None} | state)

    def _settings(self) -> tuple[Settings | OnlineSettings, Selection]:
        algorithm = algorithm_named(self.algorithm)
        applies = ALGORITHMS.get(algorithm, _LBFGS)
        every = {*_LBFGS, *chain.from_iterable(ALGORITHMS.values()), "trainer_cls"}
        given = {
            name: getattr(self, name) for name in sorted(every) if getattr(self, name) is not None
        }
        for name in (name for name in given if name not in applies):
            raise InputError(f"{name} does not apply to zengo's {algorithm}; leave it as None")
        given.pop("linesearch", None)
        checked_choice("objective", self.objective, *OBJECTIVES)
        if not 0 <= self.margin < math.inf:
            raise InputError(f"margin must be a finite number, at least 0, not {self.margin!r}")
        if self.linesearch not in _LINE_SEARCHES:
            raise InputError(f"linesearch must be one of {_LINE_SEARCHES}, not {self.linesearch!r}")
        min_freq = float(self.min_freq or 0)
        if math.isnan(min_freq):
            raise InputError("min_freq must be a number, not nan")
        all_states_from = min_freq if self.all_possible_states else math.inf
        return (
            Settings(**given) if algorithm == "lbfgs" else OnlineSettings(algorithm, **given),
            Selection(min_freq, all_states_from, bool(self.all_possible_transitions)),
        )

    def _contents(self) -> Contents:
        local = "model_filename", "n_jobs", "verbose"
        kept = {name: value for name, value in self.get_params().items() if name not in local}
        parameters = modelfile.plain_settings(kept)
        return self.require_model().contents("crf", {"parameters": parameters})

    def _adopt(self, model: Model | None, learner: Learner | None = None) -> None:
        self._model, self._learner = model, learner
        self._read: dict[object, Any] = {}

    def _find_model(self) -> Model | None:
        if self._model is None and self._learner is not None:
            self._model = self._learner.model()
        elif (
            self._model is None
            and self.model_filename is not None
            and os.path.exists(self.model_filename)
        ):
            self._adopt(read_model(self.model_filename))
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
            return [present(query(model, *single_scores(model, X[0])))]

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


def _items_of_f(part: Any) -> SpanLabels:
    if not isinstance(part, Part):
        raise InputError('objective="f1" needs X and y themselves, not parts')
    (labels, choices, gold), bounds = number_choices(part.y), bounds_in(part.y)
    if choices.sum() > len(choices) or not np.isin(part.weights, (0, 1)).all():
        raise InputError('objective="f1" needs complete labels, and weights of 0 or 1')
    names, gold = [str(label) for label in labels], choices.argmax(axis=1)[gold]
    scheme = choose_scheme("auto", names, gold, bounds, placer(bounds))
    # This model has the labels as they are spelt, and only prefixes show where their spans open.
    return SpanLabels(names, scheme if scheme in SCHEMES else None)


def _allowed(fixed: list[list[Any]], labels: list[Label]) -> Array:
    """(tokens, labels): what the fixed labels leave possible."""
    # A leading sequence with every label makes the numbering the model's.
    found, choices, ids = number_choices([labels, *fixed])
    for unknown in found[len(labels) :]:
        raise InputError(f"the model has no label {unknown!r}")
    return np.asarray(choices[ids[len(labels) :]])
