"""Tables with a sentence in each row."""

import json

import numpy as np
import pandas as pd
import pytest

import zengo
from tests.support.case_files import CASES
from tests.support.commands import write_files
from tests.support.corpus_layouts import pairs
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_a_quoted_line_break_is_part_of_its_text():
    sentences = zengo.read(CASES / "reviews.csv", whole_sequence=True)
    assert [sentence.label for sentence in sentences] == ["pos", "neg", "pos", "neg"]
    assert sentences[0].text == "I loved it, really\nwould see again"


@pytest.mark.parametrize(
    "row",
    [
        '"{y}","Title {n}","{text}, yes"\n',
        '{n},"{text}, yes",{y}\n',
        "{n}\t{text}, yes\t{y}\n",
    ],
)
@pytest.mark.parametrize("has_header", [False, True])
def test_tables_of_labelled_texts(row, has_header, tmp_path):
    header = row.format(n="id", y="v1", text="v2").replace(", yes", "").replace("Title ", "")
    rows = [row.format(n=n, y="ab"[n % 2], text=f"a very good film {n}") for n in range(12)]
    write_files(tmp_path, {"f": "".join([header, *rows] if has_header else rows)})
    sentences = zengo.read(tmp_path / "f", whole_sequence=True)
    assert [(sentence.text, sentence.label) for sentence in sentences] == [
        (f"a very good film {n}, yes", "ab"[n % 2]) for n in range(12)
    ]


def test_odd_tokens_in_cells_are_kept_and_no_code_is_run(tmp_path):
    odd = ["it's", '"', "\\", "a\nb", "...", "[", "]", ",", " ", "dtype=", "nan", "\x85"] * 9
    frame = pd.DataFrame({"tokens": [odd], "labels": [["X"] * len(odd)]})
    for cells in (frame, frame.map(np.array), frame.map(json.dumps)):
        write_files(tmp_path, {"f": cells.to_csv()})
        assert zengo.read(tmp_path / "f")[0].tokens == odd
    write_files(tmp_path, {"f": "tokens,labels\n['a'],['X']\n['a'],['X']\n[print(1)],['X']\n"})
    with pytest.raises(InputError, match="line 4: the cell"):
        zengo.read(tmp_path / "f")


@pytest.mark.parametrize(
    "text", ["text,labels\nHi,O\nNo,O\nBo ran,B-X O\n", "Hi\tO\nNo\tO\nBo ran\tB-X O\n"]
)
def test_texts_that_are_mostly_one_word(text, tmp_path):
    write_files(tmp_path, {"f": text})
    expected = [(["Hi"], ["O"]), (["No"], ["O"]), (["Bo", "ran"], ["B-X", "O"])]
    assert pairs(zengo.read(tmp_path / "f")) == expected


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('text\n"Hi, Bo"\nIt ran off\n', [["Hi", ",", "Bo"], ["It", "ran", "off"]]),
        ('word\nHi\n","\n\nBo\nran\n', [["Hi", ","], ["Bo", "ran"]]),
    ],
)
def test_a_csv_file_with_one_column(text, tokens, tagger, tmp_path):
    write_files(tmp_path, {"f.csv": text})
    assert [sentence.tokens for sentence in zengo.read(tmp_path / "f.csv")] == tokens
    assert [*map(len, tagger.predict(tmp_path / "f.csv"))] == [*map(len, tokens)]


def test_texts_whose_spaces_are_all_no_break_spaces_are_still_texts(tmp_path):
    texts = ["Anna\xa0flew\xa0to\xa0Oslo", "Bo\xa0stayed", "Al\xa0left"]
    (tmp_path / "f.csv").write_text(f"id,text\n1,{texts[0]}\n2,{texts[1]}\n3,{texts[2]}\n", "utf-8")
    assert [document.text for document in zengo.read_documents(tmp_path / "f.csv")] == texts


def test_numbers_in_groups_with_no_break_spaces_are_still_tokens(tmp_path):
    numbers = ["1\xa0000\xa0000", "2\xa0500\xa0000"]
    (tmp_path / "f.csv").write_text(f"word,tag\n{numbers[0]},NUM\n{numbers[1]},NUM\n", "utf-8")
    assert [word for each in zengo.read(tmp_path / "f.csv") for word in each.tokens] == numbers
