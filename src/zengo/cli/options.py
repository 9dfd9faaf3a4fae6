"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(metavar="MODEL", help="A file that `zengo train` wrote.")]
Format = Annotated[
    str, Option("--format", help="auto, columns, conllu, jsonl, knp, crfsuite or text.")
]
Column = Annotated[
    str | None,
    Option(
        help="Where the labels are: a number from 1 (default: the last), a CoNLL-U column "
        "(default: upos, or the model's), a JSON key (default: labels), or KNP's bunsetsu or ne."
    ),
]
Encoding = Annotated[str, Option(help="The input's encoding. Output is always UTF-8.")]
Scheme = Annotated[
    str, Option(help="auto, none (plain labels), iob1, iob2, bioes, bilou, bmes, bios or ioe2.")
]
File = Annotated[str, Argument(metavar="[FILE]", help="Standard input by default.")]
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
