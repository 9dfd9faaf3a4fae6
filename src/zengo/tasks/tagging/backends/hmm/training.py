"""Training an HMM tagger: counting the labels given, and EM for those that are not."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, edges, followers
from zengo.base.shards import Workers, cut
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.remote import RemoteTable
from zengo.corpus.table import Table
from zengo.hmm.discrete import Categorical
from zengo.hmm.em import Observed, Passes
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.backends.hmm.scoring import MarkovScoring, Tallies
from zengo.tasks.tagging.corpora import kept_tables
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.labeller import Labeller
from zengo.tasks.tagging.options import MarkovOptions, Progress
from zengo.tasks.tagging.targets import Survey, Targets
from zengo.tasks.tagging.tuning import Dev

_TOKENS_PER_SHARD = 1 << 17


class _Counts(NamedTuple):
    """Of pairs of labels, as the model has them; and of each column's values with each label."""

    pairs: Array
    columns: list[tuple[Strings, Array]]


class MarkovFitting:
    """Unlabelled text weighs in all as much as `text_weight` times the labelled text, or as
    itself if that is less. EM on far more of it would pull the states away from what the labels
    mean (Merialdo, 1994)."""

    def __init__(
        self,
        corpus: Table | RemoteTable,
        gazetteer: Gazetteer | None,
        options: MarkovOptions,
        workers: Workers,
    ) -> None:
        self._gazetteer, self._options, self._workers = gazetteer, options, workers
        self._tables = self._kept(corpus)
        self.coding, self._columns, self._partial, self._summary = Survey.of(
            self._tables, options, workers
        )

    def run(
        self,
        text: Table | RemoteTable | None,
        dev: Table | None,
        progress: Callable[[Progress], None],
    ) -> tuple[Labeller, dict[str, Any]]:
        """With dev data, the best iteration is kept, which may be the start."""
        coding, options, workers = self.coding, self._options, self._workers
        thresholds = options.thresholds(coding.spans.outside is not None)
        judge = None if dev is None else Dev(dev, coding, options.unlabelled, workers)
        texts = self._kept(text) if text and text.tokens else []
        weight = (
            min(1, options.text_weight * self._summary["tokens"] / text.tokens)
            if text and texts
            else 0
        )

        def trial(iteration: int, before: MarkovScoring | None) -> tuple[float, int, MarkovScoring]:
            labelled = workers.over(
                _counts, self._tables, before if self._partial else None, coding, options.unlabelled
            )
            unlabelled = workers.over(_expected, texts, before) if before and texts else ()
            model = self._model([(1, labelled), (weight, unlabelled)])
            return judge.quality(Labeller(model, coding)) if judge else 0, iteration, model

        best = latest = trial(0, None)
        for iteration in range(options.max_iterations if texts or self._partial else 0):
            progress(Progress(0, 1, "EM", iteration, options.max_iterations))
            best = max(best, latest := trial(iteration + 1, latest[2]), key=lambda x: x[:2])
        labeller = Labeller(best[2], coding, thresholds[0])
        summary = self._summary | {"iterations": best[1]}
        if judge is None:
            return labeller, summary
        score, labeller, temperature = judge.tuned(labeller, thresholds)
        return labeller, summary | {
            "dev_score": score,
            "temperature": temperature,
            "threshold": labeller.threshold,
        }

    def _kept(self, corpus: Table | RemoteTable) -> list[Any]:
        return kept_tables(
            corpus, cut(corpus.bounds, _TOKENS_PER_SHARD), self._gazetteer, self._workers
        )

    def _model(self, weighted: list[tuple[float, Iterable[_Counts]]]) -> MarkovScoring:
        labels = len(self.coding.labels)
        pairs = np.zeros((labels + 1, labels + 1))
        tallies = [Tallies.over(Vocabulary(), labels) for _ in range(self._columns)]
        for weight, shards in weighted:
            for own in shards:
                pairs += weight * own.pairs
                tallies = [
                    x.plus(values, weight * counts)
                    for x, (values, counts) in zip(tallies, own.columns, strict=True)
                ]
        return MarkovScoring(tallies, pairs, self.coding.constraints())


def _counts(
    table: Table, model: MarkovScoring | None, coding: LabelEncoder, unlabelled: str | None
) -> _Counts:
    """Expected under a model; or without one, of the tokens whose label is certain."""
    choices, gold = Targets.of(table, coding, unlabelled)
    if model is not None:
        return _expected(table, model, gold, choices)
    labels, certain = choices.argmax(axis=1)[gold], 1.0 * (choices.sum(axis=1) == 1)[gold]
    later, (firsts, lasts) = followers(table.bounds), edges(table.bounds)
    counts = _Counts(np.zeros((choices.shape[1] + 1,) * 2), [])
    np.add.at(counts.pairs, (labels[later - 1], labels[later]), certain[later - 1] * certain[later])
    np.add.at(counts.pairs[-1], labels[firsts], certain[firsts])
    np.add.at(counts.pairs[:, -1], labels[lasts], certain[lasts])
    for values, ids in map(Strings.distinct, table.columns):
        counts.columns.append((values, np.zeros((values.size, choices.shape[1]))))
        np.add.at(counts.columns[-1][1], (ids, labels), certain)
    return counts


def _expected(
    table: Table, model: MarkovScoring, states: Array | None = None, choices: Array | None = None
) -> _Counts:
    logs, ids = model.emissions(table)
    data = Observed(ids.astype(np.int64), table.bounds, states, choices)
    counts = _Counts(np.zeros(model.pairs.shape), [])
    found = Passes(Categorical(logs), model.links, data, Workers(1)).expectations()
    counts.pairs[:-1, :-1] = found.transitions
    counts.pairs[-1, :-1] = found.starts
    counts.pairs[:-1, -1] = found.ends
    examples = np.unique(ids, return_index=True)[1]
    for values, own in (column.take(examples).distinct() for column in table.columns):
        counts.columns.append((values, np.zeros((values.size, logs.shape[1]))))
        np.add.at(counts.columns[-1][1], own, found.emissions[0])
    return counts
