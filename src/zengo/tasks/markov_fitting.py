"""Training an HMM tagger: counting the labels given, and EM for those that are not."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zengo.base.arrays import Array, edges, followers
from zengo.base.shards import Workers
from zengo.base.strings import Vocabulary
from zengo.corpus.table import Table
from zengo.hmm.discrete import Categorical
from zengo.hmm.em import Observed, Passes
from zengo.tasks.dev import Dev
from zengo.tasks.labeller import Labeller
from zengo.tasks.markov import MarkovScoring, Tallies
from zengo.tasks.options import MarkovOptions, Progress
from zengo.tasks.targets import Targets


class MarkovFitting:
    """Unlabelled text weighs in all as much as `text_weight` times the labelled text, or as
    itself if that is less. EM on far more of it would pull the states away from what the labels
    mean (Merialdo, 1994)."""

    def __init__(
        self, table: Table, text: Table | None, options: MarkovOptions, workers: Workers
    ) -> None:
        table.require_words()
        self._targets, self._options, self._workers = Targets.of(table, options), options, workers
        self._table, self._text = table, text if text is not None and text.tokens else None
        self._values = [Vocabulary() for _ in table.columns]
        for each in filter(None, (table, self._text)):
            for values, column in zip(
                self._values, each.word_columns(len(table.columns)), strict=True
            ):
                values.add(column)

    def run(
        self, dev: Table | None, progress: Callable[[Progress], None]
    ) -> tuple[Labeller, dict[str, Any]]:
        """With dev data, the best iteration is kept, which may be the start."""
        (coding, choices, gold, summary), options = self._targets, self._options
        thresholds = options.thresholds(coding.spans.outside is not None)
        judge = None if dev is None else Dev(dev, coding, options.unlabelled, self._workers)
        counted = self._counted()
        model, iterations = (
            self._model(counted),
            options.max_iterations * bool(self._text or self._targets.partial),
        )
        best = (judge.quality(Labeller(model, coding)) if judge else 0, 0, model)
        for iteration in range(1, iterations + 1):
            progress(Progress(0, 1, "EM", iteration - 1, iterations))
            counts = (
                self._expected(model, self._table, gold, choices)
                if self._targets.partial
                else counted
            )
            if self._text:
                weight = min(1, options.text_weight * self._table.tokens / self._text.tokens)
                counts = [
                    x + weight * y
                    for x, y in zip(counts, self._expected(model, self._text), strict=True)
                ]
            model = self._model(counts)
            best = max(
                best,
                (judge.quality(Labeller(model, coding)) if judge else 0, iteration, model),
                key=lambda x: x[:2],
            )
        labeller, summary = (
            Labeller(best[2], coding, thresholds[0]),
            summary | {"iterations": best[1]},
        )
        if judge is None:
            return labeller, summary
        score, labeller, temperature = judge.tuned(labeller, thresholds)
        return labeller, summary | {
            "dev_score": score,
            "temperature": temperature,
            "threshold": labeller.threshold,
        }

    def _model(self, counts: list[Array]) -> MarkovScoring:
        tallies = [*map(Tallies, self._values, counts[1:])]
        return MarkovScoring(tallies, counts[0], self._targets.coding.constraints())

    def _empty(self) -> list[Array]:
        labels = len(self._targets.coding.labels)
        return [
            np.zeros((labels + 1, labels + 1)),
            *(Tallies.over(x, labels).counts for x in self._values),
        ]

    def _counted(self) -> list[Array]:
        """The pairs' counts and then each column's, from tokens whose label is certain."""
        (_, choices, gold, _), table, counts = self._targets, self._table, self._empty()
        labels, certain = choices.argmax(axis=1)[gold], (choices.sum(axis=1) == 1)[gold]
        later, (firsts, lasts) = followers(table.bounds), edges(table.bounds)
        np.add.at(
            counts[0], (labels[later - 1], labels[later]), certain[later - 1] & certain[later]
        )
        np.add.at(counts[0][-1], labels[firsts], certain[firsts])
        np.add.at(counts[0][:, -1], labels[lasts], certain[lasts])
        for own, values, column in zip(counts[1:], self._values, table.columns, strict=True):
            np.add.at(own, (values.find(column), labels), 1.0 * certain)
        return counts

    def _expected(
        self,
        model: MarkovScoring,
        table: Table,
        states: Array | None = None,
        choices: Array | None = None,
    ) -> list[Array]:
        logs, ids = model.emissions(table)
        data, counts = Observed(ids.astype(np.int64), table.bounds, states, choices), self._empty()
        found = Passes(Categorical(logs), model.links, data, self._workers).expectations()
        counts[0][:-1, :-1], counts[0][-1, :-1], counts[0][:-1, -1] = (
            found.transitions,
            found.starts,
            found.ends,
        )
        examples = np.unique(ids, return_index=True)[1]
        for own, values, column in zip(counts[1:], self._values, table.columns, strict=True):
            np.add.at(own, values.find(column.take(examples)), found.emissions[0])
        return counts
