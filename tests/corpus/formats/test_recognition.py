"""Each format takes its own files, and leaves those that only look like them."""

import pytest

from zengo.corpus.formats import format_of
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions

CONLLU_ROW = "1\tGo\t_\tVERB\t_\t_\t0\troot\t_\t_\n"
MORPHEME = "犬 いぬ 犬 名詞 6 普通名詞 1 * 0 * 0 NIL\n"
ANSWERED = '{"text": "a", "answer": "accept"}\n'


def format_name(text, name="f", **options):
    return format_of(Head(name, text), ReadOptions(**options)).name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"tokens": ["a"]}\n', "jsonl"),
        ('\n [ {"tokens": ["a"]} ]\n', "jsonl"),
        ("{ O\na O\n} O\n", "columns"),
        ('" O\n[ O\n', "columns"),
        (CONLLU_ROW, "conllu"),
        ("\n# text = Go\n" + CONLLU_ROW, "conllu"),
        ("# global.columns = FORM NE\nGo\tO\n", "conllu"),
        ("1\tGo\t_\t_\t_\t_\t_\t_\tB-X\n", "columns"),
        (MORPHEME + "EOS\n", "knp"),
        ("犬\tB-X\nEOS\n猫\tO\nEOS\n", "columns"),
        ("B-X\tw=a\tn:2\nO\tw=b\tn:1\n", "crfsuite"),
        ("Hunde\tCase=Nom\tNOUN\nbellen\tMood=Ind\tVERB\n", "columns"),
        ("text,labels\nBo ran,B-X O\n", "csv"),
        ("word,label\nBo,B-X\nran,O\n", "columns"),
        ("Well, it ran off.\nYes, and it never came back again.\n", "text"),
        ("Anna NNP\nsleeps VBZ\n", "columns"),
        (ANSWERED, "prodigy"),
        ('{"text": "a", "answer": "42"}\n', "jsonl"),
        ('{"text": "a", "answer": "accept", "Comments": []}\n', "doccano"),
        ('{"id": 1, "text": "a", "label": [[0, 1, "X"]]}\n', "doccano"),
        ('{"id": 1, "text": "a", "label": ["X"]}\n', "jsonl"),
        ('{"data": {"text": "a"}}\n', "label-studio"),
        ('{"text": "a", "data": {"source": "web"}}\n', "jsonl"),
        ('{"text": "a", "tokens": [{"start": 0, "end": 1}]}\n', "spacy"),
        ('{"text": "a", "tokens": [{"start": 0, "end": 1, "text": "a"}]}\n', "jsonl"),
    ],
)
def test_a_file_is_known_by_its_contents(text, expected):
    assert format_name(text) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("f.JSONL.gz", "not JSON\n", "jsonl"),
        ("f.knp", "", "knp"),
        ("f.ann", "", "brat"),
        ("f.conllu", "1\tGo\tO\n2\ton\tO\n", "columns"),
        ("f.csv", "text\nIt ran off\nSo did we\n", "csv"),
    ],
)
def test_a_files_name_counts_where_it_can_be_trusted(name, text, expected):
    assert format_name(text, name) == expected


def test_a_text_is_brats_only_if_its_spans_are_beside_it_and_wanted(tmp_path):
    text = "It ran off\nand it never came back again\n"
    name = str(tmp_path / "a.txt")
    assert format_name(text, name) == "text"
    (tmp_path / "a.ann").touch()
    assert format_name(text, name) == "brat"
    assert format_name(text, name, known_labels=["O"]) == "text"


def test_lines_have_labels_only_if_whole_sequences_are_wanted():
    text = "pos\ta good film\nneg\ta bad film\n"
    assert format_name(text, whole_sequence=True) == "labelled-lines"
    assert format_name(text, whole_sequence=True, labelled=False) == "text"


def test_naming_json_still_finds_its_tool_and_naming_another_format_is_final():
    assert format_name(ANSWERED, format="jsonl") == "prodigy"
    assert format_name(ANSWERED, format="doccano") == "doccano"
    assert format_name(CONLLU_ROW, format="columns") == "columns"
