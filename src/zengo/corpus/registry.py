"""The registry of corpus formats. A new format is one file in `formats/` and one line here.

This module is only data, so that `--help` can list the formats without importing any of them. A
format's module is imported when a file may be in it, which keeps each command's start short.
"""

from typing import NamedTuple

from zengo.base.checks import checked_choice

_PACKAGE = "zengo.corpus.formats"


class FormatEntry(NamedTuple):
    """One format's line in the registry.

    `suffixes` and `clue` only save an import: a format that gives either is asked whether it
    recognises a file only if the file has one of them. A format that gives neither is always asked.
    """

    #: What `--format` and `--to` call it.
    name: str
    #: Its subclass of `Format`, as "module:class".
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


def _json(
    name: str, target: str, writable: bool = False, variety_of: str | None = "jsonl"
) -> FormatEntry:
    """Return the entry of a format that is JSON."""
    suffixes = (".jsonl", ".ndjson", ".json")
    return FormatEntry(name, target, writable, suffixes, r'\A\s*[\[{"]', variety_of)


#: In the order in which they are asked. The last two take almost any file, so a new one goes
#: before "csv", or first if its evidence is sure.
FORMATS = [
    FormatEntry("brat", f"{_PACKAGE}.brat:Brat", writable=True, suffixes=(".ann", ".txt")),
    _json("label-studio", f"{_PACKAGE}.label_studio:LabelStudio", writable=True),
    _json("prodigy", f"{_PACKAGE}.prodigy:Prodigy"),
    _json("spacy", f"{_PACKAGE}.spacy:Spacy"),
    _json("doccano", f"{_PACKAGE}.doccano:Doccano"),
    _json("jsonl", f"{_PACKAGE}.json_lines:JsonLines", writable=True, variety_of=None),
    FormatEntry(
        "conllu",
        f"{_PACKAGE}.conllu:Conllu",
        writable=True,
        suffixes=(".conllu",),
        clue=r"\A\s*[#\d]",
    ),
    FormatEntry("knp", f"{_PACKAGE}.knp:Knp", suffixes=(".knp",), clue="\nEOS"),
    FormatEntry("crfsuite", f"{_PACKAGE}.crfsuite:Crfsuite", clue="\t"),
    FormatEntry("csv", f"{_PACKAGE}.csv_rows:CsvRows", suffixes=(".csv", ".tsv"), clue="[\t,;]"),
    FormatEntry("labelled-lines", f"{_PACKAGE}.labelled_lines:LabelledLines"),
    FormatEntry("text", f"{_PACKAGE}.raw_text:RawText"),
    FormatEntry("columns", f"{_PACKAGE}.columns:Columns", writable=True),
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
