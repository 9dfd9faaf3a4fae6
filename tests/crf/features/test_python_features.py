"""Python features become the attributes that python-crfsuite makes of them."""

import itertools
from collections import Counter, OrderedDict, defaultdict
from types import MappingProxyType

import numpy as np
import pycrfsuite
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zengo import InputError
from zengo.crf.features.marshal_reader import read_builtins
from zengo.crf.features.python_features import read_features

texts = st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=5) | st.just("long" * 99)
numbers = st.booleans() | st.integers(-(2**40), 2**40) | st.floats(-1e9, 1e9)
values = st.recursive(
    texts | numbers | st.lists(texts, max_size=3),
    lambda inner: st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
items = st.dictionaries(texts, values, max_size=4) | st.lists(texts, max_size=4)


def attributes(sequences):
    """Return each token's list of (name, value) pairs."""
    features = read_features(sequences)
    names = features.names.tolist()
    pairs = list(zip(names, features.values.tolist() or [1] * len(names), strict=True))
    return [pairs[start:stop] for start, stop in itertools.pairwise(features.entry_bounds)]


@given(st.lists(st.lists(items, max_size=3), max_size=3))
def test_names_and_values_are_pycrfsuites(sequences):
    expected = [item for each in sequences for item in pycrfsuite.ItemSequence(each).items()]
    assert [dict(pairs) for pairs in attributes(sequences)] == expected


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"w": "a"}, [("w:a", 1)]),
        ({"w": "a\nb\0c\ud800"}, [("w:a\nb\0c\ud800", 1)]),
        (["a", "a"], [("a", 1), ("a", 1)]),
        ({"v": [0.5, 2]}, [("v:0", 0.5), ("v:1", 2)]),
        ({"v": np.array([0.5, 2], "f4")}, [("v:0", 0.5), ("v:1", 2)]),
        (np.arange(12.0), [(str(i), i) for i in range(12)]),
        ({"k": ("a", "b")}, [("k:a", 1), ("k:b", 1)]),
        ({"k": {"b", "a"}}, [("k:a", 1), ("k:b", 1)]),
        ({np.str_("k"): np.str_("a"), b"b": b"c"}, [("k:a", 1), ("b:c", 1)]),
        ({"a": np.True_, "b": np.float32(0.5), "c": np.int64(2)}, [("a", 1), ("b", 0.5), ("c", 2)]),
        ({"k": np.float64(3)}, [("k", 3)]),
        (MappingProxyType({"k": 2}), [("k", 2)]),
        (OrderedDict(k=defaultdict(int, a=2), c=Counter("zz")), [("k:a", 2), ("c:z", 2)]),
        (iter(["a", "b"]), [("a", 1), ("b", 1)]),
    ],
)
def test_every_kind_of_value(item, expected):
    assert attributes([[item]]) == [expected]


def test_objects_that_appear_twice():
    inner = {"a": 1.5, "b": "text"}
    sequence = [{"p": inner, "q": inner}] * 2
    once = [("p:a", 1.5), ("p:b:text", 1), ("q:a", 1.5), ("q:b:text", 1)]
    assert attributes([sequence, sequence]) == [once] * 4


def test_names_much_longer_than_their_serialised_form():
    [pairs] = attributes([[{"k" * 1000: [True] * 500}]])
    assert pairs == [("k" * 1000 + f":{i}", 1) for i in range(500)]


def test_built_in_objects_are_read_without_being_rewritten():
    # A fault in the fast reader could otherwise hide behind the slow path.
    shared = {"tuple": ("a", 2), "long": "é" * 300}
    sequence = [{"on": True, "off": False, "n": -3, "x": 0.5, "p": shared, "q": shared}, ["a"]]
    features = read_builtins([sequence, [], sequence])
    assert features.bounds.tolist() == [0, 2, 2, 4]
    assert features.values.tolist() == [1, 0, -3, 0.5, 1, 2, 1, 1, 2, 1, 1] * 2


LOOP = {}
LOOP["k"] = LOOP


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"k": float("nan")}, "key 'k': nan is not a finite"),
        ({"k": {"v": np.array([0, np.inf])}}, "key 'k:v:1': inf is not a finite"),
        ({"k": 10**400}, "key 'k'"),
        ({"k": None}, "key 'k': None is not"),
        ({1: "a"}, "keys must be strings"),
        ("cat", "must be a dict or a list"),
        (3, "must be a dict or a list"),
        ([("k", 1.0)], "cannot hold lists or dicts"),
        (LOOP, "nest more than 32"),
    ],
)
def test_bad_items_are_located(item, message):
    with pytest.raises(InputError, match=f"sequence 1, position 2.*{message}"):
        read_features([[], [{}, {}, item]])
