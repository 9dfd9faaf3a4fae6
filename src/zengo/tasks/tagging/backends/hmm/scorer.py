"""Scores from an HMM over words, whose emissions back off to a word's form when it is rare."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.corpus.table import Table
from zengo.corpus.text.views import View, WordViews
from zengo.engine import Transitions, make_transitions
from zengo.hmm.probabilities import normalised, safe_log
from zengo.tasks.tagging.backend import TokenScorer
from zengo.tasks.tagging.predictor import saved_temperature


class _BackoffLevel(NamedTuple):
    """One way to look a word up, which refines the last level's estimate of P(label | word)."""

    #: The views of the word whose values together are its key.
    views: tuple[str, ...]
    #: How many occurrences the estimate from the level before is worth.
    prior_count: float


#: From the vaguest view of a word to the word itself. Model files hold only counts, so a change
#: here would change what they predict.
_BACKOFF_LEVELS = (
    _BackoffLevel(("shape",), 2.0),
    _BackoffLevel(("shape", "suffix1"), 4.0),
    _BackoffLevel(("shape", "suffix2"), 4.0),
    _BackoffLevel(("shape", "suffix3"), 4.0),
    _BackoffLevel(("shape", "suffix4"), 4.0),
    _BackoffLevel(("lower",), 1.0),
    _BackoffLevel(("word",), 2.0),
)
#: This is added to the count of every label, and of every pair of labels.
_PSEUDOCOUNT = 0.1
#: A column's table of counts may take 1 GB.
_MOST_CELLS = 2**27
#: No corpus gives a larger count, and sums of smaller ones cannot overflow.
_LARGEST_COUNT = 1e18

#: In a matrix of transition counts, the last row stands for the start of a sentence and the last
#: column for its end. These index its three parts.
BETWEEN_LABELS = np.s_[:-1, :-1]
FROM_START = np.s_[-1, :-1]
TO_END = np.s_[:-1, -1]


class EmissionCounts(NamedTuple):
    """How often each value of a column has had each label."""

    values: Vocabulary
    #: It is shaped (values, labels).
    counts: Array

    @classmethod
    def zeros(cls, values: Vocabulary, n_labels: int) -> Self:
        """Return counts of zero for these values."""
        if values.size * n_labels > _MOST_CELLS:
            sizes = f"{values.size:,} words by {n_labels:,} labels"
            raise InputError(f"{sizes} is past the HMM's limit of {_MOST_CELLS:,}")
        return cls(values, np.zeros((values.size, n_labels)))

    def plus(self, values: Strings, counts: Array) -> "EmissionCounts":
        """Return the sum with the counts of some distinct values, which its vocabulary takes in."""
        ids = self.values.add(values)
        total = EmissionCounts.zeros(self.values, n_labels=counts.shape[1])
        total.counts[: len(self.counts)] = self.counts
        total.counts[ids] += counts
        return total

    def look_up(self, values: Strings) -> Array:
        """Return a row of counts for each value, which is zeros for one that was never seen."""
        ids = self.values.find(values)
        counts: Array = self.counts[ids]
        counts[ids == ABSENT] = 0
        return counts


