"""Scores and models, as text for people."""

import json
from typing import Any, cast

import numpy as np

import zengo
from zengo.base.errors import InputError
from zengo.base.finite import with_finite_numbers
from zengo.cli.progress import printable
from zengo.cli.tables import print_table
from zengo.corpus.options import CorpusOptions
from zengo.crf.model import Model
from zengo.spans.counts import Counts
from zengo.spans.metrics import Report
from zengo.tasks.tagging.backends.crf.scoring import FeatureScoring
from zengo.tasks.tagging.tagger import Tagger


def print_scores(report: Report, as_json: bool) -> None:
    if as_json:
        print(json.dumps(with_finite_numbers(report), indent=2))
        return
    if not report.keys() & {"labels", "levels"}:
        for name, value in report.items():
            shown = (
                f"{100 * value:.2f}%"
                if name.endswith("error")
                else f"{value:.4g}"
                if isinstance(value, float)
                else value
            )
            print(name.replace("_", " "), shown)
        return
    kind = "level" if "levels" in report else "label"
    rows = [*report[f"{kind}s"].items(), *([("all", report)] if report.get("scheme") else [])]
    print_table(
        (kind, "precision", "recall", "F1", "support"),
        (
            (x, 100 * s["precision"], 100 * s["recall"], 100 * s["f1"], s["support"])
            for x, s in rows
        ),
    )
    if kind == "level":
        return
    print(f"\naccuracy {100 * report['accuracy']:.2f}% of {report['tokens']:,} tokens")
    if report["scheme"]:
        how = f"{report['scheme']} spans, {report['mode']} mode"
        print(f"F1 {100 * report['f1']:.2f} ({how}, {report['ill_formed']:,} ill-formed predicted)")


def print_counts(counts: dict[str, Counts], as_json: bool) -> None:
    rows = {x: (c.mean, c.standard_deviation, *c.interval()) for x, c in counts.items()}
    if not as_json:
        headings = "label", "expected", "standard deviation", "95% from", "to"
        print_table(headings, ((label, *row) for label, row in rows.items()))
        return
    report = {
        label: {
            "mean": mean,
            "standard_deviation": spread,
            "interval": interval,
            "probabilities": counts[label].probabilities.tolist(),
        }
        for label, (mean, spread, *interval) in rows.items()
    }
    print(json.dumps(with_finite_numbers(report)))


def _settings(settings: dict[str, Any]) -> str:
    return printable(", ".join(f"{name}={value}" for name, value in settings.items()))


def _print_tagger(tagger: Tagger) -> None:
    print(
        f"{tagger.labeller.coding.scheme or 'plain'} labels: {printable(' '.join(tagger.labels))}"
    )
    print("trained with", _settings(tagger.summary))
    print("decoding:", tagger.decoding)
    print("splits raw text", printable(tagger.tokeniser.describe()))


def _print_outline(loaded: Any) -> None:
    """Of a model with no features to list."""
    if not hasattr(loaded, "options"):
        print(
            loaded,
            *(f"{name}\n{getattr(loaded, name)}" for name in loaded.LETTERS.values()),
            sep="\n",
        )
        return
    weights = sum(
        x.size for name, x in loaded.contents().arrays.items() if name.startswith("network.")
    )
    name = f"{loaded.model} tagger" if isinstance(loaded, Tagger) else type(loaded).__name__
    print(f"A {name}" + (f" with {weights:,} weights" if weights else ""))
    if isinstance(loaded, Tagger):
        _print_tagger(loaded)
    else:
        print("trained with", _settings(loaded.summary))
    unsaved = CorpusOptions().corpus_options()
    options = {k: v for k, v in vars(loaded.options).items() if v is not None and k not in unsaved}
    print("options:", _settings(options))


def print_model(loaded: Any, top: int, label: str | None) -> None:
    if isinstance(loaded, zengo.Analyzer):
        lefts, rights = loaded.dictionary.connections.shape
        print(f"A dictionary of {loaded.searcher.size:,} entries and {lefts:,} by {rights:,} ids")
        print("fields:", *map(printable, loaded.fields))
        return
    loaded = getattr(loaded, "tagger", loaded)
    model: Any = loaded.labeller.model if isinstance(loaded, Tagger) else loaded
    if not (isinstance(model, FeatureScoring) or hasattr(model, "require_model")):
        _print_outline(loaded)
        return
    model = cast(Model, model.crf if isinstance(model, FeatureScoring) else model.require_model())
    names = [str(name) for name in model.labels]
    shown = np.array([label in (None, name, name[2:]) for name in names])
    if not shown.any():
        raise InputError(f"the model has no label {label!r}; it has {', '.join(names)}")
    sizes = f"{model.attributes.size:,} attributes and {len(model.weights.values):,} weights"
    print(f"A CRF with {sizes}")
    if isinstance(loaded, Tagger):
        _print_tagger(loaded)
        if loaded.labeller.coding.scheme:
            print("Below, S- is a span of one token; B-, I- and E- are first, inner and last.")

    candidates = np.flatnonzero(shown[model.weights.labels])
    heaviest = candidates[np.argsort(-np.abs(model.weights.values[candidates]), kind="stable")]
    print("\nHeaviest features")
    features = model.state_features(heaviest[:top]).items()
    print_table(("weight", "label", "attribute"), ((w, str(y), x) for (x, y), w in features))

    links = [(w, str(a), str(b)) for (a, b), w in model.transition_features().items()]
    wanted = {name for name, show in zip(names, shown, strict=True) if show}
    links = sorted((link for link in links if wanted & {*link[1:]}), key=lambda x: -abs(x[0]))
    print("\nHeaviest transitions")
    print_table(("weight", "from", "to"), links[:top])
