"""Training an HMM tagger: counting the labels that are given, and EM for those that are not."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, non_initial_elements, segment_ends
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.loading.remote import RemoteTable
from zengo.corpus.table import Table
from zengo.hmm.emissions.categorical import CategoricalEmissions
from zengo.hmm.inference import Inference, Observations
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.progress import Progress
from zengo.tasks.tagging.backends.hmm.options import HMMOptions
from zengo.tasks.tagging.backends.hmm.scorer import (
    BETWEEN_LABELS,
    FROM_START,
    TO_END,
    EmissionCounts,
    HMMScorer,
)
from zengo.tasks.tagging.data.targets import AllowedLabels, LabelInventory
from zengo.tasks.tagging.fit_job import FitJob, TrainedModel
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.tuning import Tuner

_TOKENS_PER_SHARD = 1 << 17


class _ShardCounts(NamedTuple):
    """The sufficient statistics of one shard."""

    #: It is laid out as `HMMScorer.transition_counts` is.
    transitions: Array
    #: For each column: its distinct values, and how often each has each label.
    emissions: list[tuple[Strings, Array]]


class _Estimate(NamedTuple):
    """The model after some iterations of EM."""

    scorer: HMMScorer
    iterations: int
    #: It is 0 if there is no dev data.
    dev_score: float


class HMMTraining:
    """The counting and the EM that make one HMM tagger.

    All the unlabelled text weighs as much as `text_weight` times the labelled text, or as itself if
    that is less. EM on far more of it would pull the states away from what the labels mean
    (Merialdo, 1994).
    """

    def __init__(self, job: FitJob[HMMOptions]) -> None:
        self._job = job
        self._labelled_shards = self._shard(job.data.table)
        self._inventory = LabelInventory.of(self._labelled_shards, job.options, job.workers)
        self._label_encoder = label_encoder = self._inventory.label_encoder
        self._thresholds = job.options.candidate_thresholds(label_encoder)

        self._text_shards: list[Any] = []
        self._text_weight = 0.0
        if job.unlabelled_text is not None:
            known_labels = label_encoder.output_labels
            text = job.data.read_unlabelled(job.unlabelled_text, known_labels, job.workers)
            if text.tokens:
                self._text_shards = self._shard(text)
                labelled_tokens = self._inventory.summary["tokens"]
                self._text_weight = min(1, job.options.text_weight * labelled_tokens / text.tokens)

        self._tuner = None
        if job.dev is not None:
            self._tuner = Tuner(job.dev, label_encoder, job.options, job.workers)

    def run(self) -> TrainedModel:
        """Return the last model, or with dev data the best, which may be the one before any EM."""
        needs_em = bool(self._text_shards) or self._inventory.has_partial_labels
        iterations = self._job.options.max_iterations if needs_em else 0
        best = latest = self._estimate(None, iterations=0)
        for iteration in range(iterations):
            self._job.progress(
                Progress(
                    stage=0, stages=1, description="EM", iteration=iteration, iterations=iterations
                )
            )
            latest = self._estimate(latest.scorer, iteration + 1)
            if latest.dev_score >= best.dev_score:
                best = latest

        predictor = Predictor(best.scorer, self._label_encoder, self._thresholds[0])
        summary = self._inventory.summary | {"iterations": best.iterations}
        if self._tuner is None:
            return TrainedModel(predictor, summary)
        tuned = self._tuner.tune(predictor, self._thresholds)
        return TrainedModel(tuned.predictor, summary | tuned.summary())

    def _shard(self, corpus: Table | RemoteTable) -> list[Any]:
        return self._job.shard(corpus, shard_ranges(corpus.bounds, _TOKENS_PER_SHARD))

    def _estimate(self, previous: HMMScorer | None, iterations: int) -> _Estimate:
        """Return the model of the counts that the previous one expects, or of the certain ones."""
        workers = self._job.workers
        labelled_counts = workers.map_shards(
            _labelled_counts,
            self._labelled_shards,
            previous if self._inventory.has_partial_labels else None,
            self._label_encoder,
            self._job.options.unlabelled,
        )
        weighted = [(1.0, labelled_counts)]
        if previous is not None and self._text_shards:
            text_counts = workers.map_shards(_expected_counts, self._text_shards, previous)
            weighted.append((self._text_weight, text_counts))
        scorer = self._scorer_of(weighted)

        dev_score = 0.0
        if self._tuner is not None:
            dev_score = self._tuner.score(Predictor(scorer, self._label_encoder))
        return _Estimate(scorer, iterations, dev_score)

    def _scorer_of(self, weighted: Iterable[tuple[float, Iterable[_ShardCounts]]]) -> HMMScorer:
        """Add up groups of shards' counts, each group with its weight."""
        n_labels = len(self._label_encoder.labels)
        transitions = np.zeros((n_labels + 1, n_labels + 1))
        emissions = [
            EmissionCounts.zeros(Vocabulary(), n_labels) for _ in range(self._inventory.n_columns)
        ]
        for weight, shards in weighted:
            for shard in shards:
                transitions += weight * shard.transitions
                emissions = [
                    total.plus(values, weight * counts)
                    for total, (values, counts) in zip(emissions, shard.emissions, strict=True)
                ]
        return HMMScorer(emissions, transitions, self._label_encoder.constraints())


