"""Recurrent cells, against their equations and against finite differences."""

import pytest
import torch

from zengo import nn
from zengo.nn.layers.cells import CELL_TYPES


def assert_near(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
@pytest.mark.parametrize("cell", CELL_TYPES)
def test_step_by_step_equals_all_at_once(cell, activation):
    """Single steps take the shared loop, so this also holds it to PyTorch's fused layers."""
    network = nn.Recurrent(3, 4, cell, layers=2, activation=activation)
    frames = torch.randn(2, 6, 3)
    whole, last = network(frames)
    state = None
    for t in range(6):
        output, state = network(frames[:, t : t + 1], state)
        assert_near(output[:, 0], whole[:, t])
    assert_near(state, last)


def test_jordan_feeds_back_the_networks_output_with_decay():
    network = nn.Forward(3, 4, "jordan", activation="sigmoid", decay=0.7, outputs=2)
    cell = network.recurrent.cells[0]
    frames = torch.randn(5, 3)
    context = torch.zeros(2)
    output = torch.zeros(2)
    for frame, features in zip(frames, network(frames[None])[0], strict=True):
        context = 0.7 * context + output
        hidden = torch.sigmoid(cell.from_below(frame) + cell.from_context.weight @ context)
        output = network.output(hidden).softmax(0)
        assert_near(features, hidden)


def test_every_peephole_gate_sees_below_above_and_its_own_cell():
    network = nn.Recurrent(3, 4, "peephole", layers=2)
    frames = torch.randn(1, 3, 3)
    _, (output, cell, above, *rest) = network(frames[:, :2])
    lower = network.cells[0]
    sums = lower.from_below(frames[:, 2]) + lower.from_before(torch.cat([output, above], 1))
    input_gate, forget_gate, candidate, output_gate = sums.view(4, 4) + lower.from_cell * cell
    expected = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
    _, state = network(frames[:, 2:], (output, cell, above, *rest))
    assert_near(state[:2], (output_gate.sigmoid() * expected.tanh(), expected))


def test_sigma_pi_units_sum_products_of_an_input_and_a_hidden_unit():
    network = nn.Recurrent(3, 4, "sigmapi").double()
    cell = network.cells[0]

    def before_squashing(frame, hidden):
        return network(frame[None, None], (hidden[None],))[0][0, 0, 0].atanh()

    point = torch.randn(3, dtype=float), torch.randn(4, dtype=float)
    (by_frames, mixed), (_, by_hidden) = torch.autograd.functional.hessian(before_squashing, point)
    weights = cell.from_products.weight[0], cell.from_below.weight, cell.from_before.weight
    assert_near(mixed, torch.einsum("k,ki,kj->ij", *weights))
    assert max(by_frames.abs().max(), by_hidden.abs().max()) < 1e-9


@pytest.mark.parametrize("cell", CELL_TYPES)
def test_gradients_match_finite_differences_and_stop_where_truncated(cell):
    frames = torch.randn(1, 6, 3, dtype=float, requires_grad=True)
    whole = nn.Forward(3, 2, cell, outputs=2).double()
    assert torch.autograd.gradcheck(whole, frames)
    for depth, reached in ((1, [5]), (4, [4, 5]), (3, [3, 4, 5]), (9, [0, 1, 2, 3, 4, 5])):
        network = nn.Forward(3, 2, cell, outputs=2, truncation=depth).double()
        network.load_state_dict(whole.state_dict())
        assert_near(network(frames), whole(frames))
        [gradient] = torch.autograd.grad(network(frames)[0, -1].sum(), frames)
        assert gradient[0].any(1).nonzero().ravel().tolist() == reached
