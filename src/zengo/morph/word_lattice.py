"""`WordLattice`: every analysis of one text, and the engine's queries on them."""

from collections.abc import Iterator

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.engine import Lattice
from zengo.morph.output.svg import DrawnWord, lattice_svg
from zengo.morph.search.scored_lattice import ScoredLattice
from zengo.morph.search.words import END, START
from zengo.morph.tokens import TokenFactory, Tokens
from zengo.spans.counts import Counts


class WordLattice:
    """Every way to split one text into words, with a probability for each.

    `Analyzer.lattice` makes one. A path's log weight is minus theta times its cost, which includes
    the connections at both ends of the text. It unpacks as `words, lattice = ...`, and a notebook
    shows it as a drawing.

    Parameters
    ----------
    text, scored, token_factory
        The text, its lattice and the maker of its tokens, which `Analyzer.lattice` supplies.

    Examples
    --------
    >>> import zengo
    >>> lattice = zengo.Analyzer().lattice("外国人参政権")
    >>> for tokens, probability in lattice.top(2):
    ...     print([token.surface for token in tokens], round(probability, 2))
    ['外国', '人参', '政権'] 0.84
    ['外国', '人', '参政', '権'] 0.14
    >>> round(float(lattice.boundary_probabilities()[4]), 1)
    0.8
    """

    def __init__(self, text: str, scored: ScoredLattice, token_factory: TokenFactory) -> None:
        self._text = text
        self._scored = scored
        self._token_factory = token_factory

    def __iter__(self) -> Iterator[Tokens | Lattice]:
        return iter((self.words, self.lattice))

    @lazy
    def words(self) -> Tokens:
        """Every candidate word, known or unknown."""
        [words] = self._token_factory.tokens(self._scored.words, [self._text])
        return words

    @property
    def lattice(self) -> Lattice:
        """The engine's `Lattice`, for any other query. Its arc i is `words[i]`."""
        return self._scored.lattice

    def best(self) -> Tokens:
        """Return the best analysis. With no constraints, it is what the analyser gives.

        Returns
        -------
        Tokens
            The words of the path with the least cost.
        """
        [(tokens, _)] = self.top(1)
        return tokens

    def top(self, k: int) -> list[tuple[Tokens, float]]:
        """Return the k best analyses, or all if there are fewer.

        Parameters
        ----------
        k : int
            How many to return.

        Returns
        -------
        list of (Tokens, float)
            Each analysis and its probability, the best first.
        """
        paths = self._scored.top_paths(k)
        return list(zip(map(self._tokens_of, paths.arcs), paths.probabilities, strict=True))

    def sample(self, n: int = 1, seed: int | None = None) -> list[Tokens]:
        """Draw analyses at random, each with its probability.

        Parameters
        ----------
        n : int, default=1
            How many to draw.
        seed : int, default=None
            A seed, to make the draws repeatable.

        Returns
        -------
        list of Tokens
            The analyses, which may repeat.
        """
        return [self._tokens_of(path.steps) for path in self.lattice.sample(n, seed)]

    def probabilities(self) -> Array:
        """Return the probability that each candidate word is in the analysis.

        Returns
        -------
        ndarray of shape (len(words),)
            The marginal probability of each of `words`.
        """
        return self._scored.word_probabilities()

    def span_probabilities(self) -> dict[tuple[int, int], float]:
        """Return the probability that each span is one word, whatever its entry.

        Returns
        -------
        dict of (int, int) to float
            A probability for the start and the end of each candidate word.
        """
        totals: dict[tuple[int, int], float] = {}
        for word, probability in zip(self.words, self.probabilities().tolist(), strict=True):
            span = word.start, word.end
            totals[span] = min(totals.get(span, 0) + probability, 1)
        return totals

    def boundary_probabilities(self) -> Array:
        """Return the probability that there is a word boundary at each offset.

        Returns
        -------
        ndarray of shape (len(text) + 1,)
            For each offset, the probability that no word runs across it.
        """
        probabilities = self.probabilities()
        rows = self._scored.words.rows
        # A word runs across the offsets from its start + 1 up to its end - 1.
        size = len(self._text) + 2
        entering = np.bincount(rows[:, START] + 1, probabilities, size)
        leaving = np.bincount(rows[:, END], probabilities, size)
        inside_word = (entering - leaving).cumsum()[:-1]
        return np.asarray(np.clip(1 - inside_word, 0, 1))

    def word_counts(self) -> Counts:
        """Return the distribution of the number of words.

        Returns
        -------
        Counts
            The probability of each number, with its mean and its intervals.
        """
        return Counts(self.lattice.distribution(1))

    def svg(self, least: float = 1e-4) -> str:
        """Draw the best analysis, and under it the other likely words.

        Parameters
        ----------
        least : float, default=1e-4
            A word that is less probable is left out, unless it is on the best path.

        Returns
        -------
        str
            An SVG document.
        """
        [best_path] = self._scored.top_paths(1).arcs
        best_arcs = set(best_path.tolist())
        drawn = [
            DrawnWord(self.words[arc], probability, is_best=arc in best_arcs)
            for arc, probability in enumerate(self.probabilities().tolist())
            if probability >= least or arc in best_arcs
        ]
        return lattice_svg(self._text, drawn)

    def _repr_svg_(self) -> str:
        return self.svg()

    def _tokens_of(self, arcs: Array) -> Tokens:
        tokens = Tokens([self.words[arc] for arc in arcs.tolist()])
        tokens.text = self._text
        return tokens
