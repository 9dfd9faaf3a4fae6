"""Edge features, on an example that is worked out by hand."""

import numpy as np
from numpy.testing import assert_array_equal

from zengo.crf.feature_matrix import ALL_ONES, FeatureMatrix
from zengo.crf.features.edge_features import EdgeDesignMatrix, observed_edge_codes

# There are two labels, and sequences of three and two tokens that have one attribute each.
FEATURES = FeatureMatrix(
    bounds=np.array([0, 3, 5]),
    entry_bounds=np.arange(6),
    attributes=np.int32([0, 1, 0, 1, 1]),
    values=ALL_ONES,
)
GOLD = np.array([0, 1, 1, 0, 0])
#: As (attribute, previous label, label), they are (0, 1, 1), (1, 0, 0) and (1, 0, 1).
CODES = np.array([3, 4, 5])


def test_only_tokens_that_follow_another_give_edge_features():
    assert_array_equal(observed_edge_codes(FEATURES, GOLD, 2), CODES)


def test_each_token_gets_the_weights_of_its_attribute():
    design = EdgeDesignMatrix.of(FEATURES, CODES, 2)
    tables = design.transition_scores(np.array([10.0, 20.0, 30.0]), np.ones((2, 2)))
    shared = [[1, 1], [1, 1]]
    of_attribute_0 = [[1, 1], [1, 11]]
    of_attribute_1 = [[21, 31], [1, 1]]
    assert tables.tolist() == [shared, of_attribute_1, of_attribute_0, shared, of_attribute_1]


def test_a_weights_gradient_is_the_sum_over_its_cells():
    by_cell = np.arange(20.0).reshape(5, 2, 2)
    gradient = EdgeDesignMatrix.of(FEATURES, CODES, 2).gradient(by_cell, len(CODES))
    assert gradient.tolist() == [11, 4 + 16, 5 + 17]
