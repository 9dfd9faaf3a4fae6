"""The losses, against enumeration with the dictionary that the weights make."""

from itertools import accumulate

import numpy as np
import pytest

import zengo
from tests.support.analysed_corpora import SENTENCES, write_corpus
from zengo.base.parallel import Workers
from zengo.morph.dictionary.opening import open_dictionary
from zengo.morph.evaluation.readers import read_gold
from zengo.morph.search.searcher import Searcher
from zengo.morph.training.objectives import CostProblem

#: The miniature dictionary has all the words of these.
KNOWN_SENTENCES = SENTENCES[:2]


def enumerated_losses(analyzer, sentence):
    """Return a sentence's negative log likelihood, and its expected errors."""
    words = [word for word, _ in sentence]
    gold = set(zip(words, accumulate(map(len, words)), strict=True))
    probabilities = []
    f_measures = []
    for tokens, probability in analyzer.lattice("".join(words)).top(10_000):
        correct = [token for token in tokens if (token.surface, token.end) in gold]
        n_correct = sum(not token.unknown for token in correct)
        probabilities.append(probability)
        f_measures.append(2 * n_correct / (len(tokens) + len(words)))
    gold_probability = np.dot(probabilities, np.equal(f_measures, 1))
    return -np.log(gold_probability), 2 * len(words) * (1 - np.dot(probabilities, f_measures))


def test_the_losses_and_their_gradients(tiny, tmp_path):
    gold = read_gold(write_corpus(tmp_path / "gold", KNOWN_SENTENCES))
    dictionary = open_dictionary(tiny)
    problem = CostProblem(
        Searcher(dictionary), dictionary.field_names, gold, from_scratch=False, workers=Workers(1)
    )
    rng = np.random.default_rng(0)
    weights = rng.integers(-100, 100, problem.features.n_weights) / 100  # They give whole costs.
    analyzer = zengo.Analyzer(problem.features.dictionary(weights))
    expected_losses = np.sum(
        [enumerated_losses(analyzer, each) for each in KNOWN_SENTENCES], axis=0
    )

    objectives = problem.likelihood_terms(), problem.expected_error_terms()
    for terms, expected in zip(objectives, expected_losses, strict=True):
        loss, gradient = problem.loss(terms, weights)
        assert loss == pytest.approx(expected, abs=1e-3)
        step = 1e-4 * rng.normal(size=len(weights))
        loss_ahead, _ = problem.loss(terms, weights + step)
        loss_behind, _ = problem.loss(terms, weights - step)
        assert (loss_ahead - loss_behind) / 2 == pytest.approx(gradient @ step, rel=1e-2)
