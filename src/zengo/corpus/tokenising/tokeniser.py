"""Raw text into tokens, with their character offsets."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zengo.base.arrays import pieces
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.sequences import bounds_in
from zengo.base.strings import code_points
from zengo.corpus.document import Offsets
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import is_mostly_unspaced, unspaced_length, usual_word_length
from zengo.corpus.text.cuts import Cuts
from zengo.corpus.text.split_rules import SplitRules

if TYPE_CHECKING:
    from zengo.corpus.table import Table

CHARACTERS = r"\S"
#: As some Chinese corpora have it: characters, but Latin words and numbers whole.
CHARACTERS_AND_WORDS = r"[A-Za-z0-9]+|\S"
#: By code point, up to the first one after the last kind of white space.
_IS_SPACE = np.strings.isspace(np.arange(0x3002, dtype=np.uint32).view("U1"))
_MOST_REMEMBERED = 1 << 16
_LONGEST_REMEMBERED = 40


class UnsplitTextWarning(UserWarning):
    """A text is in a script without spaces, in which the model cannot find the words."""


class Tokeniser:
    """Splits text at spaces and around punctuation by its `rules`, and then at its `cuts`.

    The other tokenisers derive from this one, and replace the first of those steps.
    """

    #: Whether it has a dictionary, with which it finds words in text that has no spaces.
    analyses = False
    #: How many input columns it gives a model beside the words.
    added_columns = 0
    cuts = Cuts()

    def __init__(self, rules: SplitRules | None = None) -> None:
        self.rules = rules or SplitRules()

    def with_cuts(self, cuts: Cuts) -> Self:
        tokeniser = copy(self)
        tokeniser.cuts = cuts
        return tokeniser

    def split(self, texts: Sequence[str]) -> list[Sentence]:
        remembered = self._remembered
        tokens = [[*chain.from_iterable(map(remembered.__getitem__, x.split()))] for x in texts]
        offsets = pieces(_offsets(texts, tokens), bounds_in(tokens))
        return [
            Sentence(x, None, [], text, y)
            for x, text, y in zip(tokens, texts, offsets, strict=True)
        ]

    def with_columns(self, table: "Table") -> "Table":
        """Return a table of given words, with the input columns that `split` would add."""
        return table

    def is_unsplit(self, sentence: Sentence) -> bool:
        """Tell whether the tokens are whole clauses of a script that has no spaces."""
        return self._times_usual_length(sentence) > 1

    def require_split(self, sentences: Sequence[Sentence]) -> None:
        """Refuse texts that could not be split into words, or warn of a few foreign ones."""
        unsplit = [sentence for sentence in sentences if self.is_unsplit(sentence)]
        if not unsplit:
            return
        worst = max(unsplit, key=self._times_usual_length)
        message = (
            f"this model cannot split {(worst.text or '')[:30]!r} into words; put spaces between "
            "them, or name a --dictionary"
        )
        # A model of such a script is wrong on every text like this; for another it is an oddity.
        is_certain = bool(self.rules.word_length) and self._times_usual_length(worst) > 1.5
        if is_certain or 2 * len(unsplit) >= sum(map(bool, sentences)):
            raise InputError(message)
        for sentence in unsplit:
            text = (sentence.text or "")[:30]
            note = f"this model cannot split {text!r} into words, so its labels mean little"
            warnings.warn(UnsplitTextWarning(note), stacklevel=2)

    def _times_usual_length(self, sentence: Sentence) -> float:
        """Compare the mean length of the unspaced tokens with the most that words could have."""
        text = sentence.text or ""
        if not is_mostly_unspaced(text):
            return 0
        lengths = [*filter(None, map(unspaced_length, sentence.tokens))] or [0]
        usual = self.rules.word_length or usual_word_length(text)
        times = sum(lengths) / len(lengths) / (2 * usual)
        # A text that is split already may have some long words, but it has short ones too.
        return times / 2 if min(lengths) <= usual + 0.5 else times

    @lazy
    def _remembered(self) -> "_Remembered":
        return _Remembered(self._tokens_in)

    def _tokens_in(self, run: str) -> list[str]:
        return [run[start:end] for start, end in self._cut(run, self.rules.pieces(run))]

    def _cut(self, text: str, offsets: Iterable[Offsets]) -> list[Offsets]:
        if not self.cuts:
            return list(offsets)
        return [
            (start + first, start + last)
            for start, end in offsets
            for first, last in pairwise(self.cuts.edges(text[start:end]))
        ]

    def describe(self) -> str:
        """Say in a few words how text is split."""
        kept = " ".join(self.rules.in_words) or "no marks"
        return f"at spaces and punctuation, keeping {kept} inside words"

    def settings(self) -> dict[str, Any]:
        """Return what a model file holds of this tokeniser."""
        return self._own_settings() | ({"cuts": self.cuts.settings()} if self.cuts else {})

    def _own_settings(self) -> dict[str, Any]:
        return self.rules.settings()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_remembered"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_whole" in state:  # The pickles of 0.1.0 and 0.2.0.
            settings = {"rules": 1, "whole": state.pop("_whole"), "clitics": state.pop("_clitics")}
            state["rules"] = SplitRules.from_settings(settings)
        vars(self).update(state)


class _Remembered(dict[str, list[str]]):
    """The tokens in each run of characters between spaces, worked out when it is first met."""

    def __init__(self, tokens_in: Callable[[str], list[str]]) -> None:
        self._tokens_in = tokens_in

    def __missing__(self, run: str) -> list[str]:
        tokens = self._tokens_in(run)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(run) <= _LONGEST_REMEMBERED:
            self[run] = tokens
        return tokens


def _offsets(texts: Sequence[str], tokens: list[list[str]]) -> list[Offsets]:
    """Return every token's offsets in its text, given that they cover all but its white space."""
    points = code_points("".join(texts))
    filled = np.flatnonzero(~_IS_SPACE[np.minimum(points, len(_IS_SPACE) - 1)])
    lengths = np.fromiter(map(len, chain.from_iterable(tokens)), np.int64)
    starts = filled[lengths.cumsum() - lengths]
    starts -= np.repeat(bounds_in(texts)[:-1], [*map(len, tokens)])
    return list(zip(starts.tolist(), (starts + lengths).tolist(), strict=True))


