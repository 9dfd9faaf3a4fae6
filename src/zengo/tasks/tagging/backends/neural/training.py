"""Training a neural tagger."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from zengo.base.arrays import Array, take_pieces
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.shards import Workers
from zengo.corpus.table import Table
from zengo.nn.adam import is_pretrained
from zengo.nn.labelling import LabellingNetwork
from zengo.nn.randomness import SeededWeights
from zengo.nn.training import Checkpoint, Record, Training
from zengo.nn.weights import arrays_of, built, checked_device, threads
from zengo.tasks.neural.course import Batching, facts_of, held_out, progress_of
from zengo.tasks.neural.identity import Ingredients, identity, values_of
from zengo.tasks.tagging.backends.neural.architecture import labelling_network
from zengo.tasks.tagging.backends.neural.encoded import padded_places
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.pieces import Pieces
from zengo.tasks.tagging.backends.neural.readers import (
    FrameReader,
    Reader,
    WordReader,
    reads_frames,
)
from zengo.tasks.tagging.backends.neural.scoring import NetworkScoring
from zengo.tasks.tagging.labeller import Labeller
from zengo.tasks.tagging.options import Progress
from zengo.tasks.tagging.targets import Survey, Targets
from zengo.tasks.tagging.tuning import Dev

Adopter = Callable[[Labeller, dict[str, Any]], None]


class NetworkFitting:
    """The `TrainingTask` of a tagger. Dev data picks the epoch, the temperature and the decoding; a
    slice of the training data, if there is no other, picks the first two."""

    def __init__(
        self,
        model: str,
        options: NetworkOptions,
        table: Table,
        dev: Table | None,
        n_jobs: int | None,
    ) -> None:
        self._model = model
        self._options = options
        self._n_jobs = n_jobs
        with threads(n_jobs):
            self._prepare(table, dev)

    def _prepare(self, table: Table, dev: Table | None) -> None:
        model, options = self._model, self._options
        whole = options.whole_sequence
        self._device = checked_device(options.device)
        if not table.tokens:
            raise InputError("there is nothing to train on: the data has no tokens")
        coding, _, _, summary = Survey.of([table.targets(whole)], options, Workers(1), plain=whole)
        targets = Targets.of(table.targets(whole), coding, options.unlabelled)
        self._coding, self._summary = coding, summary | {"tokens": table.tokens}
        self._thresholds = options.thresholds(coding.spans.outside is not None)
        self._data = {
            "the training data": values_of(table),
            "the dev data": values_of(dev),
            "the labels": (coding.labels, coding.scheme, *targets),
        }

        kept = np.diff(table.bounds) > 0
        if dev is None:
            del self._thresholds[1:]
            spare = held_out(len(kept)) & kept & (not targets.partial)
            if spare.any() and (kept & ~spare).any():
                dev, kept = table.take(np.flatnonzero(spare)), kept & ~spare
        sentences = np.flatnonzero(kept)
        gold = targets.gold[take_pieces(table.targets(whole).bounds, sentences)[1]]
        table = table.take(sentences)
        self._bounds, (self._choices, self._gold) = Pieces.of(
            table.bounds, targets._replace(gold=gold), whole, coding.scheme is not None
        )
        self._is_open = self._choices.sum(axis=1) > 1
        self._only_choice = self._choices.argmax(axis=1)
        self._batching = Batching(np.diff(self._bounds), options.batch_size)
        self.batch_items = len(self._gold) * self._batching.share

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
        measure = "F1" if self._coding.scheme else "accuracy"

        def adopt_best() -> None:
            adopt(self._labeller(training.best), self._summary | facts_of(training.record))

        def saved() -> Contents:
            adopt_best()
            return contents()

        def report(record: Record, done: float) -> None:
            progress(progress_of(record, done, lambda score: f"{measure} {100 * score:.2f}"))

        with threads(self._n_jobs):
            checkpoint = None
            if path is not None:
                ingredients = {**self._data, **_ingredients_of(self._scoring)}
                digests = identity(self._model, self._options, ingredients)
                checkpoint = Checkpoint(path, digests, saved)
            training = Training(self._scoring.network, self, self._options)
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
        return self._batching.shuffled(rng)

    def loss(
        self, network: LabellingNetwork, batch: Array, rng: np.random.Generator
    ) -> tuple[torch.Tensor, int]:
        places, lengths = padded_places(self._bounds, batch)
        tokens = self._encoded.batch(places, lengths, self._device, rng)
        whole = self._options.whole_sequence
        rows = self._gold[batch[:, None] if whole else places.T]
        gold = self._choices[rows] if self._is_open[rows].any() else self._only_choice[rows]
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

    with SeededWeights(options.seed):  # Any weights that its files lack are drawn at random.
        config, weights = download(options.encoder)
    return WordReader.learn(table, options, config), weights


def _ingredients_of(scoring: NetworkScoring) -> Ingredients:
    """Return what a network that is not yet trained has taken from other files than the data."""
    reader = scoring.reader
    if isinstance(reader, FrameReader):
        return {}
    ingredients: dict[str, Iterable[Any]] = {}
    if reader.vectors is not None:
        ingredients["the word vectors"] = *reader.vectors.words.strings.pack(), reader.vectors.rows
    if reader.encoder is not None:
        config, arrays = reader.parts()
        weights = arrays_of(scoring.network.state_dict())
        ingredients["the encoder"] = (
            config,
            arrays["tokenizer"],
            *(weight for name, weight in weights.items() if is_pretrained(name)),
        )
    return ingredients
