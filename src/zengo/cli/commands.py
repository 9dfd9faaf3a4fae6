"""The commands and their options."""

from typing import Annotated

import typer
from typer import Argument, Option

import zengo
from zengo.cli.cluster import connected
from zengo.cli.generate_command import generate
from zengo.cli.japanese_commands import analyze, compile_dictionary
from zengo.cli.options import (
    Cluster,
    Column,
    Device,
    Dictionary,
    Encoding,
    File,
    Format,
    Images,
    Jobs,
    Json,
    Model,
    Scheme,
    Targets,
)
from zengo.cli.train_command import train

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


app.command()(train)
app.command()(generate)
app.command()(analyze)
app.command("compile")(compile_dictionary)


@app.command()
def tag(
    model: Model,
    file: File = "-",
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
    column: Column = None,
    format: Format = "auto",
    encoding: Encoding = "utf-8",
    jobs: Jobs = None,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> None:
    """Label a file.

    Column files come back line for line with a predicted column, CoNLL-U with its label column
    filled in, and JSON Lines and raw text as JSON Lines, with probabilities and entropy.
    With --dictionary, raw Japanese text is analysed first.
    """
    from zengo.cli.tagging import Input, ready_tagger, tag_file, tag_stream

    loaded, asked = zengo.load(model), top or count or unlabelled or column
    if hasattr(loaded, "predict_marginals") and not (asked or stream or cluster or dictionary):
        from zengo.cli.data import Data
        from zengo.cli.features import tag_features

        tag_features(loaded.set_params(n_jobs=jobs), Data(file, encoding), jsonl)
        return
    tagger = ready_tagger(loaded, model, jobs, device, dictionary)
    if stream:
        if jsonl or asked or cluster:
            raise zengo.InputError("--stream reads bare tokens and gives labels alone")
        tag_stream(tagger, file, encoding)
        return
    request = tagger.request(format, column, None if unlabelled is None else True)
    with connected(cluster) as client:
        tag_file(
            tagger, Input(file, request, encoding, unlabelled, client), jsonl, top, count or []
        )


@app.command()
def count(
    model: Model,
    file: File = "-",
    label: Annotated[list[str] | None, Option(help="A type to count.  [default: all]")] = None,
    json: Json = False,
    dictionary: Dictionary = None,
    column: Column = None,
    format: Format = "auto",
    encoding: Encoding = "utf-8",
    jobs: Jobs = None,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> None:
    """Count each type of span in a file, with exact error bars."""
    from zengo.cli.reports import print_counts
    from zengo.cli.tagging import Input, count_file, ready_tagger

    tagger = ready_tagger(zengo.load(model), model, jobs, device, dictionary)
    with connected(cluster) as client:
        given = Input(file, tagger.request(format, column, None), encoding, None, client)
        print_counts(count_file(tagger, given, label or []), json)


@app.command("eval")
def evaluate(
    files: Annotated[
        list[str] | None, Argument(metavar="[MODEL] [GOLD]", help="See above.")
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
    targets: Targets = None,
    images: Images = None,
    scheme: Scheme = "auto",
    column: Column = None,
    format: Format = "auto",
    encoding: Encoding = "utf-8",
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
    from zengo.cli.training import check_output
    from zengo.corpus.block import Request

    files, request = files or [], Request(format, column, labelled=True)
    how = scoring.Scoring(strict, scheme, report)
    if report is not None:
        check_output(report, *files, predictions)
    if predictions is None and len(files) == 2:
        gold = Data(files[1], encoding, targets, images)
        scores = scoring.score_model(files[0], gold, request, how, jobs, device, dictionary)
    elif predictions is not None and len(files) < 2:
        scores = scoring.score_predictions(
            predictions, files[0] if files else None, request, encoding, how
        )
    else:
        raise zengo.InputError("eval takes MODEL and GOLD, or --predictions FILE")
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
