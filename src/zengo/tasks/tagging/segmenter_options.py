"""The options of a `Segmenter`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from zengo.base.checks import checked_count, checked_non_negative
from zengo.base.errors import InputError
from zengo.base.options import Options, option
from zengo.corpus.segmenting.defaults import C1, C2_CANDIDATES, MAX_ITERATIONS


def _checked_words(name: str, value: Any) -> str | list[str]:
    """Return a file's name as it is, and words in memory as a list."""
    if isinstance(value, str):
        return value
    words = list(value) if isinstance(value, Iterable) else [value]
    for word in words:
        if not isinstance(word, str):
            advice = "; name one file, not several" if isinstance(word, os.PathLike) else ""
            raise InputError(f"{name} must be a file or a list of strings, not of {word!r}{advice}")
    return words


@dataclass(frozen=True)
class SegmenterOptions(Options):
    """How a segmenter is trained. A saved one needs none of these."""

    words: Any = option(
        None,
        "A file with a word on each line, to use beside the corpus's own words. In Python it may "
        "also be a list of words.",
        check=_checked_words,
        is_path=True,
        metavar="FILE",
    )
    c1: float = option(
        C1,
        "The L1 penalty, which makes the model smaller by setting weights to zero.",
        check=checked_non_negative,
    )
    c2: float | None = option(
        None,
        "The L2 penalty, which keeps weights small.",
        check=checked_non_negative,
        default_text=f"chosen on dev data, or else {C2_CANDIDATES[0]}",
    )
    max_iterations: int = option(
        MAX_ITERATIONS, "The most iterations of L-BFGS in each fit.", check=checked_count
    )

    def input_paths(self) -> list[str]:
        return [self.words] if isinstance(self.words, str) else []

    def values_for_training(self) -> dict[str, Any]:
        # The model holds the words, so there is no need to list them again.
        return {name: value for name, value in self.values().items() if name != "words"}
