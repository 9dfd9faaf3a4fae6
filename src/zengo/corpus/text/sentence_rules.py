"""The rules that split a paragraph into sentences, where no corpus has shown how.

A false break may cut a name in two, while a missed one costs a tagger almost nothing. So the rules
break only where they are fairly sure.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from zengo.base.checks import checked_choice
from zengo.corpus.text.characters import fine_kind

_UNITS = SENTENCE, PARAGRAPH, TEXT = "sentence", "paragraph", "text"

#: The marks that end a sentence if a space follows, and those of Chinese and Japanese.
_STOPS = ".!?…‼⁇⁈⁉؟۔।॥։።။។"
_WIDE_STOPS = "。｡．！？"
_BRACKETS = r")\]}”’」』）】》〉］"
#: What may follow a stop: a quotation mark, a bracket or a reference such as "[12]". In text that
#: was split into tokens, a space comes first.
_CLOSER = rf"""["'»›“]| ?[{_BRACKETS}]|\[\d{{1,3}}\]"""
_STOP = re.compile(
    rf"[{_STOPS}{_WIDE_STOPS}]"
    rf"(?:(?<=[{_STOPS}])(?:{_CLOSER}){{0,4}}+ |(?<=[{_WIDE_STOPS}])[{_BRACKETS}]{{0,4}}+ ?+)"
    rf"(?=[^{_STOPS}{_WIDE_STOPS},;:、，\n])"
)
#: An abbreviation is looked for among so many characters before a full stop.
_LONGEST_ABBREVIATION = 24
#: Before a number, a word of up to so many letters is one such as "No.", "Fig." or "Sept.".
_LONGEST_BEFORE_NUMBER = 4
_OPENERS = "([{\"'“‘«"
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}")  # Such as "U.S" and "Ph.D".
#: What all numbers are listed as, since some languages write "3." for "third".
_NUMBER = "0"
#: Titles and the like, in several European languages.
_COMMON_ABBREVIATIONS = re.compile(
    "mr|mrs|ms|dr|prof|st|sr|jr|mt|ft|gen|gov|sen|rep|rev|hon|lt|col|capt|sgt|messrs|"
    "inc|corp|co|ltd|bros|dept|univ|ave|blvd|vs|cf|fig|figs|eq|approx|"
    "sra|srta|dra|mme|mlle|hr|fr|nr|bzw|ing|dott|sig|avv"
)


class SentenceBreak(NamedTuple):
    """A place where a sentence seems to start."""

    start: int
    #: The word before the full stop as an abbreviation is listed, or "" after any other mark.
    word: str


@dataclass(frozen=True)
class SentenceRules:
    """A sentence ends at a full stop or the like, unless an abbreviation or a small letter is near.

    Model files hold these settings.
    """

    #: A corpus's own abbreviations, in lower case and without their full stops.
    abbreviations: frozenset[str] = frozenset()
    #: What a model takes as one sequence. A reference is a paragraph, and an address is a text.
    unit: str = SENTENCE

    def breaks(self, text: str) -> Iterator[SentenceBreak]:
        """Yield the breaks within the paragraphs of a running text."""
        if self.unit != SENTENCE:
            return
        for match in _STOP.finditer(text):
            stop, start = match.span()
            following = text[start]
            if following.islower():
                continue
            if text[stop] == ".":
                word = self._last_word_of_sentence(text, stop, following)
                if word is not None:
                    yield SentenceBreak(start, word)
            elif text[stop] in _STOPS or not _goes_on_after_wide_stop(text, stop, start):
                yield SentenceBreak(start, "")

    def _last_word_of_sentence(self, text: str, stop: int, following: str) -> str | None:
        """Return the word before a full stop, or None if the stop belongs to that word."""
        _, line_feed, before = text[max(stop - _LONGEST_ABBREVIATION, 0) : stop].rpartition("\n")
        others, _, last = before.rstrip().rpartition(" ")
        last = last.lstrip(_OPENERS)
        if last.isdecimal():
            numbers_an_item = bool(line_feed) and not others
            goes_on = numbers_an_item or following.isdecimal() or _NUMBER in self.abbreviations
            return None if goes_on else _NUMBER
        word = last.lower()
        is_initial = len(last) == 1 and last.isupper()
        is_abbreviation = (
            is_initial
            or _COMMON_ABBREVIATIONS.fullmatch(word)
            or word in self.abbreviations
            or (following.isdecimal() and len(word) <= _LONGEST_BEFORE_NUMBER)
            or ("." in word and _DOTTED.fullmatch(word))
        )
        return None if is_abbreviation else word

    def describe(self) -> str:
        """Say in a few words where sentences end."""
        return "at full stops" if self.unit == SENTENCE else f"only at the end of a {self.unit}"

    def settings(self) -> dict[str, Any]:
        """Return what a model file holds of these rules."""
        return {
            "abbreviations": sorted(self.abbreviations),
            "unit": self.unit,
        }

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Return the rules that gave these settings."""
        abbreviations = frozenset(map(str, settings["abbreviations"]))
        return cls(abbreviations, checked_choice("unit", settings["unit"], *_UNITS))


def _goes_on_after_wide_stop(text: str, stop: int, start: int) -> bool:
    """Tell whether a stop is a decimal point, or ends a quotation that a particle follows."""
    is_decimal_point = text[stop] == "．" and text[stop - 1].isdecimal() and text[start].isdecimal()
    ends_quotation = start > stop + 1 and fine_kind(text[start]) == "h"
    return is_decimal_point or ends_quotation
