"""The numbers in a report: scores with intervals, confusions, calibration and the worst errors."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, locate_all
from zengo.base.lazy import lazy
from zengo.spans.overlaps import are_among, joined_spans
from zengo.spans.span import Spans

BOOTSTRAP_SAMPLES = 1000
#: The bootstrap's memory grows with what it draws from. So past this many sentences, it draws
#: blocks of neighbouring ones.
_MOST_BLOCKS = 2000
_INTERVAL_QUANTILES = [0.025, 0.975]
_CALIBRATION_BINS = 10
_NO_SPANS = Spans.from_rows([])


class ScoreIntervals(NamedTuple):
    """Scores, and the ends of their 95% intervals.

    Each array has a row for each type and a last row for all types together. Its columns are
    precision, recall and F1.
    """

    value: Array
    low: Array
    high: Array


class CalibrationBin(NamedTuple):
    """The predicted spans whose probabilities lie in one range."""

    size: int
    mean_probability: float
    accuracy: float


@dataclass(frozen=True)
class ErrorAnalysis:
    """The gold and the predicted spans of some sentences, compared.

    Tokens are counted from the start of the first sentence. With plain labels, every token is a
    span. Predicted spans may overlap.
    """

    #: The name of each type of span.
    types: list[str]
    gold: Spans
    predicted: Spans
    #: The probability of each predicted span, if the predictions came with any.
    probabilities: Array | None
    #: Sentence s has the tokens from `bounds[s]` to `bounds[s + 1]`.
    bounds: Array
    #: More gold spans, which labels on tokens cannot show: they overlap others or cut a token.
    extra_gold: Spans = _NO_SPANS

    @lazy
    def is_correct(self) -> Array:
        """Whether each predicted span is a gold one."""
        return are_among(self.predicted, self.all_gold)

    @lazy
    def all_gold(self) -> Spans:
        """The gold spans, the extra ones included."""
        return joined_spans([self.gold, self.extra_gold])

    def score_intervals(self) -> ScoreIntervals:
        """Return the scores, with intervals from a bootstrap of the sentences with a fixed seed."""
        blocks = min(len(self.bounds) - 1, _MOST_BLOCKS)
        uniform = np.full(blocks, 1 / blocks)
        times_drawn = np.random.default_rng(0).multinomial(blocks, uniform, BOOTSTRAP_SAMPLES)
        # The first row takes each block once, and so gives the scores themselves.
        weights = np.vstack([np.ones(blocks), times_drawn])

        correct = weights @ self._block_counts(self.predicted.take(self.is_correct), blocks)
        predicted = weights @ self._block_counts(self.predicted, blocks)
        gold = weights @ self._block_counts(self.all_gold, blocks)
        precision = correct / np.maximum(predicted, 1)
        recall = correct / np.maximum(gold, 1)
        f1 = 2 * correct / np.maximum(predicted + gold, 1)

        scores = np.stack([precision, recall, f1], axis=-1)
        low, high = np.quantile(scores[1:], _INTERVAL_QUANTILES, axis=0)
        return ScoreIntervals(value=scores[0], low=low, high=high)

    def _block_counts(self, spans: Spans, blocks: int) -> Array:
        """Count the spans of each type, and then of all types, in each block of sentences."""
        sentences = len(self.bounds) - 1
        block_of_span = locate_all(self.bounds, spans.starts) * blocks // sentences
        counts = np.zeros((blocks, len(self.types) + 1))
        np.add.at(counts, (block_of_span, spans.type_ids), 1)
        counts[:, -1] = counts.sum(axis=1)
        return counts

    def confusion_matrix(self) -> Array:
        """Count the pairs of spans with the same ends, by gold type and then by predicted type.

        The last row and the last column count the spans that have no such partner.
        """
        no_partner = len(self.types)
        matrix = np.zeros((no_partner + 1, no_partner + 1), np.int64)
        is_found = are_among(self.all_gold, self.predicted)
        np.add.at(matrix, (self.all_gold.type_ids[is_found],) * 2, 1)

        missed = self.all_gold.take(~is_found)
        wrong = self.predicted.take(~self.is_correct)
        missed_ids, wrong_ids = _pairs_with_same_ends(missed, wrong)
        np.add.at(matrix, (missed.type_ids[missed_ids], wrong.type_ids[wrong_ids]), 1)
        np.add.at(matrix[:, no_partner], np.delete(missed.type_ids, missed_ids), 1)
        np.add.at(matrix[no_partner], np.delete(wrong.type_ids, wrong_ids), 1)
        return matrix

    def calibration(self) -> list[CalibrationBin]:
        """Sort the predicted spans into bins by probability, and return those that are used."""
        if self.probabilities is None:
            return []
        scaled = self.probabilities * _CALIBRATION_BINS
        bin_of_span = np.minimum(scaled, _CALIBRATION_BINS - 1).astype(int)
        sizes = np.bincount(bin_of_span)
        probability_sums = np.bincount(bin_of_span, self.probabilities)
        correct_counts = np.bincount(bin_of_span, self.is_correct)
        return [
            CalibrationBin(
                size=int(sizes[index]),
                mean_probability=probability_sums[index] / sizes[index],
                accuracy=correct_counts[index] / sizes[index],
            )
            for index in np.flatnonzero(sizes)
        ]

    def worst_errors(self, limit: int) -> Array:
        """Return the indices of some wrongly predicted spans, the most probable first."""
        wrong = np.flatnonzero(~self.is_correct)
        if self.probabilities is not None:
            wrong = wrong[np.argsort(-self.probabilities[wrong], kind="stable")]
        return wrong[:limit]


def _pairs_with_same_ends(first: Spans, second: Spans) -> tuple[list[int], list[int]]:
    """Return the indices of pairs of spans, one from each set. No span is in two pairs."""
    unpaired = defaultdict(list)
    for index, ends in enumerate(zip(first.starts.tolist(), first.ends.tolist(), strict=True)):
        unpaired[ends].append(index)
    first_ids = []
    second_ids = []
    for index, ends in enumerate(zip(second.starts.tolist(), second.ends.tolist(), strict=True)):
        if unpaired[ends]:
            first_ids.append(unpaired[ends].pop())
            second_ids.append(index)
    return first_ids, second_ids
