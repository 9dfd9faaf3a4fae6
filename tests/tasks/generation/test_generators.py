"""Language models, translators and captioners: one decoder and one search."""

import itertools
import json
import math
import pickle
import random

import numpy as np
import pytest
import torch
from PIL import Image

import zengo
from tests.support.commands import command
from zengo.nn.decoder import Decoder

SMALL = {"hidden": 32, "embedding": 16, "dropout": 0, "learning_rate": 0.02, "n_jobs": 1}
FLAGS = "--hidden 32 --embedding 16 --dropout 0 --learning-rate 0.02 -j 1"
COLOURS = "red", "green", "blue", "white"


def lines(count, seed=0):
    """ "a" opens three lines in four, and a line ends as it opened."""
    return [f"{x} then {x}" for x in random.Random(seed).choices("ab", [3, 1], k=count)]


def reversals(count, seed=0):
    rng = random.Random(seed)
    sources = [rng.choices("abcd", k=rng.randint(1, 5)) for _ in range(count)]
    return [(" ".join(x), " ".join(x[::-1]).upper()) for x in sources]


@pytest.fixture(scope="module")
def language():
    return zengo.LanguageModel(layers=1, epochs=15, truncation=12, **SMALL).fit(lines(1500))


@pytest.fixture(scope="module")
def translator():
    return zengo.Translator(epochs=20, batch_size=32, **SMALL).fit(reversals(700))


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_loss_has_pytorchs_gradient(smoothing):
    decoder, tokens = Decoder(7, 4, 5, "gru").double(), torch.tensor([[2, 3, -1], [6, 0, 1]])
    features = torch.randn(2, 3, 4, dtype=float, requires_grad=True)
    options = {"ignore_index": -1, "reduction": "sum", "label_smoothing": smoothing}
    theirs = torch.nn.functional.cross_entropy(
        decoder.scores(features).flatten(0, 1), tokens.ravel(), **options
    )
    gradients = (
        torch.autograd.grad(3 * x, features)
        for x in (decoder.loss(features, tokens, smoothing), theirs)
    )
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("cell", ["elman", "jordan", "gru", "peephole", "sigmapi"])
def test_any_cell_stacks_and_learns(cell):
    model = zengo.LanguageModel(cell=cell, level="characters", epochs=8, truncation=8, **SMALL)
    assert model.fit(["abc"] * 1000).perplexity("abc\nabc\n") < 1.3


def test_a_language_model_nears_the_true_probabilities(language):
    assert language.next_probabilities("a then a\n")["a"] == pytest.approx(0.75, abs=0.06)
    assert language.next_probabilities("b then")["b"] > 0.9
    entropy = -(0.75 * math.log(0.75) + 0.25 * math.log(0.25)) / 4
    assert language.score("\n".join(lines(2000, seed=1)))["nats"] == pytest.approx(
        entropy, abs=0.02
    )


def test_surprisal_next_probabilities_and_perplexity_agree(language):
    tokens = ["b", "then", "zebra", "\n"]
    chances = [language.next_probabilities(" ".join(tokens[:t])) for t in range(4)]
    expected = [
        -math.log(x.get(token, x["<unk>"])) for x, token in zip(chances, tokens, strict=True)
    ]
    found, empty, _ = language.surprisal(["b then zebra\r\n", "", "a " * 5000])
    assert ([token for token, _ in found], empty) == (tokens, [])
    assert [nats for _, nats in found] == pytest.approx(expected, abs=1e-5)
    report = language.score("b then zebra")
    assert (report["unknown"], report["perplexity"]) == (
        1,
        pytest.approx(math.exp(np.mean(expected)), rel=1e-4),
    )


