"""Searching texts as they are given, or in their NFKC form, behind one interface."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.morph.search.marks import marks_for
from zengo.morph.search.normalisation import nfkc, original_spans, with_original_offsets
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import WordTable

if TYPE_CHECKING:
    from zengo.morph.search.scored_lattice import ScoredLattice

#: Far past the scale at which only the best path has any probability.
_MOST_THETA = 1e6


class TextSearcher:
    """Searches texts as they are given."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher

    def searched_form(self, text: str) -> str:
        """Return the form of a text in which words are looked up."""
        return text

    def prepare_best_words(self, texts: list[str]) -> Callable[[], WordTable]:
        """Return a search for each text's best words, ready to run on any thread."""
        return self.searcher.prepare_best_words(Strings.of(texts))

    def best_words_of_lines(self, lines: Strings) -> WordTable:
        """Return the best words of texts that are still bytes."""
        return self.searcher.best_words(lines)

    def checked_theta(self, theta: float | None = None) -> float:
        """Return the scale from costs to log weights. By default it is that of their training."""
        if theta is None:
            theta = 1 / self.searcher.dictionary.cost_factor
        if not 0 <= theta <= _MOST_THETA:
            raise InputError(f"theta must be from 0 to a million, not {theta!r}")
        if self.searcher.rules.split_compounds:
            raise InputError("split_compounds distorts the costs, so it has no probabilities")
        return theta

    def lattice(
        self,
        text: str,
        theta: float,
        boundaries: Sequence[int] = (),
        spans: Sequence[tuple[int, int]] = (),
    ) -> "ScoredLattice":
        """Return the lattice of the paths that have these boundaries and these words' spans."""
        from zengo.morph.search.scored_lattice import ScoredLattice  # It imports the engine.

        searched_words, words = self._candidates(text, boundaries, spans)
        return ScoredLattice(self.searcher, words, searched_words, theta)

    def _candidates(
        self, text: str, boundaries: Sequence[int], spans: Sequence[tuple[int, int]]
    ) -> tuple[WordTable, WordTable]:
        """Return the candidates with offsets into the searched form, and with the text's own."""
        marks = marks_for(len(text), boundaries, spans)
        words = self.searcher.candidates(Strings.of([text]), marks)
        return words, words


class NormalisingSearcher(TextSearcher):
    """Searches the NFKC form of texts, and gives offsets into the texts as they were given."""

    def searched_form(self, text: str) -> str:
        return nfkc(text)

    def prepare_best_words(self, texts: list[str]) -> Callable[[], WordTable]:
        normal_texts = list(map(nfkc, texts))
        search = super().prepare_best_words(normal_texts)
        return lambda: with_original_offsets(search(), texts, normal_texts)

    def best_words_of_lines(self, lines: Strings) -> WordTable:
        return self.prepare_best_words(lines.tolist())()

    def _candidates(
        self, text: str, boundaries: Sequence[int], spans: Sequence[tuple[int, int]]
    ) -> tuple[WordTable, WordTable]:
        marks = marks_for(len(text), boundaries, spans)  # It checks the caller's own offsets.
        normal = nfkc(text)
        alignment = original_spans(text, normal)
        if alignment is not None:

            def moved(offset: int) -> int:
                return int(alignment.starts.searchsorted(offset))

            moved_spans = [(moved(start), moved(end)) for start, end in spans]
            marks = marks_for(len(normal), map(moved, boundaries), moved_spans)
        words = self.searcher.candidates(Strings.of([normal]), marks)
        return words, with_original_offsets(words, [text], [normal])
