"""Training a neural tagger."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from zengo.base.arrays import Array, take_pieces
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.shards import Workers
from zengo.corpus.table import Table
from zengo.nn.labelling import LabellingNetwork
from zengo.nn.training import Checkpoint, Record, Training
from zengo.nn.weights import built, checked_device, threads
from zengo.optim.schedule import like_lengths
from zengo.tasks.dev import Dev
from zengo.tasks.labeller import Labeller
from zengo.tasks.networks.architecture import labelling_network
from zengo.tasks.networks.course import facts_of, held_out, identity, progress_of
from zengo.tasks.networks.encoded import padded_places
from zengo.tasks.networks.options import NetworkOptions
from zengo.tasks.networks.readers import FrameReader, Reader, WordReader, reads_frames
from zengo.tasks.networks.scoring import NetworkScoring
from zengo.tasks.options import Progress
from zengo.tasks.targets import Survey, Targets

Adopter = Callable[[Labeller, dict[str, Any]], None]


class NetworkFitting:
    """The `Course` of a tagger. Dev data picks the epoch, the temperature and the decoding; a
    slice of the training data, if there is no other, picks the first two."""

    def __init__(
        self,
        model: str,
        options: NetworkOptions,
        table: Table,
        dev: Table | None,
        n_jobs: int | None,
    ) -> None:
        self._options, self._n_jobs, whole = options, n_jobs, options.whole_sequence
        self._device = checked_device(options.device)
        if not table.tokens:
            raise InputError("there is nothing to train on: the data has no tokens")
        coding, _, _, summary = Survey.of([table.targets(whole)], options, Workers(1), plain=whole)
        targets = Targets.of(table.targets(whole), coding, options.unlabelled)
        self._coding, self._summary = coding, summary | {"tokens": table.tokens}
        self._thresholds = options.thresholds(coding.spans.outside is not None)
        self._identity = identity(model, options, _contents(table, dev, targets))

        kept = np.diff(table.bounds) > 0
        if dev is None:
            del self._thresholds[1:]
            spare = held_out(len(kept)) & kept & (not targets.partial)
            if spare.any() and (kept & ~spare).any():
                dev, kept = table.take(np.flatnonzero(spare)), kept & ~spare
        sentences = np.flatnonzero(kept)
        self._gold = targets.gold[take_pieces(table.targets(whole).bounds, sentences)[1]]
        self._choices = targets.choices if targets.partial else targets.choices.argmax(axis=1)
        table = table.take(sentences)
        self._lengths = np.diff(table.bounds)
        self._positions = options.batch_size * self._lengths.mean()
        self.batch_items = len(self._gold) * min(1, options.batch_size / len(sentences))

        reader, pretrained = _learn_reader(table, options)
        self._encoded = reader.encode(table, training=True)
        if dev is not None and dev.tokens:
            reader.encode(dev)  # Faults show now.
        self._dev = None if dev is None else Dev(dev, coding, options.unlabelled, Workers(1), whole)
        network = built(lambda: labelling_network(model, options, reader, coding), options.seed)
        for name, module in network.named_modules():
            if name.endswith(".pretrained"):
                module.load_state_dict(pretrained)
        self._scoring = NetworkScoring(reader, network, coding.constraints(), options)

    def run(
        self,
        adopt: Adopter,
        progress: Callable[[Progress], None],
        path: FilePath | None,
        contents: Callable[[], Contents],
    ) -> None:
        """`adopt` is given the best labeller so far, however training ends; `contents` then
        gives its model file."""
        training = Training(self._scoring.network, self, self._options)
        measure = "F1" if self._coding.scheme else "accuracy"

        def adopt_best() -> None:
            adopt(self._labeller(training.best), self._summary | facts_of(training.record))

        def saved() -> Contents:
            adopt_best()
            return contents()

        def report(record: Record, done: float) -> None:
            progress(progress_of(record, done, lambda score: f"{measure} {100 * score:.2f}"))

        with threads(self._n_jobs):
            checkpoint = None if path is None else Checkpoint(path, self._identity, saved)
            training.run(report, adopt_best, checkpoint)
            if self._dev is not None:
                score, labeller, temperature = self._dev.tuned(
                    self._labeller(training.best), self._thresholds
                )
                facts = {
                    "dev_score": score,
                    "temperature": temperature,
                    "threshold": labeller.threshold,
                }
                adopt(labeller, self._summary | facts_of(training.record) | facts)

    def batches(self, rng: np.random.Generator) -> Sequence[Array]:
        return like_lengths(self._lengths, self._options.batch_size, 3 * self._positions, rng)

    def loss(
        self, network: LabellingNetwork, batch: Array, rng: np.random.Generator
    ) -> tuple[torch.Tensor, int]:
        places, lengths = padded_places(self._encoded.bounds, batch)
        tokens = self._encoded.batch(places, lengths, self._device, rng)
        whole = self._options.whole_sequence
        gold = self._choices[self._gold[batch[:, None] if whole else places.T]]
        loss = network.loss(tokens, torch.from_numpy(gold).to(self._device))
        return loss, len(batch) if whole else int(lengths.sum())

    def quality(self, network: LabellingNetwork) -> float | None:
        return None if self._dev is None else self._dev.quality(self._labeller(network))

    def _labeller(self, network: LabellingNetwork) -> Labeller:
        scoring, whole = replace(self._scoring, network=network), self._options.whole_sequence
        return Labeller(scoring, self._coding, self._thresholds[0], whole)


def _learn_reader(table: Table, options: NetworkOptions) -> tuple[Reader, dict[str, torch.Tensor]]:
    """Also gives a pretrained encoder's weights."""
    if reads_frames(table, options):
        return FrameReader.learn(table), {}
    if options.encoder is None:
        return WordReader.learn(table, options, None), {}
    from zengo.nn.hub import download

    config, weights = download(options.encoder)
    return WordReader.learn(table, options, config), weights


def _contents(table: Table, dev: Table | None, targets: Targets) -> Iterator[Array]:
    yield from (targets.choices, targets.gold)
    for part in filter(None, (table, dev)):
        yield part.bounds
        yield np.empty(0) if part.frames is None else part.frames
        for strings in filter(None, (*part.columns, part.labels, part.sentence_labels)):
            yield strings.pack(gap=1)[0]
