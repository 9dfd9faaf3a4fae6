"""A frozen, pretrained image encoder."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import require
from zengo.nn import hub
from zengo.nn.weights import arrays_of, restored

_KINDS = "resnet", "convnext", "convnextv2", "regnet", "vit", "deit", "dinov2"
_LARGEST_SIDE = 1024


class ImageEncoder:
    """`facts` are its configuration, and the side, mean and spread of the pixels that it takes."""

    def __init__(self, facts: dict[str, Any], arrays: Mapping[str, Array]) -> None:
        require(
            facts["config"]["model_type"] in _KINDS and 16 <= facts["side"] <= _LARGEST_SIDE,
            "encoder",
        )
        self.facts, self.side = facts, int(facts["side"])
        model = restored(lambda: hub.bare_model(facts["config"]), arrays, "encoder")
        self.model = model.to(memory_format=torch.channels_last)
        self._mean, self._spread = (
            torch.tensor(facts[x]).view(3, 1, 1) for x in ("mean", "spread")
        )

    @classmethod
    def download(cls, name: str) -> Self:
        config, weights = hub.download(name)
        if config["model_type"] not in _KINDS:
            raise InputError(
                f"{name!r} is not an image encoder of these kinds: {', '.join(_KINDS)}"
            )
        given = hub.image_settings(name)
        size = given.get("crop_size") or given.get("size") or 224
        side = max(size.values()) if isinstance(size, dict) else size
        pixels = {"side": side, "mean": given["image_mean"], "spread": given["image_std"]}
        return cls({"config": config} | pixels, arrays_of(weights, "encoder"))

    def arrays(self) -> dict[str, Array]:
        return arrays_of(self.model.state_dict(), "encoder")

    @torch.no_grad()
    def grids(self, pixels: Array) -> Array:
        """From (images, side, side, 3) bytes to (images, places, channels), row by row."""
        images = (torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255 - self._mean) / self._spread
        hidden: Tensor = self.model(images.to(self.model.device))[0]
        if hidden.dim() == 4:
            hidden = hidden.flatten(2).transpose(1, 2)
        square = math.isqrt(hidden.size(1)) ** 2  # A transformer's class tokens come first.
        return np.ascontiguousarray(hidden[:, -square:].half().numpy(force=True))
