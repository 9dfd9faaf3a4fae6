"""Scoring a tagger's predictions against held-out labels."""

from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings, Vocabulary
from zengo.base.writing import FilePath
from zengo.corpus.io.files import paths_in
from zengo.corpus.loading.arguments import names_files
from zengo.corpus.table import Table
from zengo.spans.evaluation import Evaluation, evaluate_ids
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.tags import Tags
from zengo.tasks.tagging.base import TaggerBase, predictor_of
from zengo.tasks.tagging.data.annotations import annotation_of
from zengo.tasks.tagging.predictions import Predictions
from zengo.tasks.tagging.sentence_queries import query_batches

#: How many of the model's labels a message shows.
_LABELS_SHOWN = 3


class ReportPage(NamedTuple):
    """An HTML report to write."""

    path: FilePath
    title: str

    def check(self, sentences: Any) -> None:
        """Refuse, before the work starts, a page that cannot be written or would destroy a file."""
        from zengo.tasks.diagnosis.report import check_report_path

        check_report_path(self.path, paths_in(sentences) if names_files(sentences) else ())


class Evaluator:
    """A table's gold labels, ready to score a model's predictions against.

    `gold` has each token's number among `names`, which are the model's labels and then any others
    that the table has.
    """

    def __init__(self, table: Table, label_encoder: LabelEncoder, unlabelled: str | None) -> None:
        assert table.labels is not None
        annotation_of(table, unlabelled).require_complete()
        if not table.tokens:
            raise InputError("there is nothing to score: the data has no tokens")
        self._table = table
        self._label_encoder = label_encoder
        # Spans at character offsets are read as IOB2, whatever scheme the model writes.
        is_from_spans = table.extra_spans is not None and label_encoder.scheme is not None
        if is_from_spans:
            self._label_encoder = LabelEncoder(label_encoder.labels, "iob2")

        vocabulary = Vocabulary(Strings.of(self._label_encoder.output_labels))
        self.gold = vocabulary.add(table.labels)
        self.names = vocabulary.strings.tolist()
        shares_no_label = self.gold.min() >= len(self._label_encoder.output_labels)
        if shares_no_label and not is_from_spans:
            known = ", ".join(label_encoder.output_labels[:_LABELS_SHOWN])
            raise InputError(
                f"{table.place(0)}: the labels, such as {table.labels.text(0)!r}, are none of the "
                f"model's ({known}, ...); is this the right column?"
            )

    def label_ids(self, path: Array) -> Array:
        """Return each token's number among the names, given its model label."""
        return self._label_encoder.output_ids(path, self._table.bounds)

    def scores(self, predicted: Array, strict: bool = False, scheme: str = "auto") -> Evaluation:
        """Return the scores of predictions that are numbers among the names."""
        if scheme == "auto":
            scheme = self._label_encoder.scheme or "none"
        table = self._table
        return evaluate_ids(
            self.names,
            self.gold,
            predicted,
            table.bounds,
            table.place,
            strict,
            scheme,
            extra_spans=table.extra_spans or (),
        )

    def are_spans_right(self, predicted: Array) -> Array:
        """Tell, for each predicted span, whether it is in the gold. A plain label is one span."""
        scheme = self._label_encoder.scheme
        if not scheme:
            return np.asarray(self.gold == predicted)
        gold_spans = Tags.in_scheme(self.names, self.gold, self._table.bounds, scheme).spans()
        predicted_spans = Tags.in_scheme(self.names, predicted, self._table.bounds, scheme).spans()
        return predicted_spans.is_among(gold_spans)


def evaluate_tagger(
    tagger: TaggerBase, table: Table, strict: bool, scheme: str, page: ReportPage | None
) -> Evaluation:
    """Return a tagger's scores on a labelled table, and write any page about them."""
    evaluator = Evaluator(
        table.labelled_units(tagger.whole_sequence),
        predictor_of(tagger).label_encoder,
        tagger.options.unlabelled,
    )
    if page is None:
        paths = query_batches(tagger, _path, table)
        return evaluator.scores(evaluator.label_ids(np.concatenate(paths)), strict, scheme)

    from zengo.tasks.diagnosis.report import write_report

    batches = query_batches(tagger, _path_and_probabilities, table)
    predicted = evaluator.label_ids(np.concatenate([path for path, _ in batches]))
    scores = evaluator.scores(predicted, strict, scheme)
    # The model's probabilities are of its own spans, so they say nothing if others are scored.
    probabilities = None
    if bool(scores["scheme"]) == bool(tagger.scheme):
        probabilities = np.concatenate([by_token for _, by_token in batches])
    label_ids = evaluator.gold, predicted
    write_report(page.path, page.title, table, evaluator.names, label_ids, scores, probabilities)
    return scores


def _path(predictions: Predictions) -> Array:
    return predictions.path


def _path_and_probabilities(predictions: Predictions) -> tuple[Array, Array]:
    return predictions.path, predictions.probabilities_at_span_starts()
