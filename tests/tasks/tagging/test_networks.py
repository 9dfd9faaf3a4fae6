"""Neural taggers, through Python and the command line."""

import json
import pickle
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch

import zengo
from tests.support.commands import command, running
from tests.support.synthetic import column_text, entity_corpus
from zengo.base import modelfile
from zengo.nn import labelling, piecewise, training
from zengo.tasks.tagging.backends.neural import scoring

TRAIN, TEST = entity_corpus(120), entity_corpus(20, seed=1)
SMALL = {"hidden": 24, "embedding": 12, "characters": 8, "dropout": 0.1, "learning_rate": 0.02}
FLAGS = "--hidden 24 --embedding 12 --characters 8 --dropout 0.1 --learning-rate 0.02"


def small(model="bilstm", **options):
    return zengo.Tagger(model, n_jobs=1, **SMALL | {"epochs": 15} | options)


@pytest.fixture(scope="module")
def bilstm():
    return small().fit(*TRAIN)


def shifted_signs(count, shift, seed=0):
    """Frames, each labelled by the sign of the frame `shift` later."""
    rng = np.random.default_rng(seed)
    frames = [
        rng.choice([-1, 1], (n, 2)) + rng.normal(0, 0.1, (n, 2)) for n in rng.integers(6, 12, count)
    ]
    signs = [np.pad(x[:, 0], 2, constant_values=1)[2 + shift :][: len(x)] for x in frames]
    return frames, [np.where(x > 0, "up", "down").tolist() for x in signs]


@pytest.mark.parametrize(
    ("model", "sees_before", "sees_after"),
    [
        *((name, True, False) for name in ("elman", "gru", "peephole", "sigmapi", "forward")),
        ("backward", False, True),
        *((name, True, True) for name in ("window", "cnn", "lookahead", "merged", "cnn+bigru")),
    ],
)
def test_each_model_learns_what_it_can_see_and_no_more(model, sees_before, sees_after):
    for shift, sees in ((-1, sees_before), (1, sees_after)):
        tagger = small(model, dropout=0, epochs=20).fit(*shifted_signs(150, shift))
        accuracy = tagger.evaluate(*shifted_signs(40, shift, seed=1))["accuracy"]
        assert accuracy > 0.95 if sees else accuracy < 0.7


@pytest.mark.parametrize("output_layer", ["crf", "softmax"])
@pytest.mark.parametrize("model", ["bilstm", "bijordan", "merged"])
def test_a_saved_or_pickled_tagger_gives_the_same_answers(model, output_layer, tmp_path):
    tagger = small(model, output_layer=output_layer).fit(*TRAIN, dev=TEST)
    assert tagger.evaluate(*TEST)["f1"] > 0.9
    tagger.save(tmp_path / "model")
    for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.spans(TEST[0]) == tagger.spans(TEST[0])
        assert copy.summary == tagger.summary


def test_batch_mates_unknown_words_and_empty_sentences(bilstm):
    sentences = [*TEST[0], [], ["Żółć", "", "\0", "x" * 5000, "\ud800"], ["lives"] * 700]
    together = bilstm.confidences(sentences)
    for sentence, confidences in zip(sentences, together, strict=True):
        assert len(confidences) == len(sentence)
        np.testing.assert_allclose(bilstm.confidences([sentence])[0], confidences, atol=1e-5)
    assert bilstm.predict([]) == []


def test_probabilities_are_exact_and_only_well_formed_labellings_have_any(bilstm):
    [labellings] = bilstm.top([["Bo", "in"]], 100)
    assert sum(chance for _, chance in labellings) == pytest.approx(1)
    assert not any(labels[0].startswith("I-") for labels, _ in labellings)
    assert bilstm.predict([["Anna", "lives"]], fixed=[["B-LOC", None]])[0][0] == "B-LOC"


def test_a_seed_fixes_the_model_and_leaves_the_callers_numbers_alone():
    state = torch.get_rng_state()
    first, same, other = (small(epochs=2, seed=seed).fit(*TRAIN) for seed in (1, 1, 2))
    assert pickle.dumps(first) == pickle.dumps(same)
    assert first.entropy(TEST[0]) != other.entropy(TEST[0])
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("output_layer", ["crf", "softmax"])
def test_partial_labels(output_layer):
    rng = np.random.default_rng(0)
    partial = [[None if rng.random() < 0.3 else y for y in labels] for labels in TRAIN[1]]
    tagger = small(output_layer=output_layer, epochs=25).fit(TRAIN[0], partial)
    assert tagger.evaluate(*TEST)["f1"] > 0.9


