"""Paragraphs whose words and sentences are known, for a segmenter to learn from."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.sequences import bounds_in
from zengo.corpus.segmenting.alphabet import SYMBOLS
from zengo.corpus.segmenting.lexicon import Words
from zengo.corpus.segmenting.model import CorpusHabits
from zengo.corpus.segmenting.scoring import INSIDE, SENTENCE, WORD
from zengo.corpus.text.characters import Offsets, is_mostly_unspaced, offset_pairs
from zengo.corpus.text.normal_form import ComposedText, is_composed
from zengo.corpus.text.running_text import SPACE, RunningText

#: So many characters of each shard show which script the corpus is in.
_SAMPLE_CHARACTERS = 10_000


class Example(NamedTuple):
    """A text, with the offsets of its words and of its sentences."""

    text: str
    words: list[Offsets]
    sentences: list[Offsets]

    def composed(self) -> Self:
        """Return this example with its text composed, as a tokeniser would see it."""
        if is_composed(self.text):
            return self
        text, given_offsets = ComposedText.of(self.text)
        words, sentences = (
            offset_pairs(given_offsets.searchsorted(np.reshape(stretches, (-1, 2))))
            for stretches in (self.words, self.sentences)
        )
        return self._replace(text=text, words=words, sentences=sentences)


class LabelledText(NamedTuple):
    """Some examples as one running text, with the right label for each position."""

    running: RunningText
    labels: Array

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        """Label the examples. A word starts after each word's end, so none is in a gap."""
        examples = [example.composed() for example in examples]
        texts = [example.text for example in examples]
        running = RunningText(texts)
        positions, offsets = running.visible_positions()
        text_starts = bounds_in(texts)[:-1]

        def positions_after_edges(stretches: list[list[Offsets]]) -> Array:
            edges = np.fromiter(chain.from_iterable(chain.from_iterable(stretches)), np.int64)
            edges += np.repeat(text_starts, 2 * np.diff(bounds_in(stretches)))
            following = np.searchsorted(offsets, edges)
            return np.asarray(positions[following[following < len(positions)]])

        labels = np.full(len(running.codes), INSIDE, np.int32)
        labels[positions_after_edges([example.words for example in examples])] = WORD
        labels[positions_after_edges([example.sentences for example in examples])] = SENTENCE
        labels[running.paragraph_bounds[:-1]] = SENTENCE
        return cls(running, labels)

    def words(self) -> Words:
        """Return its words."""
        starts = np.flatnonzero(self.labels != INSIDE)
        return Words(SYMBOLS.of(self.running.codes), starts, self.running.ends_of(starts))


def habits_of(texts: Sequence[LabelledText]) -> CorpusHabits:
    """Return what holds for a corpus as a whole."""

    def has_word_with_space(text: LabelledText) -> bool:
        follows_space = text.running.codes[:-1] == SPACE
        return bool((text.labels[1:][follows_space] == INSIDE).any())

    def has_inner_sentence(text: LabelledText) -> bool:
        paragraphs = len(text.running.paragraph_bounds) - 1
        return bool(np.count_nonzero(text.labels == SENTENCE) > paragraphs)

    sample = "".join(text.running.text[:_SAMPLE_CHARACTERS] for text in texts)
    return CorpusHabits(
        words_have_spaces=any(map(has_word_with_space, texts)),
        shows_sentences=any(map(has_inner_sentence, texts)),
        is_unspaced=is_mostly_unspaced(sample),
    )
