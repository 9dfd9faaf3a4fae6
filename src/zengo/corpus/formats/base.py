"""`Format`: what every corpus format can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from zengo.base.errors import InputError
from zengo.corpus.io.source import Chunk, Head, after_last_line
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import ParsedDocument


class Format(ABC):
    """A class recognises and writes files of one format, and an instance reads one such file.

    A format needs a `name`, a `description`, `recognises` and `parse`. If its sentences take
    several lines it also needs `boundary`, and to be written it needs `write`.

    An instance must pickle, since the workers of a cluster parse its chunks.
    """

    #: Its name in the registry.
    name: ClassVar[str]
    #: Whether `parse` opens the file for itself, and is given an empty chunk that only names it.
    opens_own_files: ClassVar[bool] = False
    #: Whether it is written by `write_files`, and not by `write`.
    writes_folder: ClassVar[bool] = False
    #: Whether it has no escapes for some tokens or labels. What is written is then read back, and
    #: refused unless it gives the same.
    needs_reading_back: ClassVar[bool] = False
    #: Whether it keeps a model's predictions apart from the annotation.
    holds_predictions: ClassVar[bool] = False
    #: Texts that may mark a document far into a file whose start has no marks.
    document_marks: ClassVar[tuple[str, ...]] = ()

    #: What the summary says that the file was read as: the format, and where its labels were.
    description: str
    #: The columns that were left out, each with the reason.
    left_out: Sequence[str] = ()
    #: The column of the labels, by the file's width and its column of words, if no header shows
    #: it. All the files of a corpus must agree on this.
    label_columns: Mapping[tuple[int, int], int] = {}
    #: The number of input columns, the words included, if every sentence has the same.
    inputs: int | None = None
    #: What a model that is trained on this file should remember of it.
    layout = ColumnLayout()

    # Recognising and reading.

    @classmethod
    @abstractmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file that opens in this way is in this format.

        The head of a pipe is only what has come so far, which may be a single line.
        """

    def __init__(self, head: Head, options: ReadOptions) -> None:
        """Settle from a file's head how all its chunks are to be parsed.

        A format that can give a whole text one label does not call this, since it refuses that.
        """
        if options.whole_sequence:
            raise InputError(
                f"{head.name}: whole sequences are read a line each, not as {self.name}"
            )

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the last place in a text at which a chunk may end, or 0 if there is none.

        If blank lines separate the sentences, return `io.source.after_last_blank_line(text)`.
        """
        return after_last_line(text)

    @abstractmethod
    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return a chunk's sentences. Raise an `InputError` at `chunk.place(line)` for a fault."""

    # Writing, for a format whose line in the registry says that it is writable.

    @classmethod
    def write(cls, documents: Sequence["ParsedDocument"]) -> Iterator[str]:
        """Yield the text of a file that has these documents, in as many strings as is handy."""
        raise NotImplementedError

    @classmethod
    def write_files(cls, documents: Sequence["ParsedDocument"]) -> Iterator[tuple[str, str]]:
        """Yield the name and the text of each file in a folder that has these documents."""
        raise NotImplementedError

    @classmethod
    def options_for_reading_back(cls, documents: Sequence["ParsedDocument"]) -> dict[str, Any]:
        """Return the keywords of `read` with which what `write` gave is read without any guess."""
        return {}

    @classmethod
    def could_have_written(cls, head: Head) -> bool:
        """Tell whether a file that is read in this format is also like those that `write` gives.

        Only such a file may be replaced by a conversion.
        """
        return True
