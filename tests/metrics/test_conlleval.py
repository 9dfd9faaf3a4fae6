"""The two readers of spans agree wherever both apply."""

import itertools

import numpy as np

from zengo import metrics
from zengo.spans.tags import Tags


def test_conllevals_rules_read_span_labels_as_tags_do():
    labels = ["O", "B", "I", *(f"{prefix}-{name}" for prefix in "BIESLUM" for name in "XY")]
    triples = itertools.product(range(len(labels)), repeat=3)
    ids = np.array([[*triple, 0] for triple in triples]).ravel()
    tags = Tags(labels, ids, np.array([0, len(ids)]))
    types = tags.type_names
    expected = [(types[x], start, end - 1) for start, end, x in zip(*tags.spans(), strict=True)]
    assert metrics.get_entities([labels[index] for index in ids]) == expected