def test_extra_columns_are_read():
    rng = np.random.default_rng(0)
    labels = rng.choice(["x", "y"], (60, 5)).tolist()
    rows = [[("same", y.upper()) for y in each] for each in labels]
    tagger = small().fit(rows, labels)
    assert tagger.predict([[("same", "Y"), ("same", "X")]]) == [["y", "x"]]
    with pytest.raises(zengo.InputError, match="the model reads 2"):
        tagger.predict([["same"]])


def test_frames_at_any_scale_and_their_faults():
    frames, labels = shifted_signs(80, 0)
    tagger = small("lstm").fit([1e9 + 1e-3 * x for x in frames], labels)
    given = 1e9 + 1e-3 * frames[0]
    for form in (given, given.tolist(), torch.tensor(given), list(given)):
        assert tagger.predict([form, np.zeros((0, 2))]) == [labels[0], []]
    faults = {
        "sequence 0, position 0: frames of width 3, but the model reads 2": [np.zeros((4, 3))],
        "sequence 1: frames of width 3, among frames of width 2": [given, np.zeros((4, 3))],
        "sequence 0: frames must be rows of numbers": [[[1.0, 2.0], [3.0]]],
        "sequence 1: frame 1 has a value that is missing": [given, [[1, 2], [np.nan, 0]]],
        "far outside": [[[1e200, 0.0]]],
        "'a' is not a finite number": [[("a", "b")]],
    }
    for message, sequences in faults.items():
        with pytest.raises(zengo.InputError, match=message):
            tagger.predict(sequences)
    with pytest.raises(zengo.InputError, match="reads words"):
        zengo.Tagger().fit(frames, labels)


@pytest.mark.parametrize("scheme", ["iob1", "bioes"])
@pytest.mark.parametrize(("model", "output_layer"), [("lookahead", "auto"), ("cnn", "crf")])
def test_a_stream_gets_the_labels_of_the_whole_sequence(model, output_layer, scheme, bilstm):
    tagger = small(model, output_layer=output_layer).fit(*entity_corpus(80, scheme))
    tokens, read = [token for sentence in TEST[0] for token in sentence], []
    labels = tagger.stream(read.append(token) or token for token in tokens)
    first = next(labels)
    assert len(read) < 10
    assert [[first, *labels]] == tagger.predict([tokens])
    with pytest.raises(zengo.InputError, match="cannot stream"):
        bilstm.stream(tokens)


def test_one_label_for_a_whole_sequence():
    labels = ["people" if "B-PER" in each else "none" for each in TRAIN[1]]
    for model in ("bilstm", "backward", "cnn", "jordan"):
        tagger = small(model, whole_sequence=True).fit(TRAIN[0], labels)
        assert tagger.predict(["Anna lives in Oslo.", "no"]) == ["people", "none"]
    assert tagger.evaluate(TRAIN[0], labels)["accuracy"] == 1
    assert tagger.confidences(["", "no"])[0] == pytest.approx(tagger.confidences([""])[0])
    assert tagger.count(TRAIN[0], "people").mean == pytest.approx(labels.count("people"), abs=3)
    assert [label for label, _ in tagger.top(["no"], 5)[0]] == ["none", "people"]


@pytest.mark.parametrize("heading", ["", "\ufeff40 2\r\n"])
def test_word_vectors_reach_words_that_training_never_saw(heading, tmp_path):
    words = [f"w{chr(0x4E00 + n)}" for n in range(40)]
    lines = (f"{word} {(-1) ** n} 0.5 \r\n" for n, word in enumerate(words))
    (tmp_path / "vectors").write_text(heading + "".join(lines), encoding="utf-8", newline="")
    labels = [["odd" if n % 2 else "even"] for n in range(40)]
    tagger = small("window", vectors=tmp_path / "vectors", characters=0, epochs=80, embedding=1)
    tagger.fit([[word] for word in words[:30]], labels[:30]).save(tmp_path / "model")
    (tmp_path / "vectors").write_text("a 1 2\nb 1 2\nc 1\n")
    assert zengo.load(tmp_path / "model").predict([[w.upper()] for w in words[30:]]) == labels[30:]
    with pytest.raises(zengo.InputError, match="line 3: this is not a word and 2 numbers"):
        tagger.fit(*TRAIN)


