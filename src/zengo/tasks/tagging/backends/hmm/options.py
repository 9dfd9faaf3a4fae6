"""The options of an HMM tagger."""

from dataclasses import dataclass
from functools import partial

from zengo.base.checks import checked_count, checked_positive
from zengo.base.options import option
from zengo.tasks.tagging.options import TaggerOptions


@dataclass(frozen=True)
class HMMOptions(TaggerOptions):
    """The options of an HMM tagger."""

    max_iterations: int = option(
        3,
        "The most iterations of EM, which runs only if some labels are missing or there is "
        "unlabelled text.",
        check=partial(checked_count, least=0),
    )
    text_weight: float = option(
        0.3,
        "The most that all the unlabelled text weighs, against 1 for the labelled text.",
        check=checked_positive,
    )
