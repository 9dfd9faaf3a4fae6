"""`LanguageModel`, against the true probabilities of a toy language_model."""

import itertools
import math

import numpy as np
import pytest
import torch

import zengo
from tests.support.generators import SMALL, echo_lines


@pytest.mark.parametrize("cell", ["elman", "jordan", "gru", "peephole", "sigmapi"])
def test_any_cell_stacks_and_learns(cell):
    model = zengo.LanguageModel(cell=cell, level="characters", epochs=8, truncation=8, **SMALL)
    assert model.fit(["abc"] * 1000).perplexity("abc\nabc\n") < 1.3


def test_a_language_model_nears_the_true_probabilities(language_model):
    assert language_model.next_probabilities("a then a\n")["a"] == pytest.approx(0.75, abs=0.06)
    assert language_model.next_probabilities("b then")["b"] > 0.9
    entropy = -(0.75 * math.log(0.75) + 0.25 * math.log(0.25)) / 4
    assert language_model.score("\n".join(echo_lines(2000, seed=1)))["nats"] == pytest.approx(
        entropy, abs=0.02
    )


def test_surprisal_next_probabilities_and_perplexity_agree(language_model):
    tokens = ["b", "then", "zebra", "\n"]
    expected = []
    for position, token in enumerate(tokens):
        probabilities = language_model.next_probabilities(" ".join(tokens[:position]))
        expected.append(-math.log(probabilities.get(token, probabilities["<unk>"])))

    scored, empty, _ = language_model.surprisal(["b then zebra\r\n", "", "a " * 5000])
    assert [token for token, _ in scored] == tokens
    assert [nats for _, nats in scored] == pytest.approx(expected, abs=1e-5)
    assert empty == []
    report = language_model.score("b then zebra")
    assert report["unknown"] == 1
    assert report["perplexity"] == pytest.approx(math.exp(np.mean(expected)), rel=1e-4)


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_samples_follow_the_temperature(temperature, language_model):
    probabilities = language_model.next_probabilities()
    del probabilities["<unk>"]
    weights = {token: p ** (1 / temperature) for token, p in probabilities.items()}
    drawn = language_model.generate([""] * 2000, temperature=temperature, seed=0, max_length=1)
    assert drawn.count("a") / 2000 == pytest.approx(weights["a"] / sum(weights.values()), abs=0.035)


def test_a_sample_does_not_depend_on_the_other_prompts(language_model):
    prompts = ["a", "b then", "b", ""]
    options = {"temperature": 5, "seed": 3, "max_length": 9}
    alone = [language_model.generate([prompt], **options)[0] for prompt in prompts]
    assert language_model.generate(prompts, **options) == alone


def test_an_output_stops_at_its_number_of_lines_or_of_tokens(language_model):
    assert language_model.generate(["b"], temperature=0, lines=2) == ["then b\na then a"]
    assert language_model.generate(["b"], temperature=0, max_length=1) == ["then"]


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_wide_beam_is_exhaustive(penalty, language_model):
    log_probabilities = {}
    for length in range(4):
        for words in itertools.product(["a", "b", "then"], repeat=length):
            ending = " ".join(words)
            [[_, *scored]] = language_model.surprisal([f"b {ending}\n"])
            log_probabilities[ending] = -sum(nats for _, nats in scored)

    def score(ending):
        return log_probabilities[ending] / (len(ending.split()) + 1) ** penalty

    ranked = sorted(log_probabilities, key=score, reverse=True)
    [outputs] = language_model.top(["b"], 40, beam=64, max_length=3, length_penalty=penalty)
    assert [text for text, _ in outputs] == ranked
    expected = [log_probabilities[ending] for ending in ranked]
    assert [math.log(p) for _, p in outputs] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "options", [{"temperature": -1}, {"seed": -1}, {"max_length": 10**6}, {"lines": 0}]
)
def test_a_bad_option_of_sampling_is_named(options, language_model):
    [name] = options
    with pytest.raises(zengo.InputError, match=f"{name} must be"):
        language_model.generate(["a"], **options)


def test_activity_that_overflows_is_an_error_and_never_a_number():
    model = zengo.LanguageModel(cell="elman", activation="relu", layers=1, epochs=1, **SMALL)
    model.fit(echo_lines(20))
    with torch.no_grad():
        for weight in model.network.decoder.lower.parameters():
            weight.fill_(1)  # Its state now grows 32-fold at each step.
        model.network.decoder.embedding.weight.abs_()
    uses = model.surprisal, model.score, model.hidden_states, model.generate
    for use in (*uses, lambda texts: model.next_probabilities(*texts)):
        with pytest.raises(zengo.InputError, match="activity overflowed"):
            use(["a then b " * 20])
    with pytest.raises(zengo.InputError, match="perplexity overflowed"):
        model.score("a then b " * 3)


@pytest.mark.parametrize("score", [math.nan, -math.inf, -1e6])
def test_an_epoch_whose_dev_loss_overflows_is_not_kept(score, monkeypatch):
    scores = iter([score, -2.0, -1.0])
    monkeypatch.setattr(
        "zengo.tasks.generation.text_stream.TextStreamTask.quality", lambda *_: next(scores)
    )
    summary = zengo.LanguageModel(epochs=2, **SMALL).fit(echo_lines(20), dev=echo_lines(5)).summary
    assert (summary["dev_score"], summary["recoveries"]) == (-1, 1)