def stop_at(epoch):
    def progress(state):
        if state.description.startswith(f"epoch {epoch}"):
            raise KeyboardInterrupt

    return progress


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    path, stopped = tmp_path / "checkpoint", small(epochs=6)
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(*TRAIN, dev=TEST, checkpoint=path, progress=stop_at(4))
    assert zengo.load(path).entropy(TEST[0]) == pytest.approx(stopped.entropy(TEST[0]), abs=1e-4)
    with pytest.raises(zengo.InputError, match="not a checkpoint of the same data"):
        small(epochs=6).fit(*TEST, checkpoint=path)
    resumed = small(epochs=6).fit(*TRAIN, dev=TEST, checkpoint=path, progress=stop_at(1))
    assert pickle.dumps(resumed) == pickle.dumps(small(epochs=6).fit(*TRAIN, dev=TEST))


@pytest.mark.parametrize(
    ("name", "text", "change"),
    [
        ("vectors", "Anna 0 1\nOslo 1 0\n", "the word vectors"),
        ("vectors", "Anna 1 0\nLima 0 1\n", "the word vectors"),
        ("gazetteer", "Lima\n", "the training data, the dev data"),
    ],
)
def test_a_checkpoint_is_refused_once_a_file_has_changed(name, text, change, tmp_path):
    (tmp_path / "vectors").write_text("Anna 1 0\nOslo 0 1\n")
    (tmp_path / "gazetteer").write_text("Oslo\n")
    tagger = small(epochs=1, vectors=tmp_path / "vectors", gazetteer=tmp_path / "gazetteer")
    for _ in range(2):
        tagger.fit(*TRAIN, dev=TEST, checkpoint=tmp_path / "checkpoint")
    (tmp_path / name).write_text(text)
    with pytest.raises(zengo.InputError, match=rf"\(changed: {change}\)"):
        tagger.fit(*TRAIN, dev=TEST, checkpoint=tmp_path / "checkpoint")


def test_a_checkpoint_is_refused_for_other_labels_dev_data_or_options(tmp_path):
    path = tmp_path / "checkpoint"
    small(epochs=1).fit(*TRAIN, dev=TEST, checkpoint=path)
    renamed = [[label.replace("PER", "WHO") for label in labels] for labels in TRAIN[1]]
    changes = {
        "the labels": lambda: small(epochs=1).fit(TRAIN[0], renamed, dev=TEST, checkpoint=path),
        "the dev data": lambda: small(epochs=1).fit(*TRAIN, checkpoint=path),
        "the option seed": lambda: small(epochs=1, seed=1).fit(*TRAIN, dev=TEST, checkpoint=path),
        "the option model": lambda: small("bigru", epochs=1).fit(*TRAIN, dev=TEST, checkpoint=path),
    }
    for change, fit in changes.items():
        with pytest.raises(zengo.InputError, match=rf"changed: .*{change}\)"):
            fit()
    contents = modelfile.read(path)
    del contents.arrays[next(name for name in contents.arrays if name.startswith("adam."))]
    modelfile.write(path, contents)
    with pytest.raises(zengo.InputError, match="damaged"):
        small(epochs=1).fit(*TRAIN, dev=TEST, checkpoint=path)


@pytest.mark.parametrize(
    ("epochs", "steps_in_time", "stopped"),
    [(2, 99, "finished"), (2, 6, "time limit"), (9, 6, "time limit"), (None, 6, "time limit")],
)
def test_the_summary_says_whether_time_ran_out(epochs, steps_in_time, stopped, monkeypatch):
    """An epoch has four steps, and by this clock each takes a minute."""
    steps = []
    monkeypatch.setattr(training.time, "perf_counter", lambda: 60.0 * len(steps))
    tagger = small(epochs=epochs, minutes=steps_in_time).fit(*TRAIN, progress=steps.append)
    assert (tagger.summary["stopped"], tagger.summary["steps"]) == (stopped, min(steps_in_time, 8))


def test_training_stops_when_dev_data_stops_gaining():
    frames, labels = shifted_signs(60, 0)
    opposite = [["up" if y == "down" else "down" for y in each] for each in labels]
    tagger = small("window", epochs=500, batch_size=1, patience=5, learning_rate=0.002)
    summary = tagger.fit(frames, labels, dev=(frames, opposite)).summary
    assert (summary["stopped"], summary["best_epoch"]) == ("no gain on dev data", 1)
    assert summary["epochs"] == 6


