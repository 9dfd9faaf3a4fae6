"""`BoundaryModel`: a trained CRF over characters, and its part of a model file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.key_table import KeyTable
from zengo.base.modelfile import Contents, require
from zengo.corpus.segmenting.lexicon import WordTrie
from zengo.corpus.segmenting.patterns import pattern_blocks
from zengo.corpus.segmenting.scoring import (
    INSIDE,
    LABELS,
    ROW_WIDTH,
    label_scores,
    possible_labels,
    weight_rows,
)
from zengo.corpus.text.running_text import RunningText
from zengo.engine import Transitions, make_transitions

#: A file holds the weights in this type, which halves its size and costs no accuracy.
SAVED_DTYPE = np.float16


@dataclass(frozen=True)
class CorpusHabits:
    """What a segmenter's corpus showed, besides what the weights hold."""

    #: Whether some word has a space in it, as in Vietnamese. If none has, a space ends a word.
    words_have_spaces: bool
    #: Whether it showed where one sentence meets the next.
    shows_sentences: bool
    #: Whether it was in a script without spaces.
    is_unspaced: bool


@dataclass(frozen=True)
class BoundaryModel:
    """The weights of a segmenter. Each paragraph is one chain of positions."""

    lexicon: WordTrie
    patterns: KeyTable
    #: The row of each pattern, by its number.
    weights: Array
    transitions: Transitions
    habits: CorpusHabits

    def best_labels(self, running: RunningText) -> Array:
        """Return the label of each position on the best path."""
        labels = np.full(len(running.codes), INSIDE)
        self.transitions.best_paths(self._scores(running), running.paragraph_bounds, labels)
        return labels

    def marginals(self, running: RunningText) -> Array:
        """Return the probability of each label at each position, shaped (positions, labels)."""
        scores = self._scores(running).astype(np.float64)
        marginals = np.zeros(scores.shape)
        self.transitions.forward_backward(scores, running.paragraph_bounds, marginals)
        return marginals

    def _scores(self, running: RunningText) -> Array:
        blocks = pattern_blocks(running, self.lexicon, self.patterns.find)
        possible = possible_labels(running, self.habits.words_have_spaces)
        return label_scores(blocks, self.weights, possible)

    def settings(self) -> dict[str, Any]:
        """Return its part of a model file's config."""
        return asdict(self.habits)

    def arrays(self) -> dict[str, Array]:
        """Return its part of a model file's arrays."""
        return {
            **self.lexicon.arrays(),
            "segmenter_patterns": self.patterns.keys,
            "segmenter_weights": self.weights[1:].astype(SAVED_DTYPE),
            "segmenter_transitions": self.transitions.matrix,
        }

    @classmethod
    def from_contents(cls, settings: Mapping[str, Any], contents: Contents) -> Self:
        """Rebuild a model from its `settings`, and a model file that holds its `arrays`."""
        keys = contents.array("segmenter_patterns", "u", None).astype(np.uint64)
        weights = weight_rows(len(keys))
        weights[1:] = contents.array("segmenter_weights", "f", len(keys), ROW_WIDTH)
        matrix = contents.array("segmenter_transitions", "f", len(LABELS), len(LABELS))
        largest = np.finfo(SAVED_DTYPE).max
        require(np.abs(weights).max() <= largest, "segmenter_weights")
        require(np.abs(matrix).max() <= largest, "segmenter_transitions")
        return cls(
            WordTrie.from_contents(contents),
            KeyTable(keys),
            weights,
            make_transitions(matrix.astype(np.float64)),
            CorpusHabits(**{name: bool(value) for name, value in settings.items()}),
        )
