"""Columns of nested spans, and the columns that only look like them."""

from itertools import count

import pytest

import zengo
from tests.support.commands import write_files
from tests.support.nested_spans import (
    as_columns,
    as_document,
    dealt,
    iob2,
    longest_first,
    nested_sentences,
    shortest_first,
)
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")

SENTENCES = nested_sentences(40)
OUTERMOST = [(tokens, dealt(spans, longest_first)[0]) for tokens, spans in SENTENCES]


def span_sets(documents):
    return [sorted(span[:3] for span in document.spans) for document in documents]


def expected(sentences):
    return span_sets(as_document(*sentence) for sentence in sentences)


def read(folder, text, **options):
    return span_sets(zengo.read_documents(write_files(folder, {"f": text}) / "f", **options))


def with_columns(*makers):
    """Return a file with a column from each function of a sentence's tokens and outermost spans."""
    blocks = []
    for tokens, spans in OUTERMOST:
        rows = zip(tokens, *(make(tokens, spans) for make in makers), strict=True)
        blocks.append("".join("\t".join(row) + "\n" for row in rows))
    return "\n".join(blocks)


def gold(tokens, spans):
    return iob2(len(tokens), spans)


@pytest.mark.parametrize("key", [longest_first, shortest_first])
@pytest.mark.parametrize("header", ["", "word\tlabel\tinner\tdeeper\tdeepest\n"])
def test_every_level_is_read(key, header, tmp_path):
    assert read(tmp_path, header + as_columns(SENTENCES, key=key)) == expected(SENTENCES)


def test_levels_need_share_no_type(tmp_path):
    banks = nested_sentences(40, ["bank", "person"])
    assert read(tmp_path, as_columns(banks, levels=2)) == expected(banks)


def test_a_level_may_have_its_first_span_far_down_the_file(tmp_path):
    sentences = nested_sentences(2000, ["person", "city"]) + SENTENCES
    assert read(tmp_path, as_columns(sentences)) == expected(sentences)


def test_a_named_column_is_read_alone(tmp_path):
    assert read(tmp_path, as_columns(SENTENCES), column=2) == expected(OUTERMOST)


@pytest.mark.parametrize(
    "makers",
    [
        [gold, lambda tokens, spans: iob2(len(tokens), spans[:1])],
        [gold, lambda tokens, spans: iob2(len(tokens), [(0, 1, "PER"), *spans[1:]])],
        [lambda tokens, spans: ["B-NP"] + ["I-NP"] * (len(tokens) - 1), gold],
        [lambda tokens, spans: ["B-SN"] + ["I-SN"] * (len(tokens) - 1), gold],
        [lambda tokens, spans: iob2(len(tokens), [(a, b, "NAME") for a, b, _ in spans]), gold],
    ],
    ids=["predictions", "poor predictions", "chunks", "unusual chunks", "coarse types"],
)
def test_other_columns_of_spans_are_no_layers(makers, tmp_path):
    assert read(tmp_path, with_columns(*makers)) == expected(OUTERMOST)


def test_a_column_that_is_partly_nested_is_refused(tmp_path):
    turns = count()

    def mostly_retyped(tokens, spans):
        kept = next(turns) % 3 == 0
        other = {"PER": "LOC", "LOC": "ORG", "ORG": "PER"}
        return iob2(len(tokens), [(a, b, x if kept else other[x]) for a, b, x in spans])

    with pytest.raises(InputError, match=r"column 3 could hold spans that are nested.*--column"):
        read(tmp_path, with_columns(gold, mostly_retyped))


def test_predictions_that_start_far_down_the_file_are_refused(tmp_path):
    start = as_columns(nested_sentences(2000, ["person"]), levels=2)
    with pytest.raises(InputError, match="column 3 was taken for nested spans"):
        read(tmp_path, start + with_columns(gold, gold))


def test_checking_and_converting_keep_every_level(tmp_path):
    path = write_files(tmp_path, {"f": as_columns(SENTENCES)}) / "f"
    report = zengo.check(path)
    assert sum(report["labels"].values()) == sum(len(spans) for _, spans in SENTENCES)
    assert report["lost"]["count"] == 0
    for to in ("jsonl", "brat", "label-studio"):
        zengo.convert(path, tmp_path / to, to=to)
        assert sorted(span_sets(zengo.read_documents(tmp_path / to))) == sorted(expected(SENTENCES))
    with pytest.raises(InputError, match="overlaps another, so it would be lost"):
        zengo.convert(path, tmp_path / "out", to="conllu")
