"""Files with a token on each line, as people save them."""

import gzip
import json

import pytest

from tests.support.case_files import PLAIN, read_case
from tests.support.commands import command
from tests.support.corpus_layouts import COLUMN_SENTENCES, COLUMN_TEXT, read_text

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")

SHEET = 'Sentence #,Word,POS,Tag\nS1,Bo,N,B-PER\n,",",P,O\n,NA,N,O\nS2,"""",P,O\n,Oslo,N,B-LOC\n'
SHEET_SENTENCES = [(["Bo", ",", "NA"], ["B-PER", "O", "O"]), (['"', "Oslo"], ["O", "B-LOC"])]


def quoted(separator):
    rows = (line.split() for line in COLUMN_TEXT.split("\n"))
    return "\n".join(separator.join(f'"{field}"' for field in row) for row in rows)


def test_titles_and_mixed_separators():
    assert read_case("titled.tsv") == PLAIN[:2]
    assert read_case("mixed_separators.txt") == [
        (["Mira", "bor", "i", "Lund"], ["PER", "O", "O", "LOC"]),
        (["Hon", "reser"], ["O", "O"]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace("\n", "\n,,,\n", 2).rstrip(),
        "\n\n" + SHEET,
        'sep=;\nword;tag\nBo;B-PER\n,;O\nNA;O\n;\n"""";O\nOslo;B-LOC\n',
        "Entities,,,\n,,,\n" + SHEET,
        "sep=;\n" + SHEET.replace(",", ";").replace('";"', ","),
        SHEET.replace(",", "\t").replace('"\t"', ",").replace('""""', '"'),
        'label,token,sentence_id\nB-PER,Bo,1\nO,",",1\nO,NA,1\nO,"""",2\nB-LOC,Oslo,2\n',
    ],
)
def test_sheets_as_people_save_them(text, tmp_path):
    assert read_text(tmp_path, text) == SHEET_SENTENCES


def test_a_sheet_comes_back_with_a_predicted_column(tmp_path):
    (tmp_path / "f.csv").write_text(SHEET + SHEET.partition("\n")[2] * 5)
    command(tmp_path, "train f.csv -o m")
    tagged = command(tmp_path, "tag m f.csv")
    assert tagged.splitlines()[:3] == [
        "Sentence #,Word,POS,Tag,predicted",
        "S1,Bo,N,B-PER,B-PER",
        ',",",P,O,O',
    ]
    (tmp_path / "out.csv").write_text(tagged)
    assert json.loads(command(tmp_path, "eval --predictions out.csv --json"))["f1"] == 1


@pytest.mark.parametrize(
    "content",
    [
        COLUMN_TEXT,
        "\ufeff" + COLUMN_TEXT,
        COLUMN_TEXT.replace("\n", "\r\n"),
        COLUMN_TEXT.replace("\n", "\r"),
        COLUMN_TEXT.rstrip(),
        "\n\n" + COLUMN_TEXT.replace("\n\n", "\n \t\n\n"),
        COLUMN_TEXT.replace(" ", "\t"),
        COLUMN_TEXT.replace(" ", "\t").replace("\n", "\t\n"),
        COLUMN_TEXT.replace(" ", " \t "),
        COLUMN_TEXT.replace(" ", "   ").replace("\n", "  \n  "),
        COLUMN_TEXT.replace(" ", ";").replace("\n\n", "\n;;\n"),
        COLUMN_TEXT.replace(" ", ","),
        COLUMN_TEXT.replace(" ", ", "),
        quoted(","),
        quoted("\t"),
        "word,pos,label\n" + COLUMN_TEXT.replace(" ", ","),
        "-DOCSTART- -X- O\n\n" + COLUMN_TEXT.replace("\n\n", "\n-DOCSTART-\n", 1),
        gzip.compress(COLUMN_TEXT.encode(), mtime=0),
    ],
)
def test_a_column_file_as_people_save_it(reading, content):
    assert reading(content) == COLUMN_SENTENCES


def test_odd_tokens_are_kept(reading):
    tokens = ["New York", '"', " ", "\u3000", "a\u2028b", "\xa0", ","]
    assert reading("".join(f"{token}\tO\n" for token in tokens))[0].tokens == tokens
    assert reading('a,O\n",",O\n"""",O\n"b, ""c""",O\n')[0].tokens == ["a", ",", '"', 'b, "c"']
    assert reading('a\tO\n""""\tO\n')[0].tokens == ["a", '"']
