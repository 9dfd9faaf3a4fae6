"""Splitting raw text into tokens, with their character offsets."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from itertools import filterfalse, pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zengo.base.arrays import Array, segment_ends
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings, code_points
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import (
    INVISIBLE_SPACES,
    Offsets,
    has_unspaced_script,
    is_mostly_unspaced,
)
from zengo.corpus.text.cuts import Cuts
from zengo.corpus.text.normal_form import ComposedText, is_composed
from zengo.corpus.text.sentence_rules import TEXT, SentenceRules
from zengo.corpus.text.split_rules import SplitRules
from zengo.corpus.tokenising.run_cache import RunCache
from zengo.corpus.tokenising.segmentation import RunningTokens, Segmentation
from zengo.corpus.tokenising.unsplit_text import are_clauses, excerpt, report_unsplit

if TYPE_CHECKING:
    from zengo.corpus.table import Table
    from zengo.corpus.text.running_text import RunningText

#: The pattern that makes a token of each character.
CHARACTERS = r"\S"
#: As some Chinese corpora have it: characters, but Latin words and numbers whole.
CHARACTERS_AND_WORDS = r"[A-Za-z0-9]+|\S"

#: By code point, up to the first one after U+3000, which is the last kind of white space.
_IS_SPACE = np.strings.isspace(np.arange(0x3002, dtype=np.uint32).view("U1"))
_OPENING = "^"
#: In a shorter text, finding the distinct runs costs more than looking each one up.
_FEWEST_CHARACTERS_TO_SHARE_RUNS = 50_000
#: So many characters of a document show which script it is in.
_SCRIPT_SAMPLE_LENGTH = 300
_INVISIBLE_SPACE = re.compile(f"[{INVISIBLE_SPACES}]")


class Tokeniser:
    """Splits text at spaces and around punctuation by its `rules`, and then at its `cuts`.

    The other tokenisers derive from this one, and replace the first of those steps. They override
    `_split` and `_split_lines` for single sentences, `running_tokens` for whole documents,
    `describe` and `splitting_settings`. If it `reads_nfc`, the first three get composed texts.
    """

    #: Whether it has a dictionary, with which it finds words in text that has no spaces.
    has_dictionary = False
    #: How many input columns it gives a model beside the words.
    added_columns = 0
    cuts = Cuts()
    sentence_rules = SentenceRules()

    def __init__(self, rules: SplitRules | None = None) -> None:
        self.rules = rules or SplitRules()
        #: Whether a letter and its combining marks are joined, as in NFC, before a text is split.
        self.reads_nfc = True

    def with_cuts(self, cuts: Cuts) -> Self:
        """Return a copy that has these cuts."""
        tokeniser = copy(self)
        tokeniser.cuts = cuts
        return tokeniser

    def with_sentence_rules(self, rules: SentenceRules) -> Self:
        """Return a copy that ends sentences by these rules."""
        tokeniser = copy(self)
        tokeniser.sentence_rules = rules
        return tokeniser

    def with_nfc(self, reads_nfc: bool) -> Self:
        """Return a copy that does or does not compose a text before it splits it."""
        tokeniser = copy(self)
        tokeniser.reads_nfc = reads_nfc
        return tokeniser

    def with_saved_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return a copy with the part of its `settings` that all tokenisers share."""
        cuts = Cuts.from_settings(settings["cuts"]) if "cuts" in settings else Cuts()
        rules = SentenceRules.from_settings(settings["sentences"])
        reads_nfc = bool(settings.get("reads_nfc"))  # Older models split text as it is spelt.
        return self.with_cuts(cuts).with_sentence_rules(rules).with_nfc(reads_nfc)

    @property
    def splits_unspaced_text(self) -> bool:
        """Whether it finds tokens in Chinese, Japanese or Thai as people write them."""
        return self.has_dictionary

    def segment(self, texts: Sequence[str]) -> Segmentation:
        """Return the tokens and the sentences of whole documents, or of their pieces."""
        return self._by_way_of_nfc(self._segment, texts)

    def _segment(self, texts: Sequence[str]) -> Segmentation:
        from zengo.corpus.text.running_text import RunningText  # Files of tokens never need it.

        running = RunningText(texts)
        return Segmentation.of(running, self.running_tokens(running))

    def running_tokens(self, running: "RunningText") -> RunningTokens:
        """Return where the tokens and the sentences of a running text lie."""
        starts, ends = self._token_edges(running.text, running.is_visible)
        return RunningTokens(starts, ends, self.sentence_starts(running))

    def sentence_starts(self, running: "RunningText") -> Array:
        """Return the positions at which the rules start a sentence, in order."""
        if self.sentence_rules.unit == TEXT:
            first_positions, _ = segment_ends(running.text_bounds)
            return first_positions
        paragraph_starts = running.paragraph_bounds[:-1].tolist()
        breaks = [start for start, _ in self.sentence_rules.breaks(running.text)]
        return np.array(sorted(paragraph_starts + breaks), np.int64)

    def tokens_by_sentence(self, running: "RunningText") -> RunningTokens:
        """Do as `running_tokens`, by giving `_split` each sentence that the rules find."""
        starts = self.sentence_starts(running)
        stretches = zip(starts.tolist(), running.ends_of(starts).tolist(), strict=True)
        sentences = self._split([running.text[start:end] for start, end in stretches])
        return RunningTokens.of_sentences(sentences, starts)

    def split(self, texts: Sequence[str]) -> list[Sentence]:
        """Return each text as a sentence that has its tokens and their offsets."""
        if self._must_compose(texts):
            return self.split_lines(texts).whole_texts(texts)
        return self._split(texts)

    def split_lines(self, texts: Sequence[str]) -> Segmentation:
        """Return what `split` does, as arrays."""
        return self._by_way_of_nfc(self._split_lines, texts)

    def _split(self, texts: Sequence[str]) -> list[Sentence]:
        return self._lines_by_rules(texts).whole_texts(texts)

    def _split_lines(self, texts: Sequence[str]) -> Segmentation:
        return self._lines_by_rules(texts)

    def _must_compose(self, texts: Sequence[str]) -> bool:
        return self.reads_nfc and not all(map(is_composed, texts))

    def _by_way_of_nfc(
        self, find_tokens: Callable[[Sequence[str]], Segmentation], texts: Sequence[str]
    ) -> Segmentation:
        """Find the tokens of the composed texts, and return them as they are in the given ones."""
        if not self._must_compose(texts):
            return find_tokens(texts)
        composed_texts = [ComposedText.of(text) for text in texts]
        return find_tokens([each.text for each in composed_texts]).as_given(texts, composed_texts)

    def checked_lines(self, texts: Sequence[str]) -> Segmentation:
        """Return `split_lines` of some texts, which must pass `require_split`."""
        tokens = self.split_lines(texts)
        bounds = tokens.text_bounds
        empty_texts = (texts[number] for number in (bounds[1:] == bounds[:-1]).nonzero()[0])
        if any(map(str.strip, empty_texts)) or self._may_leave_clauses(texts):
            self.require_split(tokens.whole_texts(texts))
        return tokens

    def _may_leave_clauses(self, texts: Sequence[str]) -> bool:
        if self.splits_unspaced_text:
            return False
        return has_unspaced_script("".join(filterfalse(str.isascii, texts)))

    def joined_words(self, text: str) -> str | None:
        """Return one text's words, each followed by a NUL, or None if it needs a closer look."""
        if "\0" in text or not is_composed(text):
            return None
        if not text.isascii() and (has_unspaced_script(text) or _INVISIBLE_SPACE.search(text)):
            return None
        return "".join(map(self._word_cache.__getitem__, text.split()))

    def _lines_by_rules(self, texts: Sequence[str]) -> Segmentation:
        joined = " ".join(texts)
        if not joined.isascii():
            joined = _INVISIBLE_SPACE.sub(" ", joined)
        is_visible = ~_IS_SPACE.take(code_points(joined), mode="clip")
        starts, ends = self._token_edges(joined, is_visible)

        text_starts = bounds_in(texts) + np.arange(len(texts) + 1)
        bounds = starts.searchsorted(text_starts)
        shifts = text_starts[:-1].repeat(bounds[1:] - bounds[:-1])
        offsets = np.empty((len(starts), 2), np.int64)
        offsets[:, 0] = starts - shifts
        offsets[:, 1] = ends - shifts
        return Segmentation([Strings.slices_of(joined, starts, ends)], offsets, bounds, bounds)

    def _token_edges(self, text: str, is_visible: Array) -> tuple[Array, Array]:
        """Return where each token starts and ends. They cover all but the white space."""
        if len(text) < _FEWEST_CHARACTERS_TO_SHARE_RUNS:
            openings = "".join(map(self._cache.__getitem__, text.split()))
            marks = np.frombuffer(openings.encode(), np.uint8)
        else:  # Python then looks only at the distinct runs, and other threads are not held up.
            edges = np.flatnonzero(np.diff(is_visible, prepend=False, append=False))
            runs, ids = Strings.slices_of(text, edges[::2].copy(), edges[1::2].copy()).distinct()
            marks, _ = (
                Strings.of(list(map(self._cache.__getitem__, runs.tolist()))).take(ids).pack()
            )
        # There is a mark for each visible character, so the bounds do not count the spaces.
        firsts = (marks == ord(_OPENING)).nonzero()[0]
        starts = is_visible.nonzero()[0][firsts]
        ends = starts - firsts
        ends[:-1] += firsts[1:]
        ends[-1:] += len(marks)
        return starts, ends

    def apply_cuts(self, text: str, offsets: Iterable[Offsets]) -> list[Offsets]:
        """Return the offsets of a text's tokens after each has been cut by the `cuts`."""
        if not self.cuts:
            return list(offsets)
        return [
            (start + left, start + right)
            for start, end in offsets
            for left, right in pairwise(self.cuts.edges(text[start:end]))
        ]

    def with_columns(self, table: "Table") -> "Table":
        """Return a table of given words, with the input columns that `split` would add."""
        return table

    def is_unsplit(self, sentence: Sentence) -> bool:
        """Tell whether the tokens are whole clauses of a script that has no spaces."""
        return not self.splits_unspaced_text and are_clauses(sentence, self.rules.word_length)

    def require_split(self, sentences: Sequence[Sentence]) -> None:
        """Refuse texts that could not be split into words, or warn of a few foreign ones."""
        unsplit = [sentence for sentence in sentences if self.is_unsplit(sentence)]
        if unsplit:
            filled_count = sum(1 for sentence in sentences if sentence.tokens)
            are_many = 2 * len(unsplit) >= filled_count
            report_unsplit(unsplit, self.rules.word_length, is_fatal=are_many)

    def check_scripts(self, texts: Sequence[str]) -> None:
        """Warn of each document that it cannot split, or refuse one in its corpus's own script.

        What the other documents are like does not matter.
        """
        if self.splits_unspaced_text:
            return
        samples = (text[:_SCRIPT_SAMPLE_LENGTH] for text in texts if not text.isascii())
        for sample in filter(is_mostly_unspaced, samples):
            [sentence] = self.split([sample])
            if self.is_unsplit(sentence):
                report_unsplit([sentence], self.rules.word_length, is_fatal=False)

    def describe(self) -> str:
        """Say in a few words how text is split."""
        kept = " ".join(self.rules.in_words) or "no marks"
        return f"at spaces and punctuation, keeping {kept} inside words"

    def describe_sentences(self) -> str:
        """Say in a few words where sentences end."""
        return self.sentence_rules.describe()

    def arrays(self) -> dict[str, Array]:
        """Return the arrays that a model file holds of this tokeniser."""
        return {}

    def settings(self) -> dict[str, Any]:
        """Return what a model file holds of this tokeniser."""
        settings = self.splitting_settings() | {
            "sentences": self.sentence_rules.settings(),
            "reads_nfc": self.reads_nfc,
        }
        if self.cuts:
            return settings | {"cuts": self.cuts.settings()}
        return settings

    def splitting_settings(self) -> dict[str, Any]:
        """Return the settings of the first step, before any cuts."""
        return self.rules.settings()

    @lazy
    def _cache(self) -> RunCache:
        return RunCache(self._openings_in)

    @lazy
    def _word_cache(self) -> RunCache:
        return RunCache(self._words_in)

    def _words_in(self, run: str) -> str:
        """Return the tokens of a run of characters between spaces, each followed by a NUL."""
        offsets = self.apply_cuts(run, self.rules.token_offsets(run))
        return "".join(f"{run[start:end]}\0" for start, end in offsets)

    def _openings_in(self, run: str) -> str:
        """Return a run of characters between spaces, with a mark where each token opens."""
        if run.isalnum() and not self.cuts:  # Most runs are plain words, and so are spared a list.
            return _OPENING.ljust(len(run))
        offsets = self.apply_cuts(run, self.rules.token_offsets(run))
        return "".join(_OPENING.ljust(end - start) for start, end in offsets)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.endswith("_cache")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_whole" in state:  # The pickles of 0.1.0 and 0.2.0.
            settings = {"rules": 1, "whole": state.pop("_whole"), "clitics": state.pop("_clitics")}
            state["rules"] = SplitRules.from_settings(settings)
        if state.get("cuts") and "sentence_rules" not in state:  # As the model file's migration.
            state["sentence_rules"] = SentenceRules(unit=TEXT)
        state.setdefault("reads_nfc", False)  # The pickles before 0.6.0.
        vars(self).update(state)


