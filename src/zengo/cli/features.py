"""`zengo train`, `tag` and `eval` on CRFsuite's data files, whose tokens are lists of features."""

import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import zengo
from zengo.base.errors import InputError
from zengo.base.shards import workers_for
from zengo.base.strings import ABSENT, Strings
from zengo.cli.data import Data
from zengo.cli.progress import progress_bar, say
from zengo.cli.training import check_output
from zengo.corpus.crfsuite import (
    crfsuite_parts,
    is_blank,
    looks_like_crfsuite,
    parse_crfsuite,
    read_crfsuite,
)
from zengo.corpus.records import json_line
from zengo.corpus.remote import Piece, pieces_of
from zengo.corpus.source import Source
from zengo.spans.metrics import Report

_OPTIONS = "c1", "c2", "max_iterations", "objective", "algorithm"
_PIECES_PER_PART = 16


def has_features(data: Data, format: str) -> bool:
    """Standard input and pipes cannot be looked at twice, so they need the format named."""
    if format != "auto" or not os.path.isfile(data.path):
        return format == "crfsuite"
    with Source(data.path, data.encoding, size=1 << 16) as source:
        return looks_like_crfsuite(source.head)


def train_on_features(
    data: Data, dev: str | None, output: str, options: dict[str, Any], jobs: int | None, client: Any
) -> None:
    started, format = time.perf_counter(), "crfsuite" if options.pop("crfsuite", False) else "zengo"
    for name in sorted(options.keys() - {*_OPTIONS}):
        raise InputError(
            f"--{name.replace('_', '-')} does not apply to a file of CRFsuite features"
        )
    check_output(output, data.path, dev)
    with progress_bar("training"), workers_for(client, 1) as workers:
        X_dev, y_dev = read_crfsuite(dev, encoding=data.encoding)[:2] if dev else (None, None)
        crf = zengo.CRF(n_jobs=jobs, **options)
        if client is None:
            X, y, weights = read_crfsuite(data.path, encoding=data.encoding)
            crf.fit(X, y, X_dev, y_dev, weights)
        else:
            pieces = pieces_of(data.path, None, data.encoding, workers, is_blank)
            size = min(len(pieces) // 4 + 1, _PIECES_PER_PART)
            parts = [partial(_part, pieces[at : at + size]) for at in range(0, len(pieces), size)]
            crf.fit(parts, None, X_dev, y_dev, client=client)
    crf.save(output, format)
    assert crf.training_log_ is not None
    if (accuracy := crf.training_log_.dev_accuracy) is not None:
        say(f"dev accuracy {100 * accuracy:.2f}")
    sizes = f"{len(crf.classes_)} labels and {crf.num_attributes_:,} attributes"
    say(f"wrote {output}: {sizes} in {time.perf_counter() - started:.1f} s")


def _part(pieces: list[Piece]) -> tuple[list[Any], ...]:
    parts = [parse_crfsuite(piece.chunk()) for piece in pieces]
    return tuple([each for part in parts for each in part[n]] for n in range(3))


def tag_features(crf: Any, data: Data, jsonl: bool) -> None:
    """A label a line and a blank line after each sequence, as `crfsuite tag` writes; or an object
    for each sequence, with every label's marginals."""
    for X, _, _ in _parts(crf, data):
        labels = crf.predict(X)
        if jsonl:
            lines = (
                json_line({"predicted": x, "marginals": y})
                for x, y in zip(labels, crf.predict_marginals(X), strict=True)
            )
        else:
            lines = ("".join(f"{label}\n" for label in each) + "\n" for each in labels)
        sys.stdout.writelines(lines)


def score_features(crf: Any, data: Data, strict: bool, scheme: str) -> Report:
    gold, predicted = list[Any](), list[Any]()
    for X, y, _ in _parts(crf, data):
        gold += y
        predicted += [[*map(str, each)] for each in crf.predict(X)]
    return zengo.evaluate(gold, predicted, strict=strict, scheme=scheme)


def _parts(crf: Any, data: Data) -> Iterator[Any]:
    known = crf.require_model().attributes
    for number, part in enumerate(crfsuite_parts(data.path, data.encoding)):
        names = [name for sequence in part.X[:200] for item in sequence for name in item]
        if number == 0 and part.X and known.size and all(known.find(Strings.of(names)) == ABSENT):
            raise InputError(
                f"{data.path}: this model reads features, and knows none here; each line needs a "
                "label (any will do) and then its attributes, between tabs"
            )
        yield part
