"""An expected ratio meets its tolerance, or says that it cannot."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from zengo import Chain, InputError


def test_a_series_that_cannot_meet_the_tolerance_raises():
    n = 300
    chain = Chain(np.tile([0, -6], (n, 1)), np.zeros((2, 2)))
    ones = np.tile([0, 1], (n, 1))
    k = np.arange(n + 1)
    expected = stats.binom.pmf(k, n, 1 / (1 + math.exp(6))) @ (k / (k + 0.01))
    assert_allclose(chain.expected_ratio(ones, ones, 0.01), expected, rtol=1e-11)
    with pytest.raises(InputError, match="misses the tolerance"):
        chain.expected_ratio(ones, ones, 0.01, "taylor")
    with pytest.raises(InputError, match="misses the tolerance"):
        chain.expected_ratio(ones, ones * 1.5, 1e-9)
