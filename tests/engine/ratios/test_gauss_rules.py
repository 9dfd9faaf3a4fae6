"""The two facts about the Gauss rules that the check of quadrature's error rests on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from zengo.engine.ratios.gauss_rules import Denominators, gauss_rules

OFFSET = 2.5


def estimate_times_truth(n_nodes, g_values, is_whole):
    """Return D times a rule's estimate of 1/D, for each value of G."""
    d_values = g_values + OFFSET
    denominators = Denominators(
        offsets=np.array([OFFSET]),
        lowest=d_values[:1],
        highest=d_values[-1:],
        mean=np.array([d_values.mean()]),
        is_whole=is_whole,
    )
    rules = gauss_rules(n_nodes, denominators)
    return d_values * np.exp(rules.log_weights - rules.tilts * g_values[:, None]).sum(axis=1)


@pytest.mark.parametrize("n_nodes", [1, 4, 32])
def test_a_rule_is_exact_for_twice_as_many_whole_numbers_as_it_has_nodes(n_nodes):
    assert_allclose(estimate_times_truth(n_nodes, np.arange(2.0 * n_nodes), True), 1, rtol=1e-12)


@pytest.mark.parametrize("n_nodes", [2, 8, 32])
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_rule_never_overestimates(n_nodes, is_whole):
    g_values = np.arange(0, 3000, 1 if is_whole else 0.37, dtype=float)
    products = estimate_times_truth(n_nodes, g_values, is_whole)
    assert_allclose(products.max(), 1, rtol=1e-10)
    assert products.min() < 0.99  # The range is too wide for the rule, so the test means something.
