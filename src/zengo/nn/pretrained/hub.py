"""Reading encoders from the Hugging Face hub or from a folder.

Only training does so, since a model file holds its encoder whole.
"""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from zengo.base.errors import InputError
from zengo.base.imports import require_extra
from zengo.nn.runtime.devices import memory_errors

require_extra("transformers", "transformers", "a pretrained encoder")

import transformers  # noqa: E402

from zengo.nn.pretrained import configuration, probes  # noqa: E402
from zengo.nn.pretrained.configuration import EncoderConfig  # noqa: E402

_LAYER_NUMBER = re.compile(r"\.\d+\.")


def download(name: str) -> tuple[EncoderConfig, dict[str, Tensor]]:
    """Return the configuration and the weights of a text encoder."""
    with loading_errors(name):
        model_type = model_type_of(name)
        if not configuration.is_text_encoder(model_type):
            raise InputError(f"it is a {model_type} model, not a text encoder such as BERT")
        config, model = pretrained_model(name)
    config = config | {"weights_digest": configuration.weights_digest(model)}
    return config, model.state_dict()


def image_settings(name: str) -> Any:
    """Return the contents of a model's preprocessor_config.json."""
    return transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]


def model_type_of(name: str) -> str:
    """Return a model's type, without downloading its weights."""
    is_a_path = os.path.isabs(name) or name.startswith(".")
    if is_a_path and not os.path.isdir(name):
        raise InputError("there is no such folder")
    return str(transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).model_type)


def pretrained_model(name: str) -> tuple[EncoderConfig, Any]:
    """Return an encoder's configuration as a model file keeps it, and the encoder built from that.

    It is tried at once, so that one which cannot be used is refused before any training.
    """
    settings = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if getattr(settings, "quantization_config", None):
        raise InputError("its weights are quantised")
    config = configuration.config_to_save(settings)
    rebuilt = configuration.untrained_model(config)
    published = _with_trained_weights(rebuilt, name)
    rebuilt.load_state_dict(published.state_dict())
    if not probes.agree(probes.probe(rebuilt, config), probes.probe(published, config)):
        raise InputError("its answers change from one run to the next, or once it is saved")
    return config, rebuilt


def _with_trained_weights(template: Any, name: str) -> Any:
    """Return a model like the template, with the weights that were published under this name."""
    try:
        # Many encoders come only as PyTorch's pickles, of which `weights_only` reads just tensors.
        model, report = type(template).from_pretrained(
            name,
            config=template.config,
            dtype=torch.float32,
            weights_only=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except pickle.UnpicklingError:
        raise InputError("its weights are damaged, or in a pickle that would run code") from None
    if report["mismatched_keys"]:
        raise InputError("its weights are not of the sizes that its config.json gives")
    # Weights outside the numbered layers, such as a pooler's, are often left out and never used.
    missing = set(report["missing_keys"]) & dict(model.named_parameters()).keys()
    untrained = sorted(weight for weight in missing if _LAYER_NUMBER.search(weight))
    if untrained:
        raise InputError(f"its files lack weights of its layers, such as {untrained[0]}")
    return model


@contextmanager
def loading_errors(name: str) -> Iterator[None]:
    """Load quietly, and report whatever goes wrong with the encoder of this name in one line."""
    try:
        with quietly(), memory_errors():
            yield
    except MemoryError:
        raise
    except Exception as error:  # transformers and tokenizers raise every kind, even the plainest.
        cause = configuration.error_summary(error)
        raise InputError(f"cannot load the encoder {name!r}: {cause}") from error


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' progress bars, and its notes on heads that we have no use for."""
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
