"""From the paths that a user names to open files, each with its format."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.base.parallel import Pause
from zengo.base.writing import FilePath
from zengo.corpus.detect.standoff import are_brat_files, brat_documents
from zengo.corpus.formats import format_of
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import files_of, name_of
from zengo.corpus.io.source import Chunk, Head, Source
from zengo.corpus.loading.document_boundary import DocumentBoundary
from zengo.corpus.loading.summary import EMPTY_FILE, ReadSummary
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.registry import entry_named


@dataclass
class OpenFile:
    """A file that is open, and the reader that parses its chunks."""

    source: Source
    reader: Format
    options: ReadOptions
    _documents: DocumentBoundary = field(default_factory=DocumentBoundary, init=False)

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the last place in a text at which a chunk may end, or 0 if there is none."""
        if self.options.keeps_documents:
            return self._documents.find(self.reader, text, opens_file)
        return self.reader.boundary(text, opens_file)

    def chunks(self) -> Iterator[Chunk]:
        """Yield the chunks for the reader to parse."""
        if self.reader.opens_own_files:
            return iter([Chunk.of("", self.source.name)])
        return self.source.chunks(self.boundary)

    def arrivals(self) -> Iterator[Chunk | Pause]:
        """Yield the chunks, and `PAUSE` wherever those so far should be answered first."""
        return self.chunks()


#: `open_file`, or a function like it.
Opener = Callable[[FilePath, ReadOptions], AbstractContextManager[OpenFile | None]]


def corpus_name(paths: Sequence[FilePath]) -> str:
    """Return what messages call these files together."""
    if len(paths) <= 2:
        return " and ".join(map(name_of, paths))
    return f"{name_of(paths[0])} and {len(paths) - 1:,} more"


@contextmanager
def open_file(path: FilePath, options: ReadOptions) -> Iterator[OpenFile | None]:
    """Give a file with its reader, or None if it has no bytes."""
    with Source(path, options.encoding, options.chunk_size) as source:
        reader = reader_for(source.head(), options)
        yield None if reader is None else OpenFile(source, reader, options)


def reader_for(head: Head, options: ReadOptions) -> Format | None:
    """Return the reader for a file that opens in this way, or None if it has no bytes."""
    format_class = format_of(head, options)
    return format_class(head, options) if head.text or format_class.opens_own_files else None


def open_each(
    paths: Sequence[FilePath],
    options: ReadOptions,
    summary: ReadSummary,
    opener: Opener = open_file,
) -> Iterator[OpenFile]:
    """Open the files and those in the folders in turn, and add them to the summary.

    A file stays open until the next is asked for. The first settles how many inputs there are.
    """
    label_columns: dict[tuple[int, int], int] = {}
    for group in _file_groups(paths, options.format):
        first_reader: Format | None = None
        for path in group.files:
            with opener(path, replace(options, format=group.format)) as file:
                if file is None:
                    if len(group.files) > 1 or len(paths) > 1:
                        summary.left_out[EMPTY_FILE] += 1
                    continue
                first_reader = first_reader or file.reader
                if group.is_folder:
                    _require_same_format(path, file.reader, first_reader)
                if options.wants_labels:
                    _require_same_label_column(file, label_columns)
                if options.inputs is None and file.reader.inputs is not None:
                    options = replace(options, inputs=file.reader.inputs)
                summary.add_file(file.reader)
                yield file


class _FileGroup(NamedTuple):
    """Files that were named together, and the `format` option to open them with."""

    files: list[FilePath]
    is_folder: bool
    format: str


def _file_groups(paths: Sequence[FilePath], format: str) -> Iterator[_FileGroup]:
    """Yield each folder's files, and each other file alone. brat's files are kept together."""
    if are_brat_files(paths):
        yield _file_group(list(paths), format, is_folder=False)
        return
    for path in paths:
        files = files_of(path)
        if not files:
            raise InputError(f"{path}: the folder has no files")
        yield _file_group(files, format, is_folder=os.path.isdir(path))


def _file_group(files: list[FilePath], format: str, is_folder: bool) -> _FileGroup:
    documents = brat_documents(files) if format in ("auto", "brat") else None
    if documents is None:
        return _FileGroup(files, is_folder, format)
    return _FileGroup(documents, is_folder, "brat")


def _require_same_format(path: FilePath, reader: Format, first_reader: Format) -> None:
    """Refuse a file that is in another format than the first of its folder."""
    # One file of a tool's export may have nothing in it that shows the tool.
    entries = entry_named(reader.name), entry_named(first_reader.name)
    if len({entry.variety_of or entry.name for entry in entries}) > 1:
        raise InputError(
            f"{path}: this looks like {reader.name}, but the folder's other files like "
            f"{first_reader.name}; name the files one by one, or give their --format"
        )


def _require_same_label_column(file: OpenFile, earlier: dict[tuple[int, int], int]) -> None:
    """Refuse a file whose labels seem to be in another column than in an earlier one like it."""
    for shape, column in file.reader.label_columns.items():
        if earlier.setdefault(shape, column) != column:
            raise InputError(
                f"{file.source.name}: the labels seem to be in column {column + 1}, but in an "
                f"earlier file in column {earlier[shape] + 1}; name one with --column"
            )
