"""Expected F-measure and its gradient, against enumeration."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2, IOBES

from tests.support.enumeration import assert_gradient, chain_case
from tests.support.span_cases import LABELS, span_cases, strict_spans
from zengo import Chain, InputError, expected_label_f, expected_span_f

METHODS = st.sampled_from(["auto", "taylor"])
BETAS = st.sampled_from([0.5, 1, 2])


def f_measure(correct, predicted, gold, beta=1):
    if gold == 0:
        return float(predicted == 0)
    return (1 + beta**2) * correct / (predicted + beta**2 * gold)


def span_counts(path, gold, scheme):
    """Return the numbers of correct, predicted and gold spans."""
    gold_spans = strict_spans(gold, scheme)
    predicted = get_entities([LABELS[scheme][step] for step in path])
    return np.array([len(strict_spans(path, scheme) & gold_spans), len(predicted), len(gold_spans)])


def random_gold(case, scheme, rng):
    """Return a random path. Half of the time it is one with many tokens in spans."""

    def tokens_in_spans(path):
        return sum(end - start for start, end, _ in strict_spans(path, scheme))

    drawn = rng.integers(len(case.steps), size=rng.choice([1, 30]))
    return max((case.steps[index] for index in drawn), key=tokens_in_spans)


def assert_is_expectation(result, case, f_by_path):
    value, gradient = result
    assert_allclose(value, case.p @ f_by_path, atol=1e-12, rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(np.array(f_by_path)))


@given(span_cases(), METHODS, BETAS)
@settings(max_examples=80)
def test_expected_f_of_spans(drawn, method, beta):
    case, scheme, rng = drawn
    gold = random_gold(case, scheme, rng)
    f_by_path = [f_measure(*span_counts(path, gold, scheme), beta) for path in case.steps]
    result = expected_span_f(
        case.structure, gold, LABELS[scheme], beta=beta, method=method, gradient=True
    )
    assert_is_expectation(result, case, f_by_path)


@given(span_cases(), METHODS, BETAS)
@settings(max_examples=80)
def test_expected_f_of_labels(drawn, method, beta):
    case, scheme, rng = drawn
    gold = random_gold(case, scheme, rng)
    is_gold_item = np.array(gold) != 0
    f_by_path = [
        f_measure(
            np.sum((path == gold) & is_gold_item), np.sum(path != 0), is_gold_item.sum(), beta
        )
        for path in np.array(case.steps)
    ]
    result = expected_label_f(
        case.structure, gold, outside=0, beta=beta, method=method, gradient=True
    )
    assert_is_expectation(result, case, f_by_path)


@pytest.mark.parametrize(
    ("scheme", "golds"), [(IOB2, [(1, 2), (0, 0), (3,)]), (IOBES, [(1, 3), (4, 4), (5,)])]
)
def test_counts_pool_over_groups_of_sentences(scheme, golds):
    rng = np.random.default_rng(0)
    n_labels = len(LABELS[scheme])
    transitions = rng.normal(size=(n_labels, n_labels))
    scores = [rng.normal(size=(len(gold), n_labels)) for gold in golds]
    cases = [chain_case({"scores": rows, "transitions": transitions}) for rows in scores]
    first, second, third = cases
    first_counts, second_counts, third_counts = (
        [span_counts(path, gold, scheme) for path in case.steps]
        for case, gold in zip(cases, golds, strict=True)
    )
    # The first two sentences are one group, whose F depends on the path of each.
    pooled_f = np.array([[f_measure(*(a + b)) for b in second_counts] for a in first_counts])
    third_f = np.array([f_measure(*counts) for counts in third_counts])

    chain = Chain(np.concatenate(scores), transitions, [2, 2, 1])
    values, gradient = expected_span_f(chain, golds, LABELS[scheme], groups=[2, 1], gradient=[1, 3])
    assert_allclose(values, [first.p @ pooled_f @ second.p, third.p @ third_f], atol=1e-12, rtol=0)
    expected = [
        first.gradient_of_mean(pooled_f @ second.p),
        second.gradient_of_mean(first.p @ pooled_f),
        third.gradient_of_mean(3 * third_f),
    ]
    assert_allclose(gradient.scores, np.concatenate([x["scores"] for x in expected]), atol=1e-11)
    assert_allclose(gradient.transitions, sum(x["transitions"] for x in expected), atol=1e-11)
    with pytest.raises(InputError, match="does not pool"):
        expected_span_f(chain, golds, LABELS[scheme], groups=[2, 1], method="taylor")
