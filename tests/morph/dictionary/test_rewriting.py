"""The rules of rewrite.def, against results worked out from MeCab's description of them."""

import pytest

import zengo
from zengo.base.strings import Strings
from zengo.morph.dictionary.field_ids import FieldVocabulary
from zengo.morph.dictionary.rewriting import fields_needed, read_rewrite_def, rewrite

REWRITE_DEF = """
[left rewrite]
# A comment.
(noun|name),proper,* $1,$3
noun,*               N-$2-$1
verb                 V,*
"""


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("name,proper,place", "name,place"),
        ("noun,proper,person,more", "noun,person"),
        ("noun,proper", "N-proper-noun"),  # It has too few fields for the first pattern.
        ('noun,"a,b"', '"N-a,b-noun"'),
        ("verb,any", "V,*"),
        ("name,common,place", ""),
    ],
)
def test_the_first_rule_that_matches_rewrites_the_fields(features, expected):
    rules = read_rewrite_def(REWRITE_DEF)["left"]
    vocabulary = FieldVocabulary()
    table = vocabulary.split(Strings.of([features, "verb"]), fields_needed(rules))
    assert vocabulary.as_csv(rewrite(rules, table, vocabulary)) == [expected, "V,*"]


@pytest.mark.parametrize("text", ["\nnoun $1", "[left rewrite]\nnoun", "[left rewrite]\nnoun $0"])
def test_a_faulty_rule_is_named_by_its_line(text):
    with pytest.raises(zengo.InputError, match=r"rewrite\.def, line 2"):
        read_rewrite_def(text)
