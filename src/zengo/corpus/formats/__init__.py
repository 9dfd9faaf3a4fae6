"""The registry of corpus formats. A new format is one file here and one line in `FORMATS`."""

from zengo.base.errors import checked_choice
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.brat import Brat
from zengo.corpus.formats.columns import Columns
from zengo.corpus.formats.conllu import Conllu
from zengo.corpus.formats.crfsuite import Crfsuite
from zengo.corpus.formats.doccano import Doccano
from zengo.corpus.formats.json_lines import JsonLines
from zengo.corpus.formats.knp import Knp
from zengo.corpus.formats.label_studio import LabelStudio
from zengo.corpus.formats.labelled_lines import LabelledLines
from zengo.corpus.formats.prodigy import Prodigy
from zengo.corpus.formats.rows import Rows
from zengo.corpus.formats.spacy import Spacy
from zengo.corpus.formats.text import RawText
from zengo.corpus.options import ReadOptions
from zengo.corpus.source import Head

#: In the order in which they are asked whether they recognise a file. The last takes any.
FORMATS: tuple[type[Format], ...] = (
    Brat,
    LabelStudio,
    Prodigy,
    Spacy,
    Doccano,
    JsonLines,
    Conllu,
    Knp,
    Crfsuite,
    Rows,
    LabelledLines,
    RawText,
    Columns,
)
BY_NAME = {kind.name: kind for kind in FORMATS}


def format_of(head: Head, options: ReadOptions) -> type[Format]:
    """Return the format that the options name, or else the first that recognises the file."""
    if checked_choice("format", options.format, "auto", *sorted(BY_NAME)) == "auto":
        return next(kind for kind in FORMATS if kind.recognises(head, options))
    # A tool's export is still JSON, and is never to be read as if it had no skipped items.
    named = BY_NAME[options.format]
    variants = (kind for kind in FORMATS if issubclass(kind, named))
    return next((kind for kind in variants if kind.recognises(head, options)), named)
