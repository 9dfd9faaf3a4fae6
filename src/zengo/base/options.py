"""Options that are declared once.

A group of options is a frozen dataclass under `Options`, each of whose fields is made by `option`.
That one declaration gives the Python keyword, its check, its line in a docstring, the command's
option and its help, the guard against overwriting an input, and its place in a model file::

    @dataclass(frozen=True)
    class PaintOptions(Options):
        coats: int = option(2, "How many coats of paint to give.", check=checked_count)

A subclass that only changes a default writes a plain field, and inherits the rest.
"""

import functools
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from types import NoneType
from typing import Any, Self, TypeVar, get_args, get_type_hints

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError

T = TypeVar("T")
#: A function that takes an option's name and value. It returns the value to keep, or raises an
#: `InputError`.
Check = Callable[[str, Any], Any]

_DOCSTRING_WIDTH = 92


@dataclass(frozen=True)
class Declaration:
    """All that is known about one option. `option` explains the fields."""

    default: Any
    help: str
    check: Check | None
    choices: tuple[str, ...]
    default_text: str | None
    is_path: bool
    repeatable: bool
    needed_to_load: bool
    metavar: str | None
    short_flag: str | None
    #: The field's name, and the type that a command parses its value as.
    name: str = ""
    value_type: type = str
    #: Whether its annotation lets it be None, which leaves it open and is never checked.
    may_be_none: bool = True

    def checked(self, value: Any) -> Any:
        """Return the value to keep, or raise an `InputError`."""
        if self.repeatable:
            return [self._checked_single(each) for each in _listed(value)]
        if value is None and self.may_be_none:
            return None
        return self._checked_single(value)

    def _checked_single(self, value: Any) -> Any:
        if self.choices:
            checked_choice(self.name, value, *self.choices)
        if self.is_path and isinstance(value, os.PathLike):
            value = os.fspath(value)
        if self.is_path and isinstance(value, str) and not value:
            raise InputError(f"{self.name} is empty")
        return value if self.check is None else self.check(self.name, value)

    def docstring_entry(self) -> str:
        """Return this option's entry for the Parameters section of a NumPy-style docstring."""
        if self.choices:
            kind = "{" + ", ".join(f'"{choice}"' for choice in self.choices) + "}"
        elif self.is_path:
            kind = "str or path"
        else:
            kind = self.value_type.__name__
        if self.repeatable:
            kind = f"{kind} or list of them"
        text = self.help
        if self.default is None and self.default_text is not None:
            text += f" By default: {self.default_text}."
        default = repr(self.default).replace("'", '"')
        lines = textwrap.wrap(text, _DOCSTRING_WIDTH, break_on_hyphens=False)
        return "\n    ".join([f"{self.name} : {kind}, default={default}", *lines])


def option(
    default: Any,
    help: str,
    *,
    check: Check | None = None,
    choices: Iterable[str] = (),
    default_text: str | None = None,
    is_path: bool = False,
    repeatable: bool = False,
    needed_to_load: bool = False,
    metavar: str | None = None,
    short_flag: str | None = None,
) -> Any:
    """Declare a field of a dataclass of `Options`.

    Parameters
    ----------
    default
        The value if none is given.
    help
        What the option does, in whole sentences that suit both Python and the command line.
    check
        A function from `zengo.base.checks`, or one like them.
    choices
        The values that it may take, if they are few.
    default_text
        What a default of None comes to, such as "chosen on dev data".
    is_path
        Whether the value may name a file or folder that is read. No output may replace that.
    repeatable
        Whether it takes one value or several. It is then kept as a list.
    needed_to_load
        Whether a saved model needs it to be rebuilt or to predict, as it does a layer's size. The
        other options are saved only as a record of how the model was trained.
    metavar
        What `--help` calls the value, such as "FILE".
    short_flag
        A second spelling for the command line, such as "-d".
    """
    declaration = Declaration(
        default,
        help,
        check,
        tuple(choices),
        default_text,
        is_path,
        repeatable,
        needed_to_load,
        metavar,
        short_flag,
    )
    return field(default=default, metadata={Declaration: declaration})


