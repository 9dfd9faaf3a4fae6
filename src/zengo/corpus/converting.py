"""Writing a corpus in another format, with nothing lost."""

import os
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.folders import write_folder
from zengo.base.writing import FileKind, FilePath, write_whole
from zengo.corpus.formats import BY_NAME
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import STANDARD_STREAM, paths_in
from zengo.corpus.io.outputs import check_output, check_standard_output
from zengo.corpus.loading.arguments import is_in_memory
from zengo.corpus.loading.opening import open_file
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.loading.summary import require_tokens
from zengo.corpus.parsed_chunk import UNANNOTATED
from zengo.corpus.parsed_document import Passage
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.reading import reading_options


def convert(path: Any, output: FilePath, to: str, *, scheme: str = "auto", **options: Any) -> None:
    """Write a corpus in another format. A conversion that would lose a span is refused.

    Only the text, its tokens and its labels are carried over, with extra input columns where the
    format has a place for them. What `zengo tag` predicted becomes Label Studio's pre-annotations.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        The corpus, as for `read`.
    output : path
        The file to write, or "-" for standard output. For brat it is a new folder.
    to : {"columns", "conllu", "jsonl", "brat", "label-studio"}
        The format to write.
    scheme : str, default "auto"
        The scheme of the corpus's labels, if they are on tokens.
    **options
        Those of `read`, except `whole_sequence`.
    """
    writable = [name for name, entry in BY_NAME.items() if entry.load().can_write()]
    kind = BY_NAME[checked_choice("--to", to, *sorted(writable))].load()
    _check_output(output, kind, [] if is_in_memory(path) else paths_in(path))
    corpus = ParsedCorpus.read_all(path, reading_options(options))
    records = [record for block in corpus.blocks for record in block.records]
    for record in records:  # A text that only a model has labelled is worth passing on.
        if kind.holds_predictions and record.predicted is not None:
            record.is_prediction |= record.unused is not None or record.is_incomplete
            record.unused = None
    if any(record.unused != UNANNOTATED for record in records):
        corpus.keep_examples()
    passages = corpus.passages(scheme)
    if not passages:
        require_tokens(corpus.summary)

    try:
        files = [(name, text.encode()) for name, text in kind.write(passages)]
    except UnicodeEncodeError:
        raise InputError(f"{corpus.summary.name}: a text has half of a UTF-16 pair in it") from None
    if kind.writes_folder:
        write_folder(output, ((name, [data]) for name, data in files))
    else:
        data = b"".join(part for _, part in files)
        if kind.writes_tokens:
            _require_same_when_read(data, kind, passages)
        if output == STANDARD_STREAM:
            sys.stdout.buffer.write(data)
        else:
            write_whole(output, data, "file")
    corpus.summary.announce()


def _check_output(output: FilePath, kind: type[Format], inputs: list[FilePath]) -> None:
    """Refuse to replace an input, a folder that has files, or a file of another format."""
    if kind.writes_folder:
        is_taken = os.path.lexists(output) and (not os.path.isdir(output) or os.listdir(output))
        if is_taken or output == STANDARD_STREAM:
            raise InputError(f"{output}: {kind.name} is written to a new or empty folder")
    elif output == STANDARD_STREAM:
        check_standard_output(inputs)
    else:
        alike = FileKind("file", f"corpus as --to {kind.name} writes", partial(_is_corpus_in, kind))
        check_output(output, alike, inputs)


def _is_corpus_in(kind: type[Format], path: FilePath) -> bool:
    """Tell whether a file opens with sentences in this format. Much else looks like one."""
    try:
        with open_file(path, ReadOptions()) as file:
            if file is None or type(file.reader) is not kind:
                return False
            if not kind.could_have_written(file.source.head()):
                return False
            records = file.reader.parse(next(file.chunks())).all_records()
    except InputError:
        return False
    return not all(record.is_blank for record in records)


def _require_same_when_read(data: bytes, kind: type[Format], passages: Sequence[Passage]) -> None:
    """A token on each line has no escapes, so some tokens and labels cannot be written so."""
    written = [(x.tokens, x.labels, y.records[0].place) for y in passages for x in y.sentences()]
    options = reading_options({"format": kind.name, **kind.reading_back(passages)})
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "output")).write_bytes(data)
        try:
            found = [(x.tokens, x.labels) for x in ParsedCorpus.read(path, options).sentences()]
        except InputError:
            found = []
            written.sort(
                key=lambda x: all(y.isprintable() and y.strip() for y in x[0] + (x[1] or []))
            )
    for ours, theirs in zip_longest(written, found):
        if ours is None or ours[:2] != theirs:
            place = (ours or written[-1])[2]
            raise InputError(
                f"{place}: {kind.name} cannot hold these tokens and labels; --to jsonl keeps them"
            )
