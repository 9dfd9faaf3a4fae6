"""What a fitted `CRF` shows of itself, in the forms that sklearn-crfsuite's users read."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import Label
from zengo.crf.model import Model
from zengo.engine.chain import Chain
from zengo.optim.lbfgs import Iteration


class TrainingLog:
    """`training_log_`: a dict for each iteration, and why training stopped."""

    def __init__(self, featgen_num_features: int, verbose: bool) -> None:
        self.featgen_num_features = featgen_num_features
        self.iterations: list[dict[str, Any]] = []
        self.training_seconds = 0.0
        self.stop_reason = ""
        self.dev_accuracy: float | None = None
        self._verbose, self._started = verbose, time.perf_counter()

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None

    def record(self, iteration: Iteration) -> None:
        seconds = time.perf_counter() - self._started - self.training_seconds
        self.training_seconds += seconds
        self.iterations.append({**iteration._asdict(), "time": seconds})
        self.say(
            f"Iter {iteration.num:<4} time={seconds:<6.3f} loss={iteration.loss:<10.2f} "
            f"active={iteration.active_features:<7} feature_norm={iteration.feature_norm:.2f}"
        )

    def say(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stderr)


class SequenceTagger:
    """`tagger_`: pycrfsuite.Tagger's queries about the sequence that was last set or tagged."""

    def __init__(self, model: Model, scores_of: Callable[[Any], Array]) -> None:
        self._model, self._scores_of = model, scores_of
        self.set([])

    def labels(self) -> list[Label]:
        return list(self._model.labels)

    def set(self, xseq: Any) -> None:
        scores = self._scores_of(xseq)[:, : len(self._model.labels)]
        self._chain = Chain(scores, self._model.links.transitions)
        self._marginals: Array | None = None

    def tag(self, xseq: Any = None) -> list[Label]:
        if xseq is not None:
            self.set(xseq)
        return [self._model.labels[step] for step in self._chain.best().steps]

    def log_probability(self, yseq: list[Label]) -> float:
        return float(self._chain.log_prob([self._number(label) for label in yseq]))

    def probability(self, yseq: list[Label]) -> float:
        return math.exp(self.log_probability(yseq))

    def marginal(self, y: Label, pos: int) -> float:
        if self._marginals is None:
            self._marginals = self._chain.marginals()
        if not 0 <= pos < len(self._marginals):
            raise InputError(f"position {pos} is outside the {len(self._marginals)} tokens")
        return float(self._marginals[pos, self._number(y)])

    def _number(self, label: Label) -> int:
        if label not in self._model.labels:
            raise InputError(f"the model has no label {label!r}")
        return self._model.labels.index(label)
