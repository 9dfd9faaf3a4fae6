"""Principal components of the states that a plain function gives."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

import zengo

STATES = np.random.default_rng(0).normal(size=(3, 7, 4)) * [5, 3, 1, 0.1]


def test_the_components_are_those_of_scikit_learn():
    paths, shares = zengo.trajectories(lambda index: STATES[index], range(3))
    reference = PCA(2).fit(np.concatenate(STATES))
    assert shares == pytest.approx(reference.explained_variance_ratio_)
    assert paths[1] == pytest.approx(reference.transform(STATES[1]))


@pytest.mark.parametrize(("inputs", "components"), [([], 2), ([0], 0), ([0], 5)])
def test_there_must_be_states_with_enough_units(inputs, components):
    with pytest.raises(zengo.InputError, match="there are no states"):
        zengo.trajectories(lambda index: STATES[index], inputs, components)
