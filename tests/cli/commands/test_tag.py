"""`zengo tag`, run as users run it."""

import json

import pytest

import zengo
from tests.support.commands import command, outcome
from tests.support.synthetic import column_text
from tests.support.workspace import TEST_LABELS, TEST_TOKENS, TRAIN_LABELS, TRAIN_TOKENS


@pytest.mark.parametrize("separator", [" ", "\t", ";"])
def test_columns_come_back_line_for_line(workspace, separator):
    text = column_text(TEST_TOKENS, TEST_LABELS, separator=separator)
    tagged = column_text(TEST_TOKENS, TEST_LABELS, TEST_LABELS, separator=separator)
    assert command(workspace, "tag model", "\n" + text) == "\n" + tagged


def test_gold_labels_are_not_taken_for_a_missing_input_column(workspace):
    command(workspace, "train wide.txt -o two")
    assert "an input column is missing" in command(workspace, "tag two test.txt", status=1)
    command(
        workspace,
        "train - -o stacked --input-columns 2",
        column_text(TRAIN_TOKENS, TRAIN_LABELS, TRAIN_LABELS),
    )
    assert command(workspace, "tag stacked test.txt") == column_text(
        TEST_TOKENS, TEST_LABELS, TEST_LABELS
    )


def test_a_model_of_words_finds_them_among_other_columns(workspace):
    _, output, errors = outcome(workspace, "tag model wide.txt")
    assert output == column_text(TEST_TOKENS, TEST_TOKENS, TEST_LABELS, TEST_LABELS)
    assert "left out column 2" in errors
    assert command(workspace, "tag model swapped.txt") == column_text(
        TEST_LABELS, TEST_TOKENS, TEST_LABELS
    )


def test_bare_tokens_and_document_markers(workspace):
    text = "-DOCSTART-\r\n\r\n" + column_text(TEST_TOKENS)
    tagged = "-DOCSTART-\tO\n\n" + column_text(TEST_TOKENS, TEST_LABELS, separator="\t")
    assert command(workspace, "tag model", text) == tagged
    assert command(workspace, "tag model", "") == ""


@pytest.mark.parametrize("lines", [1, 9])
def test_raw_text_keeps_its_offsets(workspace, lines):
    output = command(workspace, "tag model", "太郎  lives in Oslo.\n\n" * lines).splitlines()
    assert len(output) == 2 * lines
    first = json.loads(output[0])
    assert first["tokens"] == ["太郎", "lives", "in", "Oslo", "."]
    assert first["offsets"] == [[0, 2], [4, 9], [10, 12], [13, 17], [17, 18]]
    assert first["predicted"] == ["B-PER", "O", "O", "B-LOC", "O"]
    spans = [(span["text"], span["offsets"]) for span in first["spans"]]
    assert spans == [("太郎", [0, 2]), ("Oslo", [13, 17])]


def test_probabilities_are_the_ones_python_gives(workspace):
    tagger = zengo.load(workspace / "model")
    tokens = ["Bo", "York", "met", "Anna"]
    request = {"tokens": tokens, "queries": [{"start": 0, "end": 2, "label": "LOC"}]}
    answer = json.loads(command(workspace, "tag model --top 3 --count PER", json.dumps(request)))
    spans = [
        (span["start"], span["end"], span["label"], span["probability"]) for span in answer["spans"]
    ]
    top = [(path["labels"], path["probability"]) for path in answer["top"]]
    assert [spans] == tagger.spans([tokens])
    assert [top] == tagger.top([tokens], 3)
    assert [answer["entropy"]] == tagger.entropy([tokens])
    assert answer["queries"][0]["probability"] == tagger.span_probability(tokens, 0, 2, "LOC")
    assert answer["counts"]["PER"] == tagger.counts([tokens], "PER")[0].probabilities.tolist()


def test_labels_in_the_input_can_be_kept(workspace):
    tagged = command(workspace, "tag model --unlabelled ?", "Anna B-LOC\nlives ?\nin ?\nOslo ?\n")
    assert tagged == "Anna B-LOC B-LOC\nlives ? O\nin ? O\nOslo ? B-LOC\n"
    request = {"tokens": ["Anna", "lives"], "labels": [["B-LOC", "I-LOC"], None]}
    answer = json.loads(command(workspace, "tag model --unlabelled ?", json.dumps(request)))
    assert answer["predicted"][0] == "B-LOC"


def test_json_lines_keep_their_fields_and_can_be_scored(workspace):
    record = {"id": 7, "tokens": ["Anna", "met", "a\tb\n"], "labels": ["O", "O", "O"]}
    output = command(workspace, "tag model", json.dumps(record))
    assert json.loads(output).items() > record.items()
    assert json.loads(command(workspace, "eval --predictions - --json", output))["precision"] == 0
    first = json.loads(command(workspace, "tag model test.txt --jsonl").splitlines()[0])
    assert (first["tokens"], first["labels"]) == (TEST_TOKENS[0], first["predicted"])


def test_json_output_has_no_infinity(workspace):
    def refuse(constant):
        raise AssertionError(constant)

    output = command(workspace, "tag model", '{"text": "Anna lives", "score": [NaN, 1e999, 0.5]}')
    assert json.loads(output, parse_constant=refuse)["score"] == [None, None, 0.5]
