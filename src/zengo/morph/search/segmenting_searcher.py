"""`SegmentingSearcher`: a search in which a segmenter's boundary scores join the words' costs.

Each word pays a *boundary cost* for the gap at which it starts::

    boundary_cost = -weight · cost_factor · log(P(boundary) / P(no boundary))

where P is the segmenter's marginal probability. So a path's probability is multiplied by that of
its boundaries, raised to the weight. The costs depend on the text alone, so every query has the
same ones. The kernel also reads the segmenter's own words from their signs, and adds as unknown
words any that the lattice lacks.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from zengo.base.arrays import Array, joined_ranges
from zengo.base.jit import kernel
from zengo.base.sequences import bounds_in
from zengo.base.strings import ABSENT, Strings
from zengo.corpus.segmenting.scoring import INSIDE, SENTENCE, WORD
from zengo.corpus.text.running_text import RunningText
from zengo.morph.dictionary.connections import HIGHEST_COST
from zengo.morph.dictionary.segmenter import DictionarySegmenter
from zengo.morph.search.searcher import SHORT_TEXT_BYTES, Searcher
from zengo.morph.search.words import END, ORIGIN, START

#: This is added to both probabilities, so that their ratio is finite and above 0.
_LEAST_PROBABILITY = 1e-100


class SegmentingSearcher(Searcher):
    """The searcher that it is made from, with a segmenter's costs."""

    segmenter: DictionarySegmenter

    def __init__(self, plain: Searcher, segmenter: DictionarySegmenter) -> None:
        super().__init__(plain.dictionary, plain.user, plain.rules, plain.unknown_features)
        self.segmenter = segmenter
        self._plain = plain
        self._cost_per_nat = segmenter.weight * plain.dictionary.cost_factor

    def __reduce__(self) -> tuple[Any, ...]:
        return SegmentingSearcher, (self._plain, self.segmenter)

    def best_words_of_one(self, text: str) -> Iterable[tuple[int, int, int]]:
        if len(text) <= SHORT_TEXT_BYTES:  # A longer one is searched as a batch.
            self._short_boundary_costs()[: len(text)] = self._boundary_costs([text])
        return super().best_words_of_one(text)

    def _short_boundary_costs(self) -> Array:
        if not hasattr(self._per_thread, "boundary_costs"):
            self._per_thread.boundary_costs = np.zeros(SHORT_TEXT_BYTES, np.int32)
        costs: Array = self._per_thread.boundary_costs
        return costs

    def _batch_boundary_costs(self, texts: Strings) -> Array:
        return self._boundary_costs(texts.tolist())

    def _boundary_costs(self, texts: list[str]) -> Array:
        """Return the cost of a boundary before each character of the texts, laid end to end."""
        costs = np.zeros(sum(map(len, texts)), np.int32)
        running = RunningText(texts)
        marginals = self.segmenter.model.marginals(running)
        _fill_costs(marginals, *running.visible_positions(), self._cost_per_nat, costs)
        if self.segmenter.user_words.size:
            self._fix_user_words(texts, costs)
        return costs

    def _fix_user_words(self, texts: list[str], costs: Array) -> None:
        """Make certain the span of each user's word that wins without the segmenter."""
        words = self._plain.best_words(Strings.of(texts))
        is_users = self.segmenter.user_words.find(words.surfaces) != ABSENT
        if not is_users.any():
            return
        rows = words.rows
        starts = bounds_in(texts)[words.text_numbers] + rows[:, START]
        lengths = rows[is_users, END] - rows[is_users, START]
        costs[joined_ranges(starts[is_users] + 1, lengths - 1)] = HIGHEST_COST

        is_at_edge = is_users | words.previous(is_users, at_start=False)
        touches_previous = (rows[:, START] > 0) & (rows[:, START] == rows[:, ORIGIN])
        costs[starts[is_at_edge & touches_previous]] = -HIGHEST_COST


@kernel
def _fill_costs(
    marginals: Array, positions: Array, offsets: Array, cost_per_nat: float, costs: Array
) -> None:
    """Give a cost to each gap between two visible characters, as `visible_positions` lists them.

    The others keep 0, since the dictionary has its own rules for white space. Costs are kept in
    the range of a word's, on which the search kernel's packed keys rely.
    """
    for i in range(1, len(positions)):
        position = positions[i]
        if positions[i - 1] == position - 1 and offsets[i - 1] == offsets[i] - 1:
            inside = marginals[position, INSIDE] + _LEAST_PROBABILITY
            boundary = marginals[position, WORD] + marginals[position, SENTENCE]
            cost = cost_per_nat * math.log(inside / (boundary + _LEAST_PROBABILITY))
            costs[offsets[i]] = np.rint(min(max(cost, -HIGHEST_COST), HIGHEST_COST))
