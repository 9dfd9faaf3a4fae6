"""What is particular to constrained chains. The laws cover every query on single ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from zengo import Chain, InputError, NoPathError, expected_span_f

LABELS = ["O", "B-X", "I-X"]
PATTERN = "O* (B-X I-X* O*){,2}"


@pytest.mark.parametrize("is_per_position", [False, True])
def test_a_batch_agrees_with_its_sequences(is_per_position):
    rng = np.random.default_rng(0)
    lengths = [3, 0, 1500, 1, 0, 1500, 7]  # It takes several shards.
    scores = rng.normal(size=(sum(lengths), 3))
    transitions = rng.normal(size=(sum(lengths), 3, 3) if is_per_position else (3, 3))
    batch = Chain(scores, transitions, lengths).constrained(PATTERN, LABELS)
    rows = np.split(np.arange(len(scores)), np.cumsum(lengths)[:-1])
    singles = [
        Chain(scores[each], transitions[each] if is_per_position else transitions).constrained(
            PATTERN, LABELS
        )
        for each in rows
    ]
    assert_allclose(batch.marginals(), np.concatenate([x.marginals() for x in singles]), atol=1e-12)
    assert [x.steps.tolist() for x in batch.best()] == [x.best().steps.tolist() for x in singles]
    entropies, gradient = batch.entropy(gradient=True)
    assert_allclose(entropies, [single.entropy() for single in singles], atol=1e-9)
    parts = [single.entropy(gradient=True)[1].transitions for single in singles]
    expected = np.concatenate(parts) if is_per_position else sum(parts)
    assert_allclose(gradient.transitions, expected, atol=1e-8)


def test_a_path_that_does_not_match_is_impossible():
    chain = Chain(np.zeros((2, 3)), np.zeros((3, 3)))
    constrained = chain.constrained("O .", LABELS)
    assert constrained.log_prob([1, 0]) == -np.inf
    assert_allclose(constrained.log_prob([0, 1]), -np.log(3))
    assert_allclose(constrained.kl(chain), np.log(3))
    with pytest.raises(InputError, match="must not be constrained"):
        chain.kl(constrained)
    with pytest.raises(InputError, match="same pattern, or none"):
        constrained.kl(chain.constrained(". O", LABELS))
    with pytest.raises(InputError, match="needs a Chain"):
        expected_span_f(constrained, [0, 1], LABELS)


def test_a_sequence_that_is_too_short_has_no_path():
    constrained = Chain(np.zeros((5, 3)), np.zeros((3, 3)), [3, 2]).constrained(".{3}", LABELS)
    assert_allclose(constrained.log_partition(), [np.log(27), -np.inf])
    with pytest.raises(NoPathError, match="sequence 1"):
        constrained.best()
    with pytest.raises(NoPathError, match="sequence 1"):
        Chain(np.zeros((3, 3)), np.zeros((3, 3)), [3, 0]).constrained(".{3}", LABELS)


def test_bad_labels_and_limits():
    chain = Chain(np.zeros((10_000, 3)), np.zeros((3, 3)))
    for labels in (["O", "B-X"], ["O", "O", "B-X"]):
        with pytest.raises(InputError, match="a different name to each of the chain's 3 labels"):
            chain.constrained("O*", labels)
    with pytest.raises(InputError, match="past the limit of 16,777,216"):
        chain.constrained(".* O .{10}", LABELS)
