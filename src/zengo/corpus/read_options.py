"""."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.io.source import CHUNK_SIZE
from zengo.corpus.options import ColumnLayout, CorpusOptions
from zengo.corpus.tokenising.tokeniser import Tokeniser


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
    layout: ColumnLayout = field(default_factory=ColumnLayout)
    chunk_size: int = CHUNK_SIZE

    @property
    def wants_labels(self) -> bool:
        """Whether the file's labels will be used, which they are not by a model that tags it."""
        return bool(self.labelled) or (self.labelled is None and not self.known_labels)

    @property
    def names_columns(self) -> bool:
        return (self.column, self.word_column, self.input_columns) != (None, None, None)

    @property
    def known_label_names(self) -> tuple[str, ...] | None:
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
