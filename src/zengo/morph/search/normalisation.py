"""NFKC, with the way back to the original's offsets."""

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.morph.search.searcher import Found
from zengo.morph.search.viterbi import END, START

nfkc = functools.partial(unicodedata.normalize, "NFKC")


class _Alone(dict[int, str]):
    """A table for `str.translate`: each character's own normal form."""

    def __missing__(self, code: int) -> str:
        self[code] = nfkc(chr(code))
        return self[code]


_ALONE = _Alone()


def origins(text: str, normal: str) -> tuple[Array, Array] | None:
    """For each character of the normal form, the start and end of what it came from; None if
    every character keeps its place."""
    if len(text) == len(normal) and (text == normal or text.translate(_ALONE) == normal):
        return None
    cuts = [0]
    for at in range(1, len(text)):
        alone = _ALONE[ord(text[at])]
        if not unicodedata.combining(alone[0]):
            before = text[cuts[-1] : at]
            if nfkc(before + text[at]) == nfkc(before) + alone:
                cuts.append(at)
    ends = [*cuts[1:], len(text)]
    sizes = [len(nfkc(text[start:end])) for start, end in zip(cuts, ends, strict=True)]
    return np.repeat(cuts, sizes), np.repeat(ends, sizes)


def in_original(found: Found, texts: Sequence[str], normal: Sequence[str]) -> Found:
    """Words found in the normal forms, with START and END moved to the texts'."""
    words = found.words.copy()
    for t, pair in enumerate(zip(texts, normal, strict=True)):
        if places := origins(*pair):
            own = words[found.bounds[t] : found.bounds[t + 1]]
            own[:, START], own[:, END] = places[0][own[:, START]], places[1][own[:, END] - 1]
    return found._replace(words=words)
