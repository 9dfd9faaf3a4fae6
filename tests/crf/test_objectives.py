"""Partial labels, softmax-margin and training for F, each against its definition."""

import itertools
import random

import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import zengo
from tests.support.synthetic import entity_corpus, noisy_features
from zengo import CRF, InputError, Tagger

X = [[["a"], ["b"], ["a", "c"]], [["c"], ["b"]], [["b"], ["b"], ["a"]], [["a"]]]
SETTINGS = {
    "all_possible_states": True,
    "all_possible_transitions": True,
    "delta": 1e-10,
    "c2": 0.1,
}


def objective(states, moves, y, margin):
    total = 0.1 * sum(w * w for w in [*states.values(), *moves.values()])
    for items, given in zip(X, y, strict=True):
        sets = [{*"PQR"} if x is None else {*x} for x in given]
        scores, allowed = [], []
        for path in itertools.product("PQR", repeat=len(items)):
            errors = sum(label not in choice for label, choice in zip(path, sets, strict=True))
            score = sum(
                states.get((a, k), 0) for item, k in zip(items, path, strict=True) for a in item
            )
            scores.append(
                score
                + sum(moves.get(pair, 0) for pair in itertools.pairwise(path))
                + margin * errors
            )
            allowed.append(errors == 0)
        total += logsumexp(scores) - logsumexp(scores, b=allowed)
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
    crf = CRF(objective="softmax-margin", margin=margin, **SETTINGS).fit(X, y)
    weights = dict(crf.state_features_), dict(crf.transition_features_)
    lowest = objective(*weights, y, margin)
    assert_allclose(crf.training_log_.last_iteration["loss"], lowest, rtol=1e-6)
    for table, change in itertools.product(weights, (0.02, -0.02)):
        for key in table:
            table[key] += change
            assert objective(*weights, y, margin) > lowest
            table[key] -= change


def test_a_label_named_only_in_sets_is_learnt():
    crf = CRF(c2=0.01).fit([[["a"]], [["a"]], [["b"]]], [[{"P", "Q"}], [{"Q", "R"}], ["P"]])
    assert crf.predict([[["a"]], [["b"]]]).tolist() == [["Q"], ["P"]]


@pytest.mark.parametrize("labels", [["O", "B-X", "I-X"], ["O", "P", "Q"]])
def test_training_for_f_raises_expected_f(labels):
    X, y = noisy_features(200, "ABC")
    y = [[labels["ABC".index(k)] for k in tags] for tags in y]
    y = [
        [
            k.replace("I", "B") if before == "O" else k
            for before, k in itertools.pairwise(["O", *tags])
        ]
        for tags in y
    ]

    def expected_f(crf):
        gold, chain = [crf.classes_.index(k) for tags in y for k in tags], crf.chain(X)
        if "P" in labels:
            return zengo.expected_label_f(chain, gold, crf.classes_.index("O"), groups=[200])[0]
        return zengo.expected_span_f(chain, gold, crf.classes_, groups=[200])[0]

    assert expected_f(CRF(objective="f1").fit(X, y)) > expected_f(CRF().fit(X, y)) + 0.03


def test_fixed_labels_are_kept_and_steer_their_neighbours():
    crf = CRF(c2=0.1).fit([[["a"], []]] * 5, [["P", "P"]] * 3 + [["Q", "R"]] * 2)
    assert crf.predict([[["a"], []]] * 2, [[None, None], [{"Q", "R"}, None]]).tolist() == [
        ["P", "P"],
        ["Q", "R"],
    ]
    with pytest.raises(InputError, match="no label 'Z'"):
        crf.predict([[[]]], [["Z"]])


@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bilou"])
def test_a_tagger_learns_from_half_its_labels(scheme):
    (tokens, labels), rng = entity_corpus(600, scheme), random.Random(0)
    partial = [[rng.choice([k, k, None, {k, "O"}]) for k in tags] for tags in labels]
    tagger = Tagger().fit(tokens, partial)
    assert tagger.labeller.coding.scheme == scheme
    assert tagger.evaluate(*entity_corpus(100, scheme, seed=1))["f1"] > 0.97
    for found, given in zip(tagger.predict(tokens, partial), partial, strict=True):
        assert all(x in (None, k) or k in x for k, x in zip(found, given, strict=True))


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
