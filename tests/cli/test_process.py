"""A user's mistake ends a command with one line and the right exit status."""

import re

import pytest

from tests.support.commands import command, last_words


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train ragged.txt -o m", "ragged.txt, line 3: 1 field"),
        ("train train.txt --dev ragged.txt -o m", "ragged.txt, line 3"),
        ("train wide.txt --dev test.txt -o m", "test.txt: there is no label column"),
        ("train latin.txt -o m", "latin.txt, line 2: this is not utf-8"),
        ("train empty.txt -o m", "empty.txt: the file has no tokens"),
        ("train missing.txt -o m", "missing.txt: No such file"),
        ("train blank.conllu --column xpos -o m", "the xpos column is empty"),
        ("train ragged.txt -o missing/m", "missing/m: cannot write the model"),
        ("train train.txt -o .", "cannot write the model"),
        ("train train.txt -o train.txt", "would overwrite an input"),
        ("train train.txt -o m --c2 nan", "c2 must be a finite number"),
        ("train train.txt -o m --model nonsense", "model must be one of"),
        ("train train.txt -o m --model lm --column 2", "--column is only for taggers"),
        ("train train.txt -o m --model lm --targets test.txt", "only for a seq2seq model"),
        ("train train.txt -o m --model seq2seq --dev-targets test.txt", "goes with a --dev file"),
        ("train features.txt -o m --format crfsuite --epochs 2", "--epochs does not apply"),
        ("train train.txt -o m --encoding missing=utf-8", "there is no such file"),
        ("generate model test.txt", "this model does not generate"),
        ("count features.zengo test.txt", "features.zengo: this model reads Python features"),
        ("tag model test.txt --stream --top 2", "--stream reads bare tokens"),
        ("eval features.zengo features.txt --report m", "--report is for taggers"),
        ("tag train.txt test.txt", "train.txt: not a zengo model"),
        ("tag model ragged.txt", "ragged.txt, line 3"),
        ("tag features.zengo test.txt", "reads features, and knows none here"),
        ("eval model", "eval takes MODEL and GOLD"),
        ("eval model train.conllu", "is this the right column"),
        ("eval --predictions test.txt", "no gold labels"),
        ("eval train.txt --predictions test.txt", r"test.txt, line \d+: .* where train.txt, line"),
    ],
)
def test_a_mistake_is_one_line(workspace, line, message):
    [error] = last_words(command(workspace, line, status=1))
    assert re.fullmatch(f"zengo: .*{message}.*", error)
    assert not (workspace / "m").exists()


@pytest.mark.parametrize(
    "line",
    [
        "tag",
        "nonsense",
        "tag model --top 0",
        "demo --nonsense",
        "train a -o m --max-iterations 0",
        "analyze -N 0",
        "train a -o m --c2 high",
    ],
)
def test_a_usage_mistake_is_one_line(workspace, line):
    assert re.fullmatch(r"zengo: .* See --help\.\n", command(workspace, line, status=2))
