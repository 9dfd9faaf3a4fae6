"""`WordLattice`: every reading of one text, and the engine's queries on them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.engine import Lattice
from zengo.morph.dictionary.lexicon import COST, LEFT, RIGHT
from zengo.morph.output.svg import lattice_svg
from zengo.morph.output.writers import Batch
from zengo.morph.search.searcher import Found, Searcher
from zengo.morph.search.viterbi import BREAK, ENTRY, JOIN
from zengo.morph.tokens import Token, Tokens
from zengo.spans.counts import Counts


def marks_for(length: int, boundaries: Iterable[int], words: Iterable[tuple[int, int]]) -> Array:
    marks, spans = np.zeros(length + 1, np.uint8), [*words]
    for at in (*boundaries, *(edge for span in spans for edge in span)):
        if not (isinstance(at, int | np.integer) and 0 <= at <= length):
            raise InputError(f"a boundary must be an offset from 0 to {length}, not {at!r}")
        marks[at] = BREAK
    for start, end in spans:
        if start >= end or (marks[start + 1 : end] & BREAK).any():
            raise InputError(f"the fixed word ({start}, {end}) is empty or has a boundary inside")
        marks[start + 1 : end] = JOIN
    return marks[:-1]


class WordLattice:
    """Arc i of `lattice` is `words[i]`; the two unpack as `words, lattice = ...`. A path's log
    weight is -theta times its cost, the ends' connections included."""

    def __init__(
        self,
        searcher: Searcher,
        found: Found,
        states: Array,
        theta: float,
        tokens: Callable[[Found], Tokens],
    ) -> None:
        self._searcher, self._found, self._theta, self._tokens = searcher, found, theta, tokens
        self._states = states
        self._numbers = searcher.numbers(found.words[:, ENTRY])

    def __iter__(self) -> Any:
        return iter((self.words, self.lattice))

    @lazy
    def words(self) -> Tokens:
        return self._tokens(self._found)

    @lazy
    def lattice(self) -> Lattice:
        return self._scored(np.arange(len(self._numbers)), self._theta)

    def best(self) -> Tokens:
        """What the analyser gives."""
        return self.top(1)[0][0]

    def top(self, k: int) -> list[tuple[Tokens, float]]:
        """The k best readings, or all if there are fewer, each with its probability."""
        paths, chances = self.top_arcs(k)
        return list(zip(map(self._reading, paths), chances, strict=True))

    def top_arcs(self, k: int) -> tuple[list[Array], list[float]]:
        # Whole costs keep ties exact, and in this order the engine breaks them as MeCab does.
        order = np.arange(len(self._states))[::-1]
        paths = self._scored(order, 1.0).top(k)
        scores = self._theta * np.array([path.score for path in paths])
        chances = np.exp(np.minimum(scores - self.lattice.log_partition(), 0))
        return [order[path.steps] for path in paths], chances.tolist()

    def sample(self, n: int = 1, seed: int | None = None) -> list[Tokens]:
        return [self._reading(path.steps) for path in self.lattice.sample(n, seed)]

    def probabilities(self) -> Array:
        """For each of the words, that it is in the reading."""
        return np.asarray(np.minimum(self.lattice.marginals(), 1))

    def span_probabilities(self) -> dict[tuple[int, int], float]:
        """For each (start, end), that it is one word of any kind."""
        totals: dict[tuple[int, int], float] = {}
        for word, chance in zip(self.words, self.probabilities().tolist(), strict=True):
            totals[word[2:]] = min(totals.get(word[2:], 0) + chance, 1)
        return totals

    def boundary_probabilities(self) -> Array:
        """For each offset from 0 to the text's length, that no word runs across it."""
        size, chances = len(self.words.text) + 2, self.probabilities()
        starts, ends = (np.array([word[n] for word in self.words], int) for n in (2, 3))
        inside = np.bincount(starts + 1, chances, size) - np.bincount(ends, chances, size)
        return np.asarray(np.clip(1 - inside.cumsum()[:-1], 0, 1))

    def word_counts(self) -> Counts:
        """The distribution of the number of words."""
        return Counts(self.lattice.distribution(1))

    def svg(self, least: float = 1e-4) -> str:
        """A drawing of the best reading, and of other words at least this probable."""
        best, chances = set(self.top_arcs(1)[0][0].tolist()), self.probabilities().tolist()
        shown = [i for i, chance in enumerate(chances) if chance >= least or i in best]
        return lattice_svg(self.words.text, [(self.words[i], chances[i], i in best) for i in shown])

    def _repr_svg_(self) -> str:
        return self.svg()

    def batch(self, nbest: int | None) -> Batch:
        """The best reading or readings, to be written as if each were of a text of its own."""
        paths, chances = self.top_arcs(nbest or 1)
        arcs, texts = np.concatenate(paths), self._found.texts.take(np.zeros(len(paths), int))
        found = Found(texts, self._found.words[arcs], bounds_of([*map(len, paths)]))
        return Batch(
            found,
            self.probabilities()[arcs],
            [self.words.text] * len(paths),
            chances if nbest else None,
            self._theta,
        )

    def _reading(self, arcs: Array) -> Tokens:
        chosen: list[Token] = [self.words[arc] for arc in arcs.tolist()]
        tokens = Tokens(chosen)
        tokens.text = self.words.text
        return tokens

    def _scored(self, order: Array, theta: float) -> Lattice:
        numbers, connections = self._numbers[order], self._searcher.dictionary.connections
        source, target = self._states[order].T
        costs = numbers[:, COST] + (source == 0) * connections[numbers[:, LEFT], 0]
        costs += (target == target.max(initial=0)) * connections[0, numbers[:, RIGHT]]
        (lefts, left), (rights, right) = (
            np.unique(numbers[:, x], return_inverse=True) for x in (LEFT, RIGHT)
        )
        links = connections[np.ix_(lefts, rights)].T if len(order) else np.zeros((1, 1))
        return Lattice(
            source, target, -theta * costs, left, right, -theta * links.astype(float), n_jobs=1
        )
