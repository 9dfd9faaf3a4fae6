"""python-crfsuite's `Trainer`, `Tagger` and `ItemSequence`. Models are in CRFsuite's format.

To switch, change `import pycrfsuite` to `from zengo.compat import pycrfsuite`.
"""

import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, Self

from zengo.base import modelfile
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.process import no_collection
from zengo.base.sequences import checked_sequences
from zengo.base.writing import FilePath
from zengo.crf import fitting
from zengo.crf.crfsuite.model_format import to_crfsuite
from zengo.crf.crfsuite.parameters import (
    DEFAULTS,
    DESCRIPTIONS,
    TrainingConfig,
    checked_algorithm,
    checked_parameter,
    crfsuite_name,
)
from zengo.crf.crfsuite.tagger import SequenceTagger as Tagger
from zengo.crf.feature_matrix import NamedFeatures
from zengo.crf.features.python_features import read_features
from zengo.crf.training.dataset import Dataset
from zengo.crf.training.holdout import Holdout
from zengo.crf.training.log import LogRecorder, TrainingLog, iteration_summary

__all__ = [
    "CRFSUITE_VERSION",
    "BaseTrainer",
    "CRFSuiteError",
    "ItemSequence",
    "LinePerIterationTrainer",
    "Tagger",
    "Trainer",
]

#: The version of CRFsuite whose parameters and files this module has.
CRFSUITE_VERSION = "0.12.2"

ParameterValue = bool | int | float | str


class CRFSuiteError(InputError):
    """Training failed. The message gives the cause.

    Attributes
    ----------
    code : int
        CRFsuite's status code for an error that has no code of its own.

    Examples
    --------
    >>> from zengo.compat import pycrfsuite
    >>> try:
    ...     pycrfsuite.Trainer(verbose=False).train("model.crfsuite")
    ... except pycrfsuite.CRFSuiteError as error:
    ...     print(error)
    there is nothing to train on: no token has a label
    """

    code = -(2**31)


class _FeatureError(InputError, TypeError):
    """Features that cannot be read, for which python-crfsuite raises TypeError."""


def _read_sequence(sequence: list[Any], number: int = 0) -> NamedFeatures:
    """Return one sequence's features. Messages call it by this number."""
    try:
        return read_features([sequence], number)
    except InputError as error:
        raise _FeatureError(*error.args) from None


class ItemSequence:
    """One sequence's features, as a dict from attribute to value for each token.

    It can be passed wherever a list of features can. In zengo that is no faster than the list.

    Parameters
    ----------
    pyseq : list
        Each token's features, as for `zengo.CRF`. The values of a repeated attribute are added up.

    Examples
    --------
    >>> from zengo.compat import pycrfsuite
    >>> pycrfsuite.ItemSequence([{"word": "Oslo", "length": 4}, ["end"]]).items()
    [{'word:Oslo': 1.0, 'length': 4.0}, {'end': 1.0}]
    """

    def __init__(self, pyseq: Iterable[Any]) -> None:
        [sequence] = checked_sequences("items", [pyseq])
        features = _read_sequence(sequence)
        names = features.names.tolist()
        values = features.values.tolist() or [1.0] * len(names)
        self._items: list[dict[str, float]] = []
        for start, stop in pairwise(features.entry_bounds.tolist()):
            item: dict[str, float] = {}
            for entry in range(start, stop):
                item[names[entry]] = item.get(names[entry], 0) + values[entry]
            self._items.append(item)

    def items(self) -> list[dict[str, float]]:
        """Return each token's attributes and their values.

        Returns
        -------
        list of dict of str to float
            A new dict for each token.
        """
        return [dict(item) for item in self._items]

    def __iter__(self) -> Iterator[dict[str, float]]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


class _Sequence(NamedTuple):
    """A sequence that a trainer has been given."""

    #: CRFsuite copies the features, so its callers may change theirs. A pickle is a fast copy.
    pickled_items: bytes
    labels: list[Any]
    group: int


