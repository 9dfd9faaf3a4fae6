"""Files and folders as documents to annotate, read one at a time.

A file is one document, unless its name or the option `format` says that it has many.
"""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, cast

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect.standoff import brat_documents
from zengo.corpus.document import Document
from zengo.corpus.formats import format_of
from zengo.corpus.io.files import STANDARD_STREAM, files_of, paths_in
from zengo.corpus.io.source import Head, Source
from zengo.corpus.loading.arguments import is_in_memory
from zengo.corpus.loading.opening import corpus_name, open_each
from zengo.corpus.loading.summary import LOGGER, ReadSummary, counted
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.registry import JSON_SUFFIXES
from zengo.corpus.sentence import Sentence, with_text
from zengo.corpus.tokenising.conversion import document_of

_CORPUS_SUFFIXES = *JSON_SUFFIXES, ".csv", ".tsv", ".conll", ".conllu", ".knp"
_RAW_TEXT = "text"
_JSON_RECORD = re.compile(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"')
#: So many of a folder's files show what it holds.
_SAMPLE_FILES = 10


def documents_in(
    source: Any, options: ReadOptions, progress: Callable[[float], None] = lambda _: None
) -> Iterator[Document]:
    """Yield the documents of some paths, or of a table. `progress` gets the share of files read."""
    if is_in_memory(source):
        from zengo.corpus.loading.in_memory import read_in_memory  # It imports two formats.

        _, _, parsed = read_in_memory(source, options)
        yield from _documents_of_records(parsed)
        return

    paths = paths_in(source)
    files = [file for path in paths for file in _files_with_text(path)]
    count = 0
    descriptions: dict[str, None] = {}
    for number, file in enumerate(files):
        progress(number / len(files))
        for document in _documents_in_file(file, options, descriptions):
            count += 1
            yield document
    details = "".join(f" ({description})" for description in descriptions)
    LOGGER.info("read %s as %s%s", corpus_name(paths), counted(count, "document"), details)


def are_folders_of_texts(paths: list[FilePath], options: ReadOptions) -> bool:
    """Tell whether some of the paths are folders, and those hold raw text and not a corpus."""
    files = [file for path in paths if os.path.isdir(path) for file in files_of(path)]
    if not files or options.format != "auto" or options.names_columns or brat_documents(files):
        return False
    sample = files[:: len(files) // _SAMPLE_FILES + 1]
    formats: Counter[str] = Counter()
    for file in sample:
        # Whichever way the folder is then read, a file that cannot be read will be refused.
        with suppress(InputError), Source(file, options.encoding) as source:
            head = source.head()
            if head.text.strip():
                formats[format_of(head, options).name] += 1
    # A short text may look like columns or a table, but no file of columns looks like a text.
    has_no_corpus_name = not any(map(_is_named_as_corpus, sample))
    return has_no_corpus_name and (formats[_RAW_TEXT] > 0 or not formats)


def _files_with_text(path: FilePath) -> list[FilePath]:
    """Return a file alone, or a folder's files without any annotation that brat put beside them."""
    files = files_of(path)
    if not files:
        raise InputError(f"{path}: the folder has no files")
    if os.path.isdir(path) and brat_documents(files):
        return [file for file in files if os.fspath(file).endswith(".txt")]
    return files


def _is_named_as_corpus(path: FilePath) -> bool:
    return Head(os.fspath(path), "").has_suffix(*_CORPUS_SUFFIXES)


def _is_piped_json(path: FilePath) -> bool:
    """Tell whether this is standard input, which has no name to go by, and opens with a record."""
    if path != STANDARD_STREAM:
        return False
    return _JSON_RECORD.match(cast(io.BufferedReader, sys.stdin.buffer).peek()) is not None


def _documents_in_file(
    path: FilePath, options: ReadOptions, descriptions: dict[str, None]
) -> Iterator[Document]:
    """Yield a file's documents. If those are records, add what it was read as to the keys."""
    is_corpus = options.format != "auto" or _is_named_as_corpus(path) or _is_piped_json(path)
    if options.format == _RAW_TEXT or not is_corpus:
        with Source(path, options.encoding) as source:
            yield Document(source.whole_text(), id=os.fspath(path))
        return
    for file in open_each([path], options, ReadSummary("")):
        descriptions[file.reader.description] = None
        for chunk in file.chunks():
            yield from _documents_of_records(file.reader.parse(chunk))


def _documents_of_records(parsed: ParsedChunk) -> Iterator[Document]:
    """Yield a document for each record. One that is a sentence keeps its tokens."""
    for record in parsed.all_records(with_texts=True):
        item = record.item
        if isinstance(item, Sentence):
            unlabelled = Sentence(item.tokens, None, item.columns, item.text, item.offsets)
            item = document_of(with_text(unlabelled), scheme=None)
        item.id = record.id
        yield item
