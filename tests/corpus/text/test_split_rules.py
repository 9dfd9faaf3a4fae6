"""Splitting text by rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zengo.corpus.text.cuts import Cuts
from zengo.corpus.text.split_rules import SplitRules
from zengo.corpus.tokenising.tokeniser import Tokeniser


@given(st.lists(st.text() | st.text("an't.s’ :/1,-İ#%~_"), max_size=3))
def test_tokens_cover_all_but_the_spaces(texts):
    rules = SplitRules(
        in_numbers=",",
        in_words="'-",
        prefixes="#",
        suffixes="%",
        whole=frozenset(["a.", "n.t."]),
        clitics=frozenset(["n't", "'s"]),
        elisions=frozenset(["a'"]),
    )
    cuts = Cuts(junctions=frozenset(["-", "x0"]), words={"an": (1,)}, affixes=frozenset(["x|s"]))
    tokeniser = Tokeniser(rules).with_cuts(cuts)
    for text, sentence in zip(texts, tokeniser.split(texts), strict=True):
        assert [text[start:end] for start, end in sentence.offsets] == sentence.tokens
        assert all(sentence.tokens)
        assert "".join(sentence.tokens) == "".join(text.split())


@pytest.mark.parametrize(
    "tokens",
    [
        ["«", "e-mail", "»", ",", "a@b.org", "...", "3,000.5", "%"],
        ["(", "https://a.org/b?c=1", ")", "."],
        ["हिन्दी", "।"],
        ["犬", "、", "猫", "。"],
    ],
)
def test_by_default_punctuation_is_split_off(tokens):
    assert Tokeniser().split(["".join(tokens)])[0].tokens == tokens
