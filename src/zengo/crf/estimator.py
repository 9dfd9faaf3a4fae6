"""`CRF`: sklearn-crfsuite's estimator, on zengo's engine."""

import os
from collections.abc import Callable, Iterable
from operator import eq
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from zengo.base import modelfile
from zengo.base.arrays import split_list
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.labels import Label, number_labels
from zengo.base.modelfile import Contents
from zengo.base.sequences import bounds_in, checked_list, checked_sequences, checked_weights
from zengo.base.writing import FilePath
from zengo.crf import fitting
from zengo.crf.crfsuite.model_file import ModelFile, temporary_model_file
from zengo.crf.crfsuite.model_format import (
    from_crfsuite,
    read_model,
    to_crfsuite,
    to_crfsuite_if_exact,
)
from zengo.crf.crfsuite.parameters import DESCRIPTIONS, TrainingConfig, crfsuite_name
from zengo.crf.crfsuite.tagger import SequenceTagger, tagger_of
from zengo.crf.model import CRFModel
from zengo.crf.online.learner import OnlineLearner
from zengo.crf.prediction import (
    answer_sequences,
    chain_of,
    label_list,
    probability_dicts,
    score_sequence,
)
from zengo.crf.training.dataset import Dataset, PartLoader, checked_pair
from zengo.crf.training.holdout import Holdout
from zengo.crf.training.log import LogRecorder, TrainingLog
from zengo.crf.training.objectives import DEFAULT_MARGIN
from zengo.engine import Chain

T = TypeVar("T")

#: These belong to the machine or the process that trained a model, so its file leaves them out.
_UNSAVED_PARAMETERS = "model_filename", "n_jobs", "verbose", "trainer_cls"


