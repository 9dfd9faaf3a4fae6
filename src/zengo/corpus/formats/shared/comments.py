"""The comments that column files and CoNLL-U share."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from zengo.base.arrays import Array

NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*\S))?")


def by_sentence(marks: Mapping[int, Any], first_lines: Array) -> dict[int, Any]:
    """Return what some lines say, by the number of the sentence that each comes before."""
    lines = sorted(marks)
    sentences = np.searchsorted(first_lines, lines).tolist()
    return {sentence: marks[line] for sentence, line in zip(sentences, lines, strict=True)}
