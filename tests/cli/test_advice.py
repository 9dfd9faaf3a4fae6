"""Whatever an error message tells the user to do, works."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import zengo
from tests.support.commands import command, last_words, write_files
from tests.support.miniature import FILES, write_dictionary
from tests.support.synthetic import column_text, entity_corpus

TOKENS, LABELS = entity_corpus(30)
CLEAN = column_text(TOKENS, LABELS)
TAGS = [["NV"[len(token) % 2] for token in tokens] for tokens in TOKENS]
INNER_LABELS = [["B-LOC" if token == "York" else "O" for token in tokens] for tokens in TOKENS]
NESTED_SPANS = {"text": "Bank of Oslo", "spans": [[0, 12, "ORG"], [8, 12, "LOC"]]}
CONLLU = "1\ta\t_\t_\tX\t_\t_\t_\t_\tname=B-X\n2\tb\t_\t_\tY\t_\t_\t_\t_\tname=O|other=B-Y\n"
LABEL_STUDIO_TASK = {
    "data": {"title": "a", "body": "b"},
    "annotations": [{"result": [{"value": {"start": 0, "end": 1, "labels": ["X"]}}]}],
}
FEATURES = "A\tw=a\tp=x\nB\tw=b\tp=x\n"
SPANS_INSIDE_WORDS = [
    {"text": f"in {city} now", "spans": [[3, 6, "LOC"]]}
    for city in ["Oslo", "Lima", "Rome", "Graz"] * 6
]
JAPANESE = "犬 B-X\nと O\nにわ O\n"
LATIN = "é\tX\n".encode("cp1252")


class Case(NamedTuple):
    """A mistake and its remedy. The files are joined by "model", which is trained on CLEAN."""

    files: dict
    failing_command: str
    #: Part of that command's message.
    advice: str
    #: The command that follows the advice. If it starts with a space, it is added to the first.
    mended_command: str


CASES = [
    Case(
        {"f": column_text(TOKENS, INNER_LABELS, LABELS)},
        "check f",
        "name one with --column",
        " --column 3",
    ),
    Case({"f": "word,tag,label\na,X,Y\n"}, "check f", "name one with --column", " --column tag"),
    Case(
        {"f": "".join(f"a{n}\tb{n}\n" for n in range(30))},
        "check f",
        "name the labels' --column",
        " --column 2",
    ),
    Case(
        {"f": "see Oslo\nvisit Porto\nmeet Noor\nleave Graz\ncall Piet\n"},
        "train f -o m",
        "give --format columns",
        " --format columns",
    ),
    Case(
        {"f": "a X O\n" * 150_000 + "a Y O\n"},
        "check f",
        "with --input-columns, or none",
        " --input-columns none",
    ),
    Case(
        {"f": column_text(TOKENS, TAGS, LABELS), "g": column_text(TOKENS, TOKENS, TAGS, LABELS)},
        "check f g",
        "name them with --input-columns",
        " --input-columns 2",
    ),
    Case({"f": CLEAN + "a ?\n"}, "train f -o m", "name it with --unlabelled", " --unlabelled ?"),
    Case({"f": CLEAN + "a ?\n"}, "train f -o m", "plain with --scheme none", " --scheme none"),
    Case({"f": FEATURES}, "check f", "give --format columns", " --format columns"),
    Case(
        {"f": FEATURES},
        "check f",
        "zengo train --format crfsuite",
        "train f --format crfsuite -o m",
    ),
    Case(
        {"f": CONLLU},
        "train f -o m --column misc",
        "as in --column misc:name",
        "train f -o m --column misc:name",
    ),
    Case(
        {"f": CONLLU},
        "train f -o m",
        "--column, one of misc:name, misc:other",
        " --column misc:other",
    ),
    Case(
        {"f": CONLLU},
        "train f -o m --column upos",
        "choose a --column",
        "train f -o m --column xpos",
    ),
    Case(
        {"f": "# global.columns = ID MOT NER\n1\ta\tB-X\n"},
        "check f",
        "with --word-column",
        " --word-column mot",
    ),
    Case(
        {"f": [{"tokens": ["a"], "ner_tags": [1]}]},
        "train f -o m",
        "as in --label-names O,B-PER,I-PER",
        " --label-names O,B-PER,I-PER",
    ),
    Case(
        {"f": [{"tokens": ["a"], "upos": ["N"], "xpos": ["NN"]}]},
        "train f -o m",
        "name one with --column",
        " --column xpos",
    ),
    Case(
        {"f": [{"mots": ["a"], "labels": ["X"]}]},
        "train f -o m",
        "key with --word-column",
        " --word-column mots",
    ),
    Case(
        {"f": [{"tokens": ["a"], "meta": ["X"]}]},
        "train f -o m",
        "name it with --column",
        " --column meta",
    ),
    Case(
        {"f": [{"text": "a b", "label": "good"}]},
        "train f -o m",
        "needs --whole-sequence and, to train, a network such as --model cnn",
        " --whole-sequence --model cnn --epochs 1",
    ),
    Case(
        {"f": "text,label\na b,good\nc d,bad\n"},
        "check f",
        "needs --whole-sequence",
        " --whole-sequence",
    ),
    Case(
        {"f": "good\ta b\nbad\tc d\n"},
        "check f --format labelled-lines",
        "is for --whole-sequence",
        " --whole-sequence",
    ),
    Case(
        {"f": [LABEL_STUDIO_TASK]},
        "train f -o m",
        "with --word-column; it has title, body",
        " --word-column body",
    ),
    Case(
        {"f": [{"text": "a", "tokens": [{"start": 0, "end": 1}], "spans": {"x": [], "y": []}}]},
        "train f -o m",
        "with --column: x, y",
        " --column x",
    ),
    Case(
        {"f": SPANS_INSIDE_WORDS},
        "train f -o m",
        "give --tokens characters",
        " --tokens characters",
    ),
    Case({"f": LATIN}, "check f", "with --encoding NAME", " --encoding cp1252"),
    Case(
        {"f": CLEAN, "g": LATIN},
        "train f -o m --gazetteer g",
        "with --encoding g=NAME",
        " --encoding g=cp1252",
    ),
    Case(
        {"f": CLEAN, "g": "U\xe9:%x[0,0]\n".encode("cp1252")},
        "train f -o m --template g",
        "--encoding g=NAME",
        " --encoding g=cp1252",
    ),
    Case(
        {"f": CLEAN, "g": "é 1 2\n".encode("utf-16")},
        "train f -o m --model window --epochs 1 --vectors g",
        "--encoding g=NAME",
        " --encoding g=utf-16",
    ),
    Case(
        {"d/a": CLEAN, "d/b": [NESTED_SPANS]},
        "check d",
        "name the files one by one",
        "check d/a d/b",
    ),
    Case(
        {"d/a": "a b c\nd\n", "d/b": "word\n"},
        "tag model d --top 1",
        "give their --format",
        " --format text",
    ),
    Case({"f": CLEAN, "g": [NESTED_SPANS]}, "tag model f g", "give --jsonl", " --jsonl"),
    Case(
        {"f": CLEAN},
        "eval --predictions f",
        "zengo eval GOLD --predictions FILE",
        "eval f --predictions f",
    ),
    Case(
        {"f": [NESTED_SPANS]},
        "convert f -o g --to columns",
        "--to jsonl keeps it",
        "convert f -o g --to jsonl",
    ),
    Case(
        {"f": [{"tokens": ["a\tb"], "labels": ["X"]}]},
        "convert f -o g --to conllu",
        "--to jsonl keeps them",
        "convert f -o g --to jsonl",
    ),
    Case(
        {"f": [{"tokens": ["a", "b"], "labels": ["X", None]}]},
        "convert f -o g --to columns",
        "only --to jsonl",
        "convert f -o g --to jsonl",
    ),
    Case(
        {"f": [{"text": "a", "spans": [[0, 1, "A B"]]}]},
        "convert f -o g --to brat",
        "convert to jsonl",
        "convert f -o g --to jsonl",
    ),
    Case(
        {"d/a.txt": "a b c", "d/a.ann": "T1\tX 0 1;4 5\ta c\n"},
        "convert d -o g --to label-studio",
        "--to jsonl keeps it",
        "convert d -o g --to jsonl",
    ),
    Case(
        {"f": [{"id": 1, "text": "😀我去北京了。", "label": [[3, 5, "LOC"]]}]},
        "check f",
        "--offsets characters or",
        " --offsets characters",
    ),
    Case(
        {"f": column_text(TOKENS, TAGS, LABELS), "g": CLEAN},
        "train f g -o m",
        "train with --input-columns none",
        " --input-columns none",
    ),
    Case(
        {"f": "犬 N B-X\nと P O\n"},
        "train f -o m -d ipadic",
        "give --input-columns none",
        " --input-columns none",
    ),
    Case(
        {"f": JAPANESE},
        "train f -o m -d ipadic --tokens characters",
        "give one",
        "train f -o m -d ipadic",
    ),
]


@pytest.fixture(scope="module")
def model():
    return zengo.Tagger().fit(TOKENS, LABELS)


def follow(folder, failing, advice, mended, stdin=""):
    """Check that a command fails with this advice, and return the output of the mended one."""
    [error] = last_words(command(folder, failing, stdin, status=1))
    assert advice in error
    return command(folder, failing + mended if mended.startswith(" ") else mended, stdin)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.advice)
def test_the_advice_works(case, model, tmp_path):
    write_files(tmp_path, case.files)
    model.save(tmp_path / "model")
    follow(tmp_path, case.failing_command, case.advice, case.mended_command)


def test_a_label_that_a_file_cannot_hold(tmp_path):
    zengo.Tagger().fit([["a", "b"]], [["X\tY", "Z"]]).save(tmp_path / "model")
    write_files(tmp_path, {"columns": "a\nb\n", "conllu": CONLLU})
    for name in ("columns", "conllu"):
        assert "X\\tY" in follow(tmp_path, f"tag model {name}", "use --jsonl", " --jsonl")


def test_each_way_to_tag_text_without_spaces(tmp_path):
    write_files(tmp_path, {"f": JAPANESE * 3})
    command(tmp_path, "train f -o words")
    text = "犬とにわと犬とにわ\n"
    follow(tmp_path, "tag words", "name a --dictionary", " --dictionary ipadic", text)
    assert '"犬", "と", "にわ"' in command(tmp_path, "tag words", "犬 と にわ と\n")
    write_files(tmp_path, {"g": [{"text": "犬とにわ", "spans": [[0, 1, "X"]]}]})
    command(tmp_path, "train g -o characters")
    follow(tmp_path, "tag characters -d ipadic", "use it without one", "tag characters", text)


def test_a_dictionary_that_has_moved(tmp_path):
    write_dictionary(tmp_path / "tiny")
    write_files(tmp_path, {"f": JAPANESE, "user.csv": "猫犬\n"})
    command(tmp_path, "train f -o model -d tiny -u user.csv")
    for old, new in (("tiny", "moved"), ("user.csv", "words.csv")):
        (tmp_path / old).rename(tmp_path / new)
    advice = "name its --dictionary and any --user files"
    assert '"猫犬"' in follow(tmp_path, "tag model", advice, " -d moved -u words.csv", "猫犬と\n")


def test_sources_in_another_encoding_than_they_declare(tmp_path):
    write_dictionary(
        tmp_path / "tiny", "euc-jp", dicrc=FILES["dicrc"].replace("{charset}", "utf-8")
    )
    follow(tmp_path, "compile tiny -o out", "with --encoding NAME", " --encoding euc-jp")
    assert zengo.Analyzer(tmp_path / "out")("犬")[0].reading == "イヌ"


def test_a_list_that_numpy_cut_short(tmp_path):
    frame = pd.DataFrame({"tokens": [np.array(["a"] * 1001)], "labels": [np.array(["X"] * 1001)]})
    write_files(tmp_path, {"f": frame.to_csv(), "g": frame.to_json(orient="records", lines=True)})
    assert "1,001 tokens" in follow(tmp_path, "check f", "export it as JSON Lines", "check g")


def test_a_file_named_by_a_string_in_python(tmp_path):
    write_files(tmp_path, {"f": "Ada\tB-PER\nran\tO\n"})
    with pytest.raises(zengo.InputError, match=r"for a file, a pathlib\.Path"):
        zengo.Tagger().fit(str(tmp_path / "f"))
    tagger = zengo.Tagger().fit(tmp_path / "f")
    with pytest.raises(zengo.InputError, match="takes one string"):
        tagger.tokenise(["Ada ran"])
    assert tagger.tokenise("Ada ran").tokens == ["Ada", "ran"]
