"""Pretrained encoders against transformers itself, and saved ones across its versions."""

import io
import json
import os
import pickle
import shutil

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from torch.testing import assert_close

import zengo
from tests.support.encoders import (
    IMAGES,
    LABELS,
    PIECES,
    SAVED,
    SIZES,
    SPECIAL,
    TOKENS,
    captioner,
    image_encoder,
    outputs,
    random_model,
    tagger,
    text_encoder,
)
from zengo import InputError
from zengo.base import modelfile
from zengo.nn import hub, pretrained
from zengo.nn.encoder_config import EncoderVersionError
from zengo.nn.pretrained import Subwords, TextEncoder

OLD_MODERNBERT = SAVED / "modernbert-zengo-0.2.0-transformers-5.27.1.zengo"
NEW_MODERNBERT = SAVED / "modernbert-zengo-0.3.0-transformers-4.56.0.zengo"
NEW_VIT = SAVED / "vit-zengo-0.3.0-transformers-4.56.0.zengo"
ANOTHER_VERSION = {"transformers_version": "4.99.0"}


def encoder_in(folder):
    """Return zengo's subwords and encoder for a folder, with the pretrained weights."""
    config, weights = hub.download(str(folder))
    subwords = Subwords.download(str(folder), config)
    encoder = TextEncoder(config, subwords).eval()
    encoder.pretrained.load_state_dict(weights)
    return subwords, encoder


def reference_vectors(model, words):
    """Return each word's vector, from a model of transformers that reads the words whole."""
    ids = [SPECIAL.index("[CLS]"), *(x for word in words for x in word), SPECIAL.index("[SEP]")]
    firsts = np.cumsum([1, *map(len, words)])[:-1]
    return model(input_ids=torch.tensor([ids]))[0][0, firsts]


def edited(path, tmp_path, settings):
    """Return a copy of a model file, with these settings among its encoder's."""
    contents = modelfile.read(path)
    saved = contents.config["encoder"]
    saved.get("config", saved).update(settings)
    modelfile.write(tmp_path / "edited", contents)
    return tmp_path / "edited"


def save_as_pickle(model, folder):
    """Save a model in PyTorch's own format, the only one in which many are published."""
    model.config.save_pretrained(folder)
    weights = {f"{model.base_model_prefix}.{k}": x for k, x in model.state_dict().items()}
    torch.save(weights, folder / "pytorch_model.bin")


def update_json(path, settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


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
        zengo.load(edited(path, tmp_path, settings | ANOTHER_VERSION))


def test_the_probe_in_a_file_is_that_of_the_trained_weights(tmp_path):
    text_encoder(tmp_path, "bert")
    model = tagger(tmp_path, epochs=3, learning_rate=0.1)
    model.save(tmp_path / "model")
    loaded = zengo.load(edited(tmp_path / "model", tmp_path, ANOTHER_VERSION))
    assert_allclose(outputs(loaded), outputs(model), atol=1e-6)
    with pytest.raises(EncoderVersionError, match="other answers"):
        zengo.load(edited(tmp_path / "model", tmp_path, {"layer_norm_eps": 0.1} | ANOTHER_VERSION))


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
        outputs(zengo.load(edited(path, tmp_path, settings))), outputs(zengo.load(path))
    )


def test_a_model_that_would_fetch_a_gpu_kernel_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.raises(ImportError, match="yoso encoders fetch code"):
        zengo.load(edited(NEW_MODERNBERT, tmp_path, {"model_type": "yoso"}))


@pytest.mark.parametrize("kind", ["bert", "modernbert", "deberta-v2", "convbert", "fnet"])
def test_each_sentence_of_a_batch_gets_the_vectors_that_transformers_gives_it_alone(kind, tmp_path):
    model = text_encoder(tmp_path, kind)
    subwords, encoder = encoder_in(tmp_path)
    sentences = [subwords.split(tokens) for tokens in [*TOKENS, ["ab", "cd"]]]
    found = encoder(sentences)
    for s, words in enumerate(sentences):
        assert_close(found[: len(words), s], reference_vectors(model, words))


def test_an_encoder_that_ignores_padding_reads_a_batch_at_once(tmp_path):
    text_encoder(tmp_path, "bert")
    subwords, encoder = encoder_in(tmp_path)
    sizes = []
    encoder.pretrained.register_forward_hook(lambda _, __, output: sizes.append(len(output[0])))
    encoder([subwords.split(tokens) for tokens in TOKENS])
    assert sizes[-1] == len(TOKENS)


def test_an_encoder_that_cannot_run_in_bfloat16_is_trained_in_float32(tmp_path):
    text_encoder(tmp_path, "deberta")
    assert np.isfinite(outputs(tagger(tmp_path, precision="bfloat16"))).all()


def test_an_encoder_that_pools_subwords_reads_even_one(tmp_path, monkeypatch):
    monkeypatch.delitem(SIZES, "num_hidden_layers")
    sizes = {"block_sizes": [1, 1, 1], "d_head": 4, "d_inner": 8}
    text_encoder(tmp_path, "funnel", architectures=["FunnelModel"], **sizes)
    model = tagger(tmp_path)
    alone = model.hidden_states([["a"]])[0]
    assert_allclose(model.hidden_states([["a"], *TOKENS])[0], alone, atol=1e-6)


