"""Files from annotation tools and spreadsheets, word lists, and CRF++'s templates."""

import itertools
import json

import numpy as np
import pytest

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text, entity_corpus
from zengo import InputError

TEXT, TAGS = "Bo Lind met 😀 Anna.", ["B-PER", "I-PER", "O", "O", "B-PER", "O"]
SPANS = [(0, 7, "PER"), (14, 18, "PER")]
OBJECTS = [{"start": a, "end": b, "label": x} for a, b, x in SPANS]


def read(folder, text, name="f", **options):
    (folder / name).write_bytes(text.encode())
    return [(s.tokens, s.labels) for s in zengo.read(folder / name, **options)]


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": OBJECTS},
        {"id": 1, "text": TEXT, "label": SPANS},
        {
            "text": TEXT,
            "entities": [{"start_offset": a, "end_offset": b, "label": x} for a, b, x in SPANS],
        },
        [TEXT, {"entities": SPANS}],
        {
            "data": {"text": TEXT},
            "annotations": [{"result": [{"value": x | {"labels": ["PER"]}} for x in OBJECTS]}],
        },
    ],
)
def test_each_tools_spans(record, tmp_path):
    assert read(tmp_path, json.dumps(record)) == [(["Bo", "Lind", "met", "😀", "Anna", "."], TAGS)]


def test_the_shorter_of_two_overlapping_spans_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="line 1: the LOC span 'Lind' overlaps another"):
        [(_, labels)] = read(tmp_path, json.dumps({"text": TEXT, "spans": [*SPANS, (3, 7, "LOC")]}))
    assert labels == TAGS


@pytest.mark.parametrize(("start", "end"), [(14, 18), (15, 19), (17, 21), (14, 17)])
def test_a_quoted_text_shows_what_the_offsets_count(start, end, tmp_path):
    """Characters, UTF-16 units, bytes, and characters with inclusive ends."""
    span = {"start": start, "end": end, "label": "PER", "text": "Anna"}
    [(_, labels)] = read(tmp_path, json.dumps({"text": TEXT, "spans": [span]}))
    assert labels == ["O", "O", "O", "O", "B-PER", "O"]


def test_offsets_that_fit_no_reading_are_refused(tmp_path):
    span = {"start": 8, "end": 11, "label": "PER", "text": "Anna"}
    with pytest.raises(InputError, match="line 1: the span 'Anna' has the offsets of 'met'"):
        read(tmp_path, json.dumps({"text": TEXT, "spans": [span]}))


def test_spans_train_and_tag_from_the_command_line(tmp_path):
    (tmp_path / "f").write_text((json.dumps({"text": TEXT, "spans": OBJECTS}) + "\n") * 9)
    command(tmp_path, "train f -o m")
    record = json.loads(command(tmp_path, "tag m f").splitlines()[0])
    assert record["spans"] == OBJECTS
    assert [x["text"] for x in record["predicted_spans"]] == ["Bo Lind", "Anna"]
    assert json.loads(command(tmp_path, "eval m f --json"))["f1"] == 1


SHEET = 'Sentence #,Word,POS,Tag\nS1,Bo,N,B-PER\n,",",P,O\n,NA,N,O\nS2,"""",P,O\n,Oslo,N,B-LOC\n'
ROWS = [(["Bo", ",", "NA"], ["B-PER", "O", "O"]), (['"', "Oslo"], ["O", "B-LOC"])]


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
    assert read(tmp_path, text) == ROWS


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


def test_a_gazetteer_finds_unseen_names_and_is_kept_in_the_model(tmp_path):
    words = ["".join(x) for x in itertools.product("abcdef", repeat=3)]
    listed = set(np.random.default_rng(0).choice(words, 100, replace=False).tolist())
    (tmp_path / "towns.txt").write_text("".join(f"{x.upper()} ville\r\n" for x in listed))
    tokens = [["to", x, "ville"] for x in words]
    labels = [["O", "B-LOC", "I-LOC"] if x in listed else ["O"] * 3 for x in words]
    (tmp_path / "f").write_text(column_text(tokens[::2], labels[::2]))
    command(tmp_path, "train f -o m --gazetteer towns.txt")
    (tmp_path / "towns.txt").unlink()
    assert zengo.load(tmp_path / "m").predict(tokens[1::2]) == labels[1::2]


def templated(folder, text, *data, **options):
    (folder / "template").write_text(text)
    return zengo.Tagger(template=folder / "template", scheme="none", **options).fit(*data)


def test_unigram_templates_give_the_model_of_the_same_features(tmp_path):
    tokens, labels = entity_corpus()
    text = "# Words\nU00:%x[0,0]\nU01:%x[-1,0]/%x[0,0]\n\nB\n"
    tagger = templated(tmp_path, text, tokens, labels, c2=1.0)
    X = [[[f"0{b}", f"1{a}/{b}"] for a, b in itertools.pairwise(["^", *x])] for x in tokens]
    assert tagger.predict(tokens) == zengo.CRF().fit(X, labels).predict(X).tolist()


def test_a_bigram_template_learns_what_no_unigram_can(tmp_path):
    """Each word says whether the label changes."""
    rng = np.random.default_rng(0)
    tokens = [["start", *rng.choice(["keep", "flip"], 8).tolist()] for _ in range(60)]
    labels = [["AB"[n % 2] for n in np.cumsum(np.equal(x, "flip"))] for x in tokens]
    templated(tmp_path, "U:%x[0,0]\nB:%x[0,0]\n", tokens[:40], labels[:40]).save(tmp_path / "m")
    tagger = zengo.load(tmp_path / "m")
    assert tagger.predict(tokens[40:]) == labels[40:]
    assert sum(p for _, p in tagger.top([tokens[0][:4]], 16)[0]) == pytest.approx(1)
    plain = templated(tmp_path, "U:%x[0,0]\nB\n", tokens[:40], labels[:40])
    assert plain.evaluate(tokens[40:], labels[40:])["accuracy"] < 0.8


@pytest.mark.parametrize(
    ("line", "cause"),
    [("u0:%x[0,0]", "U or B"), ("U:%x[0,1]", "no input column 1"), ("U:%x[0", "only macro")],
)
def test_a_bad_template_is_named(line, cause, tmp_path):  # C29
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        templated(tmp_path, f"B\n{line}\n", *entity_corpus())
