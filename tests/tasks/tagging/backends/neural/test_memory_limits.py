"""The parts of taggers and generators that work in groups to save memory, or run out of it."""

import pytest
import torch

import zengo
from tests.support.synthetic import entity_corpus
from zengo.nn.decoding import decoder
from zengo.nn.labelling import embedder

TRAIN = entity_corpus(60)
SMALL = {"hidden": 12, "embedding": 8, "characters": 6, "learning_rate": 0.02, "n_jobs": 1}


def values_and_gradients(compute, module):
    values = compute()
    return values, torch.autograd.grad(values.square().sum(), [*module.parameters()])


def test_spellings_taken_in_groups_have_the_same_values_and_gradients(monkeypatch):
    spelling = embedder.CharacterCNN(9, 4)
    windows = torch.randint(9, (40, 5))
    starts = torch.tensor([0, 3, 3, 20, 24, 25, 40])
    together = values_and_gradients(lambda: spelling(windows, starts), spelling)
    monkeypatch.setattr(embedder, "_CHARACTERS_AT_ONCE", 8)
    grouped = values_and_gradients(lambda: spelling(windows, starts), spelling)
    torch.testing.assert_close(grouped, together, rtol=1e-4, atol=1e-4)


def test_a_loss_taken_in_parts_has_the_same_value_and_gradients(monkeypatch):
    network = decoder.Decoder(7, 4, 5, "gru")
    tokens = torch.randint(7, (3, 6))

    def loss():
        features = network(tokens, network.initial_state(3)).features
        return network.loss(features, tokens - 1, 0.1)

    together = values_and_gradients(loss, network)
    monkeypatch.setattr(decoder, "_MOST_SCORES", 20)
    monkeypatch.setattr(decoder, "_SCORES_IN_A_PART", 30)
    in_parts = values_and_gradients(loss, network)
    torch.testing.assert_close(in_parts, together, rtol=1e-3, atol=1e-3)


def test_a_language_model_with_no_truncation_does_not_unroll_its_whole_text():
    model = zengo.LanguageModel(truncation=None, batch_size=1, hidden=4, layers=1, epochs=1)
    assert model.fit("a b c\n" * 512).summary["steps"] == 2048 // 512


def test_a_huge_word_is_unknown_to_a_generator():
    model = zengo.LanguageModel(level="words", hidden=4, layers=1, epochs=1)
    assert model.fit(["a " + "b" * 2000] * 4).vocabulary == ["\n", "<unk>", "a"]


def test_running_out_of_memory_is_a_memory_error_of_one_line(monkeypatch):
    tagger = zengo.Tagger("lstm", epochs=1, **SMALL).fit(*TRAIN)
    language = zengo.LanguageModel(hidden=4, epochs=1).fit("a b")
    translator = zengo.Translator(hidden=4, epochs=1).fit([("a", "b")])
    monkeypatch.setattr(zengo.nn.Recurrent, "forward", lambda *_, **__: torch.empty(1 << 58))
    uses = [
        lambda: tagger.predict([["a"]]),
        lambda: tagger.hidden_states([["a"]]),
        lambda: list(tagger.stream(["a"])),
        lambda: tagger.fit(*TRAIN),
        lambda: language.generate(["a"]),
        lambda: language.hidden_states(["a"]),
        lambda: language.fit("a b"),
        lambda: translator.attention("a"),
    ]
    for use in uses:
        with pytest.raises(MemoryError, match=r"^the network ran out of memory.*\Z"):
            use()
