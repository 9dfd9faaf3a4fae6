"""`CRF`: sklearn-crfsuite's estimator, on zengo's engine."""

import os
from collections.abc import Callable, Iterable
from operator import eq
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from zengo.base import modelfile
from zengo.base.arrays import Array, pieces
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import Label, as_lists, bounds_in, checked_weights, listed, number_labels
from zengo.crf import fitting
from zengo.crf.crfsuite.model_file import (
    from_crfsuite,
    read_model,
    to_crfsuite,
    to_crfsuite_if_exact,
)
from zengo.crf.crfsuite.parameters import DESCRIPTIONS, TrainingConfig, crfsuite_name
from zengo.crf.crfsuite.tagger import ModelFile, SequenceTagger
from zengo.crf.model import CRFModel
from zengo.crf.online.learner import OnlineLearner
from zengo.crf.prediction import answers, chain_of, label_list, probability_dicts, single_scores
from zengo.crf.training.dataset import Dataset, checked_pair
from zengo.crf.training.holdout import Holdout
from zengo.crf.training.log import TrainingLog
from zengo.crf.training.objectives import DEFAULT_MARGIN
from zengo.engine import Chain

T = TypeVar("T")


def _fitted(read: Callable[["CRF", CRFModel], T]) -> Any:
    """An attribute of the model, worked out once, and None before there is one."""

    def get(self: "CRF") -> T | None:
        if (model := self._find_model()) is None:
            return None
        if get not in self._read:
            self._read[get] = read(self, model)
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
        trainer_cls: Callable[..., Any] | None = None,
        *,
        n_jobs: int | None = None,
        warm_start: bool = False,
        objective: str = "likelihood",
        margin: float = DEFAULT_MARGIN,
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
        """Train the model.

        Parameters
        ----------
        X : list of sequences, or list of callables
            Each token's features. With no y, functions that each give a part (X, y).
        y : list of sequences of labels
            A label may also be None, if it is unknown, or a set of allowed labels.
        X_dev, y_dev : lists of sequences, optional
            Held-out data, which is only scored: see `training_log_`.
        sample_weight : array of shape (sequences,), optional
            A sequence of weight 2 counts as two.
        client : distributed.Client, optional
            The Dask cluster whose workers hold the parts.
        """
        if (X_dev is None) != (y_dev is None):
            raise InputError("pass both X_dev and y_dev, or neither")
        if self.model_filename is not None:
            modelfile.check_writable(self.model_filename)
        X = listed("X", X)
        has_loaders = y is None and X and all(map(callable, X))
        data = X if has_loaders else Dataset.of(X, y, sample_weight)
        if self.trainer_cls is None:
            holdout = None if X_dev is None or y_dev is None else Holdout(X_dev, y_dev)
            self._fit(data, TrainingLog(self.verbose, holdout=holdout), client)
        else:
            dev = None if X_dev is None else Dataset.of(X_dev, y_dev)
            self._fit_with(self.trainer_cls, data, dev, client)
        if self.model_filename is not None:
            modelfile.write_bytes(self.model_filename, self._file_bytes())
        return self

    def partial_fit(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> Self:
        """Make one pass over more sequences, from the weights so far.

        They may have new features and labels. The pass is by the online algorithm, or by l2sgd in
        place of lbfgs.
        """
        if self.trainer_cls is not None:
            raise InputError("partial_fit cannot use trainer_cls; leave it as None")
        recipe = self._recipe()
        settings = fitting.online_settings(recipe.settings)
        learner = self._learner
        if learner is None or learner.settings != settings:
            learner = OnlineLearner(settings, self._find_model())
        log = TrainingLog(self.verbose)
        log.start()
        part = Dataset.of(X, y, sample_weight)
        examples = fitting.online_examples(part, recipe, learner, self.n_jobs)
        if examples is not None:
            learner.learn(examples, recipe.selection, log, once=True)
            self._adopt(None, learner)
            self.training_log_ = log
        elif not learner.labels:
            raise InputError("there is nothing to train on: no token has a label")
        return self

    def _fit(self, data: fitting.Data, log: TrainingLog, client: Any) -> None:
        start = self._find_model() if self.warm_start else None
        fitted = fitting.fit(data, self._recipe(), log, start, self.n_jobs, client)
        log.stored(fitted.model)
        self._adopt(fitted.model, fitted.learner)
        self.training_log_ = log

    def _fit_with(
        self, trainer_cls: Callable[..., Any], data: fitting.Data, dev: Dataset | None, client: Any
    ) -> None:
        is_extended = self.warm_start or self.objective != "likelihood" or client is not None
        if is_extended or not isinstance(data, Dataset) or (data.weights != 1).any():
            raise InputError(
                "a trainer_cls takes only what CRFsuite does: no warm_start, objective, "
                "sample_weight, parts or client"
            )
        params = {crfsuite_name(name): value for name, value in self._parameters().items()}
        trainer = trainer_cls(algorithm=self.algorithm, params=params, verbose=self.verbose)
        self._adopt(fitting.fit_with_trainer(trainer, data, dev))
        self.training_log_ = trainer.logparser

    def predict(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> Array:
        """Return the most probable labels of each sequence.

        Parameters
        ----------
        X : list of sequences
            Each token's features.
        fixed : list of sequences, optional
            Shaped like y: a label or a set of labels restricts its token, and None leaves it free.

        Returns
        -------
        array of objects
            As in sklearn-crfsuite, it has a list for each sequence, or is a matrix if they are all
            of one length. In both cases `tolist()` gives a list of lists.
        """
        model = self.require_model()
        if fixed is None:
            labels = answers(model, X, CRFModel.decode, label_list, self.n_jobs)
        else:
            labels = [label_list(model, path.steps) for path in self.chain(X, fixed).best()]
        return np.array(labels, dtype=object)

    def predict_single(self, xseq: Iterable[Any]) -> list[Label]:
        """Return the most probable labels of one sequence."""
        model = self.require_model()
        return label_list(model, model.decode(*single_scores(model, xseq)))

    def predict_marginals(self, X: Iterable[Any]) -> Array:
        """Return a dict of every label's probability for each token, laid out as by `predict`."""
        dicts = answers(self.require_model(), X, CRFModel.marginals, probability_dicts, self.n_jobs)
        return np.array(dicts, dtype=object)

    def predict_marginals_single(self, xseq: Iterable[Any]) -> list[dict[Label, float]]:
        """Return a dict of every label's probability for each token of one sequence."""
        model = self.require_model()
        return probability_dicts(model, model.marginals(*single_scores(model, xseq)))

    def chain(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> Chain:
        """Return the distribution over each sequence's labels, numbered as in `classes_`."""
        model = self.require_model()
        if fixed is None:
            return chain_of(model, as_lists("X", X), None, self.n_jobs)
        return chain_of(model, *checked_pair(X, fixed), self.n_jobs)

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Return the share of tokens whose labels are predicted rightly."""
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
        crf._adopt(CRFModel.from_contents(contents))
        return crf

    num_attributes_ = _fitted(lambda _, model: model.attributes.size)
    state_features_ = _fitted(lambda _, model: model.state_features())
    transition_features_ = _fitted(lambda _, model: model.transition_features())
    tagger_ = _fitted(lambda _, model: SequenceTagger(model))
    size_ = _fitted(lambda crf, _: len(crf._file_bytes()))
    _attribute_names = _fitted(lambda _, model: model.attributes.strings.tolist())
    _temporary_file = _fitted(
        lambda crf, _: ModelFile.temporary(crf._file_bytes(), crf.keep_tempfiles)
    )

    @property
    def classes_(self) -> Any:
        """A new list of the labels, in order of first appearance, or None before `fit`."""
        model = self._find_model()
        return None if model is None else list(model.labels)

    @property
    def attributes_(self) -> Any:
        """A new list of the attributes that have a weight, or None before `fit`."""
        names = self._attribute_names
        return None if names is None else list(names)

    @property
    def modelfile(self) -> ModelFile:
        """The model's file: `model_filename`, or else a temporary one, written when asked for."""
        if self.model_filename is not None:
            return ModelFile(self.model_filename, auto=False)
        return self._temporary_file or ModelFile(None)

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
        # Pickles from earlier releases lack what has been added since.
        super().__setstate__(
            {"_learner": None, "objective": "likelihood", "margin": DEFAULT_MARGIN} | state
        )

    def _parameters(self) -> dict[str, Any]:
        """Return those of CRFsuite's parameters that are not left at their defaults."""
        every = {name: getattr(self, name) for name in DESCRIPTIONS}
        return {name: value for name, value in every.items() if value is not None}

    def _recipe(self) -> TrainingConfig:
        return TrainingConfig.of(self.algorithm, self._parameters(), self.objective, self.margin)

    def _file_bytes(self) -> bytes:
        """Return the contents of `modelfile`.

        They are in CRFsuite's format, unless its name asks for zengo's or only that can hold them.
        """
        if str(self.model_filename).endswith(".zengo"):
            return modelfile.to_bytes(self._contents())
        return to_crfsuite_if_exact(self.require_model()) or modelfile.to_bytes(self._contents())

    def _contents(self) -> Contents:
        local = "model_filename", "n_jobs", "verbose", "trainer_cls"
        kept = {name: value for name, value in self.get_params().items() if name not in local}
        parameters = modelfile.plain_settings(kept)
        return self.require_model().contents("crf", {"parameters": parameters})

    def _adopt(self, model: CRFModel | None, learner: OnlineLearner | None = None) -> None:
        self._model, self._learner = model, learner
        self._read: dict[object, Any] = {}

    def _find_model(self) -> CRFModel | None:
        if self._model is None and self._learner is not None:
            self._model = self._learner.model()
        elif (
            self._model is None
            and self.model_filename is not None
            and os.path.exists(self.model_filename)
        ):
            self._adopt(read_model(self.model_filename))
        return self._model

    def require_model(self) -> CRFModel:
        if (model := self._find_model()) is None:
            missing = f", and {self.model_filename} does not exist" if self.model_filename else ""
            raise NotFittedError(f"this CRF has not been fitted{missing}")
        return model


def fitted_model(crf: CRF) -> CRFModel:
    """Return an estimator's weights, for the rest of zengo, or raise `NotFittedError`."""
    return crf.require_model()
