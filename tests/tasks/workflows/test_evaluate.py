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
    assert zengo.evaluate_predictions(tmp_path / "predicted", tmp_path / "gold") == printed


def test_a_dictionary_and_its_analyses(tmp_path):
    write_dictionary(tmp_path / "sources")
    write_files(tmp_path, {"gold": ANALYSES})
    gold = tmp_path / "gold"
    assert zengo.evaluate_model(tmp_path / "sources", gold) == scores(tmp_path, "sources gold")
    assert zengo.evaluate_model("ipadic", gold) == scores(tmp_path, "ipadic gold")
    assert zengo.evaluate_predictions(gold, gold) == scores(tmp_path, "gold --predictions gold")


def test_a_report_is_the_same_and_spares_the_inputs(workspace, tmp_path):
    model = workspace / "model"
    gold = workspace / "test.txt"
    scores(workspace, f"model test.txt --report {tmp_path}/command.html")
    zengo.evaluate_model(model, gold, report=tmp_path / "python.html")
    assert (tmp_path / "python.html").read_bytes() == (tmp_path / "command.html").read_bytes()
    for report in (model, gold):
        with pytest.raises(zengo.InputError, match="overwrite an input"):
            zengo.evaluate_model(model, gold, report=report)
