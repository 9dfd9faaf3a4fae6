"""Training a tagger of nested spans: one of a backend's models for each layer, and a threshold."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from zengo.base import modelfile
from zengo.base.parallel import Workers
from zengo.corpus.layers import LAYER_SCHEME, LabelReading, LayerPlan, layer_table
from zengo.corpus.table import Table, scheme_evidence
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.scheme import OUTSIDE, prefix_scheme
from zengo.tasks.progress import Progress
from zengo.tasks.tagging.backend import Backend
from zengo.tasks.tagging.fit_job import CheckpointFile, FitJob, TrainedModel
from zengo.tasks.tagging.nested.predictor import NestedPredictor, layer_name
from zengo.tasks.tagging.tuning import scores_at_thresholds


def fit_layers(backend: Backend[Any], job: FitJob[Any]) -> Iterator[TrainedModel]:
    """Train each layer of the data's plan, and yield the tagger that they make together.

    Until then, the best model so far is that of the outermost layer alone.
    """
    plan, reading = job.data.plan, job.data.label_reading
    assert reading is not None
    scheme = prefix_scheme(reading.scheme)
    if job.dev is not None:  # Any fault in it shows now, and not after every layer's training.
        job.dev.require_width(job.data.table.width + bool(job.gazetteer), "the training data has")

    layers: list[TrainedModel] = []
    for number in range(len(plan.layers)):
        for trained in backend.fit(_layer_job(backend, job, number, reading)):
            if number == 0:
                yield _in_scheme(trained, scheme)
        layers.append(trained)

    predictor = NestedPredictor.of([layer.predictor for layer in layers], plan, scheme)
    summary = {key: layers[0].summary[key] for key in ("sentences", "tokens")}
    summary["layers"] = {
        layer_name(*place): layer.summary for place, layer in zip(plan.layers, layers, strict=True)
    }
    thresholds = predictor.thresholds_to_try(job.options)
    threshold = thresholds[0]
    if job.dev is not None:
        workers = Workers(1) if backend.capabilities.own_threads else job.workers
        with backend.limit_threads(job.n_jobs):
            evaluations = scores_at_thresholds(predictor, thresholds, job.dev, job.options, workers)
        scores = [evaluation["f1"] for evaluation in evaluations]
        summary["dev_score"] = max(scores)
        threshold = thresholds[scores.index(max(scores))]

    whole = TrainedModel(
        replace(predictor, threshold=threshold), summary | {"threshold": threshold}
    )
    yield whole
    if job.checkpoint is not None:
        _finish_checkpoint(job.checkpoint, whole, plan)


def _layer_job(
    backend: Backend[Any], job: FitJob[Any], number: int, reading: LabelReading
) -> FitJob[Any]:
    """Return the job of training the layer that has this number among all those of the plan."""
    places = job.data.plan.layers
    stack, layer = places[number]
    relabel = partial(layer_table, stack=stack, layer=layer, reading=reading)
    corpus = job.data.table
    table = relabel(corpus) if isinstance(corpus, Table) else corpus.relabelled(relabel)
    options = replace(job.options, scheme=LAYER_SCHEME, decoding="auto")

    def report(state: Progress) -> None:
        job.progress(
            state._replace(
                stage=number * state.stages + state.stage,
                stages=len(places) * state.stages,
                description=f"{layer_name(stack, layer)}: {state.description}",
            )
        )

    checkpoint = job.checkpoint
    if checkpoint is not None:
        contents_of = checkpoint.contents_of
        scheme = prefix_scheme(reading.scheme)
        checkpoint = CheckpointFile(
            _checkpoint_path(checkpoint, number),
            lambda trained: contents_of(_in_scheme(trained, scheme)),
        )
    return replace(
        job,
        options=backend.options_for_each(options, len(places)),
        data=replace(job.data, table=table, plan=LayerPlan()),
        dev=None if job.dev is None else _with_some_span(relabel(job.dev)),
        progress=report,
        checkpoint=checkpoint,
    )


def _with_some_span(dev: Table) -> Table | None:
    """Return a layer's dev data, unless it has no span to tell one model from another by."""
    return dev if scheme_evidence(dev, None).counts.keys() - {OUTSIDE} else None


def _in_scheme(trained: TrainedModel, scheme: str) -> TrainedModel:
    """Return a layer's model as one that writes its labels as the corpus does."""
    label_encoder = LabelEncoder(trained.predictor.label_encoder.labels, scheme)
    return trained._replace(predictor=replace(trained.predictor, label_encoder=label_encoder))


def _checkpoint_path(checkpoint: CheckpointFile, number: int) -> str:
    path = os.fspath(checkpoint.path)
    return f"{path}.layer{number + 1}" if number else path


def _finish_checkpoint(checkpoint: CheckpointFile, whole: TrainedModel, plan: LayerPlan) -> None:
    """Put all the layers in the first one's checkpoint, and remove those of the others."""
    first = modelfile.read(checkpoint.path)
    contents = checkpoint.contents_of(whole)
    # The first layer's state of training stays, so that the same run still knows the file.
    training = {**first.training, **contents.training}
    modelfile.write(
        checkpoint.path, contents._replace(arrays=first.arrays | contents.arrays, training=training)
    )
    for number in range(1, len(plan.layers)):
        os.remove(_checkpoint_path(checkpoint, number))