def test_a_diverging_loss_keeps_the_best_weights_or_is_an_error(monkeypatch):
    with pytest.raises(zengo.InputError, match="diverged"):
        small(learning_rate=1e12).fit(*TRAIN)
    loss, calls = labelling.Member.loss, iter(range(10**6))

    def failing(*arguments):
        return loss(*arguments) * (1 if next(calls) < 50 else torch.nan)

    monkeypatch.setattr(labelling.Member, "loss", failing)
    tagger = small(epochs=40).fit(*TRAIN, dev=TEST)
    assert tagger.summary["stopped"] == "the loss diverged"
    assert tagger.evaluate(*TEST)["f1"] > 0.9


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("bilstm", {"c1": 1}, "has no option c1"),
        ("crf", {"epochs": 1}, "has no option epochs"),
        ("bilstm", {"cell": "gru"}, "does not fit"),
        ("window", {"lookahead": 2}, "does not fit"),
        ("bilstm", {"hidden": 10**6}, "from 1 to 8,192"),
        ("bilstm", {"hidden": 8192, "layers": 30}, "the limit is"),
        ("bilstm", {"dropout": 1}, "below 1"),
        ("bilstm", {"device": "abacus"}, "cannot be used"),
        ("merged+cnn", {}, "only as the last"),
        ("transformer", {}, "model must be one of"),
    ],
)
def test_unusable_options_are_refused(model, options, message):
    with pytest.raises(zengo.InputError, match=message):
        zengo.Tagger(model, **options).fit(*TRAIN)


