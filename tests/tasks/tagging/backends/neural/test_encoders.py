"""Taggers on a pretrained encoder."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch

import zengo
from tests.support.small_networks import TEST, TRAIN, small_tagger
from zengo.base import modelfile
from zengo.nn.layers import lazy_frames
from zengo.tasks.tagging.backends.neural import scorer


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A tiny BERT that reads letter by letter, and 12 of them at a time."""
    import tokenizers
    import transformers

    letters = sorted({letter for tokens in TRAIN[0] for letter in "".join(tokens)})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{x}" for x in letters)]
    model = tokenizers.models.WordPiece({x: n for n, x in enumerate(pieces)}, unk_token="[UNK]")
    folder = tmp_path_factory.mktemp("encoder")
    splitter = tokenizers.Tokenizer(model)
    splitter.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, unk_token="[UNK]")
    fast.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 16}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def test_an_encoder_aligns_subwords_reads_long_sentences_and_is_saved_whole(encoder, tmp_path):
    tagger = small_tagger(encoder=encoder, characters=0, epochs=30).fit(*TRAIN)
    assert tagger.evaluate(*TEST)["f1"] > 0.9
    tagger.save(tmp_path / "model")
    contents = modelfile.read(tmp_path / "model")
    contents.config["options"]["encoder"] = str(tmp_path / "gone")
    contents.config["encoder"]["attn_implementation"] = "no such code"
    modelfile.write(tmp_path / "model", contents)
    loaded = zengo.load(tmp_path / "model")
    tokens = ["Anna", "lives", "in", "Oslo", "."]
    labels = ["B-PER", "O", "O", "B-LOC", "O"]
    long, odd = loaded.predict([tokens * 60, ["", "[SEP]", "\ud800", "a" * 999]])
    assert np.mean(np.array(long) == labels * 60) > 0.9
    assert len(odd) == 4
    alone = tagger.confidences([tokens])[0]
    np.testing.assert_allclose(loaded.confidences([tokens, tokens * 9])[0], alone, atol=1e-5)
    with pytest.raises(zengo.InputError, match="cannot load the encoder"):
        small_tagger(encoder=tmp_path).fit(*TRAIN)


def test_a_checkpoint_is_refused_once_the_encoders_weights_have_changed(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    # Many encoders come without a pooler, which is then made at random.
    weights = {name: weight for name, weight in weights.items() if "pooler" not in name}
    safetensors.numpy.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    tagger = small_tagger(encoder=folder, epochs=1)
    for _ in range(2):
        tagger.fit(*TEST, checkpoint=tmp_path / "checkpoint")
    weights = {name: 2 * weight for name, weight in weights.items()}
    safetensors.numpy.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(zengo.InputError, match=r"\(changed: the encoder\)"):
        tagger.fit(*TEST, checkpoint=tmp_path / "checkpoint")


def test_encoders_trained_side_by_side_keep_their_seeds(encoder):
    def fit(seed):
        return pickle.dumps(small_tagger(encoder=encoder, epochs=2, seed=seed).fit(*TRAIN))

    state = torch.get_rng_state()
    alone = [fit(1), fit(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(fit, [1, 2])) == alone
    assert torch.equal(state, torch.get_rng_state())


def test_an_encoder_sees_across_the_edges_of_a_long_sequences_pieces(encoder, monkeypatch):
    tagger = small_tagger(encoder=encoder, epochs=1).fit(*TEST)
    tokens = [token for sentence in TEST[0] for token in sentence]
    [whole] = tagger.hidden_states([tokens])
    monkeypatch.setattr(scorer, "_LONGEST_READ_WHOLE", 5)
    monkeypatch.setattr(lazy_frames, "PIECE_LENGTH", 30)
    np.testing.assert_allclose(tagger.hidden_states([tokens])[0], whole, atol=1e-5)