def test_samples_follow_the_temperature_and_not_their_mates(language):
    chances = np.array([x for name, x in language.next_probabilities().items() if name != "<unk>"])
    for temperature in (0.5, 1, 3):
        drawn = language.generate([""] * 2000, temperature=temperature, seed=0, max_length=1)
        tempered = chances ** (1 / temperature)
        assert drawn.count("a") / 2000 == pytest.approx(tempered[0] / tempered.sum(), abs=0.035)
    hot = {"temperature": 5, "seed": 3, "max_length": 9}
    together = language.generate(["a", "b then", "b", ""], **hot)
    assert together == [language.generate([x], **hot)[0] for x in ("a", "b then", "b", "")]
    assert language.generate(["b"], temperature=0, lines=2) == ["then b\na then a"]
    assert language.generate(["b"], temperature=0, max_length=1) == ["then"]


def test_a_wide_beam_is_exhaustive(language):
    endings = [
        " ".join(x) for n in range(4) for x in itertools.product(["a", "b", "then"], repeat=n)
    ]
    scored = language.surprisal([f"b {ending}\n" for ending in endings])
    logs = {
        x: -sum(nats for _, nats in tokens[1:]) for x, tokens in zip(endings, scored, strict=True)
    }
    for penalty in (0, 1):
        found = language.top(["b"], 40, beam=64, max_length=3, length_penalty=penalty)[0]
        ranked = sorted(logs, key=lambda x: -logs[x] / (len(x.split()) + 1) ** penalty)
        assert [text for text, _ in found] == ranked
        assert [math.log(p) for _, p in found] == pytest.approx([logs[x] for x in ranked], abs=1e-3)


def test_translation_with_and_without_attention(translator):
    assert translator.score(reversals(60, seed=1))["bleu"] > 95
    plain = zengo.Translator(attention=False, epochs=20, batch_size=32, **SMALL).fit(reversals(700))
    assert plain.score(reversals(60, seed=1))["bleu"] > 85
    with pytest.raises(zengo.InputError, match="without attention"):
        plain.attention("a b")


def test_outputs_stay_aligned_ignore_their_mates_and_stop(translator):
    inputs = [
        "a b c d",
        "",
        "d",
        "zebra ? c",
        "  ",
        "a b " * 40,
        *(x for x, _ in reversals(20, seed=2)),
    ]
    together = translator.top(inputs, 3)
    for item, outputs in zip(inputs, together, strict=True):
        alone = translator.top([item], 3)[0]
        assert [text for text, _ in alone] == [text for text, _ in outputs]
        assert [p for _, p in alone] == pytest.approx([p for _, p in outputs], rel=1e-3)
    assert [outputs[0][0] for outputs in together[:3]] == ["D C B A", "", "D"]
    assert max(len(x.split()) for x in translator.generate(inputs, max_length=2)) == 2
    with pytest.raises(zengo.InputError, match="input 1 has 3,000 tokens"):
        translator.generate(["a", "a " * 3000])


def test_attention_is_a_distribution_and_draws(translator, tmp_path):
    seen = translator.attention("a $\\frac$ c")
    assert seen.weights.shape == (len(seen.tokens), 4)
    np.testing.assert_allclose(seen.weights.sum(axis=1), 1, rtol=1e-5)
    zengo.plot.attention(seen).savefig(tmp_path / "attention.png")


def test_models_are_saved_and_resumed(language, translator, tmp_path):
    for model in (language, translator):
        model.save(tmp_path / "model")
        for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
            assert copy.top(["a"], 2) == model.top(["a"], 2)

    def stop(state):
        if state.description == "epoch 3":
            raise KeyboardInterrupt

    def model():
        return zengo.LanguageModel(epochs=4, **SMALL | {"dropout": 0.2})

    with pytest.raises(KeyboardInterrupt):
        model().fit(lines(200), checkpoint=tmp_path / "checkpoint", progress=stop)
    assert zengo.load(tmp_path / "checkpoint").summary["epochs"] == 2
    resumed = model().fit(lines(200), checkpoint=tmp_path / "checkpoint")
    assert pickle.dumps(resumed) == pickle.dumps(model().fit(lines(200)))


