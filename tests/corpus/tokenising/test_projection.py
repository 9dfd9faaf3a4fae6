"""Training and scoring on spans at offsets never alter a span."""

import itertools
import json

import pytest

import zengo
from tests.support.annotated_texts import (
    BILOU,
    EMOJI_OBJECTS,
    EMOJI_SPANS,
    EMOJI_TAGS,
    EMOJI_TEXT,
    OBJECTS,
    SPANS,
    TEXT,
    WORDS,
)
from tests.support.commands import command, write_files
from tests.support.corpus_layouts import read_text
from zengo import Document
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.tokenising.tabulating import Purpose, tabulate
from zengo.tasks.tagging.base import predictor_of
from zengo.tasks.tagging.data.annotations import annotation_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_longer_of_two_overlapping_spans_gets_the_labels(tmp_path):
    [(_, labels)] = read_text(
        tmp_path, json.dumps({"text": EMOJI_TEXT, "spans": [*EMOJI_SPANS, (3, 7, "LOC")]})
    )
    assert labels == EMOJI_TAGS


def test_spans_train_and_tag_from_the_command_line(tmp_path):
    (tmp_path / "f").write_text(
        (json.dumps({"text": EMOJI_TEXT, "spans": EMOJI_OBJECTS}) + "\n") * 9
    )
    command(tmp_path, "train f -o m")
    record = json.loads(command(tmp_path, "tag m f").splitlines()[0])
    assert record["spans"] == EMOJI_OBJECTS
    assert [span["text"] for span in record["predicted_spans"]] == ["Bo Lind", "Anna"]
    assert json.loads(command(tmp_path, "eval m f --json"))["f1"] == 1


def test_an_answer_rules_out_just_the_labellings_that_contradict_it():
    document = Document("a b c d", [(0, 1, "X")], complete=False, rejected=[(4, 5, "X")])
    tagger = zengo.Tagger().fit([Document("a b c d", [(0, 5, "X"), (6, 7, "X")]), Document("e")])
    parsed = ParsedChunk(records=[Record(document, "the document")])
    table = tabulate(parsed, tagger.tokeniser, Purpose.TRAINING).table
    [allowed] = predictor_of(tagger).predict(table, annotation_of(table, None)).top(99)

    def agrees(labels):
        is_well_formed = "O I-X" not in " ".join(["O", *labels])
        spans = zengo.metrics.get_entities(labels)
        return is_well_formed and ("X", 0, 0) in spans and ("X", 2, 2) not in spans

    labellings = map(list, itertools.product(["O", "B-X", "I-X"], repeat=4))
    assert sorted(labels for labels, _ in allowed) == sorted(filter(agrees, labellings))


def test_a_prediction_of_an_inner_span_is_right(tmp_path):
    tagger = zengo.Tagger(c1=0).fit([Document("Bank of Oslo", [(8, 12, "LOC")])] * 5)
    nested = Document("Bank of Oslo", [(0, 12, "ORG"), (8, 12, "LOC")])
    report = tagger.evaluate([nested], report=tmp_path / "report.html")
    assert (report["precision"], report["recall"]) == (1, 0.5)


def test_scoring_never_learns_where_to_cut_from_the_gold_spans(tmp_path):
    tagger = zengo.Tagger().fit([Document("to Oslo now", [(3, 7, "LOC")])] * 5)
    write_files(tmp_path, {"f": [{"text": "to Oslo-now", "spans": [[3, 7, "LOC"]]}]})
    assert zengo.read(tmp_path / "f")[0].tokens[1] == "Oslo"
    for gold in (tmp_path / "f", zengo.read(tmp_path / "f"), zengo.read_documents(tmp_path / "f")):
        report = tagger.evaluate(gold)
        assert (report["recall"], report["support"]) == (0, 1)


def test_sentences_documents_and_the_file_train_the_same_model(tmp_path):
    write_files(
        tmp_path, {"f": [{"text": f"Cell {n}:7", "spans": [[5, 7, "VOL"]]} for n in range(10, 20)]}
    )
    path = tmp_path / "f"
    for number, corpus in enumerate((path, zengo.read(path), zengo.read_documents(path))):
        zengo.Tagger().fit(corpus).save(tmp_path / f"{number}.zengo")
    assert len({file.read_bytes() for file in tmp_path.glob("*.zengo")}) == 1


def test_labels_that_a_user_changes_after_reading_are_the_ones_learnt(tmp_path):
    write_files(tmp_path, {"f": [{"text": TEXT, "spans": OBJECTS}] * 5})
    sentences = zengo.read(tmp_path / "f")
    for sentence in sentences:
        sentence.labels[3] = "B-CITY"
    assert zengo.Tagger().fit(sentences).predict([TEXT])[0][3] == "B-CITY"


def test_spaces_at_a_spans_edge_are_kept_in_the_document_and_ignored_in_scores():
    padded = Document(TEXT, [(0, 9, "PER"), (12, 17, "LOC")])
    assert [span.text for span in padded.spans] == ["Ada King ", " Oslo"]
    assert zengo.Tagger().fit([Document(TEXT, SPANS)] * 5).evaluate([padded])["f1"] == 1


def test_a_model_of_any_scheme_is_scored_on_offsets():
    for labels in (BILOU, ["PER", "PER", "O", "LOC", "O"]):
        tagger = zengo.Tagger().fit([WORDS] * 5 + [["no"] * 5], [labels] * 5 + [["O"] * 5])
        report = tagger.evaluate([Document(TEXT, SPANS)], strict=True)
        assert (report["f1"], report["accuracy"]) == (1, 1)
