"""Spans at offsets: each tool's export, and training and scoring that never alter a span."""

import itertools
import json

import pytest

import zengo
from tests.support.commands import command, found_spans, scores, write_files
from zengo import Document, InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TEXT = "Ada King saw Oslo."
SPANS = [(0, 8, "PER"), (13, 17, "LOC")]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in SPANS]
VALUES = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [x]} for a, b, x in SPANS]
TOKENS = [
    {"id": n, "start": a, "end": b}
    for n, (a, b) in enumerate([(0, 3), (4, 8), (9, 12), (13, 17), (17, 18)])
]
CELL = json.dumps(VALUES).replace('"', '""')
WORDS, BILOU = ["Ada", "King", "saw", "Oslo", "."], ["B-PER", "L-PER", "O", "U-LOC", "O"]


def annotation(values, **more):
    results = [
        {"value": x, "from_name": "label", "to_name": "text", "type": "labels"} for x in values
    ]
    relation = {"from_id": "a", "to_id": "b", "type": "relation", "direction": "right"}
    return {"result": [*results, relation], "was_cancelled": False, "ground_truth": False} | more


def spans_in(path, **options):
    return [(x.text, [span[:3] for span in x.spans]) for x in zengo.read_documents(path, **options)]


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
            "tokens": [x | {"text": ""} for x in TOKENS],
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
            "tokens": TOKENS,
            "spans": {"sc": OBJECTS[:1]},
        },
        {"text": "No.", "ents": [], "tokens": [{"id": 0, "start": 0, "end": 3}]},
        {"text": TEXT, "tokens": TOKENS, "spans": {"sc": OBJECTS[:1]}},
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


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_spans_before_and_after_tagging(name, tmp_path):
    write_files(tmp_path, {"export": EXPORTS[name]})
    assert spans_in(tmp_path / "export") == [(TEXT, SPANS), ("No.", [])]
    zengo.Tagger(c2=0.01, c1=0).fit(tmp_path / "export").save(tmp_path / "model")
    write_files(tmp_path, {"tagged": command(tmp_path, "tag model export")})
    assert spans_in(tmp_path / "tagged") == [(TEXT, SPANS), ("No.", [])]
    report = scores(tmp_path, "--predictions tagged")
    assert (report["f1"], report["support"], report["sentences"]) == (1, 2, 2)


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"text": "😀在北京工作", "spans": [[2, 4, "LOC"]]}, {}),
        ({"text": "你好\r\n我去北京了。", "spans": [[6, 8, "LOC"]]}, {}),
        ({"text": "😀我去北京了。", "spans": [[4, 6, "LOC"]]}, {"offsets": "utf-16"}),
        ({"id": 1, "text": "😀我去北京了。", "label": [[4, 6, "LOC"]], "Comments": []}, {}),
        ({"id": 1, "text": "😀我去北京了。", "label": [[4, 6, "LOC"]]}, {"format": "doccano"}),
    ],
)
def test_text_without_spaces_gives_no_false_evidence_of_what_offsets_count(
    record, options, tmp_path
):
    write_files(tmp_path, {"f": [record]})
    assert zengo.read_documents(tmp_path / "f", **options)[0].spans[0].text == "北京"


def test_one_texts_offsets_settle_the_others(tmp_path):
    clear = {"text": "😀😀 Bob met", "spans": [[5, 8, "PER"]]}
    write_files(tmp_path, {"f": [{"text": "😀我去北京了。", "spans": [[4, 6, "LOC"]]}, clear]})
    assert [x.spans[0].text for x in zengo.read_documents(tmp_path / "f")] == ["北京", "Bob"]


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        ({"text": TEXT, "spans": SPANS[:1], "entities": SPANS}, {}, "could each be the labels"),
        (
            {"data": {"text": TEXT}, "annotations": [annotation(VALUES)]},
            {"column": "ner"},
            "one of label",
        ),
    ],
)
def test_no_list_of_spans_is_silently_passed_over(record, options, message, tmp_path):
    write_files(tmp_path, {"f": [record]})
    with pytest.raises(InputError, match=message):
        zengo.read(tmp_path / "f", **options)


