"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(metavar="MODEL", help="A file that `zengo train` wrote.")]
Format = Annotated[
    str,
    Option(
        "--format",
        help="auto, columns, conllu, csv, jsonl, label-studio, doccano, prodigy, spacy, brat, knp, "
        "crfsuite, labelled-lines or text.",
    ),
]
Column = Annotated[
    str | None,
    Option(
        help="Where the labels are: a column's name or its number from 1, a JSON key, misc:KEY in "
        "CoNLL-U, or KNP's bunsetsu or ne."
    ),
]
WordColumn = Annotated[
    str | None, Option(help="Where the words are: a column's name or number, or a JSON key.")
]
InputColumns = Annotated[
    str | None,
    Option(metavar="A,B,...", help="The columns that are extra inputs, or all, or none."),
]
LabelNames = Annotated[
    str | None,
    Option(metavar="A,B,...", help="The names of labels that are written as 0, 1, 2 and so on."),
]
Tokens = Annotated[
    str,
    Option(
        help="How to split text: auto (as the corpus was split), characters, a regular expression "
        "for a token, or the file of a tagger to copy."
    ),
]
Offsets = Annotated[
    str, Option(help="What the offsets of spans count: auto, characters or utf-16.")
]
Encoding = Annotated[
    list[str] | None,
    Option(
        metavar="[FILE=]NAME",
        help="The encoding of the files that are read, or with FILE= of one file or folder. May "
        "be repeated. Output is always UTF-8.  [default: utf-8]",
    ),
]
Scheme = Annotated[
    str,
    Option(
        help="auto, none (plain labels), iob1, iob2, bioes, bilou, bmes, bios, ioe2, io or grobid."
    ),
]
File = Annotated[str, Argument(metavar="[FILE]", help="Standard input by default.")]
Files = Annotated[
    list[str] | None,
    Argument(metavar="[FILE]...", help="Files or folders. Standard input by default."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", help="Threads.  [default: every core]")]
Device = Annotated[str, Option(help="Where a network runs: cpu, cuda, cuda:1, mps...")]
Dictionary = Annotated[
    str | None,
    Option(
        "--dictionary", "-d", help="A MeCab dictionary: a folder, ipadic, unidic-lite or jumandic."
    ),
]
UserDictionaries = Annotated[
    list[str] | None,
    Option("--user", "-u", metavar="USER.csv", help="More words. May be repeated."),
]
SkipBadRows = Annotated[
    bool, Option("--skip-bad-rows", help="Leave out a dictionary's unreadable CSV rows.")
]
Targets = Annotated[
    str | None, Option(metavar="FILE", help="[seq2seq] The targets, if in a file of their own.")
]
Images = Annotated[str | None, Option(metavar="FOLDER", help="[caption] Where the images are.")]
Cluster = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", help="A Dask scheduler, whose workers read the files by these paths."
    ),
]
