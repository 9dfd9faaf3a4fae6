"""A fitted CRF's labels and probabilities, against enumeration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from tests.support.crfs import (
    path_scores,
    weights_of,
)
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError


def test_predictions_follow_from_the_weights():
    X = [[["a", "b"], ["c"], ["a", "a"]], [["c"], ["b"]]]
    crf = CRF(c2=0.1).fit(X, [["P", "Q", "R"], ["R", "P"]])
    tokens = [*X[0], ["unseen"]]
    scores = path_scores(weights_of(crf), tokens, "PQR")
    log_partition = logsumexp(list(scores.values()))
    probabilities = {path: np.exp(score - log_partition) for path, score in scores.items()}

    best = max(scores, key=scores.get)
    assert crf.predict_single(tokens) == crf.tagger_.tag(tokens) == list(best)
    assert_allclose(crf.tagger_.probability(best), probabilities[best], rtol=1e-12)
    for t, marginals in enumerate(crf.predict_marginals_single(tokens)):
        for label, marginal in marginals.items():
            expected = sum(p for path, p in probabilities.items() if path[t] == label)
            assert_allclose([marginal, crf.tagger_.marginal(label, t)], expected, rtol=1e-12)


def test_a_path_whose_probability_underflows_has_a_log_probability():
    tagger = CRF(c1=0.05, c2=0.1).fit(*noisy_features()).tagger_
    assert -np.inf < tagger.log_probability(tagger.tag([{}] * 2000)) < -800


def test_fixed_labels_are_kept_and_steer_their_neighbours():
    tokens = [["a"], []]
    crf = CRF(c2=0.1).fit([tokens] * 5, [["P", "P"]] * 3 + [["Q", "R"]] * 2)
    fixed = [[None, None], [{"Q", "R"}, None]]
    assert crf.predict([tokens, tokens], fixed).tolist() == [["P", "P"], ["Q", "R"]]
    with pytest.raises(InputError, match="no label 'Z'"):
        crf.predict([[[]]], [["Z"]])
