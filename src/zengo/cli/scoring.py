"""`zengo eval`."""

import os
import re
from dataclasses import replace

import numpy as np

import zengo
from zengo.base.errors import InputError
from zengo.base.strings import Vocabulary
from zengo.cli.generating import Data, kind_of, score_generator
from zengo.cli.progress import progress_bar
from zengo.cli.tagging import ready_tagger
from zengo.corpus.block import Request
from zengo.corpus.knp import looks_like_knp
from zengo.corpus.reading import read_table
from zengo.corpus.source import Source
from zengo.corpus.table import Table
from zengo.morph.dictionary import PACKAGES
from zengo.morph.gold import Gold
from zengo.morph.scoring import score_file
from zengo.spans.metrics import Report, score


def score_model(
    path: str,
    gold: Data,
    request: Request,
    strict: bool,
    scheme: str,
    jobs: int | None,
    device: str,
) -> Report:
    with progress_bar("scoring", quiet=True):
        if os.path.isdir(path) or (path in PACKAGES and not os.path.exists(path)):
            return zengo.Analyzer(path, n_jobs=jobs).evaluate(gold.path, encoding=gold.encoding)
        model = zengo.load(path)
        if kind := kind_of(model):
            model.to(device).n_jobs = jobs
            return score_generator(model, kind, gold)
        tagger = ready_tagger(model, path, jobs, device)
        table, _ = read_table(
            gold.path, tagger.request(request.format, request.column, True), gold.encoding
        )
        return tagger.evaluate(table, strict=strict, scheme=scheme)


def score_predictions(
    path: str, gold: str | None, request: Request, encoding: str, strict: bool, scheme: str
) -> Report:
    """Without a gold file, the predictions' own file must hold the gold labels too."""
    if gold is not None and os.path.isfile(path) and _is_analysis(path, encoding):
        return score_file(Gold.of(gold, encoding), Gold.of(path, encoding))
    guess, _ = read_table(path, replace(request, predicted=True), encoding)
    truth = guess if gold is None else read_table(gold, request, encoding)[0]
    if truth.labels is None:
        raise InputError(f"{path}: no gold labels here; use zengo eval GOLD --predictions FILE")
    assert guess.predicted is not None
    _require_same_tokens(truth, guess)
    labels = Vocabulary()
    ids = labels.add(truth.labels), labels.add(guess.predicted)
    return score(labels.strings.tolist(), *ids, truth.bounds, guess.place, strict, scheme)


def _is_analysis(path: str, encoding: str) -> bool:
    with Source(path, encoding) as source:
        mecab = re.match(r"(?:EOS\n)*(?:[^\t\n]+\t[^\t\n]+\n)+EOS\s", source.head + "\n")
        return bool(mecab) or looks_like_knp(source.head)


def _require_same_tokens(truth: Table, guess: Table) -> None:
    words, shared = Vocabulary(), min(truth.tokens, guess.tokens)
    ours, theirs = (words.add(table.columns[0])[:shared] for table in (truth, guess))
    for t in np.flatnonzero(ours != theirs).tolist():
        found, wanted = guess.columns[0].text(t), truth.columns[0].text(t)
        raise InputError(f"{guess.place(t)}: {found!r} where {truth.place(t)} has {wanted!r}")
    if truth.tokens != guess.tokens:
        longer = max(truth, guess, key=lambda table: table.tokens)
        raise InputError(f"{longer.place(shared)}: the other file has no more tokens")
    for t in np.setxor1d(truth.bounds, guess.bounds):
        raise InputError(f"{guess.place(t)}: a sentence starts here in only one of the files")