def test_spacy_2_and_token_attributes(tmp_path):
    tokens = [
        {"orth": x, "ner": y, "tag": "T"} for x, y in zip(WORDS, [*BILOU[:4], "-"], strict=True)
    ]
    doc = {"text": TEXT, "tokens": [x | {"pos": "X"} for x in TOKENS]}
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


def test_an_answer_rules_out_just_the_labellings_that_contradict_it():
    from zengo.tasks.tagging.data.annotations import annotation_of
    from zengo.tasks.tagging.training_data import TrainingData

    document = Document("a b c d", [(0, 1, "X")], complete=False, rejected=[(4, 5, "X")])
    tagger = zengo.Tagger().fit([Document("a b c d", [(0, 5, "X"), (6, 7, "X")]), Document("e")])
    table = TrainingData.of(
        [document], None, tagger.options, None, zengo.base.shards.Workers(1)
    ).table
    allowed = tagger.labeller.analyse(table, annotation_of(table, None)).top(99)[0]

    def spans(labels):
        return set(zengo.metrics.get_entities(list(labels)))

    every = (
        x
        for x in itertools.product(["O", "B-X", "I-X"], repeat=4)
        if "O I-X" not in "O " + " ".join(x)
    )
    agreeing = [list(x) for x in every if ("X", 0, 0) in spans(x) and ("X", 2, 2) not in spans(x)]
    assert sorted(labels for labels, _ in allowed) == sorted(agreeing)


BRAT = {
    "brat/a.txt": "😀 Ada King\nsaw New\nYork and Oslo.\n",
    "brat/a.ann": "T1\tPER 2 10\tAda King\nT2\tLOC 15 18;19 23\tNew York\nT3\tPER 6 10\tKing\n"
    "T4\tLOC 15 18;28 32\tNew Oslo\nR1\tSaw Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tsure\n",
    "brat/none.txt": "No.",
    "brat/none.ann": "\n",
    "brat/opened.txt": TEXT,
    "brat/opened.ann": "",
    "brat/unopened.txt": TEXT,
    "brat/annotation.conf": "[entities]\nPER\n",
}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"brat/a.txt": "\ufeff" + BRAT["brat/a.txt"], "brat/a.ann": "\ufeff" + BRAT["brat/a.ann"]},
        {name: BRAT[name].replace("\n", "\r\n") for name in ("brat/a.txt", "brat/a.ann")},
        {
            "brat/a.ann": "T1\tPER 3 11\tAda King\nT2\tLOC 16 19;20 24\tNew York\n"
            "T3\tPER 7 11\tKing\n"
        },
    ],
)
def test_a_brat_folder(changes, tmp_path):
    write_files(tmp_path, BRAT | changes)
    with pytest.warns(UserWarning, match="2 unannotated texts"):
        first, second = zengo.read_documents(tmp_path / "brat")
    assert [span.text.split() for span in first.spans] == [
        ["Ada", "King"],
        ["King"],
        ["New", "York"],
    ]
    assert (first.id, len(first.sentences), second.text, second.spans) == ("a", 2, "No.", [])
    assert zengo.read_documents(sorted((tmp_path / "brat").iterdir())) == [first, second]


