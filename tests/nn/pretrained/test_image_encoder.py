"""Image encoders, against transformers itself."""

import pytest
import torch
from numpy.testing import assert_allclose

import zengo
from tests.support.encoders import (
    ANOTHER_VERSION,
    IMAGES,
    captioner,
    edited_model_file,
    image_encoder,
    outputs,
    update_json,
)
from zengo import InputError


@pytest.mark.parametrize("kind", ["vit", "dinov2", "resnet"])
def test_a_saved_image_encoder_gives_what_transformers_gives(kind, tmp_path):
    model = image_encoder(tmp_path, kind)
    captioner(tmp_path).save(tmp_path / "model")
    loaded = zengo.load(edited_model_file(tmp_path / "model", tmp_path, ANOTHER_VERSION))
    pixels = (torch.from_numpy(IMAGES[0]).permute(2, 0, 1) / 255 - 0.5) / 0.2
    hidden = model(pixels[None])[0][0].detach()
    expected = hidden.flatten(1).T if kind == "resnet" else hidden[1:]
    assert_allclose(outputs(loaded), expected.ravel(), rtol=1e-3, atol=1e-4)


def test_an_image_encoder_that_cannot_be_used_gets_one_line(tmp_path):
    image_encoder(tmp_path, "vit")
    for settings, cause in [({"size": 32}, "size"), ({"image_mean": None}, "lacks image_mean")]:
        update_json(tmp_path / "preprocessor_config.json", settings)
        with pytest.raises(InputError, match=f"cannot load the encoder .*{cause}"):
            captioner(tmp_path)
