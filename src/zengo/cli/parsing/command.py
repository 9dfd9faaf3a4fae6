"""`command`: the decorator that makes a command of a function, with its options in sections."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

#: Under each heading, some terms and their meanings, which the help explains before the options.
Glossaries = Mapping[str, Sequence[tuple[str, str]]]


class Section(NamedTuple):
    """The options under one heading of a command's help."""

    heading: str
    options: Sequence[click.Option]


def command(
    *,
    arguments: Sequence[click.Argument] = (),
    sections: Sequence[Section] = (),
    examples: Sequence[str],
    glossaries: Glossaries | None = None,
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a decorator that turns a function into a command, whose help is its docstring.

    The function is given, as keywords, only the arguments and options that the user typed. So the
    defaults are those of the public function to which it passes them on.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        return _SectionedCommand(function, arguments, sections, examples, glossaries or {})

    return decorate


class _SectionedCommand(click.Command):
    def __init__(
        self,
        function: Callable[..., None],
        arguments: Sequence[click.Argument],
        sections: Sequence[Section],
        examples: Sequence[str],
        glossaries: Glossaries,
    ) -> None:
        # Several sections may each explain an option in their own way. It is parsed as the first.
        options: dict[str | None, click.Option] = {}
        for section in sections:
            for option in section.options:
                options.setdefault(option.name, option)
        parameters: list[click.Parameter] = [*arguments, *options.values()]
        super().__init__(function.__name__, params=parameters, help=function.__doc__)
        self._function = function
        self._sections = sections
        self._examples = examples
        self._glossaries = glossaries

    def invoke(self, ctx: click.Context) -> None:
        keywords: dict[str, Any] = {}
        for name, value in ctx.params.items():
            was_typed = ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE
            if was_typed and value != ():
                keywords[name] = list(value) if isinstance(value, tuple) else value
        self._function(**keywords)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # The examples come first, since a list of options can run to several screens.
        with formatter.section("Examples" if len(self._examples) > 1 else "Example"):
            for example in self._examples:
                formatter.write(" " * formatter.current_indent + example + "\n")
        for heading, entries in self._glossaries.items():
            with formatter.section(heading):
                for term, meaning in entries:
                    formatter.write_text(term)
                    with formatter.indentation(), formatter.indentation():
                        formatter.write_text(meaning)

        first_section, *other_sections = self._sections or [Section("Options", [])]
        help_option = self.get_help_option(ctx)
        assert help_option is not None
        first_section = first_section._replace(options=[*first_section.options, help_option])
        for heading, options in (first_section, *other_sections):
            records = [option.get_help_record(ctx) for option in options]
            with formatter.section(heading):
                formatter.write_dl([record for record in records if record is not None])
