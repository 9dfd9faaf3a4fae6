"""Several columns of labels at once."""

import io
import json

import pytest

import zengo
from tests.support.commands import command
from zengo import InputError, Tagger
from zengo.tasks.tagging.base import predictor_of

SENTENCES = [
    [
        ("Ann", "PROPN", "NNP", "B-PER"),
        ("Lee", "PROPN", "NNP", "I-PER"),
        ("ran", "VERB", "VBD", "O"),
    ],
    [("dogs", "NOUN", "NNS", "O"), ("run", "VERB", "VBP", "O")],
    [("Bo", "PROPN", "NNP", "B-PER"), ("runs", "VERB", "VBZ", "O")],
] * 4
WORDS = [[row[0] for row in rows] for rows in SENTENCES]
JOINT = [["\t".join(row[1:]) for row in rows] for rows in SENTENCES]


def conllu(is_labelled=True):
    def line(number, word, upos, xpos, entity):
        if not is_labelled:
            return f"{number}\t{word}\t_\t_\t_\t_\t0\t_\t_\tSpaceAfter=No\n"
        return f"{number}\t{word}\t_\t{upos}\t{xpos}\t_\t0\t_\t_\tSpaceAfter=No|NER={entity}\n"

    blocks = ("".join(line(n, *row) for n, row in enumerate(rows, 1)) for rows in SENTENCES)
    return "\n".join(blocks) + "\n"


def columns(separator=" ", header=""):
    blocks = ("".join(separator.join(row) + "\n" for row in rows) for rows in SENTENCES)
    return header + "\n".join(blocks)


def records():
    keys = "tokens", "pos", "fine", "ner"
    return [dict(zip(keys, map(list, zip(*rows, strict=True)), strict=True)) for rows in SENTENCES]