@dataclass(frozen=True)
class Options:
    """A group of declared options, which are checked when it is made.

    A check that concerns several options goes in a subclass's `__post_init__`, after this one's.
    """

    def __post_init__(self) -> None:
        for declaration in self.declarations():
            value = declaration.checked(getattr(self, declaration.name))
            object.__setattr__(self, declaration.name, value)

    @classmethod
    @functools.cache
    def declarations(cls) -> tuple[Declaration, ...]:
        """Return the declaration of each option, with this class's default for it."""
        return _declarations(cls)

    @classmethod
    def names(cls) -> list[str]:
        """Return the names of the options."""
        return [declaration.name for declaration in cls.declarations()]

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], owner: str) -> Self:
        """Return the options that a user gave. `owner` is what they are for, as in "an hmm"."""
        known = cls.names()
        unknown = sorted(keywords.keys() - set(known))
        if unknown:
            listed = ", ".join(sorted(known))
            raise InputError(f"{owner} has no option {unknown[0]}; it has {listed}")
        return cls(**keywords)

    @classmethod
    def accepts(cls, name: str, value: Any) -> bool:
        """Tell whether there is an option of this name, and whether it may have this value."""
        for declaration in cls.declarations():
            if declaration.name == name:
                with suppress(InputError):
                    declaration.checked(value)
                    return True
        return False

    def values(self) -> dict[str, Any]:
        """Return the value of each option, by its name."""
        return {name: getattr(self, name) for name in self.names()}

    def values_for_loading(self) -> dict[str, Any]:
        """Return the values that a saved model needs, which go in its file's config."""
        needed = [each.name for each in self.declarations() if each.needed_to_load]
        return {name: getattr(self, name) for name in needed}

    def values_for_training(self) -> dict[str, Any]:
        """Return the other values, which go in a model file's record of its training."""
        needed = self.values_for_loading()
        return {name: value for name, value in self.values().items() if name not in needed}

    def input_paths(self) -> list[str]:
        """Return the values that may name a file or folder to read."""
        values = [getattr(self, each.name) for each in self.declarations() if each.is_path]
        return [path for value in values for path in _listed(value) if isinstance(path, str)]


def docstring_entries(options: type[Options], without: type[Options] = Options) -> str:
    """Return the docstring entries of a group of options, less those of another group."""
    left_out = without.names()
    declarations = [each for each in options.declarations() if each.name not in left_out]
    return "\n".join(declaration.docstring_entry() for declaration in declarations)


def with_docstring_entries(**entries: str) -> Callable[[T], T]:
    """Make a decorator that puts each text in place of its docstring's line `{name}`."""

    def fill(documented: T) -> T:
        lines = []
        for line in (documented.__doc__ or "").split("\n"):
            name = line.strip().removeprefix("{").removesuffix("}")
            if line.strip() == f"{{{name}}}" and name in entries:
                lines.append(textwrap.indent(entries[name], line[: line.index("{")]))
            else:
                lines.append(line)
        documented.__doc__ = "\n".join(lines)
        return documented

    return fill


def _declarations(options: type[Options]) -> tuple[Declaration, ...]:
    declared: dict[str, Declaration] = {}
    for base in reversed(options.__mro__):
        if issubclass(base, Options):
            declared |= {x.name: x.metadata[Declaration] for x in fields(base) if x.metadata}
    annotations = get_type_hints(options)
    return tuple(
        _completed(declared[each.name], each, annotations[each.name])
        for each in fields(options)
        if each.name in declared
    )


def _completed(declaration: Declaration, its_field: Field[Any], annotation: Any) -> Declaration:
    """Return a declaration with what only its dataclass field knows."""
    types = get_args(annotation) or (annotation,)
    # A value that may be text is parsed as text, and left for its check to read.
    value_type = next((kind for kind in (str, bool, int, float) if kind in types), str)
    return replace(
        declaration,
        name=its_field.name,
        default=its_field.default,
        value_type=value_type,
        may_be_none=NoneType in types or Any in types,
    )


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if is_several else [value]
