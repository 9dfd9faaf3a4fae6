"""From a corpus's labels, complete or partial, to a model's own labels and back."""

import itertools

import numpy as np
import pytest
from seqeval.scheme import IOBES, Tokens

from zengo import InputError
from zengo.base.partial_labels import encode_partial_label
from zengo.base.strings import Strings
from zengo.spans.annotation import Annotation
from zengo.spans.label_encoder import LabelEncoder, all_model_labels

MODEL_LABELS = ["O", "S-X", "B-X", "I-X", "E-X"]
#: A span of two tokens, one that touches it, and two tokens outside, in each scheme.
SPELLINGS = {
    "iob2": "B-X I-X B-X O O",
    "iob1": "I-X I-X B-X O O",
    "ioe2": "I-X E-X E-X O O",
    "bioes": "B-X E-X S-X O O",
    "bilou": "B-X L-X U-X O O",
    "grobid": "I-<X> <X> I-<X> I-<other> <other>",
}


def annotation(labels):
    column = Strings.of([encode_partial_label(label) for label in labels])
    return Annotation.of(column, np.array([0, len(labels)]), "token {}".format, unlabelled="?")


def allowed_labels(labels, scheme, model_labels=MODEL_LABELS):
    """Return the set of model labels that each token may have."""
    masks, ids = annotation(labels).allowed(model_labels, scheme)
    return [set(itertools.compress(model_labels, mask)) for mask in masks[ids]]


def encoder_for(labels, scheme):
    corpus = annotation(labels)
    masks, _ = corpus.allowed(all_model_labels(corpus.labels, scheme), scheme)
    return LabelEncoder.for_data(corpus.labels, scheme, masks.any(axis=0))


@pytest.mark.parametrize("scheme", SPELLINGS)
def test_every_scheme_gives_the_same_model_labels_and_is_written_back(scheme):
    labels = SPELLINGS[scheme].split()
    expected = ["B-X", "E-X", "S-X", "O", "O"]
    assert allowed_labels(labels, scheme) == [{label} for label in expected]

    label_encoder = encoder_for(labels, scheme)
    assert "I-X" not in label_encoder.labels
    label_ids = [label_encoder.labels.index(label) for label in expected]
    output_ids = label_encoder.output_ids(np.array(label_ids), np.array([0, len(labels)]))
    assert [label_encoder.output_labels[index] for index in output_ids] == labels
    assert list(label_encoder.stream_outputs(label_ids)) == labels


def test_a_span_beside_an_unlabelled_token_may_go_on_into_it():
    anything = set(MODEL_LABELS)
    assert allowed_labels(["B-X", "?", "I-X"], "iob2") == [{"S-X", "B-X"}, anything, {"E-X"}]
    assert allowed_labels([None, "I-X", "O"], "iob1") == [anything, {"S-X", "E-X"}, {"O"}]


def test_a_choice_allows_the_model_labels_of_each_of_its_labels():
    assert allowed_labels([{"O", "B-X"}], "iob2") == [{"O", "S-X", "B-X"}]
    assert allowed_labels([{"N", "V"}, "D"], None, ["D", "N", "V"]) == [{"N", "V"}, {"D"}]


def test_a_label_that_the_model_lacks_and_a_missing_label_are_located():
    with pytest.raises(InputError, match="token 1: the model cannot give the label 'B-Y'"):
        allowed_labels(["O", "B-Y"], "iob2")
    with pytest.raises(InputError, match="token 2: scoring needs one label"):
        annotation(["O", "O", "?"]).require_complete()


def test_a_corpus_with_no_outside_gets_spans_of_one_token_and_no_outside():
    assert encoder_for(["B-X", "I-X"], "iob2").labels == ["S-X", "B-X", "E-X"]
    assert "O" not in encoder_for(["B-X", "?"], "iob2").labels


def test_the_constraints_allow_exactly_the_paths_whose_spans_are_all_well_formed():
    labels = [*MODEL_LABELS, "S-Y", "B-Y", "E-Y"]
    constraints = LabelEncoder(labels, "iob2").constraints()
    for path in itertools.product(range(len(labels)), repeat=3):
        score = constraints.start[path[0]] + constraints.end[path[-1]]
        score += sum(constraints.matrix[pair] for pair in itertools.pairwise(path))
        entities = Tokens([labels[step] for step in path], IOBES).entities
        tokens_in_spans = sum(entity.end - entity.start for entity in entities)
        is_well_formed = tokens_in_spans == np.count_nonzero(path)
        assert score == (0 if is_well_formed else -np.inf)


def test_io_forbids_two_spans_of_one_type_that_touch():
    single = MODEL_LABELS.index("S-X")
    assert LabelEncoder(MODEL_LABELS, "iob2").constraints().matrix[single, single] == 0
    assert LabelEncoder(MODEL_LABELS, "io").constraints().matrix[single, single] == -np.inf
