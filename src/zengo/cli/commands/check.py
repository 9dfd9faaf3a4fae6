"""`zengo check`."""

from collections.abc import Mapping
from typing import Any

import click

import zengo
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import declared_option
from zengo.cli.parsing.options import CORPUS, JSON, reading_section
from zengo.cli.terminal.messages import printable
from zengo.cli.terminal.results import print_json, print_table
from zengo.tasks.tagging.options import TaggerOptions

# The text is cut to what fits a screen. The JSON has everything.
_MOST_TOKENS = 40
_MOST_EXTRA_COLUMNS = 3
_MOST_LABELS = 50

_OPTIONS = [
    click.Option(
        ["--dev"],
        multiple=True,
        metavar="FILE",
        help="Held-out data to compare with the corpus. It may be repeated.",
    ),
    JSON,
    declared_option(TaggerOptions, "scheme"),
    declared_option(TaggerOptions, "unlabelled"),
    click.Option(
        ["--whole-sequence"],
        is_flag=True,
        help="Read one label for each text, and not one for each token.",
    ),
]


@command(
    arguments=[CORPUS],
    sections=[Section("Options", _OPTIONS), reading_section()],
    examples=["zengo check train.conll --dev dev.conll"],
)
def check_command(files: list[str], as_json: bool = False, **options: Any) -> None:
    """Show how a corpus is read, count its labels, and list its likely mistakes.

    The corpus is any number of files and folders. They are read just as `zengo train` reads them.
    """
    report = zengo.check(files, **options)
    if as_json:
        print_json(report)
        return
    print(printable(report["summary"]))
    print("\nThe first sentences")
    for sentence in report["first"]:
        print(" ", printable(_sentence_line(sentence)))
    if report["labels"]:
        _print_labels(report)
        _print_mistakes(report)
    if report.get("dev"):
        _print_comparison(report["dev"])


def _sentence_line(sentence: Mapping[str, Any]) -> str:
    """Return each token with its extra inputs and its label, with slashes between them."""
    columns = [sentence["tokens"], *sentence.get("columns", ())[:_MOST_EXTRA_COLUMNS]]
    if "labels" in sentence:
        columns.append([_label_text(label) for label in sentence["labels"]])
    tokens = ["/".join(row) for row in zip(*columns, strict=True)]
    line = " ".join(tokens[:_MOST_TOKENS])
    if len(tokens) > _MOST_TOKENS:
        line += " ..."
    return f"{sentence['label']}: {line}" if "label" in sentence else line


def _label_text(label: str | list[str] | None) -> str:
    """Return a token's label, or the labels that it may have, or "?" if it has none."""
    if isinstance(label, str):
        return label
    return "|".join(label) if label else "?"


def _print_labels(report: Mapping[str, Any]) -> None:
    counts = list(report["labels"].items())
    print()
    print_table(("type" if report["scheme"] else "label", "count"), counts[:_MOST_LABELS])
    if len(counts) > _MOST_LABELS:
        print(f"and {len(counts) - _MOST_LABELS:,} rarer ones, which --json lists")


def _print_mistakes(report: Mapping[str, Any]) -> None:
    if report["scheme"]:
        _print_list(
            "Ill-formed spans, which are read as conlleval reads them", report["ill_formed"]
        )
        _print_list("Spans that cannot be learnt, and count as missed in scoring", report["lost"])
    _print_list("Sentences that are labelled in two ways", report["conflicts"])


def _print_comparison(dev: Mapping[str, Any]) -> None:
    print(f"\n{printable(dev['summary'])}")
    print(f"Its tokens that the corpus lacks: {100 * dev['new_words']:.1f}%")
    print("Its labels that the corpus lacks:", printable(", ".join(dev["new_labels"])) or "none")
    _print_list("Its sentences that the corpus has too", dev["shared"])


def _print_list(title: str, findings: Mapping[str, Any]) -> None:
    print(f"\n{title}: {findings['count']:,}")
    for example in findings["examples"]:
        print(" ", printable(example))
    unlisted = findings["count"] - len(findings["examples"])
    if unlisted:
        print(f"  and {unlisted:,} more")