FILES = {
    "train.conllu": (conllu(), "upos,xpos,misc:NER"),
    "train.txt": (columns(), "2,3,4"),
    "train.csv": (columns(",", "word,pos,fine,ner\n"), ["pos", "fine", "ner"]),
    "train.jsonl": ("".join(json.dumps(record) + "\n" for record in records()), "pos, fine, ner"),
    "rows.csv": (
        "tokens,pos,fine,ner\n"
        + "".join(",".join(f'"{cell}"' for cell in each.values()) + "\n" for each in records()),
        "pos,fine,ner",
    ),
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (text, _) in FILES.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize("name", FILES)
def test_every_format_joins_its_columns(tmp_path, name):
    _, column = FILES[name]
    assert [sentence.labels for sentence in zengo.read(name, column=column)] == JOINT
    tagger = zengo.train(name, "model", column=column)
    assert tagger.predict(WORDS) == JOINT
    scores = zengo.evaluate_model("model", name, **{"column": column} if name == "rows.csv" else {})
    assert scores["accuracy"] == 1
    assert [each["scheme"] for each in scores["columns"].values()] == [None, None, "iob2"]


@pytest.mark.parametrize("model", ["crf", "hmm"])
def test_tagging_fills_every_column_of_conllu(tmp_path, model):
    zengo.train("train.conllu", "model", model=model, column="misc:NER,xpos,upos")
    (tmp_path / "new.conllu").write_text(conllu(is_labelled=False))
    output = io.StringIO()
    zengo.tag("model", "new.conllu", output)
    assert output.getvalue() == conllu()
    with pytest.raises(InputError, match="labels fill 3 column"):
        zengo.tag("model", "new.conllu", io.StringIO(), column="upos")


def test_a_file_of_columns_gains_one_for_each_and_can_be_scored(tmp_path):
    command(tmp_path, "train train.txt --column 4,2 --input-columns none -o model")
    tagged = command(tmp_path, "tag model train.txt")
    assert tagged.startswith("Ann PROPN NNP B-PER B-PER PROPN\n")
    (tmp_path / "tagged.txt").write_text(tagged.replace("I-PER PROPN\n", "O PROPN\n", 1))
    scores = zengo.evaluate_predictions("tagged.txt", column="4,2")
    assert scores["accuracy"] == scores["columns"]["4"]["accuracy"] == 27 / 28
    assert scores["columns"]["4"]["f1"] == 7 / 8
    assert scores["columns"]["2"]["accuracy"] == 1
    assert scores["sentence_accuracy"] == 11 / 12
    assert "wholly right 100.00%" in command(tmp_path, "eval model train.txt")


def test_python_gives_the_columns_by_name(tmp_path):
    tagger = Tagger(column="upos,xpos").fit(tmp_path / "train.conllu")
    assert tagger.label_columns == ["upos", "xpos"]
    expected = {"upos": ["NOUN", "VERB"], "xpos": ["NNS", "VBP"]}
    assert tagger.predict_columns(["dogs run"]) == [expected]
    assert tagger.predict_records(["dogs run"])[0]["predicted_columns"] == expected
    assert list(tagger.evaluate(tmp_path / "train.conllu")["columns"]) == ["upos", "xpos"]
    assert Tagger().fit(WORDS, JOINT).label_columns == ["1", "2", "3"]
    with pytest.raises(InputError, match="only one column"):
        Tagger().fit(tmp_path / "train.conllu").predict_columns(["dogs run"])


def test_one_column_can_be_fixed_and_the_others_predicted():
    tagger = Tagger(unlabelled="?").fit(WORDS, JOINT)
    [labels] = tagger.predict([["dogs", "run"]], fixed=[["?\t?\t?", "?\tVBZ\t?"]])
    assert labels == ["NOUN\tNNS\tO", "VERB\tVBZ\tO"]
    with pytest.raises(InputError, match="no label with 'NOUN' and 'VBZ'"):
        tagger.predict([["dogs"]], fixed=[["NOUN\tVBZ\t?"]])


def test_a_crf_has_weights_for_each_value_that_joint_labels_share():
    parts = predictor_of(Tagger().fit(WORDS, JOINT)).scorer.crf.parts
    assert parts.names == ["1:PROPN", "1:VERB", "2:NNP", "3:O"]
    assert parts.weights.values.any()


@pytest.mark.parametrize(
    ("name", "column", "message"),
    [
        ("train.conllu", "upos,upos", "names one column twice"),
        ("train.conllu", "upos,tags", "not 'tags'"),
        ("train.conllu", "upos,form", "both in FORM"),
        ("train.txt", "2,2", "has another use"),
        ("train.txt", "2,9", "not '9'"),
        ("train.jsonl", "pos,tags", "tags"),
    ],
)
def test_bad_columns(name, column, message):
    with pytest.raises(InputError, match=message):
        zengo.read(name, column=column)


def test_the_models_names_apply_in_any_order_and_any_format(tmp_path):
    zengo.train("train.conllu", "treebank", column="upos,xpos")
    output = io.StringIO()
    zengo.tag("treebank", "train.conllu", output, column="XPOS,upos")
    assert output.getvalue() == conllu()
    (tmp_path / "other.csv").write_text(columns(",", "word,upos,xpos,entity\n"))
    assert zengo.evaluate_model("treebank", "other.csv")["accuracy"] == 1


@pytest.mark.parametrize("name", ["train.csv", "train.jsonl"])
def test_predictions_of_other_columns_are_refused(name):
    zengo.train(name, "model", column="pos,fine,ner")
    tagged = name.replace("train", "tagged")
    zengo.tag("model", name, tagged)
    assert zengo.evaluate_predictions(tagged, column="pos,fine,ner")["accuracy"] == 1
    for column in ("fine", "pos,fine"):
        with pytest.raises(InputError, match="name as many gold ones"):
            zengo.evaluate_predictions(tagged, column=column)
    with pytest.raises(InputError, match="gold column 1 matches predicted column 2"):
        zengo.evaluate_predictions(tagged, column="fine,pos,ner")


def test_they_convert_to_columns(tmp_path):
    zengo.convert("train.conllu", "converted.txt", to="columns", column="upos,xpos,misc:NER")
    assert (tmp_path / "converted.txt").read_text() == columns("\t") + "\n"


def test_an_empty_column_is_not_taken_for_a_mostly_empty_one():
    labels = [["A\t_\tx", "B\t_\t_", "B\t_\t_", "B\t_\t_"]]
    assert zengo.evaluate(labels, [labels[0][:1] * 4])["columns"]["3"]["accuracy"] == 0.25
