"""Deciding on held-out documents whether a trained tagger gains from skip chains.

The held-out data is in two halves. Each is tagged with weights that were fitted on the other, so
the gain is measured fairly. Without dev data, the halves are of the training data, and each has a
trial model that was trained on the other.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import Workers
from zengo.corpus.layers import LAYER_SCHEME, LabelReading, LayerPlan, layer_table
from zengo.corpus.table import Table
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.overlaps import renumbered
from zengo.tasks.progress import ignore_progress
from zengo.tasks.tagging.backend import Backend
from zengo.tasks.tagging.data.annotations import annotation_of
from zengo.tasks.tagging.fit_job import FitJob, TrainedModel
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.skip_chains.windows import window_bounds, window_ranges
from zengo.tasks.tagging.skip_training.weights import Example, default_weights, fit_weights
from zengo.tasks.tagging.tuning import scores_at_thresholds

#: With fewer held-out spans, or a smaller gain in F1, a gain may well be chance.
_FEWEST_SPANS = 200
_LEAST_GAIN = 0.001
#: A trial model learns from at most so many tokens, which bounds the time that it adds.
_MOST_TRIAL_TOKENS = 30_000


class _Half(NamedTuple):
    """Some held-out documents, and a model that has not seen them."""

    predictor: Predictor
    table: Table


class _Verdict(NamedTuple):
    """What held-out data says of skip chains."""

    weights: Array
    threshold: float | None
    score: float
    gain: float
    n_spans: int


def with_skip_chains(
    backend: Backend[Any], job: FitJob[Any], trained: TrainedModel
) -> TrainedModel:
    """Return the model with skip chains if they are asked for or show a gain, or else as it is."""
    predictor = trained.predictor
    is_forced = job.options.skip_chains is True
    if job.options.skip_chains is False or not predictor.can_have_skip_chains:
        return trained

    thresholds = [predictor.threshold]
    halves = [_Half(predictor, half) for half in _halves(job.dev)]
    is_on_dev = bool(halves)
    if is_on_dev and job.options.chooses_decoding:
        thresholds = predictor.thresholds_to_try(job.options)
    elif not is_on_dev and backend.trains_quickly:
        halves = _trial_halves(backend, job, predictor)
    if not halves:
        if is_forced:
            return trained._replace(predictor=predictor.with_skip_chains(default_weights()))
        return trained

    workers = Workers(1) if backend.capabilities.own_threads else Workers(job.n_jobs)
    with backend.limit_threads(job.n_jobs), workers:
        verdict = _judge(halves, thresholds, job, workers)
    summary = trained.summary | {
        "skip_chain_gain": verdict.gain,
        "skip_chain_spans": verdict.n_spans,
    }
    if not (is_forced or (verdict.gain >= _LEAST_GAIN and verdict.n_spans >= _FEWEST_SPANS)):
        return trained._replace(summary=summary)
    predictor = predictor.with_skip_chains(verdict.weights)
    if is_on_dev:
        predictor = replace(predictor, threshold=verdict.threshold)
        summary |= {"threshold": verdict.threshold, "dev_score": verdict.score}
    return TrainedModel(predictor, summary)


def _halves(table: Table | None, most_tokens: float = np.inf) -> list[Table]:
    """Return a table's first windows and its last, or nothing if either has no long document."""
    if table is None:
        return []
    windows = window_bounds(table)
    window_starts = table.bounds[windows]
    size = min(table.tokens / 2, most_tokens)
    first_end = np.abs(window_starts - size).argmin()
    second_start = max(np.abs(window_starts - (table.tokens - size)).argmin(), first_end)
    halves = [
        table.labelled_range(0, windows[first_end]),
        table.labelled_range(windows[second_start], windows[-1]),
    ]
    return halves if all(half.has_documents and half.tokens for half in halves) else []