def test_brat_on_the_command_line_counts_every_span(tmp_path):
    write_files(tmp_path, BRAT)
    command(tmp_path, "train brat -o model --c1 0 --c2 0.01")
    report = scores(tmp_path, "model brat --report report.html")
    assert (report["support"], report["labels"]["PER"]["recall"]) == (4, 0.5)
    assert "<td>4</td></tr>" in (tmp_path / "report.html").read_text()
    output = command(tmp_path, "tag model brat --top 2 --count PER")
    first, *others = map(json.loads, output.splitlines())
    assert (first["id"], first["text"], len(others)) == ("a", BRAT["brat/a.txt"], 3)
    assert found_spans(output)[0][0] == ("Ada King", "PER")
    assert first["top"][0]["labels"] == first["predicted"]
    write_files(tmp_path, {"tagged": output})
    assert scores(tmp_path, "model tagged") == scores(tmp_path, "model brat")
    assert sum(first["counts"]["PER"]) == pytest.approx(1)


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


def test_documents_from_files_of_tokens(tmp_path):
    rest = "\t_" * 5
    conllu = (
        f"# newdoc id = one\n# text = Go, Bo\n1\tGo\t_\tV{rest}\t_\n2\t,\t_\tP{rest}\t_\n"
        f"3\tBo\t_\tN{rest}\t_\n\n1\tNo\t_\tI{rest}\tSpaceAfter=No\n2\t!\t_\tP{rest}\t_\n\n"
        f"# newdoc id = two\n1\tBo\t_\tN{rest}\t_\n"
    )
    write_files(
        tmp_path, {"u": conllu, "c": "Bo I-PER\n\nran O\n\n-DOCSTART- O\n\nNew I-LOC\nYork I-LOC\n"}
    )
    first, second = zengo.read_documents(tmp_path / "u")
    assert (first.id, first.text, second.id) == ("one", "Go, Bo\nNo!", "two")
    assert [x.text for x in first.sentences] == ["Go, Bo", "No!"]
    assert first.spans[1][:3] == (2, 3, "P")
    assert spans_in(tmp_path / "c") == [("Bo\nran", [(0, 2, "PER")]), ("New York", [(0, 8, "LOC")])]


def test_knp_keeps_every_entity_at_its_own_characters(tmp_path):
    rest = "_ _ 名詞 6 地名 4 * 0 * 0 NIL"
    text = f"+ 1D <NE:LOCATION:米>\n訪米 {rest}\n+ -1D\n山田 {rest} <NE:PERSON:single>\nEOS\n"
    write_files(tmp_path, {"f.knp": text})
    [sentence] = zengo.read(tmp_path / "f.knp", column="ne")
    assert (sentence.tokens, sentence.labels) == (
        ["訪", "米", "山田"],
        ["O", "B-LOCATION", "B-PERSON"],
    )
    assert sentence.columns[1] == ["地名"] * 3


@pytest.mark.parametrize(("quoted", "note"), [("P\uff06G", ""), ("PG", " <NE:ORG:single>")])
def test_knp_finds_an_entity_that_is_quoted_in_another_spelling(quoted, note, tmp_path):
    text = f"+ -1D <NE:ORG:{quoted}>\nP&G _ _ 名詞 6 組織名 6 * 0 * 0 NIL{note}\nEOS\n"
    write_files(tmp_path, {"f.knp": text})
    assert spans_in(tmp_path / "f.knp", column="ne") == [("P&G", [(0, 3, "ORG")])]


@pytest.mark.parametrize(
    "span", [(0, 99, "X"), (2, 2, "X"), (3, 4, "X"), (0, 1), (0.5, 1, "X"), "ab"]
)
def test_a_bad_span_is_refused(span):
    with pytest.raises(InputError, match="span"):
        Document(TEXT, [span])


def test_real_corpora_keep_every_span(corpora, tmp_path):
    import tarfile

    for name in ("litbank/brat.tar.gz", "kwdlc/kwdlc.tar.gz"):
        with tarfile.open(corpora / name) as archive:
            archive.extractall(tmp_path, filter="data")
    for path, options, count in (
        (tmp_path / "dev", {}, 1515),
        (tmp_path / "knp", {"column": "ne"}, 8379),
        (corpora / "anystyle/train.jsonl.gz", {}, 8849),
    ):
        assert sum(len(x.spans) for x in zengo.read_documents(path, **options)) == count
