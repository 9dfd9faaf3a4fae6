"""Taggers that learn from KNP files, and split raw text with the analyser."""

import json

import pytest

import zengo
from tests.support.analysed_corpora import KNP
from tests.support.commands import command


def test_knp_files_give_bunsetsu_and_entities(tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    (folder / "a.knp").write_text("\ufeff" + KNP, encoding="utf-8", newline="\r\n")
    first, second = zengo.read(folder)
    assert [label[0] for label in first.labels] == ["B", "I", "B", "I"]
    assert first.tokens[3] == "*"
    assert first.columns[2][2] == "基本形"
    assert second.tokens[2] == "\u3000"
    entities = [sentence.labels for sentence in zengo.read(folder, column="ne")]
    assert entities == [["B-LOCATION", "O", "O", "O"], ["B-PERSON", "I-PERSON", "O"]]


def test_a_faulty_morpheme_is_named_by_its_line(tmp_path):
    (tmp_path / "bad.knp").write_text(KNP.replace("に に に", "に"), encoding="utf-8")
    with pytest.raises(zengo.InputError, match="line 5"):
        zengo.read(tmp_path / "bad.knp")


def test_raw_text_goes_through_analyser_and_tagger_in_one_call(tmp_path):
    (tmp_path / "train.knp").write_text(KNP * 9, encoding="utf-8")
    command(tmp_path, "train train.knp --column ne -o model")
    assert json.loads(command(tmp_path, "eval model train.knp --json"))["f1"] == 1

    [span] = json.loads(command(tmp_path, "tag model -d jumandic", "京都に行く\n"))["spans"]
    assert (span["text"], span["label"], span["offsets"]) == ("京都", "LOCATION", [0, 2])

    tagger = zengo.load(tmp_path / "model")
    person, _ = tagger.with_analyzer(zengo.Analyzer("jumandic")).predict(["山田太郎", "京都"])
    assert person == ["B-PERSON", "I-PERSON"]
    with pytest.raises(zengo.InputError, match="use a JUMAN dictionary"):
        tagger.with_analyzer(zengo.Analyzer())
