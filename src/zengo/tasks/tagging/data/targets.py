"""Training labels: which ones a model needs, and which of those each token may have."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.labels import check_label_count
from zengo.base.parallel import Workers
from zengo.corpus.loading.sharding import over_tables
from zengo.corpus.table import Table
from zengo.spans.label_encoder import LabelEncoder, all_model_labels
from zengo.spans.scheme_detection import SchemeEvidence
from zengo.tasks.tagging.data.annotations import annotation_of, require_some_labelling
from zengo.tasks.tagging.options import TaggerOptions

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteTable


class AllowedLabels(NamedTuple):
    """The model labels that each token may have. Token t has those of `label_sets[set_ids[t]]`."""

    #: Booleans, shaped (different sets, model labels).
    label_sets: Array
    set_ids: Array

    @classmethod
    def of(cls, table: Table, label_encoder: LabelEncoder, unlabelled: str | None) -> Self:
        """Number a table's labels, and refuse a sentence whose labels contradict each other."""
        annotation = annotation_of(table, unlabelled)
        label_sets, set_ids = annotation.allowed(label_encoder.labels, label_encoder.scheme)
        targets = cls(label_sets, set_ids.astype(np.int32))
        if targets.is_partial and label_encoder.scheme is not None:
            constraints = label_encoder.constraints()
            scores = constraints.add_ends(np.where(label_sets, 0, -np.inf)[set_ids], table.bounds)
            require_some_labelling(constraints.chain(scores, table.bounds, n_jobs=1), table.place)
        return targets

    @property
    def is_partial(self) -> bool:
        """Whether some token may have more than one label."""
        return bool((self.label_sets.sum(axis=1) > 1).any())


class LabelInventory(NamedTuple):
    """What a first pass over the training data finds."""

    label_encoder: LabelEncoder
    n_columns: int
    has_partial_labels: bool
    #: The counts that start a tagger's summary: "sentences", "tokens" and "ill_formed_spans".
    summary: dict[str, Any]

    @classmethod
    def of(cls, shards: list[Any], options: TaggerOptions, workers: Workers) -> Self:
        """Go through some tables, or the shards that `FitJob.shard` gave."""
        return cls._of(lambda find, *shared: workers.map_shards(find, shards, *shared), options)

    @classmethod
    def of_corpus(cls, corpus: "Table | RemoteTable", options: TaggerOptions) -> Self:
        """Go through a corpus that has not been cut into shards."""
        return cls._of(partial(over_tables, corpus), options)

    @classmethod
    def _of(cls, over: Callable[..., Iterable[Any]], options: TaggerOptions) -> Self:
        """Go through the tables, for each of which `over(function, *shared)` gives a result."""
        evidence = SchemeEvidence.empty()
        summary = {"sentences": 0, "tokens": 0}
        has_partial_labels = False
        n_columns = 0
        for shard in over(_shard_inventory, options.unlabelled):
            evidence = evidence.plus(shard.evidence)
            summary["sentences"] += shard.sentences
            summary["tokens"] += shard.tokens
            has_partial_labels = has_partial_labels or shard.has_partial_labels
            n_columns = n_columns or shard.n_columns

        if not summary["tokens"]:
            raise InputError("there is nothing to train on: the data has no tokens")
        labels = list(evidence.counts)
        if not labels:
            raise InputError("there is nothing to train on: no token has a label")
        check_label_count(len(labels))

        scheme = evidence.choose_scheme(
            "none" if options.labels_whole_sequences else options.scheme
        )
        is_needed = None
        if scheme is not None:
            summary["ill_formed_spans"] = evidence.ill_formed.get(scheme, 0)
            candidates = all_model_labels(labels, scheme)
            by_shard = over(_needed_labels, candidates, scheme, options.unlabelled)
            is_needed = np.any(list(by_shard), axis=0)
        label_encoder = LabelEncoder.for_data(labels, scheme, is_needed)
        check_label_count(len(label_encoder.labels))
        return cls(label_encoder, n_columns, has_partial_labels, summary)


class _ShardInventory(NamedTuple):
    sentences: int
    tokens: int
    evidence: SchemeEvidence
    has_partial_labels: bool = False
    #: It is 0 for a shard with no tokens, which cannot tell.
    n_columns: int = 0


def _shard_inventory(table: Table, unlabelled: str | None) -> _ShardInventory:
    sentences = len(table.bounds) - 1
    if not table.tokens:
        return _ShardInventory(sentences, tokens=0, evidence=SchemeEvidence.empty())
    annotation = annotation_of(table, unlabelled)
    return _ShardInventory(
        sentences,
        tokens=table.tokens,
        evidence=annotation.evidence(),
        has_partial_labels=annotation.is_partial,
        n_columns=table.width,
    )


def _needed_labels(
    table: Table, model_labels: list[str], scheme: str, unlabelled: str | None
) -> Array:
    """Tell, for each model label, whether some token of the table may have it."""
    label_sets, _ = annotation_of(table, unlabelled).allowed(model_labels, scheme)
    return np.asarray(label_sets.any(axis=0))
