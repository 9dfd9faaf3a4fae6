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
    IMAGE_KINDS,
    Config,
    EncoderVersionError,
    is_from_another_version,
    position_limit,
    rebuilding,
)

PROBE_SIZE = 128  # Half of the numbers come from each of two inputs.
_SHORT, _PADDED = 5, 37  # Lengths in subwords. Odd ones suit no architecture's blocks.
_USUAL_SIDE = 64  # In pixels, for networks that take images of any size.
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


def probe(model: Any, config: Config) -> Tensor:
    """Return a sample of an encoder's outputs for two fixed inputs."""
    if model.device.type != "cpu":  # A GPU may multiply in less than float32.
        model = copy.deepcopy(model).cpu()
    with _measuring(model):
        is_for_images = config["model_type"] in IMAGE_KINDS
        outputs = _on_images(model, config) if is_for_images else _on_text(model, config)
    size = PROBE_SIZE // len(outputs)
    samples = [x.flatten()[torch.arange(size) * (x.numel() - 1) // (size - 1)] for x in outputs]
    return torch.cat(samples).nan_to_num()


def agree(found: Tensor, expected: Tensor) -> bool:
    """Return whether two outputs differ by no more than rounding."""
    return bool((found - expected).abs().max() <= _TOLERANCE * expected.abs().max())


def require_same_answers(model: Any, config: Config, expected: Tensor) -> None:
    """Refuse an encoder that another version of transformers saved, if its probe has changed."""
    if not is_from_another_version(config):
        return
    with rebuilding(config):
        if not agree(probe(model, config), expected):
            raise EncoderVersionError.of(config, "gives other answers with it")


def ignores_padding(model: Any, config: Config) -> bool:
    """Return whether a text encoder gives the same outputs when its input is padded and masked.

    Convolutions, Fourier transforms and approximate attention all read past the mask.
    """
    length = min(_PADDED, position_limit(config))
    ids = _subwords(length, config).to(model.device)
    mask = (torch.arange(length, device=model.device) < _SHORT)[None]
    with _measuring(model):
        alone = hidden_states(model, ids[:, :_SHORT], mask[:, :_SHORT])
        padded = hidden_states(model, ids * mask, mask)[:, :_SHORT]
        padded_otherwise = hidden_states(model, ids, mask)[:, :_SHORT]
    # The last two share their shapes and so their rounding, which shows even the faintest leak.
    return agree(padded, alone) and torch.equal(padded, padded_otherwise)


def shortest_input(model: Any, config: Config) -> int:
    """Return the fewest subwords that a text encoder can read; one that pools needs several."""
    with _measuring(model):
        return next((n for n in range(1, _SHORT) if _can_read(model, n, config)), _SHORT)


def allows_bfloat16(model: Any, config: Config) -> bool:
    """Return whether a text encoder runs in mixed precision, which some were not written for."""
    with _measuring(model), torch.autocast(model.device.type, torch.bfloat16, cache_enabled=False):
        return _can_read(model, _SHORT, config)


def _can_read(model: Any, length: int, config: Config) -> bool:
    ids = _subwords(length, config).to(model.device)
    try:
        hidden_states(model, ids, torch.ones_like(ids))
    except RuntimeError:
        return False
    return True


def _on_text(model: Any, config: Config) -> list[Tensor]:
    """Read a short input, and one long enough to show how distant positions are treated."""
    outputs = []
    for length in (_SHORT, position_limit(config)):
        ids = _subwords(length, config)
        hidden = hidden_states(model, ids, torch.ones_like(ids))
        if hidden.shape != (1, length, model.config.hidden_size):
            raise ValueError("it does not give a vector for each subword")
        outputs.append(hidden)
    return outputs


def _on_images(model: Any, config: Config) -> list[Tensor]:
    side = config.get("image_size", _USUAL_SIDE)
    height, width = (side, side) if isinstance(side, int) else side
    levels = torch.arange(2 * 3 * height * width) * _STRIDE % 256
    return list(model((levels / 128 - 1).view(2, 3, height, width))[0])


def _subwords(length: int, config: Config) -> Tensor:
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
