"""Flags and their help follow from the declarations, with no edit to the command line."""

from dataclasses import dataclass

import click
import pytest

from zengo.base.options import Options, option
from zengo.cli.parsing.command import command
from zengo.cli.parsing.declared import sections_by_model
from zengo.tasks.kinds.base import ModelOptions


@dataclass(frozen=True)
class PaintOptions(Options):
    coats: int = option(2, "How many coats to give.", short_flag="-c")
    finish: str = option("matt", "How it looks.", choices=("matt", "gloss"))
    thinning: float | None = option(None, "The share of water.", default_text="by the weather")
    swatch: tuple = option((), "A file of colours.", is_path=True, repeatable=True)
    primer: bool = option(True, "Prime the wall first.")


@dataclass(frozen=True)
class VarnishOptions(PaintOptions):
    coats: int = 3
    sand_first: bool = option(False, "Sand the wood first.")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def decorate(calls):
    """A command for two models, which records the keywords that it is called with."""
    models = [ModelOptions.of("paint", PaintOptions), ModelOptions.of("varnish", VarnishOptions)]

    @command(sections=sections_by_model(models), examples=["decorate -c 1"])
    def decorate(**options):
        """Decorate a room."""
        calls.append(options)

    return decorate


def test_only_what_was_typed_is_passed_on_with_its_declared_type(decorate, calls):
    decorate.main([], standalone_mode=False)
    line = "-c 2 --thinning 1 --swatch a --swatch b --no-primer --sand-first --finish any"
    decorate.main(line.split(), standalone_mode=False)
    typed = {
        "coats": 2,
        "thinning": 1.0,
        "swatch": ["a", "b"],
        "primer": False,
        "sand_first": True,
        "finish": "any",  # The library checks the choice, so that Python gets the same message.
    }
    assert calls == [{}, typed]


def test_the_help_is_grouped_by_model_and_has_each_default(decorate):
    text = " ".join(decorate.get_help(click.Context(decorate)).split())
    shared, varnish_only = text.split("Options for paint and varnish:")[1].split("Options for")
    assert "-c, --coats N How many coats to give. [default for paint: 2; for varnish: 3]" in shared
    assert "--finish NAME How it looks. It may be matt or gloss. [default: matt]" in shared
    assert "--thinning NUMBER The share of water. [default: by the weather]" in shared
    assert "--swatch FILE A file of colours. It may be repeated. --primer" in shared
    assert "--primer / --no-primer Prime the wall first. [default: on]" in shared
    assert varnish_only == " varnish: --sand-first Sand the wood first."
