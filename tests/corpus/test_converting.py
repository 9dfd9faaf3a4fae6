"""`zengo convert`."""

import gzip
import json
import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zengo
from tests.support.commands import command, write_files
from tests.support.synthetic import column_text, entity_corpus
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMATS = "columns", "conllu", "jsonl", "brat", "label-studio"
ODD_WORDS = [
    "Anna",
    "é",
    "#",
    "#tag",
    '"',
    ",",
    ";",
    "1",
    "2",
    "O",
    "_",
    "-",
    "e-mail",
    "U.S.",
    "😀",
    "東京",
    "a=b",
    "[",
    "word",
    "\\n",
]


TYPES = st.sampled_from(["PER", "creative-work", "人名"])


@st.composite
def sentences(draw):
    """Draw a sentence as a few phrases, each of which is a span or outside any."""
    phrases = st.tuples(
        st.lists(st.sampled_from(ODD_WORDS), min_size=1, max_size=3), st.none() | TYPES
    )
    tokens = []
    labels = []
    for words, span_type in draw(st.lists(phrases, min_size=1, max_size=4)):
        tokens += words
        if span_type is None:
            labels += ["O"] * len(words)
        else:
            labels += [f"B-{span_type}"] + [f"I-{span_type}"] * (len(words) - 1)
    return {"tokens": tokens, "labels": labels}


@st.composite
def texts(draw):
    characters = st.sampled_from('ab 1,.-\n\r\t😀東\u0301\u2028"\\#') | st.characters(
        categories=["L", "N", "P", "S"]
    )
    text = "a" + draw(st.text(characters, max_size=30))
    edges = [n for n, character in enumerate(text) if not character.isspace()]
    spans = draw(
        st.lists(st.tuples(st.sampled_from(edges), st.sampled_from(edges), TYPES), max_size=4)
    )
    return {"text": text, "spans": sorted({(min(a, b), max(a, b) + 1, x) for a, b, x in spans})}


def converted(records, to, read):
    with tempfile.TemporaryDirectory() as folder:
        zengo.convert(records, Path(folder, "output"), to, offsets="characters")
        return read(Path(folder, "output"))


def spans_of(documents):
    return [(document.text, sorted(span[:3] for span in document.spans)) for document in documents]


@pytest.mark.parametrize("to", FORMATS)
@settings(max_examples=100)
@given(st.lists(sentences(), min_size=1, max_size=8).filter(lambda x: {*x[0]["labels"]} != {"O"}))
def test_a_corpus_of_tokens_comes_back_the_same(to, records):
    if to in ("brat", "label-studio"):
        found = converted(records, to, zengo.read_documents)
        assert spans_of(found) == spans_of(zengo.read_documents(records))
    else:
        found = converted(records, to, zengo.read)
        assert [{"tokens": x.tokens, "labels": x.labels} for x in found] == records


@pytest.mark.parametrize("to", FORMATS)
@settings(max_examples=100)
@given(st.lists(texts(), min_size=1, max_size=4).filter(lambda x: x[0]["spans"]))
def test_a_corpus_of_spans_comes_back_the_same_or_is_refused(to, records):
    def without_spaces(text, spans):
        def place(offset):
            return len("".join(text[:offset].split()))

        return "".join(text.split()), [(place(a), place(b), label) for a, b, label in spans]

    expected = [(record["text"], record["spans"]) for record in records]
    if to not in ("columns", "conllu"):
        assert spans_of(converted(records, to, zengo.read_documents)) == expected
    elif any(a[1] > b[0] for _, spans in expected for a, b in pairwise(spans)):
        with pytest.raises(InputError, match="overlaps another, so it would be lost"):
            converted(records, to, zengo.read_documents)
    else:
        found = spans_of(converted(records, to, zengo.read_documents))
        assert [without_spaces(*x) for x in found] == [without_spaces(*x) for x in expected]


@pytest.mark.parametrize("to", FORMATS)
def test_documents_and_tokens_survive_the_way_there_and_back(to, tmp_path):
    tokens, labels = entity_corpus(30)
    parts = (
        column_text(tokens[n : n + 10], labels[n : n + 10], separator="\t") for n in (0, 10, 20)
    )
    text = "".join(f"-DOCSTART-\n\n{part}" for part in parts)
    write_files(tmp_path, {"f": text})
    command(tmp_path, f"convert f -o there --to {to}")
    assert spans_of(zengo.read_documents(tmp_path / "there")) == spans_of(
        zengo.read_documents(tmp_path / "f")
    )
    assert command(tmp_path, "convert there -o - --to columns") == text


def test_a_text_of_several_lines_keeps_them_in_json(tmp_path):
    write_files(
        tmp_path, {"brat/a.txt": "Bo ran.\r\nSo did Al.", "brat/a.ann": "T1\tPER 16 18\tAl\n"}
    )
    zengo.convert(tmp_path / "brat", tmp_path / "f", "jsonl")
    assert zengo.read(tmp_path / "f") == zengo.read(tmp_path / "brat")
    assert zengo.read_documents(tmp_path / "f") == zengo.read_documents(tmp_path / "brat")


def test_predictions_become_pre_annotations(tmp_path):
    zengo.Tagger().fit(*entity_corpus()).save(tmp_path / "model")
    tagged = command(tmp_path, "tag model", "😀 Anna lives in  Oslo.\n")
    command(tmp_path, "convert - -o tasks.json --to label-studio", tagged)
    [task] = json.loads((tmp_path / "tasks.json").read_bytes())
    assert "annotations" not in task
    last = task["predictions"][0]["result"][-1]
    assert last["value"] == {"start": 17, "end": 21, "text": "Oslo", "labels": ["LOC"]}
    assert last["score"] == json.loads(tagged)["spans"][-1]["probability"]
    assert (
        zengo.read_documents(tmp_path / "tasks.json", column="predictions")[0].spans[-1].text
        == "Oslo"
    )
    with pytest.raises(InputError, match="only 1 unannotated text"):
        zengo.Tagger().fit(tmp_path / "tasks.json")


def test_nothing_of_the_users_is_replaced(tmp_path):
    files = {
        "corpus/a": "a\tB-X\n",
        "notes.md": "My notes, which took a long time.\n",
        "brat/a.ann": "T",
    }
    write_files(tmp_path, files)
    for output, to in (("corpus/a", "columns"), ("notes.md", "jsonl"), ("brat", "brat")):
        with pytest.raises(InputError, match=output):
            zengo.convert(tmp_path / "corpus", tmp_path / output, to)
    assert {name: (tmp_path / name).read_text() for name in files} == files
    for _ in range(2):
        zengo.convert(tmp_path / "corpus", tmp_path / "again", "jsonl")


def test_an_id_never_leads_out_of_the_folder(tmp_path):
    zengo.convert([{"id": "../out", "text": "a", "spans": []}], tmp_path / "brat", "brat")
    assert list(tmp_path.rglob("*.txt")) == [tmp_path / "brat" / "out.txt"]


def test_an_output_that_is_named_as_gzipped_is_gzipped(tmp_path):
    for _ in range(2):
        zengo.convert([{"tokens": ["a"], "labels": ["X"]}], tmp_path / "out.gz", "columns")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"a\tX\n\n"
