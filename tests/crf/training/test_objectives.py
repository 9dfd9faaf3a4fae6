"""Partial labels, softmax-margin and training for F, each against its definition."""

import itertools
import random

import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import zengo
from tests.support.crfs import (
    path_scores,
    weights_of,
)
from tests.support.synthetic import entity_corpus, noisy_features
from zengo import CRF, InputError, Tagger

X = [[["a"], ["b"], ["a", "c"]], [["c"], ["b"]], [["b"], ["b"], ["a"]], [["a"]]]
LABELS = "PQR"
C2 = 0.1


def objective(weights, y, margin):
    """Return the penalised softmax-margin loss, by enumeration."""
    total = C2 * sum(weight**2 for weight in weights.values())
    for tokens, gold in zip(X, y, strict=True):
        label_sets = [set(LABELS if labels is None else labels) for labels in gold]
        scores = []
        is_allowed = []
        for path, score in path_scores(weights, tokens, LABELS).items():
            errors = sum(
                label not in labels for label, labels in zip(path, label_sets, strict=True)
            )
            scores.append(score + margin * errors)
            is_allowed.append(errors == 0)
        total += logsumexp(scores) - logsumexp(scores, b=is_allowed)
    return total


@pytest.mark.parametrize("margin", [0, 1.5])
@pytest.mark.parametrize(
    "y",
    [
        [["P", "Q", "R"], ["R", "Q"], ["Q", "P", "P"], ["R"]],
        [["P", None, {"Q", "R"}], ["R", "Q"], [None, None, "P"], [None]],
    ],
)
def test_training_finds_a_minimum_of_the_stated_objective(y, margin):
    crf = CRF(
        objective="softmax-margin",
        margin=margin,
        c2=C2,
        delta=1e-10,
        all_possible_states=True,
        all_possible_transitions=True,
    )
    weights = weights_of(crf.fit(X, y))
    lowest = objective(weights, y, margin)
    assert_allclose(crf.training_log_.last_iteration["loss"], lowest, rtol=1e-6)
    for feature, weight in weights.items():
        for change in (0.02, -0.02):
            assert objective(weights | {feature: weight + change}, y, margin) > lowest


def test_a_label_named_only_in_sets_is_learnt():
    crf = CRF(c2=0.01).fit([[["a"]], [["a"]], [["b"]]], [[{"P", "Q"}], [{"Q", "R"}], ["P"]])
    assert crf.predict([[["a"]], [["b"]]]).tolist() == [["Q"], ["P"]]


def well_formed(labels):
    """Return the labels with B in place of any I that would open a span."""
    pairs = itertools.pairwise(["O", *labels])
    return [label.replace("I", "B") if previous == "O" else label for previous, label in pairs]


@pytest.mark.parametrize("labels", [["O", "B-X", "I-X"], ["O", "P", "Q"]])
def test_training_for_f_raises_expected_f(labels):
    X, letters = noisy_features(200, "ABC")
    label_of = dict(zip("ABC", labels, strict=True))
    y = [well_formed(map(label_of.get, sequence)) for sequence in letters]

    def expected_f(crf):
        gold = [crf.classes_.index(label) for sequence in y for label in sequence]
        chain = crf.chain(X)
        if "P" in labels:
            return zengo.expected_label_f(chain, gold, crf.classes_.index("O"), groups=[200])[0]
        return zengo.expected_span_f(chain, gold, crf.classes_, groups=[200])[0]

    assert expected_f(CRF(objective="f1").fit(X, y)) > expected_f(CRF().fit(X, y)) + 0.03


@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bilou"])
def test_a_tagger_learns_from_half_its_labels(scheme):
    tokens, labels = entity_corpus(600, scheme)
    rng = random.Random(0)
    partial = [
        [rng.choice([label, label, None, {label, "O"}]) for label in sequence]
        for sequence in labels
    ]
    tagger = Tagger().fit(tokens, partial)
    assert tagger.scheme == scheme
    assert tagger.evaluate(*entity_corpus(100, scheme, seed=1))["f1"] > 0.97
    for predictions, constraints in zip(tagger.predict(tokens, partial), partial, strict=True):
        for label, constraint in zip(predictions, constraints, strict=True):
            assert constraint in (None, label) or label in constraint


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda: CRF().fit(X[3:], [[None]]), "no token has a label"),
        (lambda: CRF().fit(X[3:], [[set()]]), "position 0: set.. is not a label"),
        (lambda: CRF(objective="f1").fit(X[1:2], [["P", {"P", "Q"}]]), "complete labels"),
        (lambda: CRF(objective="nonsense").fit(X[3:], [["P"]]), "objective must be one of"),
        (lambda: Tagger().fit([["a"]], [[None]]), "no token has a label"),
        (
            lambda: Tagger(scheme="iob2").fit([["a", "b"]], [[{"O", "B-Y"}, "I-X"]]),
            "no well-formed",
        ),
        (lambda: Tagger().fit([["a"]], [["P"]], dev=([["a"]], [[None]])), "one label for every"),
        (lambda: Tagger(decoding=0.3).fit([["a"]], [["PLAIN"]]), "needs span labels"),
        (lambda: Tagger(decoding=2).fit([["a"]], [["B-X"]]), "decoding must be"),
    ],
)
def test_bad_requests_are_refused(train, message):
    with pytest.raises(InputError, match=message):
        train()
