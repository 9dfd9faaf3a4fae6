"""Tiny encoders with random weights, in folders laid out as on the Hugging Face hub.

`python -m tests.support.encoders` adds to `tests/data/models/encoders` what the installed zengo
saves under the installed transformers, with the answers that it gave.
"""

import contextlib
import json
import string
import tempfile
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers

import zengo
from tests.support.paths import DATA
from zengo.base import modelfile

SAVED = DATA / "models" / "encoders"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PIECES = [*SPECIAL, *string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
TOKENS = [["anna", "lives", "in", "oslo"], ["see", "bo"], ["oslo"]]
LABELS = [["B-PER", "O", "O", "B-LOC"], ["O", "B-PER"], ["B-LOC"]]
IMAGES = list(np.random.RandomState(0).randint(256, size=(2, 16, 16, 3), dtype=np.uint8))
#: A setting that makes a model file seem to come from another version of transformers.
ANOTHER_VERSION = {"transformers_version": "4.99.0"}
SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2}
#: Settings that are not the defaults, so that losing one changes the answers.
SETTINGS = {
    "modernbert": {
        "global_rope_theta": 50.0,
        "local_rope_theta": 3.0,
        "global_attn_every_n_layers": 2,
        "local_attention": 4,
        "num_hidden_layers": 3,
        **dict.fromkeys(["bos_token_id", "cls_token_id"], 2),
        **dict.fromkeys(["eos_token_id", "sep_token_id"], 3),
    },
    "deberta-v2": {  # As in DeBERTa-v3.
        "relative_attention": True,
        "position_buckets": 8,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": "p2c|c2p",
        "position_biased_input": False,
        "type_vocab_size": 0,
    },
    "convbert": {"embedding_size": 8},
    "dinov2": {"use_swiglu_ffn": True, "mlp_ratio": 1},
    "resnet": {"embedding_size": 4, "hidden_sizes": [4, 8], "depths": [1, 1]},
}


def random_model(kind, **settings):
    """Return a model whose weights are large enough that every part of it shows in its outputs."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | SETTINGS.get(kind, {}) | settings)
    model = transformers.AutoModel.from_config(config).eval()
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.3 * torch.randn_like(weight)
    return model


def text_encoder(folder, kind, **settings):
    """Save an encoder that reads letter by letter, 28 letters at a time, and return it."""
    vocabulary = {piece: number for number, piece in enumerate(PIECES)}
    model = tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]")
    splitter = tokenizers.Tokenizer(model)
    splitter.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, unk_token="[UNK]")
    fast.save_pretrained(folder)
    defaults = {"vocab_size": len(PIECES), "max_position_embeddings": 32, "pad_token_id": 0}
    encoder = random_model(kind, **defaults | settings)
    encoder.save_pretrained(folder)
    return encoder


def image_encoder(folder, kind):
    """Save an encoder of images of 16 by 16 pixels, and return it."""
    encoder = random_model(kind, image_size=16, patch_size=4)
    encoder.save_pretrained(folder)
    settings = {"size": 16, "image_mean": [0.5] * 3, "image_std": [0.2] * 3}
    Path(folder, "preprocessor_config.json").write_text(json.dumps(settings))
    return encoder


def tagger(folder, tokens=TOKENS, labels=LABELS, **options):
    """Return a tiny tagger that is trained over the text encoder in a folder."""
    defaults = {"hidden": 4, "characters": 0, "epochs": 1, "n_jobs": 1}
    return zengo.Tagger("bilstm", encoder=folder, **defaults | options).fit(tokens, labels)


def captioner(folder):
    """Return a tiny captioner that is trained over the image encoder in a folder."""
    model = zengo.Captioner(encoder=folder, hidden=4, embedding=4, epochs=1, min_count=1, n_jobs=1)
    return model.fit(IMAGES, ["some noise", "more noise"])


def outputs(model):
    """Return numbers that depend on all of a model's encoder."""
    if isinstance(model, zengo.Captioner):
        return model.features(IMAGES[:1])[0].grid.astype(float).ravel()
    return model.hidden_states([TOKENS[0] * 4])[0].astype(float).ravel()


def edited_model_file(path, tmp_path, settings):
    """Return a copy of a model file, with these settings among its encoder's."""
    contents = modelfile.read(path)
    saved = contents.config["encoder"]
    saved.get("config", saved).update(settings)
    modelfile.write(tmp_path / "edited", contents)
    return tmp_path / "edited"


def update_json(path, settings):
    """Put these settings into a JSON file."""
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def save_examples():
    """Save a model over each of several kinds of encoder, with its answers."""
    SAVED.mkdir(exist_ok=True)
    versions = f"zengo-{zengo.__version__}-transformers-{transformers.__version__}"
    recipes = [
        ("modernbert", text_encoder, tagger),
        ("vit", image_encoder, captioner),
        ("dinov2", image_encoder, captioner),
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for kind, make, train in recipes:
            make(kind, kind)
            model = train(kind)
            model.save(SAVED / f"{kind}-{versions}.zengo")
            expected = json.dumps(outputs(model).round(5).tolist())
            (SAVED / f"{kind}-{versions}.json").write_text(expected + "\n")


if __name__ == "__main__":
    save_examples()
