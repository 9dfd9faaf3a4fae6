"""What `zengo analyze` writes, against MeCab and against the analyser's own tokens."""

import json
from xml.etree import ElementTree

import ipadic
import pytest

import zengo
from tests.support.commands import command
from tests.support.mecab import mecab_tagger, random_texts
from tests.support.miniature import FILES, write_dictionary

EVERY_MACRO = r"%m|%M|%pS|%s|%h|%c|%phl|%phr|%t|%pC|%pn|%pc|%ps|%pe|%pl|%pL|%L|%F\t[0,2,1,6]|%%\n"


def stripped_lines(text):
    """Return lines without the spaces at their ends, which fugashi strips from each text."""
    return [line.rstrip() for line in text.split("\n")]


@pytest.mark.parametrize("name", ["mecab", "wakati", "yomi", "chasen", "chasen2"])
def test_the_command_writes_mecabs_formats(name, tmp_path):
    texts = ["", *random_texts(200)]
    tagger = mecab_tagger(ipadic.DICDIR, "" if name == "mecab" else f"-O{name}")
    output = command(tmp_path, f"analyze -O{name}", "\ufeff" + "\r\n".join(texts))
    expected = "".join(tagger.parse(text) + "\n" for text in texts)
    assert stripped_lines(output) == stripped_lines(expected)


def test_every_macro_matches_mecab(tmp_path):
    dicrc = FILES["dicrc"] + "output-format-type = all\nbos-format-all = %S:\n"
    dicrc += f"node-format-all = {EVERY_MACRO}\nunk-format-all = {EVERY_MACRO}\n"
    changes = {"dicrc": dicrc, "pos-id.def": "名詞,* 7\n(助詞|記号) 3\n"}
    write_dictionary(tmp_path / "source", **changes)
    command(tmp_path, "compile source -o compiled")
    texts = random_texts(50, ["にわ", "とり", "に", "犬", "鶏", "ab", " に"])
    tagger = mecab_tagger(tmp_path / "compiled")
    expected = "".join(tagger.parse(text) + "\n" for text in texts)
    assert command(tmp_path, "analyze -d compiled", "\n".join(texts)) == expected


def test_a_format_with_no_template_for_unknown_words_keeps_them(tmp_path):
    assert command(tmp_path, "analyze -O simple", "zzq").startswith("zzq\t名詞")


def test_a_format_that_does_not_exist_is_refused(tmp_path):
    assert "must be one of" in command(tmp_path, "analyze -O nonsense", status=1)


def test_json_lines_hold_the_tokens(tmp_path):
    text = '"ｲﾇ"\\と 猫'
    output = command(tmp_path, "analyze -O jsonl --normalize", text + "\n\n")
    record, empty_record = map(json.loads, output.splitlines())
    assert record["text"] == text
    assert empty_record["tokens"] == []
    tokens = [
        (token["surface"], tuple(token["features"]), token["start"], token["end"])
        for token in record["tokens"]
    ]
    assert tokens == zengo.Analyzer(normalize=True)(text)


def test_json_lines_of_the_n_best_hold_their_probabilities(analyzer, tmp_path):
    lines = command(tmp_path, "analyze -N 3 --probabilities", "外国人参政権").splitlines()
    expected = [probability for _, probability in analyzer.lattice("外国人参政権").top(3)]
    assert [json.loads(line)["probability"] for line in lines] == pytest.approx(expected)


def test_the_command_draws_a_line(tmp_path):
    assert command(tmp_path, "analyze --svg", "犬\n").startswith("<svg")


def test_a_drawing_keeps_text_as_text(analyzer):
    root = ElementTree.fromstring(analyzer.lattice("<b>&犬\x01").svg())
    tags = {element.tag.partition("}")[2] for element in root.iter()}
    assert tags == {"svg", "rect", "text", "g", "title"}
    characters = [element.text for element in root if element.tag.endswith("text")]
    assert "".join(characters) == "<b>&犬\ufffd"