def _labelled_counts(
    table: Table, scorer: HMMScorer | None, label_encoder: LabelEncoder, unlabelled: str | None
) -> _ShardCounts:
    """Return the counts that a model expects given the labels, or with none, the certain ones."""
    targets = AllowedLabels.of(table, label_encoder, unlabelled)
    if scorer is None:
        return _certain_counts(table, targets)
    return _expected_counts(table, scorer, targets)


def _certain_counts(table: Table, targets: AllowedLabels) -> _ShardCounts:
    """Count the tokens that can have only one label, and the pairs of such tokens."""
    label_sets, set_ids = targets
    n_labels = label_sets.shape[1]
    labels = label_sets.argmax(axis=1)[set_ids]
    weights = np.where(label_sets.sum(axis=1) == 1, 1.0, 0.0)[set_ids]

    transitions = np.zeros((n_labels + 1, n_labels + 1))
    later = non_initial_elements(table.bounds)
    earlier = later - 1
    np.add.at(transitions, (labels[earlier], labels[later]), weights[earlier] * weights[later])
    firsts, lasts = segment_ends(table.bounds)
    np.add.at(transitions[FROM_START], labels[firsts], weights[firsts])
    np.add.at(transitions[TO_END], labels[lasts], weights[lasts])

    emissions = []
    for column in table.columns:
        values, value_ids = column.distinct()
        counts = np.zeros((values.size, n_labels))
        np.add.at(counts, (value_ids, labels), weights)
        emissions.append((values, counts))
    return _ShardCounts(transitions, emissions)


def _expected_counts(
    table: Table, scorer: HMMScorer, targets: AllowedLabels | None = None
) -> _ShardCounts:
    """Return the counts that a model expects of a table, given any labels. This is EM's E step."""
    log_emissions, type_ids = scorer.log_emissions(table)
    observations = Observations(frames=type_ids.astype(np.int64), bounds=table.bounds)
    if targets is not None:
        observations = observations._replace(states=targets.set_ids, choices=targets.label_sets)
    emission_model = CategoricalEmissions(log_emissions)
    expected = Inference(emission_model, scorer.transitions, observations, Workers(1)).statistics()

    transitions = np.zeros(scorer.transition_counts.shape)
    transitions[BETWEEN_LABELS] = expected.transitions
    transitions[FROM_START] = expected.starts
    transitions[TO_END] = expected.ends

    # The expectations are by type of token, so one token of each type shows its columns' values.
    counts_by_type = expected.emissions[0]
    _, one_token_of_each_type = np.unique(type_ids, return_index=True)
    emissions = []
    for column in table.columns:
        values, value_ids = column.take(one_token_of_each_type).distinct()
        counts = np.zeros((values.size, log_emissions.shape[1]))
        np.add.at(counts, value_ids, counts_by_type)
        emissions.append((values, counts))
    return _ShardCounts(transitions, emissions)
