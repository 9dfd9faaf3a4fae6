"""The registry of corpus formats. A new format is one file in `formats/` and one line here.

This module is only data, so that `--help` can list the formats without importing any of them. A
format's module is imported when a file may be in it, which keeps each command's start short.
"""

from functools import partial
from typing import NamedTuple

from zengo.base.checks import checked_choice

JSON_SUFFIXES = ".jsonl", ".ndjson", ".json"


class FormatEntry(NamedTuple):
    """One format's line in the registry.

    `suffixes` and `clue` only save an import: a format that gives either is asked whether it
    recognises a file only if the file has one of them. A format that gives neither is always asked.
    """

    #: What `--format` and `--to` call it.
    name: str
    #: Its subclass of `Format`, as "module:class". A module in `formats/` may be ".module".
    target: str
    #: Whether `zengo convert` can write it.
    writable: bool = False
    #: Endings of a file's name, in lower case.
    suffixes: tuple[str, ...] = ()
    #: A regular expression that is searched for in the head of a file.
    clue: str | None = None
    #: The format of which this is one tool's variety. Its files and that format's may share a
    #: folder, and naming that format still lets this one be recognised.
    variety_of: str | None = None


_json_entry = partial(FormatEntry, suffixes=JSON_SUFFIXES, clue=r'\A\s*[\[{"]')

#: In the order in which they are asked. Those from "csv" on take almost any file, so a new one goes
#: before them.
FORMATS = [
    FormatEntry("brat", ".brat:Brat", writable=True, suffixes=(".ann", ".txt")),
    _json_entry("label-studio", ".label_studio:LabelStudio", writable=True, variety_of="jsonl"),
    _json_entry("prodigy", ".prodigy:Prodigy", variety_of="jsonl"),
    _json_entry("spacy", ".spacy:Spacy", variety_of="jsonl"),
    _json_entry("doccano", ".doccano:Doccano", variety_of="jsonl"),
    _json_entry("tagged-documents", ".tagged_documents:TaggedDocuments", variety_of="jsonl"),
    _json_entry("jsonl", ".json_lines:JsonLines", writable=True),
    FormatEntry(
        "conllu", ".conllu:Conllu", writable=True, suffixes=(".conllu",), clue=r"\A\s*[#\d]"
    ),
    FormatEntry("knp", ".knp:Knp", suffixes=(".knp",), clue="\nEOS"),
    FormatEntry("crfsuite", ".crfsuite:Crfsuite", clue="\t"),
    FormatEntry("csv", ".csv_rows:CsvRows", suffixes=(".csv", ".tsv"), clue="[\t,;]"),
    FormatEntry("labelled-lines", ".labelled_lines:LabelledLines"),
    FormatEntry("text", ".raw_text:RawText"),
    FormatEntry("columns", ".columns:Columns", writable=True),
]


def format_names() -> list[str]:
    """Return the names of all the formats, in alphabetical order."""
    return sorted(entry.name for entry in FORMATS)


def writable_format_names() -> list[str]:
    """Return the names of the formats that can be written, in alphabetical order."""
    return sorted(entry.name for entry in FORMATS if entry.writable)


def entry_named(name: str) -> FormatEntry:
    """Return the entry of the format that has this name."""
    checked_choice("format", name, *format_names())
    return next(entry for entry in FORMATS if entry.name == name)
