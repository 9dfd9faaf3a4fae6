"""Records in JSON."""

import json

import pytest

import zengo
from tests.support.annotated_texts import SPANS, TEXT, VALUES, annotation
from tests.support.commands import write_files
from zengo import InputError, Sentence

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_tokens_and_labels_are_read_from_each_line(reading):
    records = [{"tokens": ["a\nb", "c"], "labels": ["X", "Y"]}, {"tokens": ["d"], "labels": [3]}]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, records))
    assert reading(text) == [Sentence(["a\nb", "c"], ["X", "Y"]), Sentence(["d"], ["3"])]
    rows = '{"tokens": [["a", "N"]], "labels": ["X"], "pos": ["P"]}'
    assert reading(rows, column="pos") == [Sentence(["a"], ["P"], [["N"]])]


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        ({"text": TEXT, "spans": SPANS[:1], "entities": SPANS}, {}, "could each be the labels"),
        (
            {"data": {"text": TEXT}, "annotations": [annotation(VALUES)]},
            {"column": "ner"},
            "one of label",
        ),
    ],
)
def test_no_list_of_spans_is_silently_passed_over(record, options, message, tmp_path):
    write_files(tmp_path, {"f": [record]})
    with pytest.raises(InputError, match=message):
        zengo.read(tmp_path / "f", **options)


def test_numbers_name_labels_in_any_format(tmp_path):
    write_files(tmp_path, {"f": "a 1\nb -100\nc 0\n", "g": [{"tokens": ["a"], "tags": [2]}]})
    assert zengo.read(tmp_path / "f", label_names=["O", "B-X"])[0].labels == ["B-X", None, "O"]
    with pytest.raises(InputError, match="line 1: the label 2 has no name"):
        zengo.read(tmp_path / "g", label_names=["O", "B-X"])
