"""The registry of corpus formats. A new format is one file here and one line in `FORMATS`.

A format's module is imported only when a file may be in it, which keeps each command's start short.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from zengo.base.checks import checked_choice
from zengo.corpus.detect import kinds
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions


class Registered(NamedTuple):
    #: What `--format` and `--to` call it.
    name: str
    module: str
    class_name: str
    #: The evidence for it in the head of a file. The class's `recognises` then has the last word.
    fits: Callable[[Head, ReadOptions], bool]

    def load(self) -> type[Format]:
        kind: type[Format] = getattr(import_module(f"{__name__}.{self.module}"), self.class_name)
        return kind


#: In the order in which they are tried. The last takes any file.
FORMATS = (
    Registered("brat", "brat", "Brat", kinds.is_brat),
    Registered("label-studio", "label_studio", "LabelStudio", kinds.is_json),
    Registered("prodigy", "prodigy", "Prodigy", kinds.is_json),
    Registered("spacy", "spacy", "Spacy", kinds.is_json),
    Registered("doccano", "doccano", "Doccano", kinds.is_json),
    Registered("jsonl", "json_lines", "JsonLines", kinds.is_json),
    Registered("conllu", "conllu", "Conllu", kinds.is_conllu),
    Registered("knp", "knp", "Knp", kinds.is_knp),
    Registered("crfsuite", "crfsuite", "Crfsuite", kinds.is_crfsuite),
    Registered("csv", "csv_rows", "CsvRows", kinds.has_sentence_in_each_row),
    Registered("labelled-lines", "labelled_lines", "LabelledLines", kinds.may_have_labelled_lines),
    Registered("text", "raw_text", "RawText", kinds.is_raw_text),
    Registered("columns", "columns", "Columns", lambda head, options: True),
)
BY_NAME = {entry.name: entry for entry in FORMATS}


def format_of(head: Head, options: ReadOptions) -> type[Format]:
    """Return the format that the options name, or else the first that recognises the file."""
    if checked_choice("format", options.format, "auto", *sorted(BY_NAME)) == "auto":
        fitting = (entry.load() for entry in FORMATS if entry.fits(head, options))
        return next(kind for kind in fitting if kind.recognises(head, options))
    # A tool's export is still JSON, and is never to be read as if it had no skipped items.
    named = BY_NAME[options.format]
    variants = (entry.load() for entry in FORMATS if entry.fits is named.fits)
    own = (kind for kind in variants if issubclass(kind, named.load()))
    return next((kind for kind in own if kind.recognises(head, options)), named.load())
