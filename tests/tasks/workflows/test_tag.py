"""`zengo.tag` and `zengo.count` give what their commands give."""

import io
import json

import pytest

import zengo
from tests.support.commands import command


@pytest.mark.parametrize(
    ("model", "file", "flags", "keywords"),
    [
        ("model", "test.txt", "", {}),
        ("model", "train.conllu", "", {}),
        ("model", "wide.txt", "--word-column 2 --jsonl", {"word_column": 2, "jsonl": True}),
        ("model", "test.txt", "--top 2 --count PER", {"top": 2, "count": "PER"}),
        ("model", "latin.txt", "--encoding latin-1", {"encoding": "latin-1"}),
        ("features.zengo", "features.txt", "", {}),
        ("features.zengo", "features.txt", "--jsonl", {"jsonl": True}),
    ],
)
def test_tag_writes_what_the_command_prints(workspace, tmp_path, model, file, flags, keywords):
    printed = command(workspace, f"tag {model} {file} {flags}")
    assert printed
    stream = io.StringIO()
    zengo.tag(workspace / model, workspace / file, stream, **keywords)
    assert stream.getvalue() == printed
    zengo.tag(zengo.load(workspace / model), [workspace / file], tmp_path / "out", **keywords)
    assert (tmp_path / "out").read_text("utf-8") == printed


@pytest.mark.parametrize("output", ["test.txt", "model"])
def test_tag_overwrites_neither_its_input_nor_its_model(workspace, output):
    with pytest.raises(zengo.InputError, match="overwrite an input"):
        zengo.tag(workspace / "model", workspace / "test.txt", workspace / output)


@pytest.mark.parametrize(
    ("keywords", "cause"), [({"colum": 2}, "no option colum;"), ({"top": 0}, "top must be")]
)
def test_a_wrong_keyword_is_refused(workspace, keywords, cause):
    with pytest.raises(zengo.InputError, match=cause):
        zengo.tag(workspace / "model", workspace / "test.txt", io.BytesIO(), **keywords)


def test_count_returns_what_the_command_prints_as_json(workspace):
    counts = zengo.count(workspace / "model", workspace / "test.txt")
    assert counts == json.loads(command(workspace, "count model test.txt --json"))
    assert list(counts) == ["LOC", "PER"]
    people = zengo.count(workspace / "model", workspace / "test.txt", labels="PER")
    assert people == {"PER": counts["PER"]}
