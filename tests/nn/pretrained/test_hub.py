"""Text encoders that cannot be used are refused in one line, and run no code."""

import os
import shutil

import pytest
import torch

from tests.support.encoders import (
    tagger,
    text_encoder,
    update_json,
)
from zengo import InputError


class Trap:
    """A pickle that makes a folder if its code is run."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def with_code_for_weights(folder):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Trap(folder / "ran")}, folder / "pytorch_model.bin")


def with_a_python_tokenizer(folder):
    without_a_tokenizer(folder)
    (folder / "vocab.txt").write_text("\n".join(["<cls>", "<pad>", "<eos>", "<unk>", "A"]))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "EsmTokenizer"}')


def without_a_tokenizer(folder):
    for path in folder.glob("*token*"):
        path.unlink()


def configured(**settings):
    return lambda folder: update_json(folder / "config.json", settings)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (configured(model_type="gpt2"), "a gpt2 model, not a text encoder"),
        (configured(model_type="novel"), "novel"),
        (configured(num_hidden_layers=3), "lack weights of its layers"),
        (configured(quantization_config={"quant_method": "awq"}), "quantised"),
        (configured(hidden_size=16), "not of the sizes"),
        (lambda folder: text_encoder(folder, "bert", vocab_size=9), "more subwords"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "header"),
        (with_code_for_weights, "(would run code|Unable to load weights)"),
        (with_a_python_tokenizer, "EsmTokenizer, which is Python code"),
        (shutil.rmtree, "no such folder"),
        (without_a_tokenizer, "tokenizer"),
    ],
)
def test_an_encoder_that_cannot_be_used_gets_one_line(spoil, cause, tmp_path):
    text_encoder(tmp_path, "bert")
    spoil(tmp_path)
    with pytest.raises(InputError, match=rf"\Acannot load the encoder '.*': .*{cause}.*\Z"):
        tagger(tmp_path)
    assert not (tmp_path / "ran").exists()
