"""Trained generators and a folder of pictures, which no test may change."""

import json

import pytest
import torch
from PIL import Image

import zengo
from tests.support.generators import COLOURS, SMALL, echo_lines, reversals


@pytest.fixture(scope="package")
def language_model():
    return zengo.LanguageModel(layers=1, epochs=15, truncation=12, **SMALL).fit(echo_lines(1500))


@pytest.fixture(scope="package")
def translator():
    return zengo.Translator(epochs=20, batch_size=32, **SMALL).fit(reversals(700))


@pytest.fixture(scope="package")
def pictures(tmp_path_factory):
    """Return a folder with images of plain colours, their captions, and a tiny ResNet."""
    import transformers

    folder = tmp_path_factory.mktemp("pictures")
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 16], depths=[1, 1])
    transformers.ResNetModel(config).save_pretrained(folder / "encoder")
    settings = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.2] * 3}
    (folder / "encoder" / "preprocessor_config.json").write_text(json.dumps(settings))
    for colour in COLOURS:
        Image.new("RGB", (40, 24), colour).save(folder / f"{colour}.png")
    rows = [
        f"{colour}.png#{number}\tA {colour} square, all over .\n"
        for colour in COLOURS
        for number in range(2)
    ]
    (folder / "captions").write_text("".join(rows))
    return folder
