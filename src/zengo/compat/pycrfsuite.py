"""python-crfsuite's `Trainer`, `Tagger` and `ItemSequence`. Models are in CRFsuite's format."""

import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from zengo.base import modelfile
from zengo.base.errors import InputError, checked_choice
from zengo.base.modelfile import FilePath
from zengo.base.sequences import Label, as_lists
from zengo.crf.crfsuite_model import model_in
from zengo.crf.inspection import SequenceTagger, TrainingLog
from zengo.crf.items import read_items
from zengo.crf.model import Model
from zengo.crf.online_training import ALGORITHMS, OnlineSettings, algorithm_named
from zengo.optim.lbfgs import Settings

CRFSUITE_VERSION = "0.12.2"
#: Where CRFsuite's names differ from `zengo.CRF`'s, but for a dot in place of an underscore.
_NAMES = {
    "feature.minfreq": "min_freq",
    "feature.possible_states": "all_possible_states",
    "feature.possible_transitions": "all_possible_transitions",
    "type": "pa_type",
}


class ItemSequence:
    """A sequence's features, as a dict of values for each token."""

    def __init__(self, items: Iterable[Any]) -> None:
        read = read_items(as_lists("items", [items]))
        names, values = read.names.tolist(), read.values.tolist() or [1.0] * read.names.size
        self._items = [dict[str, float]() for _ in read.items[1:]]
        for item, entries in zip(self._items, pairwise(read.items.tolist()), strict=True):
            for entry in range(*entries):
                item[names[entry]] = item.get(names[entry], 0) + values[entry]

    def items(self) -> list[dict[str, float]]:
        return [dict(item) for item in self._items]

    def __iter__(self) -> Iterator[dict[str, float]]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


