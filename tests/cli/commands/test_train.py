"""`zengo train`, run as users run it."""

import zengo
from tests.support.commands import command, scores, write_files
from tests.support.synthetic import column_text
from tests.support.workspace import TRAIN_LABELS, TRAIN_TOKENS


def test_the_command_line_and_python_train_the_same_model(workspace, tmp_path):
    train = zengo.read(workspace / "train.txt")
    dev = zengo.read(workspace / "test.txt")
    zengo.Tagger().fit(train, dev=dev).save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == (workspace / "model").read_bytes()


def test_several_files_and_folders(workspace, tmp_path):
    first_half = column_text(TRAIN_TOKENS[:99], TRAIN_LABELS[:99]).rstrip()
    second_half = column_text(TRAIN_TOKENS[99:], TRAIN_LABELS[99:])
    write_files(tmp_path, {"a.txt": first_half, "rest/b.txt": second_half, "rest/empty.txt": ""})
    command(tmp_path, f"train a.txt rest --dev {workspace}/test.txt -o model")
    assert (tmp_path / "model").read_bytes() == (workspace / "model").read_bytes()
    assert command(tmp_path, "tag model a.txt rest") == command(workspace, "tag model train.txt")
    assert scores(tmp_path, "model a.txt rest") == scores(workspace, "model train.txt")


def test_some_tokens_may_be_unlabelled(workspace):
    partial_labels = [list(labels) for labels in TRAIN_LABELS]
    for sentence, labels in enumerate(partial_labels):
        for token in range(-sentence % 3, len(labels), 3):
            labels[token] = "?"
    corpus = column_text(TRAIN_TOKENS, partial_labels)
    command(workspace, "train - --unlabelled ? -o partial", corpus)
    assert scores(workspace, "partial test.txt")["f1"] == 1
