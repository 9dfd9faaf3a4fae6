"""Folders of brat's texts and annotations."""

import json

import pytest

import zengo
from tests.support.annotated_texts import TEXT
from tests.support.commands import command, found_spans, scores, write_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BRAT = {
    "brat/a.txt": "😀 Ada King\nsaw New\nYork and Oslo.\n",
    "brat/a.ann": "T1\tPER 2 10\tAda King\nT2\tLOC 15 18;19 23\tNew York\nT3\tPER 6 10\tKing\n"
    "T4\tLOC 15 18;28 32\tNew Oslo\nR1\tSaw Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tsure\n",
    "brat/none.txt": "No.",
    "brat/none.ann": "\n",
    "brat/opened.txt": TEXT,
    "brat/opened.ann": "",
    "brat/unopened.txt": TEXT,
    "brat/annotation.conf": "[entities]\nPER\n",
}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"brat/a.txt": "\ufeff" + BRAT["brat/a.txt"], "brat/a.ann": "\ufeff" + BRAT["brat/a.ann"]},
        {name: BRAT[name].replace("\n", "\r\n") for name in ("brat/a.txt", "brat/a.ann")},
        {
            "brat/a.ann": "T1\tPER 3 11\tAda King\nT2\tLOC 16 19;20 24\tNew York\n"
            "T3\tPER 7 11\tKing\n"
        },
    ],
)
def test_a_brat_folder(changes, tmp_path):
    write_files(tmp_path, BRAT | changes)
    with pytest.warns(UserWarning, match="2 unannotated texts"):
        first, second = zengo.read_documents(tmp_path / "brat")
    assert [span.text.split() for span in first.spans] == [
        ["Ada", "King"],
        ["King"],
        ["New", "York"],
    ]
    assert (first.id, len(first.sentences), second.text, second.spans) == ("a", 2, "No.", [])
    assert zengo.read_documents(sorted((tmp_path / "brat").iterdir())) == [first, second]


def test_brat_on_the_command_line_counts_every_span(tmp_path):
    write_files(tmp_path, BRAT)
    command(tmp_path, "train brat -o model --c1 0 --c2 0.01")
    report = scores(tmp_path, "model brat --report report.html")
    assert (report["support"], report["labels"]["PER"]["recall"]) == (4, 1)
    assert "<td>4</td></tr>" in (tmp_path / "report.html").read_text()
    output = command(tmp_path, "tag model brat --top 2")
    first, *others = map(json.loads, output.splitlines())
    assert (first["id"], first["text"], len(others)) == ("a", BRAT["brat/a.txt"], 3)
    assert found_spans(output)[0][0] == ("Ada King", "PER")
    assert first["top"][0]["labels"] == first["predicted"]
    write_files(tmp_path, {"tagged": output})
    assert scores(tmp_path, "model tagged") == scores(tmp_path, "model brat")


def test_a_document_of_several_sentences_gets_one_count(tmp_path):
    write_files(tmp_path, BRAT | {"brat/a.ann": "T1\tPER 2 10\tAda King\n"})
    command(tmp_path, "train brat -o model")
    first = json.loads(command(tmp_path, "tag model brat --count PER").splitlines()[0])
    assert sum(first["counts"]["PER"]) == pytest.approx(1)
