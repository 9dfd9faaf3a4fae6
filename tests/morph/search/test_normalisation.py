"""Analysing the NFKC form of texts, with offsets into the originals."""

import unicodedata

import pytest

import zengo
from tests.support.mecab import random_texts, surfaces

#: Characters that NFKC joins, splits, reorders or turns into spaces.
CHANGING_CHARACTERS = "ｶﾞﾊﾟかé\u0301\u0323\u3099㌔…Ａ \u1100\u1161\u11a8\u0b47\u0b3e"


@pytest.fixture(scope="module")
def normalising():
    return zengo.Analyzer(normalize=True)


def nfkc(text):
    return unicodedata.normalize("NFKC", text)


def test_offsets_are_those_of_the_original(normalising):
    text = "ｶﾞｲﾄﾞの㍿はcafe\u0301 １２"
    assert [(token.surface, text[token.start : token.end]) for token in normalising(text)] == [
        ("ガイド", "ｶﾞｲﾄﾞ"),
        ("の", "の"),
        ("株式会社", "㍿"),
        ("は", "は"),
        ("café", "cafe\u0301"),
        ("12", "１２"),
    ]


def test_the_words_are_those_of_the_normal_form(normalising, analyzer):
    for text in random_texts(200, CHANGING_CHARACTERS):
        tokens = normalising(text)
        assert surfaces(tokens) == surfaces(analyzer(nfkc(text)))
        for token in tokens:
            assert token.surface in nfkc(text[token.start : token.end])
        assert normalising.lattice(text).best() == tokens


def test_a_fixed_word_stays_whole_when_normalising_lengthens_it(normalising):
    lattice = normalising.lattice("ｶﾞの㍿だ", words=[(3, 4)], boundaries=[2])
    assert {word.surface for word in lattice.words if word.start == 3} == {"株式会社"}
