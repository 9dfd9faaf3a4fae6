"""`zengo eval`."""

import os
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import zengo
from zengo.base.errors import InputError
from zengo.base.strings import Vocabulary
from zengo.cli.data import Data
from zengo.cli.features import score_features
from zengo.cli.generating import kind_of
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
from zengo.tasks.reporting import write_report


class Scoring(NamedTuple):
    strict: bool
    scheme: str
    page: str | None  # The HTML report to write.

    def refuse_page(self) -> None:
        if self.page is not None:
            raise InputError("--report is for taggers of words, and their predictions")


def score_model(
    path: str,
    gold: Data,
    request: Request,
    how: Scoring,
    jobs: int | None,
    device: str,
    dictionary: str | None,
) -> Report:
    with progress_bar("scoring", quiet=True):
        if os.path.isdir(path) or (path in PACKAGES and not os.path.exists(path)):
            how.refuse_page()
            return zengo.Analyzer(path, n_jobs=jobs).evaluate(gold.path, encoding=gold.encoding)
        model = zengo.load(path)
        if kind := kind_of(model):
            how.refuse_page()
            model.to(device).n_jobs = jobs
            return model.score(gold.read(kind))  # type: ignore[no-any-return]
        if hasattr(model, "predict_marginals"):
            how.refuse_page()
            return score_features(model.set_params(n_jobs=jobs), gold, how.strict, how.scheme)
        tagger = ready_tagger(model, path, jobs, device, dictionary)
        table, _ = read_table(
            gold.path, tagger.request(request.format, request.column, True), gold.encoding
        )
        title = f"{os.path.basename(path)} on {os.path.basename(gold.path)}"
        return tagger.evaluate(
            table, strict=how.strict, scheme=how.scheme, report=how.page, title=title
        )


def score_predictions(
    path: str, gold: str | None, request: Request, encoding: str, how: Scoring
) -> Report:
    """Without a gold file, the predictions' own file must hold the gold labels too."""
    if gold is not None and os.path.isfile(path) and _is_analysis(path, encoding):
        how.refuse_page()
        return score_file(Gold.of(gold, encoding), Gold.of(path, encoding))
    guess, _ = read_table(path, replace(request, predicted=True), encoding)
    truth = guess if gold is None else read_table(gold, request, encoding)[0]
    if truth.labels is None:
        raise InputError(f"{path}: no gold labels here; use zengo eval GOLD --predictions FILE")
    assert guess.predicted is not None
    _require_same_tokens(truth, guess)
    labels = Vocabulary()
    ids = labels.add(truth.labels), labels.add(guess.predicted)
    names = labels.strings.tolist()
    scores = score(names, *ids, truth.bounds, guess.place, how.strict, how.scheme)
    if how.page is not None:
        write_report(how.page, os.path.basename(path), truth, names, ids, scores)
    return scores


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
