"""What a user can say about how to read a corpus, and what a model remembers of that."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from zengo.base.checks import checked_choice, checked_names
from zengo.base.errors import InputError
from zengo.base.options import Options, option
from zengo.corpus.io.files import Encoding
from zengo.corpus.registry import format_names

#: What `input_columns="all"` becomes when it is checked.
ALL_COLUMNS = ("all",)


def _checked_format(name: str, value: Any) -> str:
    return checked_choice(name, value, "auto", *format_names())


def _checked_column(name: str, value: Any) -> str:
    """Return a column's name or number as a string, or several with commas between them."""
    if isinstance(value, list | tuple):
        value = ",".join(checked_names(name, value))
    if not str(value).strip():
        raise InputError(f"{name} is empty; give a column's name or its number")
    return str(value)


def _checked_input_columns(name: str, value: Any) -> tuple[str, ...]:
    return () if value == "none" else checked_names(name, value)


def _checked_tokens(name: str, value: Any) -> str:
    if isinstance(value, re.Pattern):
        value = value.pattern
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be auto, rules, characters, a regular expression or a file")
    return str(os.fspath(value))


@dataclass(frozen=True)
class CorpusOptions(Options):
    """The options of `zengo.read`. Whatever is given here is final, and the rest is guessed."""

    format: str = option(
        "auto",
        f"The format of the files: {', '.join(format_names())}. With auto, it is recognised from "
        "each file.",
        check=_checked_format,
        metavar="FORMAT",
    )
    column: Any = option(
        None,
        "Where the labels are: a column's name or its number from 1, a JSON key, misc:KEY in "
        "CoNLL-U, or bunsetsu or ne in KNP. Several, with commas between them, are learnt and "
        "predicted together.",
        check=_checked_column,
        default_text="guessed from the file",
        metavar="COLUMN",
    )
    word_column: Any = option(
        None,
        "Where the words are: a column's name or its number from 1, or a JSON key.",
        check=_checked_column,
        default_text="guessed from the file",
        metavar="COLUMN",
    )
    input_columns: Any = option(
        None,
        "The columns that are extra inputs, in a file with a token on each line. Give their names "
        "or numbers, or all, or none.",
        check=_checked_input_columns,
        default_text="guessed from the file",
        metavar="A,B,...",
    )
    label_names: Any = option(
        None,
        "The names of labels that are written as the numbers 0, 1, 2 and so on, in that order.",
        check=checked_names,
        metavar="A,B,...",
    )
    tokens: Any = option(
        "auto",
        "How to split raw text into tokens: auto (as the corpus was split), rules (the same, but "
        "never by training a segmenter), characters, a regular expression that matches a token, "
        "or the file of a segmenter or of a tagger to copy.",
        check=_checked_tokens,
        is_path=True,
        metavar="HOW",
    )
    encoding: Encoding = option(
        "utf-8",
        "The encoding of the files that are read. In Python it may also be a mapping from files "
        'and folders to their encodings, with the key "*" for all others.',
        metavar="NAME",
    )
    offsets: str = option(
        "auto",
        "What the offsets of spans count. Tools that run in a browser count UTF-16 units. With "
        "auto, it is judged from the spans.",
        choices=("auto", "characters", "utf-16"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        # None passes the checks above, but these options cannot be left open.
        for name in ("format", "tokens", "offsets"):
            if getattr(self, name) is None:
                raise InputError(f"{name} cannot be None; its default is auto")

    def corpus_options(self) -> dict[str, Any]:
        """Return the values of these options alone, without any that a subclass adds."""
        return {name: getattr(self, name) for name in CorpusOptions.names()}


@dataclass(frozen=True)
class ColumnLayout:
    """What a model remembers of its training file, to read other files like it in the same way."""

    column: str | None = None
    word_column: str | None = None
    input_columns: tuple[str, ...] | None = None
    label_names: tuple[str, ...] | None = None
    #: If the columns above are numbers, they apply only to files that have this many.
    width: int | None = None

    @classmethod
    def named_by(cls, options: CorpusOptions, width: int | None = None) -> Self:
        """Return the layout that some options name."""
        return cls(
            column=options.column,
            word_column=options.word_column,
            input_columns=options.input_columns,
            label_names=options.label_names,
            width=width,
        )

    def settings(self) -> dict[str, Any]:
        """Return what a model file holds of this layout."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Return the layout that gave these `settings`, checked as a user's options are."""
        keywords = dict(settings)
        width = keywords.pop("width", None)
        return cls.named_by(CorpusOptions(**keywords), None if width is None else int(width))


Layout = ColumnLayout  # Released pickles use this name.
