"""What a user can set for training a tagger, and what training reports back."""

import math
import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.settings import keep_as_text, require_counts, require_positive
from zengo.corpus.options import CorpusOptions

THRESHOLDS = (0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)


@dataclass(frozen=True)
class LabelOptions(CorpusOptions):
    """What every tagger has."""

    #: "viterbi", or the probability above which a span is worth predicting.
    decoding: str | float = "auto"
    #: "none" for plain labels, or a tag scheme's name.
    scheme: str = "auto"
    #: A label that stands for no label.
    unlabelled: str | None = None
    #: Files of phrases, a match with which is one more input column.
    gazetteer: Any = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        paths = (
            [self.gazetteer] if isinstance(self.gazetteer, str | os.PathLike) else self.gazetteer
        )
        object.__setattr__(self, "gazetteer", [os.fspath(path) for path in paths or ()])

    @property
    def threshold(self) -> float | None:
        if self.decoding in ("auto", "viterbi"):
            return None
        try:
            if 0.01 <= float(self.decoding) < 1:
                return float(self.decoding)
        except (TypeError, ValueError):
            pass
        raise InputError(
            f"decoding must be auto, viterbi or from 0.01 to below 1, not {self.decoding!r}"
        )

    def require_fitting_decoding(self, can_abstain: bool) -> None:
        """Refuse a threshold for labels among which none means that there is no span."""
        if self.threshold is not None and not can_abstain:
            raise InputError("decoding by a threshold needs span labels, O among them")

    def thresholds(self, can_abstain: bool) -> list[float | None]:
        """The ways to decode that dev data may choose among, the default first."""
        self.require_fitting_decoding(can_abstain)
        return [self.threshold, *(THRESHOLDS if self.decoding == "auto" and can_abstain else ())]


@dataclass(frozen=True)
class Options(LabelOptions):
    """For a CRF. What is None or "auto" is chosen on dev data if there is any."""

    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    #: "likelihood", "softmax-margin" or "f1".
    objective: str = "auto"
    #: A CRF++ template file, in place of the built-in features.
    template: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        keep_as_text(self, "template")


@dataclass(frozen=True)
class MarkovOptions(LabelOptions):
    """For an HMM."""

    #: Of EM, which runs only if some labels are missing or there is unlabelled text.
    max_iterations: int = 3
    #: The most that unlabelled text weighs, against 1 for the labelled text.
    text_weight: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        require_counts(self, max_iterations=(0, math.inf))
        require_positive(self, "text_weight")


def describe(facts: dict[str, Any]) -> str:
    """The settings among a summary's facts."""
    names = "c1", "c2", "margin", "best_epoch", "iterations", "temperature", "threshold"
    settings = [f"{name}={facts[name]:g}" for name in names if facts.get(name) is not None]
    return " ".join(filter(None, [facts.get("objective"), *settings]))


class Progress(NamedTuple):
    """Training's state: its stage, of how many, and the iterations done in that stage."""

    stage: int
    stages: int
    description: str
    iteration: int
    iterations: int
