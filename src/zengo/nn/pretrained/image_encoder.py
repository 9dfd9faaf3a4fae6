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
from zengo.nn.pretrained.configuration import IMAGE_MODEL_TYPES, EncoderConfig
from zengo.nn.runtime.weights import arrays_of, tensors_in

#: The sides, in pixels, to which an image may be scaled.
_SMALLEST_SIDE = 16
_LARGEST_SIDE = 1024
_DEFAULT_SIDE = 224
#: The prefix of the encoder's arrays in a model file.
_PREFIX = "encoder"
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

    `facts` is what a model file's header holds of it. That is its "config"; the "side" of the
    images that it takes; the "mean" and the "spread" (the standard deviation) of each colour; and,
    except in files from before 0.4.0, its "probe".
    """

    def __init__(self, facts: dict[str, Any], arrays: Mapping[str, Array]) -> None:
        config = facts["config"]
        require(config["model_type"] in IMAGE_MODEL_TYPES, "encoder")
        require(_SMALLEST_SIDE <= facts["side"] <= _LARGEST_SIDE, "encoder")
        self.facts = facts
        self.side = int(facts["side"])
        model = _model_with_weights(config, tensors_in(arrays, _PREFIX))
        if "probe" in facts:
            probes.require_same_answers(model, config, torch.tensor(facts["probe"]))
        self.model = model.to(memory_format=torch.channels_last)
        self._mean = torch.tensor(facts["mean"]).view(3, 1, 1)
        self._spread = torch.tensor(facts["spread"]).view(3, 1, 1)

    @classmethod
    def download(cls, name: str) -> Self:
        """Read an image encoder from the hub, or from a folder."""
        with hub.loading_errors(name):
            if hub.model_type_of(name) not in IMAGE_MODEL_TYPES:
                supported = ", ".join(IMAGE_MODEL_TYPES)
                raise InputError(f"it is not an image encoder of these kinds: {supported}")
            config, model = hub.pretrained_model(name)
            facts = {"config": config, "probe": probes.probe(model, config).tolist()}
            encoder = cls(facts | _preprocessing(name), arrays_of(model.state_dict(), _PREFIX))
            # Its settings for images may not fit it, which should show before the long wait.
            encoder.grids(np.zeros((1, encoder.side, encoder.side, 3), np.uint8))
        return encoder

    def arrays(self) -> dict[str, Array]:
        """Return the weights, for a model file."""
        return arrays_of(_as_published(self.model.state_dict()), _PREFIX)

    @torch.no_grad()
    def grids(self, pixels: Array) -> Array:
        """Return each image's float16 grid, shaped (images, cells, channels) and row by row.

        The pixels are bytes, shaped (images, side, side, 3).
        """
        colours = torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255
        images = (colours - self._mean) / self._spread
        hidden: Tensor = self.model(images.to(self.model.device))[0]
        is_convolutional = hidden.dim() == 4  # It is then (images, channels, height, width).
        if is_convolutional:
            hidden = hidden.flatten(2).transpose(1, 2)
        # A transformer puts its class tokens before the square of cells.
        n_cells = math.isqrt(hidden.size(1)) ** 2
        return np.ascontiguousarray(hidden[:, -n_cells:].half().numpy(force=True))


def _preprocessing(name: str) -> dict[str, Any]:
    """Return the facts that say how a published encoder wants its images scaled."""
    settings = hub.image_settings(name)
    if not (settings.get("image_mean") and settings.get("image_std")):
        raise InputError("its preprocessor_config.json lacks image_mean or image_std")
    size = settings.get("crop_size") or settings.get("size") or _DEFAULT_SIDE
    # A size is a number, or has some of a height, a width and a shortest edge.
    side = max(filter(None, size.values())) if isinstance(size, dict) else size
    return {"side": side, "mean": settings["image_mean"], "spread": settings["image_std"]}


def _model_with_weights(config: EncoderConfig, weights: dict[str, Tensor]) -> Any:
    """Return the encoder with these weights, to which transformers gives its present names."""
    with torch.device("meta"):
        skeleton = configuration.untrained_model(config)
    with configuration.rebuilding_errors(config), hub.quietly():
        # Sizes are compared first, so a file cannot ask for more memory than it fills.
        require(_n_weights(skeleton.state_dict()) == _n_weights(weights), "number of weights")
        for name in weights:
            if name.endswith("num_batches_tracked"):  # A model file has no arrays without axes.
                weights[name] = weights[name].reshape(())
        model, report = type(skeleton).from_pretrained(
            None,
            config=skeleton.config,
            state_dict=_as_published(weights),
            dtype=torch.float32,
            output_loading_info=True,
        )
        require(not report["missing_keys"], "names of weights")
    return model.eval()


def _n_weights(weights: Mapping[str, Tensor]) -> int:
    return sum(weight.numel() for weight in weights.values())


def _as_published(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the weights under the names that they have in published checkpoints."""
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
