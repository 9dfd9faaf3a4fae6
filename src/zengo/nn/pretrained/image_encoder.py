"""A frozen, pretrained image encoder."""

import math
import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import require
from zengo.nn.pretrained import configuration, hub, probes
from zengo.nn.pretrained.configuration import IMAGE_KINDS, Config
from zengo.nn.runtime.weights import arrays_of, tensors_in

_SMALLEST_SIDE, _LARGEST_SIDE, _USUAL_SIDE = 16, 1024, 224
#: From the names that transformers 5 has given some weights, to their names in published
#: checkpoints. Every version reads those, so a model file uses them.
_PUBLISHED_NAMES = {
    r"^layers\.(\d+)\.mlp\.fc1\.": r"layers.\1.intermediate.dense.",
    r"^layers\.(\d+)\.mlp\.fc2\.": r"layers.\1.output.dense.",
    r"^layers\.": "encoder.layer.",
    r"\.attention\.q_proj\.": ".attention.attention.query.",
    r"\.attention\.k_proj\.": ".attention.attention.key.",
    r"\.attention\.v_proj\.": ".attention.attention.value.",
    r"\.attention\.o_proj\.": ".attention.output.dense.",
    r"\.mlp\.down_proj\.": ".mlp.weights_out.",
}


class ImageEncoder:
    """Turns images into grids of vectors.

    `facts` are its configuration; the side, mean and spread of the pixels that it takes; and,
    except in files from before 0.4.0, its `probe`.
    """

    def __init__(self, facts: dict[str, Any], arrays: Mapping[str, Array]) -> None:
        config = facts["config"]
        require(config["model_type"] in IMAGE_KINDS, "encoder")
        require(_SMALLEST_SIDE <= facts["side"] <= _LARGEST_SIDE, "encoder")
        self.facts = facts
        self.side = int(facts["side"])
        model = _restored(config, tensors_in(arrays, "encoder"))
        if "probe" in facts:
            probes.require_same_answers(model, config, torch.tensor(facts["probe"]))
        self.model = model.to(memory_format=torch.channels_last)
        self._mean = torch.tensor(facts["mean"]).view(3, 1, 1)
        self._spread = torch.tensor(facts["spread"]).view(3, 1, 1)

    @classmethod
    def download(cls, name: str) -> Self:
        """Read an image encoder from the hub, or from a folder."""
        with hub.fetching(name):
            if hub.kind_of(name) not in IMAGE_KINDS:
                kinds = ", ".join(IMAGE_KINDS)
                raise InputError(f"it is not an image encoder of these kinds: {kinds}")
            config, model = hub.pretrained_model(name)
            facts = {"config": config, "probe": probes.probe(model, config).tolist()}
            encoder = cls(facts | _pixel_facts(name), arrays_of(model.state_dict(), "encoder"))
            # Its settings for images may not fit it, which should show before the long wait.
            encoder.grids(np.zeros((1, encoder.side, encoder.side, 3), np.uint8))
        return encoder

    def arrays(self) -> dict[str, Array]:
        """Return the weights, for a model file."""
        return arrays_of(_as_published(self.model.state_dict()), "encoder")

    @torch.no_grad()
    def grids(self, pixels: Array) -> Array:
        """From (images, side, side, 3) bytes to (images, places, channels), row by row."""
        images = (torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255 - self._mean) / self._spread
        hidden: Tensor = self.model(images.to(self.model.device))[0]
        if hidden.dim() == 4:
            hidden = hidden.flatten(2).transpose(1, 2)
        square = math.isqrt(hidden.size(1)) ** 2  # A transformer's class tokens come first.
        return np.ascontiguousarray(hidden[:, -square:].half().numpy(force=True))


def _pixel_facts(name: str) -> dict[str, Any]:
    given = hub.image_settings(name)
    if not (given.get("image_mean") and given.get("image_std")):
        raise InputError("its preprocessor_config.json lacks image_mean or image_std")
    size = given.get("crop_size") or given.get("size") or _USUAL_SIDE
    side = max(filter(None, size.values())) if isinstance(size, dict) else size
    return {"side": side, "mean": given["image_mean"], "spread": given["image_std"]}


def _restored(config: Config, weights: dict[str, Tensor]) -> Any:
    """Return the encoder with these weights, to which transformers gives its present names."""
    with torch.device("meta"):
        outline = configuration.bare_model(config)
    with configuration.rebuilding(config), hub.quietly():
        # Sizes are compared first, so a file cannot ask for more memory than it fills.
        wanted = sum(x.numel() for x in outline.state_dict().values())
        require(wanted == sum(x.numel() for x in weights.values()), "number of weights")
        for name in weights:
            if name.endswith("num_batches_tracked"):  # A model file has no arrays without axes.
                weights[name] = weights[name].reshape(())
        model, report = type(outline).from_pretrained(
            None,
            config=outline.config,
            state_dict=_as_published(weights),
            dtype=torch.float32,
            output_loading_info=True,
        )
        require(not report["missing_keys"], "names of weights")
    return model.eval()


def _as_published(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    published = {}
    for name, weight in weights.items():
        for pattern, replacement in _PUBLISHED_NAMES.items():
            name = re.sub(pattern, replacement, name)
        published[name] = weight
    # The largest DINOv2 is published with the two halves of its gated layers in one.
    for gate in [name for name in published if ".mlp.gate_proj." in name]:
        halves = published.pop(gate), published.pop(gate.replace("gate_proj", "up_proj"))
        published[gate.replace("gate_proj", "weights_in")] = torch.cat(halves)
    return published