def test_a_checkpoint_is_refused_for_another_vocabulary_or_another_split(tmp_path):
    def language(text):
        zengo.LanguageModel(epochs=1, **SMALL).fit(text, checkpoint=tmp_path / "lm")

    def translator(pairs, dev):
        zengo.Translator(epochs=1, **SMALL).fit(pairs, dev=dev, checkpoint=tmp_path / "seq2seq")

    language("a then b")
    with pytest.raises(zengo.InputError, match=r"\(changed: the target vocabulary\)"):
        language("b then a")
    pair, renamed = ("a b", "B A"), ("c d", "B A")
    translator([pair] * 3, [pair])
    with pytest.raises(zengo.InputError, match=r"\(changed: the source vocabulary\)"):
        translator([renamed] * 3, [renamed])
    with pytest.raises(zengo.InputError, match=r"\(changed: the training data, the dev data\)"):
        translator([pair] * 2, [pair] * 2)


def test_activity_that_overflows_is_an_error_and_never_a_number():
    model = zengo.LanguageModel(cell="elman", activation="relu", layers=1, epochs=1, **SMALL)
    model.fit(lines(20))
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
        "zengo.tasks.generation.language_model._Stream.quality", lambda *_: next(scores)
    )
    summary = zengo.LanguageModel(epochs=2, **SMALL).fit(lines(20), dev=lines(5)).summary
    assert (summary["dev_score"], summary["recoveries"]) == (-1, 1)


def test_trajectories_are_principal_components_of_any_models_states(language, translator):
    texts = ["a then a", "b then", "then b b a"]
    cloud = np.concatenate(language.hidden_states(texts))
    left, sizes, _ = np.linalg.svd(cloud - cloud.mean(axis=0), full_matrices=False)
    paths, shares = zengo.trajectories(language, texts)
    np.testing.assert_allclose(
        np.abs(np.concatenate(paths)), np.abs(left * sizes)[:, :2], atol=1e-4
    )
    np.testing.assert_allclose(shares, sizes[:2] ** 2 / (sizes**2).sum(), rtol=1e-4)
    np.testing.assert_allclose(
        zengo.trajectories(language, texts[:1], reference=texts).paths[0], paths[0]
    )
    tagger = zengo.Tagger("gru", epochs=1, hidden=8).fit([["a", "b"]], [["x", "y"]])
    for model in (translator, tagger, lambda text: torch.rand(3, 5)):
        assert zengo.trajectories(model, ["a b c"]).paths[0].shape == (3, 2)
    assert zengo.plot.trajectory(paths[0], texts[0].split()).axes


@pytest.mark.parametrize(
    "text",
    [
        'a "b\tB A\nc, d\tD C\n',
        '\ufeffsource\ttarget\r\na "b\tB A\t\r\n\t\r\nc, d\tD C',
        '"a ""b",B A\n"c, d",D C\n',
        '"a ""b";B A\n;\nc, d;D C\n',
    ],
)
def test_files_of_pairs(text, tmp_path):
    (tmp_path / "pairs").write_text(text, encoding="utf-8", newline="")
    assert zengo.read_pairs(tmp_path / "pairs") == [('a "b', "B A"), ("c, d", "D C")]


