"""What a user can set for training a tagger, and what training reports back."""

from dataclasses import dataclass
from typing import NamedTuple

from zengo.base.errors import InputError


@dataclass(frozen=True)
class Options:
    """What is None or "auto" is chosen on dev data if there is any, and otherwise has a default."""

    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    #: "likelihood", "softmax-margin" or "f1".
    objective: str = "auto"
    #: "viterbi", or the probability above which a span is worth predicting.
    decoding: str | float = "auto"
    #: "none" for plain labels, or a tag scheme's name.
    scheme: str = "auto"
    #: A label that stands for no label.
    unlabelled: str | None = None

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


class Progress(NamedTuple):
    """Training's state: its stage, of how many, and the iterations done in that stage."""

    stage: int
    stages: int
    description: str
    iteration: int
    iterations: int