def test_a_file_cannot_ask_for_a_larger_network_than_it_holds(bilstm, tmp_path):
    bilstm.save(tmp_path / "model")
    contents = modelfile.read(tmp_path / "model")
    contents.config["options"] |= {"hidden": 8192, "layers": 32}
    modelfile.write(tmp_path / "model", contents)
    with pytest.raises(zengo.InputError, match="damaged"):
        zengo.load(tmp_path / "model")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A tiny BERT that reads letter by letter, and 12 of them at a time."""
    import tokenizers
    import transformers

    letters = sorted({letter for tokens in TRAIN[0] for letter in "".join(tokens)})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{x}" for x in letters)]
    model = tokenizers.models.WordPiece({x: n for n, x in enumerate(pieces)}, unk_token="[UNK]")
    splitter, folder = tokenizers.Tokenizer(model), tmp_path_factory.mktemp("encoder")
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
    tagger = small(encoder=encoder, characters=0, epochs=30).fit(*TRAIN)
    assert tagger.evaluate(*TEST)["f1"] > 0.9
    tagger.save(tmp_path / "model")
    contents = modelfile.read(tmp_path / "model")
    contents.config["options"]["encoder"] = str(tmp_path / "gone")
    contents.config["encoder"]["attn_implementation"] = "no such code"
    modelfile.write(tmp_path / "model", contents)
    loaded = zengo.load(tmp_path / "model")
    tokens, labels = ["Anna", "lives", "in", "Oslo", "."], ["B-PER", "O", "O", "B-LOC", "O"]
    long, odd = loaded.predict([tokens * 60, ["", "[SEP]", "\ud800", "a" * 999]])
    assert np.mean(np.array(long) == labels * 60) > 0.9
    assert len(odd) == 4
    alone = tagger.confidences([tokens])[0]
    np.testing.assert_allclose(loaded.confidences([tokens, tokens * 9])[0], alone, atol=1e-5)
    with pytest.raises(zengo.InputError, match="cannot load the encoder"):
        small(encoder=tmp_path).fit(*TRAIN)


def test_a_checkpoint_is_refused_once_the_encoders_weights_have_changed(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    # Many encoders come without a pooler, which is then made at random.
    weights = {name: weight for name, weight in weights.items() if "pooler" not in name}
    safetensors.numpy.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    tagger = small(encoder=folder, epochs=1)
    for _ in range(2):
        tagger.fit(*TEST, checkpoint=tmp_path / "checkpoint")
    weights = {name: 2 * weight for name, weight in weights.items()}
    safetensors.numpy.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(zengo.InputError, match=r"\(changed: the encoder\)"):
        tagger.fit(*TEST, checkpoint=tmp_path / "checkpoint")


def test_encoders_trained_side_by_side_keep_their_seeds(encoder):
    def fit(seed):
        return pickle.dumps(small(encoder=encoder, epochs=2, seed=seed).fit(*TRAIN))

    state = torch.get_rng_state()
    alone = [fit(1), fit(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(fit, [1, 2])) == alone
    assert torch.equal(state, torch.get_rng_state())


def test_an_encoder_sees_across_the_edges_of_a_long_sequences_pieces(encoder, monkeypatch):
    tagger = small(encoder=encoder, epochs=1).fit(*TEST)
    tokens = [token for sentence in TEST[0] for token in sentence]
    [whole] = tagger.hidden_states([tokens])
    monkeypatch.setattr(scoring, "_LONGEST_READ_WHOLE", 5)
    monkeypatch.setattr(piecewise, "PIECE_LENGTH", 30)
    np.testing.assert_allclose(tagger.hidden_states([tokens])[0], whole, atol=1e-5)


def test_the_commands_train_resume_tag_stream_and_score(tmp_path):
    (tmp_path / "train").write_text(column_text(*TRAIN), encoding="utf-8")
    line = f"train train -o model --model lookahead --epochs 60 --batch-size 16 -j 1 {FLAGS}"
    with running(tmp_path, line) as run:
        while run.poll() is None and not (tmp_path / "model.checkpoint").exists():
            time.sleep(0.005)
        run.send_signal(signal.SIGINT)
        assert "run the same command to resume" in run.stderr.read()
    assert "resuming" in command(tmp_path, line, python=["-B"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "train"]
    assert json.loads(command(tmp_path, "eval model train --json"))["f1"] == 1
    assert "A lookahead tagger" in command(tmp_path, "inspect model")
    streamed = command(tmp_path, "tag model --stream", "Anna\r\nlives\n\nno\n")
    assert streamed == "Anna\tB-PER\nlives\tO\n\nno\tO\n"


def test_files_of_frames(tmp_path):
    frames, labels = shifted_signs(60, 0)
    columns = [[[f"{v:.2f}".replace(".", ",") for v in x[:, c]] for x in frames] for c in (0, 1)]
    (tmp_path / "train").write_text(column_text(*columns, labels, separator=";"))
    command(tmp_path, f"train train -o model --model gru --epochs 20 {FLAGS}")
    tagged = command(tmp_path, "tag model", '{"frames": [[0.987, 0], [-1.234, 0]]}\n')
    assert json.loads(tagged)["predicted"] == ["up", "down"]


@pytest.mark.parametrize(
    "text",
    [
        "pos\tgood, very good\nneg\tbad\n" * 6,
        "pos good, very good\r\nneg bad\r\n\r\n" * 6,
        "\ufeffsentence\tlabel\n" + "good, very good\tpos\nbad\tneg\n" * 6,
        "label,text\n" + 'pos,"good, very good"\nneg,bad\n,\n' * 6,
        '{"text": "good, very good", "label": "pos"}\n{"tokens": ["bad"], "label": "neg"}\n' * 6,
    ],
)
def test_files_of_labelled_sentences(text, tmp_path):
    numbered = "".join(
        line.replace("bad", f"bad{n}") for n, line in enumerate(text.splitlines(True))
    )
    (tmp_path / "file").write_text(numbered, encoding="utf-8", newline="")
    sentences = zengo.read(tmp_path / "file", whole_sequence=True)
    assert [sentence.label for sentence in sentences] == ["pos", "neg"] * 6
    assert sentences[0].tokens == ["good", ",", "very", "good"]


def test_whole_sequences_on_the_command_line(tmp_path):
    (tmp_path / "train").write_text("".join(f"pos\tgood {n}\nneg\tso bad\n" for n in range(30)))
    command(tmp_path, f"train train -o model --model bilstm --whole-sequence --epochs 20 {FLAGS}")
    assert json.loads(command(tmp_path, "eval model train --json"))["accuracy"] == 1
    lines = command(tmp_path, "tag model", "so bad\n\ngood 7\n").splitlines()
    assert [json.loads(line)["predicted"] for line in lines[::2]] == ["neg", "pos"]


def test_without_pytorch_a_network_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for build in (lambda: zengo.Tagger("bilstm"), zengo.Pronouncer):
        with pytest.raises(ImportError, match=r"\[neural\]"):
            build()
