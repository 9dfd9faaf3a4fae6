"""The arguments and options that several commands take, and that no model declares."""

import os
from collections.abc import Iterable

import click

from zengo.base.errors import InputError
from zengo.cli.parsing.command import Section
from zengo.cli.parsing.declared import declared_options
from zengo.corpus.io.files import OTHER_FILES, STANDARD_STREAM, Encoding
from zengo.corpus.options import CorpusOptions
from zengo.tasks.tagging.options import DictionaryOptions
from zengo.tasks.tagging.rules.options import RuleOptions


def _parse_encodings(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> Encoding:
    """Return what the values of `--encoding` say. Each is NAME, or FILE=NAME."""
    encodings = {}
    for value in values:
        file, _, name = value.rpartition("=")
        if file and file != STANDARD_STREAM and not os.path.exists(file):
            raise InputError(f"--encoding names {file}, but there is no such file")
        encodings[file or OTHER_FILES] = name
    names_files = any(file != OTHER_FILES for file in encodings)
    return encodings if names_files else encodings.get(OTHER_FILES, "utf-8")


MODEL = click.Argument(["model"])
CORPUS = click.Argument(["files"], nargs=-1, required=True, metavar="FILE...")
OPTIONAL_FILES = click.Argument(["files"], nargs=-1, metavar="[FILE]...")
OPTIONAL_FILE = click.Argument(["file"], required=False)

ENCODING = click.Option(
    ["--encoding"],
    multiple=True,
    callback=_parse_encodings,
    metavar="[FILE=]NAME",
    help="The encoding of the files that are read, or with FILE= that of one file or folder. It "
    "may be repeated. Output is always UTF-8.  [default: utf-8]",
)
JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")
JOBS = click.Option(
    ["-j", "--jobs", "n_jobs"],
    type=int,
    metavar="N",
    help="The number of threads to use.  [default: one for each core]",
)
DEVICE = click.Option(
    ["--device"],
    metavar="NAME",
    help="Where a network runs, such as cpu, cuda, cuda:1 or mps.  [default: cpu]",
)
CLUSTER = click.Option(
    ["--cluster"],
    metavar="ADDRESS",
    help="Do the work on the workers of this Dask scheduler, which read the files by these paths.",
)


def reading_section(without: Iterable[str] = ()) -> Section:
    """Return the options of `zengo.read`, less the ones named."""
    declared = declared_options(CorpusOptions, without=["encoding", *without])
    return Section("Options for reading files", [*declared, ENCODING])


def rule_section() -> Section:
    """Return the options that give a tagger rules."""
    heading = "Rules, in place of the model's own of the same name ('' drops one)"
    return Section(heading, declared_options(RuleOptions))


def dictionary_section() -> Section:
    """Return the options that name a Japanese dictionary in place of a tagger's own."""
    options = declared_options(DictionaryOptions, without=["skip_bad_rows"])
    return Section("Options for splitting Japanese text", options)