@dataclass(frozen=True)
class HMMScorer(TokenScorer):
    """An HMM that is held as counts. Each extra column is emitted independently of the word."""

    #: There is one for each input column, with the words first.
    emission_counts: list[EmissionCounts]
    #: It is indexed by [previous label, next label], with one more row and column: see `TO_END`.
    transition_counts: Array
    constraints: Transitions
    temperature: float = 1.0

    @property
    def n_columns(self) -> int:
        return len(self.emission_counts)

    @lazy
    def transitions(self) -> Transitions:
        is_allowed = np.zeros(self.transition_counts.shape, bool)
        is_allowed[BETWEEN_LABELS] = self.constraints.matrix > -np.inf
        is_allowed[FROM_START] = self.constraints.start > -np.inf
        is_allowed[TO_END] = self.constraints.end > -np.inf
        counts = np.where(is_allowed, self.transition_counts + _PSEUDOCOUNT, 0)
        scores = safe_log(normalised(counts, is_allowed)) / self.temperature
        return make_transitions(
            np.ascontiguousarray(scores[BETWEEN_LABELS]),
            start=np.ascontiguousarray(scores[FROM_START]),
            end=np.ascontiguousarray(scores[TO_END]),
        )

    def scores(self, table: Table) -> Array:
        log_emissions, type_ids = self.log_emissions(table)
        return self.transitions.add_ends(log_emissions.take(type_ids, axis=0), table.bounds)

    def log_emissions(self, table: Table) -> tuple[Array, Array]:
        """Return a row of log P(token | label) for each type of token, and each token's type.

        A type is a different combination of a word and its extra columns. Each row is right only up
        to a constant, which changes no labelling's probability.
        """
        words, *extra_columns = table.word_columns(self.n_columns)
        views = WordViews(words)
        label_counts = self.emission_counts[0].counts.sum(axis=0) + _PSEUDOCOUNT
        n_tokens = label_counts.sum()
        # By Bayes's rule, P(word | label) is in proportion to P(label | word) / P(label).
        log_emissions = np.log(self._label_probabilities(views) * (n_tokens / label_counts))
        type_ids = views.ids

        for column, emission_counts in zip(extra_columns, self.emission_counts[1:], strict=True):
            values, value_ids = column.distinct()
            counts = emission_counts.look_up(values)
            column_scores = np.log((counts + label_counts / n_tokens) / label_counts)
            pairs = _distinct_pairs(type_ids, value_ids, values.size)
            log_emissions = log_emissions[pairs.firsts] + column_scores[pairs.seconds]
            type_ids = pairs.ids
        return log_emissions / self.temperature, type_ids

    def _label_probabilities(self, views: WordViews) -> Array:
        """Return P(label | word) for each different word, refined level by level."""
        probabilities = np.tile(self._rare_word_prior, (views.count, 1))
        for level, level_counts in zip(_BACKOFF_LEVELS, self._counts_by_level, strict=True):
            keys = _keys(views, level.views)
            counts = level_counts.look_up(keys.values)[keys.ids]
            totals = counts.sum(axis=1, keepdims=True) + level.prior_count
            probabilities = (counts + level.prior_count * probabilities) / totals
        return probabilities

    @lazy
    def _type_counts(self) -> Array:
        """The words' counts, scaled so that no word counts more than once in all.

        Shapes and endings are learnt from these, since new words are like rare ones.
        """
        counts = self.emission_counts[0].counts
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

    @lazy
    def _rare_word_prior(self) -> Array:
        """P(label) for a word of which nothing is known."""
        counts = self._type_counts.sum(axis=0) + _PSEUDOCOUNT
        return np.asarray(counts / counts.sum())

    @lazy
    def _counts_by_level(self) -> list[EmissionCounts]:
        """The words' counts, added up by their keys at each level of backoff."""
        words = self.emission_counts[0]
        views = WordViews(words.values.strings)
        by_level = []
        for level in _BACKOFF_LEVELS:
            word_counts = self._type_counts if "shape" in level.views else words.counts
            keys = _keys(views, level.views)
            vocabulary = Vocabulary()
            key_ids = vocabulary.add(keys.values)[keys.ids]
            by_label = [np.bincount(key_ids, weights=counts) for counts in word_counts.T]
            by_level.append(EmissionCounts(vocabulary, np.stack(by_label, axis=1)))
        return by_level

    def with_temperature(self, temperature: float) -> Self:
        return replace(self, temperature=self.temperature * temperature)

    def has_seen_as_input(self, labels: list[str]) -> bool:
        if self.n_columns == 1:
            return False
        return bool(self.emission_counts[-1].look_up(Strings.of(labels)).any())

    def contents(self) -> Contents:
        arrays = {"pairs": self.transition_counts}
        for number, (values, counts) in enumerate(self.emission_counts):
            # Most words have had only one label, so only the cells that are not zero are saved.
            cells = np.flatnonzero(counts)
            arrays |= string_arrays(f"column{number}", values.strings)
            arrays[f"column{number}_cells"] = cells
            arrays[f"column{number}_counts"] = counts.ravel()[cells]
        config = {"columns": self.n_columns, "temperature": self.temperature}
        return Contents("tagger", config, arrays)

    @classmethod
    def from_contents(cls, contents: Contents, constraints: Transitions) -> Self:
        """Rebuild a scorer from what `contents` gave."""
        n_labels = constraints.n_labels
        transition_counts = contents.array("pairs", "f", n_labels + 1, n_labels + 1)
        emission_counts = []
        for number in range(contents.config["columns"]):
            column = EmissionCounts.zeros(contents.vocabulary(f"column{number}"), n_labels)
            cells = contents.array(f"column{number}_cells", "i", None)
            column.counts.ravel()[cells] = contents.array(f"column{number}_counts", "f", len(cells))
            emission_counts.append(column)

        require(emission_counts, "counts")
        for counts in (transition_counts, *(column.counts for column in emission_counts)):
            require(0 <= counts.min() <= counts.max() < _LARGEST_COUNT, "counts")
        return cls(emission_counts, transition_counts, constraints, saved_temperature(contents))


class _Pairs(NamedTuple):
    """The different pairs in two arrays of numbers, and each element's number among those pairs."""

    firsts: Array
    seconds: Array
    ids: Array


def _distinct_pairs(firsts: Array, seconds: Array, n_seconds: int) -> _Pairs:
    codes, ids = np.unique(firsts.astype(np.int64) * n_seconds + seconds, return_inverse=True)
    return _Pairs(codes // n_seconds, codes % n_seconds, ids)


def _keys(views: WordViews, names: tuple[str, ...]) -> View:
    """Return each word's value of one view, or its values of two with a space between."""
    if len(names) == 1:
        return views.view(names[0])
    first, second = map(views.view, names)
    pairs = _distinct_pairs(first.ids, second.ids, second.values.size)
    first_values = first.values.take(pairs.firsts).tolist()
    second_values = second.values.take(pairs.seconds).tolist()
    keys = map(" ".join, zip(first_values, second_values, strict=True))
    return View(Strings.of(list(keys)), pairs.ids)
