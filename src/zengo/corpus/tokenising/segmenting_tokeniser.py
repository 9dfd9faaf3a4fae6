"""The tokeniser that asks a segmenter's CRF where words and sentences start."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.modelfile import Contents
from zengo.corpus.segmenting.model import BoundaryModel
from zengo.corpus.segmenting.scoring import SENTENCE as SENTENCE_LABEL
from zengo.corpus.sentence import Sentence
from zengo.corpus.text import sentence_rules
from zengo.corpus.text.characters import is_mostly_unspaced
from zengo.corpus.text.running_text import RunningText
from zengo.corpus.tokenising.segmentation import RunningTokens, Segmentation
from zengo.corpus.tokenising.tokeniser import SentenceTokeniser

#: Thai as people write it has a space at up to about two boundaries in three.
_LEAST_SHARE_OF_SPACES = 0.75


class SegmentingTokeniser(SentenceTokeniser):
    """Sentences are left to the rules if its corpus showed none, or if those keep larger units."""

    def __init__(self, model: BoundaryModel) -> None:
        super().__init__()
        self.model = model

    @classmethod
    def from_contents(cls, settings: Mapping[str, Any], contents: Contents) -> Self:
        """Rebuild it from its `splitting_settings`, and a model file that holds its `arrays`."""
        return cls(BoundaryModel.from_contents(settings["segmenter"], contents))

    @property
    def splits_unspaced_text(self) -> bool:
        """Whether its corpus was in a script without spaces."""
        return self.model.habits.is_unspaced

    @property
    def _finds_sentences(self) -> bool:
        return (
            self.model.habits.shows_sentences
            and self.sentence_rules.unit == sentence_rules.SENTENCE
        )

    def _split(self, texts: Sequence[str]) -> list[Sentence]:
        """Return each text as a sentence. One that has its words spaced out already keeps them."""
        sentences = self._segment(texts).whole_texts(texts) if texts else []
        if self.splits_unspaced_text:
            for number in self._spaced_out(texts):
                [sentences[number]] = super()._split([texts[number]])
        return sentences

    def _split_lines(self, texts: Sequence[str]) -> Segmentation:
        if self.splits_unspaced_text or not texts:
            return super()._split_lines(texts)
        return self._segment(texts)

    def _spaced_out(self, texts: Sequence[str]) -> list[int]:
        """Return the numbers of the texts that have a space between nearly all their words."""
        runs_by_number = {
            number: runs
            for number, text in enumerate(texts)
            if len(runs := text.split()) > 1 and is_mostly_unspaced(text)
        }
        if not runs_by_number:
            return []
        # The words are counted without the spaces, of which the corpus may have shown none.
        closed_up = ["".join(runs) for runs in runs_by_number.values()]
        found = self._segment(closed_up).whole_texts(closed_up)
        return [
            number
            for (number, runs), words in zip(runs_by_number.items(), found, strict=True)
            if len(runs) - 1 > _LEAST_SHARE_OF_SPACES * (len(words) - 1)
        ]

    def running_tokens(self, running: RunningText) -> RunningTokens:
        """Return the words and the sentences of the best path."""
        labels = self.model.best_labels(running)
        if self._finds_sentences:
            sentence_starts = (labels == SENTENCE_LABEL).nonzero()[0]
        else:
            sentence_starts = self.sentence_starts(running)
            labels[sentence_starts] = SENTENCE_LABEL  # No word goes on into the next sentence.
        starts = labels.nonzero()[0]
        ends = running.ends_of(starts)
        if self.cuts:
            offsets = self.apply_cuts(running.text, zip(starts, ends, strict=True))
            starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T.copy()
        return RunningTokens(starts, ends, sentence_starts)

    def describe(self) -> str:
        """Say that a segmenter splits the text."""
        return f"with a segmenter of {self.model.patterns.size:,} patterns"

    def describe_sentences(self) -> str:
        """Say what finds the sentences."""
        if self._finds_sentences:
            return "where the segmenter says"
        return super().describe_sentences()

    def splitting_settings(self) -> dict[str, Any]:
        """Return what `from_contents` needs besides the arrays."""
        return {"segmenter": self.model.settings()}

    def arrays(self) -> dict[str, Array]:
        """Return the segmenter's weights."""
        return self.model.arrays()
