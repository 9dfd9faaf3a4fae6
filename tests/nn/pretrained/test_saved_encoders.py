"""Encoders in model files, across versions of transformers."""

import json
import pickle

import pytest
import torch
from numpy.testing import assert_allclose

import zengo
from tests.support.encoders import (
    ANOTHER_VERSION,
    SAVED,
    edited_model_file,
    outputs,
    tagger,
    text_encoder,
)
from zengo.nn.pretrained.configuration import EncoderVersionError

OLD_MODERNBERT = SAVED / "modernbert-zengo-0.2.0-transformers-5.27.1.zengo"
NEW_MODERNBERT = SAVED / "modernbert-zengo-0.3.0-transformers-4.56.0.zengo"
NEW_VIT = SAVED / "vit-zengo-0.3.0-transformers-4.56.0.zengo"


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.zengo")), ids=lambda path: path.stem)
def test_a_model_saved_under_any_transformers_gives_its_answers(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model = zengo.load(path)
    tolerance = 4e-3 if isinstance(model, zengo.Captioner) else 1e-4  # Grids are float16.
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(outputs(each), expected, atol=tolerance)


@pytest.mark.parametrize(
    ("path", "settings", "cause"),
    [
        (NEW_MODERNBERT, {"local_rope_theta": 4.0}, "gives other answers"),
        (NEW_MODERNBERT, {"norm_bias": True}, "lays its weights out otherwise"),
        (NEW_MODERNBERT, {"model_type": "postmodernbert"}, "has no such model"),
        (NEW_MODERNBERT, {"hidden_activation": "novel"}, "fails on it .*novel"),
        (NEW_VIT, {"hidden_act": "relu"}, "gives other answers"),
        (NEW_VIT, {"qkv_bias": False}, "fails on it .*number of weights"),
        (OLD_MODERNBERT, {"position_embedding_type": "relative_key"}, "position_embedding_type"),
    ],
)
def test_a_version_that_computes_otherwise_is_named_in_a_refusal(path, settings, cause, tmp_path):
    # A setting that was changed in the file stands for one that a version reads differently.
    with pytest.raises(EncoderVersionError, match=f"under transformers 4.99.0, and .*{cause}"):
        zengo.load(edited_model_file(path, tmp_path, settings | ANOTHER_VERSION))


def test_the_probe_in_a_file_is_that_of_the_trained_weights(tmp_path):
    text_encoder(tmp_path, "bert")
    model = tagger(tmp_path, epochs=3, learning_rate=0.1)
    model.save(tmp_path / "model")
    loaded = zengo.load(edited_model_file(tmp_path / "model", tmp_path, ANOTHER_VERSION))
    assert_allclose(outputs(loaded), outputs(model), atol=1e-6)
    with pytest.raises(EncoderVersionError, match="other answers"):
        zengo.load(
            edited_model_file(
                tmp_path / "model", tmp_path, {"layer_norm_eps": 0.1} | ANOTHER_VERSION
            )
        )


@pytest.mark.parametrize("path", [NEW_MODERNBERT, NEW_VIT], ids=["text", "image"])
@pytest.mark.parametrize(
    "settings",
    [
        {"attn_implementation": "no such code"},
        {"_attn_implementation_internal": "no such code"},
        {
            "attribute_map": {"harmless": "_attn_implementation_internal"},
            "harmless": "no such code",
        },
        {"auto_map": {"AutoModel": "missing.Model", "AutoConfig": "missing.Config"}},
        {"quantization_config": {"quant_method": "bitsandbytes", "load_in_8bit": True}},
        {"torch_dtype": "bfloat16", "dtype": "bfloat16"},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_settings_that_name_code_or_types_are_ignored_in_a_model_file(path, settings, tmp_path):
    assert_allclose(
        outputs(zengo.load(edited_model_file(path, tmp_path, settings))), outputs(zengo.load(path))
    )


def test_a_model_that_would_fetch_a_gpu_kernel_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.raises(ImportError, match="yoso encoders fetch code"):
        zengo.load(edited_model_file(NEW_MODERNBERT, tmp_path, {"model_type": "yoso"}))
