"""python-crfsuite's `Tagger`, which is also what `CRF.tagger_` gives."""

import math
from collections.abc import Iterable
from typing import Any, Self

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.labels import Label
from zengo.base.writing import FilePath, write_whole
from zengo.crf.crfsuite.model_format import model_from_bytes, read_model
from zengo.crf.crfsuite.model_info import ModelInfo, dump_text, model_info
from zengo.crf.model import CRFModel
from zengo.crf.prediction import label_list, score_sequence


class _TaggerError(InputError, RuntimeError):
    """A query that the tagger cannot answer, for which python-crfsuite raises RuntimeError."""


class SequenceTagger:
    """Tag one sequence at a time with a CRF, as python-crfsuite's `Tagger` does.

    A tagger has a *current sequence*, which is the one that was last set or tagged, and its
    probabilities are about that. So threads must not share a tagger.

    Examples
    --------
    >>> from zengo import CRF
    >>> from zengo.compat import pycrfsuite
    >>> crf = CRF(c2=0.1).fit([[["cats"], ["sleep"]]], [["NOUN", "VERB"]])
    >>> crf.save("model.crfsuite", format="crfsuite")
    >>> with pycrfsuite.Tagger().open("model.crfsuite") as tagger:
    ...     print(tagger.tag([["dogs"], ["sleep"]]))
    ...     print(round(tagger.marginal("VERB", 1), 1))
    ['NOUN', 'VERB']
    0.8
    """

    # These defaults are the class's, so that a subclass need not call `__init__`.
    _opened_model: CRFModel | None = None
    _marginals: Array | None = None
    #: The current sequence's scores, and its bounds.
    _scored: tuple[Array, Array]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In earlier releases, the adapter held a tagger, and a tagger held its model as `model`.
        if isinstance(state.get("_tagger"), SequenceTagger):
            state = vars(state["_tagger"])
        vars(self).update(state)
        if isinstance(state.get("model"), CRFModel):
            self._opened_model = vars(self).pop("model")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, name: FilePath) -> Self:
        """Read a model from a file.

        Parameters
        ----------
        name : str or path
            A model file of CRFsuite's, or one that `zengo.CRF` saved.

        Returns
        -------
        self : Tagger
            The tagger, which a `with` block closes at its end.
        """
        return self._use_model(read_model(name))

    def open_inmemory(self, value: bytes) -> Self:
        """Read a model from the bytes of its file.

        Parameters
        ----------
        value : bytes
            The contents of a file that `open` would take. The tagger does not need them afterwards.

        Returns
        -------
        self : Tagger
            The tagger, which a `with` block closes at its end.
        """
        return self._use_model(model_from_bytes(bytes(value), "the data"))

    def close(self) -> None:
        """Let go of the model."""
        self._opened_model = None

    def labels(self) -> list[Label]:
        """Return the model's labels.

        Returns
        -------
        list of labels
            A new list, in the order of their first appearance in training.
        """
        return list(self._require_model().labels)

    def set(self, xseq: Iterable[Any]) -> None:
        """Make a sequence the current one.

        Parameters
        ----------
        xseq : list or ItemSequence
            Each token's features, as for `zengo.CRF`.
        """
        self._scored = score_sequence(self._require_model(), xseq)
        self._marginals = None

    def tag(self, xseq: Iterable[Any] | None = None) -> list[Label]:
        """Return the most probable labels of a sequence, which becomes the current one.

        Parameters
        ----------
        xseq : list or ItemSequence, default=None
            Each token's features. None stands for the current sequence.

        Returns
        -------
        list of labels
            A label for each token.
        """
        model = self._require_model()
        if xseq is not None:
            self.set(xseq)
        return label_list(model, model.transitions.best_paths(*self._scored))

    def probability(self, yseq: Iterable[Label]) -> float:
        """Return the probability that the current sequence has these labels.

        Parameters
        ----------
        yseq : list of labels
            A label for each token.

        Returns
        -------
        float
            P(yseq | the current sequence). For a long sequence it may underflow to 0.
        """
        return math.exp(self.log_probability(yseq))

    def log_probability(self, yseq: Iterable[Label]) -> float:
        """Return the log probability that the current sequence has these labels.

        Parameters
        ----------
        yseq : list of labels
            A label for each token.

        Returns
        -------
        float
            The natural logarithm of what `probability` returns, which does not underflow.
        """
        transitions = self._require_model().transitions
        scores, _ = self._scored
        return float(transitions.chain(scores).log_prob([self._label_id(label) for label in yseq]))

    def marginal(self, y: Label, pos: int) -> float:
        """Return the probability that one token of the current sequence has a label.

        Parameters
        ----------
        y : label
            One of the model's labels.
        pos : int
            The token's position, from 0.

        Returns
        -------
        float
            The sum of the probabilities of all the labellings that have `y` at `pos`.
        """
        transitions = self._require_model().transitions
        if self._marginals is None:
            self._marginals = transitions.forward_backward(*self._scored).marginals
        if not 0 <= pos < len(self._marginals):
            raise InputError(f"position {pos} is outside the {len(self._marginals)} tokens")
        return float(self._marginals[pos, self._label_id(y)])

    def info(self) -> ModelInfo:
        """Return the model's names and weights.

        Returns
        -------
        ModelInfo
            It has the dicts `header`, `labels`, `attributes`, `transitions` and `state_features`.
        """
        return model_info(self._require_model())

    def dump(self, filename: FilePath | None = None) -> None:
        """Write the listing of the model that `crfsuite dump` would print.

        Parameters
        ----------
        filename : str or path, default=None
            The file to write. None stands for standard output.
        """
        text = dump_text(self.info())
        if filename is None:
            print(text, end="")
        else:
            write_whole(filename, text.encode("utf-8", "backslashreplace"), "listing")

    def _use_model(self, model: CRFModel) -> Self:
        self._opened_model = model
        SequenceTagger.set(self, [])  # A subclass's `set` may expect what its users pass.
        return self

    def _require_model(self) -> CRFModel:
        if self._opened_model is None:
            raise _TaggerError("the tagger is not opened")
        return self._opened_model

    def _label_id(self, label: Label | bytes) -> int:
        labels = self._require_model().labels
        try:
            return labels.index(label.decode() if isinstance(label, bytes) else label)
        except ValueError:
            raise _TaggerError(f"the model has no label {label!r}") from None


def tagger_of(model: CRFModel) -> SequenceTagger:
    """Return a tagger that has this model open."""
    return SequenceTagger()._use_model(model)
