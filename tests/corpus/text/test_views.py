"""Views of words, against Python's own operations on strings."""

import pytest

from zengo.base.strings import Strings
from zengo.corpus.text.views import WordViews

WORDS = ["Anna99", "é", "東京タワー", "U.S.", "Anna99", "AAAAAAb"]


def values_of(name):
    views = WordViews(Strings.of(WORDS))
    view = views.view(name)
    return view.values.take(view.ids[views.ids]).tolist()


@pytest.mark.parametrize("length", [1, 3, 9])
def test_affixes_are_slices_of_the_lower_case(length):
    assert values_of(f"prefix{length}") == [word.lower()[:length] for word in WORDS]
    assert values_of(f"suffix{length}") == [word.lower()[-length:] for word in WORDS]


def test_shapes_shorten_each_run_of_one_kind():
    assert values_of("shape") == ["Xxd", "x", "ck", "X.X.", "Xxd", "Xx"]
    assert values_of("pattern") == ["Xxxxdd", "x", "cckkk", "X.X.", "Xxxxdd", "XXXXx"]