def _trial_halves(backend: Backend[Any], job: FitJob[Any], predictor: Predictor) -> list[_Half]:
    """Return halves of the training data, each with a model of the other's outermost spans."""
    table = job.data.table
    if not isinstance(table, Table) or annotation_of(table, job.options.unlabelled).is_partial:
        return []
    reading = _reading_of(table, predictor, job)
    tables = [layer_table(half, 0, 0, reading) for half in _halves(table, _MOST_TRIAL_TOKENS)]
    span_counts = [_span_count(each) for each in tables]
    if not tables or not all(span_counts) or sum(span_counts) < _FEWEST_SPANS:
        return []

    halves = []
    for training, held_out in (tables, tables[::-1]):
        trial_job = replace(
            job,
            options=replace(job.options, scheme=LAYER_SCHEME, decoding="auto"),
            data=replace(job.data, table=training, plan=LayerPlan()),
            progress=ignore_progress,
            dev=None,
            unlabelled_text=None,
        )
        *_, trial = backend.fit(trial_job)
        halves.append(_Half(trial.predictor, job.scorer_input(held_out)))
    return halves if all(half.predictor.can_have_skip_chains for half in halves) else []


def _reading_of(table: Table, predictor: Predictor, job: FitJob[Any]) -> LabelReading:
    scheme = "iob2" if table.labels_from_offsets else predictor.label_encoder.scheme
    assert scheme is not None
    return LabelReading(scheme, job.options.unlabelled)


def _span_count(layer: Table) -> int:
    """Return the number of spans in a table that `layer_table` gave."""
    return len(annotation_of(layer, None).tags(LAYER_SCHEME).spans().starts)


def _judge(
    halves: list[_Half], thresholds: Sequence[float | None], job: FitJob[Any], workers: Workers
) -> _Verdict:
    """Return the weights that suit both halves, and how well each half's suit the other."""
    first, second = (_examples(half, job, workers) for half in halves)
    crossed = fit_weights(second, workers), fit_weights(first, workers)
    tied = [
        half._replace(predictor=half.predictor.with_skip_chains(weights))
        for half, weights in zip(halves, crossed, strict=True)
    ]
    before, n_spans = _f1_at_thresholds(halves, thresholds, job, workers)
    after, _ = _f1_at_thresholds(tied, thresholds, job, workers)
    return _Verdict(
        weights=fit_weights([*first, *second], workers),
        threshold=thresholds[int(after.argmax())],
        score=float(after.max()),
        gain=float(after.max() - before.max()),
        n_spans=n_spans,
    )


def _examples(half: _Half, job: FitJob[Any], workers: Workers) -> list[Example]:
    """Return a half in batches, for the outermost chain. Any others will share its weights."""
    chain = half.predictor.chains[0]
    table = layer_table(half.table, 0, 0, _reading_of(half.table, half.predictor, job))
    gold = _gold_path(table, chain.label_encoder)

    def example(sentences: tuple[int, int]) -> Example:
        first, stop = sentences
        tokens = slice(table.bounds[first], table.bounds[stop])
        return Example.of(chain, table.take_range(first, stop), gold[tokens])

    return workers.map(example, window_ranges(table, half.predictor.batch_tokens))


def _gold_path(layer: Table, label_encoder: LabelEncoder) -> Array:
    """Return the model labels that spell a layer's spans, less any that the model cannot."""
    span_labels = label_encoder.span_labels
    tags = annotation_of(layer, None).tags(LAYER_SCHEME)
    spans = renumbered(tags.spans(), tags.type_names, span_labels.types)
    spans = spans.take(spans.type_ids >= 0)
    return span_labels.path_of(spans.take(span_labels.can_spell(spans)), layer.tokens)


def _f1_at_thresholds(
    halves: list[_Half], thresholds: Sequence[float | None], job: FitJob[Any], workers: Workers
) -> tuple[Array, int]:
    """Return the F1 at each threshold, weighted by the halves' spans, and those spans' number."""
    scores = []
    n_spans = 0
    for predictor, table in halves:
        evaluations = scores_at_thresholds(predictor, thresholds, table, job.options, workers)
        support = evaluations[0]["support"]
        scores.append([evaluation["f1"] * support for evaluation in evaluations])
        n_spans += int(support)
    return np.sum(scores, axis=0) / max(n_spans, 1), n_spans
