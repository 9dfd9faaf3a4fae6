"""From what `Tagger.fit` is given to a backend's training, and back to the tagger."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.base.parallel import Workers, workers_for
from zengo.base.writing import FilePath
from zengo.corpus.table import Table
from zengo.tasks.progress import ProgressCallback, ignore_progress
from zengo.tasks.saving import contents_of
from zengo.tasks.tagging.base import TaggerBase
from zengo.tasks.tagging.data.targets import LabelInventory
from zengo.tasks.tagging.data.training_data import TrainingData
from zengo.tasks.tagging.fit_job import CheckpointFile, FitJob, TrainedModel
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.nested.training import fit_layers
from zengo.tasks.tagging.registry import backend_for
from zengo.tasks.tagging.rule_checking import check_training_data


def fit_tagger(
    tagger: TaggerBase,
    sentences: Any,
    labels: Any = None,
    *,
    dev: Any = None,
    unlabelled_text: Any = None,
    progress: ProgressCallback | None = None,
    checkpoint: FilePath | None = None,
    client: Any = None,
    enclose: Callable[[Contents], Contents] | None = None,
) -> None:
    """Train a tagger. The arguments are those of `Tagger.fit`.

    A model that is built on a tagger gives `enclose`, which turns the contents of the tagger's file
    into those of its own. The checkpoint then opens as that model.
    """
    options = tagger.options
    progress = progress or ignore_progress
    with workers_for(client, tagger.n_jobs) as workers:
        _require_capabilities(tagger, unlabelled_text, checkpoint, workers)
        gazetteer = None
        if options.gazetteer:
            gazetteer = Gazetteer.read(options.gazetteer, options.encoding)
        data = TrainingData.read(sentences, labels, options, tagger._analyzer, workers, progress)

        def checkpoint_contents(trained: TrainedModel) -> Contents:
            snapshot = tagger._copy()
            _adopt(snapshot, trained, data, gazetteer)
            contents = contents_of(snapshot)
            return contents if enclose is None else enclose(contents)

        job = FitJob(
            model=tagger.model,
            options=options,
            data=data,
            gazetteer=gazetteer,
            workers=workers,
            n_jobs=tagger.n_jobs,
            progress=progress,
            unlabelled_text=unlabelled_text,
        )
        if dev is not None:
            job.dev = job.scorer_input(data.read_dev(dev))
        if checkpoint is not None:
            job.checkpoint = CheckpointFile(checkpoint, checkpoint_contents)

        if options.skip_chains:
            _require_spans_to_tie(job)
        rule_summary = check_training_data(job) if options.has_rules else {}

        backend = backend_for(tagger.model)
        training = backend.fit(job) if data.plan.is_flat else fit_layers(backend, job)
        for trained in training:
            trained.summary.update(rule_summary)
            _adopt(tagger, trained, data, gazetteer)

        if options.skip_chains or (options.skip_chains is None and _has_documents(job)):
            from zengo.tasks.tagging.skip_training.judging import with_skip_chains

            _adopt(tagger, with_skip_chains(backend, job, trained), data, gazetteer)


def _has_documents(job: FitJob[Any]) -> bool:
    return any(isinstance(each, Table) and each.has_documents for each in (job.data.table, job.dev))


def _require_spans_to_tie(job: FitJob[Any]) -> None:
    """Refuse, before training, skip chains that could never apply."""
    if not job.options.labels_whole_sequences:
        labels = LabelInventory.of_corpus(job.data.table, job.options).label_encoder.span_labels
        if labels.outside is not None:
            return
    raise InputError("skip chains need labels that mark spans, O among them")


def _require_capabilities(
    tagger: TaggerBase, unlabelled_text: Any, checkpoint: FilePath | None, workers: Workers
) -> None:
    """Refuse, before any data is read, what this kind of tagger cannot do."""
    capabilities = tagger.capabilities
    if unlabelled_text is not None and not capabilities.unlabelled_text:
        raise tagger._unsupported("does not learn from unlabelled text")
    if checkpoint is not None and not capabilities.checkpoints:
        raise tagger._unsupported("is not trained with a checkpoint")
    if workers.remote and not capabilities.clusters:
        raise tagger._unsupported("is not trained on a cluster")


def _adopt(
    tagger: TaggerBase, trained: TrainedModel, data: TrainingData, gazetteer: Gazetteer | None
) -> None:
    """Make a tagger predict with what a backend trained, and read text as its data was read."""
    predictor = replace(trained.predictor, gazetteer=gazetteer, reads_nfc=True)
    tagger._predictor = predictor.with_rules(tagger.options)
    tagger.summary = trained.summary
    tagger.tokeniser = data.read_options.tokeniser
    tagger._layout = data.read_options.layout
