"""The commands and their options."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import zengo
from zengo.cli.cluster import connected
from zengo.cli.corpus_commands import check, convert
from zengo.cli.generate_command import generate
from zengo.cli.japanese_commands import analyze, compile_dictionary
from zengo.cli.options import (
    Cluster,
    Column,
    Device,
    Dictionary,
    Encoding,
    Files,
    Format,
    Images,
    InputColumns,
    Jobs,
    Json,
    LabelNames,
    Model,
    Offsets,
    Scheme,
    Targets,
    UserDictionaries,
    WordColumn,
)
from zengo.cli.train_command import train

if TYPE_CHECKING:
    from zengo.cli.data import Data

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"zengo {zengo.__version__}")
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fast, exact sequence labelling. Start with `zengo demo`."""


@app.command()
def demo() -> None:
    """Train a part-of-speech tagger on a real treebank, score it and show it at work."""
    from zengo.cli.demo import run_demo

    run_demo()


app.command()(check)
app.command()(convert)
app.command()(train)
app.command()(generate)
app.command()(analyze)
app.command("compile")(compile_dictionary)


@app.command()
def tag(
    model: Model,
    files: Files = None,
    jsonl: Annotated[bool, Option("--jsonl", help="Write JSON Lines for any input.")] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="K", help="Add the K best labellings (as JSON Lines).")
    ] = None,
    count: Annotated[
        list[str] | None,
        Option(metavar="TYPE", help="Add the distribution of this type's count (as JSON Lines)."),
    ] = None,
    unlabelled: Annotated[
        str | None,
        Option(metavar="MARK", help="Keep the file's labels, and predict only those marked so."),
    ] = None,
    stream: Annotated[
        bool, Option("--stream", help="Answer each token, one a line, as soon as a network can.")
    ] = False,
    dictionary: Dictionary = None,
    user: UserDictionaries = None,
    format: Format = "auto",
    column: Column = None,
    word_column: WordColumn = None,
    input_columns: InputColumns = None,
    label_names: LabelNames = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> None:
    """Label files.

    Column files come back line for line with a predicted column, and CoNLL-U with its label
    column filled in. Everything else comes back as JSON Lines, with probabilities and entropy.
    """
    from zengo.cli.data import Data
    from zengo.cli.encoding import encodings
    from zengo.corpus.outputs import check_standard_output
    from zengo.tasks.tagging.files import Input, ready_tagger, tag_files, tag_stream

    data = Data(files or ["-"], encodings(encoding))
    check_standard_output(data.names)
    loaded, asked = zengo.load(model), top or count or unlabelled or column or word_column
    if hasattr(loaded, "predict_marginals") and not (asked or stream or cluster or dictionary):
        from zengo.cli.features import tag_features

        tag_features(loaded.set_params(n_jobs=jobs), data, jsonl)
        return
    tagger = ready_tagger(loaded, model, jobs, device, dictionary, user, data.encoding)
    if stream:
        if jsonl or asked or cluster or len(data.names) > 1:
            raise zengo.InputError(
                "--stream reads bare tokens from one file, and gives labels alone"
            )
        tag_stream(tagger, data.names[0], data.encoding)
        return
    reading = _reading(format, column, word_column, input_columns, label_names, data)
    options = tagger.reading_options(None if unlabelled is None else True, **reading)
    with connected(cluster) as client:
        tag_files(tagger, Input(data.names, options, unlabelled, client), jsonl, top, count or [])


def _reading(
    format: str,
    column: str | None,
    word_column: str | None,
    input_columns: str | None,
    label_names: str | None,
    data: "Data",
) -> dict[str, Any]:
    """Return the options that say how to read files, as the keywords of `zengo.read`."""
    return {
        "format": format,
        "column": column,
        "word_column": word_column,
        "input_columns": input_columns,
        "label_names": label_names,
        "encoding": data.encoding,
    }


