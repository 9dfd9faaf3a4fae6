"""Which pixels are horse? Four RNNs over the image, beside a CNN of equal size."""

import io

import matplotlib.pyplot as plt
import numpy as np
import torch
from common import files_in, heading, hidden_for, row, save, weights_of
from PIL import Image
from torch import nn

import zengo

SIZE = (40, 32)
TRAINING = 278
EPOCHS = 40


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


if __name__ == "__main__":
    torch.manual_seed(0)
    images, masks = pictures()
    four_way = zengo.nn.FourWay(3, 16, layers=2, outputs=1)
    hidden = hidden_for(weights_of(four_way), lambda hidden: weights_of(cnn(hidden)))
    truth = masks[TRAINING:].bool()
    shown = {"truth": truth}
    heading("network", "weights", "pixel accuracy", "intersection over union")
    for name, network in {"four-way LSTM": four_way, "CNN": cnn(hidden)}.items():
        train(network, images[:TRAINING], masks[:TRAINING])
        shown[name] = network(images[TRAINING:])[:, 0].sigmoid().detach()
        found = shown[name] > 0.5
        shares = (found == truth).float().mean(), (found & truth).sum() / (found | truth).sum()
        row(name, f"{weights_of(network):,}", *(f"{100 * share:.1f}" for share in shares))
    figure, panels = plt.subplots(3, 8, figsize=(9, 2.9))
    for line, (name, maps) in zip(panels, shown.items(), strict=True):
        for axes, picture in zip(line, maps, strict=False):
            axes.imshow(picture, cmap="gray_r", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        line[0].set_ylabel(name, size="small")
    save(figure, "horses.png")
