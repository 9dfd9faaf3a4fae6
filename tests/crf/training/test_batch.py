"""Training by L-BFGS, against the optimum that CRFsuite finds."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
import sklearn_crfsuite
from numpy.testing import assert_allclose

from tests.support.crfs import (
    TO_CONVERGENCE,
    assert_same_weights,
    weights_of,
)
from tests.support.paths import ROOT
from tests.support.synthetic import noisy_features
from zengo import CRF

X, Y = noisy_features()


def marginals_of(crf, X):
    """Return the probabilities as a matrix of tokens by sorted labels."""
    tokens = itertools.chain.from_iterable(crf.predict_marginals(X))
    return np.array([[token[label] for label in sorted(token)] for token in tokens])


def final_loss(crf):
    return crf.training_log_.last_iteration["loss"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"c1": 0.3, "c2": 0.1},
        {"c1": 0.5, "c2": 0},
        {"c2": 0.2, "all_possible_states": True, "all_possible_transitions": True},
    ],
)
@pytest.mark.parametrize("labels", ["ABCD", "ABCDEFGHIJKLMNOPQRS"])
def test_the_optimum_is_crfsuites(settings, labels):
    X, y = noisy_features(labels=labels)
    ours = CRF(**settings, **TO_CONVERGENCE).fit(X, y)
    theirs = sklearn_crfsuite.CRF(**settings, **TO_CONVERGENCE).fit(X, y)
    assert ours.training_log_.featgen_num_features == theirs.training_log_.featgen_num_features
    assert_allclose(final_loss(ours), final_loss(theirs), rtol=2e-6)
    assert_allclose(marginals_of(ours, X), marginals_of(theirs, X), atol=5e-3)
    assert ours.classes_ == theirs.classes_
    if settings.get("c2") != 0:  # With L1 alone the optimum is not unique.
        assert_same_weights(ours, theirs, atol=2e-2)
        assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    if "c1" not in settings:
        assert ours.attributes_ == theirs.attributes_
        assert ours.num_attributes_ == theirs.num_attributes_


def test_many_shards_reach_crfsuites_optimum():
    X, y = noisy_features(5000)
    ours = CRF(c1=0.1).fit(X, y)
    theirs = sklearn_crfsuite.CRF(c1=0.1).fit(X, y)
    assert final_loss(ours) < 1.0001 * final_loss(theirs)
    assert ours.predict(X).tolist() == [ours.predict_single(tokens) for tokens in X]


def test_more_parts_than_are_merged_at_once_give_the_model_of_the_whole():
    parts = [lambda i=i: ([X[i]], [Y[i]]) for i in range(len(X))]
    in_parts = CRF(min_freq=3, **TO_CONVERGENCE).fit(parts)
    whole = CRF(min_freq=3, **TO_CONVERGENCE).fit(X, Y)
    assert weights_of(in_parts) == pytest.approx(weights_of(whole), abs=5e-3)


def test_a_weight_of_two_is_a_repeat_and_zero_is_absence():
    weighted = CRF(**TO_CONVERGENCE).fit(X, Y, sample_weight=[2] * 20 + [1] * 20 + [0] * 20)
    repeated = CRF(**TO_CONVERGENCE).fit(X[:20] + X[:40], Y[:20] + Y[:40])
    assert weighted.state_features_.keys() == repeated.state_features_.keys()
    assert_same_weights(weighted, repeated, atol=5e-3)


def test_a_warm_start_resumes_and_reaches_the_cold_optimum():
    cold = CRF().fit(X, Y)
    warm = CRF(warm_start=True).fit(X, Y)
    warm.set_params(max_iterations=1).fit(X[::-1], Y[::-1])
    assert_allclose(marginals_of(warm, X), marginals_of(cold, X), atol=2e-3)
    # From a cold start, one iteration is far from enough.
    assert final_loss(CRF(max_iterations=1).fit(X, Y)) > 1.1 * final_loss(cold)

    other_data = noisy_features(labels="EDCB", seed=1)
    warm.set_params(max_iterations=None, **TO_CONVERGENCE).fit(*other_data)
    assert_same_weights(warm, CRF(**TO_CONVERGENCE).fit(*other_data), atol=5e-3)


TRAIN_AND_SAVE = """
import sys
import zengo
from tests.support.synthetic import noisy_features

n_jobs, path = sys.argv[1:]
X, y = noisy_features(5000)
for s, tokens in enumerate(X):
    for t, features in enumerate(tokens):
        features |= {"set": {"p", "q", "r"}, "id": f"{s} {t}"}
crf = zengo.CRF(c1=0.1, all_possible_states=True, max_iterations=15, n_jobs=int(n_jobs))
crf.fit(X, y).save(path)
"""


def test_the_model_does_not_depend_on_threads_or_the_hash_seed(tmp_path):
    for number in ("1", "3"):
        arguments = [sys.executable, "-c", TRAIN_AND_SAVE, number, tmp_path / number]
        environment = os.environ | {"PYTHONHASHSEED": number}
        subprocess.run(arguments, check=True, env=environment, cwd=ROOT)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_negative_values_are_learnt():
    crf = CRF().fit([[{"x": -1.0}], [{"z": -1.0}]] * 5, [["A"], ["B"]] * 5)
    assert_allclose(list(crf.state_features_.values()), [-0.784, -0.784], atol=1e-3)


def test_huge_values_converge():
    X = [[{"time": 1.7e9, "bias": 1}], [{"time": 1.6e9, "bias": 1}]]
    y = [["new"], ["old"]]
    assert CRF(c2=1e-3).fit(X * 50, y * 50).predict(X).tolist() == y


def test_vectors_are_learnt():
    vectors = np.random.default_rng(0).normal(size=(200, 12))
    X = [[{"v": vector}] for vector in vectors]
    y = [["+" if vector[11] > 0 else "-"] for vector in vectors]
    crf = CRF(c2=0.1).fit(X, y)
    assert max(crf.state_features_, key=crf.state_features_.get) == ("v:11", "+")
    assert crf.score(X, y) > 0.97
