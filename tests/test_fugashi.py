"""The adapter against fugashi."""

import pickle

import fugashi
import ipadic
import pytest

from zengo import InputError
from zengo.compat import fugashi as adapter

TEXTS = ["麩菓子は、麩を主材料とした日本の菓子。", " 犬 と  zzq 猫", ""]
FIELDS = "surface feature feature_raw is_unk stat length rlength white_space posid char_type"


def described(nodes, names=FIELDS):
    return [{name: getattr(node, name) for name in names.split()} for node in nodes]


@pytest.mark.parametrize("text", TEXTS)
def test_unidic_nodes_and_text(text):
    ours, theirs = adapter.Tagger(), fugashi.Tagger()
    assert described(ours(text), FIELDS + " pos") == described(theirs(text), FIELDS + " pos")
    assert [x.feature._asdict() for x in ours(text)] == [x.feature._asdict() for x in theirs(text)]
    assert ours.parse(text) == theirs.parse(text)
    assert adapter.Tagger("-Owakati").parse(text) == fugashi.Tagger("-Owakati").parse(text)


def test_another_dictionary_and_n_best():
    ours, theirs = (x.GenericTagger(ipadic.MECAB_ARGS) for x in (adapter, fugashi))
    assert described(ours(TEXTS[1])) == described(theirs(TEXTS[1]))
    assert ours.nbest("外国人参政権", 3) == theirs.nbest("外国人参政権", 3)
    found, expected = (x.nbestToNodeList("外国人参政権", 3) for x in (ours, theirs))
    assert [[*map(str, x)] for x in found] == [[*map(str, x)] for x in expected]


def test_nodes_last_and_a_tagger_pickles():  # J3, J17
    tagger = pickle.loads(pickle.dumps(adapter.Tagger()))
    [dog], _ = tagger("犬"), tagger("走る")
    assert dog.feature.pos1 == "名詞"


def test_an_option_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="-p"):
        adapter.Tagger("-p")