class SentenceTokeniser(Tokeniser):
    """A tokeniser that has a `_split` of its own, from which its other forms follow."""

    def _split_lines(self, texts: Sequence[str]) -> Segmentation:
        return Segmentation.of_sentences(self._split(texts))

    def joined_words(self, text: str) -> str | None:
        """Return one text's words, each followed by a NUL, or None if it needs a closer look."""
        return None if "\0" in text else self.checked_lines([text]).columns[0].joined()


class PatternTokeniser(SentenceTokeniser):
    """Takes each match of a regular expression as a token."""

    def __init__(self, pattern: str) -> None:
        super().__init__()
        try:
            self._pattern = re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"--tokens {pattern!r} is not a regular expression: {error}") from None

    @property
    def splits_unspaced_text(self) -> bool:
        """Whether it makes a token of each character of such a script."""
        return self._pattern.pattern in (CHARACTERS, CHARACTERS_AND_WORDS)

    def running_tokens(self, running: "RunningText") -> RunningTokens:
        """Return the matches within each sentence."""
        if self._pattern.pattern != CHARACTERS:
            return self.tokens_by_sentence(running)
        starts = np.flatnonzero(running.is_visible)
        return RunningTokens(starts, starts + 1, self.sentence_starts(running))

    def _split(self, texts: Sequence[str]) -> list[Sentence]:
        """Return each text as a sentence of the matches that are not white space."""
        sentences = []
        for text in texts:
            matches = (match.span() for match in self._pattern.finditer(text) if match[0].strip())
            offsets = self.apply_cuts(text, matches)
            tokens = [text[start:end] for start, end in offsets]
            sentences.append(Sentence(tokens, text=text, offsets=offsets))
        return sentences

    def require_split(self, sentences: Sequence[Sentence]) -> None:
        """Also refuse a text in which the pattern matches nothing."""
        for sentence in sentences:
            if not sentence.tokens and (sentence.text or "").strip():
                raise InputError(
                    f"the model's pattern {self._pattern.pattern!r} finds no token in "
                    f"{excerpt(sentence)}"
                )
        super().require_split(sentences)

    def describe(self) -> str:
        """Say which pattern splits the text."""
        pattern = self._pattern.pattern
        return "into characters" if pattern == CHARACTERS else f"into the matches of {pattern}"

    def splitting_settings(self) -> dict[str, Any]:
        """Return the pattern, as a model file holds it."""
        return {"pattern": self._pattern.pattern}
