"""The exports of Label Studio, doccano, Prodigy and spaCy."""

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
    VALUES,
    WORDS,
    annotation,
    spans_in,
)
from tests.support.case_files import CASES, PLAIN, read_case
from tests.support.commands import command, outcome, scores, write_files
from tests.support.corpus_layouts import read_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def case_spans(name):
    return [
        [(span.text, span.label) for span in document.spans]
        for document in zengo.read_documents(CASES / name)
    ]


TOKEN_OBJECTS = [
    {"id": n, "start": a, "end": b}
    for n, (a, b) in enumerate([(0, 3), (4, 8), (9, 12), (13, 17), (17, 18)])
]


CELL = json.dumps(VALUES).replace('"', '""')


#: Each has TEXT with its SPANS, then a text with no entities, then what must be left out.
EXPORTS = {
    "Label Studio": json.dumps(
        [
            {
                "data": {"ner": TEXT},
                "predictions": [7],
                "drafts": [],
                "annotations": [
                    annotation(VALUES, updated_at="2024-02"),
                    annotation(VALUES[:1], updated_at="2024-01"),
                    annotation([], updated_at="2024-03", was_cancelled=True),
                ],
            },
            {
                "data": {"ner": "No."},
                "annotations": [
                    annotation([], ground_truth=True),
                    annotation([VALUES[0] | {"end": 2}]),
                ],
            },
            {"data": {"ner": TEXT}, "annotations": [], "predictions": [annotation(VALUES)]},
        ]
    ),
    "Label Studio's JSON-MIN": json.dumps(
        [
            {"text": TEXT, "id": 1, "label": VALUES, "annotation_id": 9},
            {"text": TEXT, "id": 1, "label": VALUES[:1], "annotation_id": 5},
            {"text": "No.", "id": 2, "annotation_id": 6},
            {"text": TEXT, "id": 3, "annotation_id": None},
        ],
        indent=2,
    ),
    "Label Studio's CSV": '"annotation_id","id","label","text"\n'
    f'5,1,"{CELL}","{TEXT}"\n6,2,"","No."\n"",3,"","{TEXT}"\n',
    "doccano": [
        {"id": 1, "text": TEXT, "label": SPANS, "Comments": []},
        {"id": 2, "text": "No.", "label": [], "Comments": []},
    ],
    "JSON-MIN with controls of other names": [
        {"text": TEXT, "id": 1, "who": VALUES[:1], "where": VALUES[1:], "annotation_id": 9},
        {"text": "No.", "id": 2, "annotation_id": 6},
    ],
    "doccano with metadata": [
        {
            "id": 1,
            "text": TEXT,
            "label": SPANS,
            "Comments": [],
            "answer": "accept",
            "data": {"src": "web"},
            "tags": [*"abcd"],
            "entities": SPANS[:1],
        },
        {"id": 2, "text": "No.", "label": [], "Comments": []},
    ],
    "a list for each field": [
        {"text": TEXT, "spans": {"start": [0, 13], "end": [8, 17], "label": ["PER", "LOC"]}},
        {"text": "No.", "spans": {"start": [], "end": [], "label": []}},
    ],
    "keys in capitals, offsets as strings and padded labels": [
        {
            "Text": TEXT,
            "Entities": [{"start": str(a), "end": str(b), "label": f"{x} "} for a, b, x in SPANS],
        },
        {"Text": "No.", "Entities": []},
    ],
    "doccano 1.5": [{"id": 1, "data": TEXT, "label": SPANS}, {"id": 2, "data": "No.", "label": []}],
    "doccano's relations": [
        {
            "id": 1,
            "text": TEXT,
            "relations": [{"from_id": 1, "to_id": 2}],
            "entities": [{"label": x, "start_offset": a, "end_offset": b} for a, b, x in SPANS],
        },
        {"id": 2, "text": "No.", "relations": [], "entities": []},
    ],
    "Prodigy": [
        {
            "text": TEXT,
            "tokens": [token | {"text": ""} for token in TOKEN_OBJECTS],
            "spans": OBJECTS,
            "_view_id": "ner_manual",
            "answer": "accept",
        },
        {"text": "No.", "_view_id": "ner_manual", "answer": "accept"},
        {"text": TEXT, "spans": OBJECTS[:1], "_view_id": "ner_manual", "answer": "reject"},
        {"text": TEXT, "_view_id": "ner_manual", "answer": "ignore"},
        {"text": TEXT, "_input_hash": 7, "spans": []},
    ],
    "spaCy's Doc": [
        {
            "text": TEXT,
            "ents": OBJECTS,
            "sents": [{"start": 0, "end": 18}],
            "tokens": TOKEN_OBJECTS,
            "spans": {"sc": OBJECTS[:1]},
        },
        {"text": "No.", "ents": [], "tokens": [{"id": 0, "start": 0, "end": 3}]},
        {"text": TEXT, "tokens": TOKEN_OBJECTS, "spans": {"sc": OBJECTS[:1]}},
    ],
    "spaCy's tuples": json.dumps(
        [[TEXT, {"entities": SPANS}], ["No.", {"entities": []}], [TEXT, {"entities": None}]]
    ),
    "spaCy's tuples of tags": [
        [TEXT, {"words": WORDS, "entities": BILOU}],
        ["No.", {"words": ["No."], "entities": ["O"]}],
    ],
    "tokens and spans of tokens": [
        {"text": TEXT, "tokens": WORDS, "spans": [[0, 2, "PER"], [3, 4, "LOC"]]},
        {"text": "No.", "tokens": ["No", "."], "spans": []},
    ],
    "tokens and spans of characters": [
        {"text": TEXT, "tokens": WORDS, "spans": OBJECTS},
        {"text": "No.", "tokens": ["No", "."], "spans": []},
    ],
}


