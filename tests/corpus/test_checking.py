"""`zengo check`."""

import json

import pytest

import zengo
from tests.support.commands import command, write_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_check_finds_the_planted_mistakes(tmp_path):
    train = "Bo B-PER\nran O\n\nin O\nOslo I-LOC\n\nBo O\nran O\n\nAl B-PER\n\x1b[2J O\n"
    write_files(tmp_path, {"train": train, "dev": "Bo B-PER\nran O\n\nIBM B-ORG\nran O\n"})
    report = json.loads(command(tmp_path, "check train --dev dev --json"))
    assert report["first"][0] == {"tokens": ["Bo", "ran"], "labels": ["B-PER", "O"]}
    assert (report["scheme"], report["labels"]) == ("iob2", {"PER": 2, "LOC": 1})
    assert report["ill_formed"]["examples"] == ["train, line 5: 'Oslo' is labelled I-LOC"]
    assert report["conflicts"]["examples"] == [
        "train, line 7: 'Bo' is O here and B-PER at train, line 1"
    ]
    assert report["dev"]["shared"]["examples"] == ["dev, line 1: this is also at train, line 1"]
    assert (report["dev"]["new_labels"], report["dev"]["new_words"]) == (["ORG"], 0.25)
    text = command(
        tmp_path, "check - --dev dev", train.partition("Bo O\nran O\n\n")[2] + "\n" + train
    )
    assert "Al/B-PER \\x1b[2J/O" in text
    assert "labelled in two ways: 1" in text


def test_python_gets_all_that_the_command_prints(tmp_path, monkeypatch):
    train = [{"tokens": [["Bo", "N"], ["ran", "V"]], "labels": ["B-PER", "O"]}]
    write_files(tmp_path, {"train": train, "dev": train})
    monkeypatch.chdir(tmp_path)
    printed = json.loads(command(tmp_path, "check train --dev dev --json"))
    assert zengo.check("train", dev="dev") == printed
