"""`zengo train`, `tag` and `eval` on CRFsuite's data files, whose tokens are lists of features."""

import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import zengo
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in
from zengo.base.shards import workers_for
from zengo.base.strings import ABSENT, Strings
from zengo.cli.data import Data
from zengo.cli.progress import progress_bar, say
from zengo.corpus.formats import format_of
from zengo.corpus.formats.base import after_last_blank_line
from zengo.corpus.formats.crfsuite import Crfsuite, Sequences, crfsuite_parts, parse_crfsuite
from zengo.corpus.formats.json_lines import json_line
from zengo.corpus.options import ReadOptions
from zengo.corpus.remote import Piece, line_pieces
from zengo.corpus.source import Source
from zengo.corpus.summary import Summary
from zengo.spans.metrics import Report

_OPTIONS = "c1", "c2", "max_iterations", "objective", "algorithm"
_PIECES_PER_PART = 16


def has_features(data: Data, options: ReadOptions) -> bool:
    """Standard input and pipes cannot be looked at twice, so they need the format named."""
    files = data.files()
    if options.format != "auto" or not files or not os.path.isfile(files[0]):
        return options.format == Crfsuite.name
    with Source(files[0], data.encoding) as source:
        return format_of(source.head(), options) is Crfsuite


def _read_parts(data: Data) -> Iterator[Sequences]:
    summary = Summary(data.name, {"CRFsuite's features, labels in column 1": None})
    for file in data.files():
        for part in crfsuite_parts(file, data.encoding):
            summary.add_bounds(bounds_in(part.y))
            yield part
    summary.announce()


def _read(data: Data) -> Sequences:
    return Sequences.joined(_read_parts(data))


def train_on_features(
    data: Data,
    dev: Data | None,
    output: str,
    options: dict[str, Any],
    jobs: int | None,
    client: Any,
) -> None:
    started, format = time.perf_counter(), "crfsuite" if options.pop("crfsuite", False) else "zengo"
    for name in sorted(options.keys() - {*_OPTIONS}):
        raise InputError(
            f"--{name.replace('_', '-')} does not apply to a file of CRFsuite features"
        )
    with progress_bar("training"), workers_for(client, 1) as workers:
        held_out = _read(dev) if dev else None
        crf = zengo.CRF(n_jobs=jobs, **options)
        if client is None:
            X, y, weights = _read(data)
            crf.fit(X, y, sample_weight=weights)
        else:
            pieces = line_pieces(data.names, data.encoding, workers, after_last_blank_line)
            size = min(len(pieces) // 4 + 1, _PIECES_PER_PART)
            parts = [partial(_part, pieces[at : at + size]) for at in range(0, len(pieces), size)]
            crf.fit(parts, client=client)
    crf.save(output, format)
    if held_out is not None:
        say(f"dev accuracy {100 * crf.score(held_out.X, held_out.y):.2f}")
    sizes = f"{len(crf.classes_)} labels and {crf.num_attributes_:,} attributes"
    say(f"wrote {output}: {sizes} in {time.perf_counter() - started:.1f} s")


def _part(pieces: list[Piece]) -> tuple[list[Any], ...]:
    return tuple(Sequences.joined(parse_crfsuite(piece.chunk()) for piece in pieces))


def tag_features(crf: Any, data: Data, jsonl: bool) -> None:
    """A label a line and a blank line after each sequence, as `crfsuite tag` writes; or an object
    for each sequence, with every label's marginals."""
    for X, _, _ in _parts(crf, data):
        labels = crf.predict(X)
        if jsonl:
            lines = (
                json_line({"predicted": list(x), "marginals": list(y)})
                for x, y in zip(labels, crf.predict_marginals(X), strict=True)
            )
        else:
            lines = ("".join(f"{label}\n" for label in each) + "\n" for each in labels)
        sys.stdout.writelines(lines)
        sys.stdout.flush()


def score_features(crf: Any, data: Data, strict: bool, scheme: str) -> Report:
    gold, predicted = list[Any](), list[Any]()
    for X, y, _ in _parts(crf, data):
        gold += y
        predicted += [[*map(str, each)] for each in crf.predict(X)]
    return zengo.evaluate(gold, predicted, strict=strict, scheme=scheme)


def _parts(crf: Any, data: Data) -> Iterator[Any]:
    known = crf.require_model().attributes
    for number, part in enumerate(_read_parts(data)):
        names = [name for sequence in part.X[:200] for item in sequence for name in item]
        if number == 0 and part.X and known.size and all(known.find(Strings.of(names)) == ABSENT):
            raise InputError(
                f"{data.name}: this model reads features, and knows none here; each line needs a "
                "label (any will do) and then its attributes, between tabs"
            )
        yield part
