"""What the offsets of spans are taken to count."""

import json

import pytest

import zengo
from tests.support.annotated_texts import EMOJI_TEXT
from tests.support.commands import write_files
from tests.support.corpus_layouts import read_text
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("start", "end"), [(14, 18), (15, 19), (17, 21), (14, 17)])
def test_a_quoted_text_shows_what_the_offsets_count(start, end, tmp_path):
    """Characters, UTF-16 units, bytes, and characters with inclusive ends."""
    span = {"start": start, "end": end, "label": "PER", "text": "Anna"}
    [(_, labels)] = read_text(tmp_path, json.dumps({"text": EMOJI_TEXT, "spans": [span]}))
    assert labels == ["O", "O", "O", "O", "B-PER", "O"]


def test_offsets_that_fit_no_reading_are_refused(tmp_path):
    span = {"start": 8, "end": 11, "label": "PER", "text": "Anna"}
    with pytest.raises(InputError, match="line 1: the span 'Anna' has the offsets of 'met'"):
        read_text(tmp_path, json.dumps({"text": EMOJI_TEXT, "spans": [span]}))


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"text": "😀在北京工作", "spans": [[2, 4, "LOC"]]}, {}),
        ({"text": "你好\r\n我去北京了。", "spans": [[6, 8, "LOC"]]}, {}),
        ({"text": "😀我去北京了。", "spans": [[4, 6, "LOC"]]}, {"offsets": "utf-16"}),
        ({"id": 1, "text": "😀我去北京了。", "label": [[4, 6, "LOC"]], "Comments": []}, {}),
        ({"id": 1, "text": "😀我去北京了。", "label": [[4, 6, "LOC"]]}, {"format": "doccano"}),
    ],
)
def test_text_without_spaces_gives_no_false_evidence_of_what_offsets_count(
    record, options, tmp_path
):
    write_files(tmp_path, {"f": [record]})
    assert zengo.read_documents(tmp_path / "f", **options)[0].spans[0].text == "北京"


def test_one_texts_offsets_settle_the_others(tmp_path):
    clear = {"text": "😀😀 Bob met", "spans": [[5, 8, "PER"]]}
    write_files(tmp_path, {"f": [{"text": "😀我去北京了。", "spans": [[4, 6, "LOC"]]}, clear]})
    assert [document.spans[0].text for document in zengo.read_documents(tmp_path / "f")] == [
        "北京",
        "Bob",
    ]
