import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics, scheme

from zengo import InputError, evaluate

PEERS = {
    "iob1": ("BI", scheme.IOB1),
    "iob2": ("BI", scheme.IOB2),
    "ioe2": ("IE", scheme.IOE2),
    "bioes": ("BIES", scheme.IOBES),
    "bilou": ("BILU", scheme.BILOU),
}


def label_pairs(prefixes):
    label = st.sampled_from(["O", *(f"{p}-{kind}" for p in prefixes for kind in ("X", "A-B"))])
    sentences = st.lists(
        st.lists(st.tuples(label, label), min_size=1, max_size=6), min_size=1, max_size=3
    )
    return sentences.map(lambda rows: [[[pair[i] for pair in row] for row in rows] for i in (0, 1)])


def assert_equals_seqeval(report, gold, predicted, **options):
    for name in ("precision", "recall", "f1"):
        peer = getattr(metrics, f"{name}_score")
        assert report[name] == pytest.approx(peer(gold, predicted, zero_division=0, **options))
    if report["labels"]:
        table = metrics.classification_report(
            gold, predicted, output_dict=True, zero_division=0, **options
        )
        ours = {name: pytest.approx(list(row.values())) for name, row in report["labels"].items()}
        assert {
            name: list(row.values()) for name, row in table.items() if "avg" not in name
        } == ours


@given(label_pairs("BIES"))
def test_default_mode_is_seqevals(pair):
    assert_equals_seqeval(evaluate(*pair), *pair)  # E5 too: a type has a hyphen.


@given(st.sampled_from(list(PEERS)), st.data())
def test_strict_mode_is_seqevals(name, data):
    prefixes, peer = PEERS[name]
    pair = data.draw(label_pairs(prefixes))
    text = "|".join(" ".join(labels) for side in pair for labels in side)
    if name == "iob1" and ("B-X B-A-B" in text or "B-A-B B-X" in text):
        return  # seqeval's fault E12
    report = evaluate(*pair, strict=True, scheme=name)
    assert_equals_seqeval(report, *pair, mode="strict", scheme=peer)


def scored(gold, predicted, **options):
    return evaluate([gold.split()], [predicted.split()], **options)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B-X I-X O B-X", "iob2"),
        ("I-X B-X O I-X I-Y", "iob1"),
        ("I-X O I-X", "iob1"),
        ("S-X B-X E-X", "bioes"),
        ("U-X B-X L-X", "bilou"),
        ("B M E S", "bmes"),
        ("B_X I_X", "iob2"),
        ("NOUN O VERB", None),
        ("PER PER O O O LOC", "io"),
        ("O O PER-B PER-I O", None),
        ("I-<a> <a> <other>", "grobid"),
        ("<a> <b>", None),
        ("S M L M", None),
        ("E E B B", None),
    ],
)
def test_the_scheme_is_recognised(labels, expected):
    assert scored(labels, labels)["scheme"] == expected


def test_e1_e2_the_mode_is_chosen_by_one_switch_and_reported():
    default, strict = (scored("B-X I-X", "I-X I-X", strict=s) for s in (False, True))
    assert (default["f1"], default["mode"], strict["f1"], strict["mode"]) == (
        1,
        "default",
        0,
        "strict",
    )
    with pytest.raises(InputError, match="scheme must be"):
        scored("O", "O", scheme="Strict")


def test_e3_bilou_in_default_mode():
    assert scored("B-X L-X U-X U-X", "O O O O")["support"] == 3


def test_e4_plain_labels_keep_their_names():
    report = scored("NOUN NOUN VERB", "NOUN VERB VERB")
    assert report["accuracy"] == pytest.approx(2 / 3)
    assert report["labels"]["NOUN"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}


def test_e6_e7_unfinished_and_merged_spans():
    assert scored("S-X S-X", "B-X E-X")["f1"] == 0
    report = scored("B-X E-X", "B-X I-X", strict=True)
    assert (report["f1"], report["ill_formed"]) == (0, 1)


def test_e8_e13_no_spans():
    report = scored("O O", "O O")
    assert (report["precision"], report["f1"], report["support"], report["accuracy"]) == (
        0,
        0,
        0,
        1,
    )


def test_e9_sentence_weights():
    assert evaluate([["B-X"], ["B-X"]], [["B-X"], ["O"]], sample_weight=[1, 0])["f1"] == 1


def test_e10_lengths_must_agree():
    with pytest.raises(InputError, match="sequence 0 has 2"):
        evaluate([["A", "A"], ["A"]], [["A"], ["A", "A"]])


def test_e11_any_sequences_in_and_plain_numbers_out():
    report = evaluate(np.array([["B-X", "O"]]), (("B-X", "O"),))
    assert json.loads(json.dumps(report))["f1"] == 1


def test_e12_strict_iob1_keeps_the_valid_span():
    report = scored("I-X B-X B-Y", "O O O", strict=True, scheme="iob1")
    assert {name: row["support"] for name, row in report["labels"].items()} == {"X": 2}


def test_a_stray_label_is_located_instead_of_making_all_labels_plain():
    with pytest.raises(InputError, match="position 3: 'o' is not O or a span label"):
        scored("B-X I-X O o", "O O O O")
    assert scored("B-X I-X O o", "O O O O", scheme="none")["accuracy"] == 0.25
