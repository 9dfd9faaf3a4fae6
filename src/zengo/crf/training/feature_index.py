"""Give the features of all the shards one numbering, which is that of the weight vector."""

from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import Workers
from zengo.base.strings import Strings, Vocabulary
from zengo.crf.features.edge_features import observed_edge_codes, renumber_edge_codes
from zengo.crf.training.feature_selection import FeatureCounts, FeatureSelection, SelectedFeatures
from zengo.crf.training.shards import TrainingShard

#: Shards' counts are merged whenever more than this many wait, which bounds their memory.
_MOST_UNMERGED_COUNTS = 32


class FeatureIndex(NamedTuple):
    """The features of a whole training set that have a weight."""

    attributes: Strings
    #: Each attribute's largest absolute value, or 1 if that is more.
    largest_values: Array
    selected: SelectedFeatures
    #: If the labels have parts, the features that have one of those in place of a label.
    of_parts: SelectedFeatures | None
    edge_attributes: Vocabulary
    #: The sorted codes of the edge features, all of which have a weight.
    edge_codes: Array


class ShardIds(NamedTuple):
    """The ids that a shard's attributes have in the `FeatureIndex`."""

    attributes: Array
    edge_attributes: Array


class _ShardCounts(NamedTuple):
    """What a worker sends back about a shard, in the shard's own ids."""

    attributes: Strings
    counts: FeatureCounts
    edge_attributes: Strings
    edge_codes: Array


def index_features(
    shards: list[Any], allowed_transitions: Array, selection: FeatureSelection, workers: Workers
) -> tuple[FeatureIndex, list[ShardIds]]:
    """Count and select the features of the shards that the workers keep."""
    n_labels = len(allowed_transitions)
    attributes = Vocabulary()
    edge_attributes = Vocabulary()
    shard_ids = []
    unmerged: list[tuple[Array, FeatureCounts]] = []
    edge_codes = [np.empty(0, np.int64)]
    for shard in workers.map_shards(_count_features, shards):
        ids = ShardIds(attributes.add(shard.attributes), edge_attributes.add(shard.edge_attributes))
        shard_ids.append(ids)
        edge_codes.append(renumber_edge_codes(shard.edge_codes, ids.edge_attributes, n_labels))
        unmerged.append((ids.attributes, shard.counts))
        if len(unmerged) > _MOST_UNMERGED_COUNTS:
            # Nothing is left out yet, since a later shard may make a rare feature frequent.
            all_ids = np.arange(attributes.size, dtype=np.int32)
            keep_all = FeatureSelection()
            unmerged = [(all_ids, FeatureCounts.merged(unmerged, attributes.size, keep_all))]

    counts = FeatureCounts.merged(unmerged, attributes.size, selection)
    of_parts = None
    if selection.parts is not None:
        incidence = selection.parts.incidence
        counts, of_parts = counts.shared_among(incidence, selection.most_labels_beside_parts)
    index = FeatureIndex(
        attributes=Strings.packed(*attributes.strings.pack()),
        largest_values=counts.largest_values,
        selected=counts.select(allowed_transitions, selection),
        of_parts=of_parts,
        edge_attributes=edge_attributes,
        edge_codes=np.unique(np.concatenate(edge_codes)),
    )
    return index, shard_ids


def _count_features(shard: TrainingShard) -> _ShardCounts:
    gold = shard.gold
    edge_attributes = Strings.of([])
    edge_codes = np.empty(0, np.int64)
    if shard.edge_features is not None:
        edge_attributes = shard.edge_features.names
        edge_codes = observed_edge_codes(shard.edge_features.matrix, gold.ids, gold.n_labels)
    counts = FeatureCounts.of(shard.state_features, gold)
    return _ShardCounts(shard.state_features.names, counts, edge_attributes, edge_codes)
