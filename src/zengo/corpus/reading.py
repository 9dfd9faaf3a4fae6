"""Choosing a file's format, and reading it whole."""

import re

from zengo.base.errors import InputError, checked_choice
from zengo.base.modelfile import FilePath
from zengo.corpus.block import Format, Request
from zengo.corpus.columns import Columns
from zengo.corpus.conllu import Conllu, looks_like_conllu
from zengo.corpus.labelled_lines import labelled_lines
from zengo.corpus.records import JsonLines, RawText
from zengo.corpus.sample import Sample
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Source
from zengo.corpus.table import Table

FORMATS = ("auto", "columns", "conllu", "jsonl", "text")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def read(
    path: FilePath,
    *,
    format: str = "auto",
    column: str | int | None = None,
    labelled: bool | None = None,
    whole_sequence: bool = False,
    encoding: str = "utf-8",
) -> list[Sentence]:
    """The sentences of a column, CoNLL-U, JSON Lines or raw text file, gzipped or not.

    `column` says where the labels are: a number from 1, a CoNLL-U column's name or a JSON key.
    With `labelled=False` no labels are read, and every column of a column file is an input.
    With `whole_sequence`, each line is a sentence with one label.
    """
    column = None if column is None else str(column)
    request = Request(format, column, labelled, whole_sequence=whole_sequence)
    with Source(path, encoding) as source:
        reader = choose_format(source, request)
        blocks = map(reader.parse, source.chunks(reader.ends_sentence))
        return [sentence for block in blocks for sentence in block.sentences() if sentence]


def read_table(path: FilePath, request: Request, encoding: str) -> tuple[Table, Format]:
    """A labelled file that must not be empty."""
    with Source(path, encoding) as source:
        reader = choose_format(source, request)
        tables = [reader.parse(chunk).table for chunk in source.chunks(reader.ends_sentence)]
    if not any(table.tokens for table in tables):
        raise InputError(f"{source.name}: the file has no tokens")
    table = Table.join(tables)
    if isinstance(reader, Conllu) and table.labels and table.labels.distinct()[0].tolist() == ["_"]:
        raise InputError(f"{source.name}: the {reader.column} column is empty; choose a --column")
    return table, reader


def choose_format(source: Source, request: Request) -> Format:
    name, wanted = source.name.lower().removesuffix(".gz"), request.format
    checked_choice("format", wanted, *FORMATS)
    if wanted == "auto" and (name.endswith((".jsonl", ".ndjson")) or _JSON.match(source.head)):
        wanted = "jsonl"
    if wanted == "auto" and (name.endswith(".conllu") or looks_like_conllu(source.head)):
        wanted = "conllu"
    if wanted == "jsonl":
        return JsonLines(request)
    if request.whole_sequence:
        if wanted in ("columns", "conllu"):
            raise InputError(
                f"{source.name}: whole sequences are read a line each, not as {wanted}"
            )
        return labelled_lines(source, request) or RawText(request, source.name)
    if wanted == "conllu":
        return Conllu(request, source.name)
    if wanted != "text":
        sample = Sample(source.head)
        certain = wanted == "columns" or request.labelled
        if certain or not sample.is_raw_text(request.inputs, request.known_labels):
            return Columns(sample, request, source.name)
    return RawText(request, source.name)