class PatternTokeniser(Tokeniser):
    """Takes each match of a regular expression as a token."""

    def __init__(self, pattern: str) -> None:
        super().__init__()
        try:
            self._pattern = re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"--tokens {pattern!r} is not a regular expression: {error}") from None

    def require_split(self, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences:
            if not sentence.tokens and (sentence.text or "").strip():
                raise InputError(
                    f"the model's pattern {self._pattern.pattern!r} finds no token in "
                    f"{(sentence.text or '')[:30]!r}"
                )
        super().require_split(sentences)

    def split(self, texts: Sequence[str]) -> list[Sentence]:
        sentences = []
        for text in texts:
            matches = (found.span() for found in self._pattern.finditer(text) if found[0].strip())
            offsets = self._cut(text, matches)
            tokens = [text[start:end] for start, end in offsets]
            sentences.append(Sentence(tokens, text=text, offsets=offsets))
        return sentences

    def describe(self) -> str:
        pattern = self._pattern.pattern
        return "into characters" if pattern == CHARACTERS else f"into the matches of {pattern}"

    def _own_settings(self) -> dict[str, Any]:
        return {"pattern": self._pattern.pattern}


def tokeniser_from(settings: Mapping[str, Any]) -> Tokeniser:
    """Return the tokeniser by rules or by a pattern that gave these settings."""
    if "pattern" in settings:
        tokeniser: Tokeniser = PatternTokeniser(settings["pattern"])
    else:
        tokeniser = Tokeniser(SplitRules.from_settings(settings))
    return with_saved_cuts(tokeniser, settings)


def with_saved_cuts(tokeniser: Tokeniser, settings: Mapping[str, Any]) -> Tokeniser:
    if "cuts" not in settings:
        return tokeniser
    return tokeniser.with_cuts(Cuts.from_settings(settings["cuts"]))


def cut_at(sentence: Sentence, edges: Iterable[int]) -> Sentence:
    """Return a sentence whose tokens are also cut at these offsets into its text.

    The pieces of a token share its values in the extra columns.
    """
    assert sentence.text is not None
    assert sentence.offsets is not None
    remaining = sorted(set(edges).difference(*sentence.offsets), reverse=True)
    if not remaining:
        return sentence
    offsets, sources = [], []
    for token, (start, end) in enumerate(sentence.offsets):
        inner = []
        while remaining and remaining[-1] < end:
            if (edge := remaining.pop()) > start:
                inner.append(edge)
        for piece in pairwise([start, *inner, end]):
            offsets.append(piece)
            sources.append(token)
    if len(offsets) == len(sentence.offsets):
        return sentence
    return replace(
        sentence,
        tokens=[sentence.text[start:end] for start, end in offsets],
        columns=[[column[token] for token in sources] for column in sentence.columns],
        offsets=offsets,
    )
