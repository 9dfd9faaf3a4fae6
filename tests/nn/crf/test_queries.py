"""The CRF layer's queries beyond the likelihood, against the list of all paths."""

import math

import pytest
import torch
from torch.testing import assert_close

import zengo
from tests.support.crf_layer import IOB2, random_batch, random_layer, zero_layer


def all_paths(crf, emissions):
    """Return the tags and the probability of every path of a batch's only sequence."""
    [paths] = crf.top(emissions, 1000)
    return [(tags, math.exp(log_probability)) for tags, log_probability in paths]


@pytest.fixture
def crf():
    torch.manual_seed(0)
    return random_layer(IOB2, torch.float64)


@pytest.fixture
def emissions(crf):
    return torch.randn(1, 3, crf.num_tags, dtype=torch.float64)


def test_entropy_counts_only_possible_paths():
    crf = zero_layer()
    crf.transitions.data[:, 1] = -math.inf
    mask = torch.tensor([[1, 1, 1], [1, 0, 0]])
    assert_close(crf.entropy(torch.zeros(2, 3, 2), mask), torch.full((2,), math.log(2)))


def test_top_gives_no_more_paths_than_there_are():
    [paths] = zero_layer().top(torch.zeros(1, 2, 2), 6)
    assert [log_probability for _, log_probability in paths] == pytest.approx([-math.log(4)] * 4)


def test_partial_labels_have_the_probability_of_the_paths_that_they_allow(crf, emissions):
    allowed = torch.ones(1, 3, 5, dtype=torch.bool)
    allowed[0, 1, [0, 3, 4]] = False
    expected = sum(p for tags, p in all_paths(crf, emissions) if tags[1] in (1, 2))
    assert crf(emissions, allowed).exp().item() == pytest.approx(expected)


def test_a_span_has_the_probability_of_the_paths_that_hold_it(crf, emissions):
    paths = all_paths(crf, emissions)
    expected = sum(p for tags, p in paths if tags[:2] == [1, 2] and tags[2] != 2)
    assert crf.span_probabilities(emissions, [[(0, 2, "X")]]).item() == pytest.approx(expected)


def test_the_best_spans_carry_their_probabilities(crf, emissions):
    emissions = emissions + 3 * torch.eye(5)[[1, 2, 0]]
    [spans] = crf.spans(emissions)
    assert spans
    asked = [(span.start, span.end, span.label) for span in spans]
    probabilities = crf.span_probabilities(emissions, [asked])
    assert_close(probabilities.tolist(), [span.probability for span in spans])


def test_expected_f_is_the_mean_f_of_all_paths(crf, emissions):
    expected = 0
    for tags, probability in all_paths(crf, emissions):
        predicted = [IOB2[tag] for tag in tags]
        expected += probability * zengo.evaluate([["B-X", "I-X", "B-Y"]], [predicted])["f1"]
    loss = crf.expected_f_loss(emissions, torch.tensor([[1, 2, 3]]))
    assert loss.item() == pytest.approx(1 - expected)


def test_samples_follow_torchs_seed_and_carry_their_log_probability():
    emissions, _, _ = random_batch(1)
    crf = random_layer()
    drawn = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        drawn.append(crf.sample(emissions, 5)[0])
    assert drawn[0] == drawn[1] != drawn[2]
    for tags, log_probability in drawn[0]:
        assert crf(emissions, torch.tensor([tags])).item() == pytest.approx(
            log_probability, abs=1e-4
        )
