"""Hugging Face models, kept whole in our model file so that it opens without the hub."""

import json
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from zengo.base.errors import InputError
from zengo.base.extras import require_extra
from zengo.base.modelfile import require

require_extra("transformers", "transformers", "a pretrained encoder")

import transformers  # noqa: E402

_MOST_LAYERS = 128


def download(name: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The configuration and the weights of a model on the hub, or in a folder."""
    model = fetch(
        transformers.AutoModel.from_pretrained, name, use_safetensors=True, dtype=torch.float32
    )
    config = json.loads(model.config.to_json_string(use_diff=False))
    return _facts(config) | {"model_type": config["model_type"]}, model.state_dict()


def image_settings(name: str) -> Any:
    return fetch(transformers.ImageProcessingMixin.get_image_processor_dict, name)[0]


def fetch(load: Callable[..., Any], name: str, **options: Any) -> Any:
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # Its notes on unused heads are no concern of our users'.
    logging.disable_progress_bar()
    try:
        return load(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the encoder {name!r}: {str(error).splitlines()[0]}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def bare_model(config: dict[str, Any]) -> Any:
    """With fresh weights."""
    made = transformers.AutoConfig.for_model(config["model_type"], **_facts(config))
    layers = getattr(made, "num_hidden_layers", 0) + sum(getattr(made, "depths", ()))
    require(layers <= _MOST_LAYERS, "encoder")
    return transformers.AutoModel.from_config(made, trust_remote_code=False)


def _facts(config: dict[str, Any]) -> dict[str, Any]:
    """Only plain facts of the architecture, as other entries can name code to fetch."""
    usual = transformers.AutoConfig.for_model(config["model_type"]).to_dict()
    unwanted = "model_type", "dtype", "auto_map", "id2label", "label2id"
    return {
        key: value
        for key, value in config.items()
        if key in usual and key not in unwanted and key[0] != "_" and "implementation" not in key
    }
