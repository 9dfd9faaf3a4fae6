"""`zengo eval`."""

import os
from typing import Any, NamedTuple

import zengo
from zengo.base.errors import InputError
from zengo.base.strings import Vocabulary
from zengo.cli.data import Data
from zengo.cli.features import score_features
from zengo.cli.generating import kind_of
from zengo.cli.progress import progress_bar
from zengo.corpus.detect.kinds import is_analysis
from zengo.corpus.options import ReadOptions
from zengo.corpus.source import Source
from zengo.morph.dictionary import PACKAGES
from zengo.morph.gold import Gold
from zengo.morph.scoring import score_file
from zengo.spans.metrics import Report, score
from zengo.tasks.diagnosis.predictions import read_gold_and_predicted
from zengo.tasks.diagnosis.report import write_report
from zengo.tasks.tagging.corpora import scoring_table
from zengo.tasks.tagging.files import ready_tagger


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
    reading: dict[str, Any],
    how: Scoring,
    jobs: int | None,
    device: str,
    dictionary: str | None,
    user: list[str] | None,
) -> Report:
    with progress_bar("scoring", quiet=True):
        if os.path.isdir(path) or (path in PACKAGES and not os.path.exists(path)):
            how.refuse_page()
            return zengo.Analyzer(path, n_jobs=jobs).evaluate(gold.names, encoding=gold.encoding)
        model = zengo.load(path)
        if kind := kind_of(model):
            how.refuse_page()
            model.to(device).n_jobs = jobs
            return model.score(gold.read(kind))  # type: ignore[no-any-return]
        if hasattr(model, "predict_marginals"):
            how.refuse_page()
            return score_features(model.set_params(n_jobs=jobs), gold, how.strict, how.scheme)
        tagger = ready_tagger(model, path, jobs, device, dictionary, user, gold.encoding)
        options = tagger.reading_options(True, **reading)
        table = scoring_table(gold.paths, None, options, how.scheme, tagger.options.unlabelled)
        title = f"{os.path.basename(path)} on {' and '.join(x.name for x in gold.paths[:3])}"
        return tagger.evaluate(
            table, strict=how.strict, scheme=how.scheme, report=how.page, title=title
        )


def score_predictions(path: str, gold: Data, reading: dict[str, Any], how: Scoring) -> Report:
    """Without a gold file, the predictions' own file must hold the gold labels too."""
    if gold.names and os.path.isfile(path) and _is_analysis(path, gold):
        how.refuse_page()
        return score_file(Gold.of(gold.names, gold.encoding), Gold.of(path, gold.encoding))
    table = read_gold_and_predicted(path, gold.names, ReadOptions(**reading, labelled=True))
    assert table.labels is not None
    assert table.predicted is not None
    labels = Vocabulary()
    ids = labels.add(table.labels), labels.add(table.predicted)
    names, extra = labels.strings.tolist(), table.extra_spans or ()
    scheme = "iob2" if how.scheme == "auto" and table.extra_spans is not None else how.scheme
    scores = score(names, *ids, table.bounds, table.place, how.strict, scheme, extra=extra)
    if how.page is not None:
        write_report(how.page, os.path.basename(path), table, names, ids, scores)
    return scores


def _is_analysis(path: str, gold: Data) -> bool:
    with Source(path, gold.encoding) as source:
        return is_analysis(source.head())
