"""`zengo eval`."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

import zengo
from zengo.base.errors import InputError
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import declared_option
from zengo.cli.parsing.options import (
    DEVICE,
    JOBS,
    JSON,
    dictionary_section,
    reading_section,
    rule_section,
)
from zengo.cli.terminal.messages import say
from zengo.cli.terminal.progress import quiet_progress_display
from zengo.cli.terminal.results import print_json, print_table
from zengo.tasks.kinds.generators.options import ImageOptions, TargetOptions
from zengo.tasks.tagging.options import TaggerOptions
from zengo.tasks.tagging.rules.options import RuleOptions

_OPTIONS = [
    click.Option(
        ["--predictions"], metavar="FILE", help="Score the labels in this file, and not a model."
    ),
    click.Option(["--strict"], is_flag=True, help="Count only well-formed spans."),
    declared_option(TaggerOptions, "scheme"),
    JSON,
    click.Option(
        ["--report"],
        metavar="FILE.html",
        help="Also write a page with intervals, confusions, calibration and the worst errors.",
    ),
]
_MODEL_SECTIONS = [
    Section("Options for running a model", [JOBS, DEVICE]),
    dictionary_section(),
    Section("Options for seq2seq", [declared_option(TargetOptions, "targets")]),
    Section("Options for caption", [declared_option(ImageOptions, "images")]),
]
#: These have no effect on a file of predictions.
_MODEL_OPTION_NAMES = {option.name for section in _MODEL_SECTIONS for option in section.options}


@command(
    arguments=[click.Argument(["files"], nargs=-1, metavar="[MODEL] [GOLD]...")],
    sections=[
        Section("Options", _OPTIONS),
        rule_section(),
        reading_section(without=["tokens"]),
        *_MODEL_SECTIONS,
    ],
    examples=[
        "zengo eval model.zengo test.conll --report report.html",
        "zengo eval test.conll --predictions tagged.conll",
        "zengo eval --predictions gold-and-predicted.conll",
    ],
)
def eval_command(
    files: Sequence[str] = (), predictions: str | None = None, as_json: bool = False, **options: Any
) -> None:
    """Score a model, or a file of predictions, against the gold data in files and folders.

    MODEL is any file that `zengo train` wrote, or a Japanese dictionary. With --predictions there
    is no MODEL, and the file has predicted labels or is MeCab's output. If there is no GOLD either,
    the file has the gold labels and then the predicted ones.
    """
    if predictions is not None:
        if options.keys() & RuleOptions.names():
            raise InputError("rules change what a model predicts, so --predictions takes none")
        options = {name: options[name] for name in options.keys() - _MODEL_OPTION_NAMES}
        scores = zengo.evaluate_predictions(predictions, gold=files, **options)
    elif len(files) >= 2:
        model, *gold = files
        with quiet_progress_display("scoring"):
            scores = zengo.evaluate_model(model, gold, **options)
    else:
        raise InputError("eval takes MODEL and GOLD, or --predictions FILE")

    say()
    if as_json:
        print_json(scores)
    elif "columns" in scores:
        _print_column_scores(scores)
    elif "labels" in scores:
        _print_tagging_scores(scores)
    elif "levels" in scores:
        _print_score_table("level", list(scores["levels"].items()))
    else:
        for name, value in scores.items():
            print(name.replace("_", " "), _generation_score_text(name, value))


def _print_column_scores(scores: Mapping[str, Any]) -> None:
    rows = [
        (
            name,
            100 * own["accuracy"],
            f"{100 * own['f1']:.2f}" if own["scheme"] else "-",
            100 * own["sentence_accuracy"],
        )
        for name, own in (*scores["columns"].items(), ("all", scores))
    ]
    print_table(("column", "accuracy", "F1", "wholly right"), rows)
    _print_totals(scores)


def _print_totals(scores: Mapping[str, Any]) -> None:
    print(f"\naccuracy {100 * scores['accuracy']:.2f}% of {scores['tokens']:,} tokens")
    wholly_right = f"{100 * scores['sentence_accuracy']:.2f}%"
    print(f"wholly right {wholly_right} of {scores['sentences']:,} sentences")


def _print_tagging_scores(scores: Mapping[str, Any]) -> None:
    rows = list(scores["labels"].items())
    if scores["scheme"]:
        rows.append(("all", scores))
    _print_score_table("label", rows)
    _print_totals(scores)
    if scores["scheme"]:
        method = f"{scores['scheme']} spans, {scores['mode']} mode"
        ill_formed = f"{scores['ill_formed']:,} ill-formed predicted"
        print(f"F1 {100 * scores['f1']:.2f} ({method}, {ill_formed})")


def _print_score_table(heading: str, rows: list[tuple[str, Mapping[str, Any]]]) -> None:
    percentages = [
        (name, 100 * row["precision"], 100 * row["recall"], 100 * row["f1"], row["support"])
        for name, row in rows
    ]
    print_table((heading, "precision", "recall", "F1", "support"), percentages)


def _generation_score_text(name: str, value: Any) -> str:
    if name.endswith("error"):
        return f"{100 * value:.2f}%"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
