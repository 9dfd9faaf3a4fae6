"""`evaluate_model` and `evaluate_predictions` return what `zengo eval --json` prints."""

import pytest

import zengo
from tests.support.commands import scores, write_files
from tests.support.miniature import write_dictionary

ANALYSES = "犬\t名詞,一般,*,*,*,*,犬,イヌ,イヌ\nと\t助詞,格助詞,*,*,*,*,と,ト,ト\nEOS\n"


@pytest.mark.parametrize(
    ("model", "gold"), [("model", "test.txt"), ("features.zengo", "features.txt")]
)
def test_a_model_or_its_path(workspace, model, gold):
    printed = scores(workspace, f"{model} {gold} --strict")
    assert printed["accuracy"] == 1
    for given in (workspace / model, zengo.load(workspace / model)):
        assert zengo.evaluate_model(given, workspace / gold, strict=True) == printed


def test_predictions_beside_their_gold_labels_or_apart(tmp_path):
    files = {
        "both": "Ada B-PER B-PER\nmet O O\nBo B-PER O\n",
        "gold": "Ada B-PER\nmet O\nBo B-PER\n",
        "predicted": "Ada B-PER\nmet O\nBo O\n",
    }
    write_files(tmp_path, files)
    printed = scores(tmp_path, "--predictions both --jobs 1")
    assert (printed["precision"], printed["recall"]) == (1, 0.5)
    assert zengo.evaluate_predictions(tmp_path / "both") == printed
    assert zengo.evaluate_predictions(tmp_path / "predicted", gold=tmp_path / "gold") == printed


def test_a_dictionary_and_its_analyses(tmp_path):
    write_dictionary(tmp_path / "sources")
    write_files(tmp_path, {"gold": ANALYSES})
    gold = tmp_path / "gold"
    assert zengo.evaluate_model(tmp_path / "sources", gold) == scores(tmp_path, "sources gold")
    assert zengo.evaluate_model("ipadic", gold) == scores(tmp_path, "ipadic gold")
    assert zengo.evaluate_predictions(gold, gold=gold) == scores(
        tmp_path, "gold --predictions gold"
    )


def test_a_report_is_the_same_and_spares_the_inputs(workspace, tmp_path):
    model = workspace / "model"
    gold = workspace / "test.txt"
    scores(workspace, f"model test.txt --report {tmp_path}/command.html")
    zengo.evaluate_model(model, gold, report=tmp_path / "python.html")
    assert (tmp_path / "python.html").read_bytes() == (tmp_path / "command.html").read_bytes()
    for report in (model, gold):
        with pytest.raises(zengo.InputError, match="overwrite an input"):
            zengo.evaluate_model(model, gold, report=report)


def record_with_a_line_break(name):
    tokens = [(0, len(name)), (len(name), len(name) + 1), (len(name) + 1, len(name) + 4)]
    text = f"{name}\nran"
    return {
        "text": text,
        "tokens": [{"text": text[start:end], "start": start, "end": end} for start, end in tokens],
        "spans": [{"start": 0, "end": len(name), "label": "PER"}],
        "answer": "accept",
        "_view_id": "ner_manual",
    }


@pytest.fixture
def gold_and_tagged(tmp_path):
    """Give a tagger that takes a line break for a place, a file of records, and its output."""
    tagger = zengo.Tagger().fit([["Ann", "\n", "ran"]] * 5, [["B-PER", "B-LOC", "O"]] * 5)
    write_files(tmp_path, {"gold.jsonl": [record_with_a_line_break("Ann")] * 3})
    zengo.tag(tagger, tmp_path / "gold.jsonl", tmp_path / "tagged.jsonl")
    return tagger, tmp_path / "gold.jsonl", tmp_path / "tagged.jsonl"


def test_a_wrong_span_on_white_space_counts_in_a_file_as_it_does_for_the_model(gold_and_tagged):
    tagger, gold, tagged = gold_and_tagged
    assert zengo.evaluate_model(tagger, gold)["precision"] == 0.5
    assert zengo.evaluate_predictions(tagged, gold=gold)["precision"] == 0.5


def test_gold_and_predictions_the_wrong_way_round_are_refused(gold_and_tagged):
    _, gold, tagged = gold_and_tagged
    with pytest.raises(zengo.InputError, match="the other way round"):
        zengo.evaluate_predictions(gold, gold=tagged)
