"""The column that a gazetteer adds to a table."""

import pytest

from zengo import InputError, Sentence
from zengo.corpus.table import Table
from zengo.tasks.tagging.gazetteer import Gazetteer


def marks(gazetteer, *sentences):
    table = Table.of([Sentence(sentence.split()) for sentence in sentences])
    return " ".join(gazetteer.marked(table).columns[-1].tolist())


@pytest.fixture
def gazetteer(tmp_path):
    (tmp_path / "city.list.txt").write_text("New York\nYork\nOslo\n\nYork City\n")
    (tmp_path / "other").write_text("OSLO\tteam\nNew York Times\tpaper\n")
    return Gazetteer.read([str(tmp_path / "city.list.txt"), str(tmp_path / "other")], "utf-8")


def test_longer_matches_win_and_then_earlier_ones(gazetteer):
    assert marks(gazetteer, "the New York Times") == "- B:paper I:paper E:paper"
    assert marks(gazetteer, "New York City") == "B:city E:city -"


def test_case_and_the_cuts_between_tokens_do_not_matter(gazetteer):
    assert marks(gazetteer, "NEWYORK os lo") == "S:city B:city+team E:city+team"


def test_a_match_stays_within_its_sentence(gazetteer):
    assert marks(gazetteer, "in New", "York") == "- - S:city"


@pytest.mark.parametrize(
    ("text", "message"), [("a\tb\tc\n", "line 1: this is not a phrase"), ("\n", "no phrases")]
)
def test_a_file_that_lists_no_phrases_is_refused(text, message, tmp_path):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=message):
        Gazetteer.read([str(tmp_path / "list")], "utf-8")
