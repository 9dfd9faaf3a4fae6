"""The rules that split a run of characters without spaces into words and punctuation."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from zengo.base.lazy import lazy
from zengo.corpus.document import Offsets
from zengo.corpus.text.characters import kinds_of

#: The most pieces that are joined into one of the `whole` tokens.
MOST_PIECES = 8
_VERSION = 2
_SETS = "whole", "clitics", "elisions"
_WORD = "[a0][a0~]*+"


@dataclass(frozen=True)
class SplitRules:
    """By default "e-mail", "3,000.5" and web addresses stay whole, and other marks stand alone.

    Model files hold these settings, so what they do must never change.
    """

    #: The marks that stay inside a token: between two digits, and anywhere else.
    in_numbers: str = "&',-./:@_"
    in_words: str = "&'-.@_"
    #: The marks that stay on the front of a word, as in "#tag", and on its end, as in "5%".
    prefixes: str = ""
    suffixes: str = ""
    addresses: bool = True
    #: Tokens that are kept though the rules would split them, such as "Mr.".
    whole: frozenset[str] = frozenset()
    #: In lower case, the endings ("n't") and the openings ("l'") that are split off a word.
    clitics: frozenset[str] = frozenset()
    elisions: frozenset[str] = frozenset()
    #: If the corpus was in a script without spaces, the mean length of its words.
    word_length: float = 0.0

    def pieces(self, run: str) -> list[Offsets]:
        """Return the tokens of a text that has no white space."""
        if run.isalnum():
            return [(0, len(run))]
        kinds = kinds_of(run)
        pieces = [match.span() for match in self._pattern.finditer(kinds)]
        if len(pieces) > 1:
            pieces = self._joined(run, pieces)
        if "'" not in kinds:
            return pieces
        return [part for piece in pieces for part in self._without_clitics(run, *piece)]

    @lazy
    def _pattern(self) -> re.Pattern[str]:
        """Match a token in the `kinds_of` a text."""
        in_number = f"(?<=0){_one_of(self.in_numbers)}(?=0)"
        in_word = f"(?!(?<=0).0){_one_of(self.in_words)}"
        prefix = f"(?:{_one_of(self.prefixes)}_{{0,3}})?"
        suffix = f"{_one_of(self.suffixes)}{{0,3}}"
        word = f"{prefix}{_WORD}(?:(?:{in_number}|{in_word}){_WORD})*+{suffix}"
        address = ["a{2,8}://.*[a0/]"] if self.addresses else []
        return re.compile("|".join([*address, word, r"\.++", "-++", ".~*+"]))

    def _joined(self, run: str, pieces: list[Offsets]) -> list[Offsets]:
        """Join the longest runs of pieces that make one of the `whole` tokens, or a clitic."""
        joined, first = [], 0
        while first < len(pieces):
            start = pieces[first][0]
            last = min(first + MOST_PIECES, len(pieces)) - 1
            while last > first and not self._is_known(run[start : pieces[last][1]]):
                last -= 1
            joined.append((start, pieces[last][1]))
            first = last + 1
        return joined

    def _is_known(self, token: str) -> bool:
        return token in self.whole or folded(token) in self._affixes

    @lazy
    def _affixes(self) -> frozenset[str]:
        return self.clitics | self.elisions

    @lazy
    def _longest_affix(self) -> int:
        return max(map(len, self._affixes), default=0)

    def _without_clitics(self, run: str, start: int, end: int) -> list[Offsets]:
        if run[start:end] in self.whole:
            return [(start, end)]
        lengths = range(min(self._longest_affix, end - start - 1), 0, -1)
        opening = next((n for n in lengths if folded(run[start : start + n]) in self.elisions), 0)
        ending = next((n for n in lengths if folded(run[end - n : end]) in self.clitics), 0)
        if opening + ending >= end - start:
            opening = 0
        edges = start, start + opening, end - ending, end
        return [(edges[n], edges[n + 1]) for n in range(3) if edges[n] < edges[n + 1]]

    def settings(self) -> dict[str, Any]:
        own = asdict(self)
        return {"rules": _VERSION} | own | {name: sorted(own[name]) for name in _SETS}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        if settings["rules"] == 1:
            # Version 1 had the default marks, and joined no more than two pieces.
            usual = cls()
            whole = frozenset(x for x in _texts(settings["whole"]) if len(usual.pieces(x)) == 2)
            return replace(usual, whole=whole, clitics=_texts(settings["clitics"]))
        if settings["rules"] != _VERSION or not 0 <= settings["word_length"] < 1e6:
            raise ValueError("invalid tokeniser")
        return cls(
            in_numbers="".join(settings["in_numbers"]),
            in_words="".join(settings["in_words"]),
            prefixes="".join(settings["prefixes"]),
            suffixes="".join(settings["suffixes"]),
            addresses=bool(settings["addresses"]),
            whole=_texts(settings["whole"]),
            clitics=_texts(settings["clitics"]),
            elisions=_texts(settings["elisions"]),
            word_length=float(settings["word_length"]),
        )


def folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _one_of(marks: str) -> str:
    return f"[{re.escape(marks)}]" if marks else r"[^\s\S]"


def _texts(values: Any) -> frozenset[str]:
    if not all(isinstance(value, str) and value for value in values):
        raise ValueError("invalid tokeniser")
    return frozenset(values)
