"""`FourWay`: what each pixel sees."""

import torch

from zengo import nn


def test_four_rnns_show_a_pixel_its_cross_and_then_the_whole_image():
    images = torch.randn(1, 2, 4, 5, requires_grad=True)
    cross = torch.zeros(4, 5, dtype=bool)
    cross[1] = True
    cross[:, 3] = True
    for layers, expected in ((1, cross), (2, cross | True)):
        scores = nn.FourWay(2, 3, layers=layers, outputs=1)(images)
        assert torch.equal(torch.autograd.grad(scores[0, 0, 1, 3], images)[0][0].any(0), expected)


def test_a_padded_image_gives_its_own_result():
    network = nn.FourWay(2, 3, "gru", outputs=2)
    images = torch.randn(2, 2, 4, 5)
    images[0, :, 3:] = torch.nan
    images[0, :, :, 2:] = torch.nan
    torch.testing.assert_close(
        network(images, [(3, 2), (4, 5)])[:1, :, :3, :2],
        network(images[:1, :, :3, :2]),
        rtol=1e-5,
        atol=1e-6,
    )
