"""The adapter's nodes, and the wrappers of their features, against fugashi."""

import dataclasses
import pickle
from collections import namedtuple

import fugashi
import pytest

from tests.support.mecab import described, ipadic_taggers
from zengo.compat import fugashi as adapter

#: A name for each of IPADIC's nine fields.
FIELD_NAMES = list("abcdefghi")
WRAPPERS = {
    "named tuple": namedtuple("Plain", FIELD_NAMES),
    "with defaults": namedtuple("Defaults", FIELD_NAMES, defaults="xy"),
    "function": lambda *fields: list(fields),
}


@pytest.mark.parametrize("wrapper", WRAPPERS.values(), ids=WRAPPERS)
def test_wrappers_get_the_fields_that_fugashi_gives_them(wrapper):
    ours, theirs = ipadic_taggers(wrapper=wrapper)
    assert described(ours("犬zzq")) == described(theirs("犬zzq"))


@pytest.mark.parametrize("name", ["UnidicFeatures17", "UnidicFeatures26", "UnidicFeatures29"])
def test_unidics_fields_have_fugashis_names(name):
    assert getattr(adapter, name)._fields == getattr(fugashi, name)._fields


def test_a_created_wrapper_has_its_default_and_its_callers_module():
    wrapper = adapter.create_feature_wrapper("Created", FIELD_NAMES, "none")
    assert wrapper.__module__ == __name__
    ours, _ = ipadic_taggers(wrapper=wrapper)
    assert ours("zzq")[0].feature.i == "none"


def test_changing_one_nodes_features_leaves_the_others():
    for tagger in ipadic_taggers(wrapper=dataclasses.make_dataclass("Mutable", FIELD_NAMES)):
        first, _, second = tagger("犬と犬")
        first.feature.a = first.surface = "changed"
        assert (first.feature.a, str(first), second.feature.a) == ("changed", "changed", "名詞")


def test_nodes_outlast_later_calls_and_can_be_pickled():
    tagger = pickle.loads(pickle.dumps(adapter.Tagger()))
    [dog] = tagger("犬")
    tagger("走る")
    assert dog.feature.pos1 == "名詞"
    assert pickle.loads(pickle.dumps(dog)).pos == dog.pos
