"""What `zengo tag` and `zengo count` do, done from Python."""

import io
import json

import pytest
from numpy.testing import assert_allclose

from tests.support.commands import command
from tests.support.small_networks import TRAIN, small_tagger
from tests.support.synthetic import column_text, entity_corpus
from zengo import Document, InputError, Sentence, Tagger

TOKENS, LABELS = entity_corpus()
TEXTS = ["Anna lives in New York.", "", "Bo Lind met 太郎 in Lima, twice."]


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(TOKENS, LABELS)


@pytest.fixture
def words(tmp_path):
    """A file with a word on each line."""
    path = tmp_path / "words.txt"
    path.write_text(column_text(TOKENS), encoding="utf-8")
    return path


def parsed_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_records_are_the_very_objects_that_the_command_writes(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    written = command(tmp_path, "tag model --top 2 --count PER", "\n".join(TEXTS) + "\n")
    assert tagger.predict_records(TEXTS, top=2, count="PER") == parsed_lines(written)


def test_records_agree_with_the_other_queries(tagger):
    sentences = TOKENS * 30  # They fill several chunks.
    records = tagger.predict_records(sentences)
    assert [record["tokens"] for record in records] == sentences
    assert [record["predicted"] for record in records] == tagger.predict(sentences)
    assert_allclose([record["entropy"] for record in records], tagger.entropy(sentences))
    assert tagger.predict_records([]) == []


def test_a_dict_keeps_its_keys_and_has_its_queries_answered_but_is_not_changed(tagger):
    query = {"start": 0, "end": 1, "label": "LOC"}
    request = {"id": 7, "tokens": ["Anna", "lives"], "queries": [query]}
    [record] = tagger.predict_records([request])
    probability = tagger.span_probability(["Anna", "lives"], 0, 1, "LOC")
    assert record["id"] == 7
    assert record["queries"] == [query | {"probability": pytest.approx(probability)}]
    assert request == {"id": 7, "tokens": ["Anna", "lives"], "queries": [query]}
    assert "probability" not in query


def test_a_document_of_several_sentences_gets_one_record(tagger):
    text = "Anna lives in Oslo. Bo Lind lives in Lima."
    document = Document(text, id="d", sentences=[(0, 19), (20, len(text))], complete=False)
    [record] = tagger.predict_records([document], top=1, count="PER")
    parts = [text[:19], text[20:]]
    assert record["id"] == "d"
    assert [text[slice(*span["offsets"])] for span in record["spans"]] == [
        "Anna",
        "Oslo",
        "Bo Lind",
        "Lima",
    ]
    assert record["entropy"] == pytest.approx(sum(tagger.entropy(parts)))
    [[(_, first)], [(_, second)]] = tagger.top(parts, 1)
    assert record["top"][0]["probability"] == pytest.approx(first * second)
    assert_allclose(record["counts"]["PER"], tagger.count(parts, "PER").probabilities)


def test_records_can_keep_the_labels_that_sentences_have(tagger):
    sentence = Sentence(["Anna", "lives", "in", "Oslo"], ["B-LOC", "?", None, "?"])
    [record] = tagger.predict_records([sentence], unlabelled="?")
    assert record["predicted"] == ["B-LOC", "O", "O", "B-LOC"]


def test_a_record_of_a_whole_sequence_has_one_label():
    tagger = small_tagger("cnn", whole_sequence=True, epochs=40).fit(
        ["a b", "c d"] * 9, [*"xy"] * 9
    )
    [record] = tagger.predict_records(["c d"])
    assert record["predicted"] == "y"
    assert [record["confidence"]] == pytest.approx(tagger.confidences(["c d"]))
    with pytest.raises(InputError, match="cannot have several sentences"):
        tagger.predict_records([{"text": "a b c d", "sentences": [[0, 3], [4, 7]]}])


def test_columns_come_back_with_predictions_in_a_stream_or_a_file(tagger, words, tmp_path):
    stream = io.BytesIO()
    fractions = []
    tagger.tag_files(words, stream, progress=lambda _, fraction: fractions.append(fraction))
    assert stream.getvalue().decode().split() == column_text(TOKENS, LABELS).split()
    assert fractions[-1] == 1

    output = tmp_path / "tagged.txt"
    tagger.tag_files([words], output)
    assert output.read_bytes() == stream.getvalue()

    text = io.StringIO()
    tagger.tag_files(str(words), text, jsonl=True)
    assert [record["predicted"] for record in parsed_lines(text.getvalue())] == LABELS


def test_an_output_never_replaces_an_input_or_a_model(tagger, words, tmp_path):
    before = words.read_bytes()
    (tmp_path / "link").symlink_to(words)
    for paths, output in [(words, words), (words, tmp_path / "link"), (tmp_path, words)]:
        with pytest.raises(InputError, match="overwrite an input"):
            tagger.tag_files(paths, output)
    assert words.read_bytes() == before

    tagger.save(tmp_path / "model")
    with pytest.raises(InputError, match="will not be replaced"):
        tagger.tag_files(words, tmp_path / "model")


def test_a_run_that_fails_leaves_no_output(tagger, words, tmp_path):
    output = tmp_path / "tagged.txt"
    (tmp_path / "broken.jsonl").write_text('{"tokens": ["a"]}\n{"tokens": \n')
    with pytest.raises(InputError, match="line 2"):
        tagger.tag_files([words, tmp_path / "broken.jsonl"], output, jsonl=True)
    with pytest.raises(FileNotFoundError, match="missing"):
        tagger.tag_files([words, tmp_path / "missing"], output)
    assert {path.name for path in tmp_path.iterdir()} == {"words.txt", "broken.jsonl"}


def test_counts_in_files_are_those_of_their_sentences(tagger, words):
    counts = tagger.count_files([words, words])
    assert list(counts) == ["LOC", "PER"]
    assert counts["PER"].mean == pytest.approx(tagger.count(TOKENS * 2, "PER").mean)
    assert list(tagger.count_files(words, "PER")) == ["PER"]


def test_options_of_reading_are_used_and_unknown_ones_refused(tagger, tmp_path):
    path = tmp_path / "gold.txt"
    path.write_text(column_text(LABELS, TOKENS), encoding="utf-16")
    reading = {"column": 1, "word_column": 2, "encoding": "utf-16"}
    assert tagger.evaluate(path, **reading) == tagger.evaluate(TOKENS, LABELS)
    counts = tagger.count_files(path, **reading)
    assert counts["LOC"].mean == pytest.approx(tagger.count(TOKENS, "LOC").mean)
    with pytest.raises(InputError, match="there is no option colum;"):
        tagger.evaluate(path, colum=1)


def test_a_file_is_streamed_a_token_at_a_time(tmp_path):
    tagger = small_tagger("lookahead").fit(*TRAIN)
    (tmp_path / "tokens").write_text(column_text(TOKENS[:9]), encoding="utf-8")
    stream = io.BytesIO()
    tagger.stream_file(tmp_path / "tokens", stream)
    expected = column_text(TOKENS[:9], tagger.predict(TOKENS[:9]), separator="\t")
    assert stream.getvalue().decode() == expected