def test_a_word_of_a_long_sentence_is_read_in_the_window_where_it_is_most_central(tmp_path):
    model = text_encoder(tmp_path, "convbert")
    subwords, encoder = encoder_in(tmp_path)
    words = np.random.default_rng(0).integers(len(SPECIAL), len(PIECES), (75, 1)).tolist()
    found = encoder([words])[:, 0]
    size = subwords.longest
    starts = range(0, len(words) - size // 2, size // 2)
    for place in range(len(words)):
        start = min(starts, key=lambda start: abs(start + (size - 1) / 2 - place))
        expected = reference_vectors(model, words[start : start + size])[place - start]
        assert_close(found[place], expected)


def test_training_keeps_no_more_activations_for_a_longer_sequence(tmp_path, monkeypatch):
    text_encoder(tmp_path, "bert", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    encoder = encoder_in(tmp_path)[1].train()

    def step(length):
        kept = []

        def keep(tensor):
            kept.append(tensor.nbytes * tensor.is_floating_point())
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            vectors = encoder([[[5 + place % 50] for place in range(length)]])
        weights = list(encoder.pretrained.encoder.parameters())
        return sum(kept), torch.autograd.grad(vectors.sin().mean(), weights)

    whole, gradients = step(1400)
    monkeypatch.setattr(pretrained, "_ACTIVATION_BUDGET", 200)
    short, long = step(140), step(1400)
    assert long[0] < 2 * short[0] < whole / 4
    assert_close(long[1], gradients)


def test_only_the_start_of_an_enormous_word_reaches_the_tokenizer(tmp_path):
    text_encoder(tmp_path, "bert")
    subwords, lengths = encoder_in(tmp_path)[0], []

    class Watched:
        def encode_batch(self, texts, **options):
            lengths.append(sum(len(word) for [word] in texts))
            return subwords.tokenizer.encode_batch(texts, **options)

    found = subwords._replace(tokenizer=Watched()).split(["a" * 10**6, "ab"])
    assert found == [[PIECES.index("[UNK]")], [PIECES.index("a"), PIECES.index("##b")]]
    assert max(lengths) < 10**4


def test_deberta_v3_as_it_is_published(tmp_path):
    sentencepiece = pytest.importorskip("sentencepiece")
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=map(" ".join, TOKENS * 9),
        model_writer=written,
        vocab_size=30,
        hard_vocab_limit=False,
        minloglevel=2,
        **dict(zip(["pad_id", "unk_id", "bos_id", "eos_id"], range(4), strict=True)),
        **dict(zip(["pad_piece", "unk_piece", "bos_piece", "eos_piece"], SPECIAL, strict=False)),
    )
    (tmp_path / "spm.model").write_bytes(written.getvalue())
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    model = random_model("deberta-v2", vocab_size=40)
    save_as_pickle(model, tmp_path)
    subwords, encoder = encoder_in(tmp_path)
    words = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue()).encode(TOKENS[0])
    assert subwords.split(TOKENS[0]) == words
    assert_close(encoder([words])[:, 0], reference_vectors(model, words))
    trained = tagger(tmp_path)
    assert_allclose(outputs(pickle.loads(pickle.dumps(trained))), outputs(trained))


@pytest.mark.parametrize("unit", ["wordpiece", "character"])
def test_tohokus_japanese_bert_as_it_is_published(unit, tmp_path):
    pytest.importorskip("unidic_lite")
    pieces = [*SPECIAL, "東京", "東", "京", "に", "住", "##む", "む", "A", "##B", "B", "。"]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    settings = {
        "tokenizer_class": "BertJapaneseTokenizer",
        "do_lower_case": False,
        "word_tokenizer_type": "mecab",
        "subword_tokenizer_type": unit,
        "mecab_kwargs": {"mecab_dic": "unidic_lite"},
    }
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    model = random_model("bert", vocab_size=len(pieces))
    save_as_pickle(model, tmp_path)
    tokens = ["東京", "に", "住む", "ＡＢ", "猫", "。"]
    with_mecab = transformers.AutoTokenizer.from_pretrained(tmp_path)
    words = [with_mecab.encode(token, add_special_tokens=False) for token in tokens]
    subwords, encoder = encoder_in(tmp_path)
    assert subwords.split(tokens) == words
    assert_close(encoder([words])[:, 0], reference_vectors(model, words))
    trained = tagger(tmp_path, [tokens[:4]], LABELS[:1])
    assert_allclose(outputs(pickle.loads(pickle.dumps(trained))), outputs(trained))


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


@pytest.mark.parametrize("kind", ["vit", "dinov2", "resnet"])
def test_a_saved_image_encoder_gives_what_transformers_gives(kind, tmp_path):
    model = image_encoder(tmp_path, kind)
    captioner(tmp_path).save(tmp_path / "model")
    loaded = zengo.load(edited(tmp_path / "model", tmp_path, ANOTHER_VERSION))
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
