"""A tagger's network: the merging of its members, and the decoding of a stream of its scores."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import zengo
from zengo.engine import make_transitions
from zengo.nn import CRF, Window
from zengo.nn.labelling.embedder import Embedder
from zengo.nn.labelling.network import EnsembleMember, LabellingNetwork


def member_with_scores(score):
    """Return a member for two labels, all of whose transition scores are this one."""
    crf = CRF(2, batch_first=True)
    for parameter in crf.parameters():
        torch.nn.init.constant_(parameter, score)
    embedder = Embedder(tables=[], values=3, spelling=(0, 0), encoder=None)
    context = Window(3, 4, outputs=2)
    return EnsembleMember(
        embedder, context, crf=crf, classifier=None, input_dropout=0, output_dropout=0
    )


def test_the_transitions_are_the_members_mean_under_the_constraints():
    network = LabellingNetwork([member_with_scores(1), member_with_scores(2)])
    constraints = make_transitions(np.array([[0, -np.inf], [0, 0]]), start=np.array([0, -np.inf]))
    transitions = network.transitions(constraints)
    assert_allclose(transitions.matrix, [[1.5, -np.inf], [1.5, 1.5]])
    assert_allclose(transitions.start, [1.5, -np.inf])
    assert_allclose(transitions.end, [1.5, 1.5])


@pytest.mark.parametrize("length", [0, 1, 2, 150])
@pytest.mark.parametrize("strength", [0, 0.5, 30])
def test_the_labels_of_a_stream_of_scores_are_the_best_path(strength, length):
    rng = np.random.default_rng(0)
    matrix = strength * (rng.normal(size=(3, 3)) + 3 * np.eye(3))
    start, end = strength * rng.normal(size=(2, 3))
    scores = rng.normal(size=(length, 3))
    best = zengo.Chain(scores, matrix, None, start, end).best()
    assert list(make_transitions(matrix, start, end).stream_best_path(scores)) == list(best.steps)
