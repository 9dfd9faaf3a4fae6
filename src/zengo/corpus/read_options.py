"""All that a format is told: the user's options, and what the file is being read for."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.io.source import CHUNK_SIZE
from zengo.corpus.options import ColumnLayout, CorpusOptions
from zengo.corpus.tokenising.tokeniser import Tokeniser

_LABEL_NUMBER = re.compile(r"-?\d{1,9}")


@dataclass(frozen=True)
class ReadOptions(CorpusOptions):
    """The user's options, and what the code that reads the file adds to them."""

    #: True if labels are required, False if they are not wanted, None to take any that are there.
    labelled: bool | None = None
    #: Whether the file has predicted labels. It may then lack gold ones.
    predicted: bool = False
    #: Whether each sentence has one label, and not one for each token.
    whole_sequence: bool = False
    #: How many input columns there must be, the words included, if a model or an earlier file has
    #: settled that.
    inputs: int | None = None
    #: These three are what is known of the model that the file is for.
    known_labels: Collection[str] = ()
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    layout: ColumnLayout = field(default_factory=ColumnLayout)
    #: The usual number of characters in a chunk.
    chunk_size: int = CHUNK_SIZE
    #: Whether chunks end between marked documents. A pipe then waits for each one's end.
    keeps_documents: bool = True

    @property
    def wants_labels(self) -> bool:
        """Whether the file's labels will be used, which they are not by a model that tags it."""
        if self.labelled is None:
            return not self.known_labels
        return bool(self.labelled)

    @property
    def names_columns(self) -> bool:
        """Whether the user named any column."""
        return (self.column, self.word_column, self.input_columns) != (None, None, None)

    @property
    def known_label_names(self) -> tuple[str, ...] | None:
        """The names of labels that are written as numbers, from the user or else the model."""
        return self.label_names or self.layout.label_names


def read_options_from(keywords: Mapping[str, Any], whole_sequence: bool = False) -> ReadOptions:
    """Return the keywords that a user gave to `read`, or to a function like it, as options."""
    known = {*CorpusOptions.names(), "labelled"}
    unknown = sorted(keywords.keys() - known)
    if unknown:
        raise InputError(f"there is no option {unknown[0]}; there are {', '.join(sorted(known))}")
    return ReadOptions(**keywords, whole_sequence=whole_sequence)


def named_label(value: Any, names: tuple[str, ...] | None) -> Any:
    """Return the name of a label that is a whole number, and any other label as it is.

    Hugging Face marks a token that has no label with a negative number, which gives None.
    """
    if isinstance(value, str):
        if not names or not _LABEL_NUMBER.fullmatch(value):
            return value
    elif not isinstance(value, int) or isinstance(value, bool):
        return value
    if not names:
        return str(value)
    number = int(value)
    if number >= len(names):
        raise InputError(f"the label {value} has no name, as --label-names lists {len(names)}")
    return names[number] if number >= 0 else None
