"""From tables of labelled words to the features and labels that a CRF trains on.

Each step runs shard by shard, so its functions and their arguments may be sent to a cluster.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import Workers
from zengo.corpus.table import Table
from zengo.crf.features.tag_dictionary import NO_CLASS, TagCounts, TagDictionary, folds_of
from zengo.crf.features.templates import FeatureTemplates
from zengo.crf.training.shards import GoldLabels, ShardFeatures, TrainingShard
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.data.targets import AllowedLabels


class LabelledShard(NamedTuple):
    """Some sentences, with their labels as numbers."""

    table: Table
    targets: AllowedLabels
    #: Each token's fold. Its tag dictionary feature comes from the other folds only, or else the
    #: model would learn to trust that feature as it never can on new text.
    folds: Array

    @classmethod
    def of(
        cls,
        table: Table,
        first_token: int,
        corpus_tokens: int,
        label_encoder: LabelEncoder,
        unlabelled: str | None,
    ) -> "LabelledShard":
        """Number the labels of a table that starts at this token of a corpus of so many."""
        targets = AllowedLabels.of(table, label_encoder, unlabelled)
        return cls(table, targets, folds_of(table.bounds, first_token, corpus_tokens))


def featurise(
    shards: list[Any],
    templates: FeatureTemplates,
    edge_templates: FeatureTemplates | None,
    label_encoder: LabelEncoder,
    workers: Workers,
) -> tuple[TagDictionary, list[Any]]:
    """Learn the tag dictionary from labelled shards, and leave their features with the workers."""
    class_names, _ = label_encoder.coarse_labels()
    counts = workers.map_shards(_tag_counts, shards, label_encoder)
    tag_dictionary, held_out_entries = TagDictionary.learn(counts, class_names)
    training_shards = workers.persist(
        _training_shard, shards, templates, edge_templates, tag_dictionary, held_out_entries
    )
    return tag_dictionary, training_shards


def _tag_counts(shard: LabelledShard, label_encoder: LabelEncoder) -> TagCounts:
    """Count how often each word has each class of label, which is a span's type or O."""
    class_names, class_of_label = label_encoder.coarse_labels()
    label_sets, set_ids = shard.targets
    # A set of labels has a class only if all of its labels have the same one.
    lowest = np.where(label_sets, class_of_label, len(class_names)).min(axis=1)
    highest = np.where(label_sets, class_of_label, 0).max(axis=1)
    class_of_set = np.where(lowest == highest, lowest, NO_CLASS)
    return TagCounts.of(shard.table.columns[0], class_of_set[set_ids], shard.folds)


def _training_shard(
    shard: LabelledShard,
    templates: FeatureTemplates,
    edge_templates: FeatureTemplates | None,
    tag_dictionary: TagDictionary,
    held_out_entries: Array,
) -> TrainingShard:
    columns = shard.table.word_columns(templates.columns)
    bounds = shard.table.bounds
    dictionary_view = tag_dictionary.held_out_view(columns[0], shard.folds, held_out_entries)
    sentence_weights = np.ones(len(bounds) - 1)
    gold = GoldLabels.of(bounds, shard.targets.set_ids, sentence_weights, shard.targets.label_sets)

    def features_of(chosen: FeatureTemplates) -> ShardFeatures:
        return ShardFeatures.of(partial(chosen.features, columns, bounds, dictionary_view))

    state_features = features_of(templates)
    edge_features = None if edge_templates is None else features_of(edge_templates)
    return TrainingShard(state_features, gold, edge_features)
