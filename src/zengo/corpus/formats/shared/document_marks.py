"""The comment that opens a document, in column files and in CoNLL-U."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.corpus.io.fields import Lines

T = TypeVar("T")

_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(?P<id>.*\S))?")


def document_comments(lines: Lines, comments: Iterable[int]) -> dict[int, str | None]:
    """Return the id, if it gives one, of each of these comments that opens a document."""
    matches = ((line, _NEW_DOCUMENT.match(lines.text(line))) for line in comments)
    return {line: match["id"] for line, match in matches if match}


def by_next_sentence(by_line: Mapping[int, T], first_lines: Array) -> dict[int, T]:
    """Return what some lines say, by the number of the sentence that each comes before."""
    lines = sorted(by_line)
    sentences = np.searchsorted(first_lines, lines).tolist()
    return {sentence: by_line[line] for sentence, line in zip(sentences, lines, strict=True)}
