"""The report of `zengo check`, as text for people."""

import json
from typing import Any

from zengo.base.finite import with_finite_numbers
from zengo.cli.progress import printable
from zengo.cli.tables import print_table

_MOST_TOKENS = 40
_MOST_LABELS = 50
_FINDINGS = {
    "ill_formed": "Ill-formed spans, which are read as conlleval reads them",
    "lost": "Spans that cannot be learnt, and count as missed in scoring",
    "conflicts": "Sentences that are labelled in two ways",
}


def print_check(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(with_finite_numbers(report), indent=2))
        return
    print(printable(report["summary"]))
    print("\nThe first sentences")
    for sentence in report["first"]:
        print(" ", printable(_sentence_line(sentence)))
    if report["labels"]:
        print()
        counts = list(report["labels"].items())
        print_table(("type" if report["scheme"] else "label", "count"), counts[:_MOST_LABELS])
        if len(counts) > _MOST_LABELS:
            print(f"and {len(counts) - _MOST_LABELS:,} rarer ones, which --json lists")
        for key, title in _FINDINGS.items():
            if report["scheme"] or key == "conflicts":
                _print_listed(title, report[key])
    if dev := report.get("dev"):
        print(f"\n{printable(dev['summary'])}")
        print(f"Its tokens that the corpus lacks: {100 * dev['new_words']:.1f}%")
        print(
            "Its labels that the corpus lacks:", printable(", ".join(dev["new_labels"])) or "none"
        )
        _print_listed("Its sentences that the corpus has too", dev["shared"])


def _sentence_line(sentence: dict[str, Any]) -> str:
    """Return each token with its extra inputs and its label, apart by slashes."""
    fields = [sentence["tokens"], *sentence.get("columns", ())[:3]]
    if "labels" in sentence:
        fields.append([x if isinstance(x, str) else "|".join(x or "?") for x in sentence["labels"]])
    tokens = ["/".join(row) for row in zip(*fields, strict=True)]
    line = " ".join(tokens[:_MOST_TOKENS]) + (" ..." if len(tokens) > _MOST_TOKENS else "")
    return f"{sentence['label']}: {line}" if "label" in sentence else line


def _print_listed(title: str, found: dict[str, Any]) -> None:
    print(f"\n{title}: {found['count']:,}")
    for example in found["examples"]:
        print(" ", printable(example))
    if more := found["count"] - len(found["examples"]):
        print(f"  and {more:,} more")
