"""`zengo tag --documents`, and the same files in Python."""

import gzip
import io
import json
from pathlib import Path

import pytest

import zengo
from tests.support.commands import command, scores, write_files
from tests.support.synthetic import column_text, entity_corpus

LETTER = (
    "👩\u200d🔬 Anna met Bo Lind in Oslo, twice. Mary Jo Kent lives in New\r\nYork.\r\n\r\nשלום"
)
NOTE = "Bo Lind lives in Lima."
NAMES = ["Anna", "Bo Lind", "Oslo", "Mary Jo Kent", "New\r\nYork"]


@pytest.fixture(scope="module")
def tagger():
    return zengo.Tagger().fit(*entity_corpus(200))


@pytest.fixture
def folder(tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tagger.save("model")
    files = {
        "texts/a.txt": LETTER,
        "texts/deeper/b.md": NOTE,
        "texts/empty.txt": "",
        "texts/.x": "x",
    }
    return write_files(tmp_path, files)


def records(output):
    return [json.loads(line) for line in output.split("\n") if line]


def tagged(tagger, paths, **options):
    output = io.StringIO()
    tagger.tag_files(paths, output, **options)
    return records(output.getvalue())


def test_a_folder_of_texts_gives_a_line_for_each_file(folder, tagger):
    found = records(command(folder, "tag model texts"))
    assert [record["id"] for record in found] == [
        "texts/a.txt",
        "texts/deeper/b.md",
        "texts/empty.txt",
    ]
    assert [record["text"] for record in found] == [LETTER, NOTE, ""]
    quoted = [LETTER[span["start"] : span["end"]] for span in found[0]["spans"]]
    assert set(NAMES) <= set(quoted)
    assert found == [
        {"id": each.id, "text": each.text, "spans": [span._asdict() for span in each.spans]}
        for each in tagger.annotate(Path("texts"))
    ]
    [piped] = records(command(folder, "tag model --documents", stdin=LETTER))
    assert piped["spans"] == found[0]["spans"]


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (LETTER.encode("utf-8-sig"), "utf-8"),
        (LETTER.encode("utf-16"), "utf-16"),
        (gzip.compress(LETTER.encode()), "utf-8"),
    ],
)
def test_a_file_gives_the_same_document_however_it_was_saved(folder, tagger, data, encoding):
    write_files(folder, {"saved": data})
    [document] = tagger.annotate(Path("saved"), encoding=encoding)
    assert (document.text, document.spans) == (LETTER, tagger.annotate([LETTER])[0].spans)


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0", b"PK\x03\x04\0\0", b"caf\xe9"])
def test_a_file_that_is_no_text_is_named_and_nothing_is_written(folder, tagger, data):
    write_files(folder, {"texts/picture": data})
    with pytest.raises(zengo.InputError, match=r"texts/picture.* not utf-8 text"):
        tagger.tag_files("texts", "out.jsonl")
    assert not Path("out.jsonl").exists()


def test_a_folder_of_a_corpus_comes_back_in_its_own_format(folder, tagger):
    write_files(folder, {"corpus/one.txt": column_text(*entity_corpus(5))})
    output = io.StringIO()
    tagger.tag_files("corpus", output)
    assert len(output.getvalue().split("\n")[0].split()) == 3
    assert "tokens" in tagged(tagger, "texts", format="text")[0]


def test_each_record_of_json_is_a_document_that_can_be_scored(folder, tagger):
    gold = [
        {"id": "x", "text": NOTE, "spans": [[0, 7, "PER"], [17, 21, "LOC"]]},
        {"id": 5, "text": NOTE, "spans": [[0, 2, "PER"], [17, 21, "LOC"]]},
    ]
    write_files(folder, {"gold.jsonl": gold})
    tagger.tag_files("gold.jsonl", "found.jsonl", documents=True)
    assert [record["id"] for record in records(Path("found.jsonl").read_text())] == ["x", 5]
    assert scores(folder, "gold.jsonl --predictions found.jsonl")["f1"] == 0.75


def test_brat_annotations_are_not_documents(folder, tagger):
    write_files(folder, {"brat/a.txt": NOTE, "brat/a.ann": "T1\tPER 0 7\tBo Lind\n"})
    assert [record["text"] for record in tagged(tagger, "brat", documents=True)] == [NOTE]


def test_questions_about_sentences_are_refused(folder, tagger):
    with pytest.raises(zengo.InputError, match="only spans"):
        tagged(tagger, "texts", documents=True, top=2)


def test_a_document_with_more_spans_than_are_written_at_once(folder, tagger):
    write_files(folder, {"long.txt": f"{NOTE} " * 6000})
    [record] = tagged(tagger, "long.txt", documents=True)
    assert [span["text"] for span in record["spans"]] == ["Bo Lind", "Lima"] * 6000
