"""What a report shows: scores with intervals, confusions, calibration and the worst errors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, locate_all
from zengo.base.lazy import lazy
from zengo.spans.metrics import matches
from zengo.spans.scheme import Spans

RESAMPLES, BINS = 1000, 10
_MOST_UNITS = 2000  # Beyond this many sentences, runs of them are resampled.
_NO_SPANS = Spans(*np.zeros((3, 0), np.int64))


class Bin(NamedTuple):
    size: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Findings:
    """The true and the found items, over stacked sentences. With plain labels, every token is a
    span. `chances` are the found ones' probabilities, if the predictions came with any."""

    types: list[str]
    true: Spans
    found: Spans
    chances: Array | None
    bounds: Array
    #: More true spans, which overlap the others or do not fit the tokens.
    extra: Spans = _NO_SPANS

    @lazy
    def right(self) -> Array:
        return np.asarray(matches(self.true, self.found) | self._finds_extra)

    @lazy
    def every_true(self) -> Spans:
        return Spans(*map(np.concatenate, zip(self.true, self.extra, strict=True)))

    @lazy
    def _finds_extra(self) -> Array:
        return np.isin(self.found.starts, self.extra.starts[matches(self.found, self.extra)])

    def scores(self) -> Array:
        """(types and then all of them, precision recall F1, value low high): the middle 95% of
        resamplings of the sentences, with a fixed seed."""
        sentences, kinds = len(self.bounds) - 1, len(self.types)
        units = min(sentences, _MOST_UNITS)
        counts = np.zeros((units, 3, kinds + 1))
        for n, spans in enumerate((self.found.take(self.right), self.found, self.every_true)):
            unit = locate_all(self.bounds, spans.starts) * units // sentences
            np.add.at(counts[:, n], (unit, spans.kinds), 1)
        counts[..., kinds] = counts.sum(axis=2)
        draws = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
        sums = np.tensordot(np.vstack([np.ones(units), draws]), counts, 1)
        correct, found, true = sums.transpose(1, 0, 2)
        wholes = np.maximum(np.stack([found, true, found + true], -1), 1)
        ratios = np.stack([correct, correct, 2 * correct], -1) / wholes
        return np.stack([ratios[0], *np.quantile(ratios[1:], [0.025, 0.975], axis=0)], -1)

    def confusions(self) -> Array:
        """[true type, found type], for spans with the same ends. The last row and column are for
        those with no such partner."""
        none = len(self.types)
        table = np.zeros((none + 1, none + 1), np.int64)
        bare = [spans._replace(kinds=0 * spans.kinds) for spans in (self.true, self.found)]
        paired, partnered = matches(bare[1], bare[0]), matches(bare[0], bare[1])
        np.add.at(table, (self.true.kinds[paired], self.found.kinds[partnered]), 1)
        np.add.at(table[:, none], self.true.kinds[~paired], 1)
        np.add.at(table[none], self.found.kinds[~partnered & ~self._finds_extra], 1)
        found_as = np.where(matches(self.found, self.extra), self.extra.kinds, none)
        np.add.at(table, (self.extra.kinds, found_as), 1)
        return table

    def calibration(self) -> list[Bin]:
        if self.chances is None:
            return []
        bins = np.minimum(self.chances * BINS, BINS - 1).astype(int)
        counts, chances, right = (
            np.bincount(bins, x, BINS) for x in (None, self.chances, self.right)
        )
        return [
            Bin(int(n), p / n, r / n) for n, p, r in zip(counts, chances, right, strict=True) if n
        ]

    def errors(self, most: int) -> Array:
        """The wrong found items, the most confident first."""
        wrong = np.flatnonzero(~self.right)
        if self.chances is not None:
            wrong = wrong[np.argsort(-self.chances[wrong], kind="stable")]
        return wrong[:most]
