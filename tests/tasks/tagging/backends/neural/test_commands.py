"""Neural taggers on the command line, and the files that only they read."""

import json
import signal
import time

import pytest

import zengo
from tests.support.commands import command, running
from tests.support.small_networks import SMALL_FLAGS, TRAIN, shifted_signs
from tests.support.synthetic import column_text


def test_the_commands_train_resume_tag_stream_and_score(tmp_path):
    (tmp_path / "train").write_text(column_text(*TRAIN), encoding="utf-8")
    line = f"train train -o model --model lookahead --epochs 60 --batch-size 16 -j 1 {SMALL_FLAGS}"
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


def test_frames_are_read_from_columns_with_decimal_commas(tmp_path):
    frames, labels = shifted_signs(60, 0)
    columns = [[[f"{v:.2f}".replace(".", ",") for v in x[:, c]] for x in frames] for c in (0, 1)]
    (tmp_path / "train").write_text(column_text(*columns, labels, separator=";"))
    command(tmp_path, f"train train -o model --model gru --epochs 20 {SMALL_FLAGS}")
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
def test_sentences_with_one_label_each_are_read_in_any_layout(text, tmp_path):
    numbered = "".join(
        line.replace("bad", f"bad{n}") for n, line in enumerate(text.splitlines(True))
    )
    (tmp_path / "file").write_text(numbered, encoding="utf-8", newline="")
    sentences = zengo.read(tmp_path / "file", whole_sequence=True)
    assert [sentence.label for sentence in sentences] == ["pos", "neg"] * 6
    assert sentences[0].tokens == ["good", ",", "very", "good"]


def test_the_commands_label_whole_sequences(tmp_path):
    (tmp_path / "train").write_text("".join(f"pos\tgood {n}\nneg\tso bad\n" for n in range(30)))
    command(
        tmp_path, f"train train -o model --model bilstm --whole-sequence --epochs 20 {SMALL_FLAGS}"
    )
    assert json.loads(command(tmp_path, "eval model train --json"))["accuracy"] == 1
    lines = command(tmp_path, "tag model", "so bad\n\ngood 7\n").splitlines()
    assert [json.loads(line)["predicted"] for line in lines[::2]] == ["neg", "pos"]
