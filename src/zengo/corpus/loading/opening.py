"""From the paths that a user names to open files, each with its format."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from zengo.base.errors import InputError
from zengo.base.shards import Pause
from zengo.base.writing import FilePath
from zengo.corpus.detect.kinds import brat_documents
from zengo.corpus.formats import BY_NAME, format_of
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import files_of, name_of
from zengo.corpus.io.source import Chunk, Head, Source
from zengo.corpus.loading.summary import ReadSummary
from zengo.corpus.read_options import ReadOptions


@dataclass
class OpenFile:
    source: Source
    reader: Format

    def chunks(self) -> Iterator[Chunk]:
        if self.reader.opens_own_files:
            return iter([Chunk.of("", self.source.name)])
        return self.source.chunks(self.reader.boundary)

    def arrivals(self) -> Iterator[Chunk | Pause]:
        """Yield the chunks, and `PAUSE` wherever those so far should be answered first."""
        return self.chunks()


Opener = Callable[[FilePath, ReadOptions], AbstractContextManager[OpenFile | None]]


def corpus_name(paths: Sequence[FilePath]) -> str:
    if len(paths) <= 2:
        return " and ".join(map(name_of, paths))
    return f"{name_of(paths[0])} and {len(paths) - 1:,} more"


@contextmanager
def open_file(path: FilePath, options: ReadOptions) -> Iterator[OpenFile | None]:
    """Give a file with its reader, or None if it has no bytes."""
    with Source(path, options.encoding, options.chunk_size) as source:
        reader = reader_for(source.head(), options)
        yield None if reader is None else OpenFile(source, reader)


def reader_for(head: Head, options: ReadOptions) -> Format | None:
    """Return the reader for a file that opens in this way, or None if it has no bytes."""
    kind = format_of(head, options)
    return kind(head, options) if head.text or kind.opens_own_files else None


def open_each(
    paths: Sequence[FilePath],
    options: ReadOptions,
    summary: ReadSummary,
    opener: Opener = open_file,
) -> Iterator[OpenFile]:
    """Open the files and those in the folders in turn, and add them to the summary.

    A file stays open until the next is asked for. The first settles how many inputs there are.
    """
    label_columns: dict[object, int] = {}
    for group, is_folder in _groups(paths):
        texts = brat_documents(group) if options.format in ("auto", "brat") else None
        files, format = (group, options.format) if texts is None else (texts, "brat")
        first: Format | None = None
        for path in files:
            with opener(path, replace(options, format=format)) as file:
                if file is None:
                    summary.left_out["empty file"] += len(files) > 1 or len(paths) > 1
                    continue
                first = first or file.reader
                if is_folder and _family(first) is not _family(file.reader):
                    raise InputError(
                        f"{path}: this looks like {file.reader.name}, but the folder's other files "
                        f"like {first.name}; name the files one by one, or give their --format"
                    )
                if options.wants_labels:
                    _require_same_labels(file, label_columns)
                if options.inputs is None and file.reader.inputs is not None:
                    options = replace(options, inputs=file.reader.inputs)
                summary.add_file(file.reader)
                yield file
    summary.left_out = +summary.left_out


def _require_same_labels(file: OpenFile, earlier: dict[object, int]) -> None:
    """Refuse a file whose labels seem to be in another column than in an earlier one like it."""
    for shape, column in file.reader.label_columns.items():
        if earlier.setdefault(shape, column) != column:
            raise InputError(
                f"{file.source.name}: the labels seem to be in column {column + 1}, but in an "
                f"earlier file in column {earlier[shape] + 1}; name one with --column"
            )


def _groups(paths: Sequence[FilePath]) -> Iterator[tuple[list[FilePath], bool]]:
    """Yield each folder's files, and each other file alone. brat's files are kept together."""
    named = {os.fspath(path) for path in paths}
    if any(name.endswith(".ann") for name in named) and all(
        name.endswith((".ann", ".txt", ".conf")) for name in named
    ):
        yield list(paths), False
        return
    for path in paths:
        files = files_of(path)
        if not files:
            raise InputError(f"{path}: the folder has no files")
        yield files, os.path.isdir(path)


def _family(reader: Format) -> object:
    """One file of a tool's export may have nothing in it that shows the tool."""
    return BY_NAME[reader.name].fits
