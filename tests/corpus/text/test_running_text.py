import textwrap

import numpy as np
import pytest
from hypothesis import given, strategies

from tests.support.raw_texts import awkward_texts, visible
from zengo.corpus.text.running_text import RunningText
from zengo.corpus.text.sentence_rules import SentenceRules
from zengo.corpus.tokenising.pieces import LONGEST_PIECE, pieces_of

PROSE = (
    "The well-known Mary Jo Kent of New York met Bo Lind in São Paulo on a long-awaited trip, and "
    "they went on to Lima. There they saw an extraordinarily old anti-aircraft gun in Miraflores."
)


def paragraphs(text):
    return [paragraph for paragraph in RunningText([text]).text.split("\n") if paragraph]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n", " \n  ", "\u2028"])
@pytest.mark.parametrize("width", [24, 40, 57, 72, 100])
def test_wrapping_is_undone(width, ending):
    wrapped = ending.join(textwrap.wrap(PROSE, width))
    assert paragraphs(wrapped + 2 * ending + wrapped + ending) == [PROSE, PROSE]


def test_a_heading_and_a_list_stay_apart_from_wrapped_prose():
    lines = ["Travels", *textwrap.wrap(PROSE, 85), "Anna Berg", "Bo Lind"]
    assert paragraphs("\n".join(lines)) == ["Travels", PROSE, "Anna Berg", "Bo Lind"]


@pytest.mark.parametrize(
    "lines", [["Anna Berg", "Bo Lindt", "Kim Park"], [PROSE, PROSE, PROSE], ["東京", "大阪"]]
)
def test_lines_too_narrow_or_too_wide_for_wraps_are_paragraphs(lines):
    assert paragraphs("\n".join(lines)) == lines


@pytest.mark.parametrize("text", ["東京大学の学生は2024年に大阪へ行った。" * 9, "ฉันกินข้าวที่บ้าน" * 12])
def test_a_wrap_in_a_script_without_spaces_adds_none(text):
    assert paragraphs(textwrap.fill(text, 41)) == [text]


def test_one_line_that_sticks_out_does_not_hide_the_wraps():
    wrapped = textwrap.wrap(" ".join([PROSE] * 4), 60)
    assert paragraphs("\n".join(["x" * 300, *wrapped])) == ["x" * 300, " ".join([PROSE] * 4)]


@pytest.mark.parametrize(
    "lines",
    [
        [f"- {PROSE[:56]}", f"- {PROSE[:56]}"],
        [f"{PROSE[:55]}:", f"1. {PROSE[:56]}", f"2. {PROSE[:56]}"],
        [f"# {PROSE[:56]}", PROSE[:56]],
        ["From: Mary Jo Kent <mary.jo.kent@example.com>", "To: Bo Lind <bo.lind@example.com>"],
    ],
)
def test_full_lines_with_markers_are_paragraphs(lines):
    assert paragraphs("\n".join(lines)) == lines


@pytest.mark.parametrize("opening", ["- and so on", "65. They left", "Note: this"])
def test_a_wrap_may_bring_a_marker_to_the_start_of_a_line(opening):
    assert paragraphs(f"{PROSE[:56]}\n{opening}") == [f"{PROSE[:56]} {opening}"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_marks_that_quote_an_email_are_layout(ending):
    quoted = [f"> > {line}" for line in textwrap.wrap(PROSE, 60)]
    assert paragraphs(ending.join(["Hi", *quoted, ">", *quoted])) == ["Hi", PROSE, PROSE]
    assert paragraphs(f"{PROSE[:56]}{ending}> 5 mg") == [f"{PROSE[:56]} > 5 mg"]


def test_a_paragraph_goes_on_over_a_page_break_and_a_soft_hyphen():
    first, second, *rest = textwrap.wrap(PROSE, 60)
    assert paragraphs("\n".join([first, f"\f{second}", *rest])) == [PROSE]
    assert paragraphs(f"{PROSE[:46]} Cali\xad\nfor\xadnia") == [f"{PROSE[:46]} California"]


def test_the_script_of_a_line_decides_a_wrap_beside_a_foreign_word():
    assert paragraphs(f"{PROSE[:46]} 北京\ntoday") == [f"{PROSE[:46]} 北京 today"]
    japanese = "東京大学の学生は大阪へ行った" * 3
    assert paragraphs(f"{japanese}\nNHKで") == [f"{japanese}NHKで"]


@given(strategies.lists(awkward_texts, max_size=4))
def test_every_visible_character_knows_its_offset(texts):
    running = RunningText(texts)
    assert visible(running.text) == visible("".join(texts))
    positions = np.flatnonzero(running.is_visible)
    text_numbers = np.searchsorted(running.text_bounds, positions, "right") - 1
    offsets = running.offsets(positions, positions + 1)
    for position, number, (start, end) in zip(positions, text_numbers, offsets, strict=True):
        assert texts[number][start:end] == running.text[position]
    assert "".join(RunningText([text]).text[4:] for text in texts) == running.text[4:]


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |We left! |Why? |Because… |“Go.” |(He did.) |Fine.",
        "Dr. J. R. Smith of Acme Inc. Europe joined the U.S. Army on Jan. 5 at 3 p.m. sharp.",
        "It costs 3.5 dollars, e.g. in www.Example.com. |See Fig. 2.",
        "1. Buy milk. |It was 2004. |Then came more.[12] |The end",
        "He said , “ Go . ” |She went .",
        "猫がいる。|「行こう。」と言った。|１．５倍だ！|本当？",
        "यह घर है। |वह नहीं। |هل أنت هنا؟ |نعم.",
    ],
)
def test_sentences_end_only_where_the_rules_are_sure(marked):
    text = RunningText([marked.replace("|", "")]).text
    for start, _ in reversed(list(SentenceRules().breaks(text))):
        text = f"{text[:start]}|{text[start:]}"
    assert text.strip() == marked


@pytest.mark.parametrize(
    ("unit", "opening"),
    [
        ("One line. And\nmore.\r\n\r\n", "One"),
        ("Mr. X saw Bo in Rome. ", "Mr. X"),
        ("Did Bo\r\ndo it, i.e.\r\nall?”  ", "Did"),
        ("彼は「今日は晴れだ。」と言った。", "彼"),
        ("word ", "word"),
        ("e\u0301\u0302", "e"),
    ],
)
def test_a_long_text_is_cut_at_the_best_kind_of_place(unit, opening):
    text = unit * (3 * LONGEST_PIECE // len(unit))
    pieces = [text[start:end] for start, end in pieces_of(text)]
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= LONGEST_PIECE
    assert all(piece.startswith(opening) for piece in pieces[1:])
