"""Which column of a CoNLL-U file `zengo tag` fills in."""

import json
import re

import pytest

import zengo
from tests.support.commands import command
from tests.support.synthetic import CONLLU
from zengo.corpus.detect.treebanks import STANDARD_COLUMNS


def test_conllu_keeps_everything_but_the_models_column(workspace):
    command(workspace, "train train.conllu --column xpos -o xpos")
    assert "VBP" not in (workspace / "blank.conllu").read_text()
    assert command(workspace, "tag xpos blank.conllu") == CONLLU
    assert json.loads(command(workspace, "eval xpos train.conllu --json"))["accuracy"] == 1
    wrong = (CONLLU * 5).replace("AUX", "VERB")
    assert "accuracy 75.00%" in command(workspace, "eval train.conllu --predictions -", wrong)


@pytest.mark.parametrize("column", ["upos", "xpos", "lemma", "deprel"])
def test_a_tagger_from_python_fills_the_column_that_it_learnt(workspace, tmp_path, column):
    sentences = zengo.read(workspace / "train.conllu", column=column)
    zengo.Tagger().fit(sentences).save(tmp_path / "m")
    rows = [line.split("\t") for line in CONLLU.split("\n")]
    for row in rows:
        if row[0].isdecimal():
            row[STANDARD_COLUMNS.index(column)] = "_"
    assert command(tmp_path, "tag m", "\n".join(map("\t".join, rows))) == CONLLU


def test_labels_from_elsewhere_replace_no_other_kind_in_a_treebank(workspace, tmp_path):
    sentences = zengo.read(workspace / "train.conllu", column="xpos")
    tokens = [sentence.tokens for sentence in sentences]
    labels = [sentence.labels for sentence in sentences]
    zengo.Tagger().fit(tokens, labels).save(tmp_path / "penn")
    assert command(tmp_path, f"tag penn {workspace}/blank.conllu") == CONLLU
    assert command(tmp_path, "tag penn", CONLLU) == CONLLU

    nearly_universal = [["AUX", "PART", "V"], ["SYM"]] * 5
    zengo.Tagger().fit(tokens, nearly_universal).save(tmp_path / "nearly")
    rows = re.findall(r"(?m)^\d\t.*", command(tmp_path, f"tag nearly {workspace}/blank.conllu"))
    assert rows[2].split("\t")[3:5] == ["VERB", "V"]

    for sentence in sentences:
        sentence.labels = ["long" if len(token) > 2 else "short" for token in sentence.tokens]
    zengo.Tagger().fit(sentences).save(tmp_path / "lengths")
    tagged = command(tmp_path, "tag lengths", CONLLU)
    assert re.findall(r"Label=(\w+)", tagged) == ["short", "long", "long", "short"]
    assert re.sub(r"Label=\w+", "_", tagged) == CONLLU
