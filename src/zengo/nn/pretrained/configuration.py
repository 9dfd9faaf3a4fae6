"""Building an encoder from its saved configuration, under any supported version of transformers.

A configuration is kept whole, since another version may read a setting that this one does not.
Only what could name code is left out, both when it is saved and when it is read from a file.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import torch

from zengo.base.errors import InputError, MissingExtraError
from zengo.base.imports import require_extra
from zengo.base.modelfile import require

require_extra("transformers", "transformers", "a pretrained encoder")

import transformers  # noqa: E402

# Left to load on demand, this would be imported on the meta device, and make its tensors there.
import transformers.modeling_utils  # noqa: E402
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES  # noqa: E402

#: An encoder's configuration as a model file keeps it: transformers' own settings, as JSON.
EncoderConfig = dict[str, Any]

IMAGE_MODEL_TYPES = "resnet", "convnext", "convnextv2", "regnet", "vit", "deit", "dinov2"
_MOST_LAYERS = 128  # A file must not keep us building layers for ever.
_LONGEST_WINDOW = 512  # In subwords. The cost of attention grows with its square.
#: The range of the number of positions that a model may keep for its own use.
_FEWEST_RESERVED = 2
_MOST_RESERVED = 8
#: Settings whose names hold one of these say how to run a model, and may name code to fetch.
_CODE_WORDS = "auto_map", "implementation", "kernels", "quantization", "compile", "custom_"
#: These say how a model was used, and would only cost memory or change the type of its weights.
_USAGE_SETTINGS = {
    "dtype",
    "gradient_checkpointing",
    "id2label",
    "label2id",
    "output_attentions",
    "output_hidden_states",
    "torch_dtype",
}
#: On a machine with CUDA, merely building one of these fetches or compiles a kernel.
_MODEL_TYPES_WITH_KERNELS = "mra", "yoso"


class EncoderVersionError(MissingExtraError):
    """The installed transformers cannot give the answers that a saved encoder gave."""

    @classmethod
    def of(cls, config: EncoderConfig, cause: str) -> Self:
        """Make the error, from a `cause` whose subject is the installed version."""
        saved_version = config["transformers_version"]
        return cls(
            f"this model's {config['model_type']} encoder was saved under transformers "
            f"{saved_version}, and {transformers.__version__} {cause}; "
            f"install transformers {saved_version} to use it"
        )


def is_from_another_version(config: EncoderConfig) -> bool:
    """Return whether the encoder was saved under a transformers other than the installed one."""
    return bool(config["transformers_version"] != transformers.__version__)


def is_text_encoder(model_type: str) -> bool:
    """Return whether models of this type read subwords alone, in both directions."""
    if model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return False
    defaults = transformers.AutoConfig.for_model(model_type).to_dict()
    return "vocab_size" in defaults and not defaults.get("is_encoder_decoder")


def position_limit(config: EncoderConfig) -> int:
    """Return the most subwords that a text encoder is given at once.

    Saved probes were made at this length, so it must not change.
    """
    # Models of RoBERTa's kind count positions from just after the number of their padding token,
    # which is among their first few tokens.
    reserved = (config.get("pad_token_id") or 0) + 1
    if not _FEWEST_RESERVED <= reserved <= _MOST_RESERVED:
        reserved = _FEWEST_RESERVED
    positions: int = config.get("max_position_embeddings") or _LONGEST_WINDOW
    return min(positions - reserved, _LONGEST_WINDOW)


def config_to_save(settings: Any) -> EncoderConfig:
    """Return what a model file keeps of a configuration object of transformers."""
    config = json.loads(settings.to_json_string(use_diff=False))
    return _architecture(config) | {"model_type": config["model_type"]}


def untrained_model(config: EncoderConfig) -> Any:
    """Build the encoder with fresh weights. Nothing is fetched, and no code is run from it."""
    require_supported(config)
    _require_no_kernels(config["model_type"])
    with rebuilding_errors(config):
        settings = transformers.AutoConfig.for_model(
            config["model_type"], **_portable_settings(config)
        )
        require(_count_layers(settings) <= _MOST_LAYERS, "encoder")
        return transformers.AutoModel.from_config(settings, trust_remote_code=False)


def weights_digest(model: Any) -> int:
    """Return a checksum of the names and shapes of a model's weights."""
    shapes = sorted((name, list(weight.shape)) for name, weight in model.state_dict().items())
    return zlib.crc32(json.dumps(shapes).encode())


def _count_layers(settings: Any) -> int:
    """Return the layers of a transformer, or those in all the stages of a convolutional network."""
    n_layers: int = getattr(settings, "num_hidden_layers", 0)
    stage_depths: list[int] = getattr(settings, "depths", [])
    return n_layers + sum(stage_depths)


def _require_no_kernels(model_type: str) -> None:
    """Refuse a type of model that transformers cannot build here without fetching code."""
    if model_type in _MODEL_TYPES_WITH_KERNELS and torch.cuda.is_available():
        raise MissingExtraError(
            f"{model_type} encoders fetch code where there is a GPU; "
            "set CUDA_VISIBLE_DEVICES to nothing"
        )


