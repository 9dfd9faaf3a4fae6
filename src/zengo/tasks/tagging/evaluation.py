"""Scoring a tagger's predictions against held-out labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.strings import Strings, Vocabulary
from zengo.base.writing import FilePath
from zengo.corpus.io.files import paths_in
from zengo.corpus.loading.arguments import names_files
from zengo.corpus.table import Table
from zengo.spans.evaluation import Evaluation, evaluate_ids
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.overlaps import named_spans
from zengo.spans.span import ExtraSpan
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


class PredictedBatch(NamedTuple):
    """What a model predicts for some sentences, whose tokens are counted from the first one's."""

    path: Array
    #: The spans that the path does not show.
    extra_spans: list[ExtraSpan]
    #: The probability of each predicted span, if those are wanted.
    probabilities: Mapping[ExtraSpan, float] = MappingProxyType({})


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
        is_from_spans = table.labels_from_offsets and label_encoder.scheme is not None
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

    def joined(self, batches: Sequence[PredictedBatch]) -> tuple[Array, list[ExtraSpan]]:
        """Return the whole table's predicted label numbers, and the spans that they do not show."""
        extra_spans = [
            span.shifted(shift)
            for batch, shift in zip(batches, _first_tokens(batches), strict=True)
            for span in batch.extra_spans
        ]
        return self.label_ids(np.concatenate([batch.path for batch in batches])), extra_spans

    def scores(
        self,
        predicted: Array,
        strict: bool = False,
        scheme: str = "auto",
        extra_predicted: Sequence[ExtraSpan] = (),
    ) -> Evaluation:
        """Return the scores of labels that are numbers among the names, and of any more spans."""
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
            extra_predicted=extra_predicted,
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
    batches = query_batches(tagger, _predicted if page is None else _with_probabilities, table)
    predicted, extra_predicted = evaluator.joined(batches)
    scores = evaluator.scores(predicted, strict, scheme, extra_predicted)
    if page is None:
        return scores

    from zengo.tasks.diagnosis.report import write_report

    # The model's probabilities are of its own spans, so they say nothing if others are scored.
    probabilities = None
    if bool(scores["scheme"]) == bool(tagger.scheme):
        probabilities = {
            span.shifted(shift): probability
            for batch, shift in zip(batches, _first_tokens(batches), strict=True)
            for span, probability in batch.probabilities.items()
        }
    table = replace(table, extra_predicted=extra_predicted)
    label_ids = evaluator.gold, predicted
    write_report(page.path, page.title, table, evaluator.names, label_ids, scores, probabilities)
    return scores


def _predicted(predictions: Predictions) -> PredictedBatch:
    return PredictedBatch(predictions.path, predictions.extra_spans())


def _with_probabilities(predictions: Predictions) -> PredictedBatch:
    spans, probabilities, types = predictions.labelled_spans()
    by_span = dict(zip(named_spans(spans, types), probabilities.tolist(), strict=True))
    return _predicted(predictions)._replace(probabilities=by_span)


def _first_tokens(batches: Sequence[PredictedBatch]) -> list[int]:
    return list(bounds_of([len(batch.path) for batch in batches])[:-1].tolist())
