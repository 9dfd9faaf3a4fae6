"""Flags and their help, made from the declarations of `zengo.base.options`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import click

from zengo.base.options import Declaration, Options
from zengo.cli.parsing.command import Section
from zengo.tasks.kinds.jobs import flag_of

if TYPE_CHECKING:
    from zengo.tasks.kinds.base import ModelOptions

#: For these, a value below 1 is a mistake of usage, with that exit status, whatever the model.
_POSITIVE_OPTIONS = ("max_iterations", "nbest")
_METAVARS = {int: "N", float: "NUMBER"}


def declared_options(group: type[Options], without: Iterable[str] = ()) -> list[click.Option]:
    """Return a flag for each option of a group, less the ones named."""
    return [declared_option(group, name) for name in group.names() if name not in without]


def declared_option(group: type[Options], name: str) -> click.Option:
    """Return the flag for one option of a group."""
    [declaration] = [each for each in group.declarations() if each.name == name]
    return _click_option({"every model": declaration})


def sections_by_model(
    all_options: "Iterable[ModelOptions]", without: Iterable[str] = ()
) -> list[Section]:
    """Return a section for each set of models that share some options, less the ones named.

    Models share an option if they give it the same name and help. Its default may differ.
    """
    declarations_by_option: dict[tuple[str, str], dict[str, Declaration]] = {}
    for models, declarations in all_options:
        for declaration in declarations:
            if declaration.name not in without:
                option_key = (declaration.name, declaration.help)
                declarations_by_option.setdefault(option_key, {})[models] = declaration

    options_by_heading: dict[str, list[click.Option]] = {}
    for by_model in declarations_by_option.values():
        heading = f"Options for {in_words(by_model)}"
        options_by_heading.setdefault(heading, []).append(_click_option(by_model))
    return [Section(heading, options) for heading, options in options_by_heading.items()]


def in_words(names: Iterable[str], conjunction: str = "and") -> str:
    """Return a list as a sentence has it: "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def at_least_one(
    context: click.Context, parameter: click.Parameter, value: int | None
) -> int | None:
    """Check an option's value, as its callback. `click.IntRange` would add a formula to help."""
    if value is not None and value < 1:
        raise click.BadParameter(f"it must be at least 1, not {value}.")
    return value


def _click_option(by_model: Mapping[str, Declaration]) -> click.Option:
    """Return the flag for an option, given its declaration for each of the models that take it."""
    declaration = next(iter(by_model.values()))
    flag = flag_of(declaration.name)
    short_flags = [declaration.short_flag] if declaration.short_flag else []
    help_text = _help_text(declaration) + _defaults_note(by_model)
    if declaration.value_type is bool:
        if any(each.default is not False for each in by_model.values()):
            flag += "/" + flag_of(f"no_{declaration.name}")
        return click.Option([*short_flags, flag], is_flag=True, help=help_text)

    # The declaration's own check is left to the library, so that Python gives the same message.
    return click.Option(
        [*short_flags, flag],
        type=declaration.value_type,
        callback=at_least_one if declaration.name in _POSITIVE_OPTIONS else None,
        multiple=declaration.repeatable,
        metavar=_metavar(declaration),
        help=help_text,
    )


def _metavar(declaration: Declaration) -> str:
    if declaration.metavar is not None:
        return declaration.metavar
    if declaration.choices:
        return "NAME"
    if declaration.is_path:
        return "FILE"
    return _METAVARS.get(declaration.value_type, "TEXT")


def _help_text(declaration: Declaration) -> str:
    text = declaration.help
    if not all(choice in text for choice in declaration.choices):
        text += f" It may be {in_words(declaration.choices, 'or')}."
    if declaration.repeatable and "repeated" not in text:
        text += " It may be repeated."
    return text


def _defaults_note(by_model: Mapping[str, Declaration]) -> str:
    """Return the default that all the models share, or else each default with its models."""
    models_by_default: dict[str | None, list[str]] = {}
    for models, declaration in by_model.items():
        models_by_default.setdefault(_default_text(declaration), []).append(models)
    if len(models_by_default) == 1:
        [default] = models_by_default
        return "" if default is None else f"  [default: {default}]"
    clauses = [
        f"for {in_words(models)}: {default or 'none'}"
        for default, models in models_by_default.items()
    ]
    return f"  [default {'; '.join(clauses)}]"


def _default_text(declaration: Declaration) -> str | None:
    """Return a default as the help shows it, or None if it is only the option's absence."""
    default = declaration.default
    if default is True:
        return "on"
    if default is None or default is False or default == ():
        return declaration.default_text
    return f"{default:g}" if isinstance(default, float) else str(default)
