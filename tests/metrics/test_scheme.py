"""Schemes and their well-formed spans, against seqeval."""

import random

import numpy as np
import pytest
import seqeval.metrics as seqeval
from seqeval import scheme
from seqeval.metrics import v1

import zengo.metrics.v1
from tests.support.label_sequences import gold_and_predicted, random_labels
from zengo import metrics


@pytest.mark.parametrize(
    ("name", "prefixes"), [("IOB2", "BI"), ("IOE2", "IE"), ("IOBES", "BIES"), ("BILOU", "BILU")]
)
def test_strict_entities_are_seqevals(name, prefixes):
    our_scheme = getattr(metrics.scheme, name)
    their_scheme = getattr(scheme, name)
    labels = ["O", *(f"{prefix}+{span_type}" for prefix in prefixes for span_type in "XY")]
    sequences = random_labels(random.Random(0), labels, [*range(8)] * 40)

    ours = metrics.scheme.Entities(sequences, our_scheme, delimiter="+")
    theirs = scheme.Entities(sequences, their_scheme, delimiter="+")
    assert repr(ours.entities) == repr(theirs.entities)
    assert ours.unique_tags == {"X", "Y"}
    assert len(ours.filter("X")) == len(theirs.filter("X"))

    ours = metrics.scheme.Tokens(sequences[7], our_scheme, delimiter="+")
    theirs = scheme.Tokens(sequences[7], their_scheme, delimiter="+")
    assert [x.to_tuple() for x in ours.entities] == [x.to_tuple() for x in theirs.entities]


def test_ioe1_keeps_an_e_only_before_a_span_of_its_type():
    labels = ["I-X", "E-X", "I-X", "O", "I-Y", "E-Y", "O", "I-Y", "I-X"]
    entities = metrics.scheme.Tokens(labels, metrics.IOE1).entities
    assert repr(entities) == repr(scheme.Tokens(labels, scheme.IOE1).entities)
    assert len(entities) == 4


def test_the_scheme_is_detected_and_a_wrong_one_is_refused():
    pair = gold_and_predicted("bioes")
    assert metrics.scheme.auto_detect(pair[0]) == metrics.IOBES
    assert zengo.metrics.v1.classification_report(*pair) == v1.classification_report(*pair)
    for library in (metrics, seqeval):
        with pytest.raises(ValueError, match=r"[SE]-"):
            library.f1_score(*pair, mode="strict", scheme=scheme.IOB2)


def test_v1_counts_only_well_formed_spans():
    pair = gold_and_predicted()
    ours = zengo.metrics.v1.precision_recall_fscore_support(*pair, beta=2)
    theirs = v1.precision_recall_fscore_support(*pair, beta=2, scheme=scheme.IOB2)
    np.testing.assert_allclose(ours, theirs)
