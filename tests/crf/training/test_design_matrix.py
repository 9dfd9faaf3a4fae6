"""A design matrix and its transpose, against products of dense matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from zengo.base.arrays import bounds_of
from zengo.base.simd import pad
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.training.design_matrix import DesignMatrix
from zengo.crf.training.feature_selection import SelectedFeatures

N_TOKENS = 40
N_ATTRIBUTES = 30


@pytest.mark.parametrize("n_labels", [3, 20])
@pytest.mark.parametrize("values", [[0.0, 1.0], [0.0, -2.0, 0.5]])
def test_scores_and_gradients_are_products_with_the_feature_matrix(n_labels, values):
    rng = np.random.default_rng(0)
    # The first attributes are common and the last rare, so that both layouts are used.
    occurs = rng.random((N_TOKENS, N_ATTRIBUTES)) < 1 / np.arange(1, N_ATTRIBUTES + 1)
    dense = np.where(occurs, rng.choice(values, occurs.shape), 0)
    features = FeatureMatrix(
        bounds=np.array([0, N_TOKENS]),
        entry_bounds=bounds_of(occurs.sum(axis=1)),
        attributes=np.nonzero(occurs)[1].astype(np.int32),
        values=dense[occurs],
    )
    has_weight = rng.random((N_ATTRIBUTES, n_labels)) < 0.5
    selected = SelectedFeatures(
        bounds=bounds_of(has_weight.sum(axis=1)),
        labels=np.nonzero(has_weight)[1].astype(np.int16),
        transitions=np.zeros((n_labels, n_labels), bool),
        counts=np.empty(0),
    )
    design = DesignMatrix(features, selected)
    assert len(design.entries.dense_rows)
    assert len(design.entries.sparse_cells)

    weights = np.where(has_weight, rng.normal(size=has_weight.shape), 0).astype(np.float32)
    assert_allclose(design.scores(weights[has_weight])[:, :n_labels], dense @ weights, atol=1e-5)

    score_gradient = rng.normal(size=(N_TOKENS, n_labels))
    gradient = np.zeros(has_weight.sum(), np.float32)
    design.add_gradient(design.gradient(pad(score_gradient, 0, np.float32)), gradient)
    assert_allclose(gradient, (dense.T @ score_gradient)[has_weight], atol=1e-5)
