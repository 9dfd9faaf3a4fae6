"""Which pixels are horse? Four RNNs over the image, beside a CNN of equal size.

A CRF on the grid of pixels is then laid over the four RNNs.
"""

import io

import matplotlib.pyplot as plt
import numpy as np
import torch
from common import files_in, heading, hidden_for, row, save, weights_of
from PIL import Image
from scipy.optimize import minimize
from torch import nn

import zengo

SIZE = (40, 32)
TRAINING = 278
EPOCHS = 40
#: The CRF has four weights, so a few of the training images are enough to set them.
CRF_TRAINING = 60


def pictures():
    files = sorted(files_in("weizmann_horses/horses.tar.gz").items())

    def stacked(folder, mode):
        images = (Image.open(io.BytesIO(data)) for path, data in files if path.startswith(folder))
        return torch.tensor(np.array([x.convert(mode).resize(SIZE) for x in images])) / 255

    return 4 * stacked("images", "RGB").permute(0, 3, 1, 2) - 2, stacked("masks", "L").round()


def cnn(hidden):
    """Dilated, so that a pixel sees 33 by 33 others."""
    layers = []
    for inputs, dilation in zip((3, *[hidden] * 4), (1, 2, 4, 8, 1), strict=True):
        layers += nn.Conv2d(inputs, hidden, 3, padding=dilation, dilation=dilation), nn.ReLU()
    return nn.Sequential(*layers, nn.Conv2d(hidden, 1, 1))


def train(network, images, masks):
    optimiser = torch.optim.Adam(network.parameters())
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(images)).split(8)]
    rate = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, len(batches))
    for batch in batches:
        scores = network(images[batch])[:, 0]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores, masks[batch]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        rate.step()


class Grid:
    """One image as a CRF, with a factor on each pixel and on each pair of neighbours.

    A pixel's score for horse is weights[0] times the network's, plus weights[1]. Neighbours that
    agree gain weights[2], plus weights[3] times the likeness of their colours.
    """

    def __init__(self, image, logits):
        pixels = np.arange(logits.numel()).reshape(logits.shape)
        across = np.column_stack([pixels[:, :-1].ravel(), pixels[:, 1:].ravel()])
        down = np.column_stack([pixels[:-1].ravel(), pixels[1:].ravel()])
        self.pairs = np.concatenate([across, down])
        self.scopes = [(pixel,) for pixel in range(pixels.size)] + self.pairs.tolist()

        colours = image.flatten(1).T.numpy()
        distances = (np.diff(colours[self.pairs], axis=1) ** 2).sum(axis=(1, 2))
        likeness = np.exp(-distances / (2 * distances.mean()))
        self.of_pixels = np.column_stack([logits.ravel(), np.ones(pixels.size)])
        self.of_pairs = np.column_stack([np.ones(len(likeness)), likeness])

    def solve(self, weights):
        """The grid is too wide for exact inference, so this is belief propagation."""
        on_pixels = np.outer(self.of_pixels @ weights[:2], [0, 1])
        on_pairs = (self.of_pairs @ weights[2:])[:, None, None] * np.eye(2)
        factors = zip(self.scopes, [*on_pixels, *on_pairs], strict=True)
        return zengo.FactorGraph([2] * len(on_pixels), factors).approximate(tolerance=1e-4)

    def features(self, is_horse, agrees):
        return np.concatenate([is_horse @ self.of_pixels, agrees @ self.of_pairs])

    def loss(self, weights, mask):
        """The Bethe estimate of minus the mask's log probability, and its gradient."""
        estimate = self.solve(weights)
        pair_marginals = np.array(estimate.factor_marginals()[len(mask) :])
        is_horse = np.array(estimate.marginals())[:, 1]
        expected = self.features(is_horse, pair_marginals.trace(axis1=1, axis2=2))
        observed = self.features(mask, mask[self.pairs[:, 0]] == mask[self.pairs[:, 1]])
        return estimate.log_partition() - weights @ observed, expected - observed


def grid_crf(images, logits, masks):
    """Fit the CRF's weights, and return each test pixel's probability of being horse."""
    grids = list(map(Grid, images, logits))
    examples = list(zip(grids, masks.flatten(1).numpy(), strict=True))[:CRF_TRAINING]

    def loss(weights):
        losses, gradients = zip(*(grid.loss(weights, mask) for grid, mask in examples), strict=True)
        return np.mean(losses) / masks[0].numel(), np.mean(gradients, axis=0) / masks[0].numel()

    weights = minimize(loss, [1, 0, 0, 0], jac=True, method="L-BFGS-B", tol=1e-5).x
    estimates = [grid.solve(weights) for grid in grids[TRAINING:]]
    converged = sum(estimate.converged for estimate in estimates)
    print(f"The CRF's weights are {weights.round(2)}; {converged} of {len(estimates)} converged.")
    marginals = np.array([estimate.marginals() for estimate in estimates])
    return torch.tensor(marginals[..., 1]).reshape(masks[TRAINING:].shape)


def boundary_length(masks):
    return masks.diff(dim=1).sum() + masks.diff(dim=2).sum()


if __name__ == "__main__":
    torch.manual_seed(0)
    images, masks = pictures()
    four_way = zengo.nn.FourWay(3, 16, layers=2, outputs=1)
    hidden = hidden_for(weights_of(four_way), lambda hidden: weights_of(cnn(hidden)))
    truth = masks[TRAINING:].bool()
    shown = {"truth": truth}
    sizes = {}
    for name, network in {"four-way LSTM": four_way, "CNN": cnn(hidden)}.items():
        train(network, images[:TRAINING], masks[:TRAINING])
        with torch.no_grad():
            logits = network(images)[:, 0]
        shown[name] = logits[TRAINING:].sigmoid()
        sizes[name] = weights_of(network)
        if network is four_way:
            shown["with a CRF"] = grid_crf(images, logits, masks)
            sizes["with a CRF"] = sizes[name] + 4

    heading("network", "weights", "pixel accuracy", "intersection over union", "boundary length")
    for name, size in sizes.items():
        found = shown[name] > 0.5
        shares = (found == truth).float().mean(), (found & truth).sum() / (found | truth).sum()
        length = boundary_length(found) / boundary_length(truth)
        row(name, f"{size:,}", *(f"{100 * share:.1f}" for share in shares), f"{length:.2f}")
    figure, panels = plt.subplots(4, 8, figsize=(9, 3.9))
    for line, (name, maps) in zip(panels, shown.items(), strict=True):
        for axes, picture in zip(line, maps, strict=False):
            axes.imshow(picture, cmap="gray_r", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        line[0].set_ylabel(name, size="small")
    save(figure, "horses.png")