def require_supported(config: EncoderConfig) -> None:
    """Refuse an encoder that needs something which the installed transformers has not got."""
    if not is_from_another_version(config):
        return
    if config["model_type"] not in transformers.CONFIG_MAPPING:
        raise EncoderVersionError.of(config, "has no such model")
    known_settings = transformers.AutoConfig.for_model(config["model_type"]).to_dict()
    # These are the settings that 4 and 5 do not share. Each is ignored by the version without it.
    in_use = {
        "position_embedding_type": "relative" in str(config.get("position_embedding_type")),
        "pruned_heads": bool(config.get("pruned_heads")),
        "rope_parameters": not _has_plain_rotations(config),
        "layer_types": "layer_types" in config and _global_period(config) is None,
    }
    for name, is_used in in_use.items():
        if is_used and name not in known_settings:
            raise EncoderVersionError.of(config, f"does not support its {name}")


@contextmanager
def rebuilding_errors(config: EncoderConfig) -> Iterator[None]:
    """Blame a failure on the change of version if there was one, and otherwise on the file."""
    try:
        yield
    except (MissingExtraError, MemoryError):
        raise
    except Exception as error:  # transformers and tokenizers raise every kind, even the plainest.
        if is_from_another_version(config):
            raise EncoderVersionError.of(config, f"fails on it ({error_summary(error)})") from error
        raise InputError(f"invalid encoder: {error_summary(error)}") from error


def error_summary(error: Exception) -> str:
    """Return the first line of an error's message, with the next if it only introduces that."""
    lines = [line.strip() for line in str(error).strip().splitlines()]
    if not lines:
        return type(error).__name__
    return " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]


def _portable_settings(config: EncoderConfig) -> EncoderConfig:
    """Return the keywords from which any supported version builds the same encoder."""
    settings = _architecture(config)
    if config["model_type"] == "modernbert":
        settings |= _modernbert_before_5(settings)
    if config["model_type"] == "big_bird":
        # It would otherwise switch to this for good, on first meeting a short sequence.
        settings["attention_type"] = "original_full"
    return settings


def _architecture(config: EncoderConfig) -> EncoderConfig:
    """Return a copy of the settings that say what an encoder computes."""
    defaults = transformers.AutoConfig.for_model(config["model_type"])
    # transformers sets any keyword as an attribute, even over a method or a table of aliases.
    reserved = set(dir(type(defaults))) - set(defaults.to_dict()) - {"rope_scaling"}
    unwanted = reserved | _USAGE_SETTINGS | {"model_type", "weights_digest"}
    return {name: value for name, value in _without_code(config).items() if name not in unwanted}


def _without_code(value: Any) -> Any:
    """Return a copy of a JSON value, less the entries at any depth that could name code."""
    if isinstance(value, list):
        return [_without_code(item) for item in value]
    if isinstance(value, dict):
        return {
            name: _without_code(entry)
            for name, entry in value.items()
            if not _may_name_code(name, entry)
        }
    return value


def _may_name_code(name: str, value: Any) -> bool:
    is_private = name.startswith("_")
    is_repository = isinstance(value, str) and "/" in value
    is_another_model = isinstance(value, dict) and "model_type" in value
    is_about_code = any(word in name for word in _CODE_WORDS)
    return is_private or is_repository or is_another_model or is_about_code


def _modernbert_before_5(config: EncoderConfig) -> EncoderConfig:
    """Return ModernBERT's settings as transformers 4 names them. 5 reads either set of names."""
    old_names = {}
    if "rope_parameters" in config:
        old_names["global_rope_theta"] = config["rope_parameters"]["full_attention"]["rope_theta"]
        old_names["local_rope_theta"] = config["rope_parameters"]["sliding_attention"]["rope_theta"]
    elif "global_rope_theta" in config and config.get("local_rope_theta") is None:
        old_names["local_rope_theta"] = config["global_rope_theta"]
    if "layer_types" in config and "global_attn_every_n_layers" not in config:
        old_names["global_attn_every_n_layers"] = _global_period(config) or 1
    return old_names


def _global_period(config: EncoderConfig) -> int | None:
    """Return n if it is every nth layer whose attention is global, and otherwise None."""
    is_global = [layer_type == "full_attention" for layer_type in config["layer_types"]]
    # The period is the place of the second global layer, or the depth if there is only one.
    period = [*is_global, True].index(True, 1)
    is_periodic = is_global == [layer % period == 0 for layer in range(len(is_global))]
    return period if is_periodic else None


def _has_plain_rotations(config: EncoderConfig) -> bool:
    """Return whether every kind of layer has rotary embeddings of the default type, or none."""
    entries = (config.get("rope_parameters") or {}).values()
    by_layer_type = [entry for entry in entries if isinstance(entry, dict)]
    return all(entry.get("rope_type") == "default" for entry in by_layer_type)