def test_the_commands_for_text(tmp_path):
    sources, targets = zip(*reversals(400), strict=True)
    files = {
        "source": sources,
        "target": targets,
        "short": targets[1:],
        "text": lines(600),
        "bad": ["a\tb", "c"],
    }
    for name, content in files.items():
        (tmp_path / name).write_text("\n".join(content))
    assert "has 400 lines but short has 399" in command(
        tmp_path, "train source --targets short --model seq2seq -o m", status=1
    )
    assert "bad, line 2" in command(tmp_path, "train bad --model seq2seq -o m", status=1)
    command(
        tmp_path,
        f"train source --targets target --model seq2seq --epochs 20 --batch-size 32 {FLAGS} -o m",
    )
    assert (
        command(tmp_path, "generate m --beam 2 --plots pictures", "a b\n\nc a\n") == "B A\n\nA C\n"
    )
    assert sorted(x.name for x in (tmp_path / "pictures").iterdir()) == ["1.png", "3.png"]
    (tmp_path / "pictures" / "2.png").write_bytes(b"a photograph")
    errors = command(tmp_path, "generate m --plots pictures", "b\nc\n", status=1)
    assert "2.png: this is no plot that zengo drew" in errors  # 1.png was its own to replace.
    assert (tmp_path / "pictures" / "2.png").read_bytes() == b"a photograph"
    assert json.loads(command(tmp_path, "eval m source --targets target --json"))["bleu"] > 90
    command(tmp_path, f"train text --model lm --epochs 15 --truncation 12 {FLAGS} -o m")
    assert command(tmp_path, "generate m --temperature 0", "b\n") == "then b\n"
    assert len(json.loads(command(tmp_path, "generate m --surprisal", "b then\n"))["tokens"]) == 2
    assert "perplexity 1." in command(tmp_path, "eval m text")
    assert "LanguageModel with" in command(tmp_path, "inspect m")


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Plain colours, their captions, and a tiny ResNet."""
    import transformers

    folder = tmp_path_factory.mktemp("pictures")
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 16], depths=[1, 1])
    transformers.ResNetModel(config).save_pretrained(folder / "encoder")
    settings = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.2] * 3}
    (folder / "encoder" / "preprocessor_config.json").write_text(json.dumps(settings))
    for colour in COLOURS:
        Image.new("RGB", (40, 24), colour).save(folder / f"{colour}.png")
    rows = (
        f"{x}.png#{n}\tA {x} square, {end} .\n"
        for x in COLOURS
        for n, end in enumerate(["all over"] * 2)
    )
    (folder / "captions").write_text("".join(rows))
    return folder


@pytest.mark.parametrize("attention", [True, False])
def test_captions(attention, pictures, tmp_path):
    pairs = zengo.read_captions(pictures / "captions")
    model = zengo.Captioner(encoder=pictures / "encoder", attention=attention, epochs=120, **SMALL)
    model.fit(pairs).save(tmp_path / "model")
    model, paths = zengo.load(tmp_path / "model"), [pictures / f"{x}.png" for x in COLOURS]
    assert model.score(pairs)["bleu"] == pytest.approx(100)
    forms = [
        paths[0],
        "",
        Image.open(paths[1]),
        np.asarray(Image.open(paths[2])),
        *model.features(paths[3:]),
    ]
    assert [" ".join(x.split()[1:2]) for x in model.generate(forms)] == ["red", "", *COLOURS[1:]]
    if attention:
        seen = model.attention(paths[0])
        assert seen.weights.shape == (5, 4, 4)
        zengo.plot.attention(seen).savefig(tmp_path / "gaze.png")


def test_grey_transparent_rotated_and_broken_images(pictures, tmp_path):
    model, rng = zengo.Captioner(encoder=pictures / "encoder"), np.random.default_rng(0)
    grey = rng.integers(256, size=(20, 30), dtype=np.uint8)
    grey[:5] = 255
    upright, exif = Image.fromarray(grey).convert("RGB"), Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / "rotated.png", exif=exif)
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    clear = np.dstack([grey, np.full_like(grey, 255)])
    clear[:5] = 0
    first, *others = model.features(
        [upright, grey, clear, tmp_path / "rotated.png", tmp_path / "deep.png"]
    )
    for other in others:
        np.testing.assert_allclose(other.grid, first.grid, rtol=2e-3)
    (tmp_path / "cut.png").write_bytes((tmp_path / "deep.png").read_bytes()[:99])
    for name in ("cut.png", "gone.png"):
        with pytest.raises(zengo.InputError, match=name):
            model.features([upright, tmp_path / name])


def test_the_commands_for_captions(pictures):
    command(
        pictures, f"train captions --model caption --encoder encoder --epochs 120 {FLAGS} -o model"
    )
    assert command(pictures, "generate model", "blue.png\n\n") == "a blue square all over\n\n"
    assert "gone.png: No such file" in command(pictures, "generate model", "gone.png\n", status=1)
