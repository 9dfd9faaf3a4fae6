"""Measuring an encoder on fixed inputs: whether its answers have changed, and what it can read.

Model files hold the results of `probe`, so its inputs and its sampling must never change.
"""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from zengo.nn.pretrained.configuration import (
    IMAGE_MODEL_TYPES,
    EncoderConfig,
    EncoderVersionError,
    is_from_another_version,
    position_limit,
    rebuilding_errors,
)

PROBE_SIZE = 128  # Half of the numbers come from each of two inputs.
_N_IMAGES = 2
#: Lengths in subwords. They are odd, so that they fit no architecture's blocks by chance.
_SHORT_LENGTH = 5
_PADDED_LENGTH = 37
_DEFAULT_SIDE = 64  # In pixels, for networks that take images of any size.
_STRIDE = 7919  # A prime, whose multiples are scattered over any vocabulary.
#: As a share of the largest output. Rounding reaches about 1e-5 of it in ModernBERT's 22 layers.
_TOLERANCE = 3e-4


def hidden_states(model: Any, ids: Tensor, mask: Tensor) -> Tensor:
    """Return a text encoder's last layer, shaped (batch, length, width)."""
    # Under transformers 4, a model without attention takes no mask.
    takes_mask = "attention_mask" in inspect.signature(model.forward).parameters
    masking = {"attention_mask": mask.long()} if takes_mask else {}
    hidden: Tensor = model(input_ids=ids, **masking)[0]
    return hidden


def probe(model: Any, config: EncoderConfig) -> Tensor:
    """Return a sample of an encoder's outputs for two fixed inputs."""
    if model.device.type != "cpu":  # A GPU may multiply in less than float32.
        model = copy.deepcopy(model).cpu()
    with _measuring(model):
        is_for_images = config["model_type"] in IMAGE_MODEL_TYPES
        outputs = _image_outputs(model, config) if is_for_images else _text_outputs(model, config)
    samples = [_evenly_spaced(output, PROBE_SIZE // len(outputs)) for output in outputs]
    return torch.cat(samples).nan_to_num()


def agree(actual: Tensor, expected: Tensor) -> bool:
    """Return whether two outputs differ by no more than rounding."""
    return bool((actual - expected).abs().max() <= _TOLERANCE * expected.abs().max())


def require_same_answers(model: Any, config: EncoderConfig, expected: Tensor) -> None:
    """Refuse an encoder that another version of transformers saved, if its probe has changed."""
    if not is_from_another_version(config):
        return
    with rebuilding_errors(config):
        if not agree(probe(model, config), expected):
            raise EncoderVersionError.of(config, "gives other answers with it")


def ignores_padding(model: Any, config: EncoderConfig) -> bool:
    """Return whether a text encoder gives the same outputs when its input is padded and masked.

    Convolutions, Fourier transforms and approximate attention all read past the mask.
    """
    length = min(_PADDED_LENGTH, position_limit(config))
    ids = _probe_ids(length, config).to(model.device)
    mask = (torch.arange(length, device=model.device) < _SHORT_LENGTH)[None]
    with _measuring(model):
        alone = hidden_states(model, ids[:, :_SHORT_LENGTH], mask[:, :_SHORT_LENGTH])
        padded = hidden_states(model, ids * mask, mask)[:, :_SHORT_LENGTH]
        padded_otherwise = hidden_states(model, ids, mask)[:, :_SHORT_LENGTH]
    # The last two share their shapes and so their rounding, which shows even the faintest leak.
    return agree(padded, alone) and torch.equal(padded, padded_otherwise)


def shortest_input(model: Any, config: EncoderConfig) -> int:
    """Return the fewest subwords that a text encoder can read; one that pools needs several."""
    with _measuring(model):
        for length in range(1, _SHORT_LENGTH):
            if _can_read(model, length, config):
                return length
    return _SHORT_LENGTH


def allows_bfloat16(model: Any, config: EncoderConfig) -> bool:
    """Return whether a text encoder runs in mixed precision, which some were not written for."""
    with _measuring(model), torch.autocast(model.device.type, torch.bfloat16, cache_enabled=False):
        return _can_read(model, _SHORT_LENGTH, config)


def _evenly_spaced(output: Tensor, count: int) -> Tensor:
    """Return this many of an output's numbers, from its first to its last."""
    places = torch.arange(count) * (output.numel() - 1) // (count - 1)
    return output.flatten()[places]


def _can_read(model: Any, length: int, config: EncoderConfig) -> bool:
    ids = _probe_ids(length, config).to(model.device)
    try:
        hidden_states(model, ids, torch.ones_like(ids))
    except RuntimeError:
        return False
    return True


def _text_outputs(model: Any, config: EncoderConfig) -> list[Tensor]:
    """Return the outputs for a short input, and for one long enough to show distant positions."""
    outputs = []
    for length in (_SHORT_LENGTH, position_limit(config)):
        ids = _probe_ids(length, config)
        hidden = hidden_states(model, ids, torch.ones_like(ids))
        if hidden.shape != (1, length, model.config.hidden_size):
            raise ValueError("it does not give a vector for each subword")
        outputs.append(hidden)
    return outputs


def _image_outputs(model: Any, config: EncoderConfig) -> list[Tensor]:
    """Return the outputs for two images of fixed noise."""
    side = config.get("image_size", _DEFAULT_SIDE)
    height, width = (side, side) if isinstance(side, int) else side
    shape = torch.Size([_N_IMAGES, 3, height, width])
    pixels = torch.arange(shape.numel()) * _STRIDE % 256
    images = (pixels / 128 - 1).view(shape)
    last_layer = model(images)[0]
    return list(last_layer)


def _probe_ids(length: int, config: EncoderConfig) -> Tensor:
    """Return a fixed input that is shaped (1, length)."""
    ids: Tensor = torch.arange(1, length + 1)[None] * _STRIDE % config["vocab_size"]
    return ids


@contextmanager
def _measuring(model: Any) -> Iterator[None]:
    """Run a model in float32, with no dropout and no gradients."""
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad(), torch.autocast(model.device.type, enabled=False):
            yield
    finally:
        model.train(was_training)
