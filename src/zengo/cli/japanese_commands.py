"""The options of `zengo analyze` and `zengo compile`."""

import sys
from typing import Annotated

from typer import Argument, Option

import zengo
from zengo.cli.cluster import connected
from zengo.cli.options import (
    Cluster,
    Dictionary,
    Encoding,
    File,
    Jobs,
    SkipBadRows,
    UserDictionaries,
)


def analyze(
    file: File = "-",
    dictionary: Dictionary = None,
    user: UserDictionaries = None,
    output_format: Annotated[
        str | None,
        Option(
            "--output-format",
            "-O",
            help="mecab, wakati, jsonl, dump, em, none, or one that dicrc names.  "
            "[default: dicrc's, or mecab]",
        ),
    ] = None,
    nbest: Annotated[
        int | None, Option("--nbest", "-N", min=1, help="Give this many readings of each line.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Write JSON Lines with each word's probability.")
    ] = False,
    svg: Annotated[bool, Option("--svg", help="Draw the lattice of a single line.")] = False,
    split_compounds: Annotated[
        bool, Option("--split-compounds", help="Prefer shorter words, for search.")
    ] = False,
    normalize: Annotated[
        bool, Option("--normalize", help="Apply NFKC. Offsets stay the original's.")
    ] = False,
    max_grouping: Annotated[
        int | None, Option(help="MeCab's limit on an unknown run.  [default: 24]")
    ] = None,
    astral_classes: Annotated[
        bool, Option("--astral-classes", help="Read characters past U+FFFF as kanji or symbols.")
    ] = False,
    skip_bad_rows: SkipBadRows = False,
    encoding: Encoding = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Split Japanese text into words, line by line, as MeCab does."""
    from zengo.cli.analysing import analyze_file
    from zengo.cli.encoding import encodings
    from zengo.corpus.source import Source

    named = encodings(encoding)
    analyzer = zengo.Analyzer(
        dictionary,
        user or (),
        split_compounds=split_compounds,
        normalize=normalize,
        max_grouping=max_grouping,
        astral_classes=astral_classes,
        skip_bad_rows=skip_bad_rows,
        encoding=named,
        n_jobs=jobs,
    )
    if not svg:
        format = "jsonl" if probabilities and output_format is None else output_format
        with connected(cluster) as client:
            analyze_file(analyzer, file, named, format, nbest, probabilities, client)
        return
    with Source(file, named) as source:
        if "\n" in (text := source.head().text.strip("\n")) or len(text) > 1000:
            raise zengo.InputError("--svg draws one line, of at most 1,000 characters")
    sys.stdout.write(analyzer.lattice(text).svg())


def compile_dictionary(
    source: Annotated[
        str, Argument(metavar="DICTIONARY", help="A folder of sources, or a compiled dictionary.")
    ],
    output: Annotated[str, Option("--output", "-o", help="The folder to write.")],
    user: UserDictionaries = None,
    skip_bad_rows: SkipBadRows = False,
    encoding: Encoding = None,
) -> None:
    """Write a compiled UTF-8 dictionary, which opens at once and which MeCab loads too."""
    from zengo.base.folders import check_folder
    from zengo.cli.encoding import encodings
    from zengo.corpus.outputs import require_not_input

    named = encodings(encoding)
    if encoding and not user and isinstance(named, str):
        named = {source: named}  # It can only be meant for the sources, whatever dicrc declares.
    require_not_input(output, [source])
    check_folder(output)
    zengo.Analyzer(source, user or (), skip_bad_rows=skip_bad_rows, encoding=named).save(output)
