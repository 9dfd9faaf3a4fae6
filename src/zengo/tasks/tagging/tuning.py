"""Labelled sentences held out: scoring a tagger on them, and choosing how it decodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.shards import Workers, cut
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.table import Table
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.metrics import Report, headline, matches, score
from zengo.spans.probability import candidates, probabilities
from zengo.spans.scheme import tags_in
from zengo.tasks.tagging.labeller import Analysis, Decoder, Labeller, annotation_of, tokens_at_once

T = TypeVar("T")
_LOG_TEMPERATURES = np.log([0.7, 1.0, 1.4, 2.0, 2.8])
_DOUBT = 5  # The cost of a log temperature's square, which keeps a small dev set from straying.


class Scorer:
    """A table's gold labels, ready to score predictions against."""

    def __init__(self, table: Table, coding: LabelEncoder, unlabelled: str | None) -> None:
        assert table.labels is not None
        annotation_of(table, unlabelled).require_complete()
        if not table.tokens:
            raise InputError("there is nothing to score: the data has no tokens")
        is_from_spans = table.extra_spans is not None and coding.scheme is not None
        #: Spans at offsets are given to us in IOB2, whatever the scheme that the model writes.
        self.coding = LabelEncoder(coding.labels, "iob2") if is_from_spans else coding
        labels = Vocabulary(Strings.of(self.coding.names))
        self.gold = labels.add(table.labels)
        self.names = labels.strings.tolist()
        self._table = table
        if self.gold.min() >= len(self.coding.names) and not is_from_spans:
            found, known = table.labels.text(0), ", ".join(coding.names[:3])
            raise InputError(
                f"{table.place(0)}: the labels, such as {found!r}, are none of the model's "
                f"({known}, ...); is this the right column?"
            )

    def numbers(self, steps: Array) -> Array:
        """Return each token's number among the names, given its model label."""
        return self.coding.write(steps, self._table.bounds)

    def report(self, predicted: Array, strict: bool = False, scheme: str = "auto") -> Report:
        """For numbers among the names."""
        if scheme == "auto":
            scheme = self.coding.scheme or "none"
        table = self._table
        sides = self.gold, predicted
        extra = table.extra_spans or ()
        return score(self.names, *sides, table.bounds, table.place, strict, scheme, extra=extra)


class Dev:
    def __init__(
        self,
        table: Table,
        coding: LabelEncoder,
        unlabelled: str | None,
        workers: Workers,
        whole_sequence: bool = False,
        positional: bool = False,
    ) -> None:
        targets = table.targets(whole_sequence)
        self._scorer = Scorer(targets, coding, unlabelled)
        self._coding = coding
        self._workers = workers
        runs = cut(
            table.bounds, min(tokens_at_once(coding, positional), max(table.tokens // 2 + 1, 4096))
        )
        self._parts = [table.part(*run) for run in runs]
        self._bounds = targets.bounds
        self._part_bounds = [part.targets(whole_sequence).bounds for part in self._parts]
        self._quality([np.zeros(targets.tokens, np.int64)])  # Faults show now.

    def quality(self, labeller: Labeller) -> float:
        """F1, or accuracy for plain labels."""
        return self._quality(
            self._workers.map(lambda part: labeller.analyse(part).steps, self._parts)
        )

    def tuned(
        self, labeller: Labeller, thresholds: Sequence[float | None]
    ) -> tuple[float, Labeller, float]:
        """The best quality among these ways to decode, the labeller that reaches it, and the
        temperature applied to make its predicted spans' probabilities true."""
        scores, temperature = self._workers.map(labeller.model.scores, self._parts), 1.0
        quality, threshold, steps = self._best_decoding(labeller, scores, temperature, thresholds)
        # The temperature depends on which spans are predicted, and that on the temperature.
        for _ in range(1 if len(thresholds) == 1 else 2):
            temperature = self._temperature(labeller, scores, steps)
            quality, threshold, steps = self._best_decoding(
                labeller, scores, temperature, thresholds
            )
        tuned = replace(
            labeller, model=labeller.model.with_temperature(temperature), threshold=threshold
        )
        return quality, tuned, temperature

    def _quality(self, steps: Sequence[Array]) -> float:
        return headline(self._scorer.report(self._scorer.numbers(np.concatenate(steps))))

    def _each(
        self,
        query: Callable[[Analysis, int], T],
        labeller: Labeller,
        scores: list[Array],
        temperature: float,
    ) -> list[T]:
        def work(part: int) -> T:
            with_temperature = Decoder(
                self._coding, labeller.decoder(self._parts[part]).transitions / temperature
            )
            return query(
                Analysis(with_temperature, scores[part] / temperature, self._part_bounds[part]),
                part,
            )

        return self._workers.map(work, list(range(len(scores))))

    def _best_decoding(
        self,
        labeller: Labeller,
        scores: list[Array],
        temperature: float,
        thresholds: Sequence[float | None],
    ) -> tuple[float, float | None, Sequence[Array]]:
        def decode(analysis: Analysis, _: int) -> list[Array]:
            least = min((t for t in thresholds if t is not None), default=1)
            found = candidates(analysis.chain.batch, self._coding.spans, least)
            return [
                analysis.steps if t is None else analysis.steps_above(t, *found) for t in thresholds
            ]

        decodings = zip(*self._each(decode, labeller, scores, temperature), strict=True)
        trials = [
            (self._quality(steps), t, steps) for t, steps in zip(thresholds, decodings, strict=True)
        ]
        return max(trials, key=lambda trial: trial[0])

    def _temperature(
        self, labeller: Labeller, scores: list[Array], steps: Sequence[Array]
    ) -> float:
        """The one that gives the least log loss on whether each predicted span is right."""
        labels, bounds = self._coding.spans, self._bounds
        spans = [labels.spans(*part) for part in zip(steps, self._part_bounds, strict=True)]
        predicted = self._scorer.numbers(np.concatenate(steps))
        right = self._scorer.gold == predicted
        if scheme := self._scorer.coding.scheme:
            true, found = (
                tags_in(self._scorer.names, ids, bounds, scheme).spans()
                for ids in (self._scorer.gold, predicted)
            )
            right = matches(true, found)

        def chances_of(analysis: Analysis, part: int) -> Array:
            return probabilities(analysis.chain.batch, labels, spans[part])

        losses = []
        for log_temperature in _LOG_TEMPERATURES:
            chances = np.concatenate(
                self._each(chances_of, labeller, scores, np.exp(log_temperature))
            )
            losses.append(-np.log(np.where(right, chances, 1 - chances) + 1e-6).sum())
        fine = np.linspace(_LOG_TEMPERATURES[0], _LOG_TEMPERATURES[-1], 141)
        curve = np.polynomial.Polynomial.fit(_LOG_TEMPERATURES, losses, len(losses) - 1)(fine)
        return round(float(np.exp(fine[np.argmin(curve + _DOUBT * fine**2)])), 2)
