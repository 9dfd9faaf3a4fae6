"""`evaluate_model` and `evaluate_predictions`: scores against gold data in files."""

import os
from collections.abc import Iterable
from typing import Any

from zengo.base.strings import Vocabulary
from zengo.base.writing import FilePath
from zengo.corpus.formats.knp import is_analyser_output
from zengo.corpus.io.files import Encoding, paths_in
from zengo.corpus.io.source import Source
from zengo.corpus.options import CorpusOptions
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.table import Table
from zengo.spans.evaluation import Evaluation, evaluate_ids, with_column_names
from zengo.tasks.diagnosis.prediction_files import read_gold_and_predicted
from zengo.tasks.diagnosis.report import check_report_path, write_report
from zengo.tasks.kinds.jobs import EvaluationJob, refuse_report
from zengo.tasks.loading import handler_for
from zengo.tasks.workflows.arguments import (
    FilePaths,
    given,
    model_paths,
    tagger_input,
    with_shared_parameters,
)


@with_shared_parameters
def evaluate_model(
    model: object,
    gold: FilePaths,
    *,
    strict: bool = False,
    scheme: str = "auto",
    report: FilePath | None = None,
    targets: FilePath | None = None,
    images: FilePath | None = None,
    once: str | Iterable[str] | None = None,
    require: str | Iterable[str] | None = None,
    pattern: str | None = None,
    rule_tolerance: float | None = None,
    dictionary: FilePath | None = None,
    user: FilePaths = (),
    n_jobs: int | None = None,
    device: str | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Score any kind of model on files of gold data, as `zengo eval MODEL GOLD --json` does.

    Parameters
    ----------
    model : model, path or str
        A model, what `zengo.load` opens as one, or a Japanese dictionary's name such as "ipadic".
    gold : path or list of paths
        Files and folders like those that the model was trained on.
    {scoring}
    targets : path, default=None
        For a `Translator`, the targets, if they are in a file of their own.
    images : path, default=None
        For a `Captioner`, the folder in which the paths of images start.
    {rules}
    {dictionary}
    {hardware}
    **reading
        Keywords of `zengo.read`, such as `format`, `column` and `encoding`.

    Returns
    -------
    dict
        For a `Tagger` or a `CRF`, the scores of `zengo.evaluate`. For a dictionary they are those
        of `Analyzer.evaluate`, and for a generator those of its `score`.

    Examples
    --------
    >>> import pathlib, zengo
    >>> tagger = zengo.Tagger().fit([["Ada", "sings"]], [["B-PER", "O"]])
    >>> _ = pathlib.Path("gold.txt").write_text("Ada B-PER\\nsings O\\n")
    >>> zengo.evaluate_model(tagger, "gold.txt")["f1"]
    1.0
    """
    rules = given(once=once, require=require, pattern=pattern, rule_tolerance=rule_tolerance)
    job = EvaluationJob(
        gold=tagger_input(paths_in(gold, "gold"), reading, dictionary, user),
        strict=strict,
        scheme=scheme,
        report=report,
        targets=targets,
        images=images,
    )
    if report is not None:
        check_report_path(report, [*model_paths(model), *job.gold.paths])
    return dict(handler_for(model, n_jobs, device).with_rules(rules).evaluate(job))


@with_shared_parameters
def evaluate_predictions(
    predictions: FilePath,
    *,
    gold: FilePaths | None = None,
    strict: bool = False,
    scheme: str = "auto",
    report: FilePath | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Score a file of predictions, as `zengo eval --predictions FILE --json` does.

    Parameters
    ----------
    predictions : path
        What `zengo.tag`, another tagger or MeCab wrote, or "-" for standard input.
    gold : path or list of paths, default=None
        The gold data. By default the file of predictions holds the gold labels too, before the
        predicted ones.
    {scoring}
    **reading
        Keywords of `zengo.read`, such as `format`, `column` and `encoding`.

    Returns
    -------
    dict
        The scores of `zengo.evaluate`, or for MeCab's output those of `Analyzer.evaluate`.

    Examples
    --------
    >>> import pathlib, zengo
    >>> _ = pathlib.Path("both.txt").write_text("Ada B-PER B-PER\\nmet O O\\nBo B-PER O\\n")
    >>> zengo.evaluate_predictions("both.txt")["recall"]
    0.5
    """
    gold_paths = [] if gold is None else paths_in(gold, "gold")
    encoding = CorpusOptions.from_keywords(reading, "reading").encoding
    if report is not None:
        check_report_path(report, [*gold_paths, predictions])
    if gold_paths and _is_analyser_output(predictions, encoding):
        from zengo.morph.evaluation.scores import score_predictions  # Taggers need no analyser.

        refuse_report(report)
        return dict(score_predictions(gold_paths, predictions, encoding))
    options = ReadOptions(**reading, labelled=True)
    table = read_gold_and_predicted(predictions, gold_paths, options)
    scores = _score_table(table, strict, scheme, report, title=os.path.basename(predictions))
    return dict(with_column_names(scores, options.column))


def _is_analyser_output(path: FilePath, encoding: Encoding) -> bool:
    if not os.path.isfile(path):  # Standard input and pipes cannot be read twice.
        return False
    with Source(path, encoding) as source:
        return is_analyser_output(source.head())


def _score_table(
    table: Table, strict: bool, scheme: str, report: FilePath | None, title: str
) -> Evaluation:
    """Score a table's predicted labels against its gold ones, and write any report."""
    assert table.labels is not None
    assert table.predicted is not None
    vocabulary = Vocabulary()
    gold_ids = vocabulary.add(table.labels)
    predicted_ids = vocabulary.add(table.predicted)
    labels = vocabulary.strings.tolist()
    if table.labels_from_offsets and scheme == "auto":
        scheme = "iob2"  # Spans at offsets were turned into labels of this scheme.
    scores = evaluate_ids(
        labels,
        gold_ids,
        predicted_ids,
        table.bounds,
        table.place,
        strict=strict,
        scheme=scheme,
        extra_spans=table.extra_spans or (),
        extra_predicted=table.extra_predicted or (),
    )
    if report is not None:
        write_report(report, title, table, labels, (gold_ids, predicted_ids), scores)
    return scores
