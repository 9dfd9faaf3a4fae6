"""Raw text into tokens, with their character offsets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from zengo.corpus.sentence import Sentence

# Matched against a text's kinds: "a" is a letter, "0" a digit, "~" a mark or joiner that belongs
# to what precedes it, and "!" any punctuation or symbol that the pattern does not name.
_TOKEN = re.compile(
    r"""
    a{2,8}://[^ ]*[a0/]                                    # an address
    | [a0][a0~]*+ (?: (?: [-'.&@_] | (?<=0)[,:/](?=0) ) [a0][a0~]*+ )*+   # a word or a number
    | \.++ | -++ | [^ ]~*+                                 # punctuation
    """,
    re.VERBOSE,
)
_CLITIC = re.compile(r"[^\W\d_]?['’][^\W\d_]{1,2}")


class _Kinds(dict[int, str]):
    """A table for `str.translate` that keeps every character's position."""

    def __missing__(self, code: int) -> str:
        character = "'" if chr(code) == "’" else chr(code)
        category = unicodedata.category(character)
        kind = {"L": "a", "N": "0", "M": "~"}.get(category[0], "~" if category == "Cf" else "!")
        self[code] = " " if character.isspace() else character if character in "-'.&@_,:/" else kind
        return self[code]


_KINDS = _Kinds()


class Tokeniser:
    """Splits at spaces and around punctuation, but keeps "e-mail", "3.5" and addresses whole.

    `whole` are tokens to keep with their punctuation ("Mr."); `clitics` are endings to split off
    ("n't"). Model files name these `RULES`, so what they do must never change.
    """

    RULES = 1
    #: Whether it finds words in text with no spaces, so that a line with none is still raw text.
    analyses = False

    def __init__(self, whole: Iterable[str] = (), clitics: Iterable[str] = ()) -> None:
        self._whole, self._clitics = frozenset(whole), tuple(sorted(clitics, key=_longest_first))

    @classmethod
    def learn(cls, counts: Mapping[str, int]) -> Self:
        """Follow a corpus, given how often it has each token."""
        whole = [
            token
            for token, count in counts.items()
            if token.endswith(".") and token[:1].isalpha() and count > counts.get(token[:-1], 0)
        ]
        alone, attached = Counter[str](), Counter[str]()
        for token, count in counts.items():
            if _CLITIC.fullmatch(token):
                alone[_folded(token)] += count
            elif "'" in (ending := _folded(token[1:][-4:])):
                attached.update({ending[i:]: count for i in range(len(ending))})
        # "n't" and "'s" are endings; "l'an" or "I'm", which can open a word, are not.
        clitics = [c for c, n in alone.items() if n > attached[c] and (c[0] == "'" or c == "n't")]
        return cls(whole, clitics)

    def settings(self) -> dict[str, Any]:
        return {"rules": self.RULES, "whole": sorted(self._whole), "clitics": list(self._clitics)}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        if settings["rules"] != cls.RULES or not all(map(_CLITIC.fullmatch, settings["clitics"])):
            raise ValueError("invalid tokeniser")
        return cls(settings["whole"], settings["clitics"])

    def split(self, texts: Sequence[str]) -> list[Sentence]:
        sentences = []
        for text in texts:
            kinds = text.translate(_KINDS)
            offsets = [match.span() for match in _TOKEN.finditer(kinds)]
            if "'" in kinds or "." in kinds:
                offsets = self._adjusted(text, kinds, offsets)
            tokens = [text[start:end] for start, end in offsets]
            sentences.append(Sentence(tokens, text=text, offsets=offsets))
        return sentences

    def _adjusted(
        self, text: str, kinds: str, offsets: list[tuple[int, int]]
    ) -> list[tuple[int, int]]:
        adjusted: list[tuple[int, int]] = []
        for start, end in offsets:
            if adjusted and adjusted[-1][1] == start:
                joined = text[adjusted[-1][0] : end]
                if joined in self._whole or _folded(joined) in self._clitics:
                    start = adjusted.pop()[0]
            if "'" in kinds[start + 1 : end]:
                word = _folded(text[start + 1 : end])
                if ending := next((len(c) for c in self._clitics if word.endswith(c)), 0):
                    adjusted.append((start, end - ending))
                    start = end - ending
            adjusted.append((start, end))
        return adjusted


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _longest_first(clitic: str) -> tuple[int, str]:
    return -len(clitic), clitic
