"""What every corpus format can do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from zengo.base.errors import InputError
from zengo.corpus.io.source import Chunk, Head, after_last_line
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import Passage


class Format(ABC):
    """A class recognises and writes files of one format, and an instance reads one such file.

    An instance must pickle, since the workers of a cluster parse its chunks.
    """

    #: Its name in the registry.
    name: ClassVar[str]
    #: Whether `parse` opens the file for itself, and is given an empty chunk that only names it.
    opens_own_files: ClassVar[bool] = False
    #: Whether `write` gives the files of a folder, and whether it needs tokens.
    writes_folder: ClassVar[bool] = False
    writes_tokens: ClassVar[bool] = False
    #: Whether it keeps a model's predictions apart from the annotation.
    holds_predictions: ClassVar[bool] = False

    #: The format, and where the words and the labels were found.
    description: str
    #: The columns that were left out, each with the reason.
    left_out: Sequence[str] = ()
    #: Which column has the labels, for files with this width and this column of words.
    label_columns: Mapping[tuple[int, int], int] = {}
    #: The number of input columns, the words included, if every sentence has the same.
    inputs: int | None = None
    #: What a model that is trained on this file should remember of it.
    layout = ColumnLayout()

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file that fits the registry's evidence for this format is in it."""
        return True

    @abstractmethod
    def __init__(self, head: Head, options: ReadOptions) -> None: ...

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the last place at which a chunk may end, or 0 if there is none."""
        return after_last_line(text)

    @abstractmethod
    def parse(self, chunk: Chunk) -> ParsedChunk: ...

    @classmethod
    def write(cls, passages: Sequence["Passage"]) -> Iterator[tuple[str, str]]:
        """Yield pairs of a file's name, which is empty unless it is in a folder, and its text."""
        raise NotImplementedError

    @classmethod
    def reading_back(cls, passages: Sequence["Passage"]) -> dict[str, object]:
        """Return the options with which what `write` gave is read without any guess."""
        return {}

    @classmethod
    def could_have_written(cls, head: Head) -> bool:
        """Tell whether a file that is read in this format is also like those that `write` gives."""
        return True

    @classmethod
    def can_write(cls) -> bool:
        return "write" in vars(cls)

    @classmethod
    def require_token_labels(cls, head: Head, options: ReadOptions) -> None:
        if options.whole_sequence:
            raise InputError(
                f"{head.name}: whole sequences are read a line each, not as {cls.name}"
            )


def after_last_blank_line(text: str, opens_file: bool = False, padding: str = " \t") -> int:
    """Return the `Boundary` for formats that have a blank line between sentences."""
    if (at := text.rfind("\n\n")) >= 0:
        return at + 2
    return max((x.end() for x in re.finditer(f"\n[{re.escape(padding)}]+\n", text)), default=0)
