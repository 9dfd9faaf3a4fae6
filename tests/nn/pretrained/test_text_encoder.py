"""Text encoders and their tokenizers, against transformers itself."""

import io
import json
import pickle

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from torch.testing import assert_close

from tests.support.encoders import (
    LABELS,
    PIECES,
    SIZES,
    SPECIAL,
    TOKENS,
    outputs,
    random_model,
    tagger,
    text_encoder,
)
from zengo.nn.pretrained import hub
from zengo.nn.pretrained.subwords import Subwords
from zengo.nn.pretrained.text_encoder import TextEncoder


def encoder_in(folder):
    """Return zengo's subwords and encoder for a folder, with the pretrained weights."""
    config, weights = hub.download(str(folder))
    subwords = Subwords.download(str(folder), config)
    encoder = TextEncoder(config, subwords).eval()
    encoder.pretrained.load_state_dict(weights)
    return subwords, encoder


def reference_vectors(model, words):
    """Return each word's vector, from a model of transformers that reads the words whole."""
    ids = [
        SPECIAL.index("[CLS]"),
        *(piece for word in words for piece in word),
        SPECIAL.index("[SEP]"),
    ]
    firsts = np.cumsum([1, *map(len, words)])[:-1]
    return model(input_ids=torch.tensor([ids]))[0][0, firsts]


def save_as_pickle(model, folder):
    """Save a model in PyTorch's own format, the only one in which many are published."""
    model.config.save_pretrained(folder)
    weights = {
        f"{model.base_model_prefix}.{name}": weight for name, weight in model.state_dict().items()
    }
    torch.save(weights, folder / "pytorch_model.bin")


@pytest.mark.parametrize("kind", ["bert", "modernbert", "deberta-v2", "convbert", "fnet"])
def test_each_sentence_of_a_batch_gets_the_vectors_that_transformers_gives_it_alone(kind, tmp_path):
    model = text_encoder(tmp_path, kind)
    subwords, encoder = encoder_in(tmp_path)
    sentences = [subwords.split(tokens) for tokens in [*TOKENS, ["ab", "cd"]]]
    actual = encoder(sentences)
    for sentence, words in enumerate(sentences):
        assert_close(actual[: len(words), sentence], reference_vectors(model, words))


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
    actual = encoder([words])[:, 0]
    size = subwords.window_size
    starts = range(0, len(words) - size // 2, size // 2)
    for place in range(len(words)):
        start = min(starts, key=lambda start: abs(start + (size - 1) / 2 - place))
        expected = reference_vectors(model, words[start : start + size])[place - start]
        assert_close(actual[place], expected)


def test_training_keeps_no_more_activations_for_a_longer_sequence(tmp_path, monkeypatch):
    text_encoder(tmp_path, "bert", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    encoder = encoder_in(tmp_path)[1].train()

    def step(length):
        kept = []

        def keep(tensor):
            if tensor.is_floating_point():
                kept.append(tensor.nbytes)
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            vectors = encoder([[[5 + place % 50] for place in range(length)]])
        weights = list(encoder.pretrained.encoder.parameters())
        return sum(kept), torch.autograd.grad(vectors.sin().mean(), weights)

    whole_bytes, gradients = step(1400)
    monkeypatch.setattr("zengo.nn.pretrained.text_encoder._ACTIVATION_BUDGET", 200)
    short_bytes, _ = step(140)
    long_bytes, long_gradients = step(1400)
    assert long_bytes < 2 * short_bytes < whole_bytes / 4
    assert_close(long_gradients, gradients)


def test_only_the_start_of_an_enormous_word_reaches_the_tokenizer(tmp_path):
    text_encoder(tmp_path, "bert")
    subwords = encoder_in(tmp_path)[0]
    lengths = []

    class Watched:
        def encode_batch(self, texts, **options):
            lengths.append(sum(len(word) for [word] in texts))
            return subwords.tokenizer.encode_batch(texts, **options)

    actual = subwords._replace(tokenizer=Watched()).split(["a" * 10**6, "ab"])
    assert actual == [[PIECES.index("[UNK]")], [PIECES.index("a"), PIECES.index("##b")]]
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