class BaseTrainer:
    """Collect labelled sequences, and train a CRF on them.

    Each line of the log goes to `message`. `Trainer` has a method for each stage instead.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default=None
        The training algorithm. None means "lbfgs".
    params : dict, default=None
        The algorithm's parameters, under CRFsuite's names, which the method `params` lists.
    verbose : bool, default=True
        Whether to print the log to standard output.

    Attributes
    ----------
    logparser : TrainingLog or None
        The record of the latest training, or None before the first.

    Examples
    --------
    >>> from zengo.compat import pycrfsuite
    >>> trainer = pycrfsuite.BaseTrainer("ap", {"max_iterations": 5}, verbose=False)
    >>> trainer.append([["cats"], ["sleep"]], ["NOUN", "VERB"])
    >>> trainer.train("model.crfsuite")
    >>> len(trainer.logparser.iterations)
    5
    """

    verbose: bool | None = None
    logparser: TrainingLog | None = None
    _algorithm: str
    #: The parameters that have been set, under their names in `zengo.CRF`.
    _parameters: dict[str, ParameterValue]
    _sequences: list[_Sequence]

    def __new__(cls, *args: Any, **options: Any) -> Self:
        # python-crfsuite's trainer is ready before `__init__`, so its subclasses often skip that.
        trainer = super().__new__(cls)
        BaseTrainer.select(trainer, "lbfgs")
        BaseTrainer.clear(trainer)
        return trainer

    def __init__(
        self,
        algorithm: str | None = None,
        params: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> None:
        if algorithm is not None:
            self.select(algorithm)
        if params is not None:
            self.set_params(params)
        self.verbose = verbose

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_given" in state:  # Earlier releases pickled the parameters under this name.
            self._parameters = vars(self).pop("_given")

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Choose the training algorithm, and put all parameters back to its defaults.

        Parameters
        ----------
        algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}
            The algorithm, as for `zengo.CRF`. CRFsuite's long names "averaged-perceptron" and
            "passive-aggressive" are known too.
        type : {"crf1d"}, default="crf1d"
            The kind of model, of which CRFsuite has only one.
        """
        checked_choice("type", type, "crf1d")
        self._algorithm = checked_algorithm(algorithm)
        self._parameters = {}

    def params(self) -> list[str]:
        """Return the names of the algorithm's parameters.

        Returns
        -------
        list of str
            CRFsuite's names, such as "c2" and "feature.minfreq".
        """
        return list(map(crfsuite_name, DEFAULTS[self._algorithm]))

    def get(self, name: str) -> ParameterValue:
        """Return a parameter's value.

        Parameters
        ----------
        name : str
            One of the names that `params` lists.

        Returns
        -------
        bool, int, float or str
            The value that was set, or else the default.
        """
        values: dict[str, ParameterValue] = DEFAULTS[self._algorithm] | self._parameters
        return values[self._estimator_name(name)]

    def set(self, name: str, value: ParameterValue | None) -> None:
        """Set a parameter.

        Parameters
        ----------
        name : str
            One of the names that `params` lists.
        value : bool, int, float, str or None
            Its value. As in CRFsuite, a number may be given as text, and None counts as 0.
        """
        name = self._estimator_name(name)
        value = 0 if value is None else value
        self._parameters[name] = checked_parameter(self._algorithm, name, value)

    def get_params(self) -> dict[str, ParameterValue]:
        """Return the values of all the algorithm's parameters.

        Returns
        -------
        dict
            The value under each name that `params` lists.
        """
        return {name: self.get(name) for name in self.params()}

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Set several parameters.

        Parameters
        ----------
        params : dict
            Names and values, as for `set`.
        """
        for name, value in params.items():
            self.set(name, value)

    def help(self, name: str) -> str:
        """Return what a parameter does.

        Parameters
        ----------
        name : str
            One of the names that `params` lists.

        Returns
        -------
        str
            A sentence or two about it.
        """
        return DESCRIPTIONS[self._estimator_name(name)]

    def clear(self) -> None:
        """Forget all the sequences."""
        self._sequences = []

    def append(self, xseq: Iterable[Any], yseq: Iterable[Any], group: int = 0) -> None:
        """Add a copy of one labelled sequence to the data.

        Parameters
        ----------
        xseq : list or ItemSequence
            Each token's features, as for `zengo.CRF`.
        yseq : list of str
            Each token's label.
        group : int, default=0
            The sequence's group. `train` can hold out one group.
        """
        items, labels = checked_sequences("the sequences", [xseq, yseq])
        if len(items) != len(labels):
            raise InputError(f"there are {len(items)} items but {len(labels)} labels")
        # Bad features are refused now, since callers catch that here in order to skip the sequence.
        _read_sequence(items, len(self._sequences))
        try:
            pickled = pickle.dumps(items)
        except (TypeError, AttributeError, pickle.PicklingError):  # Such as a view of a dict.
            pickled = pickle.dumps(ItemSequence(items).items())
        self._sequences.append(_Sequence(pickled, list(labels), group))

    def train(self, model: FilePath, holdout: int = fitting.NO_HOLDOUT) -> None:
        """Train a model on the sequences, and write it in CRFsuite's format.

        Parameters
        ----------
        model : str or path
            The file to write. If the name is empty, no file is written.
        holdout : int, default=-1
            The group whose sequences are not trained on, but scored after each iteration.

        Raises
        ------
        CRFSuiteError
            If the data or the parameters allow no model.
        """
        path = os.fsdecode(model)
        if path:
            modelfile.check_writable(path)
        try:
            self._fit_and_write(path, holdout)
        except InputError as error:
            raise CRFSuiteError(str(error)) from error

    def message(self, message: str) -> None:
        """Receive a line of the log, and print it if the trainer is verbose.

        Parameters
        ----------
        message : str
            The line, with its line break.
        """
        if self.verbose:
            print(message, end="")

    def _fit_and_write(self, path: str, holdout_group: int) -> None:
        held_out = [sequence for sequence in self._sequences if sequence.group == holdout_group]
        training = [sequence for sequence in self._sequences if sequence.group != holdout_group]
        holdout = Holdout(*_features_and_labels(held_out)) if held_out else None
        recorder = LogRecorder(listener=self.message, holdout=holdout)
        self.logparser = recorder.log
        config = TrainingConfig.of(self._algorithm, self._parameters)
        model = fitting.fit(Dataset.of(*_features_and_labels(training)), config, recorder).model
        if path:
            modelfile.write_bytes(path, to_crfsuite(model))
        recorder.record_model(model)

    def _estimator_name(self, name: str) -> str:
        """Return what `zengo.CRF` calls one of the algorithm's parameters."""
        names = {crfsuite_name(parameter): parameter for parameter in DEFAULTS[self._algorithm]}
        return names[checked_choice("a parameter", name, *names)]


