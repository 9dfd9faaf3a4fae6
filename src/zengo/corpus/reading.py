"""Choosing a file's format, and reading it whole."""

import re
from collections.abc import Iterator

from zengo.base.errors import InputError, checked_choice
from zengo.base.modelfile import FilePath
from zengo.corpus.block import Block, Format, Request
from zengo.corpus.columns import Columns
from zengo.corpus.conllu import Conllu, looks_like_conllu
from zengo.corpus.headed import headed
from zengo.corpus.knp import Knp, looks_like_knp
from zengo.corpus.labelled_lines import labelled_lines
from zengo.corpus.records import JsonLines, RawText
from zengo.corpus.sample import Sample
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Source, files_of
from zengo.corpus.table import Table

FORMATS = ("auto", "columns", "conllu", "jsonl", "knp", "text")
_JSON = re.compile(r'\s*(\[\s*("[^\n]*",\s*)?)?\{\s*"[^"\n]*"\s*:')


def read(
    path: FilePath,
    *,
    format: str = "auto",
    column: str | int | None = None,
    labelled: bool | None = None,
    whole_sequence: bool = False,
    encoding: str = "utf-8",
) -> list[Sentence]:
    """The sentences of a column, CoNLL-U, KNP, JSON Lines or raw text file, gzipped or not, or
    of a folder of them.

    `column` says where the labels are: a number from 1, a CoNLL-U column's name or a JSON key.
    With `labelled=False` no labels are read, and every column of a column file is an input.
    With `whole_sequence`, each line is a sentence with one label.
    """
    column = None if column is None else str(column)
    request = Request(format, column, labelled, whole_sequence=whole_sequence)
    blocks = (block for block, _ in _blocks(path, request, encoding))
    return [sentence for block in blocks for sentence in block.sentences() if sentence]


def read_table(path: FilePath, request: Request, encoding: str) -> tuple[Table, Format]:
    """A labelled file, or a folder of them, that must not be empty."""
    parts = [(block.table, reader) for block, reader in _blocks(path, request, encoding)]
    name = "standard input" if path == "-" else path
    if not any(table.tokens for table, _ in parts):
        raise InputError(f"{name}: the file has no tokens")
    table, reader = Table.join([table for table, _ in parts]), parts[0][1]
    if isinstance(reader, Conllu) and table.labels and table.labels.distinct()[0].tolist() == ["_"]:
        raise InputError(f"{name}: the {reader.column} column is empty; choose a --column")
    return table, reader


def _blocks(path: FilePath, request: Request, encoding: str) -> Iterator[tuple[Block, Format]]:
    first: Format | None = None
    for file in files_of(path):
        with Source(file, encoding) as source:
            reader = choose_format(source, request)
            for chunk in source.chunks(reader.ends_sentence):
                if type(first := first or reader) is not type(reader):
                    raise InputError(f"{file}: this file's format differs from the folder's others")
                yield reader.parse(chunk), reader


def choose_format(source: Source, request: Request) -> Format:
    name, wanted = source.name.lower().removesuffix(".gz"), request.format
    checked_choice("format", wanted, *FORMATS)
    if wanted == "auto" and (name.endswith((".jsonl", ".ndjson")) or _JSON.match(source.head)):
        wanted = "jsonl"
    if wanted == "auto" and (name.endswith(".conllu") or looks_like_conllu(source.head)):
        wanted = "conllu"
    if wanted == "auto" and (name.endswith(".knp") or looks_like_knp(source.head)):
        wanted = "knp"
    if wanted == "jsonl":
        return JsonLines(request)
    if request.whole_sequence:
        if wanted in ("columns", "conllu", "knp"):
            raise InputError(
                f"{source.name}: whole sequences are read a line each, not as {wanted}"
            )
        return labelled_lines(source, request) or RawText(request, source.name)
    if wanted == "knp":
        return Knp(request, source.name)
    if wanted == "conllu":
        return Conllu(request, source.name)
    if wanted != "text":
        if (table := headed(source.head, request, source.name)) is not None:
            return table
        sample = Sample(source.head)
        if request.tokeniser.analyses and wanted == "auto" and not request.labelled:
            return RawText(request, source.name)
        certain = wanted == "columns" or request.labelled
        if certain or not sample.is_raw_text(request.inputs, request.known_labels):
            return Columns(sample, request, source.name)
    return RawText(request, source.name)
