"""Training a neural tagger."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from zengo.base.arrays import Array, take_segments
from zengo.base.parallel import Workers
from zengo.corpus.table import Table
from zengo.nn.labelling.network import LabellingNetwork
from zengo.nn.runtime.devices import checked_device
from zengo.nn.runtime.randomness import SeededWeights
from zengo.nn.runtime.weights import new_network
from zengo.nn.training.checkpoint import Checkpoint
from zengo.nn.training.trainer import NetworkTrainer, TrainingRecord
from zengo.tasks.neural.batching import held_out_mask
from zengo.tasks.neural.fingerprint import fingerprint, table_values
from zengo.tasks.neural.reporting import progress_of, summary_of
from zengo.tasks.tagging.backends.neural.architecture import labelling_network
from zengo.tasks.tagging.backends.neural.frame_reader import FrameReader, reads_frames
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.reader import Reader
from zengo.tasks.tagging.backends.neural.scorer import NetworkScorer
from zengo.tasks.tagging.backends.neural.task import LabellingTask
from zengo.tasks.tagging.backends.neural.word_reader import WordReader
from zengo.tasks.tagging.data.targets import AllowedLabels, LabelInventory
from zengo.tasks.tagging.fit_job import FitJob, TrainedModel
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.rules.options import RuleOptions
from zengo.tasks.tagging.tuning import Tuner


class _Split(NamedTuple):
    """The numbers of the sentences to train on, and the data to judge each epoch by."""

    training_sentences: Array
    dev: Table | None


class NetworkTraining:
    """The epochs that make one neural tagger.

    Dev data chooses the epoch, the temperature and the decoding. If there is none, a slice of the
    training data chooses the first two.
    """

    def __init__(self, job: FitJob[NetworkOptions]) -> None:
        self._job = job
        options = job.options
        device = checked_device(options.device)
        one_thread = Workers(1)  # PyTorch has its own.

        table = job.table()
        labelled = table.labelled_units(options.whole_sequence)
        inventory = LabelInventory.of([labelled], options, one_thread)
        self._label_encoder = label_encoder = inventory.label_encoder
        self._summary = inventory.summary | {"tokens": table.tokens}
        allowed = AllowedLabels.of(labelled, label_encoder, options.unlabelled)
        #: What a checkpoint must have been trained on. The tables are read only if there is one.
        self._inputs = {
            "the training data": table_values(table),
            "the dev data": table_values(job.dev),
            "the labels": (label_encoder.labels, label_encoder.scheme, *allowed),
        }
        self._thresholds = options.candidate_thresholds(label_encoder)
        if job.dev is None:
            self._thresholds = self._thresholds[:1]

        sentences, dev = _split(table, allowed, job.dev)
        _, rows = take_segments(labelled.bounds, sentences)
        training_labels = allowed._replace(set_ids=allowed.set_ids[rows])
        training_table = table.take(sentences)

        reader, encoder_weights = _learn_reader(training_table, options)
        encoded = reader.encode(training_table, training=True)
        has_spans = label_encoder.scheme is not None
        self._task = LabellingTask(
            encoded, training_labels, has_spans, options, device, self._dev_score
        )
        self._tuner = None
        if dev is not None:
            if dev.tokens:
                reader.encode(dev)  # Any fault in it shows now, and not after the first epoch.
            self._tuner = Tuner(dev, label_encoder, options, one_thread)

        build = partial(labelling_network, job.model, options, reader, label_encoder)
        network = new_network(build, options.seed)
        for name, module in network.named_modules():
            if name.endswith(".pretrained"):
                module.load_state_dict(encoder_weights)
        self._scorer = NetworkScorer(reader, network, label_encoder.constraints(), options)

    def run(self) -> Iterator[TrainedModel]:
        """Yield the best model so far after each epoch, and at the end its tuned form."""
        job = self._job
        checkpoint = self._checkpoint()
        trainer = NetworkTrainer(self._scorer.network, self._task, job.options)
        if checkpoint is not None:
            checkpoint.resume(trainer)

        for record in trainer.epochs(self._report):
            best = TrainedModel(self._predictor(trainer.best), self._summary | summary_of(record))
            yield best
            if checkpoint is not None and job.checkpoint is not None:
                checkpoint.save_if_due(trainer, partial(job.checkpoint.contents_of, best))

        if self._tuner is not None:
            tuned = self._tuner.tune(best.predictor, self._thresholds)
            yield TrainedModel(tuned.predictor, best.summary | tuned.summary())

    def _checkpoint(self) -> Checkpoint | None:
        job = self._job
        if job.checkpoint is None:
            return None
        inputs = {**self._inputs, **self._scorer.reader.pretrained_inputs(self._scorer.network)}
        applied_later = "skip_chains", *RuleOptions.names()
        digests = fingerprint(job.model, job.options, inputs, applied_later)
        return Checkpoint(job.checkpoint.path, digests)

    def _predictor(self, network: LabellingNetwork) -> Predictor:
        scorer = replace(self._scorer, network=network)
        return Predictor(scorer, self._label_encoder, self._thresholds[0])

    def _dev_score(self, network: LabellingNetwork) -> float | None:
        return None if self._tuner is None else self._tuner.score(self._predictor(network))

    def _report(self, record: TrainingRecord, share_done: float) -> None:
        measure = "F1" if self._label_encoder.scheme else "accuracy"
        progress = progress_of(record, share_done, lambda score: f"{measure} {100 * score:.2f}")
        self._job.progress(progress)


def _split(table: Table, targets: AllowedLabels, dev: Table | None) -> _Split:
    """Leave out the empty sentences and, if there is no dev data, a slice to stand in for it."""
    has_tokens = np.diff(table.bounds) > 0
    if dev is None and not targets.is_partial:  # Partial labels cannot be scored.
        is_held_out = held_out_mask(len(has_tokens)) & has_tokens
        is_kept = has_tokens & ~is_held_out
        if is_held_out.any() and is_kept.any():
            return _Split(np.flatnonzero(is_kept), table.take(np.flatnonzero(is_held_out)))
    return _Split(np.flatnonzero(has_tokens), dev)


def _learn_reader(table: Table, options: NetworkOptions) -> tuple[Reader, dict[str, torch.Tensor]]:
    """Return the reader of this training data, and the weights of any pretrained encoder."""
    if reads_frames(table, options):
        return FrameReader.learn(table), {}
    if options.encoder is None:
        return WordReader.learn(table, options, encoder_config=None), {}
    from zengo.nn.pretrained.hub import download

    with SeededWeights(options.seed):  # Any weights that its files lack are drawn at random.
        config, weights = download(options.encoder)
    return WordReader.learn(table, options, config), weights