class CRF(BaseEstimator):  # type: ignore[misc]
    """A linear-chain conditional random field, with the interface of `sklearn_crfsuite.CRF`.

    Training minimises::

        Σ weight · -log P(y | x)  +  c1 · |w|₁  +  c2 · |w|₂²

    The input `X` is a list of sequences, each of which is a list with the features of every token.
    A token's features are a list of strings, which are its *attributes*, or a dict::

        {"word": "Oslo"}           the attribute "word:Oslo"
        {"length": 4}              the attribute "length", with the value 4; True counts as 1
        {"next": {"word": "is"}}   the attribute "next:word:is"; lists and sets nest likewise
        {"vector": [0.5, 2.0]}     the attributes "vector:0" and "vector:1", with those values

    The parameters up to `gamma` are CRFsuite's. For each of them None stands for CRFsuite's
    default, and any other value is an error if the parameter does not apply to the algorithm.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default=None
        The training algorithm: L-BFGS (the default), stochastic gradient descent with an L2
        penalty, the averaged perceptron, passive-aggressive, or adaptive regularisation of weights.
        All but the first are online algorithms, which need complete labels.
    min_freq : float, default=None
        How often an attribute must occur with a label, or a label after another, for the pair to
        get a weight. Occurrences with the value 0 do not count. The default is 0.
    all_possible_states : bool, default=None
        Whether each attribute that occurs `min_freq` times gets a weight for every label, even
        one that it never occurs with. The default is False.
    all_possible_transitions : bool, default=None
        Whether every pair of labels gets a weight, even if it never occurs. The default is False.
    c1 : float, default=None
        The strength of the L1 penalty, which drives weights to exactly 0. It is for lbfgs, and the
        default is 0.
    c2 : float, default=None
        The strength of the L2 penalty, which keeps weights small. It is for lbfgs and l2sgd, and
        the default is 1.
    max_iterations : int, default=None
        The greatest number of iterations, or of passes over the data. By default lbfgs has no
        limit, l2sgd makes 1,000 passes, and the others make 100.
    num_memories : int, default=None
        The number of past steps from which lbfgs estimates the curvature. The default is 6.
    epsilon : float, default=None
        For lbfgs, training stops when the gradient's norm is at most this times the weights' norm,
        or times 1 if that is more. The default is 1e-5. For ap, pa and arow, training stops when
        the mean loss is below it, and the default is 0.
    period : int, default=None
        The number of iterations over which `delta` measures the improvement. It is for lbfgs and
        l2sgd, and the default is 10.
    delta : float, default=None
        Training stops when the objective improves by less than this share of itself in a `period`.
        The default is 1e-5 for lbfgs and 1e-6 for l2sgd.
    linesearch : {"MoreThuente", "Backtracking", "StrongBacktracking"}, default=None
        The name of a line search for lbfgs. It is only checked, since zengo always backtracks.
    max_linesearch : int, default=None
        The greatest number of steps that one line search of lbfgs tries. The default is 20.
    calibration_eta : float, default=None
        The first learning rate that l2sgd tries, when it calibrates the rate on a sample before
        training. `partial_fit` starts from this rate. The default is 0.1.
    calibration_rate : float, default=None
        The factor by which calibration raises or lowers the learning rate. The default is 2.
    calibration_samples : int, default=None
        The number of sequences in calibration's sample. The default is 1,000.
    calibration_candidates : int, default=None
        The number of useful learning rates from which calibration chooses the best. The default
        is 10.
    calibration_max_trials : int, default=None
        The greatest number of learning rates that calibration tries. The default is 20.
    pa_type : {0, 1, 2}, default=None
        The update of pa: 0 has no slack, 1 (the default) is PA-I, and 2 is PA-II.
    c : float, default=None
        The aggressiveness of PA-I and PA-II: a larger value allows larger updates. The default
        is 1.
    error_sensitive : bool, default=None
        Whether pa asks for a larger margin the more labels are wrong. The default is True.
    averaging : bool, default=None
        Whether the model of pa is the mean of the weights over all updates. The default is True.
    variance : float, default=None
        The variance that arow gives every weight at the start. The default is 1.
    gamma : float, default=None
        The trade-off in arow between loss and change: a larger value makes smaller updates. The
        default is 1.
    verbose : bool, default=False
        Whether to print a line for each iteration to standard error.
    model_filename : str or path, default=None
        A file to which `fit` writes the model, and from which an estimator that has not been fitted
        reads one. It has CRFsuite's format, unless its name ends in ".zengo" or only zengo's format
        can hold the model.
    keep_tempfiles : bool, default=False
        Whether the temporary file that `modelfile` names outlasts the model.
    trainer_cls : class, default=None
        A class with the interface of python-crfsuite's `Trainer`, by which `fit` is to train. It
        cannot be used with `warm_start`, `objective`, `sample_weight` or `client`.
    n_jobs : int, default=None
        The number of threads. None and -1 mean one for each core, -2 all but one, and so on. The
        model does not depend on it.
    warm_start : bool, default=False
        Whether `fit` starts from the current weights, which are matched by attribute and label.
    objective : {"likelihood", "softmax-margin", "f1"}, default="likelihood"
        What lbfgs optimises. With "softmax-margin" each wrong label gains `margin` in training.
        With "f1", training goes on from the likelihood's optimum to maximise expected F1.
    margin : float, default=2.0
        What each wrong label gains under the softmax-margin objective.

    Attributes
    ----------
    classes_ : list of labels
        The labels, in order of first appearance. Like all of these, it is None before `fit`.
    attributes_ : list of str
        The attributes that have a weight.
    num_attributes_ : int
        The number of those attributes.
    state_features_ : dict of (str, label) to float
        The weight that each attribute gives to a label.
    transition_features_ : dict of (label, label) to float
        The weight of each label being followed by another.
    size_ : int
        The size in bytes of the file that `modelfile` names.
    tagger_ : zengo.compat.pycrfsuite.Tagger
        The model, behind python-crfsuite's interface.
    training_log_ : TrainingLog
        The figures of each iteration of the last fit, and why it stopped.

    Examples
    --------
    >>> from zengo import CRF
    >>> X = [[{"word": "Anna", "title": True}, {"word": "sleeps", "suffix": "s"}]] * 3
    >>> y = [["NAME", "VERB"]] * 3
    >>> crf = CRF(c1=0.1, c2=0.1).fit(X, y)
    >>> sentence = [{"word": "Bo", "title": True}, {"word": "runs", "suffix": "s"}]
    >>> crf.predict_single(sentence)
    ['NAME', 'VERB']
    >>> round(crf.predict_marginals_single(sentence)[0]["NAME"], 1)
    0.9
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
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.num_memories = num_memories
        self.epsilon = epsilon
        self.period = period
        self.delta = delta
        self.linesearch = linesearch
        self.max_linesearch = max_linesearch
        self.calibration_eta = calibration_eta
        self.calibration_rate = calibration_rate
        self.calibration_samples = calibration_samples
        self.calibration_candidates = calibration_candidates
        self.calibration_max_trials = calibration_max_trials
        self.pa_type = pa_type
        self.c = c
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.variance = variance
        self.gamma = gamma
        self.verbose = verbose
        self.model_filename = model_filename
        self.keep_tempfiles = keep_tempfiles
        self.trainer_cls = trainer_cls
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.objective = objective
        self.margin = margin
        self.training_log_: TrainingLog | None = None
        self._set_model(None)

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any] | None = None,
        X_dev: Iterable[Any] | None = None,
        y_dev: Iterable[Any] | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        client: Any = None,
    ) -> Self:
        """Train the model.

        Parameters
        ----------
        X : list of sequences of features, or list of callables
            Each token's features. Without `y` it is a list of functions, each of which returns a
            part of the training set as `(X, y)` or `(X, y, sample_weight)`.
        y : list of sequences of labels, default=None
            Each token's label, which is a string or an integer. For lbfgs it may also be a set of
            the labels that the token may have, or None if nothing is known.
        X_dev : list of sequences of features, default=None
            Held-out features. They are scored after each iteration, for `training_log_`, and do
            not change the model.
        y_dev : list of sequences of labels, default=None
            The labels of `X_dev`.
        sample_weight : array-like of shape (n_sequences,), default=None
            Each sequence's weight: 2 counts it twice, and 0 leaves it out. None means 1 for all.
        client : distributed.Client, default=None
            A Dask cluster, whose workers are to hold the training set and to share the work.

        Returns
        -------
        self : CRF
            The fitted estimator.
        """
        if (X_dev is None) != (y_dev is None):
            raise InputError("pass both X_dev and y_dev, or neither")
        if self.model_filename is not None:
            modelfile.check_writable(self.model_filename)
        X = checked_list("X", X)
        has_part_loaders = y is None and X and all(map(callable, X))
        if has_part_loaders and sample_weight is not None:
            raise InputError("when X is a list of functions, each returns its own sample_weight")
        data = X if has_part_loaders else Dataset.of(X, y, sample_weight)
        if self.trainer_cls is None:
            holdout = None if X_dev is None or y_dev is None else Holdout(X_dev, y_dev)
            self._fit(data, holdout, client)
        else:
            dev = None if X_dev is None else Dataset.of(X_dev, y_dev)
            self._fit_with_trainer(self.trainer_cls, data, dev, client)
        if self.model_filename is not None:
            modelfile.write_bytes(self.model_filename, self._file_bytes())
        return self

    def partial_fit(
        self, X: Iterable[Any], y: Iterable[Any], sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over more sequences, in their order, from the weights so far.

        They may have new attributes and new labels. The pass is by the online algorithm, or by
        l2sgd in place of lbfgs.

        Parameters
        ----------
        X : list of sequences of features
            Each token's features.
        y : list of sequences of labels
            Each token's label.
        sample_weight : array-like of shape (n_sequences,), default=None
            Each sequence's weight. None means 1 for all.

        Returns
        -------
        self : CRF
            The updated estimator.
        """
        if self.trainer_cls is not None:
            raise InputError("partial_fit cannot use trainer_cls; leave it as None")
        config = self._training_config()
        settings = fitting.online_settings(config)
        learner = self._learner
        if learner is None or learner.settings != settings:
            learner = OnlineLearner(settings, self._find_model())
        data = Dataset.of(X, y, sample_weight)
        recorder = LogRecorder(self.verbose)
        has_learnt = fitting.partial_fit(data, config, recorder, learner, self.n_jobs)
        if has_learnt:
            # Making the model costs as much as all the weights, so it waits until it is needed.
            self._set_model(None, learner)
            self.training_log_ = recorder.log
        return self

    def predict(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> NDArray[np.object_]:
        """Return the most probable labels of each sequence.

        Parameters
        ----------
        X : list of sequences of features
            Each token's features.
        fixed : list of sequences, default=None
            What is already known, shaped like `y`. A label or a set of labels restricts its token,
            and None leaves it free.

        Returns
        -------
        ndarray of shape (n_sequences,) or (n_sequences, n_tokens)
            As in sklearn-crfsuite, an array of objects that has a list for each sequence, or is a
            matrix if they are all of one length. In both cases `tolist()` gives a list of lists.
        """
        model = fitted_model(self)
        if fixed is None:
            query = model.transitions.best_paths
            labels = answer_sequences(model, X, query, label_list, self.n_jobs)
        else:
            paths = self.chain(X, fixed).best()
            labels = [[model.labels[i] for i in path.steps.tolist()] for path in paths]
        return np.array(labels, dtype=object)

    def predict_single(self, xseq: Iterable[Any]) -> list[Label]:
        """Return the most probable labels of one sequence.

        Parameters
        ----------
        xseq : sequence of features
            Each token's features.

        Returns
        -------
        list of labels
            A label for each token.
        """
        model = fitted_model(self)
        scores, bounds = score_sequence(model, xseq)
        return label_list(model, model.transitions.best_paths(scores, bounds))

    def predict_marginals(self, X: Iterable[Any]) -> NDArray[np.object_]:
        """Return the probability of every label for each token.

        Parameters
        ----------
        X : list of sequences of features
            Each token's features.

        Returns
        -------
        ndarray of shape (n_sequences,) or (n_sequences, n_tokens)
            It is laid out as by `predict`, with a dict from label to probability for each token.
        """
        model = fitted_model(self)
        query = model.transitions.forward_backward
        marginals = answer_sequences(model, X, query, probability_dicts, self.n_jobs)
        return np.array(marginals, dtype=object)

    def predict_marginals_single(self, xseq: Iterable[Any]) -> list[dict[Label, float]]:
        """Return the probability of every label for each token of one sequence.

        Parameters
        ----------
        xseq : sequence of features
            Each token's features.

        Returns
        -------
        list of dict
            For each token, a dict from label to probability.
        """
        model = fitted_model(self)
        scores, bounds = score_sequence(model, xseq)
        return probability_dicts(model, model.transitions.forward_backward(scores, bounds))

    def chain(self, X: Iterable[Any], fixed: Iterable[Any] | None = None) -> Chain:
        """Return the distribution over each sequence's labels, for top paths, entropy and the like.

        Parameters
        ----------
        X : list of sequences of features
            Each token's features.
        fixed : list of sequences, default=None
            The labels that are already known, as for `predict`.

        Returns
        -------
        Chain
            A batch with a chain for each sequence, whose labels are indices into `classes_`.
        """
        model = fitted_model(self)
        if fixed is None:
            X = checked_sequences("X", X)
        else:
            X, fixed = checked_pair(X, fixed)
        return chain_of(model, X, fixed, self.n_jobs)

    def score(
        self, X: Iterable[Any], y: Iterable[Any], sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the accuracy of the predictions, by token.

        Parameters
        ----------
        X : list of sequences of features
            Each token's features.
        y : list of sequences of labels
            Each token's true label.
        sample_weight : array-like of shape (n_sequences,), default=None
            The weight of each sequence's tokens. None means 1 for all.

        Returns
        -------
        float
            The share of the tokens whose labels are predicted rightly, or 0 if there are none.
        """
        X, y = checked_pair(X, y)
        weights = checked_weights(sample_weight, len(X))
        # Numbering checks the labels, and spells them as the model does: bytes as str, for one.
        labels, label_ids = number_labels(y)
        gold = split_list([labels[i] for i in label_ids.tolist()], bounds_in(y))
        n_right = [sum(map(eq, *pair)) for pair in zip(self.predict(X), gold, strict=True)]
        total = weights @ [len(sequence) for sequence in gold]
        return float(weights @ n_right / total) if total else 0.0

    def save(self, path: FilePath, format: str = "zengo") -> None:
        """Write the model to one file, which `zengo.load` opens.

        Parameters
        ----------
        path : str or path
            The file to write.
        format : {"zengo", "crfsuite"}, default="zengo"
            zengo's format keeps the parameters and integer labels. CRFsuite's keeps neither, but
            CRFsuite and its wrappers can open it too.
        """
        if checked_choice("format", format, "zengo", "crfsuite") == "zengo":
            modelfile.write(path, self._contents())
        else:
            modelfile.write_bytes(path, to_crfsuite(fitted_model(self)))

    @property
    def classes_(self) -> list[Label] | None:
        """A new list of the labels, in order of first appearance, or None before `fit`."""
        model = self._find_model()
        return None if model is None else list(model.labels)

    @property
    def attributes_(self) -> list[str] | None:
        """A new list of the attributes that have a weight, or None before `fit`."""
        names = self._cached("attributes_", lambda model: model.attributes.strings.tolist())
        return None if names is None else list(names)

    @property
    def num_attributes_(self) -> int | None:
        """The number of attributes that have a weight, or None before `fit`."""
        model = self._find_model()
        return None if model is None else model.attributes.size

    @property
    def state_features_(self) -> dict[tuple[str, Label], float] | None:
        """The weights by (attribute, label), or None before `fit`."""
        return self._cached("state_features_", CRFModel.state_features)

    @property
    def transition_features_(self) -> dict[tuple[Label, Label], float] | None:
        """The weights by (label, next label), or None before `fit`."""
        return self._cached("transition_features_", CRFModel.transition_features)

    @property
    def tagger_(self) -> SequenceTagger | None:
        """The model as python-crfsuite's `Tagger`, or None before `fit`."""
        return self._cached("tagger_", tagger_of)

    @property
    def size_(self) -> int | None:
        """The size in bytes of the file that `modelfile` names, or None before `fit`."""
        return self._cached("size_", lambda _: len(self._file_bytes()))

    @property
    def modelfile(self) -> ModelFile:
        """The file `model_filename`, or else a temporary one that is written when asked for."""
        if self.model_filename is not None:
            return ModelFile(self.model_filename, auto=False)
        temporary_file = self._cached(
            "modelfile", lambda _: temporary_model_file(self._file_bytes(), self.keep_tempfiles)
        )
        return temporary_file or ModelFile(None)

    def __sklearn_is_fitted__(self) -> bool:
        return self._find_model() is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.dict = True
        tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_cache": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickles from earlier releases lack what has been added since, and name the cache `_read`.
        added: dict[str, Any] = {
            "_learner": None,
            "_cache": {},
            "objective": "likelihood",
            "margin": DEFAULT_MARGIN,
        }
        state = added | state
        state.pop("_read", None)
        super().__setstate__(state)

    def _fit(self, data: Dataset | list[PartLoader], holdout: Holdout | None, client: Any) -> None:
        start = self._find_model() if self.warm_start else None
        recorder = LogRecorder(self.verbose, holdout=holdout)
        result = fitting.fit(data, self._training_config(), recorder, start, self.n_jobs, client)
        recorder.record_model(result.model)
        self._set_model(result.model, result.learner)
        self.training_log_ = recorder.log

    def _fit_with_trainer(
        self,
        trainer_cls: Callable[..., Any],
        data: Dataset | list[PartLoader],
        dev: Dataset | None,
        client: Any,
    ) -> None:
        uses_additions = self.warm_start or self.objective != "likelihood" or client is not None
        if uses_additions or not isinstance(data, Dataset) or (data.weights != 1).any():
            raise InputError(
                "a trainer_cls takes only what CRFsuite does: no warm_start, objective, "
                "sample_weight, parts or client"
            )
        params = {crfsuite_name(name): value for name, value in self._crfsuite_parameters().items()}
        trainer = trainer_cls(algorithm=self.algorithm, params=params, verbose=self.verbose)
        self._set_model(fitting.fit_with_trainer(trainer, data, dev))
        self.training_log_ = trainer.logparser

    def _crfsuite_parameters(self) -> dict[str, Any]:
        """Return those of CRFsuite's parameters that are not left at their defaults."""
        values = {name: getattr(self, name) for name in DESCRIPTIONS}
        return {name: value for name, value in values.items() if value is not None}

    def _training_config(self) -> TrainingConfig:
        parameters = self._crfsuite_parameters()
        return TrainingConfig.of(self.algorithm, parameters, self.objective, self.margin)

    def _file_bytes(self) -> bytes:
        """Return the contents of `modelfile`.

        They are in CRFsuite's format, unless its name asks for zengo's or only that can hold them.
        """
        if not str(self.model_filename).endswith(".zengo"):
            data = to_crfsuite_if_exact(fitted_model(self))
            if data is not None:
                return data
        return modelfile.to_bytes(self._contents())

    def _contents(self) -> Contents:
        parameters = self.get_params()
        saved = {name: parameters[name] for name in parameters if name not in _UNSAVED_PARAMETERS}
        training = {"parameters": modelfile.plain_settings(saved)}
        return fitted_model(self).contents("crf", {})._replace(training=training)

    def _set_model(self, model: CRFModel | None, learner: OnlineLearner | None = None) -> None:
        self._model = model
        self._learner = learner
        self._cache: dict[str, object] = {}

    def _find_model(self) -> CRFModel | None:
        """Return the model, making it from the learner or reading `model_filename` if need be."""
        if self._model is None:
            if self._learner is not None:
                self._model = self._learner.model()
            elif self.model_filename is not None and os.path.exists(self.model_filename):
                self._set_model(read_model(self.model_filename))
        return self._model

    def _cached(self, name: str, compute: Callable[[CRFModel], T]) -> T | None:
        """Return what is computed from the model, once for each model, or None if there is none."""
        model = self._find_model()
        if model is None:
            return None
        if name not in self._cache:
            self._cache[name] = compute(model)
        return cast(T, self._cache[name])


def crf_from_contents(contents: Contents) -> CRF:
    """Return the estimator in a file of zengo's, with the parameters that it was saved with."""
    # A file that named a `model_filename` would have the estimator read it, or write over it.
    known = CRF().get_params().keys() - {"model_filename"}
    modelfile.require("parameters" not in contents.config, "parameters")
    crf = CRF(**contents.keywords("parameters", lambda name, _: name in known))
    crf._set_model(CRFModel.from_contents(contents))
    return crf


def crf_from_crfsuite(data: bytes, source: object) -> CRF:
    """Return the estimator in a file of CRFsuite's. `source` is what messages call the file."""
    crf = CRF()
    crf._set_model(from_crfsuite(data, source))
    return crf


def fitted_model(crf: CRF) -> CRFModel:
    """Return an estimator's labels and weights, or raise `NotFittedError` if it has none."""
    model = crf._find_model()
    if model is None:
        missing_file = f", and {crf.model_filename} does not exist" if crf.model_filename else ""
        raise NotFittedError(f"this CRF has not been fitted{missing_file}")
    return model
