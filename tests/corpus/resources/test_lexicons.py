"""Pronouncing dictionaries."""

import pytest

import zengo
from tests.support.case_files import CASES
from tests.support.commands import command, outcome

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_a_probability_is_no_phoneme(tmp_path):
    assert zengo.read_lexicon(CASES / "lexiconp_spaces.txt")[0] == ("cat", ["k", "ae", "t"])
    (tmp_path / "nltk").write_text("A 1 AH0\nA 2 EY1\nAT 1 AE1 T\n")
    assert zengo.read_lexicon(tmp_path / "nltk")[1:] == [("A", ["EY1"]), ("AT", ["AE1", "T"])]
    (tmp_path / "sampa").write_text("peu p 2\neux 2\noeuf 9 f\n")
    assert zengo.read_lexicon(tmp_path / "sampa")[2] == ("oeuf", ["9", "f"])


def test_hangul_is_read_as_its_letters(tmp_path):
    command(tmp_path, f"train {CASES}/korean.tsv --model g2p --tagger crf -o model")
    assert outcome(tmp_path, "generate model", "누나\n")[1:] == ("n u n a\n", "")
