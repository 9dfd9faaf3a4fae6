"""The rules that split a run of characters between two spaces into words and punctuation."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, Self

from zengo.base.lazy import lazy
from zengo.corpus.text.characters import Offsets, kinds_of

#: The most matches of the rules' pattern that are joined into one of the `whole` tokens.
MOST_JOINED = 8
_VERSION = 2
_SET_FIELDS = "whole", "clitics", "elisions"
#: No corpus has words so long, so a model file that says so is damaged.
_WORD_LENGTH_LIMIT = 1e6
#: In the `kinds_of` a text: a letter or digit, and then any more with their combining marks.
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
    #: Whether web addresses stay whole.
    addresses: bool = True
    #: Tokens that are kept though the rules would split them, such as "Mr.".
    whole: frozenset[str] = frozenset()
    #: In lower case, the endings ("n't") and the openings ("l'") that are split off a word.
    clitics: frozenset[str] = frozenset()
    elisions: frozenset[str] = frozenset()
    #: If the corpus was in a script without spaces, the mean length of its words.
    word_length: float = 0.0

    def token_offsets(self, run: str) -> list[Offsets]:
        """Return where the tokens lie in a text that has no white space."""
        if run.isalnum():
            return [(0, len(run))]
        kinds = kinds_of(run)
        offsets = [match.span() for match in self._pattern.finditer(kinds)]
        if len(offsets) > 1:
            offsets = self._with_known_tokens_joined(run, offsets)
        if "'" not in kinds:
            return offsets
        return [token for start, end in offsets for token in self._split_clitics(run, start, end)]

    def settings(self) -> dict[str, Any]:
        """Return what a model file holds of these rules."""
        values = asdict(self)
        sorted_sets = {name: sorted(values[name]) for name in _SET_FIELDS}
        return {"rules": _VERSION} | values | sorted_sets

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Return the rules that gave these settings, in this release or an earlier one."""
        if settings["rules"] == 1:
            # Version 1 had the default marks, and joined no more than two matches.
            defaults = cls()
            listed = _checked_words(settings["whole"])
            whole = frozenset(word for word in listed if len(defaults.token_offsets(word)) == 2)
            return replace(defaults, whole=whole, clitics=_checked_words(settings["clitics"]))
        if settings["rules"] != _VERSION or not 0 <= settings["word_length"] < _WORD_LENGTH_LIMIT:
            raise ValueError("invalid tokeniser")
        return cls(
            in_numbers="".join(settings["in_numbers"]),
            in_words="".join(settings["in_words"]),
            prefixes="".join(settings["prefixes"]),
            suffixes="".join(settings["suffixes"]),
            addresses=bool(settings["addresses"]),
            whole=_checked_words(settings["whole"]),
            clitics=_checked_words(settings["clitics"]),
            elisions=_checked_words(settings["elisions"]),
            word_length=float(settings["word_length"]),
        )

    @lazy
    def _pattern(self) -> re.Pattern[str]:
        """The pattern that matches a token in the `kinds_of` a text."""
        in_number = f"(?<=0){_one_of(self.in_numbers)}(?=0)"
        in_word = f"(?!(?<=0).0){_one_of(self.in_words)}"
        prefix = f"(?:{_one_of(self.prefixes)}_{{0,3}})?"
        suffix = f"{_one_of(self.suffixes)}{{0,3}}"
        alternatives = [
            f"{prefix}{_WORD}(?:(?:{in_number}|{in_word}){_WORD})*+{suffix}",
            r"\.++",  # An ellipsis.
            "-++",  # A dash.
            ".~*+",  # Any other mark.
        ]
        if self.addresses:
            alternatives.insert(0, "a{2,8}://.*[a0/]")
        return re.compile("|".join(alternatives))

    @lazy
    def _affixes(self) -> frozenset[str]:
        return self.clitics | self.elisions

    @lazy
    def _longest_affix(self) -> int:
        return max(map(len, self._affixes), default=0)

    def _with_known_tokens_joined(self, run: str, offsets: list[Offsets]) -> list[Offsets]:
        """Join the most neighbours that make one of the `whole` tokens, or a clitic."""
        joined = []
        first = 0
        while first < len(offsets):
            start, _ = offsets[first]
            for last in range(min(first + MOST_JOINED, len(offsets)) - 1, first - 1, -1):
                _, end = offsets[last]
                if last == first or self._is_known(run[start:end]):
                    break
            joined.append((start, end))
            first = last + 1
        return joined

    def _is_known(self, token: str) -> bool:
        return token in self.whole or folded(token) in self._affixes

    def _split_clitics(self, run: str, start: int, end: int) -> list[Offsets]:
        """Return a token as up to three: its longest elision, its stem and its longest clitic."""
        if run[start:end] in self.whole:
            return [(start, end)]
        lengths = range(min(self._longest_affix, end - start - 1), 0, -1)
        elision = next((n for n in lengths if folded(run[start : start + n]) in self.elisions), 0)
        clitic = next((n for n in lengths if folded(run[end - n : end]) in self.clitics), 0)
        if elision + clitic >= end - start:  # No stem would be left.
            elision = 0
        edges = start, start + elision, end - clitic, end
        return [(left, right) for left, right in pairwise(edges) if left < right]


def folded(text: str) -> str:
    """Return a text in lower case and with plain apostrophes, as clitics are listed."""
    return text.lower().replace("’", "'")


def _one_of(marks: str) -> str:
    """Return a regular expression for any of these marks. With none, it never matches."""
    return f"[{re.escape(marks)}]" if marks else r"[^\s\S]"


def _checked_words(values: Any) -> frozenset[str]:
    if not all(isinstance(value, str) and value for value in values):
        raise ValueError("invalid tokeniser")
    return frozenset(values)
