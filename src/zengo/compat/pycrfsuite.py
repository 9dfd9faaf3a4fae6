"""python-crfsuite's `Trainer`, `Tagger` and `ItemSequence`. Models are in CRFsuite's format."""

import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, Self

from zengo.base import modelfile
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.garbage import no_collection
from zengo.base.modelfile import FilePath
from zengo.base.sequences import as_lists
from zengo.crf import fitting
from zengo.crf.crfsuite.model_file import to_crfsuite
from zengo.crf.crfsuite.parameters import (
    DEFAULTS,
    DESCRIPTIONS,
    TrainingConfig,
    converted,
    crfsuite_name,
)
from zengo.crf.crfsuite.tagger import SequenceTagger as Tagger
from zengo.crf.features.python_features import NamedFeatures, read_features
from zengo.crf.online.learner import algorithm_named
from zengo.crf.training.dataset import Dataset
from zengo.crf.training.holdout import Holdout
from zengo.crf.training.log import TrainingLog, one_line

__all__ = [
    "CRFSUITE_VERSION",
    "BaseTrainer",
    "CRFSuiteError",
    "ItemSequence",
    "LinePerIterationTrainer",
    "Tagger",
    "Trainer",
]

CRFSUITE_VERSION = "0.12.2"


class CRFSuiteError(InputError):
    """Training failed. The message gives the cause."""

    #: CRFsuite's status code for an error that has no code of its own.
    code = -(2**31)


class _FeatureError(InputError, TypeError):
    """FeatureMatrix that cannot be read, for which python-crfsuite raises TypeError."""


def _read(sequence: list[Any], number: int = 0) -> NamedFeatures:
    try:
        return read_features([sequence], number)
    except InputError as error:
        raise _FeatureError(*error.args) from None


class ItemSequence:
    """A sequence's features, as a dict from attribute to value for each token."""

    def __init__(self, pyseq: Iterable[Any]) -> None:
        read = _read(as_lists("items", [pyseq])[0])
        names = read.names.tolist()
        values = read.values.tolist() or [1.0] * len(names)
        self._items = [dict[str, float]() for _ in read.items[1:]]
        for item, entries in zip(self._items, pairwise(read.items.tolist()), strict=True):
            for entry in range(*entries):
                item[names[entry]] = item.get(names[entry], 0) + values[entry]

    def items(self) -> list[dict[str, float]]:
        """Return a copy of each token's dict."""
        return [dict(item) for item in self._items]

    def __iter__(self) -> Iterator[dict[str, float]]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


class _Sequence(NamedTuple):
    pickled_items: bytes  # CRFsuite copies what it is given, so its callers may change theirs.
    labels: list[Any]
    group: int


class BaseTrainer:
    """Collect labelled sequences, and train a CRF on them.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default "lbfgs"
        The training algorithm.
    params : dict, optional
        Its parameters, under CRFsuite's names; `params()` lists them.
    verbose : bool, default True
        Whether to print the log to standard output.
    """

    verbose: bool | None = None
    logparser: TrainingLog | None = None
    _algorithm: str
    _given: dict[str, Any]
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

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Choose the training algorithm, with its default parameters."""
        checked_choice("type", type, "crf1d")
        self._algorithm = algorithm_named(algorithm)
        self._given = {}

    def params(self) -> list[str]:
        """Return the names of the algorithm's parameters."""
        return list(map(crfsuite_name, DEFAULTS[self._algorithm]))

    def get(self, name: str) -> Any:
        """Return a parameter's value."""
        return (DEFAULTS[self._algorithm] | self._given)[self._own_name(name)]

    def set(self, name: str, value: Any) -> None:
        """Set a parameter. As in CRFsuite, None counts as 0."""
        own = self._own_name(name)
        self._given[own] = converted(self._algorithm, own, 0 if value is None else value)

    def get_params(self) -> dict[str, Any]:
        """Return every parameter's value, by name."""
        return {name: self.get(name) for name in self.params()}

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Set several parameters."""
        for name, value in params.items():
            self.set(name, value)

    def help(self, name: str) -> str:
        """Return a sentence that says what a parameter does."""
        return DESCRIPTIONS[self._own_name(name)]

    def clear(self) -> None:
        """Forget the sequences."""
        self._sequences = []

    def append(self, xseq: Iterable[Any], yseq: Iterable[Any], group: int = 0) -> None:
        """Add a copy of one sequence's features and labels to a group."""
        items, labels = as_lists("the sequences", [xseq, yseq])
        if len(items) != len(labels):
            raise InputError(f"there are {len(items)} items but {len(labels)} labels")
        _read(items, len(self._sequences))  # Callers catch bad features here, to skip the sequence.
        try:
            pickled = pickle.dumps(items)
        except (TypeError, AttributeError, pickle.PicklingError):  # Such as a view of a dict.
            pickled = pickle.dumps(ItemSequence(items).items())
        self._sequences.append(_Sequence(pickled, list(labels), group))

    def train(self, model: FilePath, holdout: int = -1) -> None:
        """Train, and write the model unless its name is empty. The `holdout` group is only scored.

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
        """Receive a line of the log, and print it if the trainer is verbose."""
        if self.verbose:
            print(message, end="")

    def _fit_and_write(self, path: str, holdout: int) -> None:
        held = [each for each in self._sequences if each.group == holdout]
        training = [each for each in self._sequences if each.group != holdout]
        scorer = Holdout(*_features_and_labels(held)) if held else None
        self.logparser = TrainingLog(listener=self.message, holdout=scorer)
        recipe = TrainingConfig.of(self._algorithm, self._given)
        fitted = fitting.fit(Dataset.of(*_features_and_labels(training)), recipe, self.logparser)
        if path:
            modelfile.write_bytes(path, to_crfsuite(fitted.model))
        self.logparser.stored(fitted.model)

    def _own_name(self, name: str) -> str:
        """Return what `zengo.CRF` calls one of the algorithm's parameters."""
        names = {crfsuite_name(own): own for own in DEFAULTS[self._algorithm]}
        return names[checked_choice("a parameter", name, *names)]


def _features_and_labels(sequences: list[_Sequence]) -> tuple[list[Any], list[Any]]:
    with no_collection():
        features = [pickle.loads(each.pickled_items) for each in sequences]
    return features, [each.labels for each in sequences]


class Trainer(BaseTrainer):
    """A `BaseTrainer` that, when it is verbose, passes each stage's log to an `on_` method.

    Each of those prints its log, and a subclass may override it.
    """

    def message(self, message: str) -> None:
        """Receive a line of the log, and call the method of any stage that it completes."""
        log = self.logparser
        if log is None:
            return
        event = log.feed(message)
        if event is None or not self.verbose:
            return
        if event == "iteration":
            self.on_iteration(log.last_log, log.iterations[-1])
        elif event == "featgen_progress":
            self.on_featgen_progress(log.last_log, log.featgen_percent)
        else:
            getattr(self, f"on_{event}")(log.last_log)

    def on_start(self, log: str) -> None:
        """Print a stage's log."""
        print(log, end="")

    def on_featgen_progress(self, log: str, percent: int) -> None:
        """Print how far the reading of the features has come."""
        print(log, end="")

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        """Print an iteration's log. `info` has the same figures, by name."""
        print(log, end="")

    on_featgen_end = on_prepared = on_prepare_error = on_optimization_end = on_end = on_start


class LinePerIterationTrainer(Trainer):
    """sklearn-crfsuite's trainer, which prints one line for each iteration."""

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        """Print an iteration's main figures."""
        print(one_line(info))
