"""Writing the HTML report on a tagger's predictions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from zengo.base.arrays import Array
from zengo.base.strings import Strings
from zengo.base.writing import FilePath, write_whole
from zengo.corpus.io.outputs import check_output
from zengo.corpus.table import Table
from zengo.spans.evaluation import Evaluation
from zengo.spans.overlaps import joined_spans, named_spans, numbered_spans
from zengo.spans.span import ExtraSpan, Spans
from zengo.spans.tags import Tags
from zengo.tasks.diagnosis.error_analysis import ErrorAnalysis
from zengo.tasks.diagnosis.html.page import REPORT, report_page


def check_report_path(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before any scoring, a path where a report would replace anything but a report."""
    check_output(path, REPORT, inputs)


def write_report(
    path: FilePath,
    title: str,
    table: Table,
    labels: Sequence[str],
    label_ids: tuple[Array, Array],
    scores: Evaluation,
    probabilities: Mapping[ExtraSpan, float] | None = None,
) -> None:
    """Write a page with scores and their intervals, confusions, calibration and errors.

    Parameters
    ----------
    path
        The file to write.
    title
        The page's heading.
    table
        The sentences that were scored, with any spans that their labels do not show.
    labels
        The name of each label.
    label_ids
        The gold labels and the predicted ones, as indices into `labels`.
    scores
        What `evaluate_ids` made of those. It says how labels are read as spans.
    probabilities
        The probability of each predicted span.
    """
    if table.sentence_labels is None:
        tokens = table.columns[0]
        labelled = table
    else:  # Each sentence has one label, so it is shown as one token.
        tokens = Strings.of([each.text or " ".join(each.tokens) for each in table.sentences()])
        labelled = table.labelled_units(whole_sequence=True)

    bounds = labelled.bounds
    gold_ids, predicted_ids = label_ids
    types, gold = _typed_spans(labels, gold_ids, bounds, scores)
    _, predicted = _typed_spans(labels, predicted_ids, bounds, scores)
    types, extra_gold = numbered_spans(table.extra_spans or (), types)
    if scores["scheme"]:
        types, extra_predicted = numbered_spans(table.extra_predicted or (), types)
        predicted = joined_spans([predicted, extra_predicted])
    by_span = None
    if probabilities is not None:
        # Labels that are read in another scheme than the model's may spell spans it did not find.
        by_span = np.array([probabilities.get(span, 0.0) for span in named_spans(predicted, types)])
    analysis = ErrorAnalysis(types, gold, predicted, by_span, bounds, extra_gold)

    def place(token: int) -> str:
        # The page is for sharing, so it names the file without its folders.
        return Path(labelled.place(token)).name

    page = report_page(title, analysis, tokens, place, has_spans=bool(scores["scheme"]))
    write_whole(path, page.encode(errors="backslashreplace"), REPORT.name)


def _typed_spans(
    labels: Sequence[str], label_ids: Array, bounds: Array, scores: Evaluation
) -> tuple[list[str], Spans]:
    """Return the names of the types, and the spans that the labels stood for in the scores."""
    scheme = scores["scheme"]
    if not scheme:
        return list(labels), Spans.of_tokens(label_ids)
    tags = Tags.in_scheme(labels, label_ids, bounds, scheme)
    spans = tags.strict_spans(scheme) if scores["mode"] == "strict" else tags.spans()
    return tags.type_names, spans