@pytest.mark.parametrize(
    ("name", "left_out"),
    [("ls_skipped.jsonl", "20 skipped tasks"), ("ls_unannotated.jsonl", "20 unannotated texts")],
)
def test_tasks_that_no_one_did_are_left_out_and_counted(name, left_out, tmp_path):
    with pytest.warns(UserWarning, match=left_out):
        assert read_case(name) == PLAIN[::3]
    assert f"left out {left_out}" in outcome(tmp_path, f"train {CASES / name} -o model")[2]
    assert len(command(tmp_path, f"tag model {CASES / name}").splitlines()) == 30


def test_each_tools_spans_in_its_real_export():
    assert read_case("prodigy.jsonl") == [(["Anna", "has", "asthma"], ["O", "O", "B-Disease"])]
    assert case_spans("prodigy_spans.jsonl") == [[("Anna", "PER")]]
    assert case_spans("doccano_emoji.jsonl") == [
        [("Bob", "PER"), ("Anna", "PER")],
        [("Noor", "PER"), ("Graz", "LOC")],
    ]
    assert case_spans("ja_span_key.jsonl") == [[("山田", "人名")]]


@pytest.mark.parametrize(
    "record",
    [
        {"text": EMOJI_TEXT, "spans": EMOJI_OBJECTS},
        {"id": 1, "text": EMOJI_TEXT, "label": EMOJI_SPANS},
        {
            "text": EMOJI_TEXT,
            "entities": [
                {"start_offset": a, "end_offset": b, "label": x} for a, b, x in EMOJI_SPANS
            ],
        },
        [EMOJI_TEXT, {"entities": EMOJI_SPANS}],
        {
            "data": {"text": EMOJI_TEXT},
            "annotations": [
                {"result": [{"value": x | {"labels": ["PER"]}} for x in EMOJI_OBJECTS]}
            ],
        },
    ],
)
def test_each_tools_spans(record, tmp_path):
    assert read_text(tmp_path, json.dumps(record)) == [
        (["Bo", "Lind", "met", "😀", "Anna", "."], EMOJI_TAGS)
    ]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_spans_before_and_after_tagging(name, tmp_path):
    write_files(tmp_path, {"export": EXPORTS[name]})
    assert spans_in(tmp_path / "export") == [(TEXT, SPANS), ("No.", [])]
    zengo.Tagger(c2=0.01, c1=0).fit(tmp_path / "export").save(tmp_path / "model")
    write_files(tmp_path, {"tagged": command(tmp_path, "tag model export")})
    assert spans_in(tmp_path / "tagged") == [(TEXT, SPANS), ("No.", [])]
    report = scores(tmp_path, "--predictions tagged")
    assert (report["f1"], report["support"], report["sentences"]) == (1, 2, 2)


def test_spacy_2_and_token_attributes(tmp_path):
    tokens = [
        {"orth": x, "ner": y, "tag": "T"} for x, y in zip(WORDS, [*BILOU[:4], "-"], strict=True)
    ]
    doc = {"text": TEXT, "tokens": [token | {"pos": "X"} for token in TOKEN_OBJECTS]}
    write_files(
        tmp_path,
        {"2": json.dumps([{"paragraphs": [{"sentences": [{"tokens": tokens}]}]}]), "3": [doc]},
    )
    assert zengo.read(tmp_path / "2") == [zengo.Sentence(WORDS, [*BILOU[:4], None])]
    assert zengo.read(tmp_path / "3", column="pos")[0].labels == ["X"] * 5


def test_binary_answers_are_partial_labels(tmp_path):
    def answer(text, start, end, verdict):
        span = {"start": start, "end": end, "label": "PER"}
        return {"text": text, "spans": [span], "_view_id": "ner", "answer": verdict}

    text = "Ada met Bo today"
    given = [(0, 3, "accept"), (8, 10, "accept"), (4, 7, "reject"), (11, 16, "reject")]
    write_files(tmp_path, {"f": [answer(text, *each) for each in given]})
    [sentence] = zengo.read(tmp_path / "f")
    assert sentence.labels == ["B-PER", None, "B-PER", None]
    for corpus in (tmp_path / "f", [sentence]):
        assert zengo.Tagger(c1=0, c2=0.01).fit(corpus).predict([text]) == [
            ["B-PER", "O", "B-PER", "O"]
        ]