@app.command()
def count(
    model: Model,
    files: Files = None,
    label: Annotated[list[str] | None, Option(help="A type to count.  [default: all]")] = None,
    json: Json = False,
    dictionary: Dictionary = None,
    user: UserDictionaries = None,
    format: Format = "auto",
    column: Column = None,
    word_column: WordColumn = None,
    input_columns: InputColumns = None,
    label_names: LabelNames = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> None:
    """Count each type of span in a file, with exact error bars."""
    from zengo.cli.data import Data
    from zengo.cli.encoding import encodings
    from zengo.cli.reports import print_counts
    from zengo.tasks.tagging.files import Input, count_files, ready_tagger

    data = Data(files or ["-"], encodings(encoding))
    tagger = ready_tagger(zengo.load(model), model, jobs, device, dictionary, user, data.encoding)
    reading = _reading(format, column, word_column, input_columns, label_names, data)
    with connected(cluster) as client:
        given = Input(data.names, tagger.reading_options(None, **reading), None, client)
        print_counts(count_files(tagger, given, label or []), json)


@app.command("eval")
def evaluate(
    files: Annotated[
        list[str] | None, Argument(metavar="[MODEL] [GOLD]...", help="See above.")
    ] = None,
    predictions: Annotated[str | None, Option(help="Score this file instead of a model.")] = None,
    strict: Annotated[bool, Option("--strict", help="Count only well-formed spans.")] = False,
    json: Json = False,
    report: Annotated[
        str | None,
        Option(
            metavar="FILE.html", help="Also write a page with intervals, confusions and errors."
        ),
    ] = None,
    dictionary: Dictionary = None,
    user: UserDictionaries = None,
    targets: Targets = None,
    images: Images = None,
    scheme: Scheme = "auto",
    offsets: Offsets = "auto",
    format: Format = "auto",
    column: Column = None,
    word_column: WordColumn = None,
    input_columns: InputColumns = None,
    label_names: LabelNames = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    device: Device = "cpu",
) -> None:
    """Score a model, or a file of predictions.

    \b
    zengo eval MODEL GOLD                any model, or a Japanese dictionary
    zengo eval --predictions FILE        FILE has gold labels, then predicted ones
    zengo eval GOLD --predictions FILE   FILE has predicted labels, or is MeCab's output
    """
    from zengo.cli import reports, scoring
    from zengo.cli.data import Data
    from zengo.cli.encoding import encodings
    from zengo.cli.progress import say
    from zengo.corpus.outputs import check_output
    from zengo.tasks.diagnosis.page import REPORT

    files = files or []
    gold = Data(files if predictions else files[1:], encodings(encoding), targets, images)
    reading = _reading(format, column, word_column, input_columns, label_names, gold)
    reading["offsets"] = offsets
    how = scoring.Scoring(strict, scheme, report)
    if report is not None:
        check_output(report, REPORT, files if predictions is None else [*files, predictions])
    if predictions is not None:
        scores = scoring.score_predictions(predictions, gold, reading, how)
    elif gold.names:
        scores = scoring.score_model(files[0], gold, reading, how, jobs, device, dictionary, user)
    else:
        raise zengo.InputError("eval takes MODEL and GOLD, or --predictions FILE")
    say()
    reports.print_scores(scores, json)


@app.command()
def inspect(
    model: Model,
    top: Annotated[int, Option(min=1, help="Rows in each list.")] = 20,
    label: Annotated[str | None, Option(help="Only this label or span type.")] = None,
) -> None:
    """Show a model's settings and its heaviest features and transitions."""
    from zengo.cli.reports import print_model

    print_model(zengo.load(model), top, label)


@app.command()
def warm() -> None:
    """Compile every kernel now, for an image or a service.

    They go to NUMBA_CACHE_DIR if that is set. Later runs need only read the cache.
    """
    from zengo.cli.progress import progress_bar, say

    with progress_bar("starting") as update:
        zengo.warm(lambda group: update(f"compiling for {group}", None))
    say("every kernel is in the cache")
