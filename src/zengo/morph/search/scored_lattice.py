"""`ScoredLattice`: one text's candidate words as a `Lattice` of the engine."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.lazy import lazy
from zengo.engine import Lattice
from zengo.morph.dictionary.connections import EDGE_ID
from zengo.morph.dictionary.lexicon import COST, LEFT_ID, RIGHT_ID
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import BOUNDARY_COST, END, ORIGIN, WordTable


class RankedPaths(NamedTuple):
    """The best paths in order: the arcs of each, and its probability."""

    arcs: list[Array]
    probabilities: list[float]


class ScoredLattice:
    """Arc i of `lattice` is row i of `words`. A path's log weight is -theta times its cost.

    `searched_words` are the same words with their offsets in the form that was searched. Those are
    the lattice's states, since normalising may give two words one span of the original.
    """

    def __init__(
        self, searcher: Searcher, words: WordTable, searched_words: WordTable, theta: float
    ) -> None:
        self.words = words
        self._sources = searched_words.rows[:, ORIGIN]
        self._targets = searched_words.rows[:, END]
        self._params = searcher.params(words.entries)
        self._connections = searcher.dictionary.connections
        self._theta = theta

    @lazy
    def lattice(self) -> Lattice:
        """The engine's lattice."""
        return self._lattice_of(np.arange(len(self._params)), self._theta)

    def word_probabilities(self) -> Array:
        """Return the probability that each word is on the path."""
        return np.asarray(np.minimum(self.lattice.marginals(), 1))

    def top_paths(self, k: int) -> RankedPaths:
        """Return the k best paths, or all if there are fewer."""
        # Whole costs keep ties exact, and in this order the engine breaks them as MeCab does.
        order = np.arange(len(self._params))[::-1]
        paths = self._lattice_of(order, theta=1.0).top(k)
        log_weights = self._theta * np.array([path.score for path in paths])
        probabilities = np.exp(np.minimum(log_weights - self.lattice.log_partition(), 0))
        return RankedPaths([order[path.steps] for path in paths], probabilities.tolist())

    def path_words(self, paths: list[Array]) -> WordTable:
        """Return the words of some paths, as if each path were of a copy of the text."""
        originals = self.words.original_texts
        return WordTable(
            texts=self.words.texts.take(np.zeros(len(paths), int)),
            rows=self.words.rows[np.concatenate(paths)],
            bounds=bounds_of([len(path) for path in paths]),
            original_texts=None if originals is None else originals * len(paths),
        )

    def _lattice_of(self, arcs: Array, theta: float) -> Lattice:
        """Return a lattice of the words in this order."""
        connections = self._connections
        sources = self._sources[arcs]
        targets = self._targets[arcs]
        params = self._params[arcs]
        left_ids = params[:, LEFT_ID]
        right_ids = params[:, RIGHT_ID]

        # The first and the last words bear the costs of connecting to BOS and to EOS.
        bos_costs = np.where(sources == 0, connections[left_ids, EDGE_ID], 0)
        eos_costs = np.where(targets == targets.max(initial=0), connections[EDGE_ID, right_ids], 0)
        costs = params[:, COST] + self.words.rows[arcs, BOUNDARY_COST] + bos_costs + eos_costs

        # The engine gets only the connections among the ids that occur, as [right, left].
        used_left_ids, left_contexts = np.unique(left_ids, return_inverse=True)
        used_right_ids, right_contexts = np.unique(right_ids, return_inverse=True)
        if len(arcs):
            connection_costs = connections[np.ix_(used_left_ids, used_right_ids)].T.astype(float)
        else:
            connection_costs = np.zeros((1, 1))
        return Lattice(
            sources,
            targets,
            -theta * costs,
            left_contexts,
            right_contexts,
            -theta * connection_costs,
            n_jobs=1,
        )
