"""Encodings, long files and the limit on one record."""

import pytest

import zengo
from tests.support.commands import write_files
from tests.support.corpus_layouts import COLUMN_SENTENCES, COLUMN_TEXT
from tests.support.synthetic import column_text, entity_corpus
from zengo import InputError
from zengo.corpus.io.source import Source, after_last_line

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be"])
def test_other_encodings_need_the_option(reading, encoding):
    assert reading(COLUMN_TEXT.encode(encoding), encoding=encoding) == COLUMN_SENTENCES
    line = 6 if encoding == "latin-1" else 1
    with pytest.raises(InputError, match=f"data.txt, line {line}: this is not utf-8.*--encoding"):
        reading(COLUMN_TEXT.encode(encoding))


def test_a_file_of_many_chunks(reading):
    tokens, labels = entity_corpus(30_000)
    text = column_text(tokens, labels)
    sentences = reading(text)
    assert (
        [sentence.tokens for sentence in sentences],
        [sentence.labels for sentence in sentences],
    ) == (tokens, labels)
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1}: 1 field"):
        reading(text + "ragged\n")
    assert [len(s) for s in reading("a O\n" * 300_000)] == [300_000]


def test_a_byte_order_mark_disproves_another_encoding(tmp_path):
    write_files(tmp_path, {"f": "\ufeffZürich B-LOC\n"})
    with pytest.raises(InputError, match="marked as utf-8"):
        zengo.read(tmp_path / "f", encoding="latin-1")


def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("zengo.corpus.io.source.LONGEST_RECORD", 1 << 20)
    write_files(tmp_path, {"f": [{"text": "a"}, {"text": "a " * (1 << 20)}]})
    with pytest.raises(InputError, match=r"line 2: .* longer than the limit of 1,048,576"):
        zengo.read(tmp_path / "f")


def test_each_chunk_is_found_again_at_its_position(tmp_path):
    lines = [f"{'é' * (number % 40)}{number}\n" for number in range(200)]
    (tmp_path / "f").write_bytes(("\ufeff" + "".join(lines)).replace("\n", "\r\n").encode())
    with Source(tmp_path / "f", size=20) as source:
        positions = source.chunk_positions(after_last_line)
    with Source(tmp_path / "f") as source:
        chunks = [source.chunk_at(position) for position in positions]
    assert b"".join(chunk.data for chunk in chunks).decode() == "".join(lines)
    assert all(chunk.data.decode().startswith(lines[chunk.first_line - 1]) for chunk in chunks)
