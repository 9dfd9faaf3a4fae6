"""Patterns, against Python's own regular expressions."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.enumeration import random_pattern
from zengo import InputError
from zengo.base.arrays import bounds_of
from zengo.engine import compile_pattern

TEXTS = ["".join(text) for n in range(7) for text in itertools.product("abc", repeat=n)]
SYMBOLS = np.array(["abc".index(letter) for letter in "".join(TEXTS)])


def accepts(pattern, names, sequence):
    symbols = np.array([names.index(name) for name in sequence.split()], np.int64)
    return compile_pattern(pattern, names).accepts(symbols, np.array([0, len(symbols)]))[0]


@given(st.integers(0, 2**32))
def test_an_automaton_accepts_what_re_matches(seed):
    pattern = random_pattern(np.random.default_rng(seed), "abc")
    automaton = compile_pattern(pattern, "abc")
    matches = np.array([re.fullmatch(pattern, text) is not None for text in TEXTS])
    bounds = bounds_of(list(map(len, TEXTS)))
    assert (automaton.accepts(SYMBOLS, bounds) == matches).all()
    assert (automaton.times(automaton).trimmed().accepts(SYMBOLS, bounds) == matches).all()
    assert (automaton.complement().accepts(SYMBOLS, bounds) != matches).all()


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("to to.city", "to to.city", "to to to"),
        ("to.*", "to PRP$ .", "to.city"),
        ("PRP$+ '.'", "PRP$ PRP$ .", "PRP$ to"),
        ('"(" B-X{2} [^to "("]', "( B-X B-X .", "( B-X B-X ("),
    ],
)
def test_names_may_look_like_operators(pattern, matching, other):
    names = ["to", "to.city", "PRP$", ".", "(", "B-X"]
    assert accepts(pattern, names, matching)
    assert not accepts(pattern, names, other)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("", "at its end: a label is expected"),
        ("DATE (TITLE", r"at its end: a \) is missing"),
        ("DATE)", r"at character 5: this \) closes nothing"),
        ("* DATE", r"at character 1: a label is expected, not \*"),
        ("DATE**", r"at character 6: a label is expected, not \*"),
        ("DATE |", "a label is expected"),
        ("[DATE", "a ] is missing"),
        ("DATE{3,2}", "is no range of counts"),
        ("DATE{x}", "there is no label 'x'|not {"),
        ("DATE TITEL", "at character 6: there is no label 'TITEL'; there are DATE, TITLE"),
        ("DATETITLE", "there is no label 'DATETITLE'"),
        ("(" * 1000, "nested more than 50 deep"),
        (".* DATE .{20}", "more than 4,096 states"),
        ("((DATE{999}){999}){999}", "more than 4,096 states"),
        (None, "must be a string"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_pattern_gives_one_clear_error(pattern, message):
    with pytest.raises(InputError, match=message):
        compile_pattern(pattern, ["DATE", "TITLE"])
