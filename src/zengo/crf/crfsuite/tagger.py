"""What a fitted `CRF` shows of itself, in the forms that CRFsuite's users read."""

import contextlib
import math
import os
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import Label
from zengo.base.writing import FilePath, write_whole
from zengo.crf.crfsuite.model_file import header_fields, model_in, read_model
from zengo.crf.model import CRFModel
from zengo.crf.prediction import label_list, single_scores
from zengo.crf.training.log import TrainingLog
from zengo.engine import Chain

# Pickles from earlier releases look for `TrainingLog` here.
__all__ = ["ModelFile", "ModelInfo", "SequenceTagger", "TrainingLog"]


class _TaggerError(InputError, RuntimeError):
    """A query that the tagger cannot answer, for which python-crfsuite raises RuntimeError."""


@dataclass
class ModelInfo:
    """A model's names and weights. As in python-crfsuite, the names' numbers are strings."""

    header: dict[str, str]
    labels: dict[Label, str]
    attributes: dict[str, str]
    transitions: dict[tuple[Label, Label], float]
    state_features: dict[tuple[str, Label], float]

    @classmethod
    def of(cls, model: CRFModel) -> Self:
        return cls(
            header_fields(model),
            {label: str(number) for number, label in enumerate(model.labels)},
            {name: str(number) for number, name in enumerate(model.attributes.strings.tolist())},
            model.transition_features(),
            model.state_features(),
        )

    def listing(self) -> str:
        """Return the text that `crfsuite dump` prints."""
        sections = {
            "FILEHEADER": (f"{name}: {value}" for name, value in self.header.items()),
            "LABELS": (f"{number:>5}: {name}" for name, number in self.labels.items()),
            "ATTRIBUTES": (f"{number:>5}: {name}" for name, number in self.attributes.items()),
            "TRANSITIONS": (f"(1) {a} --> {b}: {x:f}" for (a, b), x in self.transitions.items()),
            "STATE_FEATURES": (
                f"(0) {a} --> {b}: {x:f}" for (a, b), x in self.state_features.items()
            ),
        }
        return "".join(
            f"{name} = {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n\n"
            for name, lines in sections.items()
        )


class SequenceTagger:
    """python-crfsuite's `Tagger`, which remembers the sequence that was last set or tagged."""

    # These are the class's, so that a subclass need not call `__init__`.
    _opened_model: CRFModel | None = None
    _scored: tuple[Array, Array]
    _marginals: Array | None = None

    def __init__(self, model: CRFModel | None = None) -> None:
        if model is not None:
            self._adopt(model)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state.get("_tagger"), SequenceTagger):  # An earlier release's adapter.
            state = vars(state["_tagger"])
        vars(self).update(state)
        if isinstance(state.get("model"), CRFModel):  # Its name in earlier releases.
            self._opened_model = vars(self).pop("model")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, name: FilePath) -> Self:
        """Read a model file of CRFsuite's or of `zengo.CRF`'s. The result suits `with`."""
        return self._adopt(read_model(name))

    def open_inmemory(self, value: bytes) -> Self:
        """Read a model from the bytes of its file. The result suits `with`."""
        return self._adopt(model_in(bytes(value), "the data"))

    def close(self) -> None:
        """Let go of the model."""
        self._opened_model = None

    def labels(self) -> list[Label]:
        """Return the model's labels."""
        return list(self._opened().labels)

    def set(self, xseq: Iterable[Any]) -> None:
        """Make these tokens' features the sequence that later queries are about."""
        self._scored = single_scores(self._opened(), xseq)
        self._marginals = None

    def tag(self, xseq: Iterable[Any] | None = None) -> list[Label]:
        """Return the most probable labels of this sequence, or by default of the current one."""
        model = self._opened()
        if xseq is not None:
            self.set(xseq)
        return label_list(model, model.decode(*self._scored))

    def log_probability(self, yseq: Iterable[Label]) -> float:
        """Return the log probability that the current sequence has these labels."""
        model = self._opened()
        chain = Chain(self._scored[0][:, : len(model.labels)], model.links.transitions)
        return float(chain.log_prob([self._number(label) for label in yseq]))

    def probability(self, yseq: Iterable[Label]) -> float:
        """Return the probability that the current sequence has these labels."""
        return math.exp(self.log_probability(yseq))

    def marginal(self, y: Label, pos: int) -> float:
        """Return the probability that the current sequence has the label `y` at position `pos`."""
        model = self._opened()
        if self._marginals is None:
            self._marginals = model.marginals(*self._scored)
        if not 0 <= pos < len(self._marginals):
            raise InputError(f"position {pos} is outside the {len(self._marginals)} tokens")
        return float(self._marginals[pos, self._number(y)])

    def info(self) -> ModelInfo:
        """Return the model's names and weights, and the header of its file in CRFsuite's format."""
        return ModelInfo.of(self._opened())

    def dump(self, filename: FilePath | None = None) -> None:
        """Write CRFsuite's listing of the model to a file, or by default to standard output."""
        text = self.info().listing()
        if filename is None:
            print(text, end="")
        else:
            write_whole(filename, text.encode("utf-8", "backslashreplace"), "listing")

    def _adopt(self, model: CRFModel) -> Self:
        self._opened_model = model
        SequenceTagger.set(self, [])  # A subclass's `set` may expect what its users pass.
        return self

    def _opened(self) -> CRFModel:
        if self._opened_model is None:
            raise _TaggerError("the tagger is not opened")
        return self._opened_model

    def _number(self, label: Label | bytes) -> int:
        try:
            return self._opened().labels.index(
                label.decode() if isinstance(label, bytes) else label
            )
        except ValueError:
            raise _TaggerError(f"the model has no label {label!r}") from None


@dataclass(frozen=True)
class ModelFile:
    """sklearn-crfsuite's `modelfile`: the name of a file that holds the model, or None."""

    name: FilePath | None
    auto: bool = True  # Whether zengo chose the name.

    @classmethod
    def temporary(cls, data: bytes, keep: bool) -> Self:
        """Write a temporary file, which lasts as long as the result does unless it is kept."""
        with tempfile.NamedTemporaryFile(prefix="model", suffix=".crfsuite", delete=False) as file:
            made = cls(file.name)
            if not keep:
                weakref.finalize(made, _remove_own_file, file.name, os.getpid())
            file.write(data)
        return made


def _remove_own_file(name: str, owner: int) -> None:
    # A forked worker has a copy of the finaliser, but its parent may still need the file.
    if os.getpid() == owner:
        with contextlib.suppress(FileNotFoundError):  # Users move it to keep the model.
            os.unlink(name)
