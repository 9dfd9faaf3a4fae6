"""What a fitted `CRF` shows of itself, in the forms that sklearn-crfsuite's users read."""

import math
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import Label, as_lists
from zengo.crf.items import read_items
from zengo.crf.model import Model
from zengo.engine.chain import Chain
from zengo.optim.lbfgs import Iteration


class TrainingLog:
    """`training_log_`: a dict for each iteration, and why training stopped."""

    def __init__(self, verbose: bool, listener: Callable[[str], None] | None = None) -> None:
        self._listener = listener
        self.featgen_num_features = 0
        self.iterations: list[dict[str, Any]] = []
        self.training_seconds = 0.0
        self.stop_reason = ""
        self.dev_accuracy: float | None = None
        self._verbose, self._started = verbose, time.perf_counter()

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None

    def begin(self, weights: int) -> None:
        self.featgen_num_features, self._started = weights, time.perf_counter()

    def ended(self, reason: str) -> "TrainingLog":
        self.stop_reason = reason
        self.say(reason)
        return self

    def record(self, iteration: Iteration) -> None:
        seconds = time.perf_counter() - self._started - self.training_seconds
        self.training_seconds += seconds
        self.iterations.append({**iteration._asdict(), "time": seconds})
        line = (
            f"Iter {iteration.num:<4} time={seconds:<6.3f} loss={iteration.loss:<10.2f} "
            f"active={iteration.active_features:<7} feature_norm={iteration.feature_norm:.2f}"
        )
        (self._listener or self.say)(line)

    def say(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stderr)


def single_scores(model: Model, xseq: Iterable[Any]) -> tuple[Array, Array]:
    """One sequence's scores and bounds."""
    features = read_items(as_lists("X", [xseq])).numbered(model.attributes.find)
    return model.scores(features), features.bounds


class SequenceTagger:
    """`tagger_`: pycrfsuite.Tagger's queries about the sequence that was last set or tagged."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.set([])

    def labels(self) -> list[Label]:
        return list(self.model.labels)

    def set(self, xseq: Any) -> None:
        self._scored = single_scores(self.model, xseq)
        self._marginals: Array | None = None

    def tag(self, xseq: Any = None) -> list[Label]:
        if xseq is not None:
            self.set(xseq)
        return list(map(self.model.labels.__getitem__, self.model.decode(*self._scored).tolist()))

    def log_probability(self, yseq: list[Label]) -> float:
        chain = Chain(self._scored[0][:, : len(self.model.labels)], self.model.links.transitions)
        return float(chain.log_prob([self._number(label) for label in yseq]))

    def probability(self, yseq: list[Label]) -> float:
        return math.exp(self.log_probability(yseq))

    def marginal(self, y: Label, pos: int) -> float:
        if self._marginals is None:
            self._marginals = self.model.marginals(*self._scored)
        if not 0 <= pos < len(self._marginals):
            raise InputError(f"position {pos} is outside the {len(self._marginals)} tokens")
        return float(self._marginals[pos, self._number(y)])

    def _number(self, label: Label) -> int:
        if label not in self.model.labels:
            raise InputError(f"the model has no label {label!r}")
        return self.model.labels.index(label)
