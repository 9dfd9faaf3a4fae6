"""What an earlier release saved is analysed by that release's rules."""

import unicodedata

import pytest

import zengo
from tests.support.mecab import surfaces
from tests.support.miniature import FILES, write_dictionary
from zengo.morph.provenance import analyzer_arguments, are_analyzer_arguments
from zengo.tasks.tagging.japanese import AnalysingTokeniser

TEXT = "ijklmnop がと犬abcdefgh"
#: What zengo 0.2.0 gave for the files of the fixture.
OLD_FINGERPRINT = 930098538
OLD_WORDS = ["i", "j", "k", "l", "mnop", "がと", "犬", "abcdefgh"]


@pytest.fixture
def today(tmp_path):
    """An analyser of files that the two revisions read differently."""
    changes = {
        "dicrc": FILES["dicrc"] + "max-grouping-size = 3\nunk-feature = 未知\n",
        "unk.def": FILES["unk.def"].replace("500", "50"),
    }
    folder = write_dictionary(tmp_path / "source", **changes)
    user_words = unicodedata.normalize("NFD", "abcdefgh\nがと犬")
    (tmp_path / "user.csv").write_text(user_words, encoding="utf-8")
    return zengo.Analyzer(folder, tmp_path / "user.csv")


def test_the_recorded_arguments_make_the_analyser_again(today):
    arguments = analyzer_arguments(today)
    assert are_analyzer_arguments(arguments)
    assert surfaces(zengo.Analyzer(**arguments)(TEXT)) == ["ijklmnop", "がと犬", "abcdefgh"]
    assert analyzer_arguments(zengo.Analyzer(today.dictionary)) is None


def test_a_tagger_that_zengo_0_2_saved_splits_text_as_it_did(today):
    arguments = analyzer_arguments(today) | {"fields": None}
    record = {"arguments": arguments, "fingerprint": OLD_FINGERPRINT}
    loaded = AnalysingTokeniser.from_settings(
        {"dictionary": record, "columns": 4, "added_columns": 3}
    )
    moved = loaded.with_analyzer(today)
    saved_again = AnalysingTokeniser.from_settings(moved.splitting_settings())
    for tokeniser in (loaded, moved, saved_again):
        [sentence] = tokeniser.split([TEXT])
        assert sentence.tokens == OLD_WORDS
        assert set(sentence.columns[0]) == {"名詞"}


def test_a_pickle_that_has_no_revision_is_of_the_first(today):
    state = today.__getstate__()
    del state["_revision"]
    unpickled = zengo.Analyzer.__new__(zengo.Analyzer)
    unpickled.__setstate__(state)
    words = [(token.surface, token.pos) for token in unpickled("ijklm")]
    assert words == [("i", "名詞"), ("jklm", "名詞")]