def _features_and_labels(sequences: list[_Sequence]) -> tuple[list[Any], list[Any]]:
    with no_collection():
        features = [pickle.loads(sequence.pickled_items) for sequence in sequences]
    return features, [sequence.labels for sequence in sequences]


class Trainer(BaseTrainer):
    """Collect labelled sequences and train a CRF on them, with a hook for each stage of training.

    A verbose trainer passes each stage's log to the method whose name is "on" and the stage's. Each
    of those prints its log, and a subclass may override it.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default=None
        The training algorithm. None means "lbfgs".
    params : dict, default=None
        The algorithm's parameters, under CRFsuite's names, which the method `params` lists.
    verbose : bool, default=True
        Whether to call the hooks.

    Attributes
    ----------
    logparser : TrainingLog or None
        The record of the latest training, or None before the first.

    Examples
    --------
    >>> from zengo.compat import pycrfsuite
    >>> trainer = pycrfsuite.Trainer(params={"c2": 0.1}, verbose=False)
    >>> trainer.append([{"word": "cats"}, {"word": "sleep"}], ["NOUN", "VERB"])
    >>> trainer.train("model.crfsuite")
    >>> pycrfsuite.Tagger().open("model.crfsuite").tag([{"word": "cats"}])
    ['NOUN']
    """

    def message(self, message: str) -> None:
        """Receive a line of the log, and call the hook of any stage that it completes.

        Parameters
        ----------
        message : str
            The line, with its line break.
        """
        log = self.logparser
        if log is None:
            return
        event = log.feed(message)
        if event is None or not self.verbose:
            return
        text = log.last_log
        if event == "start":
            self.on_start(text)
        elif event == "featgen_progress":
            self.on_featgen_progress(text, log.featgen_percent)
        elif event == "featgen_end":
            self.on_featgen_end(text)
        elif event == "prepared":
            self.on_prepared(text)
        elif event == "iteration":
            self.on_iteration(text, log.iterations[-1])
        elif event == "optimization_end":
            self.on_optimization_end(text)
        elif event == "end":
            self.on_end(text)

    def on_start(self, log: str) -> None:
        """Print the log when the features are about to be read.

        Parameters
        ----------
        log : str
            The text of this stage.
        """
        print(log, end="")

    def on_featgen_progress(self, log: str, percent: int) -> None:
        """Print how far the reading of the features has come.

        Parameters
        ----------
        log : str
            The text of this stage.
        percent : int
            The share that has been read. zengo reports only 100.
        """
        print(log, end="")

    def on_featgen_end(self, log: str) -> None:
        """Print the log when the features have been read.

        Parameters
        ----------
        log : str
            The text of this stage.
        """
        print(log, end="")

    def on_prepared(self, log: str) -> None:
        """Print the log when the optimisation is about to start.

        Parameters
        ----------
        log : str
            The text of this stage.
        """
        print(log, end="")

    def on_prepare_error(self, log: str) -> None:
        """Print the log of a failed preparation. zengo raises `CRFSuiteError` instead.

        Parameters
        ----------
        log : str
            The text of this stage.
        """
        print(log, end="")

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        """Print the log of an iteration.

        Parameters
        ----------
        log : str
            The text of this stage.
        info : dict
            The same figures by name, as in `logparser.iterations`.
        """
        print(log, end="")

    def on_optimization_end(self, log: str) -> None:
        """Print the log when the optimisation has ended.

        Parameters
        ----------
        log : str
            The text of this stage.
        """
        print(log, end="")

    def on_end(self, log: str) -> None:
        """Print the log when the model has been stored.

        Parameters
        ----------
        log : str
            The text of this stage.
        """
        print(log, end="")


class LinePerIterationTrainer(Trainer):
    """A `Trainer` that prints one line for each iteration, as sklearn-crfsuite's does.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default=None
        The training algorithm. None means "lbfgs".
    params : dict, default=None
        The algorithm's parameters, under CRFsuite's names, which the method `params` lists.
    verbose : bool, default=True
        Whether to call the hooks, and so to print anything.

    Examples
    --------
    >>> from zengo.compat import pycrfsuite
    >>> trainer = pycrfsuite.LinePerIterationTrainer(params={"max_iterations": 1})
    >>> trainer.append([["cats"], ["sleep"]], ["NOUN", "VERB"])
    >>> trainer.train("model.crfsuite")
    Feature generation
    ...
    Iter 1 time=... loss=... active=3 feature_norm=...
    """

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        """Print the main figures of an iteration.

        Parameters
        ----------
        log : str
            The text of this stage, which is not printed.
        info : dict
            Its figures by name, as in `logparser.iterations`.
        """
        print(iteration_summary(info))
