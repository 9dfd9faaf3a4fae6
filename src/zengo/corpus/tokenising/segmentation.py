"""The tokens and sentences of whole texts, as arrays."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, split_list
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import offset_pairs
from zengo.corpus.text.normal_form import ComposedText, composed_word

if TYPE_CHECKING:
    from zengo.corpus.text.running_text import RunningText


class RunningTokens(NamedTuple):
    """What a tokeniser finds in a running text, by position."""

    starts: Array
    ends: Array
    #: A sentence opens with the first token from each of these on.
    sentence_starts: Array
    #: Any inputs besides the words.
    extra_columns: Sequence[Strings] = ()

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sentence], sentence_starts: Array) -> Self:
        """Stack sentences whose texts start at these positions."""
        edges = chain.from_iterable(chain.from_iterable(each.offsets or () for each in sentences))
        offsets = np.fromiter(edges, np.int64).reshape(-1, 2)
        shifts = np.repeat(sentence_starts, np.diff(bounds_in(sentences)))
        columns = zip(*(each.columns for each in sentences if each.tokens), strict=True)
        extra_columns = [Strings.of(list(chain.from_iterable(column))) for column in columns]
        return cls(offsets[:, 0] + shifts, offsets[:, 1] + shifts, sentence_starts, extra_columns)


class Segmentation(NamedTuple):
    """The tokens of some texts. No sentence lies in two texts, or is empty unless it is a line."""

    #: The words, without any line break that wrapping put in one, and then any extra inputs.
    columns: list[Strings]
    #: Each token's start and end in its own text, shaped (tokens, 2).
    offsets: Array
    #: The tokens of each sentence, and those of each text.
    sentence_bounds: Array
    text_bounds: Array

    @classmethod
    def of(cls, running: "RunningText", tokens: RunningTokens) -> Self:
        """Return the tokens that were found in a running text."""
        starts, ends, sentence_starts, extra_columns = tokens
        is_bound = np.zeros(len(starts) + 1, bool)
        is_bound[starts.searchsorted(sentence_starts)] = True
        is_bound[-1] = True
        return cls(
            columns=[running.strings(starts, ends), *extra_columns],
            offsets=running.offsets(starts, ends),
            sentence_bounds=is_bound.nonzero()[0],
            text_bounds=starts.searchsorted(running.text_bounds),
        )

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sentence]) -> Self:
        """Return the tokens of some texts, each of which is one of these sentences."""
        bounds = bounds_in(sentences)
        tokens = RunningTokens.of_sentences(sentences, np.zeros(len(sentences), np.int64))
        words = Strings.of(list(chain.from_iterable(each.tokens for each in sentences)))
        offsets = np.stack([tokens.starts, tokens.ends], axis=1)
        return cls([words, *tokens.extra_columns], offsets, bounds, bounds)

    def as_given(self, texts: Sequence[str], composed_texts: Sequence[ComposedText]) -> Self:
        """Return these tokens of some composed texts with the offsets and spellings of `texts`."""
        words = self.columns[0].tolist()
        offsets = self.offsets.copy()
        token_ranges = pairwise(self.text_bounds.tolist())
        for text, composed, (first, end) in zip(texts, composed_texts, token_ranges, strict=True):
            offsets[first:end] = composed.given_offsets[offsets[first:end]]
            if composed.text == text:
                continue
            for token, (start, stop) in enumerate(offsets[first:end].tolist(), first):
                words[token] = _spelt_as_in(text[start:stop], words[token])
        return self._replace(columns=[Strings.of(words), *self.columns[1:]], offsets=offsets)

    def whole_texts(self, texts: Sequence[str]) -> list[Sentence]:
        """Return each of the texts as one sentence."""
        words, *extras = (split_list(column.tolist(), self.text_bounds) for column in self.columns)
        offsets = split_list(offset_pairs(self.offsets), self.text_bounds)
        return [
            Sentence(words[n], None, [extra[n] for extra in extras], text, offsets[n])
            for n, text in enumerate(texts)
        ]

    def offsets_by_text(self, shifts: Sequence[int]) -> tuple[list[Array], list[Array]]:
        """Return the offsets of each text's tokens and of its sentences, plus that text's shift."""
        bounds = self.sentence_bounds
        sentences = self.offsets[bounds[:-1]]
        sentences[:, 1] = self.offsets[bounds[1:] - 1, 1]

        def by_text(rows: Array, text_bounds: Array) -> list[Array]:
            ranges = zip(pairwise(text_bounds.tolist()), shifts, strict=True)
            # Adding makes copies, so that keeping one text does not keep them all alive.
            return [rows[first:end] + shift for (first, end), shift in ranges]

        sentences_by_text = by_text(sentences, bounds.searchsorted(self.text_bounds))
        return by_text(self.offsets, self.text_bounds), sentences_by_text


def _spelt_as_in(stretch: str, word: str) -> str:
    """Return the stretch of text that a word came from, unless layout such as a wrap is in it."""
    return stretch if composed_word(stretch) == composed_word(word) else word