class Trainer:
    def __init__(
        self,
        algorithm: str | None = None,
        params: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> None:
        self.verbose, self.logparser = verbose, TrainingLog(False)
        self.select(algorithm or "lbfgs")
        self.set_params(params or {})
        self.clear()

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        checked_choice("type", type, "crf1d")
        self._algorithm, self._given = algorithm_named(algorithm.lower()), dict[str, Any]()
        usual = {
            "feature.minfreq": 0.0,
            "feature.possible_states": False,
            "feature.possible_transitions": False,
        }
        own = asdict(Settings()) | {"linesearch": "MoreThuente"}
        if self._algorithm in ALGORITHMS:
            every = asdict(
                OnlineSettings(self._algorithm, 1000 if self._algorithm == "l2sgd" else 100)
            )
            own = {name: every[name] for name in ALGORITHMS[self._algorithm]}
        spelt = {
            "type" if x == "pa_type" else x.replace("calibration_", "calibration."): y
            for x, y in own.items()
        }
        self._defaults = usual | spelt

    def params(self) -> list[str]:
        return list(self._defaults)

    def get(self, name: str) -> Any:
        return self._given.get(
            name, self._defaults[checked_choice("a parameter", name, *self._defaults)]
        )

    def set(self, name: str, value: Any) -> None:
        kind = type(self.get(name))
        self._given[name] = value if kind is str else kind(float(value))

    def get_params(self) -> dict[str, Any]:
        return self._defaults | self._given

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def help(self, name: str) -> str:
        now, usual = self.get(name), self._defaults[name]
        return f"{name} of {self._algorithm}; now {now!r}, by default {usual!r}."

    def clear(self) -> None:
        self._sequences: list[tuple[list[Any], list[Any], int]] = []

    def append(self, xseq: Iterable[Any], yseq: Iterable[Any], group: int = 0) -> None:
        items, labels = as_lists("the sequences", [xseq, yseq])
        if len(items) != len(labels):
            raise InputError(f"there are {len(items)} items but {len(labels)} labels")
        # CRFsuite copies what it is given, so its callers may go on to change theirs.
        items = pickle.loads(pickle.dumps(items))
        self._sequences.append((items, list(labels), group))

    def train(self, model: FilePath, holdout: int = -1) -> None:
        """Write the model, unless its name is empty. The `holdout` group is only scored."""
        from zengo.crf.estimator import CRF

        if os.fspath(model):
            modelfile.check_writable(model)
        options = {_NAMES.get(name, name.replace(".", "_")): x for name, x in self._given.items()}
        (X, y), (X_dev, y_dev) = (
            [[each[n] for each in self._sequences if (each[2] == holdout) == held] for n in (0, 1)]
            for held in (False, True)
        )
        self.logparser = TrainingLog(False, self._iterated)
        self.on_start(f"Training by {self._algorithm}\n")
        crf = (
            CRF(self._algorithm, **options)
            .logged_to(self.logparser)
            .fit(X, y, X_dev or None, y_dev or None)
        )
        self.on_optimization_end(f"{self.logparser.stop_reason}\n")
        if os.fspath(model):
            crf.save(model, "crfsuite")
        accuracy = self.logparser.dev_accuracy
        self.on_end("" if accuracy is None else f"Holdout accuracy: {accuracy:.4f}\n")

    def _iterated(self, line: str) -> None:
        self.on_iteration(line + "\n", self.logparser.last_iteration)

    def message(self, message: str) -> None:
        if self.verbose:
            print(message, end="")

    def on_start(self, log: str) -> None:
        self.message(log)

    def on_iteration(self, log: str, info: Any) -> None:
        self.message(log)

    on_optimization_end = on_end = on_start


BaseTrainer = Trainer


class Tagger:
    """It remembers the sequence that was last set or tagged."""

    def __init__(self) -> None:
        self.close()

    def open(self, name: FilePath) -> Self:
        return self._adopt(model_in(modelfile.read_bytes(name), name))

    def open_inmemory(self, value: bytes) -> Self:
        return self._adopt(model_in(bytes(value), "the data"))

    def close(self) -> None:
        self._tagger: SequenceTagger | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def labels(self) -> list[Label]:
        return self._open().labels()

    def set(self, xseq: Iterable[Any]) -> None:
        self._open().set(xseq)

    def tag(self, xseq: Iterable[Any] | None = None) -> list[Label]:
        return self._open().tag(xseq)

    def probability(self, yseq: list[Label]) -> float:
        return self._open().probability(yseq)

    def marginal(self, y: Label, pos: int) -> float:
        return self._open().marginal(y, pos)

    def info(self) -> SimpleNamespace:
        model = self._open().model
        labels, attributes = (
            {x: str(n) for n, x in enumerate(each)}
            for each in (model.labels, model.attributes.strings.tolist())
        )
        header = {
            "magic": "lCRF",
            "type": "FOMC",
            "num_labels": str(len(labels)),
            "num_attrs": str(len(attributes)),
        }
        weights = {
            "transitions": model.transition_features(),
            "state_features": model.state_features(),
        }
        return SimpleNamespace(header=header, labels=labels, attributes=attributes, **weights)

    def dump(self, filename: FilePath | None = None) -> None:
        """CRFsuite's listing of a model, to a file or to standard output."""
        info = self.info()
        sections = {
            "FILEHEADER": (f"{name}: {value}" for name, value in info.header.items()),
            "LABELS": (f"{n:>5}: {name}" for name, n in info.labels.items()),
            "ATTRIBUTES": (f"{n:>5}: {name}" for name, n in info.attributes.items()),
            "TRANSITIONS": (f"(1) {a} --> {b}: {x:f}" for (a, b), x in info.transitions.items()),
            "STATE_FEATURES": (
                f"(0) {a} --> {b}: {x:f}" for (a, b), x in info.state_features.items()
            ),
        }
        text = "".join(
            f"{name} = {{\n" + "".join(f"  {x}\n" for x in lines) + "}\n\n"
            for name, lines in sections.items()
        )
        if filename is None:
            print(text, end="")
        else:
            Path(filename).write_text(text, "utf-8", "backslashreplace")

    def _adopt(self, model: Model) -> Self:
        self._tagger = SequenceTagger(model)
        return self

    def _open(self) -> SequenceTagger:
        if self._tagger is None:
            raise InputError("the tagger is not opened")
        return self._tagger
