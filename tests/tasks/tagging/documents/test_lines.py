"""The lines of `zengo tag --documents`: what they are read from, and what reads them back."""

import io
import json
import logging

import pytest

import zengo
from tests.support.raw_texts import as_conllu, raw_text, treebank_sentences, unspaced_sentences
from tests.support.synthetic import entity_corpus

TEXTS = ["Mary Jo Kent lives in New York.", "Anna met Bo Lind in São Paulo."]
TREEBANK = treebank_sentences(60)


@pytest.fixture(scope="module")
def tagger():
    return zengo.Tagger().fit(*entity_corpus(200))


@pytest.fixture(scope="module")
def plain_tagger():
    words, tags = ([[token[field] for token in each] for each in TREEBANK] for field in (0, 1))
    return zengo.Tagger().fit(words, tags)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tagged(model, name, text, **reading):
    """Tag a file that has this text into "out.jsonl", and return those lines."""
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)
    zengo.tag(model, name, "out.jsonl", documents=True, **reading)
    return lines_of("out.jsonl")


def lines_of(name):
    with open(name, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@pytest.mark.parametrize("reading", [{}, {"format": "csv"}])
def test_a_table_is_read_whatever_its_columns_are_called(tagger, reading, caplog):
    caplog.set_level(logging.INFO, "zengo.reading")
    lines = tagged(tagger, "in.csv", f"ID,body\n1,{TEXTS[0]}\n2,{TEXTS[1]}\n", **reading)
    assert [(line["id"], line["text"]) for line in lines] == [("1", TEXTS[0]), ("2", TEXTS[1])]
    assert 'words in "body"' in caplog.text


def test_lines_of_prose_are_not_cut_into_cells_at_their_spaces(tagger):
    with pytest.raises(zengo.InputError, match="no comma, semicolon or tab"):
        tagged(tagger, "in.txt", "\n".join(TEXTS), format="csv")


@pytest.mark.parametrize("is_json", [True, False])
def test_standard_input_has_records_only_if_it_is_json(tagger, is_json, monkeypatch):
    piped = "\n".join(json.dumps({"text": text}) if is_json else text for text in TEXTS)
    reader = io.BufferedReader(io.BytesIO(piped.encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(reader))
    zengo.tag(tagger, "-", "out.jsonl", documents=True)
    assert [line["text"] for line in lines_of("out.jsonl")] == (TEXTS if is_json else [piped])


def test_spans_become_pre_annotations_with_their_scores(tagger):
    records = "\n".join(json.dumps({"text": text}) for text in [*TEXTS, "met"])
    lines = tagged(tagger, "in.jsonl", records)
    zengo.convert("out.jsonl", "tasks.json", "label-studio")
    with open("tasks.json", encoding="utf-8") as file:
        tasks = json.load(file)
    for line, task in zip(lines, tasks, strict=True):
        assert "annotations" not in task
        [prediction] = task["predictions"]
        scores = [result["score"] for result in prediction["result"]]
        assert scores == [span["probability"] for span in line["spans"]]


def test_spans_that_someone_has_corrected_are_annotations(tagger):
    [line] = tagged(tagger, "in.txt", TEXTS[0])
    del line["spans"][0]["probability"]
    with open("corrected.jsonl", "w", encoding="utf-8") as file:
        json.dump(line, file)
    zengo.convert("corrected.jsonl", "tasks.json", "label-studio")
    with open("tasks.json", encoding="utf-8") as file:
        assert "annotations" in json.load(file)[0]


def test_brat_files_are_named_after_the_tagged_ones(tagger, tmp_path):
    (tmp_path / "mail").mkdir()
    (tmp_path / "mail" / "a.txt").write_text(TEXTS[0])
    zengo.tag(tagger, "mail", "out.jsonl")
    zengo.convert("out.jsonl", "brat", "brat")
    assert (tmp_path / "brat" / "mail-a.txt").read_text() == TEXTS[0]


def test_plain_labels_are_read_back_on_their_tokens(plain_tagger):
    tagged(plain_tagger, "in.txt", "".join(map(raw_text, TREEBANK[:3])))
    zengo.convert("out.jsonl", "out.conllu", "conllu")
    found = [sentence.labels for sentence in zengo.read("out.conllu")]
    assert found == [[tag for _, tag, _ in sentence] for sentence in TREEBANK[:3]]


def test_plain_labels_are_scored_as_plain_labels(plain_tagger):
    tagged(plain_tagger, "gold.conllu", as_conllu(TREEBANK[:5]))
    scores = zengo.evaluate_predictions("out.jsonl", gold="gold.conllu")
    assert scores == zengo.evaluate_model(plain_tagger, "gold.conllu")
    assert scores["accuracy"] == 1


def test_spans_are_not_scored_against_plain_labels(tagger):
    tagged(tagger, "gold.conllu", as_conllu(TREEBANK[:1]))
    with pytest.raises(zengo.InputError, match=r"gold\.conllu has plain labels"):
        zengo.evaluate_predictions("out.jsonl", gold="gold.conllu")


def test_gold_tokens_are_laid_over_the_text_that_was_tagged(tagger, tmp_path):
    tagged(tagger, "in.txt", "Anna lives in New\nYork.\n")
    gold = "Anna B-PER\nlives O\nin O\nNew B-LOC\nYork I-LOC\n. O\n"
    (tmp_path / "gold.conll").write_text(gold)
    [line] = lines_of("out.jsonl")
    right = {"Anna", "New\nYork"} & {span["text"] for span in line["spans"]}
    assert (
        zengo.evaluate_predictions("out.jsonl", gold="gold.conll")["recall"] == len(right) / 2 > 0
    )

    (tmp_path / "other.conll").write_text(gold.replace("lives", "lived"))
    with pytest.raises(zengo.InputError, match="at character 9"):
        zengo.evaluate_predictions("out.jsonl", gold="other.conll")


def test_a_segmenters_sentences_are_read_back():
    sentences = unspaced_sentences(100)
    segmenter = zengo.Segmenter().fit(sentences)
    tagged(segmenter, "in.txt", "".join(map("".join, sentences[:3])))
    zengo.convert("out.jsonl", "out.conllu", "conllu")
    for name in ("out.jsonl", "out.conllu"):
        assert [each.tokens for each in zengo.read(name, labelled=False)] == sentences[:3]
