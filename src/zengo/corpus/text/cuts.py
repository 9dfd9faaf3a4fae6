"""Further cuts inside tokens, at the kinds of place where annotated spans began or ended."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

from zengo.corpus.text.characters import UNSPACED_KINDS, fine_kind

#: In characters: the longest opening or ending that is cut off a word, and the least it leaves.
_LONGEST_AFFIX = 6
_SHORTEST_STEM = 2
_ALPHANUMERIC_KINDS = f"Xxa0{UNSPACED_KINDS}"
#: The kinds of two neighbouring characters that belong to one word or one number.
_MID_WORD_KINDS = "xx", "XX", "Xx", "aa", "00"


@dataclass(frozen=True)
class Cuts:
    """Where to cut a token. Model files hold these, so what they mean must never change."""

    #: Cut at every place that `junction_at` gives one of these names.
    junctions: frozenset[str] = frozenset()
    #: Then cut these words at these positions.
    words: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    #: Cut these off any other word, as `affixes_of` names them.
    affixes: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.junctions or self.words or self.affixes)

    def edges(self, token: str) -> list[int]:
        """Return 0, the positions at which the token is cut, and its length."""
        edges = [0]
        for start, end in pairwise(self.junction_edges(token)):
            word = token[start:end]
            positions = self.words.get(word) or self._affix_positions(word)
            edges += [start + position for position in positions]
            edges.append(end)
        return edges

    def junction_edges(self, token: str) -> list[int]:
        """Return the `edges` that the junctions alone give."""
        if not self.junctions:
            return [0, len(token)]
        positions = (n for n in range(1, len(token)) if junction_at(token, n) in self.junctions)
        return [0, *positions, len(token)]

    def _affix_positions(self, word: str) -> list[int]:
        if not self.affixes:
            return []
        return sorted({position for name, position in affixes_of(word) if name in self.affixes})

    def settings(self) -> dict[str, Any]:
        """Return what a model file holds of these cuts."""
        return {
            "junctions": sorted(self.junctions),
            "words": {word: list(self.words[word]) for word in sorted(self.words)},
            "affixes": sorted(self.affixes),
        }

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Return the cuts that gave these settings."""
        words = {word: tuple(positions) for word, positions in settings["words"].items()}
        for word, positions in words.items():
            in_order = all(left < right for left, right in pairwise([0, *positions, len(word)]))
            if not in_order or any(type(position) is not int for position in positions):
                raise ValueError("invalid cuts")
        return cls(frozenset(settings["junctions"]), words, frozenset(settings["affixes"]))


def junction_at(token: str, position: int) -> str | None:
    """Name the kind of place before this character, or return None if it is mid-word.

    Both sides of a mark have one name, such as "-", or "0-0" between digits. The sides of an
    apostrophe differ, since "'s" and "l'" keep it. Any other name is the two characters' kinds.
    """
    left = fine_kind(token[position - 1])
    right = fine_kind(token[position])
    if "~" in (left, right):  # Nothing is cut beside a combining character.
        return None
    left_is_mark = left not in _ALPHANUMERIC_KINDS
    right_is_mark = right not in _ALPHANUMERIC_KINDS
    if left_is_mark == right_is_mark:
        return None if left + right in _MID_WORD_KINDS else left + right
    mark = left if left_is_mark else right
    if mark == "'":
        return "'a" if left_is_mark else "a'"
    at = position - 1 if left_is_mark else position
    is_between_digits = token[at - 1 : at].isdigit() and token[at + 1 : at + 2].isdigit()
    return f"0{mark}0" if is_between_digits else mark


def affixes_of(word: str) -> Iterator[tuple[str, int]]:
    """Yield a name for each opening and ending of a word, and the position that cuts it off.

    An opening's name is like "un|". An ending's has the kind of the word's first letter, so that
    "X|s" cuts only names.
    """
    for length in range(1, min(_LONGEST_AFFIX, len(word) - _SHORTEST_STEM) + 1):
        yield f"{word[:length]}|", length
        yield f"{fine_kind(word[0])}|{word[-length:]}", len(word) - length


def is_opening(affix: str) -> bool:
    """Tell whether a name that `affixes_of` gave is that of a word's opening."""
    return affix.endswith("|")
