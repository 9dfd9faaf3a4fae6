"""CRFsuite's model files, against python-crfsuite."""

import pycrfsuite
import pytest
import usaddress
from numpy.testing import assert_allclose

import zengo
from tests.support.crfs import (
    opened_tagger,
)
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError

X, Y = noisy_features()
ADDRESSES = ["123 Main St. Suite 100 Chicago, IL 60601", "PO Box 7", "9 W 57th St New York NY", "x"]


def assert_same_answers(crf, their_tagger, sequences):
    answers = zip(sequences, crf.predict(sequences), crf.predict_marginals(sequences), strict=True)
    for tokens, labels, marginals in answers:
        assert their_tagger.tag(tokens) == labels
        for t, token in enumerate(marginals):
            expected = [their_tagger.marginal(label, t) for label in crf.classes_]
            assert_allclose(list(token.values()), expected, atol=1e-9)


def test_usaddress_model_gives_the_same_labels_and_marginals(tmp_path):
    sequences = [usaddress.tokens2features(usaddress.tokenize(x)) for x in ADDRESSES]
    crf = zengo.load(usaddress.MODEL_PATH)
    assert_same_answers(crf, usaddress.TAGGER, sequences)
    crf.save(tmp_path / "m")
    assert_same_answers(zengo.load(tmp_path / "m"), usaddress.TAGGER, sequences)


def test_crfsuite_loads_what_zengo_writes(tmp_path):
    # Names of every length reach each branch of the hash.
    longer = [
        [token | {"é" * s + "k" * t: 1} for t, token in enumerate(tokens)]
        for s, tokens in enumerate(X)
    ]
    crf = CRF(c1=0.001, c2=0.01).fit(longer, Y)
    crf.save(tmp_path / "m", format="crfsuite")
    assert_same_answers(crf, opened_tagger(pycrfsuite, tmp_path / "m"), longer)
    assert zengo.load(tmp_path / "m").state_features_ == crf.state_features_


def test_what_the_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="NUL"):
        CRF().fit([[["a\0b"], ["c"]]], [["A", "B"]]).save(tmp_path / "m", format="crfsuite")
    with pytest.raises(InputError, match="would be the same"):
        CRF().fit([[["a"], ["c"]]], [[1, "1"]]).save(tmp_path / "m", format="crfsuite")


def test_a_model_whose_names_are_not_utf_8_is_refused(tmp_path):
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.append([["é".encode("latin-1")], [b"b"]], ["A", "B"])
    trainer.train(str(tmp_path / "m"))
    with pytest.raises(InputError, match="utf-8"):
        zengo.load(tmp_path / "m")
