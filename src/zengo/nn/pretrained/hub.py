"""Reading encoders from the Hugging Face hub or a folder. Only training does so: a model file holds
its encoder whole."""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from zengo.base.errors import InputError
from zengo.base.extras import require_extra
from zengo.nn.runtime.devices import memory_errors

require_extra("transformers", "transformers", "a pretrained encoder")

import transformers  # noqa: E402

from zengo.nn.pretrained import configuration, probes  # noqa: E402
from zengo.nn.pretrained.configuration import Config  # noqa: E402


def download(name: str) -> tuple[Config, dict[str, Tensor]]:
    """Return the configuration and the weights of a text encoder."""
    with fetching(name):
        kind = kind_of(name)
        if not configuration.is_text_encoder(kind):
            raise InputError(f"it is a {kind} model, not a text encoder such as BERT")
        config, model = pretrained_model(name)
    return config | {"weights_digest": configuration.weights_digest(model)}, model.state_dict()


def image_settings(name: str) -> Any:
    """Return the contents of a model's preprocessor_config.json."""
    return transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]


def kind_of(name: str) -> str:
    """Return a model's type, without downloading its weights."""
    is_a_path = os.path.isabs(name) or name.startswith(".")
    if is_a_path and not os.path.isdir(name):
        raise InputError("there is no such folder")
    return str(transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).model_type)


def pretrained_model(name: str) -> tuple[Config, Any]:
    """Return an encoder's configuration as a model file keeps it, and the encoder built from that.

    It is tried at once, so that one which cannot be used is refused before any training.
    """
    settings = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if getattr(settings, "quantization_config", None):
        raise InputError("its weights are quantised")
    config = configuration.saved_form(settings)
    rebuilt = configuration.bare_model(config)
    model = _with_trained_weights(rebuilt, name)
    rebuilt.load_state_dict(model.state_dict())
    if not probes.agree(probes.probe(rebuilt, config), probes.probe(model, config)):
        raise InputError("its answers change from one run to the next, or once it is saved")
    return config, rebuilt


def _with_trained_weights(bare: Any, name: str) -> Any:
    """Return a model like `bare`, with the weights that were published under this name."""
    try:
        # Many encoders come only as PyTorch's pickles, of which `weights_only` reads just tensors.
        model, report = type(bare).from_pretrained(
            name,
            config=bare.config,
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
    untrained = sorted(weight for weight in missing if re.search(r"\.\d+\.", weight))
    if untrained:
        raise InputError(f"its files lack weights of its layers, such as {untrained[0]}")
    return model


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with the encoder of this name into one line."""
    try:
        with quietly(), memory_errors():
            yield
    except MemoryError:
        raise
    except Exception as error:  # transformers and tokenizers raise every kind, even the plainest.
        cause = configuration.summary_of(error)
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
