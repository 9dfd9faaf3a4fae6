"""What each kind of network can learn, and the queries on a trained one."""

import pickle

import numpy as np
import pytest

import zengo
from tests.support.small_networks import TEST, TRAIN, shifted_signs, small_tagger
from tests.support.synthetic import entity_corpus
from zengo.base import modelfile


@pytest.fixture(scope="module")
def bilstm():
    return small_tagger().fit(*TRAIN)


@pytest.mark.parametrize(
    ("model", "sees_before", "sees_after"),
    [
        *((name, True, False) for name in ("elman", "gru", "peephole", "sigmapi", "forward")),
        ("backward", False, True),
        *((name, True, True) for name in ("window", "cnn", "lookahead", "merged", "cnn+bigru")),
    ],
)
def test_each_model_learns_what_it_can_see_and_no_more(model, sees_before, sees_after):
    for shift, sees in ((-1, sees_before), (1, sees_after)):
        tagger = small_tagger(model, dropout=0, epochs=20).fit(*shifted_signs(150, shift))
        accuracy = tagger.evaluate(*shifted_signs(40, shift, seed=1))["accuracy"]
        if sees:
            assert accuracy > 0.95
        else:
            assert accuracy < 0.7


@pytest.mark.parametrize("output_layer", ["crf", "softmax"])
@pytest.mark.parametrize("model", ["bilstm", "bijordan", "merged"])
def test_a_saved_or_pickled_tagger_gives_the_same_answers(model, output_layer, tmp_path):
    tagger = small_tagger(model, output_layer=output_layer).fit(*TRAIN, dev=TEST)
    assert tagger.evaluate(*TEST)["f1"] > 0.9
    tagger.save(tmp_path / "model")
    for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.spans(TEST[0]) == tagger.spans(TEST[0])
        assert copy.summary == tagger.summary


def test_a_sentence_of_any_kind_gets_the_same_answers_alone_as_in_a_batch(bilstm):
    sentences = [*TEST[0], [], ["Żółć", "", "\0", "x" * 5000, "\ud800"], ["lives"] * 700]
    together = bilstm.confidences(sentences)
    for sentence, confidences in zip(sentences, together, strict=True):
        assert len(confidences) == len(sentence)
        np.testing.assert_allclose(bilstm.confidences([sentence])[0], confidences, atol=1e-5)
    assert bilstm.predict([]) == []


def test_probabilities_are_exact_and_only_well_formed_labellings_have_any(bilstm):
    [labellings] = bilstm.top([["Bo", "in"]], 100)
    assert sum(probability for _, probability in labellings) == pytest.approx(1)
    assert not any(labels[0].startswith("I-") for labels, _ in labellings)
    assert bilstm.predict([["Anna", "lives"]], fixed=[["B-LOC", None]])[0][0] == "B-LOC"


@pytest.mark.parametrize("scheme", ["iob1", "bioes"])
@pytest.mark.parametrize(("model", "output_layer"), [("lookahead", "auto"), ("cnn", "crf")])
def test_a_stream_gets_the_labels_of_the_whole_sequence(model, output_layer, scheme, bilstm):
    tagger = small_tagger(model, output_layer=output_layer).fit(*entity_corpus(80, scheme))
    tokens = [token for sentence in TEST[0] for token in sentence]
    read = []

    def arriving():
        for token in tokens:
            read.append(token)
            yield token

    labels = tagger.stream(arriving())
    first = next(labels)
    assert len(read) < 10
    assert [[first, *labels]] == tagger.predict([tokens])
    with pytest.raises(zengo.InputError, match="cannot stream"):
        bilstm.stream(tokens)


def test_a_network_can_give_one_label_to_a_whole_sequence():
    labels = ["people" if "B-PER" in each else "none" for each in TRAIN[1]]
    for model in ("bilstm", "backward", "cnn", "jordan"):
        tagger = small_tagger(model, whole_sequence=True).fit(TRAIN[0], labels)
        assert tagger.predict(["Anna lives in Oslo.", "no"]) == ["people", "none"]
    assert tagger.evaluate(TRAIN[0], labels)["accuracy"] == 1
    assert tagger.confidences(["", "no"])[0] == pytest.approx(tagger.confidences([""])[0])
    assert tagger.count(TRAIN[0], "people").mean == pytest.approx(labels.count("people"), abs=3)
    assert [label for label, _ in tagger.top(["no"], 5)[0]] == ["none", "people"]


def test_a_file_cannot_ask_for_a_larger_network_than_it_holds(bilstm, tmp_path):
    bilstm.save(tmp_path / "model")
    contents = modelfile.read(tmp_path / "model")
    contents.config["options"] |= {"hidden": 8192, "layers": 32}
    modelfile.write(tmp_path / "model", contents)
    with pytest.raises(zengo.InputError, match="damaged"):
        zengo.load(tmp_path / "model")
