"""One declaration gives an option's check, its documentation and its paths."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from zengo import InputError
from zengo.base.checks import checked_count, checked_fraction
from zengo.base.options import Options, docstring_entries, option, with_docstring_entries


@dataclass(frozen=True)
class PaintOptions(Options):
    coats: int = option(2, "How many coats to give.", check=checked_count)
    finish: str = option("matt", "How much it shines.", choices=("matt", "gloss"))
    water: float | None = option(None, "Its share.", check=checked_fraction, default_text="none")
    stencils: list[str] = option((), "Files of shapes.", is_path=True, repeatable=True)


@dataclass(frozen=True)
class VarnishOptions(PaintOptions):
    coats: int = 5
    hours: int = option(1, "How long it dries.")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"coats": 0}, "coats must be a whole number, at least 1, not 0"),
        ({"coats": 1.5}, "coats must be a whole number"),
        ({"finish": "satin"}, "finish must be one of matt, gloss, not 'satin'"),
        ({"finish": None}, "finish must be one of"),
        ({"water": 1}, "water must be from 0 to below 1"),
        ({"colour": 1}, "a varnish has no option colour; it has coats, finish, hours"),
    ],
)
def test_a_bad_value_or_name_is_refused_in_a_subclass_too(keywords, message):
    with pytest.raises(InputError, match=message):
        VarnishOptions.from_keywords(keywords, "a varnish")


def test_values_are_kept_in_a_form_that_json_can_hold():
    options = PaintOptions(coats=np.int64(3), stencils=Path("star"))
    assert options.values() == {"coats": 3, "finish": "matt", "water": None, "stencils": ["star"]}
    assert type(options.coats) is int
    assert PaintOptions(stencils=["a", Path("b")]).input_paths() == ["a", "b"]


def test_a_subclass_changes_a_default_and_inherits_the_rest():
    coats, _, water, *_ = VarnishOptions.declarations()
    assert (coats.default, coats.help) == (5, "How many coats to give.")
    assert (coats.value_type, water.value_type) == (int, float)


def test_a_docstring_gets_an_entry_for_each_option():
    @with_docstring_entries(options=docstring_entries(VarnishOptions, without=PaintOptions))
    def varnish():
        """Varnish something.

        {options}
        """

    entry, text = varnish.__doc__.splitlines()[2:4]
    assert entry.strip() == "hours : int, default=1"
    assert text.index("How long it dries.") == entry.index("hours") + 4


def test_annotations_that_are_strings_are_understood():
    @dataclass(frozen=True)
    class Postponed(Options):
        coats: "int | None" = option(None, "How many.", check=checked_count)

    assert Postponed().coats is None
    assert Postponed.declarations()[0].value_type is int
