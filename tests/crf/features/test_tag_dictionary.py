"""The tag dictionary's entries, and their jackknifing."""

import numpy as np
import pytest

from zengo.base.strings import Strings
from zengo.crf.features.tag_dictionary import NO_CLASS, TagCounts, TagDictionary, folds_of

CLASS_NAMES = ["N", "V", "X"]
TOKENS = Strings.of(["Bank", "bank", "BANK", "once", "bank", "bank", "bank", "bank", "bank", "to"])
CLASSES = np.array([1, 1, 0, 2, 0, 0, 0, 0, 2, NO_CLASS])
#: Each token is a sentence, so each of the five folds has two.
FOLDS = folds_of(np.arange(11), 0, 10)


def learnt(shard_size):
    shards = [slice(start, start + shard_size) for start in range(0, TOKENS.size, shard_size)]
    counts = [TagCounts.of(TOKENS.take(shard), CLASSES[shard], FOLDS[shard]) for shard in shards]
    return TagDictionary.learn(counts, CLASS_NAMES)


def entries(view):
    return view.values.take(view.ids).tolist()


@pytest.mark.parametrize("shard_size", [10, 3])
def test_an_entry_names_a_words_commonest_classes(shard_size):
    dictionary, _ = learnt(shard_size)
    words = Strings.of(["bank", "once", "to", "new"])
    found = dictionary.entries[dictionary.words.find(words)]
    assert dictionary.names.take(found).tolist() == ["N+V", "X", "?", "?"]


@pytest.mark.parametrize("shard_size", [10, 3])
def test_a_training_token_sees_only_the_other_folds(shard_size):
    dictionary, entries_by_fold = learnt(shard_size)
    view = dictionary.held_out_view(TOKENS, FOLDS, entries_by_fold)
    assert entries(view)[:4] == ["N+X", "N+X", "N+V", "?"]
