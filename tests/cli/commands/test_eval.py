"""`zengo eval`, run as users run it."""

import json

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text
from tests.support.workspace import TEST_LABELS, TEST_TOKENS


def test_the_three_forms_of_eval_agree(workspace):
    gold = column_text(TEST_TOKENS, TEST_LABELS).replace("Oslo B-LOC", "Oslo O")
    (workspace / "gold.txt").write_text(gold, encoding="utf-8")
    tagged = command(workspace, "tag model gold.txt")
    lines = "model gold.txt", "--predictions -", "gold.txt --predictions -"
    reports = [json.loads(command(workspace, f"eval {line} --json", tagged)) for line in lines]
    gold_labels = [sentence.labels for sentence in zengo.read(workspace / "gold.txt")]
    expected = zengo.evaluate(gold_labels, TEST_LABELS)
    assert reports == [expected] * 3
    assert expected["precision"] < 1
    assert "iob2 spans, strict mode" in command(workspace, "eval model gold.txt --strict")
