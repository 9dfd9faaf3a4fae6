"""The decoder's loss, against PyTorch's own cross entropy."""

import pytest
import torch

from zengo.nn.decoding import decoder as decoder_module
from zengo.nn.decoding.decoder import NO_TARGET, Decoder

TARGETS = torch.tensor([[2, 3, NO_TARGET], [6, 0, 1]])


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_loss_has_pytorchs_gradient_and_its_unsmoothed_value(smoothing, in_parts, monkeypatch):
    if in_parts:
        monkeypatch.setattr(decoder_module, "_MOST_SCORES", 20)
        monkeypatch.setattr(decoder_module, "_SCORES_IN_A_PART", 15)
    decoder = Decoder(7, 4, 5, "gru").double()
    features = torch.randn(2, 3, 4, dtype=float, requires_grad=True)

    def reference(smoothing):
        return torch.nn.functional.cross_entropy(
            decoder.scores(features).flatten(0, 1),
            TARGETS.ravel(),
            ignore_index=NO_TARGET,
            reduction="sum",
            label_smoothing=smoothing,
        )

    def gradients(loss):
        return torch.autograd.grad(3 * loss, [features, decoder.embedding.weight, decoder.bias])

    loss = decoder.loss(features, TARGETS, smoothing)
    torch.testing.assert_close(loss, reference(0).float())
    torch.testing.assert_close(gradients(loss), gradients(reference(smoothing)))
