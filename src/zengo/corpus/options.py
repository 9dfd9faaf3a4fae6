"""What a user can say about how to read a corpus, and what a command adds to that."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.corpus.files import Encoding
from zengo.corpus.source import CHUNK_SIZE
from zengo.corpus.tokeniser import Tokeniser

ALL_COLUMNS = ("all",)


@dataclass(frozen=True)
class CorpusOptions:
    """The options of `zengo.read`. Whatever is given here is final, and the rest is guessed.

    They are kept out of the `repr`, by which a checkpoint knows its run: the data stands for them.
    """

    format: str = field(default="auto", repr=False)
    #: Where the labels are, and where the words: a number from 1, or a column's or key's name.
    column: Any = field(default=None, repr=False)
    word_column: Any = field(default=None, repr=False)
    #: The extra inputs of a column file: a list of columns, "all" or "none".
    input_columns: Any = field(default=None, repr=False)
    #: The label that each whole number stands for, from 0.
    label_names: Any = field(default=None, repr=False)
    #: How to split raw text: "auto", "characters", a regular expression or a model file.
    tokens: Any = field(default="auto", repr=False)
    encoding: Encoding = field(default="utf-8", repr=False)
    #: What the offsets of spans count: "auto", "characters" or "utf-16".
    offsets: str = field(default="auto", repr=False)

    def __post_init__(self) -> None:
        checked_choice("offsets", self.offsets, "auto", "characters", "utf-16")
        tokens = self.tokens.pattern if isinstance(self.tokens, re.Pattern) else self.tokens
        if not isinstance(tokens, str | os.PathLike):
            raise InputError("tokens must be auto, characters, a regular expression or a file")
        plain = {
            "column": None if self.column is None else str(self.column),
            "word_column": None if self.word_column is None else str(self.word_column),
            "input_columns": () if self.input_columns == "none" else _listed(self.input_columns),
            "label_names": _listed(self.label_names),
            "tokens": os.fspath(tokens),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    def corpus_options(self) -> dict[str, Any]:
        """Return these options alone, without any that a subclass adds."""
        return {each.name: getattr(self, each.name) for each in fields(CorpusOptions)}


def _listed(given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    parts = given.split(",") if isinstance(given, str) else given
    names = tuple(str(x).strip() for x in (parts if isinstance(parts, Iterable) else [parts]))
    if not all(names):
        raise InputError(f"the list {given!r} has an empty entry")
    return names


@dataclass(frozen=True)
class Layout:
    """What a model remembers of its training file, to read other files like it in the same way."""

    column: str | None = None
    word_column: str | None = None
    input_columns: tuple[str, ...] | None = None
    label_names: tuple[str, ...] | None = None
    #: If the columns above are numbers, they apply only to files that have this many.
    width: int | None = None

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        own = dict(settings)
        width = own.pop("width", None)
        given = CorpusOptions(**own)
        names = given.column, given.word_column, given.input_columns, given.label_names
        return cls(*names, None if width is None else int(width))


@dataclass(frozen=True)
class ReadOptions(CorpusOptions):
    """All that a format is told."""

    #: True if labels are required, False if they are not wanted, None to take any that are there.
    labelled: bool | None = None
    #: Whether the file has predicted labels. It may then lack gold ones.
    predicted: bool = False
    #: Whether each sentence has one label, and not one for each token.
    whole_sequence: bool = False
    #: How many input columns there must be, if a model or an earlier file has settled that.
    inputs: int | None = None
    #: What is known of the model that the file is for.
    known_labels: Collection[str] = ()
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    layout: Layout = field(default_factory=Layout)
    chunk_size: int = CHUNK_SIZE

    @property
    def wants_labels(self) -> bool:
        """Whether the file's labels will be used, which they are not by a model that tags it."""
        return bool(self.labelled) or (self.labelled is None and not self.known_labels)

    @property
    def names_columns(self) -> bool:
        return (self.column, self.word_column, self.input_columns) != (None, None, None)

    @property
    def names(self) -> tuple[str, ...] | None:
        """The names of the labels that are written as numbers."""
        return self.label_names or self.layout.label_names


def named_label(value: Any, names: tuple[str, ...] | None) -> Any:
    """Return the name of a label that is a whole number, and any other label as it is.

    Hugging Face marks a token that has no label with a negative number, which gives None.
    """
    if isinstance(value, str) and (not names or not re.fullmatch(r"-?\d{1,9}", value)):
        return value
    if not isinstance(value, str | int) or isinstance(value, bool):
        return value
    if not names:
        return str(value)
    if int(value) >= len(names):
        raise InputError(f"the label {value} has no name, as --label-names lists {len(names)}")
    return names[int(value)] if int(value) >= 0 else None
